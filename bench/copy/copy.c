/* copy: the device's bandwidth over a working set. docs/problems/ceilings.md has the contract. */
#include <inttypes.h>
#include <string.h>

#include "kerngate.h"
#include "tile.h"

static const char *const modes[] = {"copy", "read", NULL};

static const kg_axis axes[] = {
    {"bytes", "the working set: bytes read plus bytes written", .standard = 64 << 20, .min = 8,
     .max = INT64_C(8) << 30},
    {"mode", "copy one half to the other, or read it all", .choices = modes},
};

static kg_status describe(kg_case *c) {
    bool copies = kg_is(c, "mode", "copy");
    kg_dim words = {"word", kg_value(c, "bytes") / (copies ? 8 : 4)};
    kg_dim tiles = {"tile", (words.size + COPY_TILE_WORDS - 1) / COPY_TILE_WORDS};
    kg_declare(c, KG_INPUT, "in", KG_I32, &words, 1);
    kg_declare(c, KG_OUTPUT, "out", KG_I32, copies ? &words : &tiles, 1);
    kg_set_work(c, (double)(kg_buffer_at(c, "in", 0)->bytes + kg_buffer_at(c, "out", 0)->bytes), 0);
    return KG_OK;
}

/* No two words are alike, and none is 0, which a sum would not miss: the index plus one, times an
 * odd number, is a bijection. */
static void generate(kg_case *c) {
    const kg_buffer *in = kg_buffer_at(c, "in", 0);
    uint32_t factor = (uint32_t)kg_random(c, in, 0) | 1;
    uint32_t *words = in->data;
    for (int64_t i = 0; i < in->elements; i++) {
        uint32_t mixed = (uint32_t)(i + 1) * factor;
        words[i] = mixed ^ mixed >> 15;
    }
}

static void check(kg_case *c) {
    const kg_buffer *in = kg_buffer_at(c, "in", 0);
    const kg_buffer *out = kg_buffer_at(c, "out", 0);
    const uint32_t *words = in->data;
    int64_t run = kg_is(c, "mode", "copy") ? 1 : COPY_TILE_WORDS;
    if (run == 1 && memcmp(in->data, out->data, in->bytes) == 0)
        return;
    for (int64_t i = 0; i < out->elements; i++) {
        int64_t end = (i + 1) * run < in->elements ? (i + 1) * run : in->elements;
        uint32_t sum = 0;
        for (int64_t word = i * run; word < end; word++)
            sum += words[word];
        if (((const uint32_t *)out->data)[i] != sum)
            kg_mismatch(c, out, i, "%" PRId32, (int32_t)sum);
    }
}

KG_PROBLEM(.name = "copy",
           .summary = "the device's bandwidth, counting bytes read plus bytes written",
           .axes = axes, .axis_count = KG_COUNT(axes),
           .describe = describe, .generate = generate, .check = check);
