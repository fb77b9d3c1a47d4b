#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// Weights go from memory to the matrix units through registers alone. Each subgroup has rows of its
// own, and each lane dequantises just the elements of a matrix that it holds. Only the activations
// pass through shared memory. The next step's inputs are fetched meanwhile.
//
// Vulkan does not say which elements a lane holds. The shader expects the layout of NVIDIA's cards
// and tests for it. Under any other, the weights take a detour through shared memory.
#include "inputs.glsl"

#include "matrices.glsl"
#include "steps.glsl"
#include "tiles.glsl"

layout(constant_id = 7) const uint SUBGROUPS = 8;
// Whether convert_bundles.comp has run. If not, each group converts for itself.
layout(constant_id = 9) const bool IS_CONVERTED = false;
// The steps of activations that shared memory holds. With two, a step takes one barrier.
layout(constant_id = 10) const uint STAGES = 1;

layout(binding = 3) readonly buffer Octets {
    uvec4 octets[];
};

const uint LANES = THREADS / SUBGROUPS;
const uint BAND = LANES / 4; // the rows that a subgroup's lanes cover at once
const uint BANDS = HEIGHT / BAND;
const uint BAND_PAIRS = DEPTH / 8;
const uint PAIRS = BANDS * BAND_PAIRS; // of a lane, in a matrix of weights
const uint OWN_SLICES = ROW_BLOCKS * BANDS * ROUNDS;
const uint COLUMNS = COLUMN_BLOCKS * WIDTH;
const uint PITCH = STAGES * STEP_OCTETS + 1; // the extra one keeps columns in different banks
// What a thread brings is octets if they are converted, and otherwise bundles.
const uint COLUMN_ITEMS = IS_CONVERTED ? STEP_OCTETS : STEP_BUNDLES;
const uint ITEMS = COLUMNS * COLUMN_ITEMS;
const uint OWN_ITEMS = (ITEMS + THREADS - 1) / THREADS;

shared uvec4 staged[COLUMNS * PITCH];
shared uint spilled[SUBGROUPS * BLOCK_ELEMENTS];

Tile tile;
RawSlice next_weights[OWN_SLICES];
Slice weights[OWN_SLICES];
f16mat2 factors[OWN_SLICES];
uvec4 next_octets[OWN_ITEMS];
mat4 next_bundles[OWN_ITEMS];
Block sums[BLOCKS];

void await_subgroup() {
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared,
                   gl_SemanticsAcquireRelease);
}

// A lane's block in x, and its slice of that block in y. Past the end of a row it has the last one
// again. The whole case is written so that the compiler sees what all steps and rounds share.
uvec2 own_slice(uint step, uint round) {
    uint first = step * STEP_SLICES;
    uint later = gl_SubgroupInvocationID % 4 * ROUNDS + round;
    if (STEPS_ARE_WHOLE)
        return uvec2(first / BLOCK_SLICES, first % BLOCK_SLICES + later);
    uint slice = min(first + later, slices - 1);
    return uvec2(slice / BLOCK_SLICES, slice % BLOCK_SLICES);
}

void fetch_weights(uint step) {
    uint row = tile.first_row + gl_SubgroupID * ROW_BLOCKS * HEIGHT + gl_SubgroupInvocationID / 4;
    [[unroll]] for (uint i = 0; i < OWN_SLICES; i++) {
        uvec2 slice = own_slice(step, i % ROUNDS);
        next_weights[i] = fetch_in_block(first_block(row + i / ROUNDS * BAND) + slice.x, slice.y);
    }
}

void decode_weights(uint step) {
    [[unroll]] for (uint i = 0; i < OWN_SLICES; i++) {
        weights[i] = decode_slice(next_weights[i], own_slice(step, i % ROUNDS).y);
        // Two slices of Q4_K that lie side by side have the same scales.
        uint alike = TYPE == Q4_K ? i - i % ROUNDS : i;
        factors[i] = factors_of(next_weights[alike], own_slice(step, alike % ROUNDS).y);
    }
}

bool has_item(uint i) {
    return (i + 1) * THREADS <= ITEMS || i * THREADS + gl_LocalInvocationID.x < ITEMS;
}

void fetch_activations(uint step) {
    [[unroll]] for (uint i = 0; i < OWN_ITEMS; i++) {
        uint index = i * THREADS + gl_LocalInvocationID.x;
        uint column = min(tile.first_column + index / COLUMN_ITEMS, n - 1);
        uint item = index % COLUMN_ITEMS;
        if (has_item(i) && IS_CONVERTED)
            next_octets[i] = octets[octet_at(step, column, item)];
        else if (has_item(i))
            next_bundles[i] = fetch_bundle(step, column, item);
    }
}

uint staged_at(uint step, uint column, uint octet) {
    return column * PITCH + step % STAGES * STEP_OCTETS + octet;
}

void stage_activations(uint step) {
    [[unroll]] for (uint i = 0; i < OWN_ITEMS; i++) {
        uint index = i * THREADS + gl_LocalInvocationID.x;
        uint column = index / COLUMN_ITEMS;
        uint item = index % COLUMN_ITEMS;
        if (has_item(i) && IS_CONVERTED) {
            staged[staged_at(step, column, item)] = next_octets[i];
        } else if (has_item(i)) {
            uvec4 converted[2] = convert_bundle(next_bundles[i], step, item);
            staged[staged_at(step, column, 2 * item)] = converted[0];
            staged[staged_at(step, column, 2 * item + 1)] = converted[1];
        }
    }
}

Left insert_pairs(uint pairs[PAIRS]) {
    Left matrix = Left(0);
    [[unroll]] for (uint i = 0; i < matrix.length(); i++) {
        matrix[i] = unpackFloat2x16(pairs[i / 2 % PAIRS])[i % 2];
    }
    return matrix;
}

// A lane's pairs run along its row of one band, and then of the next.
Left load_pairs(uint pairs[PAIRS]) {
    uint first = gl_SubgroupID * BLOCK_ELEMENTS;
    uint lane = gl_SubgroupInvocationID;
    [[unroll]] for (uint i = 0; i < PAIRS; i++) {
        spilled[first + (i / BAND_PAIRS * BAND + lane / 4) * (DEPTH / 2) + i % BAND_PAIRS * 4 +
                lane % 4] = pairs[i];
    }
    await_subgroup();
    Left matrix;
    coopMatLoad(matrix, spilled, first, DEPTH / 2, BY_ROWS);
    await_subgroup();
    return matrix;
}

// Whether insert_pairs gives what load_pairs does, on elements that all differ.
bool has_expected_layout() {
    uint pairs[PAIRS];
    [[unroll]] for (uint i = 0; i < PAIRS; i++) {
        pairs[i] = 0x40004400 + (gl_SubgroupInvocationID * PAIRS + i) * 0x10001;
    }
    Left loaded = load_pairs(pairs);
    Left inserted = insert_pairs(pairs);
    bool is_same = true;
    [[unroll]] for (uint i = 0; i < loaded.length(); i++) {
        is_same = is_same && loaded[i] == inserted[i];
    }
    return subgroupAll(is_same);
}

Left dequantise(uint row_block, uint part, uint first_octet, const bool inserts) {
    uint pairs[PAIRS];
    [[unroll]] for (uint i = 0; i < PAIRS; i++) {
        uint octet = first_octet + i % BAND_PAIRS;
        uint slice = (row_block * BANDS + i / BAND_PAIRS) * ROUNDS + octet / 8;
        pairs[i] = dequantise_pair(weights[slice], factors[slice], part, octet % 8);
    }
    if (inserts)
        return insert_pairs(pairs);
    return load_pairs(pairs);
}

void multiply(uint step, uint part, const bool inserts) {
    [[unroll]] for (uint octet = 0; octet < STEP_OCTETS / 2; octet += DEPTH / 8) {
        Left w[ROW_BLOCKS];
        [[unroll]] for (uint i = 0; i < ROW_BLOCKS; i++) {
            w[i] = dequantise(i, part, octet, inserts);
        }
        [[unroll]] for (uint j = 0; j < COLUMN_BLOCKS; j++) {
            Right x;
            coopMatLoad(x, staged, staged_at(step, j * WIDTH, part * STEP_OCTETS / 2 + octet),
                        PITCH, BY_COLUMNS);
            [[unroll]] for (uint i = 0; i < ROW_BLOCKS; i++) {
                sums[j * ROW_BLOCKS + i] = coopMatMulAdd(w[i], x, sums[j * ROW_BLOCKS + i]);
            }
        }
    }
}

void take_steps(const bool inserts) {
    uint last = (tile.end_slice - 1) / STEP_SLICES;
    [[dont_unroll]] for (uint step = tile.first_slice / STEP_SLICES; step <= last; step++) {
        decode_weights(step);
        fetch_weights(min(step + 1, last));
        stage_activations(step);
        fetch_activations(min(step + 1, last));
        barrier();
        multiply(step, 0, inserts);
        multiply(step, 1, inserts);
        if (STAGES == 1)
            barrier();
    }
}

// Through shared memory, since a matrix cannot be stored in part, or at any alignment.
void store_elements(Block block, uint row, uint column) {
    uint first = gl_SubgroupID * BLOCK_ELEMENTS;
    coopMatStore(block, spilled, first, HEIGHT, BY_COLUMNS);
    await_subgroup();
    [[unroll]] for (uint turn = 0; turn < BLOCK_ELEMENTS / LANES; turn++) {
        uint i = turn * LANES + gl_SubgroupInvocationID;
        store_output(tile, row + i % HEIGHT, column + i / HEIGHT,
                     uintBitsToFloat(spilled[first + i]));
    }
    await_subgroup();
}

void store_block(uint block) {
    uint row = (gl_SubgroupID * ROW_BLOCKS + block % ROW_BLOCKS) * HEIGHT;
    uint column = block / ROW_BLOCKS * WIDTH;
    if (m % 4 == 0 && tile.first_row + row + HEIGHT <= m && tile.first_column + column + WIDTH <= n)
        coopMatStore(sums[block], outputs, output_at(tile, row, column), m, BY_COLUMNS);
    else
        store_elements(sums[block], row, column);
}

void main() {
    tile = find_tile(SUBGROUPS * ROW_BLOCKS * HEIGHT, COLUMNS);
    if (tile.first_slice >= tile.end_slice)
        return;
    [[unroll]] for (uint block = 0; block < BLOCKS; block++) {
        sums[block] = Block(0);
    }
    fetch_weights(tile.first_slice / STEP_SLICES);
    fetch_activations(tile.first_slice / STEP_SLICES);
    if (has_expected_layout())
        take_steps(true);
    else
        take_steps(false);
    [[unroll]] for (uint block = 0; block < BLOCKS; block++) {
        store_block(block);
    }
}
