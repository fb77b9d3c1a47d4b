/* The blocks are drawn directly, not quantised from floats, so that every bit of them is in use.
 *
 * With weights and activations centred on zero, a few outputs in a hundred would lie within their
 * bound of zero, and a kernel that zeroed one of those would pass. So each row's weights lean one
 * way, and each column's activations too, by enough to put the outputs of a long k about eight
 * standard deviations above or below zero. */
#include "generate.h"

#include <math.h>
#include <string.h>

#include "blocks.h"
#include "shape.h"

/* The scales that give weights of about 0.02, as in a language model. */
static const double q4_0_d = 0x1p-8;
static const double q4_k_d = 0x1p-13;
static const double q6_k_d = 0x1p-16;
static const double q8_0_d = 0x1p-12;

typedef struct {
    const kg_case *c;
    const kg_buffer *buffer;
    uint64_t draws;
    double gain;
    bool is_flat;
    bool is_skewed;
} weight_source;

static uint64_t draw(weight_source *source) {
    return kg_random(source->c, source->buffer, source->draws++);
}

static double draw_around_one(weight_source *source, double reach) {
    return 1 + reach * ((double)(draw(source) >> 11) * 0x1p-52 - 1);
}

static uint16_t half_bits(double value) {
    uint16_t bits = 0;
    kg_write(&(kg_buffer){.data = &bits, .type = KG_F16}, 0, 1, &value);
    return bits;
}

/* Skewed blocks span nine octaves, down into f16's subnormal numbers, and some are all zeros. */
static double draw_block_scale(weight_source *source) {
    double scale = source->gain * draw_around_one(source, source->is_flat ? 0.125 : 0.5);
    if (!source->is_skewed)
        return scale;
    int octave = (int)(draw(source) % 10);
    return octave ? ldexp(scale, octave - 7) : 0;
}

/* Half of the levels have their top bit forced the way that they lean. Flat ones have their two top
 * bits set. A level has `width` bits. */
static void draw_levels(weight_source *source, void *bytes, size_t count, int width,
                        bool lean_high) {
    uint64_t tops = UINT64_MAX / ((1u << width) - 1) << (width - 1);
    for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
        uint64_t bits = draw(source);
        uint64_t forced = draw(source) & tops;
        if (source->is_flat)
            bits |= tops | tops >> 1;
        else
            bits = lean_high ? bits | forced : bits & ~forced;
        memcpy((uint8_t *)bytes + at, &bits, sizeof bits);
    }
}

static void draw_q4_0(weight_source *source, q4_0_block *block, bool lean_positive) {
    bool is_negative = !source->is_flat && draw(source) % 2;
    block->d = half_bits((is_negative ? -q4_0_d : q4_0_d) * draw_block_scale(source));
    draw_levels(source, block->nibbles, sizeof block->nibbles, 4, lean_positive != is_negative);
}

static void put_scale_and_min(uint8_t s[12], int g, int scale, int min) {
    if (g < 4) {
        s[g] = (uint8_t)scale;
        s[g + 4] = (uint8_t)min;
        return;
    }
    s[g + 4] = (uint8_t)((scale & 15) | min << 4);
    s[g - 4] |= (uint8_t)(scale >> 4 << 6);
    s[g] |= (uint8_t)(min >> 4 << 6);
}

/* A min near its group's scale centres the group, as a quantiser would. */
static void draw_q4_k(weight_source *source, q4_k_block *block, bool lean_positive) {
    double d = q4_k_d * draw_block_scale(source);
    block->d = half_bits(d);
    block->dmin = half_bits(7.5 * d * draw_around_one(source, 0.03));
    uint64_t bits = draw(source);
    for (int g = 0; g < K_GROUPS; g++, bits >>= 8) {
        int scale = (int)(bits & 63);
        int flipped = (int)(bits >> 6 & 3);
        if (source->is_flat)
            put_scale_and_min(block->scales, g, scale | 48, flipped);
        else
            put_scale_and_min(block->scales, g, scale, scale ^ flipped);
    }
    draw_levels(source, block->nibbles, sizeof block->nibbles, 4, lean_positive);
}

/* Under a negative scale the top bits are turned over, so that the weights keep their lean. */
static void draw_q6_k(weight_source *source, q6_k_block *block, bool lean_positive) {
    bool is_negative = !source->is_flat && draw(source) % 2;
    block->d = half_bits((is_negative ? -q6_k_d : q6_k_d) * draw_block_scale(source));
    draw_levels(source, block->nibbles, sizeof block->nibbles, 4, draw(source) % 2);
    draw_levels(source, block->top_bits, sizeof block->top_bits, 2, lean_positive != is_negative);
    for (int run = 0; run < 2 * K_GROUPS; run++) {
        int scale = (int)(draw(source) % 256) - 128;
        block->scales[run] = (int8_t)(source->is_flat ? (scale & 31) + 96 : scale);
        for (int i = 0; block->scales[run] < 0 && i < 16; i++)
            block->top_bits[run / 8 * 32 + run % 2 * 16 + i] ^= (uint8_t)(3 << run % 8 / 2 * 2);
    }
}

static void draw_q8_0(weight_source *source, q8_0_block *block, bool lean_positive) {
    bool is_negative = !source->is_flat && draw(source) % 2;
    uint8_t levels[GROUP_WEIGHTS];
    block->d = half_bits((is_negative ? -q8_0_d : q8_0_d) * draw_block_scale(source));
    draw_levels(source, levels, sizeof levels, 8, lean_positive != is_negative);
    for (int i = 0; i < GROUP_WEIGHTS; i++)
        block->levels[i] = (int8_t)(levels[i] - 128);
}

/* Each row has its own stretch of the stream. */
static void generate_rows(void *context, int64_t begin, int64_t end) {
    weight_source source = *(const weight_source *)context;
    qmatmul_type type = qmatmul_shape_of(source.c).type;
    int64_t blocks = source.buffer->dims[1].size;
    for (int64_t row = begin; row < end; row++) {
        source.draws = (uint64_t)row << 32;
        bool lean_positive = draw(&source) % 2;
        for (int64_t block = row * blocks; block < (row + 1) * blocks; block++) {
#define DRAW(TYPE, name, place, weights, bytes)                                                    \
    if (type == (TYPE))                                                                            \
        draw_##name(&source, (name##_block *)source.buffer->data + block, lean_positive);
            QMATMUL_TYPES(DRAW)
        }
    }
}

static void generate_weights(const kg_case *c, const qmatmul_shape *shape) {
    enum { GRAIN_WEIGHTS = 1 << 19 };
    weight_source source = {.c = c,
                            .buffer = kg_buffer_at(c, "weights", 0),
                            .gain = kg_is(c, "values", "large") ? 1024 : 1,
                            .is_flat = kg_is(c, "values", "flat"),
                            .is_skewed = kg_is(c, "values", "skewed")};
    kg_parallel(shape->m, 1 + GRAIN_WEIGHTS / shape->k, generate_rows, &source);
}

/* A few channels are far larger than the rest in every column, as in a language model. A few groups
 * are all zeros, which a quantiser must not divide by. */
static float skew(int column, int channel) {
    if ((channel / GROUP_WEIGHTS + column) % 11 == 5)
        return 0;
    return channel % 199 == 20 ? 16 : 1;
}

static void generate_activations(const kg_case *c, const qmatmul_shape *shape) {
    const kg_buffer *buffer = kg_buffer_at(c, "activations", 0);
    if (kg_is(c, "values", "flat")) {
        kg_fill_normal(c, buffer, 1, 0.125);
        return;
    }
    kg_fill_normal(c, buffer, fmin(1, 20 / sqrt(shape->k)), 1);
    bool is_skewed = kg_is(c, "values", "skewed");
    float gain = kg_is(c, "values", "large") ? 256 : 1;
    float *value = buffer->data;
    for (int column = 0; column < shape->n; column++)
        for (int channel = 0; channel < shape->k; channel++)
            *value++ *= (column % 3 == 1 ? -gain : gain) * (is_skewed ? skew(column, channel) : 1);
}

void qmatmul_generate(kg_case *c) {
    qmatmul_shape shape = qmatmul_shape_of(c);
    generate_weights(c, &shape);
    generate_activations(c, &shape);
}
