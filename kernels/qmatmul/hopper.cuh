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
// few columns the time goes into dequantising, and it takes more warps to keep an SM busy. There
// is then room for the sums of several tiles, so a block's stretch may reach into Tiles of them.
// A layout with several teams must cover all the columns.
template <int Columns, int TeamWarps, int Teams, int Tiles = 1>
struct Layout {
    static constexpr int columns = Columns;
    static constexpr int team_warps = TeamWarps;
    static constexpr int teams = Teams;
    static constexpr int tiles = Tiles;
    // With more, the warps would wait for room to ask for them, and start their products late.
    static constexpr int weight_stages = Teams > 1 ? 2 : 3;
    // With the fewest columns, even the keeping of the rings shows in the time.
    static constexpr int unrolled_turns = Columns == fragment_columns ? 4 : 1;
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
    union Ring {
        Weights stages[L::weight_stages];
        float sums[L::tiles][L::teams > 1 ? L::columns / 2 : 1][32];
    };
    static constexpr int batch_bytes = L::batch_runs * L::panel_bytes;
    static constexpr int room = (227 / L::teams - 1) * 1024 - sizeof(Ring) * L::team_warps;
    static constexpr int stages = std::min(room / batch_bytes, L::batch_runs == 1 ? 5 : 3);
    static_assert(stages >= 2 && stages <= L::team_warps);

    alignas(1024) char activations[stages][batch_bytes];
    Ring rings[L::team_warps];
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
    static constexpr int sum_count = L::columns / 2;

    const Arguments &args;
    S *all_shared;
    Share share = args.tiling.own_share(L::teams == 1);
    int team = warp_id() / L::team_warps;
    int member = warp_id() % L::team_warps;
    S &shared = all_shared[team];
    int first_row = share.row_tile * L::rows + member * fragment_rows;
    bool has_map = !F::is_shifted || (F::unit_bytes % piece_bytes && args.has_weights_map());
    const uint4 *converted = args.panels.pieces + args.panels.start(share.column_tile, 0);
    uint64_t panels =
        attention::matrix_descriptor(attention::shared_address(shared.activations), L::panel_bytes);
    attention::RingCursor<L::weight_stages> weights_cursor = {};
    attention::RingCursor<S::stages> cursor = {};
    int last_stage = -1; // whose products may still be running
    unsigned next_batch = S::stages;
    float sums[sum_count] = {};

    // A "step" is a unit that counts from the start of the block's first tile.
    __device__ int own_step(int turn) const {
        return share.first_unit + team + turn * L::teams;
    }

    __device__ int tile_of(int step) const {
        int tile = 0;
#pragma unroll
        for (int next = 1; next < L::tiles; next++)
            tile += step >= next * args.in.units;
        return tile;
    }

    __device__ int unit_of(int step) const {
        return step - tile_of(step) * args.in.units;
    }

    __device__ void fetch_weights(int stage, int step) {
        if (step >= share.end_unit)
            return;
        int row = first_row + tile_of(step) * L::rows;
        int unit = unit_of(step);
        auto &to = shared.rings[member].stages[stage];
        Barrier &full = shared.has_weights[member][stage];
        if (!has_map) {
            to.start_copy(args.in, row, unit);
            full.arrive_after_copies();
        } else if (lane_id() == 0) {
            unsigned piece = static_cast<unsigned>(unit) * F::unit_bytes / piece_bytes;
            attention::load_box(to, args.weights, piece * (piece_bytes / 4), row, full);
        }
    }

    // For one thread.
    __device__ void fetch_activations(int stage, unsigned batch) {
        constexpr unsigned panel_pieces = L::panel_bytes / piece_bytes;
        unsigned run = batch * L::batch_runs;
        if (int step = own_step(run / unit_runs); step < share.end_unit)
            attention::load_bytes(shared.activations[stage],
                                  converted +
                                      (unit_of(step) * unit_runs + run % unit_runs) * panel_pieces,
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

    __device__ void multiply_unit(int step, int unit) {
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
                fetch_weights(stage, step + L::weight_stages * L::teams);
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

    // The copy engine serves in order, so it is asked first for all that the first products need.
    __device__ void start() {
        if (lane_id() == 0) {
#pragma unroll
            for (Barrier &full : shared.has_weights[member])
                full.initialise(has_map ? 1 : 32);
            if (member < S::stages) {
                shared.finished[member] = 0;
                shared.has_activations[member].initialise(1);
            }
            attention::publish_barriers();
        }
        __syncwarp();
        fetch_weights(0, own_step(0));
        wait_for_previous_kernel();
        if (member == 0 && lane_id() == 0)
            fetch_activations(0, 0);
        __syncthreads();
#pragma unroll 1
        for (int stage = 1; stage < L::weight_stages; stage++)
            fetch_weights(stage, own_step(stage));
        if (member > 0 && member < S::stages && lane_id() == 0)
            fetch_activations(member, member);
    }

    // Of the block's tile with that number.
    template <bool Adds>
    __device__ void store(float *out, int tile) const {
        const Inputs &in = args.in;
        int row = first_row + tile * L::rows + sum_row(0);
        int column = share.column_tile * L::columns + sum_column(0);
        float *first = out + static_cast<size_t>(column) * in.m + row;
#pragma unroll
        for (int i = 0; i < sum_count; i++) {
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

    // Gives the step after them.
    __device__ int multiply_tile(int tile, int step) {
        int start = tile * args.in.units;
        int end = min(share.end_unit, start + args.in.units);
        attention::await_products<0>(sums); // or their zeroing would hold every product up
#pragma unroll L::unrolled_turns
        for (; step < end; step += L::teams)
            multiply_unit(step, step - start);
        attention::await_products<0>(sums);
        return step;
    }

    // Each team adds up the sums of one tile, and stores them.
    __device__ void add_teams(const float (&own)[L::tiles][sum_count]) {
        static_assert(L::tiles <= L::teams);
#pragma unroll
        for (int i = 0; i < L::tiles * sum_count; i++)
            shared.rings[member].sums[i / sum_count][i % sum_count][lane_id()] =
                own[i / sum_count][i % sum_count];
        __syncthreads();
        if (team > tile_of(share.end_unit - 1))
            return;
#pragma unroll
        for (int i = 0; i < sum_count; i++) {
            sums[i] = 0;
#pragma unroll
            for (int other = 0; other < L::teams; other++)
                sums[i] += all_shared[other].rings[member].sums[team][i][lane_id()];
        }
        if (args.panels.zeroed)
            store<true>(args.out, team);
        else
            store<false>(args.out + (team ? 0 : args.tiling.split_of(share)) * args.in.outputs(),
                         team);
    }

    __device__ void run_in_team() {
        float own[L::tiles][sum_count] = {};
        int step = own_step(0);
#pragma unroll 1
        for (int tile = 0; tile < L::tiles; tile++) {
            step = multiply_tile(tile, step);
#pragma unroll
            for (int i = 0; i < sum_count; i++) {
#pragma unroll
                for (int later = 1; later < L::tiles; later++)
                    own[later - 1][i] = own[later][i];
                own[L::tiles - 1][i] = sums[i];
                sums[i] = 0;
            }
        }
        add_teams(own);
    }

    __device__ void run() {
        start();
        if constexpr (L::teams > 1) {
            run_in_team();
        } else {
            multiply_tile(0, own_step(0));
            store<false>(args.out + args.tiling.split_of(share) * args.in.outputs(), 0);
        }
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
