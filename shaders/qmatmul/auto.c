/* A mat-vec for few columns and tiles for more, each the best kind that the device has. */
#include "launchers.h"

#include "add_splits.spv.h"
#include "matvec_fp32.spv.h"
#include "plain.spv.h"
#include "tiled.spv.h"

typedef struct {
    kg_status (*plan)(kg_case *c);
    kg_status (*launch)(kg_case *c);
} hooks;

/* Past this the matrix units win. Q4_K reaches them fastest, as its loads need no shifting, but it
 * takes a large matrix to pay for the dispatch that adds the splits. */
static int64_t most_matvec_columns(const kg_case *c) {
    bool is_large = kg_value(c, "m") * kg_value(c, "k") >= 1 << 25;
    return is_large && qmatmul_shape_of(c).type == Q4_K ? 3 : 4;
}

static hooks choose(const kg_case *c) {
    if (kg_value(c, "n") > most_matvec_columns(c) && registers_suit_device(c))
        return (hooks){plan_registers, launch_registers};
    if (kg_value(c, "n") <= MATVEC_COLUMNS)
        return int8_obstacle(c) ? (hooks){plan_matvec, launch_matvec}
                                : (hooks){plan_int8, launch_int8};
    if (!coopmat_obstacle(c))
        return (hooks){plan_coopmat, launch_coopmat};
    return tiled_obstacle(c) ? (hooks){plan_plain, launch_plain}
                             : (hooks){plan_tiled, launch_tiled};
}

static kg_status plan(kg_case *c) {
    return choose(c).plan(c);
}

static kg_status launch(kg_case *c) {
    return choose(c).launch(c);
}

/* Only the shaders that it cannot do without, so that it runs in every build. */
KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "auto",
           .summary = "matvec-int8 or matvec for small n; coopmat-registers, coopmat or tiled for more",
           .plan = plan, .launch = launch,
           .shaders = {&matvec_fp32_shader, &tiled_shader, &add_splits_shader, &plain_shader},
           .also_takes = qmatmul_type_names);
