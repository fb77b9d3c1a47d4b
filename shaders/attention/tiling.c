#include "tiling.h"

/* Below this a part's result costs more to write and merge than its keys do to read. */
static uint32_t least_split_keys(uint32_t tile_rows) {
    return smaller(4 * tile_rows, 128);
}

static uint32_t kv_len_of(const kg_case *c) {
    return (uint32_t)kg_value(c, "kv_len");
}

tiling tile_by_rows(const kg_case *c, uint32_t tile_rows) {
    attention_shape shape = attention_shape_of(c);
    tiling tiles = {.tile_rows = tile_rows, .steps = 1, .step_keys = kv_len_of(c), .span = 1};
    tiles.tiles_per_group = divide_up((uint32_t)shape.rows, tile_rows);
    tiles.tiles = (uint32_t)shape.groups * tiles.tiles_per_group;
    tiles.workers = tiles.tiles;
    return tiles;
}

static void cut_keys(tiling *tiles, uint32_t kv_len, uint32_t key_tile, uint32_t most_steps) {
    tiles->step_keys = key_tile * divide_up(divide_up(kv_len, key_tile), most_steps);
    tiles->steps = divide_up(kv_len, tiles->step_keys);
}

tiling tile_by_splits(const kg_case *c, uint32_t tile_rows, uint32_t key_tile, uint32_t workers) {
    tiling tiles = tile_by_rows(c, tile_rows);
    uint32_t parts = smaller(workers / tiles.tiles, kv_len_of(c) / least_split_keys(tile_rows));
    if (parts > 1)
        cut_keys(&tiles, kv_len_of(c), key_tile, parts);
    tiles.workers = tiles.tiles * tiles.steps;
    return tiles;
}

tiling tile_evenly(const kg_case *c, uint32_t tile_rows, uint32_t key_tile, uint32_t workers) {
    tiling tiles = tile_by_rows(c, tile_rows);
    /* Shaders number the steps of all tiles in 32 bits. */
    cut_keys(&tiles, kv_len_of(c), key_tile, INT32_MAX / tiles.tiles);
    tiles.span = divide_up(tiles.tiles * tiles.steps, workers);
    tiles.workers = divide_up(tiles.tiles * tiles.steps, tiles.span);
    return tiles;
}
