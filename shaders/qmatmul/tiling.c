#include "tiling.h"

#include "add_splits.spv.h"

tiling tile_output(const kg_case *c, uint32_t rows, uint32_t columns, uint32_t groups_per_sm) {
    qmatmul_shape shape = qmatmul_shape_of(c);
    tiling tiles = {.tiles = (uint64_t)divide_up((uint32_t)shape.m, rows) *
                             divide_up((uint32_t)shape.n, columns)};
    int length = qmatmul_split_length(shape.k, (int64_t)tiles.tiles,
                                      (int)groups_per_sm * kg_target(c)->sm_count);
    tiles.split_slices = (uint32_t)length / SLICE_WEIGHTS;
    tiles.splits = divide_up(slices_of(c), tiles.split_slices);
    return tiles;
}

void plan_tiles(kg_case *c, const tiling *tiles) {
    if (tiles->splits > 1)
        kg_scratch(c, "splits", tiles->splits * outputs_of(c) * sizeof(float), KG_POISONED);
}

void record_tiles(kg_case *c, const tiling *tiles, qmatmul_pass pass) {
    pass.groups = (uint32_t)tiles->tiles * tiles->splits;
    pass.output = tiles->splits > 1 ? "splits" : "out";
    pass.split_slices = tiles->split_slices;
    record_pass(c, &pass);
    if (tiles->splits == 1)
        return;
    kg_barrier(c);
    record_items(c,
                 (qmatmul_pass){.shader = &add_splits_shader,
                                .extra = "splits",
                                .constants = {[1] = tiles->splits}},
                 outputs_of(c));
}
