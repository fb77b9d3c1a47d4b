/* Sizes coopmat_registers.comp to the number of columns. */
#include "launchers.h"
#include "tiling.h"

#include "add_splits.spv.h"
#include "convert_bundles.spv.h"
#include "coopmat_registers.spv.h"

/* As steps.glsl has them. */
enum { ROUND_SLICES = 4, ROUND_BUNDLES = 8, BUNDLE_BYTES = 32, OCTET_BYTES = 16 };

typedef struct {
    uint32_t least_n;
    uint32_t columns;
    uint32_t subgroups;
    uint32_t row_blocks;
    uint32_t rounds;
    uint32_t stages;
    uint32_t groups_per_sm; /* whose registers fit it */
    bool converts_first;    /* if that costs less than converting in every group */
} registers_layout;

/* Tuned on an H200. Q6_K and Q8_0 leave too few registers for two rounds or the widest tile. */
static const registers_layout nibble_layouts[] = {
    {1, 8, 8, 1, 2, 2, 2, false},
    {9, 16, 16, 1, 2, 2, 1, false},
    {17, 32, 16, 1, 2, 1, 1, false},
    {33, 64, 4, 2, 1, 1, 2, true},
    {1024, 128, 8, 2, 1, 1, 1, true}, /* spills a little, but dequantises half as often */
    {0},
};
static const registers_layout byte_layouts[] = {
    {1, 8, 8, 1, 1, 2, 2, false},
    {9, 16, 16, 1, 1, 2, 1, false},
    {17, 32, 16, 1, 1, 2, 1, false},
    {33, 64, 4, 2, 1, 1, 2, true},
    {0},
};

/* The largest that the layout can use. Its m is 0 if the driver has none. */
static kg_matrix_shape block_of(const kg_case *c, const registers_layout *layout) {
    const kg_device *target = kg_target(c);
    uint32_t band = target->subgroup_size / 4;
    kg_matrix_shape best = {.m = 0, .n = 1};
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
    const kg_device *target = kg_target(c);
    kg_matrix_shape block = block_of(c, layout);
    uint32_t pitch = layout->stages * layout->rounds * ROUND_BUNDLES * BUNDLE_BYTES + OCTET_BYTES;
    /* A step is unrolled. With small matrices a wide one takes minutes to compile. */
    if (block.k < 16 && layout->columns > block.n)
        return false;
    return block.m && layout->subgroups <= target->max_group_subgroups &&
           layout->subgroups * target->subgroup_size <= target->max_group_threads &&
           layout->columns * pitch + layout->subgroups * block.m * block.n * 4 <=
               target->shared_bytes;
}

/* Null if none fits the device. */
static const registers_layout *layout_of(const kg_case *c) {
    qmatmul_shape shape = qmatmul_shape_of(c);
    const registers_layout *layout =
        shape.type == Q4_K || shape.type == Q4_0 ? nibble_layouts : byte_layouts;
    const registers_layout *best = NULL;
    for (; layout->least_n && (!best || layout->least_n <= (uint32_t)shape.n); layout++) {
        if (fits_device(c, layout))
            best = layout;
    }
    return best;
}

static tiling tiling_of(const kg_case *c, const registers_layout *layout) {
    return tile_output(c, layout->subgroups * layout->row_blocks * block_of(c, layout).m,
                       layout->columns, layout->groups_per_sm);
}

static uint64_t bundles_of(const kg_case *c, const registers_layout *layout) {
    uint64_t steps = divide_up(slices_of(c), (uint64_t)layout->rounds * ROUND_SLICES);
    return (uint64_t)kg_value(c, "n") * steps * layout->rounds * ROUND_BUNDLES;
}

static const char *obstacle(const kg_case *c) {
    const kg_device *target = kg_target(c);
    if (coopmat_registers_shader.unavailable)
        return coopmat_registers_shader.unavailable;
    if (!(target->features & KG_FEATURE_MATRIX) || !(target->features & KG_FEATURE_SUBGROUP_VOTE))
        return "needs KHR cooperative matrix, and subgroup votes";
    if (target->loop_limit)
        return "this driver silently ends a shader's long loops";
    return layout_of(c) ? NULL
                        : "needs an f16 cooperative matrix with f32 sums, of at most 16 rows";
}

/* Only NVIDIA offers 16 by 8 by 16 to subgroups of 32, so elsewhere the weights would take the
 * detour. */
bool registers_suit_device(const kg_case *c) {
    kg_matrix_shape block = block_of(c, &nibble_layouts[0]);
    return !obstacle(c) && kg_target(c)->subgroup_size == 32 && block.m == 16 && block.n == 8 &&
           block.k == 16;
}

kg_status plan_registers(kg_case *c) {
    if (obstacle(c))
        return kg_skip(c, "%s", obstacle(c));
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
    record_tiles(c, &tiles,
                 (qmatmul_pass){
                     .shader = &coopmat_registers_shader,
                     .extra = "octets",
                     .constants = {layout->subgroups * subgroup, block.m, block.n, block.k,
                                   layout->row_blocks, layout->columns / block.n, layout->subgroups,
                                   layout->rounds, layout->converts_first, layout->stages},
                     .subgroup_size = subgroup});
    return KG_OK;
}

KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "coopmat-registers",
           .summary = "coopmat with the weights dequantised straight into a matrix's registers",
           .plan = plan_registers, .launch = launch_registers,
           .shaders = {&coopmat_registers_shader, &convert_bundles_shader, &add_splits_shader},
           .also_takes = qmatmul_type_names);
