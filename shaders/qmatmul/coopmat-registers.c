/* Sizes coopmat_registers.comp to the number of columns. */
#include "launchers.h"
#include "tiling.h"

#include "add_splits.spv.h"
#include "convert_bundles.spv.h"
#include "coopmat_registers.spv.h"

enum { SUBGROUPS = 8 };
/* As steps.glsl has them. */
enum { ROUND_SLICES = 4, ROUND_BUNDLES = 8, BUNDLE_BYTES = 32, OCTET_BYTES = 16 };

typedef struct {
    uint32_t columns;
    uint32_t row_blocks;
    uint32_t rounds;
    uint32_t step_stages;
    uint32_t groups_per_sm;
    bool converts_first;
} registers_layout;

static const registers_layout layouts[] = {
    {.columns = 8, .row_blocks = 1, .rounds = 2, .step_stages = 1, .groups_per_sm = 2},
    {.columns = 16, .row_blocks = 1, .rounds = 2, .step_stages = 1, .groups_per_sm = 2},
    {.columns = 32, .row_blocks = 2, .rounds = 2, .step_stages = 1, .groups_per_sm = 1},
    {.columns = 64,
     .row_blocks = 2,
     .rounds = 1,
     .step_stages = 1,
     .groups_per_sm = 1,
     .converts_first = true},
    {.columns = 128,
     .row_blocks = 2,
     .rounds = 1,
     .step_stages = 2,
     .groups_per_sm = 1,
     .converts_first = true},
};

/* The largest that the layout can use. Its m is 0 if the driver has none. */
static kg_matrix_shape block_of(const kg_case *c, const registers_layout *layout) {
    const kg_device *target = kg_target(c);
    uint32_t band = target->subgroup_size / 4;
    kg_matrix_shape best = {0};
    for (uint32_t i = 0; band && i < target->matrix_shape_count; i++) {
        kg_matrix_shape offered = target->matrix_shapes[i];
        bool fits = offered.type == KG_F16 && (offered.k == 8 || offered.k == 16) &&
                    offered.m <= 16 && offered.m % 4 == 0 && offered.m % band == 0 &&
                    offered.n % 8 == 0 && layout->columns % offered.n == 0;
        if (fits && offered.m * offered.n * offered.k > best.m * best.n * best.k)
            best = offered;
    }
    return best;
}

static bool fits_device(const kg_case *c, const registers_layout *layout) {
    kg_matrix_shape block = block_of(c, layout);
    uint32_t pitch =
        2 * layout->rounds * ROUND_BUNDLES * BUNDLE_BYTES / layout->step_stages + OCTET_BYTES;
    return block.m && layout->columns * pitch + SUBGROUPS * block.m * block.n * 4 <=
                          kg_target(c)->shared_bytes;
}

/* The narrowest that holds every column, or else the widest. Null if none fits the device. */
static const registers_layout *layout_of(const kg_case *c) {
    const registers_layout *best = NULL;
    for (size_t i = 0; i < KG_COUNT(layouts) && (!best || best->columns < kg_value(c, "n")); i++) {
        if (fits_device(c, &layouts[i]))
            best = &layouts[i];
    }
    return best;
}

static tiling tiling_of(const kg_case *c, const registers_layout *layout) {
    return tile_output(c, SUBGROUPS * layout->row_blocks * block_of(c, layout).m, layout->columns,
                       layout->groups_per_sm);
}

static uint64_t bundles_of(const kg_case *c, const registers_layout *layout) {
    uint64_t steps = divide_up(slices_of(c), (uint64_t)layout->rounds * ROUND_SLICES);
    return (uint64_t)kg_value(c, "n") * steps * layout->rounds * ROUND_BUNDLES;
}

const char *registers_obstacle(const kg_case *c) {
    const kg_device *target = kg_target(c);
    if (coopmat_registers_shader.unavailable)
        return coopmat_registers_shader.unavailable;
    if (!(target->features & KG_FEATURE_MATRIX) || !(target->features & KG_FEATURE_SUBGROUP_VOTE))
        return "needs KHR cooperative matrix, and subgroup votes";
    if (target->loop_limit)
        return "this driver silently ends a shader's long loops";
    if (SUBGROUPS > target->max_group_subgroups ||
        SUBGROUPS * target->subgroup_size > target->max_group_threads)
        return "needs larger groups";
    return layout_of(c) ? NULL
                        : "needs an f16 cooperative matrix with f32 sums, of at most 16 rows";
}

kg_status plan_registers(kg_case *c) {
    if (registers_obstacle(c))
        return kg_skip(c, "%s", registers_obstacle(c));
    const registers_layout *layout = layout_of(c);
    tiling tiles = tiling_of(c, layout);
    plan_tiles(c, &tiles);
    kg_scratch(c, "octets", bundles_of(c, layout) * BUNDLE_BYTES, KG_POISONED);
    return KG_OK;
}

kg_status launch_registers(kg_case *c) {
    const registers_layout *layout = layout_of(c);
    if (layout->converts_first) {
        record_items(c,
                     (qmatmul_pass){.shader = &convert_bundles_shader,
                                    .extra = "octets",
                                    .constants = {[7] = layout->rounds}},
                     bundles_of(c, layout));
        kg_barrier(c);
    }
    kg_matrix_shape block = block_of(c, layout);
    uint32_t subgroup = kg_target(c)->subgroup_size;
    tiling tiles = tiling_of(c, layout);
    record_tiles(
        c, &tiles,
        (qmatmul_pass){.shader = &coopmat_registers_shader,
                       .extra = "octets",
                       .constants = {SUBGROUPS * subgroup, block.m, block.n, block.k,
                                     layout->row_blocks, layout->columns / block.n, SUBGROUPS,
                                     layout->rounds, layout->converts_first, layout->step_stages},
                       .subgroup_size = subgroup});
    return KG_OK;
}

KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "coopmat-registers",
           .summary = "coopmat with the weights dequantised straight into a matrix's registers",
           .plan = plan_registers, .launch = launch_registers,
           .shaders = {&coopmat_registers_shader, &convert_bundles_shader, &add_splits_shader},
           .also_takes = qmatmul_type_names);
