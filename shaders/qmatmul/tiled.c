#include "launchers.h"
#include "tiling.h"

#include "add_splits.spv.h"
#include "tiled.spv.h"

/* As tiled.comp has them. */
enum { SIDE = 128, THREADS = 2 * SIDE, SHARED_BYTES = 2 * SIDE * SLICE_WEIGHTS * 4 };

const char *tiled_obstacle(const kg_case *c) {
    const kg_device *target = kg_target(c);
    bool fits = THREADS <= target->max_group_threads && SHARED_BYTES <= target->shared_bytes;
    return fits ? NULL : "needs groups of 256 threads with 32 KiB of shared memory";
}

kg_status plan_tiled(kg_case *c) {
    if (tiled_obstacle(c))
        return kg_skip(c, "%s", tiled_obstacle(c));
    tiling tiles = tile_output(c, SIDE, SIDE, 1);
    plan_tiles(c, &tiles);
    /* glslc unrolls every loop but those over the slices and over a slice's eight quads of k. */
    return check_loop_limit(c, 10.0 * (tiles.split_slices + 1));
}

kg_status launch_tiled(kg_case *c) {
    tiling tiles = tile_output(c, SIDE, SIDE, 1);
    record_tiles(c, &tiles, (qmatmul_pass){.shader = &tiled_shader});
    return KG_OK;
}

KG_VARIANT(.problem = "qmatmul", .backend = "vulkan", .name = "tiled",
           .summary = "tiles of 128 by 128 in plain fp32, with no cooperative matrix",
           .plan = plan_tiled, .launch = launch_tiled,
           .shaders = {&tiled_shader, &add_splits_shader},
           .also_takes = qmatmul_type_names);
