#version 450
// Lays the activations out as steps.glsl says, one thread to a bundle.
#include "inputs.glsl"

#include "steps.glsl"

layout(local_size_x_id = 1) in;
layout(binding = 3) writeonly buffer Octets {
    uvec4 octets[];
};

void main() {
    uint index = flat_thread(gl_WorkGroupSize.x);
    uint steps = (slices + STEP_SLICES - 1) / STEP_SLICES;
    uint bundle = index % STEP_BUNDLES;
    uint step = index / STEP_BUNDLES % steps;
    uint column = index / STEP_BUNDLES / steps;
    if (column >= n)
        return;
    uvec4 converted[2] = convert_bundle(fetch_bundle(step, column, bundle), step, bundle);
    octets[octet_at(step, column, 2 * bundle)] = converted[0];
    octets[octet_at(step, column, 2 * bundle + 1)] = converted[1];
}
