// Both factors of the tensor cores' 16x8x16 product, in f16. The weights go from their staged bytes
// straight into registers, with no dequantised copy in shared memory.
//
// The order of k within a product is free, so the weights come in the decoders' order. A first
// kernel lays the activations out to match, so that a lane's share of a group is one 16-byte load.
#pragma once

#include "attention/tiles.cuh"
#include "overlap.cuh"
#include "staging.cuh"

namespace qmatmul {

constexpr int fragment_rows = 16;
constexpr int fragment_columns = 8;
constexpr int run_pieces = 2 * 32; // of 16 bytes, in a run of eight columns

// The converted activations: by sets of eight columns, then by groups, then by lanes. Zeros fill up
// the last set and the last unit.
struct Halves {
    uint4 *pieces;
    int sets;
    int runs; // in a set

    explicit Halves(const kg_case *c, void *data)
        : pieces(static_cast<uint4 *>(data)), sets(divide_up(kg_value(c, "n"), fragment_columns)),
          runs(divide_up(kg_value(c, "k"), unit_weights) * unit_runs) {
    }

    __host__ __device__ size_t count() const {
        return static_cast<size_t>(sets) * runs * run_pieces;
    }

    // A set past the last repeats it.
    __device__ const uint4 *at(int set, int run) const {
        return pieces + (static_cast<size_t>(min(set, sets - 1)) * runs + run) * run_pieces;
    }
};

// A block takes one unit of one set, and a warp one group of it.
static __global__ void convert_activations(Inputs in, Halves halves) {
    let_next_kernel_start();
    int column = blockIdx.x / in.units * fragment_columns + lane_id() / 4;
    int position =
        blockIdx.x % in.units * unit_weights + threadIdx.x / 32 * group_weights + lane_id() % 4 * 4;
    bool present = column < in.n && position < in.k;
    float4 low = present ? __ldg(in.quad(column, position)) : float4{};
    float4 high = present ? __ldg(in.quad(column, position + 16)) : float4{};
    halves.pieces[size_t{blockIdx.x} * blockDim.x + threadIdx.x] = {
        bits_of(__floats2half2_rn(low.x, low.z)), bits_of(__floats2half2_rn(low.y, low.w)),
        bits_of(__floats2half2_rn(high.x, high.z)), bits_of(__floats2half2_rn(high.y, high.w))};
}

inline void reserve_halves(kg_case *c) {
    kg_scratch(c, "halves", Halves(c, nullptr).count() * sizeof(uint4), KG_POISONED);
}

// The kernel has a block for each unit of each of `sets` sets of columns.
template <class Layout>
kg_status launch_conversion(kg_case *c, void (*kernel)(Inputs, Layout), int sets, const Inputs &in,
                            const Layout &layout) {
    // An SM changes its share of shared memory only when idle, which would hold the next kernel up.
    if (kg_status status =
            kg_cuda(c, cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                            cudaSharedmemCarveoutMaxShared)))
        return status;
    kernel<<<sets * in.units, unit_weights, 0, kg_stream(c)>>>(in, layout);
    return KG_OK;
}

// A run of 16 rows: the left factors of four products.
struct WeightFragments {
    uint32_t registers[4][4];

    // `activations` is the lane's piece of one of the run's two groups.
    __device__ void multiply(float (&sums)[4], int group, uint4 activations) const {
        attention::multiply_add<half>(sums, registers[2 * group], activations.x, activations.y);
        attention::multiply_add<half>(sums, registers[2 * group + 1], activations.z, activations.w);
    }

    // Keeps the compiler from putting off their computation, into a series of wgmma.
    __device__ void settle() {
#pragma unroll
        for (int i = 0; i < 16; i++)
            asm volatile("" : "+r"(registers[i / 4][i % 4]));
    }
};

// One staged unit of 16 rows, of which a lane reads two.
template <class F>
struct UnitReader {
    DecoderOf<F> rows[2];

    // The staged rows start at a multiple of 8, and the fragment at `top` among them.
    template <int Rows>
    __device__ UnitReader(const Inputs &in, const StagedWeights<F, Rows, 1> &staged, int top,
                          int unit)
        : rows{staged.decoder(in, 0, unit, top + lane_id() / 4),
               staged.decoder(in, 0, unit, top + 8 + lane_id() / 4)} {
    }

    __device__ WeightFragments dequantise(int run) const {
        WeightFragments fragments;
#pragma unroll
        for (int group = 0; group < 2; group++) {
            Pairs pairs[2] = {rows[0].pairs(run, group), rows[1].pairs(run, group)};
#pragma unroll
            for (int i = 0; i < 8; i++)
                fragments.registers[2 * group + i / 4][i % 4] =
                    bits_of(pairs[i % 2].of[i / 4][i / 2 % 2]);
        }
        return fragments;
    }
};

// Where element i of a lane's sums lies within their 16x8 fragment.
__device__ inline int sum_row(int i) {
    return lane_id() / 4 + i / 2 * 8;
}

__device__ inline int sum_column(int i) {
    return lane_id() % 4 * 2 + i % 2;
}

} // namespace qmatmul
