// The order in which coopmat_registers.comp takes k. Four lanes share a row. In a step each has
// ROUNDS slices that lie side by side, and a "bundle" is one quad of weights from each lane: first
// the four pairs at 0 and 2, and then those at 1 and 3. Activations are put in the same order, by
// steps, columns, parts, rounds and quads. An octet is eight f16, or half a bundle.
layout(constant_id = 8) const uint ROUNDS = 1; // 1 or 2, so that steps end where splits do
const uint STEP_SLICES = 4 * ROUNDS;
const uint STEP_BUNDLES = 8 * ROUNDS;
const uint STEP_OCTETS = 2 * STEP_BUNDLES;

layout(binding = 3) buffer Octets {
    uvec4 octets[];
};

uint slice_at(uint step, uint lane, uint round) {
    return (step * 4 + lane) * ROUNDS + round;
}

// A slice past the end repeats the last one, and meets activations that are zeros.
uint slice_within(uint slice) {
    return BLOCK_SLICES % STEP_SLICES == 0 ? slice : min(slice, slices - 1);
}

uint octet_at(uint step, uint column, uint octet) {
    return (step * n + column) * STEP_OCTETS + octet;
}

// Each lane's quad of activations.
mat4 fetch_bundle(uint step, uint column, uint bundle) {
    mat4 quads;
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        uint slice = slice_within(slice_at(step, lane, bundle / 4 % ROUNDS));
        quads[lane] = activations[first_quad(column, slice, bundle / 4 / ROUNDS) + bundle % 4];
    }
    return quads;
}

uvec4[2] convert_bundle(mat4 quads, uint step, uint bundle) {
    uvec4 converted[2];
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        uint slice = slice_at(step, lane, bundle / 4 % ROUNDS);
        converted[0][lane] = slice_within(slice) == slice ? pack_nearest(quads[lane].xz) : 0;
        converted[1][lane] = slice_within(slice) == slice ? pack_nearest(quads[lane].yw) : 0;
    }
    return converted;
}
