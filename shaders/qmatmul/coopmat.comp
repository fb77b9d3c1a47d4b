#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
// A tiled product on the matrix units, in f16 with fp32 sums. In a step the group dequantises two
// slices of each of its rows into shared memory, and each subgroup multiplies its own blocks of the
// tile. The next step's inputs are fetched meanwhile.
#include "inputs.glsl"

#include "halves.glsl"
#include "matrices.glsl"
#include "tiles.glsl"

layout(constant_id = 7) const uint ROW_SUBGROUPS = 4;
layout(constant_id = 8) const uint COLUMN_SUBGROUPS = 2;
const uint SUBGROUPS = ROW_SUBGROUPS * COLUMN_SUBGROUPS;
const uint ROWS = ROW_SUBGROUPS * ROW_BLOCKS * HEIGHT;
const uint COLUMNS = COLUMN_SUBGROUPS * COLUMN_BLOCKS * WIDTH;
const uint PITCH = STEP_OCTETS + 1; // the extra one keeps rows in different banks
const uint OWN_SLICES = (2 * ROWS + THREADS - 1) / THREADS;
const uint OWN_OCTETS = (COLUMNS * STEP_OCTETS + THREADS - 1) / THREADS;

shared uvec4 staged_weights[ROWS * PITCH];
shared uvec4 staged_activations[COLUMNS * PITCH];
shared vec4 spilled[SUBGROUPS * BLOCK_ELEMENTS / 4];

RawSlice next_weights[OWN_SLICES];
uvec4 next_activations[OWN_OCTETS];
Block sums[BLOCKS];

// A slice past the end repeats the last one, and meets activations that are zeros.
uint own_slice(uint step) {
    return min(2 * step + gl_LocalInvocationID.x % 2, slices - 1);
}

void fetch(Tile tile, uint step) {
    [[unroll]] for (uint i = 0; i < OWN_SLICES; i++) {
        uint index = i * THREADS + gl_LocalInvocationID.x;
        next_weights[i] = fetch_slice(tile.first_row + index / 2, own_slice(step));
    }
    [[unroll]] for (uint i = 0; i < OWN_OCTETS; i++) {
        uint index = i * THREADS + gl_LocalInvocationID.x;
        uint column = min(tile.first_column + index / STEP_OCTETS, n - 1);
        next_activations[i] = halves[octet_at(step, column, index % STEP_OCTETS)];
    }
}

uvec4 dequantise_octet(Slice weights, f16mat2 factors, uint octet) {
    uvec4 pairs;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        pairs[i] = dequantise_pair(weights, factors, octet / 2, octet % 2 * 4 + i);
    }
    return pairs;
}

void stage(uint step) {
    [[unroll]] for (uint i = 0; i < OWN_SLICES; i++) {
        uint index = i * THREADS + gl_LocalInvocationID.x;
        Slice weights = decode_slice(next_weights[i], own_slice(step));
        f16mat2 factors = factors_of(next_weights[i], own_slice(step));
        if ((i + 1) * THREADS <= 2 * ROWS || index < 2 * ROWS) {
            [[unroll]] for (uint octet = 0; octet < 4; octet++) {
                staged_weights[4 * index + index / 2 + octet] =
                    dequantise_octet(weights, factors, octet);
            }
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_OCTETS; i++) {
        uint index = i * THREADS + gl_LocalInvocationID.x;
        if ((i + 1) * THREADS <= COLUMNS * STEP_OCTETS || index < COLUMNS * STEP_OCTETS)
            staged_activations[index + index / STEP_OCTETS] = next_activations[i];
    }
}

// Where a subgroup's blocks begin within the tile: the row in x, and the column in y.
uvec2 block_origin(uint subgroup, uint row_block, uint column_block) {
    return uvec2((subgroup % ROW_SUBGROUPS * ROW_BLOCKS + row_block) * HEIGHT,
                 (subgroup / ROW_SUBGROUPS * COLUMN_BLOCKS + column_block) * WIDTH);
}

void multiply(uint octet) {
    Left w[ROW_BLOCKS];
    [[unroll]] for (uint i = 0; i < ROW_BLOCKS; i++) {
        coopMatLoad(w[i], staged_weights, block_origin(gl_SubgroupID, i, 0).x * PITCH + octet,
                    PITCH, BY_ROWS);
    }
    [[unroll]] for (uint j = 0; j < COLUMN_BLOCKS; j++) {
        Right x;
        coopMatLoad(x, staged_activations, block_origin(gl_SubgroupID, 0, j).y * PITCH + octet,
                    PITCH, BY_COLUMNS);
        [[unroll]] for (uint i = 0; i < ROW_BLOCKS; i++) {
            sums[j * ROW_BLOCKS + i] = coopMatMulAdd(w[i], x, sums[j * ROW_BLOCKS + i]);
        }
    }
}

// Through shared memory, since a matrix cannot be stored in part, or at any alignment.
void store_blocks(Tile tile, uint block) {
    coopMatStore(sums[block], spilled, gl_SubgroupID * BLOCK_ELEMENTS / 4, HEIGHT / 4, BY_COLUMNS);
    barrier();
    for (uint index = gl_LocalInvocationID.x; index < SUBGROUPS * BLOCK_ELEMENTS;
         index += THREADS) {
        uvec2 origin = block_origin(index / BLOCK_ELEMENTS, block % ROW_BLOCKS, block / ROW_BLOCKS);
        store_output(tile, origin.x + index % HEIGHT, origin.y + index / HEIGHT % WIDTH,
                     spilled[index / 4][index % 4]);
    }
    barrier();
}

void main() {
    Tile tile = find_tile(ROWS, COLUMNS);
    if (tile.first_slice >= tile.end_slice)
        return;
    [[unroll]] for (uint block = 0; block < BLOCKS; block++) {
        sums[block] = Block(0);
    }
    uint last_step = (tile.end_slice - 1) / 2;
    fetch(tile, tile.first_slice / 2);
    for (uint step = tile.first_slice / 2; step <= last_step; step++) {
        stage(step);
        fetch(tile, min(step + 1, last_step));
        barrier();
        for (uint octet = 0; octet < STEP_OCTETS; octet += DEPTH / 8)
            multiply(octet);
        barrier();
    }
    [[unroll]] for (uint block = 0; block < BLOCKS; block++) {
        store_blocks(tile, block);
    }
}
