#version 450
#extension GL_EXT_integer_dot_product : require
// Quantises the activations once for all groups of matvec_int8.comp.
#include "inputs.glsl"

#include "int8.glsl"

layout(local_size_x_id = 1) in;

void main() {
    uint index = flat_thread(gl_WorkGroupSize.x);
    uint column = index / slices;
    uint slice = index % slices;
    if (column >= n)
        return;
    ivec4 planes[3] = planes_of(quantise(column, slice));
    [[unroll]] for (uint plane = 0; plane < 3; plane++) {
        quantised[plane_at(column, slice, plane)] = planes[plane];
    }
}
