// Each technique has its header. They are one translation unit because nvcc takes as long over the
// toolkit's headers as over any one of these kernels.
#include "hopper_launch.cuh"
#include "matvec.cuh"
#include "mma_narrow.cuh"
#include "mma_tiled.cuh"
#include "plain.cuh"
#include "stand_in.cuh"

namespace qmatmul {
namespace {

// One column is a matter of reading the weights, which matvec does in a single launch. Each further
// one costs it as many products again, where the tensor cores take eight at once.
constexpr int most_matvec_columns = 2;
// mma-narrow dequantises the weights again for every eight columns.
constexpr int most_narrow_columns = 24;

// Where all its weights are asked for at once, and by few blocks, it is done before wgmma would be.
bool is_small_for_wgmma(const kg_case *c) {
    qmatmul_shape shape = qmatmul_shape_of(c);
    int64_t blocks = divide_up(shape.m, narrow::block_rows) * divide_up(shape.n, fragment_columns);
    return shape.n <= most_narrow_columns && shape.k <= narrow::most_warps * unit_weights &&
           2 * blocks <= kg_target(c)->sm_count;
}

Hooks choose(const kg_case *c) {
    LoadedCode code = loaded_code();
    bool has_mma = code.has(tensor_cores);
    if (kg_value(c, "n") <= (has_mma ? most_matvec_columns : int{MATVEC_COLUMNS}))
        return {matvec::plan, matvec::launch};
    if (!has_mma)
        return {nullptr, plain::launch};
    if (code.has_wgmma && !is_small_for_wgmma(c) &&
        hopper::plan_of(c).instance.shared_bytes <= shared_room(c))
        return {hopper::plan, hopper::launch};
    if (kg_value(c, "n") <= most_narrow_columns || !code.has(async_copies) ||
        tiled::instance_of(c).shared_bytes > shared_room(c))
        return {narrow::plan_any_width, narrow::launch};
    return {tiled::plan, tiled::launch};
}

kg_status plan_auto(kg_case *c) {
    Hooks hooks = choose(c);
    return hooks.plan ? hooks.plan(c) : KG_OK;
}

kg_status launch_auto(kg_case *c) {
    return choose(c).launch(c);
}

} // namespace

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "plain",
           .summary = "a warp to an output, in fp32", .launch = plain::launch,
           .also_takes = qmatmul_type_names);

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "matvec",
           .summary = "n up to 8 in one launch: a cp.async ring for each warp, and dp4a",
           .plan = matvec::plan, .launch = matvec::launch, .also_takes = qmatmul_type_names);

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "mma-narrow",
           .summary = "tensor cores for n up to 64: eight columns at a time, k shared among warps",
           .plan = narrow::plan, .launch = narrow::launch,
           .unavailable = unless_built_with(tensor_cores), .also_takes = qmatmul_type_names);

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "mma-tiled",
           .summary = "tensor cores for large n: weights dequantised to f16 in registers",
           .plan = tiled::plan, .launch = tiled::launch,
           .unavailable = unless_built_with(async_copies), .also_takes = qmatmul_type_names);

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "wgmma",
           .summary = "wgmma on weights dequantised in registers, with both factors brought by TMA",
           .plan = hopper::plan, .launch = hopper::launch, .unavailable = UNLESS_BUILT_FOR_WGMMA,
           .also_takes = qmatmul_type_names);

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "auto",
           .summary = "matvec, wgmma, mma-narrow or mma-tiled, by card and n", .plan = plan_auto,
           .launch = launch_auto, .also_takes = qmatmul_type_names);

KG_VARIANT(.problem = "qmatmul", .backend = "cuda", .name = "stand-in", .launch = stand_in::launch,
           .stand_in = true, .also_takes = qmatmul_type_names);

} // namespace qmatmul
