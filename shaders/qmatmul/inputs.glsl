// What every qmatmul shader is given.
//
// Offsets are 32 bits wide, as no storage buffer is larger.
#extension GL_EXT_control_flow_attributes : require
#include "flat_group.glsl"

layout(constant_id = 0) const uint TYPE = 0;

layout(push_constant) uniform Shape {
    uint m;
    uint n;
    uint slices;       // in a row
    uint split_slices; // those that one group takes, where k is split among groups
};

layout(binding = 0) readonly buffer WeightWords {
    uint weight_words[];
};
layout(binding = 0) readonly buffer WeightPairs {
    uvec2 weight_pairs[];
};
layout(binding = 0) readonly buffer WeightChunks {
    uvec4 weight_chunks[];
};
layout(binding = 1) readonly buffer Activations {
    vec4 activations[];
};
layout(binding = 2) buffer Outputs {
    float outputs[];
};

#include "slices.glsl"

float sum_of(vec4 values) {
    return values.x + values.y + values.z + values.w;
}

float largest_of(vec4 values) {
    return max(max(values.x, values.y), max(values.z, values.w));
}

// sum + dot(a, b), as one chain of four multiply-adds.
float add_dot(float sum, vec4 a, vec4 b) {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

// Rounds to the nearest f16. A driver's own conversion may truncate, which biases a long sum.
uint pack_nearest(vec2 values) {
    return packHalf2x16(uintBitsToFloat((floatBitsToUint(values) + 0x1000) & ~0x1fffu));
}

// For the shaders that take one item to a thread.
uint flat_thread(uint threads) {
    return flat_group() * threads + gl_LocalInvocationID.x;
}
