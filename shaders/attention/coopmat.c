#include "coopmat.h"

#include <math.h>
#include <string.h>

#include "pieces.h"

#include "flash_coopmat2_bf16.spv.h"
#include "flash_coopmat2_f16.spv.h"
#include "flash_coopmat_bf16.spv.h"
#include "flash_coopmat_f16.spv.h"

/* blocks_khr.glsl numbers a block's elements in the 16-bit type. */
enum { MOST_BLOCK_ELEMENTS = 256 };

/* As many as its registers hold. */
enum { SM_SUBGROUPS = 8 };

typedef struct {
    kg_matrix_shape block;
    uint32_t subgroups;
    uint32_t strips;
    uint32_t key_blocks; /* in a tile */
    uint32_t step_blocks;
    uint32_t parked_blocks;
    bool takes_turns;
} coopmat_layout;

static const kg_shader *shader_of(const kg_case *c, coopmat_extension extension) {
    bool is_bf16 = attention_shape_of(c).is_bf16;
    if (extension == COOPMAT_NV)
        return is_bf16 ? &flash_coopmat2_bf16_shader : &flash_coopmat2_f16_shader;
    return is_bf16 ? &flash_coopmat_bf16_shader : &flash_coopmat_f16_shader;
}

static bool is_lavapipe(const kg_device *target) {
    return strstr(target->name, "llvmpipe") != NULL;
}

/* The largest shape whose product can be the next left factor. Its m is 0 if there is none. */
static kg_matrix_shape block_for(const kg_case *c) {
    const kg_device *target = kg_target(c);
    kg_type type = attention_shape_of(c).is_bf16 ? KG_BF16 : KG_F16;
    kg_matrix_shape best = {.m = 0, .n = 1};
    for (uint32_t i = 0; i < target->matrix_shape_count; i++) {
        kg_matrix_shape offered = target->matrix_shapes[i];
        bool fits = offered.type == type && offered.n == offered.k &&
                    (offered.n == 8 || offered.n == 16) &&
                    offered.m * offered.n <= MOST_BLOCK_ELEMENTS;
        if (fits && offered.m * offered.n > best.m * best.n)
            best = offered;
    }
    return best;
}

/* Of the narrowest product that takes a block as its left factor. */
static uint32_t thin_side_for(const kg_device *target, kg_matrix_shape block) {
    uint32_t side = block.n;
    for (uint32_t i = 0; i < target->matrix_shape_count; i++) {
        kg_matrix_shape offered = target->matrix_shapes[i];
        if (offered.type == block.type && offered.m == block.m && offered.k == block.k)
            side = smaller(side, offered.n);
    }
    return side;
}

static uint32_t tile_rows_of(const coopmat_layout *layout) {
    return layout->subgroups * layout->strips * layout->block.m;
}

static uint32_t shared_bytes(const coopmat_layout *layout, uint32_t head_dim) {
    uint32_t rows = tile_rows_of(layout);
    uint32_t side = layout->block.n;
    uint32_t staged_rows = (layout->takes_turns ? 1 : 2) * layout->key_blocks * side;
    uint32_t parked = layout->parked_blocks ? rows * (2 * layout->parked_blocks * side + 16) : 16;
    uint32_t spilled = 4 * layout->subgroups * layout->block.m * side;
    return staged_rows * (2 * head_dim + 16) + parked + spilled + 8 * rows;
}

static bool fits_device(const kg_case *c, const coopmat_layout *layout) {
    const kg_device *target = kg_target(c);
    return shared_bytes(layout, (uint32_t)kg_value(c, "head_dim")) <= target->shared_bytes &&
           layout->subgroups <= target->max_group_subgroups &&
           layout->subgroups * target->subgroup_size <= target->max_group_threads;
}

/* Gives up keys first, and then subgroups. The result may still not fit. */
static coopmat_layout shrunk_to_fit(const kg_case *c, coopmat_layout layout) {
    if (is_lavapipe(kg_target(c))) /* where each block of keys takes seconds to compile */
        layout.key_blocks = smaller(layout.key_blocks, kg_value(c, "head_dim") > 80 ? 1 : 2);
    while (!fits_device(c, &layout) && layout.key_blocks > 2)
        layout.key_blocks /= 2;
    while (!fits_device(c, &layout) && layout.subgroups > 1) {
        layout.subgroups /= 2;
        layout.key_blocks = 1;
    }
    layout.step_blocks = smaller(layout.step_blocks, layout.key_blocks);
    return layout;
}

/* Few queries wait for memory. So groups are small and many, and fetch as far ahead as registers
 * allow. Where a block of keys is too much for them, more subgroups help to fetch it. */
static coopmat_layout for_few_queries(const kg_case *c, kg_matrix_shape block) {
    attention_shape shape = attention_shape_of(c);
    uint32_t subgroup_words = kg_target(c)->subgroup_size * (shape.head_dim > 128 ? 32 : 64);
    uint32_t block_words = block.n * (uint32_t)shape.head_dim; /* of keys and values together */
    uint32_t subgroups = 1;
    while (subgroups * block.m < (uint32_t)shape.rows || subgroups * subgroup_words < block_words)
        subgroups *= 2;
    uint32_t blocks = smaller(subgroups * subgroup_words / block_words, 4);
    return (coopmat_layout){block,  subgroups, 1,
                            blocks, blocks,    .takes_turns = shape.head_dim <= 128};
}

static coopmat_layout with_one_strip(kg_matrix_shape block, int head_dim) {
    uint32_t blocks = head_dim > 128 ? 2 : 4;
    return (coopmat_layout){block, SM_SUBGROUPS, 1, blocks, blocks, .takes_turns = false};
}

static coopmat_layout with_two_strips(kg_matrix_shape block, int head_dim) {
    if (head_dim < 128) /* the smallest heads leave shared memory for two groups on an SM */
        return (coopmat_layout){block, head_dim == 64 ? 4 : 8, 2, 4, 4, .takes_turns = false};
    return (coopmat_layout){block, 8, 2, .key_blocks = 2, .step_blocks = 1, .parked_blocks = 2};
}

static uint32_t resident_groups(const kg_case *c, const coopmat_layout *layout) {
    return divide_up(SM_SUBGROUPS, layout->subgroups) * (uint32_t)kg_target(c)->sm_count;
}

static tiling tiling_of(const kg_case *c, const coopmat_layout *layout) {
    return tile_by_splits(c, tile_rows_of(layout), layout->key_blocks * layout->block.n,
                          resident_groups(c, layout));
}

/* In the time that one strip takes over one key. Tall tiles are faster for each query, but may
 * leave SMs idle, or have their keys split more finely. */
static double time_of(const kg_case *c, const coopmat_layout *layout) {
    enum { START_AND_END = 240 };
    attention_shape shape = attention_shape_of(c);
    tiling tiles = tiling_of(c, layout);
    double rounds = (double)tiles.workers / resident_groups(c, layout);
    double hidden = fmin(fmax(shape.q_len - (double)tiles.tile_rows, 0) / shape.kv_len, 1) / 2;
    rounds =
        shape.mask == MASK_CAUSAL && hidden > 0 ? fmax(rounds * (1 - hidden), 1) : ceil(rounds);
    return rounds * (tiles.step_keys + START_AND_END) * (layout->strips == 2 ? 1.75 : 1);
}

static coopmat_layout layout_of(const kg_case *c, coopmat_extension extension) {
    attention_shape shape = attention_shape_of(c);
    kg_matrix_shape block = block_for(c);
    if ((uint32_t)shape.rows <= 4 * block.m)
        return shrunk_to_fit(c, for_few_queries(c, block));
    coopmat_layout one = shrunk_to_fit(c, with_one_strip(block, shape.head_dim));
    /* Two strips of 128 take every register that NVIDIA's cards have. Others' may have fewer. */
    if (shape.head_dim > (extension == COOPMAT_NV ? 128 : 64))
        return one;
    coopmat_layout two = shrunk_to_fit(c, with_two_strips(block, shape.head_dim));
    return fits_device(c, &two) && time_of(c, &two) < time_of(c, &one) ? two : one;
}

/* Why the case cannot run, or null. */
static const char *obstacle(const kg_case *c, coopmat_extension extension) {
    const kg_device *target = kg_target(c);
    if (shader_of(c, extension)->unavailable)
        return shader_of(c, extension)->unavailable;
    if (extension == COOPMAT_NV && !target->group_matrix_count)
        return "needs VK_NV_cooperative_matrix2, with all of its features";
    if (!(target->features & KG_FEATURE_MATRIX))
        return "needs KHR cooperative matrix";
    if (!block_for(c).m)
        return attention_shape_of(c).is_bf16
                   ? "needs a bf16 cooperative matrix with f32 sums and n = k = 8 or 16"
                   : "needs an f16 cooperative matrix with f32 sums and n = k = 8 or 16";
    if (!(target->features & KG_FEATURE_SUBGROUP_VOTE))
        return "needs subgroup votes";
    if (target->loop_limit)
        return "this driver silently ends a shader's long loops";
    coopmat_layout layout = layout_of(c, extension);
    return fits_device(c, &layout) ? NULL : "needs larger groups or more shared memory";
}

bool coopmat_takes(const kg_case *c, coopmat_extension extension) {
    return !obstacle(c, extension);
}

kg_status plan_coopmat(kg_case *c, coopmat_extension extension) {
    if (attention_check_rows(c))
        return KG_SKIPPED;
    const char *reason = obstacle(c, extension);
    if (reason)
        return kg_skip(c, "%s", reason);
    coopmat_layout layout = layout_of(c, extension);
    tiling tiles = tiling_of(c, &layout);
    return plan_pieces(c, &tiles);
}

kg_status launch_coopmat(kg_case *c, coopmat_extension extension) {
    attention_shape shape = attention_shape_of(c);
    coopmat_layout layout = layout_of(c, extension);
    tiling tiles = tiling_of(c, &layout);
    uint32_t subgroup = kg_target(c)->subgroup_size;
    bool has_aligned_bias = shape.mask == MASK_ADDITIVE && shape.kv_len % 8 == 0;
    bool has_idle_subgroups =
        layout.strips == 1 && (uint32_t)shape.rows + layout.block.m <= tiles.tile_rows;
    record_pieces(c, &tiles,
                  (attention_pass){
                      .shader = shader_of(c, extension),
                      .constants = {layout.subgroups * subgroup, subgroup, layout.block.m,
                                    layout.block.n, is_lavapipe(kg_target(c)), layout.strips,
                                    layout.key_blocks * layout.block.n, layout.takes_turns,
                                    has_aligned_bias, layout.step_blocks, layout.parked_blocks,
                                    has_idle_subgroups, thin_side_for(kg_target(c), layout.block)},
                      .subgroup_size = subgroup});
    return KG_OK;
}
