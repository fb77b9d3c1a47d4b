// A piece is one worker's run of keys in one tile of queries; see tiling.h. The only piece of a
// tile goes straight to the output. Others go to scratch, as each row's weighted mean of the values
// and the logarithm of its weight, and fixup.comp merges them.
#include "inputs.glsl"
#include "output.glsl"

layout(binding = 5) buffer PieceMeans {
    vec4 piece_means[];
};
layout(binding = 6) buffer PieceWeights {
    float piece_weights[];
};

struct Piece {
    uint first_row;   // within the KV head's group
    uint first_query; // as a row of Q
    uint first_key;   // of the group, as a row of K and V
    uint row_count;
    uint begin; // its keys; there may be none
    int end;
    int unmasked_end; // every row sees the keys before this one
    bool is_whole;
    uint first_scratch_row;
};

uint first_tile_of(uint worker) {
    return worker * span / steps;
}

uint tile_end_of(uint worker) {
    return min(tiles, ((worker + 1) * span - 1) / steps + 1);
}

// A worker has one slot for its first tile and one for its last.
uint first_scratch_row_of(uint worker, uint tile) {
    return (2 * worker + (worker * span < tile * steps ? 1 : 0)) * TILE_ROWS;
}

// The least and the largest key_end of some of a group's rows.
ivec2 key_ends(uint first_row, uint count) {
    uint first = first_row % q_len;
    bool wraps = first + count > q_len; // into the group's next head
    return ivec2(key_end(wraps ? 0 : first), key_end(wraps ? q_len - 1 : first + count - 1));
}

Piece piece_of(uint worker, uint tile) {
    Piece piece;
    // Last tiles first: under a causal mask they take longest.
    piece.first_row = (tiles_per_group - 1 - tile % tiles_per_group) * TILE_ROWS;
    piece.first_query = tile / tiles_per_group * rows + piece.first_row;
    piece.first_key = tile / tiles_per_group * kv_len;
    piece.row_count = min(TILE_ROWS, rows - piece.first_row);

    uint first_step = max(worker * span, tile * steps) - tile * steps;
    uint step_end = min((worker + 1) * span - tile * steps, steps);
    piece.is_whole = !SHARES_TILES || step_end - first_step == steps;
    piece.first_scratch_row = first_scratch_row_of(worker, tile);

    ivec2 ends = key_ends(piece.first_row, piece.row_count);
    piece.begin = first_step * step_keys;
    piece.end = min(int(step_end * step_keys), ends.y);
    piece.unmasked_end = MASK == MASK_ADDITIVE ? 0 : ends.x;
    return piece;
}

// A row whose keys are all masked has no weight, and gives zeros.
float reciprocal(float weight) {
    return weight > 0 ? 1 / weight : 0;
}

// `weight` is relative to 2^peak.
float log_weight_of(float peak, float weight) {
    return weight > 0 ? peak + log2(weight) : HIDDEN;
}

void emit_quad(Piece piece, uint row, uint quad, vec4 mean) {
    if (row >= piece.row_count)
        return;
    if (piece.is_whole)
        store_quad(piece.first_query + row, quad, mean);
    else
        piece_means[(piece.first_scratch_row + row) * QUADS + quad] = mean;
}

void emit_log_weight(Piece piece, uint row, float log_weight) {
    if (row < piece.row_count && !piece.is_whole)
        piece_weights[piece.first_scratch_row + row] = log_weight;
}
