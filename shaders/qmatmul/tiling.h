/* Shares the output out among groups as tiles. Where tiles are too few to fill the device, k is
 * split as well, and a second dispatch adds the splits. tiles.glsl is the shaders' side of this. */
#ifndef QMATMUL_TILING_H
#define QMATMUL_TILING_H

#include "passes.h"

typedef struct {
    uint64_t tiles;
    uint32_t splits;
    uint32_t split_slices;
} tiling;

tiling tile_output(const kg_case *c, uint32_t rows, uint32_t columns, uint32_t groups_per_sm);
/* For `plan`: asks for the splits' scratch. */
void plan_tiles(kg_case *c, const tiling *tiles);
/* Sets the pass's groups, output and split, and records it. */
void record_tiles(kg_case *c, const tiling *tiles, qmatmul_pass pass);

#endif
