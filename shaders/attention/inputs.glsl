// What every attention shader is given; attention/shape.h explains groups and rows. The 16-bit
// elements are unpacked from words, which needs no device feature.
#extension GL_EXT_control_flow_attributes : require
#include "flat_group.glsl"

layout(constant_id = 0) const uint HEAD_DIM = 128;
layout(constant_id = 1) const bool IS_BF16 = false;
layout(constant_id = 2) const uint MASK = 0;
layout(constant_id = 3) const uint TILE_ROWS = 64;
layout(constant_id = 4) const bool SHARES_TILES = false;
const uint MASK_CAUSAL = 1;
const uint MASK_ADDITIVE = 2;
const uint MINUS_INFINITY = IS_BF16 ? 0xff80 : 0xfc00;
const uint QUADS = HEAD_DIM / 4; // in a row

layout(push_constant) uniform Shape {
    uint rows;
    uint q_len;
    uint kv_len;
    uint tiles_per_group;
    uint tiles;
    uint steps; // these three are explained in tiling.h
    uint step_keys;
    uint span;
};

layout(binding = 0) readonly buffer Q {
    uvec2 q[];
};
layout(binding = 1) readonly buffer K {
    uvec2 k[];
};
layout(binding = 2) readonly buffer V {
    uvec2 v[];
};
layout(binding = 3) readonly buffer Bias {
    uint bias[];
};

// Below every real score, and finite: Vulkan need not keep infinities through arithmetic.
const float HIDDEN = -1e30;
const float NO_PEAK = -1e20; // below every real score, and so far above HIDDEN that it weighs 0
const float LOG2_E = 1.4426950408889634;

// From a product of a query and a key to units of log 2.
float score_scale() {
    return LOG2_E * inversesqrt(float(HEAD_DIM));
}

vec2 unpack_pair(uint word) {
    return IS_BF16 ? uintBitsToFloat(uvec2(word << 16, word & 0xffff0000u)) : unpackHalf2x16(word);
}

vec4 unpack_quad(uvec2 words) {
    return vec4(unpack_pair(words.x), unpack_pair(words.y));
}

// The keys before this one may be visible from a position. It can be negative.
int key_end(uint position) {
    return MASK == MASK_CAUSAL ? int(position + 1 + kv_len) - int(q_len) : int(kv_len);
}

// A score with the mask applied. `bias_scale` is that of the score's units.
float masked(float score, uint position, uint key, float bias_scale) {
    if (int(key) >= key_end(position))
        return HIDDEN;
    if (MASK != MASK_ADDITIVE)
        return score;
    uint index = position * kv_len + key;
    uint bits = bias[index / 2] >> 16 * (index % 2) & 0xffff;
    return bits == MINUS_INFINITY ? HIDDEN : score + bias_scale * unpack_pair(bits).x;
}
