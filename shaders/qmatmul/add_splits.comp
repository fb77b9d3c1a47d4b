#version 450
// Adds up the copies of the output that the splits of k have written.
#include "inputs.glsl"

layout(local_size_x_id = 1) in;
layout(constant_id = 2) const uint SPLITS =
    2; // a constant, so that all loads are in flight at once
layout(binding = 3) readonly buffer Splits {
    float split_sums[];
};

void main() {
    uint index = flat_thread(gl_WorkGroupSize.x);
    if (index >= m * n)
        return;
    float sum = 0;
    [[unroll]] for (uint split = 0; split < SPLITS; split++) {
        sum += split_sums[split * m * n + index];
    }
    outputs[index] = sum;
}
