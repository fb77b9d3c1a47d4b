// Turns a product into a factor in registers, by VK_NV_cooperative_matrix2.
#extension GL_NV_cooperative_matrix2 : require
#include "blocks.glsl"

Left narrow(Block block, bool in_place) {
    return Left(block);
}

bool narrows_in_place() {
    return true;
}
