#include "passes.h"

#include <string.h>

/* Every device allows groups of this size. */
enum { ITEM_THREADS = 128 };

/* For spans.glsl. Wider loads take more shifting, which pays for Q8_0's long spans. No load may
 * pass the end of the weights, though their last word may be partial. */
static uint32_t load_words(const qmatmul_shape *shape, const qmatmul_pass *pass) {
    uint64_t bytes = (uint64_t)shape->m * (uint64_t)shape->row_bytes;
    uint32_t words = shape->type == Q8_0 ? 4 : 2;
    if (shape->type == Q4_0 && pass->q4_0_load_words)
        words = pass->q4_0_load_words;
    while (words > 1 && bytes % (sizeof(uint32_t) * words))
        words /= 2;
    return words;
}

void record_pass(kg_case *c, const qmatmul_pass *pass) {
    qmatmul_shape shape = qmatmul_shape_of(c);
    uint32_t constants[] = {shape.type, [1 + OWN_CONSTANTS] = load_words(&shape, pass)};
    memcpy(constants + 1, pass->constants, sizeof pass->constants);
    const uint32_t push[] = {(uint32_t)shape.m, (uint32_t)shape.n, slices_of(c),
                             pass->split_slices};
    kg_dispatch dispatch = {
        .shader = pass->shader,
        .buffers = {"weights", "activations", pass->output ? pass->output : "out", pass->extra},
        .constants = constants,
        .constant_count = KG_COUNT(constants),
        .push = push,
        .push_bytes = sizeof push,
        .subgroup_size = pass->subgroup_size};
    set_flat_groups(&dispatch, pass->groups);
    kg_record(c, &dispatch);
}

void record_items(kg_case *c, qmatmul_pass pass, uint64_t items) {
    pass.groups = divide_up(items, ITEM_THREADS);
    pass.constants[0] = ITEM_THREADS;
    record_pass(c, &pass);
}
