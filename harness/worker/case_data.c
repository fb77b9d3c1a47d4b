/* The calls of kerngate.h that make, read and judge the data in host buffers. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/random.h"
#include "worker/case.h"

void kg_read(const kg_buffer *buffer, int64_t first, int64_t count, double *values) {
    element_of(buffer->type)->read(buffer->data, first, count, values);
}

void kg_write(const kg_buffer *buffer, int64_t first, int64_t count, const double *values) {
    element_of(buffer->type)->write(buffer->data, first, count, values);
}

uint64_t kg_random(const kg_case *c, const kg_buffer *buffer, uint64_t index) {
    (void)c;
    return random_at(buffer_of_view(buffer)->stream, index);
}

void kg_parallel(int64_t count, int64_t grain, parallel_body *body, void *context) {
    parallel_for(count, grain > 1 ? grain : 1, body, context);
}

/* Large buffers draw from a pool of converted values, which is many times faster than making and
 * rounding each. */
enum { POOL_SIZE = 1 << 16, FILL_GRAIN = 1 << 18, DIRECT_GRAIN = 1 << 13 };

typedef struct {
    const kg_buffer *buffer;
    const void *pool;
    uint64_t stream;
} pool_fill;

/* In whole elements, or in bytes where those hold two. */
static void fill_from_pool(void *context, int64_t begin, int64_t end) {
    const pool_fill *fill = context;
    int size = element_of(fill->buffer->type)->bits / 8;
    uint64_t bits = 0;
    for (int64_t i = begin; i < end; i++) {
        bits = i % 4 ? bits >> 16 : random_at(fill->stream, (uint64_t)i);
        size_t pick = bits % POOL_SIZE;
        if (size == 2)
            ((uint16_t *)fill->buffer->data)[i] = ((const uint16_t *)fill->pool)[pick];
        else if (size == 4)
            ((uint32_t *)fill->buffer->data)[i] = ((const uint32_t *)fill->pool)[pick];
        else if (size == 8)
            ((uint64_t *)fill->buffer->data)[i] = ((const uint64_t *)fill->pool)[pick];
        else
            ((uint8_t *)fill->buffer->data)[i] = ((const uint8_t *)fill->pool)[pick];
    }
}

typedef struct {
    const kg_buffer *buffer;
    uint64_t stream;
    double mean;
    double deviation;
    /* A pool has no bias for a long sum to gather: each run of this many elements, which are picked
     * together, is followed by its mirror image about the mean. 0 for no pool. */
    int64_t run;
} direct_fill;

/* Box and Muller's method. */
static void fill_directly(void *context, int64_t begin, int64_t end) {
    const direct_fill *fill = context;
    for (int64_t i = begin; i < end; i++) {
        int64_t run = fill->run;
        uint64_t draw = 2 * (uint64_t)(run ? i / (2 * run) * run + i % run : i);
        double radius = sqrt(-2 * log(random_unit(random_at(fill->stream, draw))));
        double normal = radius * cos(2 * M_PI * random_unit(random_at(fill->stream, draw + 1)));
        double value = fill->mean + fill->deviation * (run && i / run % 2 ? -normal : normal);
        kg_write(fill->buffer, i, 1, &value);
    }
}

void kg_fill_normal(const kg_case *c, const kg_buffer *buffer, double mean, double deviation) {
    case_require_hook(c, HOOK_GENERATE, __func__);
    uint64_t stream = buffer_of_view(buffer)->stream;
    if (buffer->elements <= POOL_SIZE) {
        parallel_for(buffer->elements, DIRECT_GRAIN, fill_directly,
                     &(direct_fill){buffer, stream, mean, deviation, 0});
        return;
    }
    int64_t together = element_of(buffer->type)->bits < 8 ? 2 : 1;
    kg_buffer pool = {.data = allocate(element_offset(buffer->type, POOL_SIZE * together), 1),
                      .elements = POOL_SIZE * together,
                      .type = buffer->type};
    parallel_for(pool.elements, DIRECT_GRAIN, fill_directly,
                 &(direct_fill){&pool, ~stream, mean, deviation, together});
    parallel_for(buffer->elements / together, FILL_GRAIN, fill_from_pool,
                 &(pool_fill){buffer, pool.data, stream});
    free(pool.data);
}

void kg_mismatch(kg_case *c, const kg_buffer *buffer, int64_t index, const char *expected, ...) {
    case_require_hook(c, HOOK_CHECK, __func__);
    if (index < 0 || index >= buffer->elements)
        case_misuse(c, "buffer %s has no element %" PRId64, buffer->name, index);
    if (!c->wrong.buffer) {
        c->wrong = (mismatch){.buffer = buffer_of_view(buffer), .index = index};
        va_list arguments;
        va_start(arguments, expected);
        vsnprintf(c->wrong.expected.text, sizeof c->wrong.expected.text, expected, arguments);
        va_end(arguments);
    }
    c->wrong.count += c->wrong.buffer == buffer_of_view(buffer);
}
