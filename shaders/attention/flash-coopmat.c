#include "coopmat.h"

#include "fixup.spv.h"
#include "flash_coopmat_f16.spv.h"

static kg_status plan(kg_case *c) {
    return plan_coopmat(c, COOPMAT_KHR);
}

static kg_status launch(kg_case *c) {
    return launch_coopmat(c, COOPMAT_KHR);
}

/* The bf16 shader is not listed, so that a compiler without that type still gives f16. */
KG_VARIANT(.problem = "attention", .backend = "vulkan", .name = "flash-coopmat",
           .summary = "FlashAttention on KHR cooperative matrices, with split keys for few queries",
           .plan = plan, .launch = launch, .shaders = {&flash_coopmat_f16_shader, &fixup_shader});
