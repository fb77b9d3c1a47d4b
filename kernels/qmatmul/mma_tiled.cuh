// A tiled product on the tensor cores. A block takes 256 rows of 32 or 64 columns. Each warp has
// its own rows and all the columns, so a weight is dequantised once for the block, in registers,
// and only the activations are shared.
#pragma once

#include "fragments.cuh"
#include "splits.cuh"

namespace qmatmul::tiled {

constexpr int warps = 8;
constexpr int row_fragments = 2; // of a warp
constexpr int threads = 32 * warps;
constexpr int warp_rows = row_fragments * fragment_rows;
constexpr int tile_rows = warps * warp_rows;

template <class F, int Sets>
struct Shared {
    // Runs of activations. With one more, a block of 4-bit weights would not fit an sm_89 card.
    static constexpr int stages = F::is_shifted ? 2 : 3;
    // A unit's weights are asked for with the activations of a run, and must have landed with them
    // before the unit begins.
    static_assert(stages >= 2 && stages <= unit_runs);

    StagedWeights<F, warp_rows, 1> weights[2][warps];
    uint4 activations[stages][Sets][run_pieces];
};

template <class F, int Sets>
struct Warp {
    static constexpr int stages = Shared<F, Sets>::stages;
    const Inputs &in;
    const Halves &halves;
    Shared<F, Sets> &shared;
    int first_row;
    int first_set;
    int end_unit;
    int stage = 0; // of the run that is multiplied next
    float sums[Sets][row_fragments][4] = {};

    __device__ auto &own_weights(int unit) const {
        return shared.weights[unit % 2][threadIdx.x / 32];
    }

    __device__ void fetch_weights(int unit) {
        if (unit < end_unit)
            own_weights(unit).start_copy(in, first_row, unit);
    }

    __device__ void fetch_activations(int to_stage, int run) {
        static_assert(Sets * run_pieces % threads == 0);
#pragma unroll
        for (int turn = 0; turn < Sets * run_pieces / threads; turn++) {
            unsigned index = turn * threads + threadIdx.x;
            int set = index / run_pieces;
            const uint4 *first = halves.at(first_set + set, 0) + index % run_pieces;
            copy_piece(&shared.activations[to_stage][set][index % run_pieces],
                       first + run * run_pieces, run < end_unit * unit_runs ? piece_bytes : 0);
        }
        commit_copies();
    }

    __device__ void multiply_group(const WeightFragments (&weights)[row_fragments], int group) {
#pragma unroll
        for (int set = 0; set < Sets; set++) {
            uint4 activations = shared.activations[stage][set][32 * group + lane_id()];
#pragma unroll
            for (int i = 0; i < row_fragments; i++)
                weights[i].multiply(sums[set][i], group, activations);
        }
    }

    // The weights are the warp's own, so they are dequantised before the barrier, where that work
    // mingles with the products of the run before.
    __device__ void multiply_unit(int unit) {
        UnitReader<F> readers[row_fragments] = {{in, own_weights(unit), 0, unit},
                                                {in, own_weights(unit), fragment_rows, unit}};
#pragma unroll
        for (int run = 0; run < unit_runs; run++) {
            WeightFragments weights[row_fragments];
#pragma unroll
            for (int i = 0; i < row_fragments; i++)
                weights[i] = readers[i].dequantise(run);
            await_copies<stages - 2>();
            __syncthreads();
            multiply_group(weights, 0); // first, as the tensor cores ran dry at the barrier
            if (run == 0)
                fetch_weights(unit + 1);
            fetch_activations(stage ? stage - 1 : stages - 1, unit * unit_runs + run + stages - 1);
            multiply_group(weights, 1);
            stage = stage + 1 < stages ? stage + 1 : 0;
        }
    }

    __device__ void run(int first_unit) {
        fetch_weights(first_unit);
        wait_for_previous_kernel();
#pragma unroll
        for (int i = 0; i < stages - 1; i++)
            fetch_activations(i, first_unit * unit_runs + i);
        await_copies<stages - 2>();
#pragma unroll 1
        for (int unit = first_unit; unit < end_unit; unit++)
            multiply_unit(unit);
        await_copies<0>();
    }

    __device__ void store(float *out) const {
#pragma unroll
        for (int set = 0; set < Sets; set++) {
#pragma unroll
            for (int i = 0; i < 4 * row_fragments; i++)
                in.store(out, first_row + i / 4 * fragment_rows + sum_row(i % 4),
                         (first_set + set) * fragment_columns + sum_column(i % 4),
                         sums[set][i / 4][i % 4]);
        }
    }
};

template <class F, int Sets>
__global__ __launch_bounds__(threads, 1) void mma_tiled(Inputs in, Halves halves, Tiling tiling,
                                                        float *out) {
    extern __shared__ uint4 memory[];
    let_next_kernel_start();
    Share share = tiling.own_share();
    Warp<F, Sets> warp = {.in = in,
                          .halves = halves,
                          .shared = *reinterpret_cast<Shared<F, Sets> *>(memory),
                          .first_row = share.row_tile * tile_rows +
                                       static_cast<int>(threadIdx.x / 32) * warp_rows,
                          .first_set = share.column_tile * Sets,
                          .end_unit = share.end_unit};
    warp.run(share.first_unit);
    warp.store(out + tiling.split_of(share) * in.outputs());
}

struct Instance {
    void (*kernel)(Inputs, Halves, Tiling, float *);
    int columns;
    int shared_bytes;
};

template <class F, int Sets>
Instance instance_with() {
    return {mma_tiled<F, Sets>, Sets * fragment_columns, sizeof(Shared<F, Sets>)};
}

inline Instance instance_of(const kg_case *c) {
    return with_format(qmatmul_shape_of(c), [&](auto format) {
        Instance narrow = instance_with<decltype(format), 4>();
        return kg_value(c, "n") <= narrow.columns ? narrow : instance_with<decltype(format), 8>();
    });
}

inline kg_status plan(kg_case *c) {
    if (kg_status status = require(c, async_copies))
        return status;
    if (kg_status status = require_shared(c, instance_of(c).shared_bytes))
        return status;
    reserve_halves(c);
    Tiling(c, tile_rows, instance_of(c).columns).reserve_sums(c);
    return KG_OK;
}

inline kg_status launch(kg_case *c) {
    Inputs in(c);
    Halves halves(c, kg_data(c, "halves"));
    Instance instance = instance_of(c);
    Tiling tiling(c, tile_rows, instance.columns);
    kg_status status = launch_conversion(c, convert_activations, halves.sets, in, halves);
    if (!status)
        status = launch_overlapped_with_shared(c, instance.kernel, tiling.blocks(), threads,
                                               instance.shared_bytes, in, halves, tiling,
                                               tiling.sums(c));
    return status ? status : launch_addition(c, in, tiling);
}

} // namespace qmatmul::tiled
