// A tiled product by wgmma, with the weights as its operand in registers. Each warp streams its own
// 16 rows through a ring, and dequantises a run of them while its products of the last are running.
// The copy engine brings the weights, and the activations, which a first kernel has laid out.
//
// No warp is set aside to copy. The last one to finish with a stage of activations refills it.
#pragma once

#include "attention/tma.cuh"
#include "panels.cuh"
#include "splits.cuh"

namespace qmatmul::hopper {

using attention::Barrier;

// A block has Teams teams of warps, which all cover its tile and take the units of k in turn. With
// few columns the time goes into dequantising, and it takes more warps to keep an SM busy.
template <int Columns, int TeamWarps, int Teams, int WeightStages>
struct Layout {
    static constexpr int columns = Columns;
    static constexpr int team_warps = TeamWarps;
    static constexpr int teams = Teams;
    static constexpr int weight_stages = WeightStages;
    static constexpr int rows = TeamWarps * fragment_rows;
    static constexpr int threads = 32 * TeamWarps * Teams;
    static constexpr int panel_bytes = Columns * panel_row_bytes;
    // A "batch" of runs fills a stage of activations.
    static constexpr int batch_runs = std::clamp(128 / Columns, 1, unit_runs);
};

// A team's.
template <class F, class L>
struct Shared {
    using Weights = StagedWeights<F, fragment_rows, 1>;
    static constexpr int batch_bytes = L::batch_runs * L::panel_bytes;
    static constexpr int room = ((227 << 10) / L::teams - 1024) / 1024 * 1024 -
                                sizeof(Weights) * L::team_warps * L::weight_stages;
    static constexpr int stages = std::min(room / batch_bytes, L::batch_runs == 1 ? 5 : 3);
    static_assert(stages >= 2);

    alignas(1024) char activations[stages][batch_bytes];
    union {
        Weights stages[L::weight_stages];
        float sums[L::teams > 1 ? L::columns / 2 : 1][32];
    } rings[L::team_warps];
    Barrier has_weights[L::team_warps][L::weight_stages];
    Barrier has_activations[stages];
    unsigned finished[stages]; // counts the warps
};

struct Arguments {
    CUtensorMap weights; // in words, if has_weights_map
    Inputs in;
    Panels panels;
    Tiling tiling;
    float *out;

    // The copy engine takes only rows that are aligned.
    __host__ __device__ bool has_weights_map() const {
        return in.row_bytes % piece_bytes == 0;
    }
};

template <class F, class L>
struct Warp {
    using S = Shared<F, L>;
    // More at the start would keep the warps from their first products, waiting for room to ask.
    static constexpr int first_stages = 2;

    const Arguments &args;
    S *all_shared;
    Share share = args.tiling.own_share(args.in);
    int team = warp_id() / L::team_warps;
    int member = warp_id() % L::team_warps;
    S &shared = all_shared[team];
    int first_row = share.row_tile * L::rows + member * fragment_rows;
    bool has_map = !F::is_shifted || (F::unit_bytes % piece_bytes && args.has_weights_map());
    uint64_t panels =
        attention::matrix_descriptor(attention::shared_address(shared.activations), L::panel_bytes);
    attention::RingCursor<L::weight_stages> weights_cursor = {};
    attention::RingCursor<S::stages> cursor = {};
    int last_stage = -1; // whose products may still be running
    unsigned next_batch = S::stages;
    float sums[L::columns / 2] = {};

    __device__ int own_unit(int turn) const {
        return share.first_unit + team + turn * L::teams;
    }

    __device__ void fetch_weights(int stage, int unit) {
        if (unit >= share.end_unit)
            return;
        auto &to = shared.rings[member].stages[stage];
        Barrier &full = shared.has_weights[member][stage];
        if (!has_map) {
            to.start_copy(args.in, first_row, unit);
            full.arrive_after_copies();
        } else if (lane_id() == 0) {
            unsigned piece = static_cast<unsigned>(unit) * F::unit_bytes / piece_bytes;
            attention::load_box(to, args.weights, piece * (piece_bytes / 4), first_row, full);
        }
    }

    // For one thread.
    __device__ void fetch_activations(int stage, unsigned batch) {
        unsigned run = batch * L::batch_runs;
        if (int unit = own_unit(run / unit_runs); unit < share.end_unit)
            attention::load_bytes(
                shared.activations[stage],
                args.panels.pieces +
                    args.panels.start(share.column_tile, unit * unit_runs + run % unit_runs),
                shared.has_activations[stage]);
    }

    __device__ void finish_batch() {
        if (lane_id() == 0 &&
            atomicInc(&shared.finished[last_stage], L::team_warps - 1) == L::team_warps - 1)
            fetch_activations(last_stage, next_batch);
        next_batch++;
        __syncwarp();
    }

    // Afterwards the run before it is done.
    __device__ void multiply_run(const WeightFragments &weights, int run_in_batch) {
        uint64_t panel = attention::advance(panels, cursor.stage * S::batch_bytes);
        attention::begin_products();
#pragma unroll
        for (int i = 0; i < 4; i++)
            attention::multiply_registers<half, attention::along_k>(
                sums, weights.registers[i],
                attention::advance(panel, run_in_batch * L::panel_bytes + 32 * i));
        attention::commit_products();
        attention::await_products<1>();
    }

    __device__ void multiply_unit(int unit) {
        int stage = weights_cursor.stage;
        shared.has_weights[member][stage].wait(weights_cursor.lap);
        weights_cursor.next();
        UnitReader<F> reader(args.in, shared.rings[member].stages[stage], 0, unit);
#pragma unroll
        for (int run = 0; run < unit_runs; run++) {
            WeightFragments weights = reader.dequantise(run);
            weights.settle();
            if (run == unit_runs - 1) {
                __syncwarp();
                fetch_weights(stage, unit + L::weight_stages * L::teams);
            }
            if (run % L::batch_runs == 0)
                shared.has_activations[cursor.stage].wait(cursor.lap);
            multiply_run(weights, run % L::batch_runs);
            if (run % L::batch_runs == 0 && (run > 0 || last_stage >= 0))
                finish_batch();
            if ((run + 1) % L::batch_runs == 0) {
                last_stage = cursor.stage;
                cursor.next();
            }
        }
    }

    __device__ void start() {
        if (lane_id() < L::weight_stages)
            shared.has_weights[member][lane_id()].initialise(has_map ? 1 : 32);
        if (member == 0 && lane_id() < S::stages) {
            shared.finished[lane_id()] = 0;
            shared.has_activations[lane_id()].initialise(1);
        }
        attention::publish_barriers();
        __syncthreads();
#pragma unroll 1
        for (int stage = 0; stage < first_stages; stage++)
            fetch_weights(stage, own_unit(stage));
        wait_for_previous_kernel();
        if (member == 0 && lane_id() == 0) {
            for (int stage = 0; stage < S::stages; stage++)
                fetch_activations(stage, stage);
        }
#pragma unroll 1
        for (int stage = first_stages; stage < L::weight_stages; stage++)
            fetch_weights(stage, own_unit(stage));
    }

    // Leaves the block's sums with its first team.
    __device__ void add_teams() {
#pragma unroll
        for (int i = 0; i < L::columns / 2; i++)
            shared.rings[member].sums[i][lane_id()] = sums[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < L::columns / 2; i++) {
            for (int other = 1; other < L::teams && team == 0; other++)
                sums[i] += all_shared[other].rings[member].sums[i][lane_id()];
        }
    }

    template <bool Adds>
    __device__ void store(float *out) const {
        const Inputs &in = args.in;
        int row = first_row + sum_row(0);
        int column = share.column_tile * L::columns + sum_column(0);
        float *first = out + static_cast<size_t>(column) * in.m + row;
#pragma unroll
        for (int i = 0; i < L::columns / 2; i++) {
            int down = i % 4 / 2 * 8;
            unsigned across = i / 4 * fragment_columns + i % 2;
            float *place = first + size_t{across} * static_cast<unsigned>(in.m) + down;
            if (row + down >= in.m || column + static_cast<int>(across) >= in.n)
                continue;
            if (Adds)
                atomicAdd(place, sums[i]);
            else
                *place = sums[i];
        }
    }

    __device__ void run() {
        start();
#pragma unroll 1
        for (int unit = own_unit(0); unit < share.end_unit; unit += L::teams)
            multiply_unit(unit);
        attention::await_products<0>(sums);
        if constexpr (L::teams > 1)
            add_teams();
        if (team > 0)
            return;
        if (L::teams > 1 && args.panels.zeroed)
            store<true>(args.out);
        else
            store<false>(args.out + share.split * args.in.outputs());
    }
};

template <class F, class L>
__global__ __launch_bounds__(L::threads,
                             1) void wgmma_tiled(const __grid_constant__ Arguments args) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    extern __shared__ __align__(1024) char aligned_memory[];
    let_next_kernel_start();
    Warp<F, L>{args, reinterpret_cast<Shared<F, L> *>(aligned_memory)}.run();
#endif
}

} // namespace qmatmul::hopper
