// A block for each tile of the output. Where tiles are too few to fill the card, k is split as
// well: each split writes a whole copy of the output, and a last kernel adds them.
#pragma once

#include "inputs.cuh"
#include "overlap.cuh"

namespace qmatmul {

// What one block computes.
struct Share {
    int row_tile;
    int column_tile;
    int split;
    int first_unit;
    int end_unit;
};

struct Tiling {
    int row_tiles;
    int column_tiles;
    int split_units;
    int splits;

    Tiling(const kg_case *c, int tile_rows, int tile_columns) {
        qmatmul_shape shape = qmatmul_shape_of(c);
        row_tiles = divide_up(shape.m, tile_rows);
        column_tiles = divide_up(shape.n, tile_columns);
        int length =
            qmatmul_split_length(shape.k, row_tiles * column_tiles, kg_target(c)->sm_count);
        split_units = length / unit_weights;
        splits = divide_up(shape.k, length);
    }

    unsigned blocks() const {
        return row_tiles * column_tiles * splits;
    }

    // Blocks that are next to each other read the same weights.
    __device__ Share own_share(const Inputs &in) const {
        int column_tile = blockIdx.x % column_tiles;
        int row_tile = blockIdx.x / column_tiles % row_tiles;
        int split = blockIdx.x / column_tiles / row_tiles;
        return {row_tile, column_tile, split, split * split_units,
                min(in.units, (split + 1) * split_units)};
    }

    void reserve_sums(kg_case *c) const {
        if (splits > 1)
            kg_scratch(c, "splits", splits * kg_buffer_at(c, "out", 0)->bytes, KG_POISONED);
    }

    float *sums(const kg_case *c) const {
        return floats_of(c, splits > 1 ? "splits" : "out");
    }
};

constexpr int adding_threads = 128;
constexpr int thread_outputs = 4;

static __global__ void add_splits(const float *sums, int splits, size_t outputs, float *out) {
    size_t first = size_t{blockIdx.x} * adding_threads * thread_outputs + threadIdx.x;
    float own[thread_outputs] = {};
    wait_for_previous_kernel();
#pragma unroll 4
    for (int split = 0; split < splits; split++) {
#pragma unroll
        for (int i = 0; i < thread_outputs; i++) {
            size_t output = first + i * adding_threads;
            own[i] += __ldcg(sums + split * outputs + (output < outputs ? output : 0));
        }
    }
#pragma unroll
    for (int i = 0; i < thread_outputs; i++) {
        if (first + i * adding_threads < outputs)
            out[first + i * adding_threads] = own[i];
    }
}

static kg_status launch_addition(kg_case *c, const Inputs &in, const Tiling &tiling) {
    if (tiling.splits == 1)
        return KG_OK;
    return launch_overlapped(
        c, add_splits, divide_up(in.outputs(), adding_threads * thread_outputs), adding_threads,
        tiling.sums(c), tiling.splits, in.outputs(), floats_of(c, "out"));
}

} // namespace qmatmul
