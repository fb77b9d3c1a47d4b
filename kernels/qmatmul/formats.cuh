// How weights of each type lie in memory, which picks a kernel's instance.
#pragma once

#include "inputs.cuh"

namespace qmatmul {

constexpr int piece_bytes = 16; // that a thread copies at once

#define BLOCK_BYTES(TYPE, name, place, weights, bytes) bytes,
#define UNIT_BYTES(TYPE, name, place, weights, bytes) (bytes) * (unit_weights / (weights)),
constexpr int block_bytes_of[] = {QMATMUL_TYPES(BLOCK_BYTES)};
constexpr int unit_bytes_of[] = {QMATMUL_TYPES(UNIT_BYTES)};

// Pieces are aligned. Where units are not, they are copied with the bytes before them, and so lie
// "shifted" in shared memory, by an even number of bytes.
template <qmatmul_type Type, bool IsShifted>
struct Format {
    static constexpr qmatmul_type type = Type;
    static constexpr bool is_shifted = IsShifted;
    static constexpr int unit_bytes = unit_bytes_of[Type];
    static constexpr int most_shift = IsShifted ? piece_bytes - 2 : 0;
};

// Calls `call` with the case's Format.
template <class Call>
auto with_format(const qmatmul_shape &shape, Call call) {
    switch (shape.type) {
    default:
#define FORMAT(TYPE, ...)                                                                          \
    case TYPE:                                                                                     \
        return shape.row_bytes % piece_bytes                                                       \
                   ? call(Format<TYPE, block_bytes_of[TYPE] % piece_bytes != 0>{})                 \
                   : call(Format<TYPE, unit_bytes_of[TYPE] % piece_bytes != 0>{});
        QMATMUL_TYPES(FORMAT)
    }
}

// A place in a staged unit.
template <bool IsShifted>
struct UnitBytes {
    const uint8_t *words; // the aligned word in which it lies
    unsigned skew;        // its byte in that word: 0 or 2

    // `bytes` is a multiple of four.
    __device__ UnitBytes after(int bytes) const {
        return {words + bytes, skew};
    }

    __device__ half half_at(int offset) const {
        return load<half>(words + skew + offset);
    }

    // `offset` is even. Words that follow each other share their loads.
    __device__ uint32_t word_at(int offset) const {
        const uint8_t *aligned = words + offset / 4 * 4;
        uint32_t low = load<uint32_t>(aligned);
        if (!IsShifted && offset % 4 == 0)
            return low;
        uint32_t high = load<uint32_t>(aligned + 4);
        return IsShifted ? __funnelshift_rc(low, high, 8 * (skew + offset % 4))
                         : __byte_perm(low, high, 0x5432);
    }

    // The words from a bit on, at one shift each. `bit` is below 16. It may be negative, and what
    // lies before this place is then undefined.
    template <int Count>
    __device__ void read_from_bit(int bit, uint32_t (&out)[Count]) const {
        bit += 8 * skew;
        const uint8_t *second = bit < 0 ? words : words + 4;
        uint32_t low = load<uint32_t>(words);
#pragma unroll
        for (int i = 0; i < Count; i++) {
            uint32_t high = load<uint32_t>(second + 4 * i);
            out[i] = __funnelshift_r(low, high, bit);
            low = high;
        }
    }
};

} // namespace qmatmul
