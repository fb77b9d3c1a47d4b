// Activations in f16, laid out as wgmma reads them.
#pragma once

#include "attention/wgmma.cuh"
#include "fragments.cuh"

namespace qmatmul::hopper {

using attention::panel_row_bytes;

constexpr int converted_columns = 16; // by one block

// By tiles of columns, then by runs. Each is a panel, with a row of 128 swizzled bytes for each
// column. Zeros fill up the last tile and the last unit.
struct Panels {
    uint4 *pieces;
    int columns; // in a tile
    int tiles;
    int runs;
    float *zeroed; // an output that the conversion clears; or null

    static constexpr int row_pieces = panel_row_bytes / sizeof(uint4);

    __host__ __device__ size_t start(int tile, int run) const {
        return (static_cast<size_t>(tile) * runs + run) * columns * row_pieces;
    }

    __device__ uint4 &piece(int column, int run, int number) const {
        return pieces[start(column / columns, run) + column % columns * row_pieces +
                      (number ^ column % 8)];
    }
};

// A block takes one unit of its columns, and a thread sixteen activations. To match the decoders'
// pairs, those at even places come first.
static __global__ void convert_to_panels(Inputs in, Panels panels) {
    let_next_kernel_start();
    int column = blockIdx.x / in.units * converted_columns + threadIdx.x / 16;
    int sixteen = blockIdx.x % in.units * 16 + threadIdx.x % 16;
    float4 quads[4] = {};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        if (column < in.n && 16 * sixteen < in.k)
            quads[i] = __ldg(in.quad(column, 16 * sixteen + 4 * i));
    }
    if (panels.zeroed) {
        for (unsigned i = blockIdx.x * unit_weights + threadIdx.x; i < in.outputs();
             i += gridDim.x * unit_weights)
            panels.zeroed[i] = 0;
    }
    if (column >= panels.tiles * panels.columns)
        return;
    uint32_t pairs[2][4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        pairs[0][i] = bits_of(__floats2half2_rn(quads[i].x, quads[i].z));
        pairs[1][i] = bits_of(__floats2half2_rn(quads[i].y, quads[i].w));
    }
#pragma unroll
    for (int i = 0; i < 2; i++)
        panels.piece(column, sixteen / 4, sixteen % 4 * 2 + i) = {pairs[i][0], pairs[i][1],
                                                                  pairs[i][2], pairs[i][3]};
}

} // namespace qmatmul::hopper
