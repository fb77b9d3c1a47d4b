/* All ranks are on one device and in one queue, so a barrier between dispatches stands where CUDA's
 * ranks meet. The harness's own barriers come before and after a launch. */
#include "all_reduce/shape.h"
#include "dispatch.h"

#include "reduce.spv.h"
#include "share.spv.h"

enum { THREADS = 256 };

typedef struct {
    all_reduce_range quads;
    all_reduce_range words;
    all_reduce_range whole;
    uint32_t rank;
} ranges;

/* Binds every rank's `peers` buffer, and then the rank's own output. */
static void record(kg_case *c, const kg_shader *shader, const char *peers, int rank, bool sliced) {
    ranges push = {.words = all_reduce_words(c), .rank = (uint32_t)rank};
    push.whole = all_reduce_quads(push.words);
    push.quads = sliced ? all_reduce_slice(push.whole, rank, kg_ranks(c)) : push.whole;
    const uint32_t constants[] = {THREADS, (uint32_t)kg_ranks(c), kg_is(c, "dtype", "bf16")};
    kg_dispatch dispatch = {.shader = shader,
                            .buffers = {[KG_MAX_RANKS] = "out"},
                            .ranks = {[KG_MAX_RANKS] = rank},
                            .constants = constants,
                            .constant_count = KG_COUNT(constants),
                            .push = &push,
                            .push_bytes = sizeof push};
    for (int peer = 0; peer < KG_MAX_RANKS; peer++) {
        dispatch.buffers[peer] = peers;
        dispatch.ranks[peer] = peer < kg_ranks(c) ? peer : 0;
    }
    /* With no quads there may still be words. */
    uint32_t groups = divide_up(push.quads.end - push.quads.first, THREADS);
    set_flat_groups(&dispatch, groups ? groups : 1);
    kg_record(c, &dispatch);
}

static kg_status plan(kg_case *c) {
    return check_group(c, THREADS, 0);
}

static kg_status launch_one_shot(kg_case *c) {
    for (int rank = 0; rank < kg_ranks(c); rank++)
        record(c, &reduce_shader, "in", rank, false);
    return KG_OK;
}

static kg_status launch_two_shot(kg_case *c) {
    for (int rank = 0; rank < kg_ranks(c); rank++)
        record(c, &reduce_shader, "in", rank, true);
    kg_barrier(c);
    for (int rank = 0; rank < kg_ranks(c); rank++)
        record(c, &share_shader, "out", rank, true);
    return KG_OK;
}

static kg_status launch_by_size(kg_case *c) {
    return all_reduce_peer_bytes(c) <= 4 << 20 ? launch_one_shot(c) : launch_two_shot(c);
}

KG_VARIANT(.problem = "all_reduce", .backend = "vulkan", .name = "one-shot",
           .summary = "each rank sums all ranks' inputs", .plan = plan, .launch = launch_one_shot,
           .shaders = {&reduce_shader});
KG_VARIANT(.problem = "all_reduce", .backend = "vulkan", .name = "two-shot",
           .summary = "each rank sums a slice, and after a barrier shares it", .plan = plan,
           .launch = launch_two_shot, .shaders = {&reduce_shader, &share_shader});
KG_VARIANT(.problem = "all_reduce", .backend = "vulkan", .name = "auto",
           .summary = "one-shot or two-shot, by size", .plan = plan, .launch = launch_by_size,
           .shaders = {&reduce_shader, &share_shader});
