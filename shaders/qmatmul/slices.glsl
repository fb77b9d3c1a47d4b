// How each type's weights are read. They come in slices of two "parts". A part is 16 weights, each
// scale * level - offset. The levels are unsigned: nibbles in the 4-bit types, and otherwise bytes.
#include "qmatmul/types.h"
#include "spans.glsl"

#define TYPE_CONSTANT(NAME, name, place, weights, bytes) const uint NAME = place;
QMATMUL_TYPES(TYPE_CONSTANT)

#define IF_TYPE_SLICES(NAME, name, place, weights, bytes) TYPE == NAME ? weights / 32:
#define IF_TYPE_BYTES(NAME, name, place, weights, bytes) TYPE == NAME ? bytes:
const uint BLOCK_SLICES = QMATMUL_TYPES(IF_TYPE_SLICES) 1;
const uint BLOCK_BYTES = QMATMUL_TYPES(IF_TYPE_BYTES) 0;

const bool IS_WIDE = TYPE != Q4_K && TYPE != Q4_0;
const uint LEVEL_MASK = IS_WIDE ? 255u : 15u;
// From a slice's first part to its second, in runs of 16 weights.
const uint PART_GAP = TYPE == Q6_K ? 4u : TYPE == Q4_K ? 2u : 1u;

// As it lies in memory. Fetching is apart from decoding, so that many loads can be in flight.
struct RawSlice {
    uvec4 scales;  // of a K type
    uvec4 nibbles; // of Q4_K, which alone is aligned
    Span body;
    Span tops; // of Q6_K
};

struct Slice {
    uvec4 levels;      // of both parts, with part 0 in the low nibbles; or the bytes of part 0
    uvec4 more_levels; // the bytes of part 1
    vec2 scale;
    vec2 offset;
};

// `block` counts through all rows, and `slice` through that block.
RawSlice fetch_in_block(uint block, uint slice) {
    RawSlice raw;
    uint at = block * BLOCK_BYTES;
    if (TYPE == Q4_K) {
        raw.scales = weight_chunks[block * 9];
        raw.nibbles = weight_chunks[block * 9 + 1 + slice];
    } else if (TYPE == Q6_K) {
        uint side = slice / 4;
        uint scale = (at + 192 + side * 8 + (slice & 2)) / 4;
        raw.scales =
            uvec4(weight_words[at / 4 + 52], weight_words[scale], weight_words[scale + 1], 0);
        raw.body = fetch_span(at + slice * 16, 16);
        raw.tops = fetch_span(at + 128 + side * 32 + slice % 2 * 16, 16);
    } else {
        raw.body = fetch_span(at, BLOCK_BYTES);
    }
    return raw;
}

// A row past the end repeats the last one.
uint first_block(uint row) {
    return min(row, m - 1) * (slices / BLOCK_SLICES);
}

RawSlice fetch_slice(uint row, uint slice) {
    return fetch_in_block(first_block(row) + slice / BLOCK_SLICES, slice % BLOCK_SLICES);
}

// The f16 at an even offset, from the word that holds it.
float half_at(uint word, uint at) {
    return unpackHalf2x16(word >> (at & 2) * 8).x;
}

Slice decode_q4_0(Span block) {
    vec2 scale = vec2(half_at(span_word(block, 0), block.at));
    return Slice(span_chunk(block, 2), uvec4(0), scale, 8 * scale);
}

Slice decode_q4_k(RawSlice raw, uint run) {
    uvec3 s = raw.scales.yzw >> run % 2 * 16;
    // Two scales in x and two mins in y, a byte each.
    uvec2 pairs = run < 2 ? s.xy & 0x3f3f : (uvec2(s.z, s.z >> 4) & 0x0f0f) | (s.xy >> 2 & 0x3030);
    vec2 d = unpackHalf2x16(raw.scales.x);
    return Slice(raw.nibbles, uvec4(0), d.x * vec2(pairs.x & 0xff, pairs.x >> 8),
                 d.y * vec2(pairs.y & 0xff, pairs.y >> 8));
}

Slice decode_q6_k(RawSlice raw, uint slice) {
    uvec4 lows = span_chunk(raw.body, 0);
    uvec4 tops = span_chunk(raw.tops, 0) >> (slice & 2);
    ivec2 scales = ivec2(raw.scales.yz << 24 - (raw.body.at + slice) % 4 * 8) >> 24;
    vec2 scale = half_at(raw.scales.x, raw.body.at) * vec2(scales);
    return Slice((lows & 0x0f0f0f0f) | (tops << 4 & 0x30303030),
                 (lows >> 4 & 0x0f0f0f0f) | (tops & 0x30303030), scale, 32 * scale);
}

Slice decode_q8_0(Span block) {
    vec2 scale = vec2(half_at(span_word(block, 0), block.at));
    return Slice(span_chunk(block, 2) ^ 0x80808080u, span_chunk(block, 18) ^ 0x80808080u, scale,
                 128 * scale);
}

Slice decode_slice(RawSlice raw, uint slice) {
    if (IS_WIDE)
        return TYPE == Q6_K ? decode_q6_k(raw, slice) : decode_q8_0(raw.body);
    return TYPE == Q4_K ? decode_q4_k(raw, slice / 2 % 4) : decode_q4_0(raw.body);
}

// The four words that hold a part's levels, and how far up each byte they lie.
uvec4 level_words(Slice weights, uint part) {
    return IS_WIDE && part == 1 ? weights.more_levels : weights.levels;
}

uint level_shift(uint part) {
    return IS_WIDE ? 0 : 4 * part;
}

// Set in the mantissa of a power of two, a level becomes a float by one subtraction, where a
// conversion runs at a fraction of the rate on many cards.
vec4 level_values(Slice weights, uint part, uint quad) {
    uint word = level_words(weights, part)[quad];
    uvec4 places = uvec4(0, 8, 0, 8) + level_shift(part);
    uvec4 powers = (127 + 23 - places) << 23;
    uvec4 bits = (uvec4(word, word, word >> 16, word >> 16) & uvec4(LEVEL_MASK) << places) | powers;
    precise vec4 values = uintBitsToFloat(bits) - uintBitsToFloat(powers);
    return values;
}

vec4 weight_values(Slice weights, uint part, uint quad) {
    return level_values(weights, part, quad) * weights.scale[part] - weights.offset[part];
}

// The first of the four quads of activations that a part multiplies.
uint first_quad(uint column, uint slice, uint part) {
    uint run = slice / PART_GAP * 2 * PART_GAP + slice % PART_GAP + part * PART_GAP;
    return column * slices * 8 + run * 4;
}
