// What the shaders on KHR cooperative matrices share.
layout(local_size_x_id = 1) in;
layout(constant_id = 2) const uint HEIGHT = 16; // the driver's m, n and k
layout(constant_id = 3) const uint WIDTH = 16;
layout(constant_id = 4) const uint DEPTH = 16;
layout(constant_id = 5) const uint ROW_BLOCKS = 2; // of a subgroup
layout(constant_id = 6) const uint COLUMN_BLOCKS = 4;
const uint THREADS = gl_WorkGroupSize.x;
const uint BLOCKS = ROW_BLOCKS * COLUMN_BLOCKS;
const uint BLOCK_ELEMENTS = HEIGHT * WIDTH;

#define Left coopmat<float16_t, gl_ScopeSubgroup, HEIGHT, DEPTH, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, DEPTH, WIDTH, gl_MatrixUseB>
#define Block coopmat<float, gl_ScopeSubgroup, HEIGHT, WIDTH, gl_MatrixUseAccumulator>
const int BY_ROWS = gl_CooperativeMatrixLayoutRowMajor;
const int BY_COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

// The two numbers that `mask` leaves of a word become f16 at once, in the mantissas of 1024, or of
// 64 if they are high nibbles.
f16vec2 masked_pair(uint word, uint mask, uint shift) {
    // An instruction can mask and merge with one constant but not two. Adding this zero, which the
    // compiler cannot foresee, keeps the mask in a register.
    uint zero = m + gl_LocalInvocationID.x >> 31;
    uint powers = shift == 0 ? 0x64006400 : 0x54005400;
    precise f16vec2 pair = unpackFloat2x16(word & (mask * 0x00010001u << shift) + zero | powers) -
                           unpackFloat2x16(powers);
    return pair;
}

// The two parts' scales and then their mins, a byte each. One word suits f16, but would slow the
// mat-vecs, so decode_q4_k has two.
uint q4_k_multiples(RawSlice raw, uint slice) {
    uvec3 s = raw.scales.yzw >> (slice & 2) * 8;
    uint early = bitfieldInsert(s.x, s.y, 16, 16);
    uint late = bitfieldInsert(s.z, s.z >> 4, 16, 16);
    return (slice & 4) == 0 ? early & 0x3f3f3f3f : (late & 0x0f0f0f0f) | (early >> 2 & 0x30303030);
}

// For each part, its scale and the negative of its offset. Q4_K's are quicker to make in f16.
f16mat2 factors_of(RawSlice raw, uint slice) {
    Slice weights = decode_slice(raw, slice);
    f16mat2 factors;
    [[unroll]] for (uint part = 0; part < 2; part++) {
        if (TYPE == Q4_K)
            factors[part] = masked_pair(q4_k_multiples(raw, slice) >> 8 * part, 255, 0) *
                            unpackFloat2x16(raw.scales.x ^ 0x80000000u);
        else
            factors[part] =
                unpackFloat2x16(pack_nearest(vec2(weights.scale[part], -weights.offset[part])));
    }
    return factors;
}

// One of a part's eight pairs of weights: those at 0 and 2 in a quad, or at 1 and 3.
uint dequantise_pair(Slice weights, f16mat2 factors, uint part, uint pair) {
    uint word = level_words(weights, part)[pair / 2] >> pair % 2 * 8;
    f16vec2 levels = masked_pair(word, LEVEL_MASK, level_shift(part));
    return packFloat2x16(fma(levels, factors[part].xx, factors[part].yy));
}
