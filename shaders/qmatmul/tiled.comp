#version 450
// A tiled product in plain fp32. The group dequantises one slice of each of its rows into shared
// memory at a time, and a thread keeps 8 by 8 sums. The next slice is fetched meanwhile.
#include "inputs.glsl"

#include "tiles.glsl"

const uint SIDE = 128;              // of the tile
const uint OWN = 8;                 // rows, and columns, of a thread
const uint ACROSS = SIDE / OWN;     // threads along a side
layout(local_size_x = 2 * SIDE) in; // each stages one part of one row and of one column

// By k. A thread's lines come in two runs of four, so that it reads each run in one load.
shared float staged_weights[32][SIDE];
shared float staged_activations[32][SIDE];

RawSlice next_weights;
vec4 next_activations[4];
float sums[OWN][OWN];

void fetch(Tile tile, uint slice) {
    uint line = gl_LocalInvocationID.x % SIDE;
    uint part = gl_LocalInvocationID.x / SIDE;
    next_weights = fetch_slice(tile.first_row + line, slice);
    uint first = first_quad(min(tile.first_column + line, n - 1), slice, part);
    [[unroll]] for (uint quad = 0; quad < 4; quad++) {
        next_activations[quad] = activations[first + quad];
    }
}

void stage(uint slice) {
    uint line = gl_LocalInvocationID.x % SIDE;
    uint part = gl_LocalInvocationID.x / SIDE;
    Slice weights = decode_slice(next_weights, slice);
    [[unroll]] for (uint quad = 0; quad < 4; quad++) {
        vec4 values = part == 0 ? weight_values(weights, 0, quad) : weight_values(weights, 1, quad);
        [[unroll]] for (uint i = 0; i < 4; i++) {
            staged_weights[16 * part + 4 * quad + i][line] = values[i];
            staged_activations[16 * part + 4 * quad + i][line] = next_activations[quad][i];
        }
    }
}

// Row or column number `i` of the thread at that place along the side.
uint line_of(uint place, uint i) {
    return i / 4 * (SIDE / 2) + 4 * place + i % 4;
}

void add_outer_product(uint k, uint row, uint column) {
    float w[OWN], x[OWN];
    [[unroll]] for (uint i = 0; i < OWN; i++) {
        w[i] = staged_weights[k][line_of(row, i)];
        x[i] = staged_activations[k][line_of(column, i)];
    }
    [[unroll]] for (uint i = 0; i < OWN * OWN; i++) {
        sums[i / OWN][i % OWN] = fma(w[i % OWN], x[i / OWN], sums[i / OWN][i % OWN]);
    }
}

void multiply(uint row, uint column) {
    for (uint quad = 0; quad < 8; quad++) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            add_outer_product(4 * quad + i, row, column);
        }
    }
}

void main() {
    Tile tile = find_tile(SIDE, SIDE);
    if (tile.first_slice >= tile.end_slice)
        return;
    uint row = gl_LocalInvocationID.x % ACROSS;
    uint column = gl_LocalInvocationID.x / ACROSS;
    [[unroll]] for (uint i = 0; i < OWN * OWN; i++) {
        sums[i / OWN][i % OWN] = 0;
    }
    fetch(tile, tile.first_slice);
    for (uint slice = tile.first_slice; slice < tile.end_slice; slice++) {
        stage(slice);
        fetch(tile, min(slice + 1, tile.end_slice - 1));
        barrier();
        multiply(row, column);
        barrier();
    }
    [[unroll]] for (uint i = 0; i < OWN * OWN; i++) {
        store_output(tile, line_of(row, i % OWN), line_of(column, i / OWN), sums[i / OWN][i % OWN]);
    }
}
