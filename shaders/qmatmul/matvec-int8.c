#include "launchers.h"
#include "matvec.h"

#include "matvec_int8.spv.h"
#include "quantise.spv.h"

enum {
    OPERAND_BYTES = 48,     /* as int8.glsl has it */
    TEAMS = MATVEC_COLUMNS, /* so that a panel holds a turn of every column */
    MOST_SUMS = 16,         /* of a thread: rows times columns */
    /* Up to here, quantising in every group costs less than a dispatch and a barrier. */
    MOST_FUSED_COLUMNS = 4,
    MOST_THREADS = 512, /* whose registers fit an SM */
    LEAST_TEAM = 16,
    MOST_ROWS = 4, /* of a team */
};

static bool fits_device(const kg_case *c, matvec_layout layout) {
    uint32_t threads = layout.teams * layout.team;
    return threads <= kg_target(c)->max_group_threads &&
           threads * OPERAND_BYTES + matvec_shared_bytes(c, layout) <= kg_target(c)->shared_bytes;
}

/* Each SM gets one group, as large as the registers allow, and more rows make more and smaller
 * teams. Where that cannot be, an SM holds two, so that one's start and end fall in the other's
 * middle. */
static matvec_layout layout_of(const kg_case *c) {
    uint32_t sm_count = (uint32_t)kg_target(c)->sm_count;
    matvec_layout layout = {TEAMS, 64, MOST_ROWS};
    while (layout.rows > 1 &&
           (layout.rows * kg_value(c, "n") > MOST_SUMS || 2 * matvec_groups(c, layout) <= sm_count))
        layout.rows /= 2;
    if (matvec_groups(c, layout) > sm_count) {
        matvec_layout single = {
            divide_up((uint64_t)kg_value(c, "m"), (uint64_t)sm_count * layout.rows), layout.team,
            layout.rows};
        while (single.teams * single.team > MOST_THREADS)
            single.team /= 2;
        if (single.rows == MOST_ROWS && single.team >= LEAST_TEAM && fits_device(c, single))
            return single;
        layout.team /= 2;
    }
    while (!fits_device(c, layout) && layout.team > 16) {
        layout.team /= 2;
        layout.rows = smaller(layout.rows, layout.team / 8);
    }
    return layout;
}

static uint64_t operands_of(const kg_case *c) {
    return (uint64_t)kg_value(c, "n") * slices_of(c);
}

const char *int8_obstacle(const kg_case *c) {
    if (matvec_int8_shader.unavailable)
        return matvec_int8_shader.unavailable;
    if (kg_target(c)->loop_limit && matvec_iterations(c, layout_of(c)) > kg_target(c)->loop_limit)
        return "this driver silently ends a shader's long loops";
    return kg_target(c)->features & KG_FEATURE_INTEGER_DOT ? NULL : "needs integer dot products";
}

kg_status plan_int8(kg_case *c) {
    if (int8_obstacle(c))
        return kg_skip(c, "%s", int8_obstacle(c));
    if (qmatmul_check_matvec(c))
        return KG_SKIPPED;
    kg_scratch(c, "quantised", operands_of(c) * OPERAND_BYTES, KG_POISONED);
    return KG_OK;
}

kg_status launch_int8(kg_case *c) {
    bool quantise_first = kg_value(c, "n") > MOST_FUSED_COLUMNS;
    if (quantise_first) {
        record_items(c, (qmatmul_pass){.shader = &quantise_shader, .extra = "quantised"},
                     operands_of(c));
        kg_barrier(c);
    }
    record_matvec(c, layout_of(c),
                  (qmatmul_pass){.shader = &matvec_int8_shader,
                                 .extra = "quantised",
                                 .constants = {[4] = quantise_first}});
    return KG_OK;
}

KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "matvec-int8",
           .summary = "matvec with 8-bit activations in shared memory, and integer dot products",
           .plan = plan_int8, .launch = launch_int8,
           .shaders = {&matvec_int8_shader, &quantise_shader},
           .also_takes = qmatmul_type_names);
