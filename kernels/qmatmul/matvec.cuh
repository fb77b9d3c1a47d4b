// A mat-vec in one launch, built to keep memory busy from the start to the end. A block stays on
// its SM. Each warp takes whole rows, and streams them through a ring of its own in shared memory,
// so warps never wait for each other's weights. While the rings first fill, the block quantises the
// activations to 8 bits; the products are dp4a.
#pragma once

#include <algorithm>
#include <utility>

#include "quantised.cuh"

namespace qmatmul::matvec {

constexpr int most_warps = 16;
constexpr int warp_rows = 2;      // which share each load of activations
constexpr int octets_at_once = 4; // that a thread loads before it quantises any

template <class F>
using Stage = StagedWeights<F, warp_rows, step_units>;
// Over 100 KiB are in flight on an SM that has room for all the warps. More would delay the start.
template <class F>
constexpr int stages = std::max<int>(2, (8 << 10) / sizeof(Stage<F>));

template <class F>
using Weights = decltype(std::declval<DecoderOf<F>>().levels(0));

struct Schedule {
    int steps;       // in a row
    int panel_steps; // whose activations fit in shared memory together
};

// Neighbouring rows go to different blocks, so that a last, short round is spread over the SMs.
__device__ inline int first_own_row() {
    return (warp_id() * gridDim.x + blockIdx.x) * warp_rows;
}

__device__ inline int round_rows() {
    return blockDim.x / 32 * gridDim.x * warp_rows;
}

// A warp's weights, step after step and round after round.
template <class F>
struct Stream {
    const Inputs &in;
    Stage<F> *ring;
    int steps;
    int row = first_own_row(); // these two say what is copied next
    int step = 0;
    int stage = 0; // the oldest

    __device__ void refill() {
        if (row < in.m)
            ring[stage].start_copy(in, row, step * step_units);
        commit_copies();
        stage = (stage + 1) % stages<F>;
        if (++step == steps) {
            step = 0;
            row += round_rows();
        }
    }

    __device__ void start() {
#pragma unroll 1
        for (int i = 0; i < stages<F>; i++)
            refill();
    }

    __device__ void take(Weights<F> (&runs)[warp_rows], int first_row, int own_step) {
        await_copies<stages<F> - 1>();
#pragma unroll
        for (int i = 0; i < warp_rows; i++)
            runs[i] = ring[stage]
                          .decoder(in, first_row, own_step * step_units, i, lane_id() / unit_runs)
                          .levels(lane_id() % unit_runs);
        __syncwarp();
        refill();
    }
};

// Fills the operands of some steps, by steps and then by columns. `after_first_loads` is the moment
// to ask for weights: any earlier, and the activations would queue behind them.
template <class Call>
__device__ void quantise_panel(Operand *operands, const Inputs &in, int columns, int first_step,
                               int steps, Call after_first_loads) {
    unsigned octets = steps * columns * step_octets;
    unsigned warp_start = 32 * warp_id();
    __syncthreads();
    for (unsigned first = 0; first < octets; first += octets_at_once * blockDim.x) {
        float4 quads[octets_at_once][2] = {};
#pragma unroll
        for (int i = 0; i < octets_at_once; i++) {
            unsigned octet = first + i * blockDim.x + threadIdx.x;
            unsigned operand = octet / step_octets;
            int position =
                (first_step + operand / columns) * step_weights + octet % step_octets * 8;
            if (octet < octets && position < in.k) {
                quads[i][0] = __ldg(in.quad(operand % columns, position));
                quads[i][1] = __ldg(in.quad(operand % columns, position + 4));
            }
        }
        if (first == 0)
            after_first_loads();
#pragma unroll
        for (int i = 0; i < octets_at_once; i++) {
            unsigned octet = first + i * blockDim.x + threadIdx.x;
            if (first + i * blockDim.x + warp_start < octets)
                operands[octet / step_octets].quantise(octet % step_octets, quads[i][0],
                                                       quads[i][1]);
        }
    }
    __syncthreads();
}

template <int MostColumns>
struct Sums {
    int columns;
    float values[MostColumns][warp_rows] = {};

    template <class Levels>
    __device__ void add(const Levels (&weights)[warp_rows], const Operand *operands) {
#pragma unroll
        for (int column = 0; column < MostColumns && column < columns; column++) {
            Run activations = operands[column].own_run();
#pragma unroll
            for (int i = 0; i < warp_rows; i++)
                add_product(values[column][i], weights[i], activations);
        }
    }

    __device__ void store(const Inputs &in, float *out, int first_row) const {
#pragma unroll
        for (int column = 0; column < MostColumns && column < columns; column++) {
            float own = 0;
#pragma unroll
            for (int i = 0; i < warp_rows; i++) {
                float sum = warp_sum(values[column][i]);
                own = lane_id() == i ? sum : own;
            }
            if (lane_id() < warp_rows)
                in.store(out, first_row + lane_id(), column, own);
        }
    }
};

template <class F, int MostColumns>
__global__ __launch_bounds__(32 * most_warps, 1) void matvec(Inputs in, Schedule schedule,
                                                             float *out) {
    extern __shared__ uint4 memory[];
    auto *rings = reinterpret_cast<Stage<F> *>(memory);
    auto *operands = reinterpret_cast<Operand *>(rings + blockDim.x / 32 * stages<F>);
    Stream<F> stream = {in, rings + warp_id() * stages<F>, schedule.steps};
    int columns = MostColumns == 1 ? 1 : in.n;
    // Every warp goes through every round, with or without rows, for the barriers' sake.
    for (int round = 0; round < in.m; round += round_rows()) {
        int row = round + first_own_row();
        Sums<MostColumns> sums = {columns};
        for (int first = 0; first < schedule.steps; first += schedule.panel_steps) {
            int steps = min(schedule.panel_steps, schedule.steps - first);
            if (round == 0 || steps < schedule.steps)
                quantise_panel(operands, in, columns, first, steps, [&] {
                    if (round == 0 && first == 0)
                        stream.start();
                });
#pragma unroll 1
            for (int step = 0; step < steps && row < in.m; step++) {
                Weights<F> weights[warp_rows];
                stream.take(weights, row, first + step);
                sums.add(weights, operands + step * columns);
            }
        }
        sums.store(in, out, row);
    }
}

inline kg_status plan(kg_case *c) {
    return qmatmul_check_matvec(c);
}

template <class F>
kg_status launch_format(kg_case *c, const Inputs &in, F) {
    constexpr int operand_bytes = sizeof(Operand);
    constexpr int ring_bytes = stages<F> * sizeof(Stage<F>);
    int room = shared_room(c);
    int warps = std::min(most_warps, (room - MATVEC_COLUMNS * operand_bytes) / ring_bytes);
    Schedule schedule = {.steps = static_cast<int>(divide_up(in.k, step_weights))};
    schedule.panel_steps =
        std::min(schedule.steps, (room - warps * ring_bytes) / operand_bytes / in.n);
    return launch_with_shared(c, in.n == 1 ? matvec<F, 1> : matvec<F, MATVEC_COLUMNS>,
                              std::min<int>(kg_target(c)->sm_count, divide_up(in.m, warp_rows)),
                              32 * warps,
                              warps * ring_bytes + schedule.panel_steps * in.n * operand_bytes, in,
                              schedule, floats_of(c, "out"));
}

inline kg_status launch(kg_case *c) {
    Inputs in(c);
    return with_format(in, [&](auto format) { return launch_format(c, in, format); });
}

} // namespace qmatmul::matvec
