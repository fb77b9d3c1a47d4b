/* A placement's buffers: where they lie, and what goes into and out of them. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/random.h"
#include "worker/digest.h"
#include "worker/placement.h"
#include "worker/view.h"

/* Where a buffer lies in its pages decides which cache sets and memory channels it gets, and that
 * biases a short kernel. Each placement draws new offsets, so that trials average it out. */
enum { MAX_SHIFT_BYTES = 1 << 18 };
enum { MAPPED_STEP = 16 }; /* see `provoke` in device.h */

/* What is allocated for a buffer: the bytes before its data, and all of them. */
typedef struct {
    size_t lead;
    size_t bytes;
} extent;

/* No two kinds are alike, or a stray copy from one band to another would change nothing. */
uint32_t guard_pattern(const case_buffer *buffer) {
    if (buffer->use == USE_OUTPUT)
        return 0x0b3d0b3d; /* tiny in every float type: adding to a NaN could leave its bits */
    if (buffer->use != USE_INPUT)
        return 0x7ff67ff6;
    return element_of(buffer->view.type)->input_guard;
}

static bool fill(placement *placed, device_span span, uint32_t pattern) {
    device *target = placed->c->target;
    error_text error;
    /* Devices fill whole words, and what follows a buffer's last byte is its guard band. */
    device_span rest = {span.memory, span.offset + span.bytes / 4 * 4, span.bytes % 4};
    span.bytes -= rest.bytes;
    bool ok = (!span.bytes || target->backend->fill(target, span, pattern, &error)) &&
              (!rest.bytes || target->backend->upload(target, rest, &pattern, &error));
    return placement_did(placed, ok, &error);
}

static size_t round_up(size_t bytes, size_t step) {
    return (bytes + step - 1) / step * step;
}

/* Against an unmapped end a buffer keeps its alignment, so some slack may follow it. */
static extent extent_of(const placement *placed, const case_buffer *buffer, uint64_t draw) {
    bool has_bands = !placed->c->target->checks_bounds;
    size_t guard = has_bands ? GUARD_BYTES : 0;
    size_t data = view_span_bytes(buffer);
    if (provokes(placed->provoked, PROVOKE_UNMAPPED_END))
        return (extent){guard, guard + round_up(data, BUFFER_ALIGNMENT)};
    if (provokes(placed->provoked, PROVOKE_UNMAPPED_START))
        return (extent){0, round_up(data, MAPPED_STEP) + guard};
    size_t lead =
        guard + (has_bands ? draw % (MAX_SHIFT_BYTES / BUFFER_ALIGNMENT) * BUFFER_ALIGNMENT : 0);
    return (extent){lead, lead + round_up(data, sizeof(uint32_t)) + guard};
}

static bool allocate_buffer(placement *placed, case_buffer *buffer, uint64_t draw) {
    device *target = placed->c->target;
    extent room = extent_of(placed, buffer, draw);
    error_text error;
    device_memory *memory = target->backend->allocate(target, buffer->rank, room.bytes, &error);
    if (!memory) {
        kg_skip(placed->c, "needs %zu bytes for buffer %s: %s", room.bytes, buffer->name,
                error.text);
        return false;
    }
    buffer->span = (device_span){memory, room.lead, view_span_bytes(buffer)};
    if (memory->address)
        buffer->view.data =
            memory->address + room.lead + element_offset(buffer->view.type, buffer->view.offset);
    return fill(placed, (device_span){memory, 0, room.bytes}, guard_pattern(buffer));
}

static void *host_data(const placement *placed, const case_buffer *buffer) {
    return kg_buffer_at(placed->host, buffer->name, buffer->rank)->data;
}

/* The caller frees it. */
static char *filled(size_t bytes, uint32_t pattern) {
    uint32_t *words = reallocate(NULL, bytes / sizeof pattern + 1, sizeof pattern);
    for (size_t i = 0; i <= bytes / sizeof pattern; i++)
        words[i] = pattern;
    return (char *)words;
}

/* A view's gaps hold what its guard bands do. */
static bool write_buffer(placement *placed, const case_buffer *buffer, const char *dense) {
    device *target = placed->c->target;
    char *image = buffer->gap_bytes ? filled(buffer->span.bytes, guard_pattern(buffer)) : NULL;
    if (image)
        view_scatter(&buffer->view, dense, image);
    error_text error;
    bool ok = target->backend->upload(target, buffer->span, image ? image : dense, &error);
    free(image);
    return placement_did(placed, ok, &error);
}

static bool initialise_buffer(placement *placed, const case_buffer *buffer) {
    if (buffer->use == USE_ZEROED_SCRATCH)
        return fill(placed, buffer->span, 0);
    return buffer->use != USE_INPUT || write_buffer(placed, buffer, host_data(placed, buffer));
}

bool placement_upload_inputs(placement *placed) {
    const kg_case *c = placed->c;
    bool ok = true;
    for (size_t i = 0; ok && i < c->buffer_count; i++)
        ok = c->buffers[i].use != USE_INPUT || initialise_buffer(placed, &c->buffers[i]);
    return ok;
}

/* The layout goes by the point alone, or a check would blame the SM count for it. */
void placement_make_views(placement *placed, provocation_set asked) {
    uint64_t seed =
        random_at(random_from_bytes((const char *)placed->c->values, sizeof placed->c->values),
                  placed->c->seed);
    for (size_t i = 0; i < placed->c->buffer_count; i++) {
        case_buffer *buffer = &placed->c->buffers[i];
        view_lay_out(buffer, asked, random_at(random_from_text(buffer->name), seed));
    }
}

bool placement_place_buffers(placement *placed) {
    kg_case *c = placed->c;
    uint64_t stream = random_at((uint64_t)getpid(), (uint64_t)(clock_seconds() * 1e9));
    for (size_t i = 0; i < c->buffer_count; i++)
        if (!allocate_buffer(placed, &c->buffers[i], random_at(stream, i)) ||
            !initialise_buffer(placed, &c->buffers[i]))
            return false;
    placed->spans = allocate(c->buffer_count, sizeof *placed->spans);
    for (size_t i = 0; i < c->buffer_count; i++)
        placed->spans[i] = c->buffers[i].span;
    return digest_untouchable(c, &placed->seal);
}

bool placement_change_inputs(placement *placed, const kg_case *host) {
    placed->host = host;
    return placement_upload_inputs(placed) && digest_untouchable(placed->c, &placed->seal);
}

static uint32_t poison_of(const placement *placed, const case_buffer *buffer) {
    if (buffer->use == USE_SCRATCH)
        return placed->zeroes_scratch ? 0 : SCRATCH_POISON;
    return case_poison(placed->c, buffer->view.type);
}

bool placement_has_two_poisons(const placement *placed) {
    const kg_case *c = placed->c;
    for (size_t i = 0; i < c->buffer_count; i++)
        if (c->buffers[i].use == USE_OUTPUT && element_of(c->buffers[i].view.type)->second_poison)
            return true;
    return false;
}

bool placement_download(placement *placed, device_span from, void *to) {
    device *target = placed->c->target;
    error_text error;
    return placement_did(placed, target->backend->download(target, from, to, &error), &error);
}

bool placement_poison_buffer(placement *placed, const case_buffer *buffer) {
    if (!buffer->gap_bytes)
        return fill(placed, buffer->span, poison_of(placed, buffer));
    char *poison = filled(buffer->view.bytes, poison_of(placed, buffer));
    bool ok = write_buffer(placed, buffer, poison);
    free(poison);
    return ok;
}

bool placement_read(placement *placed, const case_buffer *buffer, void *dense) {
    if (!buffer->gap_bytes)
        return placement_download(placed, buffer->span, dense);
    char *image = reallocate(NULL, buffer->span.bytes, 1);
    bool ok = placement_download(placed, buffer->span, image);
    if (ok)
        view_gather(&buffer->view, image, dense);
    free(image);
    return ok;
}

bool placement_collect(placement *placed) {
    bool ok = true;
    for (size_t i = 0; ok && i < placed->c->buffer_count; i++) {
        const case_buffer *buffer = &placed->c->buffers[i];
        if (buffer->use != USE_OUTPUT)
            continue;
        parallel_touch(host_data(placed, buffer), buffer->view.bytes);
        ok = placement_read(placed, buffer, host_data(placed, buffer));
    }
    return ok;
}
