// The variants that read and write their peers' buffers with ordinary loads and stores. `auto`
// leaves multimem out, because that one's time does not include moving the message to its memory.
#include "launch.cuh"
#include "one_shot.cuh"
#include "two_shot.cuh"

namespace all_reduce {
namespace {

template <Share share, int Ranks = 2>
Choice unrolled(const kg_case *c) {
    if constexpr (Ranks < KG_MAX_RANKS) {
        if (kg_ranks(c) > Ranks)
            return unrolled<share, Ranks + 1>(c);
    }
    return {share == Share::whole ? one_shot<Ranks> : two_shot<Ranks>, share};
}

Choice generic(const kg_case *c) {
    return {kg_is(c, "dtype", "bf16") ? one_shot_generic<Bf16> : one_shot_generic<F32>,
            Share::whole};
}

Choice by_size(const kg_case *c) {
    return all_reduce_peer_bytes(c) <= 1 << 20 ? unrolled<Share::whole>(c)
                                               : unrolled<Share::slice>(c);
}

} // namespace

KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "one-shot",
           .summary = "each rank sums all ranks' inputs, unrolled for the number of ranks",
           ALL_REDUCE_HOOKS(unrolled<Share::whole>));
KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "one-shot-generic",
           .summary = "each rank sums all ranks' inputs, in a loop over them",
           ALL_REDUCE_HOOKS(generic));
KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "two-shot",
           .summary = "each rank sums a slice, and stores it to all ranks",
           ALL_REDUCE_HOOKS(unrolled<Share::slice>));
KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "auto",
           .summary = "one-shot or two-shot, by size", ALL_REDUCE_HOOKS(by_size));

} // namespace all_reduce
