// Chooses the layout of hopper.cuh's kernel, and launches it.
#pragma once

#include "hopper.cuh"

namespace qmatmul::hopper {

struct Instance {
    void (*kernel)(Arguments);
    int rows;
    int columns;
    int teams;
    int threads;
    int shared_bytes;
    unsigned box_words; // in a row of a stage of weights
};

template <class F, class L>
Instance instance_of() {
    using S = Shared<F, L>;
    return {wgmma_tiled<F, L>,
            L::rows,
            L::columns,
            L::teams,
            L::threads,
            L::teams * sizeof(S),
            S::Weights::pitch * piece_bytes / 4};
}

// In the time that one more column adds to a unit. Dequantising takes that of 32.
inline int64_t cost_of(const kg_case *c, const Instance &instance) {
    Tiling tiling(c, instance.rows, instance.columns);
    return divide_up(tiling.blocks(), kg_target(c)->sm_count) * tiling.split_units *
           (instance.columns + 32);
}

template <class F>
Instance choose_instance(const kg_case *c) {
    const Instance narrow[] = {
        instance_of<F, Layout<8, 4, 4, 2>>(), instance_of<F, Layout<16, 8, 2, 2>>(),
        instance_of<F, Layout<32, 8, 2, 2>>(), instance_of<F, Layout<64, 8, 1, 4>>()};
    for (const Instance &instance : narrow) {
        if (kg_value(c, "n") <= instance.columns)
            return instance;
    }
    Instance wide = instance_of<F, Layout<128, 8, 1, 4>>();
    Instance widest = instance_of<F, Layout<256, 8, 1, 3>>();
    return cost_of(c, widest) < cost_of(c, wide) ? widest : wide;
}

struct Plan {
    Instance instance;
    Tiling tiling;
    Panels panels;
    // Two splits give the same sum in either order, so they can add theirs to the output, and spare
    // a short case a whole kernel.
    bool adds_in_place = instance.teams > 1 && tiling.splits == 2;

    Plan(const kg_case *c, Instance chosen)
        : instance(chosen), tiling(c, chosen.rows, chosen.columns),
          panels{nullptr, chosen.columns, tiling.column_tiles,
                 static_cast<int>(divide_up(kg_value(c, "k"), unit_weights) * unit_runs)} {
    }

    explicit Plan(const kg_case *c)
        : Plan(c, with_format(qmatmul_shape_of(c),
                              [&](auto format) { return choose_instance<decltype(format)>(c); })) {
    }

    kg_status reserve(kg_case *c) const {
        kg_scratch(c, "panels", panels.start(panels.tiles, 0) * sizeof(uint4), KG_POISONED);
        if (!adds_in_place)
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
        Arguments args = {
            {}, Inputs(c), panels, tiling, adds_in_place ? floats_of(c, "out") : tiling.sums(c)};
        args.panels.pieces = static_cast<uint4 *>(kg_data(c, "panels"));
        args.panels.zeroed = adds_in_place ? args.out : nullptr;
        int column_sets = divide_up(panels.tiles * panels.columns, converted_columns);
        kg_status status = args.has_weights_map() ? describe_weights(c, args) : KG_OK;
        if (!status)
            status = launch_conversion(c, convert_to_panels, column_sets, args.in, args.panels);
        if (!status)
            status = launch_overlapped_with_shared(c, instance.kernel, tiling.blocks(),
                                                   instance.threads, instance.shared_bytes, args);
        return status || adds_in_place ? status : launch_addition(c, args.in, tiling);
    }
};

inline kg_status plan(kg_case *c) {
    kg_status status = require_wgmma(c);
    return status ? status : Plan(c).reserve(c);
}

inline kg_status launch(kg_case *c) {
    return Plan(c).launch(c);
}

} // namespace qmatmul::hopper
