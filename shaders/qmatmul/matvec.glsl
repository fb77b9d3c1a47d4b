// A group is one or more teams. A team takes ROWS rows, and its threads take their slices in turn,
// so that loads are coalesced. A thread fetches its slice of every row before it uses any, and each
// activation that it loads serves all its rows. The scale and the offset are applied to a part's
// sums, not to its weights.
//
// The including shader has teams.glsl first, and says what the activations of a slice are:
//
//     const bool FETCHES_AHEAD;  // by one turn, if it leaves the registers for that
//     struct Operand { ...; vec2 step; vec2 sum; };  // of each part
//     void begin_operands();
//     void begin_turn(uint first_slice);             // both for the whole group
//     Operand load_operand(uint column, uint slice);
//     vec2 level_dots(Slice weights, Operand x);     // of each part, in steps
const uint GROUP_ROWS = THREADS / TEAM * ROWS;
const uint HELPERS = TEAM / ROWS < 8 ? TEAM / ROWS : 8; // threads that add up one output
const uint PITCH = TEAM + HELPERS; // keeps different outputs' helpers in different banks

shared float partial[GROUP_ROWS * PITCH];
shared float gathered[COLUMNS * GROUP_ROWS * HELPERS];

RawSlice next[ROWS];
float sums[COLUMNS * ROWS];

// Past the end it loads the last slice again, which costs less than a branch.
void fetch(uint first_row, uint slice) {
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
        next[row] = fetch_slice(first_row + row, min(slice, slices - 1));
    }
}

void add_slices(uint first_row, uint slice) {
    if (!FETCHES_AHEAD)
        fetch(first_row, slice);
    Slice weights[ROWS];
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
        weights[row] = decode_slice(next[row], slice);
    }
    if (FETCHES_AHEAD)
        fetch(first_row, slice + TEAM);
    [[unroll]] for (uint column = 0; column < COLUMNS; column++) {
        Operand x = load_operand(column, slice);
        [[unroll]] for (uint row = 0; row < ROWS; row++) {
            vec4 factors = vec4(weights[row].scale, -weights[row].offset);
            vec4 terms = vec4(level_dots(weights[row], x) * x.step, x.sum);
            sums[column * ROWS + row] = add_dot(sums[column * ROWS + row], factors, terms);
        }
    }
}

// Through shared memory alone, so that the size of a subgroup does not matter.
void gather(uint column) {
    uint thread = gl_LocalInvocationID.x;
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
        partial[(thread / TEAM * ROWS + row) * PITCH + thread % TEAM] = sums[column * ROWS + row];
    }
    barrier();
    if (thread < GROUP_ROWS * HELPERS) {
        float sum = 0;
        [[unroll]] for (uint i = 0; i < TEAM; i += HELPERS) {
            sum += partial[thread / HELPERS * PITCH + thread % HELPERS + i];
        }
        gathered[column * GROUP_ROWS * HELPERS + thread] = sum;
    }
    barrier();
}

void store_sums(uint group_row) {
    [[unroll]] for (uint column = 0; column < COLUMNS; column++) {
        gather(column);
    }
    uint thread = gl_LocalInvocationID.x;
    uint row = group_row + thread % GROUP_ROWS;
    if (thread >= COLUMNS * GROUP_ROWS || row >= m)
        return;
    float sum = 0;
    [[unroll]] for (uint i = 0; i < HELPERS; i++) {
        sum += gathered[thread * HELPERS + i];
    }
    outputs[thread / GROUP_ROWS * m + row] = sum;
}

void main() {
    uint group_row = flat_group() * GROUP_ROWS;
    if (group_row >= m)
        return;
    uint first_row = group_row + gl_LocalInvocationID.x / TEAM * ROWS;
    uint member = gl_LocalInvocationID.x % TEAM;
    [[unroll]] for (uint i = 0; i < COLUMNS * ROWS; i++) {
        sums[i] = 0;
    }
    if (FETCHES_AHEAD)
        fetch(first_row, member);
    begin_operands();
    for (uint first_slice = 0; first_slice < slices; first_slice += TEAM) {
        begin_turn(first_slice);
        if (first_slice + member < slices)
            add_slices(first_row, first_slice + member);
    }
    store_sums(group_row);
}
