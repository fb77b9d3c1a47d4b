// Turns a product into a factor, which KHR cooperative matrix leaves out. blocks_nv.glsl has the
// same functions.
#include "blocks.glsl"

Left narrow_through_memory(Block block) {
    spill(block);
    uvec4 octets[LANE_OCTETS];
    UNROLLED (i, LANE_OCTETS) {
        vec4 low = spilled_quad(2 * lane_octet(i));
        vec4 high = spilled_quad(2 * lane_octet(i) + 1);
        octets[i] = uvec4(narrow_pair(low.xy), narrow_pair(low.zw), narrow_pair(high.xy),
                          narrow_pair(high.zw));
    }
    return factor_of(octets);
}

// `in_place` may be true only if narrows_in_place() is.
Left narrow(Block block, bool in_place) {
    if (!in_place)
        return narrow_through_memory(block);
    Left factor;
    UNROLLED (i, factor.length())
        factor[i] = Element(block[i]);
    return factor;
}

// Whether threads hold the same elements of a left factor as of a product. The numbers are exact in
// either 16-bit type, since a block has at most 256 elements.
bool narrows_in_place() {
    mat2x4 octets[LANE_OCTETS];
    UNROLLED (i, LANE_OCTETS)
        octets[i] = mat2x4(0, 1, 2, 3, 4, 5, 6, 7) + float(8 * lane_octet(i));
    Block numbers = block_of(octets);
    Left factor = narrow(numbers, false);
    if (factor.length() != numbers.length())
        return false;
    Left copied = narrow(numbers, true);
    bool agree = true;
    UNROLLED (i, factor.length())
        agree = agree && float(factor[i]) == float(copied[i]);
    return subgroupAll(agree);
}
