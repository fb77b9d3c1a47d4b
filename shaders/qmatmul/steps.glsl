// The order in which coopmat_registers.comp takes k. Four lanes share a row. In a step each has
// ROUNDS slices that lie side by side, and a "bundle" is one quad of weights from each lane: first
// the four pairs at 0 and 2, and then those at 1 and 3. Activations are put in the same order, by
// steps, columns, parts, rounds and quads. An octet is eight f16, or half a bundle.
layout(constant_id = 8) const uint ROUNDS = 1; // 1 or 2, so that steps end where splits do
const uint STEP_SLICES = 4 * ROUNDS;
const uint STEP_BUNDLES = 8 * ROUNDS;
const uint STEP_OCTETS = 2 * STEP_BUNDLES;

// Whether every step lies within one block, and so none passes the end of a row.
const bool STEPS_ARE_WHOLE = BLOCK_SLICES % STEP_SLICES == 0;

uint octet_at(uint step, uint column, uint octet) {
    return (step * n + column) * STEP_OCTETS + octet;
}

// Within a step, the slice that a lane has in a bundle.
uint bundle_slice(uint bundle, uint lane) {
    return lane * ROUNDS + bundle / 4 % ROUNDS;
}

// Each lane's quad of activations.
mat4 fetch_bundle(uint step, uint column, uint bundle) {
    mat4 quads;
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        uint quad = first_quad(column, bundle_slice(bundle, lane), bundle / 4 / ROUNDS) +
                    bundle % 4 + step * STEP_SLICES * 8;
        quads[lane] = activations[STEPS_ARE_WHOLE ? quad : min(quad, n * slices * 8 - 1)];
    }
    return quads;
}

// Past the end of a row there are zeros, whatever was fetched.
uvec4[2] convert_bundle(mat4 quads, uint step, uint bundle) {
    uvec4 converted[2];
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        bool is_inside =
            STEPS_ARE_WHOLE || step * STEP_SLICES + bundle_slice(bundle, lane) < slices;
        converted[0][lane] = is_inside ? pack_nearest(quads[lane].xz) : 0;
        converted[1][lane] = is_inside ? pack_nearest(quads[lane].yw) : 0;
    }
    return converted;
}
