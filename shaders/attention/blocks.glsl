// Cooperative matrices of `Element`, called blocks. Which thread holds which element is the
// driver's secret, so whatever needs an element's coordinates goes through shared memory. Each
// subgroup has its own part of that.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#include "pieces.glsl"

layout(local_size_x_id = 5) in;
layout(constant_id = 6) const uint SUBGROUP = 32;
layout(constant_id = 7) const uint HEIGHT = 16; // the driver's m
layout(constant_id = 8) const uint SIDE = 16;   // its n and its k
layout(constant_id = 9) const bool IS_LAVAPIPE = false;
layout(constant_id = 10) const uint STRIPS = 1; // of HEIGHT queries each, in a subgroup
const uint SUBGROUPS = TILE_ROWS / (STRIPS * HEIGHT);
const uint THREADS = SUBGROUPS * SUBGROUP;
const uint ROW_QUADS = SIDE / 4;
const uint ROW_OCTETS = SIDE / 8; // an octet is eight elements
const uint BLOCK_QUADS = HEIGHT * ROW_QUADS;
const uint BLOCK_OCTETS = HEIGHT * ROW_OCTETS;
const uint LANE_OCTETS = (BLOCK_OCTETS + SUBGROUP - 1) / SUBGROUP;

#define Left coopmat<Element, gl_ScopeSubgroup, HEIGHT, SIDE, gl_MatrixUseA>
#define Right coopmat<Element, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>
#define Block coopmat<float, gl_ScopeSubgroup, HEIGHT, SIDE, gl_MatrixUseAccumulator>
const int BY_ROWS = gl_CooperativeMatrixLayoutRowMajor;
const int BY_COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

// Arrays of blocks stay in registers only if every index is a constant.
#define UNROLLED(index, count) [[unroll]] for (uint index = 0; index < (count); index++)

shared uvec4 spilled[SUBGROUPS * BLOCK_QUADS];
shared float by_row[2 * TILE_ROWS]; // two numbers for each query

// Lavapipe goes wrong when only some of a group's subgroups reach a subgroup barrier. Its subgroup
// is one SIMD vector, for which ordering the accesses is enough.
void sync_subgroup() {
    if (IS_LAVAPIPE)
        subgroupMemoryBarrierShared();
    else
        subgroupBarrier();
}

uint own_spill() {
    return gl_SubgroupID * BLOCK_QUADS;
}

// Lays a block out by rows, for spilled_quad.
void spill(Block block) {
    sync_subgroup();
    coopMatStore(block, spilled, own_spill(), ROW_QUADS, BY_ROWS);
    sync_subgroup();
}

vec4 spilled_quad(uint quad) {
    return uintBitsToFloat(spilled[own_spill() + quad]);
}

float spilled_maximum(uint row) {
    vec4 top = spilled_quad(row * ROW_QUADS);
    UNROLLED (quad, ROW_QUADS - 1)
        top = max(top, spilled_quad(row * ROW_QUADS + quad + 1));
    return max(max(top.x, top.y), max(top.z, top.w));
}

// A block is put together from octets, numbered by rows. Lanes that are left over repeat others'.
uint lane_octet(uint i) {
    return (i * SUBGROUP + gl_SubgroupInvocationID) % BLOCK_OCTETS;
}

bool owns_octet(uint i) {
    return BLOCK_OCTETS % SUBGROUP == 0 || i * SUBGROUP + gl_SubgroupInvocationID < BLOCK_OCTETS;
}

Left factor_of(uvec4 octets[LANE_OCTETS]) {
    sync_subgroup();
    UNROLLED (i, LANE_OCTETS) {
        if (owns_octet(i))
            spilled[own_spill() + lane_octet(i)] = octets[i];
    }
    sync_subgroup();
    Left factor;
    coopMatLoad(factor, spilled, own_spill(), ROW_OCTETS, BY_ROWS);
    return factor;
}

Block block_of(mat2x4 octets[LANE_OCTETS]) {
    sync_subgroup();
    UNROLLED (i, 2 * LANE_OCTETS) {
        if (owns_octet(i / 2))
            spilled[own_spill() + 2 * lane_octet(i / 2) + i % 2] =
                floatBitsToUint(octets[i / 2][i % 2]);
    }
    sync_subgroup();
    Block block;
    coopMatLoad(block, spilled, own_spill(), ROW_QUADS, BY_ROWS);
    return block;
}

// Row r is by_row[first + r] all along. With a stride of 0, the compiler sees which of a thread's
// elements are equal, and keeps one register for them.
Block along_rows(uint first) {
    Block block;
    coopMatLoad(block, by_row, first, 0, BY_COLUMNS);
    return block;
}

// Each element is the number of its column. Afterwards the subgroup's earlier writes can be read.
Block column_numbers() {
    uint quad = gl_SubgroupInvocationID;
    if (quad < ROW_QUADS)
        spilled[own_spill() + quad] = floatBitsToUint(vec4(0, 1, 2, 3) + 4 * quad);
    sync_subgroup();
    Block block;
    coopMatLoad(block, spilled, own_spill(), 0, BY_ROWS);
    return block;
}
