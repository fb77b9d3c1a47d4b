// Hopper's asynchronous matrix products, issued by a warpgroup of four warps, on operands that the
// copy engine has laid out in panels: rows of 64 elements, swizzled in 128 bytes.
#pragma once

#include "strip.cuh"

namespace attention {

constexpr int panel_width = 64;
constexpr int panel_row_bytes = 128;

// `panel_bytes` leads to the next 64 columns, and matters only to a transposed operand.
__device__ inline uint64_t matrix_descriptor(uint32_t address, uint32_t panel_bytes) {
    constexpr uint64_t eight_rows = 8 * panel_row_bytes / 16;
    constexpr uint64_t swizzle_128 = 1;
    return (address % (1 << 18) / 16 | panel_bytes / 16 << 16) | eight_rows << 32 |
           swizzle_128 << 62;
}

// The address is in the low bits, and shared memory is too small for it to carry out of them.
__device__ inline uint64_t advance(uint64_t descriptor, uint32_t bytes) {
    return (descriptor & 0xffffffff00000000) | (static_cast<uint32_t>(descriptor) + bytes / 16);
}

__device__ inline void begin_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void commit_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most `Pending` committed groups are left.
template <int Pending>
__device__ void await_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The same, and keeps the compiler from reading `sums` before then.
template <int Pending, int Count>
__device__ void await_products(float (&sums)[Count]) {
    await_products<Pending>();
#pragma unroll
    for (int i = 0; i < Count; i++)
        asm volatile("" : "+f"(sums[i])::"memory");
}

// Inline assembly must name each register, so each width has its lists.
#define WGMMA_NAMES_8 "%0, %1, %2, %3"
#define WGMMA_NAMES_16 WGMMA_NAMES_8 ", %4, %5, %6, %7"
#define WGMMA_NAMES_32 WGMMA_NAMES_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define WGMMA_NAMES_64                                                                             \
    WGMMA_NAMES_32                                                                                 \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define WGMMA_NAMES_80 WGMMA_NAMES_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define WGMMA_NAMES_128                                                                            \
    WGMMA_NAMES_80                                                                                 \
    ", %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55"             \
    ", %56, %57, %58, %59, %60, %61, %62, %63"
#define WGMMA_NAMES_176                                                                            \
    WGMMA_NAMES_128                                                                                \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"             \
    ", %80, %81, %82, %83, %84, %85, %86, %87"
#define WGMMA_NAMES_256                                                                            \
    WGMMA_NAMES_176                                                                                \
    ", %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103"         \
    ", %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "       \
    "%118, %119"                                                                                   \
    ", %120, %121, %122, %123, %124, %125, %126, %127"
#define WGMMA_FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define WGMMA_EIGHT(i) WGMMA_FOUR(i), WGMMA_FOUR(i + 4)
#define WGMMA_SUMS_8 WGMMA_FOUR(0)
#define WGMMA_SUMS_16 WGMMA_EIGHT(0)
#define WGMMA_SUMS_32 WGMMA_SUMS_16, WGMMA_EIGHT(8)
#define WGMMA_SUMS_64 WGMMA_SUMS_32, WGMMA_EIGHT(16), WGMMA_EIGHT(24)
#define WGMMA_SUMS_80 WGMMA_SUMS_64, WGMMA_EIGHT(32)
#define WGMMA_SUMS_128 WGMMA_SUMS_80, WGMMA_EIGHT(40), WGMMA_EIGHT(48), WGMMA_EIGHT(56)
#define WGMMA_SUMS_176 WGMMA_SUMS_128, WGMMA_EIGHT(64), WGMMA_EIGHT(72), WGMMA_EIGHT(80)
#define WGMMA_SUMS_256                                                                             \
    WGMMA_SUMS_176, WGMMA_EIGHT(88), WGMMA_EIGHT(96), WGMMA_EIGHT(104), WGMMA_EIGHT(112),          \
        WGMMA_EIGHT(120)
#define WGMMA_TYPED(n, type, prologue, operands, ...)                                              \
    asm volatile("{" prologue "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type      \
                 " {" WGMMA_NAMES_##n "}, " operands ";}"                                          \
                 : WGMMA_SUMS_##n                                                                  \
                 : __VA_ARGS__)
#define WGMMA(n, ...)                                                                              \
    if constexpr (Count == n / 2 && std::is_same_v<T, half>)                                       \
        WGMMA_TYPED(n, "f16", __VA_ARGS__);                                                        \
    else if constexpr (Count == n / 2)                                                             \
    WGMMA_TYPED(n, "bf16", __VA_ARGS__)

// sums (64 x N) = a (64x16) times the transpose of b (N x 16), plus the sums so far if `add`.
template <class T, int Count>
__device__ void multiply_shared(float (&sums)[Count], uint64_t a, uint64_t b, bool add) {
    static_assert(Count == 32 || Count == 40 || Count == 64 || Count == 88);
#define WGMMA_SHARED(n, descriptors, flag)                                                         \
    WGMMA(n, ".reg .pred add; setp.ne.b32 add, " flag ", 0;", descriptors ", add, 1, 1, 0, 0",     \
          "l"(a), "l"(b), "r"(static_cast<int>(add)))
    WGMMA_SHARED(64, "%32, %33", "%34");
    WGMMA_SHARED(80, "%40, %41", "%42");
    WGMMA_SHARED(128, "%64, %65", "%66");
    WGMMA_SHARED(176, "%88, %89", "%90");
}

// Which way the rows of an operand's panels run.
enum Direction { along_k, along_n };

// sums (64 x N) += a (64x16, in registers) times b (16 x N).
template <class T, Direction RowsOfB = along_n, int Count>
__device__ void multiply_registers(float (&sums)[Count], const uint32_t (&a)[4], uint64_t b) {
    static_assert(Count == 4 || Count == 8 || Count == 16 || Count == 32 || Count == 40 ||
                  Count == 64 || Count == 128);
#define WGMMA_REGISTERS(n, operands, transposed)                                                   \
    WGMMA(n, "", operands ", 1, 1, 1, " transposed, "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]),    \
          "l"(b), "n"(int{RowsOfB}))
    WGMMA_REGISTERS(8, "{%4, %5, %6, %7}, %8", "%9");
    WGMMA_REGISTERS(16, "{%8, %9, %10, %11}, %12", "%13");
    WGMMA_REGISTERS(32, "{%16, %17, %18, %19}, %20", "%21");
    WGMMA_REGISTERS(64, "{%32, %33, %34, %35}, %36", "%37");
    WGMMA_REGISTERS(80, "{%40, %41, %42, %43}, %44", "%45");
    WGMMA_REGISTERS(128, "{%64, %65, %66, %67}, %68", "%69");
    WGMMA_REGISTERS(256, "{%128, %129, %130, %131}, %132", "%133");
}

} // namespace attention
