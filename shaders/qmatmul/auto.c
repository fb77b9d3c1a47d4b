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

static hooks choose(const kg_case *c) {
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
           .summary = "matvec-int8 or matvec for n up to 8; coopmat or tiled for more",
           .plan = plan, .launch = launch,
           .shaders = {&matvec_fp32_shader, &tiled_shader, &add_splits_shader, &plain_shader},
           .also_takes = qmatmul_type_names);
