// Hopper's copy engine, and the barriers in shared memory on which its copies complete.
#pragma once

#include <cuda.h>

#include "wgmma.cuh"

namespace attention {

// What lies outside a tensor is not read, and arrives as zeros.
template <int Rank>
kg_status describe_tensor(kg_case *c, CUtensorMap *map, const void *data, CUtensorMapDataType type,
                          const cuuint64_t (&sizes)[Rank], const cuuint64_t *strides,
                          const cuuint32_t (&box)[Rank], CUtensorMapSwizzle swizzle) {
    const char *name = "cuTensorMapEncodeTiled";
    void *entry = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &entry, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint(name, &entry, cudaEnableDefault);
#endif
    if (!entry)
        return kg_skip(c, "the driver lacks %s", name);
    const cuuint32_t steps[] = {1, 1, 1, 1, 1};
    CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry)(
        map, type, Rank, const_cast<void *>(data), sizes, strides, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return result == CUDA_SUCCESS ? KG_OK : kg_fail(c, "%s: error %d", name, result);
}

// Describes `count` matrices of 16-bit elements, to be copied in panels of `box_rows` rows.
inline kg_status describe_matrices(kg_case *c, CUtensorMap *map, const void *data, uint64_t count,
                                   uint64_t rows, uint64_t columns, uint32_t box_rows) {
    const cuuint64_t strides[] = {2 * columns, 2 * columns * rows};
    return describe_tensor<3>(c, map, data, CU_TENSOR_MAP_DATA_TYPE_UINT16, {columns, rows, count},
                              strides, {panel_width, box_rows, 1}, CU_TENSOR_MAP_SWIZZLE_128B);
}

__device__ inline uint32_t shared_address(const void *pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

struct Barrier {
    uint64_t state;

    __device__ void initialise(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(arrivals));
    }

    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))
                     : "memory");
    }

    __device__ void arrive_expecting(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    // Arrives once the thread's cp.async copies so far have landed.
    __device__ void arrive_after_copies() {
        asm volatile(
            "cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(this))
            : "memory");
    }

    // Waits for the end of the phase with this parity. A new barrier counts as just past a phase 1.
    // It waits only on its own block, whose warps are all resident, so a wait of 2^34 ns (17 s) is
    // a bug, and ends the kernel with an error. The clock is read only once a try has failed.
    __device__ void wait(uint32_t parity) {
        asm volatile(
            "{.reg .pred done, late; .reg .u32 start, now;"
            "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @done bra END;"
            "mov.u32 start, %%globaltimer_hi;"
            "AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @done bra END;"
            "mov.u32 now, %%globaltimer_hi; sub.u32 now, now, start;"
            "setp.gt.u32 late, now, 4; @!late bra AGAIN; trap;"
            "END:}" ::"r"(shared_address(this)),
            "r"(parity)
            : "memory");
    }
};

// Lets the copy engine see the barriers that this thread has initialised.
__device__ inline void publish_barriers() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Starts to copy bytes as they are, which completes the current phase of `full`.
template <int Bytes>
__device__ void load_bytes(char (&to)[Bytes], const void *from, Barrier &full) {
    full.arrive_expecting(Bytes);
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(to)),
        "l"(__cvta_generic_to_global(from)), "n"(Bytes), "r"(shared_address(&full))
        : "memory");
}

// The same for the box of a matrix that has its corner at that column and row.
template <class Box>
__device__ void load_box(Box &to, const CUtensorMap &map, int column, int row, Barrier &full) {
    full.arrive_expecting(sizeof to);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
        "[%1, {%2, %3}], [%4];" ::"r"(shared_address(&to)),
        "l"(&map), "r"(column), "r"(row), "r"(shared_address(&full))
        : "memory");
}

// Rows x Dim elements in shared memory, as panels.
template <int Rows, int Dim>
struct Panels {
    static constexpr int count = (Dim + panel_width - 1) / panel_width;
    static constexpr int panel_bytes = Rows * panel_row_bytes;
    alignas(1024) char bytes[count * panel_bytes];

    // Starts the copy, which completes the current phase of `full`.
    __device__ void load(const CUtensorMap &map, int matrix, int first_row, Barrier &full) {
        full.arrive_expecting(sizeof bytes);
#pragma unroll
        for (int panel = 0; panel < count; panel++)
            asm volatile(
                "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                "[%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(bytes) + panel * panel_bytes),
                "l"(&map), "r"(panel * panel_width), "r"(first_row), "r"(matrix),
                "r"(shared_address(&full))
                : "memory");
    }

    __device__ uint64_t descriptor(int first_row = 0) const {
        return matrix_descriptor(shared_address(bytes) + first_row * panel_row_bytes, panel_bytes);
    }

    // Of 16 columns, from the first.
    static __device__ constexpr int column_offset(int step) {
        return step / 4 * panel_bytes + step % 4 * 32;
    }
};

// A place in a ring of buffers, and the parity of the lap.
template <int Stages>
struct RingCursor {
    int stage = 0;
    uint32_t lap = 0;

    __device__ void next() {
        if (++stage == Stages) {
            stage = 0;
            lap ^= 1;
        }
    }
};

} // namespace attention
