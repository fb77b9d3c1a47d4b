// The activations that a slice multiplies, quantised to 8 bits, with a step for each part.
struct Operand {
    ivec4 bytes[2];
    vec2 step;
    vec2 sum;
};

// Three words to an operand, in planes, so that neighbouring slices' loads are coalesced.
layout(binding = 3) buffer Quantised {
    ivec4 quantised[];
};

uint plane_at(uint column, uint slice, uint plane) {
    return (column * 3 + plane) * slices + slice;
}

ivec4[3] planes_of(Operand x) {
    return ivec4[](x.bytes[0], x.bytes[1], floatBitsToInt(vec4(x.step, x.sum)));
}

int pack_bytes(ivec4 values) {
    return bitfieldInsert(bitfieldInsert(bitfieldInsert(values.x, values.y, 8, 8), values.z, 16, 8),
                          values.w, 24, 8);
}

Operand quantise(uint column, uint slice) {
    // Adding this leaves the nearest whole number in a float's low bits.
    const float ROUNDER = 12582912;
    Operand x;
    [[unroll]] for (uint part = 0; part < 2; part++) {
        vec4 quads[4];
        float largest = 1e-30;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            quads[i] = activations[first_quad(column, slice, part) + i];
            largest = max(largest, largest_of(abs(quads[i])));
        }
        int sum = 0;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            x.bytes[part][i] = pack_bytes(floatBitsToInt(quads[i] * (127 / largest) + ROUNDER));
            sum += dotPacked4x8EXT(x.bytes[part][i], 0x01010101);
        }
        x.step[part] = largest / 127;
        x.sum[part] = x.step[part] * float(sum);
    }
    return x;
}
