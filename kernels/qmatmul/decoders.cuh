// A decoder for each type, which reads one staged unit in two ways.
//
// `levels(run)` gives a run's weights as signed bytes, with their scales apart, for dp4a.
//
// `pairs(run, group)` gives a lane's share of a group in f16, for the tensor cores. It is for whole
// warps, in which four lanes read each row. Once the calls are unrolled, they share their loads.
#pragma once

#include "formats.cuh"

namespace qmatmul {

// Four of a run's weights to a word, in the order of k. Each of its Parts has a scale, and with
// HasOffset an offset that is taken away afterwards.
template <int Parts, bool HasOffset>
struct Levels {
    uint32_t words[16];
    float scales[Parts];
    float offsets[Parts];
};

// Of each sixteen of a group a lane has the four in word lane % 4, as the pairs (0, 2) and (1, 3),
// which are the cheapest to unpack.
struct Pairs {
    half2 of[2][2];
};

// Calls `pair(sixteen, pair)` for each.
template <class Pair>
__device__ Pairs make_pairs(Pair pair) {
    return {{{pair(0, 0), pair(0, 1)}, {pair(1, 0), pair(1, 1)}}};
}

__device__ inline uint32_t bits_of(half2 pair) {
    return reinterpret_cast<uint32_t &>(pair);
}

__device__ inline half2 halves_of(uint32_t bits) {
    return reinterpret_cast<half2 &>(bits);
}

__device__ inline void split_nibbles(uint32_t word, uint32_t &low, uint32_t &high) {
    low = word & 0x0f0f0f0f;
    high = word >> 4 & 0x0f0f0f0f;
}

// (word & mask) | others, which the compiler would do in two instructions.
__device__ inline uint32_t masked_with(uint32_t word, uint32_t mask, uint32_t others) {
    uint32_t bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(bits) : "r"(word), "r"(mask), "r"(others));
    return bits;
}

// The low or the high nibbles of a word's bytes 0 and 2, less `zero`. They become f16 by being set
// in the mantissas of 1024 or of 64.
__device__ inline half2 nibble_pair(uint32_t word, bool high, uint32_t zero) {
    uint32_t powers = high ? 0x54005400 : 0x64006400;
    return __hsub2(halves_of(masked_with(word, 0x000f000f << 4 * high, powers)),
                   halves_of(powers | zero * 0x00010001 << 4 * high));
}

// The top bytes of the f16 numbers whose mantissas count in ones, and in quarters.
constexpr uint32_t in_ones = 0x64;
constexpr uint32_t in_quarters = 0x5c;

// Two of a word's signed bytes in f16, in the same way.
__device__ inline half2 byte_pair(uint32_t word, int first, int second, uint32_t power = in_ones) {
    uint32_t bits = __byte_perm(word ^ 0x80808080, power, 0x4040 + first + 0x100 * second);
    return __hsub2(halves_of(bits), halves_of((power << 8 | 0x80) * 0x00010001));
}

__device__ inline int own_word() {
    return lane_id() % 4 * 4;
}

template <qmatmul_type Type, class Bytes>
struct Decoder;

template <class Bytes>
struct Decoder<Q4_K, Bytes> {
    Bytes bytes;
    uint4 header = load<uint4>(bytes.words);
    // A row's four lanes each work out those of one run.
    half2 own_factors[2] = {factors(lane_id() % 4, 0), factors(lane_id() % 4, 1)};

    // A run's 6-bit figures as the bytes of a word: its two groups' scales, then their mins.
    __device__ uint32_t figures(int run) const {
        uint32_t pick = run % 2 ? 0x7632 : 0x5410;
        uint32_t sixes = __byte_perm(header.y, header.z, pick);
        uint32_t fours = __byte_perm(header.w, header.w >> 4, pick);
        return masked_with(run < 2 ? sixes : fours, 0x0f0f0f0f,
                           (run < 2 ? sixes : sixes >> 2) & 0x30303030);
    }

    __device__ Levels<2, true> levels(int run) const {
        uint4 nibbles[2] = {load<uint4>(bytes.words + 16 + 32 * run),
                            load<uint4>(bytes.words + 32 + 32 * run)};
        Levels<2, true> out;
#pragma unroll
        for (int i = 0; i < 8; i++)
            split_nibbles(reinterpret_cast<uint32_t *>(nibbles)[i], out.words[i], out.words[8 + i]);
        float2 d = __half22float2(halves_of(header.x));
#pragma unroll
        for (int group = 0; group < 2; group++) {
            out.scales[group] = d.x * (figures(run) >> 8 * group & 255);
            out.offsets[group] = d.y * (figures(run) >> 8 * (2 + group) & 255);
        }
        return out;
    }

    // A group's scale and offset.
    __device__ half2 factors(int run, int group) const {
        uint32_t own = masked_with(figures(run) >> 8 * group, 0x00ff00ff, 0x64006400);
        return __hmul2(__hsub2(halves_of(own), halves_of(0x64006400)), halves_of(header.x));
    }

    __device__ Pairs pairs(int run, int group) const {
        half2 both = halves_of(__shfl_sync(~0u, bits_of(own_factors[group]), run, 4));
        return make_pairs([&](int sixteen, int pair) {
            uint32_t word = bytes.after(own_word()).word_at(16 + 32 * run + 16 * sixteen);
            return __hfma2(nibble_pair(word >> 8 * pair, group, 0), __low2half2(both),
                           __hneg2(__high2half2(both)));
        });
    }
};

template <class Bytes>
struct Decoder<Q4_0, Bytes> {
    static constexpr int block_bytes = block_bytes_of[Q4_0];
    Bytes bytes;

    __device__ Levels<2, true> levels(int run) const {
        Bytes blocks = bytes.after(2 * block_bytes * run);
        Levels<2, true> out;
#pragma unroll
        for (int group = 0; group < 2; group++) {
            uint32_t *words = out.words + 8 * group;
#pragma unroll
            for (int i = 0; i < 4; i++)
                split_nibbles(blocks.word_at(group * block_bytes + 2 + 4 * i), words[i],
                              words[4 + i]);
            out.scales[group] = __half2float(blocks.half_at(group * block_bytes));
            out.offsets[group] = 8 * out.scales[group];
        }
        return out;
    }

    __device__ Pairs pairs(int run, int group) const {
        int block = (2 * run + group) * block_bytes;
        uint32_t word = bytes.after(own_word()).word_at(block + 2);
        return make_pairs([&](int sixteen, int pair) {
            return __hmul2(nibble_pair(word >> 8 * pair, sixteen, 8),
                           __half2half2(bytes.half_at(block)));
        });
    }
};

template <class Bytes>
struct Decoder<Q6_K, Bytes> {
    static constexpr int top_bits_at = 128, scales_at = 192, d_at = 208;
    Bytes bytes;

    // Four levels, from bits 2 to 5 of the bytes of `low` and bits 6 and 7 of those of `top`. In
    // the top six bits of a byte, a level has its sign where dp4a wants it, and is four times too
    // large.
    static __device__ uint32_t quadrupled(uint32_t low, uint32_t top) {
        return masked_with(low, 0x3c3c3c3c, (top & 0xc0c0c0c0) ^ 0x80808080);
    }

    __device__ uint32_t scales(int run) const {
        return bytes.after(4 * run).word_at(scales_at);
    }

    __device__ Levels<4, false> levels(int run) const {
        uint32_t low[16], top[8];
        bytes.after(run / 2 * 64).read_from_bit(run % 2 * 4 - 2, low);
        bytes.after(top_bits_at + run / 2 * 32).read_from_bit(run % 2 * 4 - 4, top);
        Levels<4, false> out;
#pragma unroll
        for (int i = 0; i < 16; i++)
            out.words[i] = quadrupled(low[i], i < 8 ? top[i] << 2 : top[i - 8]);
        float quarter_d = __half2float(bytes.half_at(d_at)) / 4;
#pragma unroll
        for (int i = 0; i < 4; i++)
            out.scales[i] = quarter_d * static_cast<int8_t>(scales(run) >> 8 * i);
        return out;
    }

    __device__ Pairs pairs(int run, int group) const {
        Bytes own = bytes.after(own_word());
        half2 both = __hmul2(byte_pair(scales(run), 2 * group, 2 * group + 1),
                             __half2half2(bytes.half_at(d_at)));
        return make_pairs([&](int sixteen, int pair) {
            uint32_t low = own.word_at(run / 2 * 64 + 32 * group + 16 * sixteen);
            uint32_t top = own.word_at(top_bits_at + run / 2 * 32 + 16 * sixteen);
            uint32_t word =
                quadrupled(run % 2 ? low >> 2 : low << 2, top << (6 - run % 2 * 4 - 2 * group));
            return __hmul2(byte_pair(word, pair, pair + 2, in_quarters),
                           sixteen ? __high2half2(both) : __low2half2(both));
        });
    }
};

template <class Bytes>
struct Decoder<Q8_0, Bytes> {
    static constexpr int block_bytes = block_bytes_of[Q8_0];
    Bytes bytes;

    __device__ Levels<2, false> levels(int run) const {
        Bytes blocks = bytes.after(2 * block_bytes * run);
        Levels<2, false> out;
#pragma unroll
        for (int group = 0; group < 2; group++) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                out.words[8 * group + i] = blocks.word_at(group * block_bytes + 2 + 4 * i);
            out.scales[group] = __half2float(blocks.half_at(group * block_bytes));
        }
        return out;
    }

    __device__ Pairs pairs(int run, int group) const {
        int block = (2 * run + group) * block_bytes;
        return make_pairs([&](int sixteen, int pair) {
            uint32_t word = bytes.after(own_word()).word_at(block + 2 + 16 * sixteen);
            return __hmul2(byte_pair(word, pair, pair + 2), __half2half2(bytes.half_at(block)));
        });
    }
};

template <class F>
using DecoderOf = Decoder<F::type, UnitBytes<F::is_shifted>>;

} // namespace qmatmul
