/* The matrix units where they can be used. Without them, stream-K where whole tiles would leave SMs
 * idle; with many tiles the driver's own scheduling evens out a causal mask better. */
#include "coopmat.h"
#include "launchers.h"

#include "fixup.spv.h"
#include "flash.spv.h"

static tiling plain_tiling(const kg_case *c) {
    tiling whole = tile_by_rows(c, FLASH_TILE);
    tiling even = streamk_tiling(c);
    return whole.tiles < even.workers ? even : whole;
}

static coopmat_extension best_extension(const kg_case *c) {
    return coopmat_takes(c, COOPMAT_NV) ? COOPMAT_NV : COOPMAT_KHR;
}

static kg_status plan(kg_case *c) {
    if (attention_check_rows(c))
        return KG_SKIPPED;
    if (coopmat_takes(c, best_extension(c)))
        return plan_coopmat(c, best_extension(c));
    tiling tiles = plain_tiling(c);
    return plan_flash(c, &tiles);
}

static kg_status launch(kg_case *c) {
    if (coopmat_takes(c, best_extension(c)))
        return launch_coopmat(c, best_extension(c));
    tiling tiles = plain_tiling(c);
    return launch_flash(c, &tiles);
}

/* Only the shaders that it cannot do without, so that it runs in every build. */
KG_VARIANT(.problem = "attention", .backend = "vulkan", .name = "auto",
           .summary = "flash-coopmat2 or flash-coopmat if it can, or else flash or flash-streamk",
           .plan = plan, .launch = launch, .shaders = {&flash_shader, &fixup_shader});
