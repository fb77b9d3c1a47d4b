// Tiles of keys and values on their way to shared memory. The group fetches the next of each into
// registers, and they arrive while it works on the present ones.
layout(constant_id = 11) const uint KEYS = 64;          // in a tile
layout(constant_id = 12) const bool TAKE_TURNS = false; // whether values overwrite the keys
const uint OCTETS = HEAD_DIM / 8;                       // in a row
const uint PITCH = OCTETS + 1; // the extra one keeps rows in different banks
const uint OWN_OCTETS = (KEYS * OCTETS + THREADS - 1) / THREADS;
const uint STAGED_VALUES = TAKE_TURNS ? 0 : KEYS * PITCH;

layout(binding = 1) readonly buffer KOctets {
    uvec4 k_octets[];
};
layout(binding = 2) readonly buffer VOctets {
    uvec4 v_octets[];
};

shared uvec4 staging[STAGED_VALUES + KEYS * PITCH];

uvec4 next_keys[OWN_OCTETS];
uvec4 next_values[OWN_OCTETS];

// A thread's octet number `i` of a tile. Past the last key it repeats the last octet: such keys are
// masked.
uint octet_of(Piece piece, uint key, uint i) {
    return min((piece.first_key + key) * OCTETS + i * THREADS + gl_LocalInvocationID.x,
               (piece.first_key + kv_len) * OCTETS - 1);
}

void fetch_keys(Piece piece, uint key) {
    UNROLLED (i, OWN_OCTETS)
        next_keys[i] = k_octets[octet_of(piece, key, i)];
}

void fetch_values(Piece piece, uint key) {
    UNROLLED (i, OWN_OCTETS)
        next_values[i] = v_octets[octet_of(piece, key, i)];
}

void stage(uint place, uvec4 fetched[OWN_OCTETS]) {
    uint thread = gl_LocalInvocationID.x;
    UNROLLED (i, OWN_OCTETS) {
        uint index = i * THREADS + thread;
        // The first form leaves one address to keep, and constant offsets from it.
        uint row = THREADS % OCTETS == 0 ? i * THREADS / OCTETS + thread / OCTETS : index / OCTETS;
        if ((i + 1) * THREADS <= KEYS * OCTETS || index < KEYS * OCTETS)
            staging[place + index + row] = fetched[i];
    }
}

// `key` counts from the tile's first, and `d` is a block of the head's dimensions.
Right staged_keys(uint key, uint d) {
    Right keys;
    coopMatLoad(keys, staging, key * PITCH + d * ROW_OCTETS, PITCH, BY_COLUMNS);
    return keys;
}

Right staged_values(uint key, uint d) {
    Right values;
    coopMatLoad(values, staging, STAGED_VALUES + key * PITCH + d * ROW_OCTETS, PITCH, BY_ROWS);
    return values;
}
