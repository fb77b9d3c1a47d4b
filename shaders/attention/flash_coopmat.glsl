// FlashAttention on the matrix units, after blocks_khr.glsl or blocks_nv.glsl. Each subgroup keeps
// one or two strips of queries, and their sums, in registers, and the group passes tiles of keys
// and values through shared memory. With one strip, reading those takes longer than the products
// do. A second strip halves the reads, but leaves registers for only a step of a few keys at a
// time.
//
// The softmax does not follow a row's maximum exactly. Weights are relative to an earlier one until
// a weight would pass 2^HEADROOM, which a thread can tell from its own elements, so the sums are
// seldom scaled. The weights are summed by a product with ones.
#include "mask_blocks.glsl"
#include "staging.glsl"

layout(constant_id = 14) const uint STEP_BLOCKS = 4;   // of keys
layout(constant_id = 15) const uint PARKED_BLOCKS = 0; // of each strip's queries, in shared memory
layout(constant_id = 16) const bool HAS_IDLE_SUBGROUPS = false;
layout(constant_id = 17) const uint THIN_SIDE = 16; // the driver's least n
const uint STEP = STEP_BLOCKS * SIDE;
const uint DIM_BLOCKS = HEAD_DIM / SIDE;
const uint PARKED_PITCH = PARKED_BLOCKS * ROW_OCTETS + 1;
const float HEADROOM = 8;

#define Ones coopmat<Element, gl_ScopeSubgroup, SIDE, THIN_SIDE, gl_MatrixUseB>
#define ThinBlock coopmat<float, gl_ScopeSubgroup, HEIGHT, THIN_SIDE, gl_MatrixUseAccumulator>

// The halves of by_row. Peaks are in units of log 2.
const uint PEAKS = 0;
const uint FACTORS = TILE_ROWS;

layout(binding = 0) readonly buffer QOctets {
    uvec4 q_octets[];
};

shared uvec4 parked[PARKED_BLOCKS > 0 ? TILE_ROWS *PARKED_PITCH : 1];

Piece piece;
bool has_rows; // that see any more keys; other subgroups only help to load

Left queries[STRIPS][DIM_BLOCKS];
uvec4 next_biases[STRIPS][STEP_BLOCKS][LANE_OCTETS];
Block scores[STRIPS][STEP_BLOCKS];
Left weights[STRIPS][STEP_BLOCKS];
Block sums[STRIPS][DIM_BLOCKS];
ThinBlock totals[STRIPS]; // of the weights; the same all along a row

// Its first, within the tile.
uint row_of(uint strip) {
    return (gl_SubgroupID * STRIPS + strip) * HEIGHT;
}

uint parking_of(uint strip, uint d) {
    return row_of(strip) * PARKED_PITCH + d * ROW_OCTETS;
}

// Rows past the piece's last repeat it, and are never stored.
Left load_queries(uint strip, uint d) {
    uvec4 octets[LANE_OCTETS];
    UNROLLED (i, LANE_OCTETS) {
        uint row = min(row_of(strip) + lane_octet(i) / ROW_OCTETS, piece.row_count - 1);
        octets[i] = q_octets[(piece.first_query + row) * OCTETS + d * ROW_OCTETS +
                             lane_octet(i) % ROW_OCTETS];
    }
    return factor_of(octets);
}

void start_strip(uint strip) {
    UNROLLED (d, DIM_BLOCKS) {
        queries[strip][d] = load_queries(strip, d);
        if (d < PARKED_BLOCKS)
            coopMatStore(queries[strip][d], parked, parking_of(strip, d), PARKED_PITCH, BY_ROWS);
        sums[strip][d] = Block(0);
    }
    totals[strip] = ThinBlock(0);
    for (uint row = gl_SubgroupInvocationID; row < HEIGHT; row += SUBGROUP)
        by_row[PEAKS + row_of(strip) + row] = NO_PEAK;
}

void fetch_biases(uint key) {
    UNROLLED (strip, STRIPS)
        UNROLLED (j, STEP_BLOCKS)
            UNROLLED (i, LANE_OCTETS)
                next_biases[strip][j][i] = fetch_bias(
                    position_of(piece.first_row + row_of(strip), i), key_of(key + j * SIDE, i));
}

// Hides the keys past each row's end, both of which count from the step's first key.
void hide_late_keys(uint key) {
    sync_subgroup();
    for (uint row = row_of(0) + gl_SubgroupInvocationID; row < row_of(STRIPS); row += SUBGROUP)
        by_row[FACTORS + row] = key_end((piece.first_row + row) % q_len) - int(key);
    Block keys = column_numbers();
    UNROLLED (strip, STRIPS) {
        Block ends = along_rows(FACTORS + row_of(strip));
        UNROLLED (j, STEP_BLOCKS)
            UNROLLED (i, keys.length())
                scores[strip][j][i] = keys[i] + j * SIDE < ends[i] ? 0 : HIDDEN;
    }
}

// Sets the scores to what the mask adds to them.
void start_scores(uint key, bool is_masked) {
    UNROLLED (strip, STRIPS)
        UNROLLED (j, STEP_BLOCKS)
            scores[strip][j] = MASK == MASK_ADDITIVE
                                   ? bias_block(piece.first_row + row_of(strip), key + j * SIDE,
                                                next_biases[strip][j])
                                   : Block(0);
    if (MASK == MASK_ADDITIVE)
        fetch_biases(key + STEP);
    else if (is_masked)
        hide_late_keys(key);
}

// `first` is the step's first key within the tile.
void score(uint first) {
    UNROLLED (d, DIM_BLOCKS) {
        UNROLLED (strip, STRIPS) {
            if (d < PARKED_BLOCKS)
                coopMatLoad(queries[strip][d], parked, parking_of(strip, d), PARKED_PITCH, BY_ROWS);
        }
        UNROLLED (j, STEP_BLOCKS) {
            Right keys = staged_keys(first + j * SIDE, d);
            UNROLLED (strip, STRIPS)
                scores[strip][j] = coopMatMulAdd(queries[strip][d], keys, scores[strip][j]);
        }
    }
}

// The largest at each place, over the step's blocks.
Block top_scores(uint strip) {
    Block tops = scores[strip][0];
    UNROLLED (j, STEP_BLOCKS - 1)
        UNROLLED (i, tops.length())
            tops[i] = max(tops[i], scores[strip][j + 1][i]);
    return tops;
}

// How far the thread's scores pass their peaks.
float excess_of(uint strip) {
    Block tops = top_scores(strip);
    Block peaks = along_rows(PEAKS + row_of(strip));
    float excess = fma(tops[0], score_scale(), -peaks[0]);
    UNROLLED (i, tops.length())
        excess = max(excess, fma(tops[i], score_scale(), -peaks[i]));
    return excess;
}

// Moves each row's peak up to its maximum, and scales what came before.
void raise_peaks(uint strip) {
    uint first = row_of(strip);
    spill(top_scores(strip));
    for (uint row = gl_SubgroupInvocationID; row < HEIGHT; row += SUBGROUP) {
        float before = by_row[PEAKS + first + row];
        float peak = max(before, spilled_maximum(row) * score_scale());
        by_row[PEAKS + first + row] = peak;
        by_row[FACTORS + first + row] = exp2(before - peak);
    }
    sync_subgroup();
    Block decay = along_rows(FACTORS + first);
    ThinBlock thin_decay;
    coopMatLoad(thin_decay, by_row, FACTORS + first, 0, BY_COLUMNS);
    totals[strip] = totals[strip] * thin_decay;
    UNROLLED (d, DIM_BLOCKS)
        sums[strip][d] = sums[strip][d] * decay;
}

void keep_headroom() {
    float excess = excess_of(0);
    UNROLLED (strip, STRIPS - 1)
        excess = max(excess, excess_of(strip + 1));
    if (subgroupAny(excess > HEADROOM)) {
        UNROLLED (strip, STRIPS)
            raise_peaks(strip);
    }
}

void soften(bool in_place) {
    UNROLLED (strip, STRIPS) {
        Block peaks = along_rows(PEAKS + row_of(strip));
        UNROLLED (j, STEP_BLOCKS) {
            UNROLLED (i, peaks.length())
                scores[strip][j][i] = exp2(fma(scores[strip][j][i], score_scale(), -peaks[i]));
            weights[strip][j] = narrow(scores[strip][j], in_place);
        }
    }
}

void accumulate(uint first) {
    UNROLLED (j, STEP_BLOCKS) {
        UNROLLED (strip, STRIPS)
            totals[strip] = coopMatMulAdd(weights[strip][j], Ones(Element(1.0)), totals[strip]);
        UNROLLED (d, DIM_BLOCKS) {
            Right values = staged_values(first + j * SIDE, d);
            UNROLLED (strip, STRIPS)
                sums[strip][d] = coopMatMulAdd(weights[strip][j], values, sums[strip][d]);
        }
    }
}

void weigh(uint key, uint first, bool is_masked, bool in_place) {
    start_scores(key + first, is_masked);
    score(first);
    keep_headroom();
    soften(in_place);
}

// No barrier parts the steps, so one subgroup's softmax can overlap another's products.
void take_tile_at_once(uint key, bool is_masked, bool in_place) {
    barrier();
    stage(0, next_keys);
    stage(STAGED_VALUES, next_values);
    fetch_keys(piece, key + KEYS);
    fetch_values(piece, key + KEYS);
    barrier();
    if (!has_rows)
        return;
    UNROLLED (step, KEYS / STEP) {
        weigh(key, step * STEP, is_masked, in_place);
        accumulate(step * STEP);
    }
}

// In half the shared memory, so that more groups have loads in flight. The tile is one step.
void take_tile_in_turns(uint key, bool is_masked, bool in_place) {
    bool has_next = int(key + KEYS) < piece.end;
    barrier();
    stage(0, next_keys);
    if (has_next)
        fetch_keys(piece, key + KEYS);
    barrier();
    if (has_rows)
        weigh(key, 0, is_masked, in_place);
    barrier();
    stage(STAGED_VALUES, next_values);
    if (has_next)
        fetch_values(piece, key + KEYS);
    barrier();
    if (has_rows)
        accumulate(0);
}

// A branch keeps the compiler from mixing the products with what lies across it. So where the
// products set the pace, tiles that need no branch have a loop of their own. Lavapipe would take
// too long to compile both.
void walk_keys(bool in_place) {
    uint key = piece.begin;
    bool has_few_queries = TAKE_TURNS || HAS_IDLE_SUBGROUPS;
    if (!has_few_queries && MASK != MASK_ADDITIVE && !IS_LAVAPIPE && in_place) {
        [[dont_unroll]] for (; int(key + KEYS) <= min(piece.end, piece.unmasked_end); key += KEYS)
            take_tile_at_once(key, false, true);
    }
    ivec2 own_ends = key_ends(piece.first_row + row_of(0), STRIPS * HEIGHT);
    [[dont_unroll]] for (; int(key) < piece.end; key += KEYS) {
        bool is_masked = MASK == MASK_ADDITIVE || int(key + KEYS) > own_ends.x;
        if (MASK == MASK_CAUSAL && int(key) >= own_ends.y)
            has_rows = false;
        if (TAKE_TURNS)
            take_tile_in_turns(key, is_masked, in_place);
        else
            take_tile_at_once(key, is_masked, in_place);
    }
}

void store_strip(uint strip) {
    uint first = row_of(strip);
    sync_subgroup();
    coopMatStore(totals[strip], spilled, own_spill(), ROW_QUADS, BY_ROWS);
    sync_subgroup();
    for (uint row = gl_SubgroupInvocationID; row < HEIGHT; row += SUBGROUP) {
        float total = spilled_quad(row * ROW_QUADS).x;
        emit_log_weight(piece, first + row, log_weight_of(by_row[PEAKS + first + row], total));
        by_row[FACTORS + first + row] = reciprocal(total);
    }
    sync_subgroup();
    Block factors = along_rows(FACTORS + first);
    UNROLLED (d, DIM_BLOCKS) {
        spill(sums[strip][d] * factors);
        UNROLLED (i, (BLOCK_QUADS + SUBGROUP - 1) / SUBGROUP) {
            uint quad = i * SUBGROUP + gl_SubgroupInvocationID;
            if (BLOCK_QUADS % SUBGROUP == 0 || quad < BLOCK_QUADS)
                emit_quad(piece, first + quad / ROW_QUADS, d * ROW_QUADS + quad % ROW_QUADS,
                          spilled_quad(quad));
        }
    }
}

// Under a causal mask each head's workers go from long to short, and the last head's long ones
// would end alone. So the workers of several heads take turns: of few, since they share the cache.
// Where tiles are shared, all workers start at once.
uint longest_first(uint worker) {
    const uint MOST_RUNS = 32;
    uint heads = rows / q_len;
    uint run = steps * (tiles_per_group % heads == 0 ? tiles_per_group / heads : tiles_per_group);
    uint last = tiles * steps - 1; // counted from there, so that the last batch is a whole one
    uint place = (last - worker) % (MOST_RUNS * run);
    uint batch = last - worker - place;
    uint runs = min(MOST_RUNS, (last + 1 - batch) / run);
    return last - (batch + place % runs * run + place / runs);
}

// The tiling gives each worker one piece.
void main() {
    if (flat_group() >= tiles * steps)
        return;
    uint worker = MASK == MASK_CAUSAL && !SHARES_TILES ? longest_first(flat_group()) : flat_group();
    piece = piece_of(worker, first_tile_of(worker));
    // The test costs more than a few spare rows do.
    has_rows = !HAS_IDLE_SUBGROUPS || row_of(0) < piece.row_count;
    fetch_keys(piece, piece.begin);
    fetch_values(piece, piece.begin);
    if (MASK == MASK_ADDITIVE)
        fetch_biases(piece.begin);
    bool in_place = narrows_in_place();
    UNROLLED (strip, STRIPS)
        start_strip(strip);
    sync_subgroup();
    walk_keys(in_place);
    if (row_of(0) >= piece.row_count)
        return;
    UNROLLED (strip, STRIPS)
        store_strip(strip);
}
