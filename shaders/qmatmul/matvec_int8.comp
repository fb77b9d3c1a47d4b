#version 450
#extension GL_EXT_integer_dot_product : require
// matvec.glsl on 8-bit activations, four products to an instruction.
#include "inputs.glsl"

#include "int8.glsl"

#include "teams.glsl"

const bool FETCHES_AHEAD = true;
// Whether quantise.comp has run. If not, each group quantises for itself.
layout(constant_id = 5) const bool IS_QUANTISED = false;

// The teams share a panel of operands, of which each thread brings one: whole turns of every
// column.
const uint PANEL_SLICES = THREADS / TEAM / COLUMNS * TEAM;
shared ivec4 panel[3][COLUMNS * PANEL_SLICES];
ivec4 brought[3];

void bring(uint first_slice) {
    uint column = min(gl_LocalInvocationID.x / PANEL_SLICES, COLUMNS - 1);
    uint slice = min(first_slice + gl_LocalInvocationID.x % PANEL_SLICES, slices - 1);
    if (!IS_QUANTISED) {
        if (gl_LocalInvocationID.x < COLUMNS * PANEL_SLICES &&
            first_slice + gl_LocalInvocationID.x % PANEL_SLICES < slices)
            brought = planes_of(quantise(column, slice));
        return;
    }
    [[unroll]] for (uint plane = 0; plane < 3; plane++) {
        brought[plane] = quantised[plane_at(column, slice, plane)];
    }
}

void begin_operands() {
    bring(0);
}

void begin_turn(uint first_slice) {
    if (first_slice % PANEL_SLICES != 0)
        return;
    barrier();
    if (gl_LocalInvocationID.x < COLUMNS * PANEL_SLICES) {
        [[unroll]] for (uint plane = 0; plane < 3; plane++) {
            panel[plane][gl_LocalInvocationID.x] = brought[plane];
        }
    }
    barrier();
    if (IS_QUANTISED || first_slice + PANEL_SLICES < slices)
        bring(first_slice + PANEL_SLICES);
}

Operand load_operand(uint column, uint slice) {
    uint index = column * PANEL_SLICES + slice % PANEL_SLICES;
    vec4 figures = intBitsToFloat(panel[2][index]);
    return Operand(ivec4[](panel[0][index], panel[1][index]), figures.xy, figures.zw);
}

vec2 level_dots(Slice weights, Operand x) {
    ivec2 dots = ivec2(0);
    [[unroll]] for (uint i = 0; i < 8; i++) {
        uint word = level_words(weights, i / 4)[i % 4];
        uint bytes = word >> level_shift(i / 4) & LEVEL_MASK * 0x01010101u;
        int others = x.bytes[i / 4][i % 4];
        // Not every card has a fast product of mixed signs, and only Q8_0's levels pass 127.
        dots[i / 4] +=
            TYPE == Q8_0 ? dotPacked4x8EXT(bytes, others) : dotPacked4x8EXT(int(bytes), others);
    }
    return vec2(dots);
}

#include "matvec.glsl"
