/* A problem that allows views, with a Vulkan variant that takes them and two that forget a part. */
#include "kerngate.h"

#include "negate.spv.h"

static const kg_axis axes[] = {
    {"rows", "a group takes one", .standard = 3, .min = 1, .max = 64},
    {"columns", "of a row", .standard = 100, .min = 1, .max = 1000},
};

static kg_status describe(kg_case *c) {
    const kg_dim dims[] = {{"row", kg_value(c, "rows")}, {"column", kg_value(c, "columns")}};
    kg_declare(c, KG_INPUT, "x", KG_I32, dims, 2);
    kg_declare(c, KG_OUTPUT, "out", KG_I32, dims, 2);
    kg_allow_views(c, "x", KG_VIEW_OFFSET | KG_VIEW_STRIDED);
    kg_allow_views(c, "out", KG_VIEW_OFFSET | KG_VIEW_STRIDED);
    return KG_OK;
}

static void generate(kg_case *c) {
    const kg_buffer *x = kg_buffer_at(c, "x", 0);
    for (int64_t i = 0; i < x->elements; i++)
        ((int32_t *)x->data)[i] = (int32_t)(1 + kg_random(c, x, (uint64_t)i) % 100000);
}

static void check(kg_case *c) {
    const kg_buffer *out = kg_buffer_at(c, "out", 0);
    const int32_t *x = kg_data(c, "x");
    for (int64_t i = 0; i < out->elements; i++)
        if (((int32_t *)out->data)[i] != -x[i])
            kg_mismatch(c, out, i, "%d", -x[i]);
}

KG_PROBLEM(.name = "negated", .axes = axes, .axis_count = KG_COUNT(axes), .describe = describe,
           .generate = generate, .check = check);

typedef enum { SOUND, NO_OFFSET, DENSE_OUTPUT } habit;

static kg_status launch(kg_case *c) {
    habit own = (habit)(intptr_t)kg_variant_user(c);
    const kg_buffer *x = kg_buffer_at(c, "x", 0);
    const kg_buffer *out = kg_buffer_at(c, "out", 0);
    uint32_t columns = (uint32_t)kg_value(c, "columns");
    const uint32_t push[] = {columns, own == NO_OFFSET ? 0 : (uint32_t)x->offset,
                             (uint32_t)x->strides[0], (uint32_t)out->offset,
                             own == DENSE_OUTPUT ? columns : (uint32_t)out->strides[0]};
    kg_record(c, &(kg_dispatch){.shader = &negate_shader,
                                .groups = {(uint32_t)kg_value(c, "rows")},
                                .buffers = {"x", "out"},
                                .push = push,
                                .push_bytes = sizeof push});
    return KG_OK;
}

#define VARIANT(variant_name, own)                                                                 \
    KG_VARIANT(.problem = "negated", .backend = "vulkan", .name = (variant_name), .launch = launch, .shaders = {&negate_shader}, .user = (void *)(own))

VARIANT("sound", SOUND);
VARIANT("no-offset", NO_OFFSET);
VARIANT("dense-output", DENSE_OUTPUT);
