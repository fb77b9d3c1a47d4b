// An additive mask as blocks to add to the scores. A lane takes eight keys of one row at a time, so
// that it is read in wide loads.
layout(constant_id = 13) const bool HAS_ALIGNED_BIAS = false; // whether its rows start at octets

layout(binding = 3) readonly buffer BiasOctets {
    uvec4 bias_octets[];
};

// Of a lane's octet `i`, in the block that starts at this row of the group, or at this key.
uint position_of(uint row, uint i) {
    return (row + lane_octet(i) / ROW_OCTETS) % q_len;
}

uint key_of(uint key, uint i) {
    return key + lane_octet(i) % ROW_OCTETS * 8;
}

// What lies past the end of a row is of no matter, but the loads stay inside the buffer.
uvec4 fetch_bias(uint position, uint key) {
    uint first = position * kv_len + key;
    uint last = q_len * kv_len - 1;
    if (HAS_ALIGNED_BIAS)
        return bias_octets[min(first, last) / 8];
    uint words[5];
    UNROLLED (i, 5)
        words[i] = bias[min(first / 2 + i, last / 2)];
    uvec4 low = uvec4(words[0], words[1], words[2], words[3]);
    return first % 2 == 0 ? low : low >> 16 | uvec4(low.yzw, words[4]) << 16;
}

// In the units of a product of a query and a key.
vec4 bias_quad(uint position, uint key, uvec2 words) {
    bvec4 is_seen = lessThan(ivec4(0, 1, 2, 3), ivec4(key_end(position) - int(key)));
    uvec4 bits = words.xxyy >> uvec4(0, 16, 0, 16) & 0xffff;
    vec4 added = mix(sqrt(float(HEAD_DIM)) * unpack_quad(words), vec4(HIDDEN),
                     equal(bits, uvec4(MINUS_INFINITY)));
    return mix(vec4(HIDDEN), added, is_seen);
}

Block bias_block(uint row, uint key, uvec4 biases[LANE_OCTETS]) {
    mat2x4 octets[LANE_OCTETS];
    UNROLLED (i, LANE_OCTETS) {
        uint position = position_of(row, i);
        octets[i] = mat2x4(bias_quad(position, key_of(key, i), biases[i].xy),
                           bias_quad(position, key_of(key, i) + 4, biases[i].zw));
    }
    return block_of(octets);
}
