// What one rank's kernel is told.
#pragma once

#include "all_reduce/shape.h"

namespace all_reduce {

constexpr int most_threads = 512;
// A grid counts on this many threads of an SM, and kernels keep within the registers for twice as
// many. Warps that are placed beside another kernel's leave gaps in the register file when that one
// ends, and only half of it is then sure to be of use.
constexpr int threads_per_sm = 512;
constexpr int most_blocks = 1024;
// Of 16 bytes, for each thread.
constexpr int loads_in_flight = 8;

enum class Meeting : uint8_t { entry = 1, exit };

// A wait that passed its deadline. All zeros while there is none.
union Absence {
    struct {
        uint16_t block;
        uint8_t rank;
        Meeting meeting;
    } of;
    uint32_t bits;
};

// A rank's scratch. Zeroed once: each signal is taken down by the block that it was for.
struct Pads {
    uint32_t signals[most_blocks][KG_MAX_RANKS]; // by block, and by the rank that puts it
    uint32_t absence;
};

// The arrays go round the ring: entry 0 is the rank's own, and entry i is that of the rank i places
// on. So a loop over them, unrolled or not, starts at a different peer on each rank.
struct Job {
    const uint4 *in[KG_MAX_RANKS];
    uint4 *out[KG_MAX_RANKS];
    Pads *pads[KG_MAX_RANKS];
    int rank;
    int ranks;
    int entry_of_rank_0;
    bool is_bf16;           // not a template argument, which would double the kernels to compile
    all_reduce_range words; // the message
    all_reduce_range whole; // the quads that lie wholly in it
    all_reduce_range quads; // those that this rank sums
    uint64_t patience_ns;
};

using Kernel = void (*)(Job);

__device__ inline uint32_t thread_number() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline uint32_t thread_count() {
    return gridDim.x * blockDim.x;
}

} // namespace all_reduce

// `job` is a __grid_constant__, so that indexing its arrays does not copy it to local memory.
#define ALL_REDUCE_KERNEL(name)                                                                    \
    __global__ void __launch_bounds__(all_reduce::most_threads,                                    \
                                      2 * all_reduce::threads_per_sm / all_reduce::most_threads)   \
        name(const __grid_constant__ all_reduce::Job job)
