// The activations in f16, in the order in which coopmat.comp dequantises the weights: by steps of
// two slices, then by columns, slices and parts. A word of nibbles yields its weights 0 and 2 as
// one pair and 1 and 3 as the next, so each quad has that order. An octet is eight elements.
const uint STEP_OCTETS = 8; // of a column

layout(binding = 3) buffer Halves {
    uvec4 halves[];
};

uint octet_at(uint step, uint column, uint octet) {
    return (step * n + column) * STEP_OCTETS + octet;
}
