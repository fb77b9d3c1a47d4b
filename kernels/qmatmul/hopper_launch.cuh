// Chooses the layout of hopper.cuh's kernel, and launches it.
#pragma once

#include "hopper.cuh"

namespace qmatmul::hopper {

struct Instance {
    void (*kernel)(Arguments);
    int rows;
    int columns;
    int teams;
    int tiles;
    int threads;
    int shared_bytes;
    unsigned box_words; // in a row of a stage of weights
};

template <class F, class L>
Instance instance_of() {
    using S = Shared<F, L>;
    return {
        wgmma_tiled<F, L>, L::rows,    L::columns,           L::teams,
        L::tiles,          L::threads, L::teams * sizeof(S), S::Weights::pitch * piece_bytes / 4};
}

struct Plan {
    Instance instance;
    Tiling tiling;

    // Two splits give the same sum in either order, so they can add theirs to the output, and spare
    // a short case a whole kernel.
    bool adds_in_place() const {
        return instance.teams > 1 && tiling.splits() == 2;
    }

    // In tenths of a microsecond on an H200. Only the order of two plans' costs matters.
    int64_t cost(const kg_case *c) const {
        constexpr int block_cost = 20, addition_cost = 25;
        int warps = instance.threads / 32;
        int turn_cost = warps * (60 + instance.columns) + 3 * instance.teams * instance.columns;
        int64_t turns = divide_up(tiling.block_units, instance.teams);
        return divide_up(tiling.blocks(), kg_target(c)->sm_count) *
                   (block_cost + turns * turn_cost / 100) +
               (tiling.splits() > 1 && !adds_in_place() ? addition_cost : 0);
    }

    Panels panels(void *converted) const {
        return {static_cast<uint4 *>(converted), instance.columns,
                static_cast<int>(tiling.column_tiles), static_cast<int>(tiling.units * unit_runs)};
    }

    kg_status reserve(kg_case *c) const {
        kg_scratch(c, "panels", panels(nullptr).start(tiling.column_tiles, 0) * sizeof(uint4),
                   KG_POISONED);
        if (!adds_in_place())
            tiling.reserve_sums(c);
        return require_shared(c, instance.shared_bytes);
    }

    kg_status describe_weights(kg_case *c, Arguments &args) const {
        cuuint64_t row_bytes = args.in.row_bytes;
        return attention::describe_tensor<2>(
            c, &args.weights, args.in.weights, CU_TENSOR_MAP_DATA_TYPE_UINT32,
            {row_bytes / 4, static_cast<cuuint64_t>(args.in.m)}, &row_bytes,
            {instance.box_words, fragment_rows}, CU_TENSOR_MAP_SWIZZLE_NONE);
    }

    kg_status launch(kg_case *c) const {
        constexpr int block_zeros = 2048;
        Arguments args = {{}, Inputs(c), panels(kg_data(c, "panels")), tiling};
        args.out = adds_in_place() ? floats_of(c, "out") : tiling.sums(c);
        args.panels.zeroed = adds_in_place() ? args.out : nullptr;
        int column_sets = std::max(
            divide_up(tiling.column_tiles * instance.columns, converted_columns),
            adds_in_place() ? divide_up(args.in.outputs(), block_zeros * tiling.units) : 0);
        kg_status status = args.has_weights_map() ? describe_weights(c, args) : KG_OK;
        if (!status)
            status = launch_conversion(c, convert_to_panels, column_sets, args.in, args.panels);
        if (!status)
            status = launch_overlapped_with_shared(c, instance.kernel, tiling.blocks(),
                                                   instance.threads, instance.shared_bytes, args);
        return status || adds_in_place() ? status : launch_addition(c, args.in, tiling);
    }
};

// The cheapest of these: k split evenly, halved or whole, and all the units cut evenly over the
// SMs.
inline Plan plan_with(const kg_case *c, const Instance &instance) {
    Plan best = {instance, Tiling(c, instance.rows, instance.columns)};
    auto consider = [&](int64_t length, bool crosses_tiles) {
        Plan other = best;
        other.tiling.cut(length, crosses_tiles);
        best = other.cost(c) < best.cost(c) ? other : best;
    };
    int64_t units = best.tiling.units;
    if (instance.teams > 1) {
        consider(divide_up(units, 2), false);
        consider(units, false);
    }
    if (instance.tiles > 1) {
        int64_t longest = (instance.tiles - 1) * units;
        int64_t all = best.tiling.tiles() * units;
        int64_t sms = kg_target(c)->sm_count;
        int64_t even = divide_up(all, divide_up(all, sms * longest) * sms);
        consider(std::min(longest, divide_up(even, instance.teams) * instance.teams), true);
    }
    return best;
}

template <class F, class... Layouts>
Plan cheapest_plan(const kg_case *c) {
    return std::min(
        {plan_with(c, instance_of<F, Layouts>())...},
        [&](const Plan &one, const Plan &other) { return one.cost(c) < other.cost(c); });
}

template <class F>
Plan choose_plan(const kg_case *c) {
    int64_t n = kg_value(c, "n");
    return n <= 8    ? cheapest_plan<F, Layout<8, 4, 4, 3>>(c)
           : n <= 16 ? cheapest_plan<F, Layout<16, 4, 4, 3>>(c)
           : n <= 32 ? cheapest_plan<F, Layout<32, 4, 3, 3>, Layout<32, 8, 2>>(c)
           : n <= 64 ? cheapest_plan<F, Layout<64, 8, 2>>(c)
                     : cheapest_plan<F, Layout<128, 8, 1>, Layout<256, 8, 1>>(c);
}

inline Plan plan_of(const kg_case *c) {
    return with_format(qmatmul_shape_of(c),
                       [&](auto format) { return choose_plan<decltype(format)>(c); });
}

inline kg_status plan(kg_case *c) {
    kg_status status = require_wgmma(c);
    return status ? status : plan_of(c).reserve(c);
}

inline kg_status launch(kg_case *c) {
    return plan_of(c).launch(c);
}

} // namespace qmatmul::hopper
