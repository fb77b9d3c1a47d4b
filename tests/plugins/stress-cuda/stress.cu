// all_reduce's kernels under strain. One launch of a `stress-` variant is many rounds, queued back
// to back with nothing to order the ranks but their own pads, and then the case's own sum. Between
// two rounds each rank checks its output and changes its input, and one rank is late in doing so.
#include <type_traits>

#include "all_reduce/launch.cuh"
#include "all_reduce/one_shot.cuh"
#include "all_reduce/two_shot.cuh"

namespace all_reduce {
namespace {

constexpr uint32_t rounds = 10'000;
constexpr uint32_t longest_delay_ns = 100'000;

struct Tally {
    unsigned long long right;
    unsigned long long wrong;
};

__host__ __device__ uint32_t mix(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x9e3779b1;
    bits = (bits ^ bits >> 13) * 0x85ebca6b;
    return bits ^ bits >> 16;
}

// From 1 to 2 in size, with every other bit random, so that sums round and their order shows.
__device__ uint32_t input_at(uint32_t round, int rank, uint32_t word) {
    return (mix(mix(round * KG_MAX_RANKS + rank) + word) & 0x807fffff) | 0x3f800000;
}

__device__ bool is_right(const Job &job, uint32_t round, uint32_t word, uint32_t got) {
    float sum = __uint_as_float(input_at(round, 0, word));
    for (int rank = 1; rank < job.ranks; rank++)
        sum += __uint_as_float(input_at(round, rank, word));
    return got == __float_as_uint(sum);
}

// Comes before round `round`, and after the one before it.
__global__ void __launch_bounds__(most_threads, threads_per_sm / most_threads)
    change_over(Job job, uint32_t round, uint32_t delay_ns, Tally *tally) {
    for (uint64_t start = now_ns(); now_ns() - start < delay_ns;) {
    }
    auto *in = reinterpret_cast<uint32_t *>(const_cast<uint4 *>(job.in[0]));
    auto *out = reinterpret_cast<uint32_t *>(job.out[0]);
    Tally own = {};
    for (uint32_t word = job.words.first + thread_number(); word < job.words.end;
         word += thread_count()) {
        in[word] = input_at(round, job.rank, word);
        if (round > 0)
            (is_right(job, round - 1, word, out[word]) ? own.right : own.wrong)++;
        out[word] = ~0u;
    }
    if (own.right)
        atomicAdd(&tally->right, own.right);
    if (own.wrong)
        atomicAdd(&tally->wrong, own.wrong);
}

template <class T>
T *scratch(const kg_case *c, const char *name, int rank) {
    return static_cast<T *>(kg_buffer_at(c, name, rank)->data);
}

Job round_job(const kg_case *c, int rank, Share share) {
    Job job = job_for(c, rank, share);
    for (int entry = 0; entry < job.ranks; entry++) {
        job.in[entry] = scratch<uint4>(c, "round_in", (rank + entry) % job.ranks);
        job.out[entry] = scratch<uint4>(c, "round_out", (rank + entry) % job.ranks);
    }
    return job;
}

kg_status launch_change_over(kg_case *c, uint32_t round) {
    Grid grid = grid_for(c, all_reduce_words(c).end);
    int late = mix(2 * round) % kg_ranks(c);
    return on_each_rank(c, [&](int rank) {
        uint32_t delay_ns = rank == late ? mix(2 * round + 1) % longest_delay_ns : 0;
        change_over<<<grid.blocks, grid.threads, 0, kg_stream(c, rank)>>>(
            round_job(c, rank, Share::whole), round, delay_ns, scratch<Tally>(c, "tally", rank));
        return kg_launch_status(c);
    });
}

kg_status plan(kg_case *c) {
    if (!kg_is(c, "dtype", "f32") || (kg_ranks(c) != 3 && kg_ranks(c) != 8))
        return kg_skip(c, "is built for f32, and 3 or 8 ranks");
    kg_scratch(c, "round_in", kg_buffer_at(c, "in", 0)->bytes, KG_POISONED);
    kg_scratch(c, "round_out", kg_buffer_at(c, "in", 0)->bytes, KG_POISONED);
    kg_scratch(c, "tally", sizeof(Tally), KG_ZEROED_ONCE);
    return plan_pads(c);
}

template <Choice choose(const kg_case *)>
kg_status create(kg_case *c) {
    kg_status status = on_each_rank(c, [&](int) {
        cudaFuncAttributes unused;
        return kg_cuda(c, cudaFuncGetAttributes(&unused, change_over));
    });
    return status ? status : create_chosen<choose>(c);
}

template <Choice choose(const kg_case *)>
kg_status launch_rounds(kg_case *c) {
    Choice choice = choose(c);
    auto job_of = [&](int rank) { return round_job(c, rank, choice.share); };
    kg_status status = launch_change_over(c, 0);
    for (uint32_t round = 1; !status && round <= rounds; round++) {
        status = launch_jobs(c, choice.kernel, job_of);
        status = status ? status : launch_change_over(c, round);
    }
    return status ? status : launch_chosen<choose>(c);
}

// After one launch, so with `--timer none`.
kg_status finish(kg_case *c) {
    if (kg_status status = check_meetings(c))
        return status;
    all_reduce_range words = all_reduce_words(c);
    unsigned long long all = 1ull * rounds * (words.end - words.first);
    return on_each_rank(c, [&](int rank) {
        Tally tally;
        if (kg_status status = kg_cuda(c, cudaMemcpy(&tally, scratch<Tally>(c, "tally", rank),
                                                     sizeof tally, cudaMemcpyDeviceToHost)))
            return status;
        if (tally.wrong || tally.right != all)
            return kg_fail(c, "of %llu words, rank %d had %llu right and %llu wrong", all, rank,
                           tally.right, tally.wrong);
        return KG_OK;
    });
}

Choice whole(const kg_case *c) {
    return {kg_ranks(c) == 3 ? one_shot_generic<F32> : one_shot<8>, Share::whole};
}

Choice sliced(const kg_case *c) {
    return {kg_ranks(c) == 3 ? two_shot<3> : two_shot<8>, Share::slice};
}

// Rank 1's kernel is never launched.
kg_status launch_without_one(kg_case *c) {
    return on_each_rank(c, [&](int rank) {
        if (rank != 1)
            whole(c).kernel<<<1, 32, 0, kg_stream(c, rank)>>>(job_for(c, rank, Share::whole));
        return KG_OK;
    });
}

} // namespace

KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "stress-one-shot", .plan = plan,
           .create = create<whole>, .launch = launch_rounds<whole>, .finish = finish,
           .resident = true);
KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "stress-two-shot", .plan = plan,
           .create = create<sliced>, .launch = launch_rounds<sliced>, .finish = finish,
           .resident = true);
KG_VARIANT(.problem = "all_reduce", .backend = "cuda", .name = "rank-missing", .plan = plan,
           .create = create<whole>, .launch = launch_without_one, .finish = check_meetings,
           .resident = true);

static_assert(std::is_same_v<kg_case, ::kg_case>, "KG_VARIANT hides no type in a namespace");

} // namespace all_reduce
