/* flash-coopmat waits for shared memory, from which each subgroup reads every key. Here weights
 * become factors in registers, by NVIDIA's conversion, and a subgroup takes twice the queries, so
 * that it reads half as much for each. */
#include "coopmat.h"

#include "fixup.spv.h"
#include "flash_coopmat2_f16.spv.h"

static kg_status plan(kg_case *c) {
    return plan_coopmat(c, COOPMAT_NV);
}

static kg_status launch(kg_case *c) {
    return launch_coopmat(c, COOPMAT_NV);
}

/* The bf16 shader is not listed, so that a compiler without that type still gives f16. */
KG_VARIANT(.problem = "attention", .backend = "vulkan", .name = "flash-coopmat2",
           .summary = "flash-coopmat with twice the queries in a subgroup, by NV cooperative matrix 2",
           .plan = plan, .launch = launch, .shaders = {&flash_coopmat2_f16_shader, &fixup_shader});
