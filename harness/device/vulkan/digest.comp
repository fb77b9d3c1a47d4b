#version 450
// Each group writes two sums over its share of the words: of two bijections of each word, both
// keyed by its position. `number` tells spans apart.

layout(local_size_x_id = 0) in;
layout(push_constant) uniform Span {
    uint first;
    uint count;
    uint number;
    uint first_slot;
};
layout(binding = 0) readonly buffer Words {
    uint words[];
};
layout(binding = 1) writeonly buffer Slots {
    uvec2 slots[];
};

shared uvec2 partial[gl_WorkGroupSize.x];

// MurmurHash3's finaliser.
uint scramble(uint bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6b;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35;
    return bits ^ bits >> 16;
}

void main() {
    uvec2 sums = uvec2(0);
    uint salt = scramble(number + 1);
    for (uint i = gl_GlobalInvocationID.x; i < count;
         i += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
        uint once = scramble(words[first + i] ^ scramble(i + salt));
        sums += uvec2(once, scramble(once + i * 0x9e3779b9 + salt));
    }
    partial[gl_LocalInvocationID.x] = sums;
    barrier();
    if (gl_LocalInvocationID.x != 0)
        return;
    for (uint i = 1; i < gl_WorkGroupSize.x; i++)
        sums += partial[i];
    slots[first_slot + gl_WorkGroupID.x] = sums;
}
