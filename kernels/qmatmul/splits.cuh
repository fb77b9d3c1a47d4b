// Shares the work out. It is a line of units, tile after tile, of which each block takes a stretch.
// Where several blocks have a part in one tile, each writes a copy of it, and a last kernel adds
// those.
#pragma once

#include <algorithm>

#include "inputs.cuh"
#include "overlap.cuh"

namespace qmatmul {

// What one block computes. Its units count from the start of its first tile.
struct Share {
    int row_tile;
    int column_tile;
    int first_unit;
    int end_unit;
};

struct Tiling {
    unsigned tile_rows;
    unsigned tile_columns;
    unsigned row_tiles;
    unsigned column_tiles;
    unsigned units;       // in a tile
    unsigned block_units; // in a stretch
    unsigned tile_pitch;  // along the line; more than `units` if stretches keep within tiles

    // With k split evenly where tiles are too few to fill the card.
    Tiling(const kg_case *c, int rows, int columns) : tile_rows(rows), tile_columns(columns) {
        qmatmul_shape shape = qmatmul_shape_of(c);
        row_tiles = divide_up(shape.m, rows);
        column_tiles = divide_up(shape.n, columns);
        units = divide_up(shape.k, unit_weights);
        cut(qmatmul_split_length(shape.k, tiles(), kg_target(c)->sm_count) / unit_weights, false);
    }

    // Stretches may cross only if there is one tile of columns.
    Tiling &cut(unsigned length, bool crosses_tiles) {
        block_units = length;
        tile_pitch = crosses_tiles ? units : divide_up(units, length) * length;
        return *this;
    }

    __host__ __device__ unsigned tiles() const {
        return row_tiles * column_tiles;
    }

    unsigned blocks() const {
        return divide_up(tiles() * tile_pitch, block_units);
    }

    __host__ __device__ unsigned splits_of(unsigned tile) const {
        return (tile * tile_pitch % block_units + units - 1) / block_units + 1;
    }

    // The most that any tile has. Stretches and tiles start together again after `block_units`.
    unsigned splits() const {
        unsigned most = 1;
        for (unsigned tile = 0; tile < std::min(tiles(), block_units); tile++)
            most = std::max(most, splits_of(tile));
        return most;
    }

    // Blocks that are close to each other read the same weights.
    __device__ Share own_share(bool may_be_wide = true) const {
        unsigned across = may_be_wide ? column_tiles : 1;
        unsigned start = blockIdx.x * block_units;
        unsigned tile = start / tile_pitch;
        unsigned first = start - tile * tile_pitch;
        unsigned last_end = tile_pitch == units ? (tiles() - tile) * units : units;
        return {static_cast<int>(tile / across), static_cast<int>(tile % across),
                static_cast<int>(first), static_cast<int>(min(first + block_units, last_end))};
    }

    // How many blocks before that one have a part in its first tile.
    __device__ int split_of(const Share &share) const {
        return (share.first_unit + block_units - 1) / block_units;
    }

    void reserve_sums(kg_case *c) const {
        if (splits() > 1)
            kg_scratch(c, "splits", splits() * kg_buffer_at(c, "out", 0)->bytes, KG_POISONED);
    }

    float *sums(const kg_case *c) const {
        return floats_of(c, splits() > 1 ? "splits" : "out");
    }
};

constexpr int adding_threads = 128;
constexpr int thread_columns = 4;
constexpr int splits_at_once = 4;

// A thread takes one row of a few columns, which lie in one tile. All that can be is worked out
// before the wait, and the loads go out together.
static __global__ __launch_bounds__(adding_threads, 8) void add_splits(Inputs in, Tiling tiling,
                                                                       const float *sums,
                                                                       float *out) {
    unsigned row_blocks = divide_up(in.m, adding_threads);
    unsigned row = blockIdx.x % row_blocks * adding_threads + threadIdx.x;
    unsigned column = blockIdx.x / row_blocks * thread_columns;
    unsigned splits = tiling.splits_of(row / tiling.tile_rows * tiling.column_tiles +
                                       column / tiling.tile_columns);
    if (row >= in.m)
        return;
    // A case that is split has few tiles, or few columns and splits, so its places fit 32 bits.
    unsigned pitch = in.outputs();
    unsigned places[thread_columns]; // a column past the last repeats it
#pragma unroll
    for (int i = 0; i < thread_columns; i++)
        places[i] = min(column + i, in.n - 1) * in.m + row;
    float own[thread_columns] = {};
#pragma unroll 1
    for (unsigned first = 0; first < splits; first += splits_at_once) {
        wait_for_previous_kernel(); // outside the loop, the compiler would move it to the top
        float parts[splits_at_once][thread_columns] = {};
#pragma unroll
        for (unsigned split = 0; split < splits_at_once; split++) {
#pragma unroll
            for (int i = 0; i < thread_columns && first + split < splits; i++)
                parts[split][i] = __ldcg(sums + (places[i] + (first + split) * pitch));
        }
#pragma unroll
        for (int i = 0; i < splits_at_once * thread_columns; i++)
            own[i % thread_columns] += parts[i / thread_columns][i % thread_columns];
    }
#pragma unroll
    for (int i = 0; i < thread_columns; i++)
        out[places[i]] = own[i];
}

static kg_status launch_addition(kg_case *c, const Inputs &in, const Tiling &tiling) {
    if (tiling.splits() == 1)
        return KG_OK;
    return launch_overlapped(c, add_splits,
                             divide_up(in.m, adding_threads) * divide_up(in.n, thread_columns),
                             adding_threads, in, tiling, tiling.sums(c), floats_of(c, "out"));
}

} // namespace qmatmul
