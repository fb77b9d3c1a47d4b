/* Records matvec.glsl, and runs it in fp32. */
#include "matvec.h"

#include "launchers.h"

#include "matvec_fp32.spv.h"

enum { HELPERS = 8 }; /* the most that matvec.glsl has */
enum {
    THREADS = 128,
    MOST_ROWS = 8,     /* more rows share each activation, and put more loads in flight */
    MOST_SUMS = 32,    /* of a thread: rows times columns */
    GROUPS_PER_SM = 2, /* with fewer than this, a group takes fewer rows */
};

uint32_t matvec_groups(const kg_case *c, matvec_layout layout) {
    return divide_up((uint64_t)kg_value(c, "m"), (uint64_t)layout.teams * layout.rows);
}

uint32_t matvec_shared_bytes(const kg_case *c, matvec_layout layout) {
    uint32_t columns = (uint32_t)kg_value(c, "n");
    return 4 * layout.teams * layout.rows * (layout.team + HELPERS + columns * HELPERS);
}

double matvec_iterations(const kg_case *c, matvec_layout layout) {
    /* As if nothing were unrolled. The reduction costs less than two more turns. */
    double per_turn = 12 * MOST_SUMS + 30 * MATVEC_COLUMNS;
    return per_turn * (divide_up(slices_of(c), layout.team) + 2);
}

void record_matvec(kg_case *c, matvec_layout layout, qmatmul_pass pass) {
    pass.groups = matvec_groups(c, layout);
    pass.constants[0] = layout.teams * layout.team;
    pass.constants[1] = layout.team;
    pass.constants[2] = layout.rows;
    pass.constants[3] = (uint32_t)kg_value(c, "n");
    pass.q4_0_load_words = 1;
    record_pass(c, &pass);
}

static matvec_layout layout_of(const kg_case *c) {
    matvec_layout layout = {1, THREADS, MOST_ROWS};
    uint32_t wanted = GROUPS_PER_SM * (uint32_t)kg_target(c)->sm_count;
    while (layout.rows > 1 &&
           (layout.rows * kg_value(c, "n") > MOST_SUMS || matvec_groups(c, layout) < wanted))
        layout.rows /= 2;
    return layout;
}

kg_status plan_matvec(kg_case *c) {
    return qmatmul_check_matvec(c) ? KG_SKIPPED
                                   : check_loop_limit(c, matvec_iterations(c, layout_of(c)));
}

kg_status launch_matvec(kg_case *c) {
    record_matvec(c, layout_of(c), (qmatmul_pass){.shader = &matvec_fp32_shader});
    return KG_OK;
}

KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "matvec",
           .summary = "n up to 8 in fp32: coalesced loads, and several rows to each activation",
           .plan = plan_matvec, .launch = launch_matvec, .shaders = {&matvec_fp32_shader},
           .also_takes = qmatmul_type_names);
