/* Sizes coopmat.comp to the driver's matrix shape and the device's limits. */
#include "launchers.h"
#include "tiling.h"

#include "add_splits.spv.h"
#include "convert.spv.h"
#include "coopmat.spv.h"

/* With blocks of 16 by 16, a tile is 128 by 128 and a subgroup has 32 by 64 of it. */
enum { ROW_SUBGROUPS = 4, COLUMN_SUBGROUPS = 2, ROW_BLOCKS = 2, MOST_COLUMN_BLOCKS = 4 };
enum { SUBGROUPS = ROW_SUBGROUPS * COLUMN_SUBGROUPS };
/* As halves.glsl and coopmat.comp have them. */
enum { STEP_WEIGHTS = 64, STEP_OCTETS = 8, OCTET_BYTES = 16, PITCH = STEP_OCTETS + 1 };

typedef struct {
    kg_matrix_shape block; /* its m is 0 if the driver has none that fits */
    uint32_t column_blocks;
} coopmat_layout;

static uint32_t tile_rows(const coopmat_layout *layout) {
    return ROW_SUBGROUPS * ROW_BLOCKS * layout->block.m;
}

static uint32_t tile_columns(const coopmat_layout *layout) {
    return COLUMN_SUBGROUPS * layout->column_blocks * layout->block.n;
}

static uint32_t shared_bytes(const coopmat_layout *layout) {
    return (tile_rows(layout) + tile_columns(layout)) * PITCH * OCTET_BYTES +
           SUBGROUPS * layout->block.m * layout->block.n * 4;
}

static coopmat_layout layout_of(const kg_case *c) {
    const kg_device *target = kg_target(c);
    coopmat_layout layout = {.column_blocks = MOST_COLUMN_BLOCKS};
    for (uint32_t i = 0; i < target->matrix_shape_count; i++) {
        kg_matrix_shape offered = target->matrix_shapes[i];
        bool fits = offered.type == KG_F16 && offered.k % 8 == 0 && STEP_WEIGHTS % offered.k == 0 &&
                    offered.m % 4 == 0 && offered.m <= 16 && offered.n <= 16;
        if (fits &&
            offered.m * offered.n * offered.k > layout.block.m * layout.block.n * layout.block.k)
            layout.block = offered;
    }
    while (layout.column_blocks > 1 && (shared_bytes(&layout) > target->shared_bytes ||
                                        tile_columns(&layout) / 2 >= kg_value(c, "n")))
        layout.column_blocks /= 2;
    return layout;
}

static uint64_t octets_of(const kg_case *c) {
    return (uint64_t)kg_value(c, "n") * divide_up((uint64_t)kg_value(c, "k"), STEP_WEIGHTS) *
           STEP_OCTETS;
}

const char *coopmat_obstacle(const kg_case *c) {
    const kg_device *target = kg_target(c);
    coopmat_layout layout = layout_of(c);
    if (coopmat_shader.unavailable)
        return coopmat_shader.unavailable;
    if (!(target->features & KG_FEATURE_MATRIX))
        return "needs KHR cooperative matrix";
    if (!layout.block.m)
        return "needs an f16 cooperative matrix with f32 sums, of at most 16 by 16";
    if (target->loop_limit)
        return "this driver silently ends a shader's long loops";
    bool fits = shared_bytes(&layout) <= target->shared_bytes &&
                SUBGROUPS <= target->max_group_subgroups &&
                SUBGROUPS * target->subgroup_size <= target->max_group_threads;
    return fits ? NULL : "needs larger groups or more shared memory";
}

kg_status plan_coopmat(kg_case *c) {
    if (coopmat_obstacle(c))
        return kg_skip(c, "%s", coopmat_obstacle(c));
    coopmat_layout layout = layout_of(c);
    tiling tiles = tile_output(c, tile_rows(&layout), tile_columns(&layout), 1);
    plan_tiles(c, &tiles);
    kg_scratch(c, "halves", octets_of(c) * OCTET_BYTES, KG_POISONED);
    return KG_OK;
}

kg_status launch_coopmat(kg_case *c) {
    coopmat_layout layout = layout_of(c);
    tiling tiles = tile_output(c, tile_rows(&layout), tile_columns(&layout), 1);
    uint32_t subgroup = kg_target(c)->subgroup_size;
    record_items(c, (qmatmul_pass){.shader = &convert_shader, .extra = "halves"}, octets_of(c));
    kg_barrier(c);
    record_tiles(c, &tiles,
                 (qmatmul_pass){.shader = &coopmat_shader,
                                .extra = "halves",
                                .constants = {SUBGROUPS * subgroup, layout.block.m, layout.block.n,
                                              layout.block.k, ROW_BLOCKS, layout.column_blocks,
                                              ROW_SUBGROUPS, COLUMN_SUBGROUPS},
                                .subgroup_size = subgroup,
                                .q4_0_load_words = 4});
    return KG_OK;
}

KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "coopmat",
           .summary = "tiles on KHR cooperative matrices, in f16 with fp32 sums",
           .plan = plan_coopmat, .launch = launch_coopmat,
           .shaders = {&coopmat_shader, &convert_shader, &add_splits_shader},
           .also_takes = qmatmul_type_names);
