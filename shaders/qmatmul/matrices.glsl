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

// One of a part's eight pairs of weights: those at 0 and 2 in a quad, or at 1 and 3. Two levels
// become f16 at once, in the mantissas of 1024, or of 64 if they are high nibbles.
uint dequantise_pair(Slice weights, uint part, uint pair) {
    uint word = level_words(weights, part)[pair / 2] >> pair % 2 * 8;
    uint powers = level_shift(part) == 0 ? 0x64006400 : 0x54005400;
    uint mask = (LEVEL_MASK * 0x00010001u << level_shift(part)) + (m >> 31);
    precise f16vec2 levels = unpackFloat2x16((word & mask) | powers) - unpackFloat2x16(powers);
    f16vec2 factors =
        unpackFloat2x16(pack_nearest(vec2(weights.scale[part], -weights.offset[part])));
    return packFloat2x16(fma(levels, factors.xx, factors.yy));
}
