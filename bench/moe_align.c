/* moe_align: sort a mixture of experts' (token, choice) pairs by expert, padding each expert's
 * group to whole blocks for the matrix products that follow. docs/problems/moe_align.md has the
 * contract. */
#include <string.h>

#include "kerngate.h"

enum { MAX_EXPERTS = 1024, MAX_SLOTS = 1 << 30, SLOTS_IN_A_VECTOR = 4 };

static const char *const routings[] = {"uniform", "zipf", "single", NULL};
static const char *const invalid_kinds[] = {"mixed", "minus-one", NULL};

static const kg_axis axes[] = {
    {"tokens", "tokens in the batch", .standard = 4096, .min = 1, .max = MAX_SLOTS},
    {"topk", "experts chosen for each token", .standard = 8, .min = 1, .max = 64},
    {"experts", "experts to choose from", .standard = 256, .min = 1, .max = MAX_EXPERTS},
    {"block", "each group is padded to a multiple of this", .standard = 128, .min = 1, .max = 1024},
    {"routing", "how the ids are spread over the experts", .choices = routings},
    {"invalid", "percent of ids that are out of range", .standard = 0, .min = 0, .max = 100},
    {"invalid_ids", "which ids those are: below and above the range, or only -1",
     .choices = invalid_kinds},
};

/* Whether a variant may list the ids of -1 as a group before expert 0's, as SGLang's does. */
static bool may_group_invalid_ids(const kg_case *c) {
    return kg_value(c, "invalid") > 0 && kg_is(c, "invalid_ids", "minus-one");
}

static int64_t divide_up(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

static int64_t most_slots(int64_t entries, int64_t groups, int64_t block) {
    return entries + (entries < groups ? entries : groups) * (block - 1);
}

static kg_status describe(kg_case *c) {
    int64_t entries = kg_value(c, "tokens") * kg_value(c, "topk");
    int64_t experts = kg_value(c, "experts");
    int64_t block = kg_value(c, "block");
    /* Kernels write the padding in whole vectors. */
    int64_t slots = most_slots(entries, experts + may_group_invalid_ids(c), block);
    slots = divide_up(slots, SLOTS_IN_A_VECTOR) * SLOTS_IN_A_VECTOR;
    if (slots > MAX_SLOTS)
        return kg_skip(c, "the outputs are int32, and hold at most %d slots", MAX_SLOTS);
    const kg_dim choices[] = {{"token", kg_value(c, "tokens")}, {"choice", kg_value(c, "topk")}};
    kg_declare(c, KG_INPUT, "ids", KG_I32, choices, KG_COUNT(choices));
    kg_declare(c, KG_OUTPUT, "sorted", KG_I32, &(kg_dim){"slot", slots}, 1);
    kg_declare(c, KG_OUTPUT, "owners", KG_I32, &(kg_dim){"block", divide_up(slots, block)}, 1);
    kg_declare(c, KG_OUTPUT, "total", KG_I32, &(kg_dim){"index", 1}, 1);
    kg_declare(c, KG_REFERENCE, "counts", KG_I32, &(kg_dim){"expert", experts}, 1);
    kg_declare(c, KG_REFERENCE, "seen", KG_U8, &(kg_dim){"entry", entries}, 1);
    int64_t written = most_slots(entries, kg_is(c, "routing", "single") ? 1 : experts, block);
    kg_set_work(c, 4.0 * (double)(entries + written + divide_up(written, block) + 1), 0);
    return KG_OK;
}

/* The running sum of the experts' weights, by popularity. */
static void weigh_experts(const kg_case *c, int experts, double *cumulative) {
    double sum = 0;
    for (int i = 0; i < experts; i++) {
        if (kg_is(c, "routing", "zipf"))
            sum += 1.0 / (i + 1);
        else if (kg_is(c, "routing", "uniform") || i == 0)
            sum += 1;
        cumulative[i] = sum;
    }
}

static int first_above(const double *cumulative, int count, double value) {
    int low = 0;
    for (int high = count - 1; low < high;) {
        int middle = (low + high) / 2;
        if (cumulative[middle] > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void generate_ids(void *context, int64_t begin, int64_t end) {
    const kg_case *c = context;
    const kg_buffer *buffer = kg_buffer_at(c, "ids", 0);
    int experts = (int)kg_value(c, "experts");
    uint64_t invalid_percent = (uint64_t)kg_value(c, "invalid");
    const int32_t invalid[] = {-1, experts, -1, experts + 1, INT32_MIN, INT32_MAX};
    size_t kinds = kg_is(c, "invalid_ids", "minus-one") ? 1 : KG_COUNT(invalid);
    double cumulative[MAX_EXPERTS] = {0};
    weigh_experts(c, experts, cumulative);
    /* The most popular expert is never 0, which a kernel may get right by accident. */
    int favourite =
        experts > 1 ? 1 + (int)(kg_random(c, buffer, UINT64_MAX) % (uint64_t)(experts - 1)) : 0;
    int32_t *ids = buffer->data;
    for (int64_t i = begin; i < end; i++) {
        uint64_t bits = kg_random(c, buffer, (uint64_t)i);
        double draw = (double)(bits >> 32) * 0x1p-32 * cumulative[experts - 1];
        ids[i] = (favourite + first_above(cumulative, experts, draw)) % experts;
        if ((bits & 0xffffff) % 100 < invalid_percent)
            ids[i] = invalid[(bits >> 24 & 0xff) % kinds];
    }
}

static void generate(kg_case *c) {
    enum { GRAIN = 1 << 16 };
    kg_parallel(kg_buffer_at(c, "ids", 0)->elements, GRAIN, generate_ids, c);
}

static void reference(const kg_case *c, int64_t row) {
    (void)row;
    const kg_buffer *buffer = kg_buffer_at(c, "ids", 0);
    const int32_t *ids = buffer->data;
    int32_t *counts = kg_data(c, "counts");
    int64_t experts = kg_value(c, "experts");
    for (int64_t i = 0; i < buffer->elements; i++)
        if (ids[i] >= 0 && ids[i] < experts)
            counts[ids[i]]++;
}

static void expect_run(kg_case *c, const kg_buffer *buffer, int64_t begin, int64_t end,
                       int32_t value, const char *meaning) {
    for (int64_t i = begin; i < end; i++)
        if (((const int32_t *)buffer->data)[i] != value)
            kg_mismatch(c, buffer, i, "%d (%s)", value, meaning);
}

/* Order within a group is free. As many distinct entries of the expert as it has are all of them.
 */
static void expect_group(kg_case *c, const kg_buffer *sorted, int64_t begin, int64_t end,
                         int expert) {
    const kg_buffer *input = kg_buffer_at(c, "ids", 0);
    const int32_t *ids = input->data;
    uint8_t *seen = kg_data(c, "seen");
    for (int64_t slot = begin; slot < end; slot++) {
        int32_t entry = ((const int32_t *)sorted->data)[slot];
        if (entry < 0 || entry >= input->elements || ids[entry] != expert)
            kg_mismatch(c, sorted, slot, "the index of an entry for expert %d", expert);
        else if (seen[entry])
            kg_mismatch(c, sorted, slot, "an entry for expert %d that is not listed yet", expert);
        else
            seen[entry] = 1;
    }
}

/* Returns the slot at which the next group starts. */
static int64_t expect_blocks(kg_case *c, int64_t start, int64_t count, int expert) {
    const kg_buffer *sorted = kg_buffer_at(c, "sorted", 0);
    int32_t padding = (int32_t)kg_buffer_at(c, "ids", 0)->elements;
    int64_t block = kg_value(c, "block");
    int64_t end = start + divide_up(count, block) * block;
    expect_group(c, sorted, start, start + count, expert);
    expect_run(c, sorted, start + count, end, padding, "padding");
    expect_run(c, kg_buffer_at(c, "owners", 0), start / block, end / block, expert,
               "the block's expert");
    return end;
}

/* How many entries stand before expert 0's. A variant that drops every id may leave anything in
 * `owners`, so the total has a say. */
static int64_t grouped_invalid_ids(const kg_case *c) {
    const int32_t *counts = kg_data(c, "counts");
    if (!may_group_invalid_ids(c) || *(const int32_t *)kg_data(c, "owners") != -1 ||
        *(const int32_t *)kg_data(c, "total") == 0)
        return 0;
    int64_t invalid = kg_buffer_at(c, "ids", 0)->elements;
    for (int64_t expert = 0; expert < kg_value(c, "experts"); expert++)
        invalid -= counts[expert];
    return invalid;
}

/* The matrix products stop at the total, so what lies past it is free. */
static void check(kg_case *c) {
    const kg_buffer *seen = kg_buffer_at(c, "seen", 0);
    const int32_t *counts = kg_data(c, "counts");
    memset(seen->data, 0, seen->bytes);
    int64_t start = expect_blocks(c, 0, grouped_invalid_ids(c), -1);
    for (int expert = 0; expert < kg_value(c, "experts"); expert++)
        start = expect_blocks(c, start, counts[expert], expert);
    expect_run(c, kg_buffer_at(c, "total", 0), 0, 1, (int32_t)start, "the padded total");
}

KG_PROBLEM(.name = "moe_align",
           .summary = "group a mixture of experts' choices by expert, in padded blocks",
           .axes = axes, .axis_count = KG_COUNT(axes),
           .describe = describe, .generate = generate, .reference = reference, .check = check);
