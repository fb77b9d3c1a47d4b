#version 450
// result = -source, with a group to a row. Offsets and strides count elements.

layout(local_size_x = 64) in;
layout(push_constant) uniform Push {
    uint columns, source_offset, source_stride, result_offset, result_stride;
};
layout(binding = 0) readonly buffer Source {
    int source[];
};
layout(binding = 1) writeonly buffer Result {
    int result[];
};

void main() {
    uint row = gl_WorkGroupID.x;
    for (uint i = gl_LocalInvocationID.x; i < columns; i += gl_WorkGroupSize.x)
        result[result_offset + row * result_stride + i] =
            -source[source_offset + row * source_stride + i];
}
