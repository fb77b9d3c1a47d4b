#include "worker/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/parallel.h"
#include "worker/parent.h"
#include "worker/registry.h"

/* A case whose outputs nothing checks would pass whatever the variant did. */
static void check_description(kg_case *c) {
    bool has_output = false;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const case_buffer *buffer = &c->buffers[i];
        c->work.buffer_bytes += buffer->use == USE_REFERENCE ? 0 : (double)buffer->view.bytes;
        if (buffer->use != USE_OUTPUT)
            continue;
        has_output = true;
        c->work.output_bytes += (double)buffer->view.bytes;
        if (buffer->rms_limit == 0 && !c->problem->check)
            kg_fail(c, "nothing checks the output %s: use kg_expect, or a `check` hook",
                    buffer->name);
        if (buffer->rms_limit > 0 && buffer->view.elements % c->rows)
            kg_fail(c, "the output %s does not divide evenly into the reference's rows",
                    buffer->name);
    }
    if (!has_output)
        kg_fail(c, "%s declares no output", c->problem->name);
}

const kg_problem *inputs_load_problem(const trial_request *request) {
    parent_step(STEP_HARNESS, "loading its plug-in");
    error_text error;
    FOR_EACH (path, request->plugins)
        if (!registry_load(*path, &error))
            parent_abandon(error.text);
    const kg_problem *problem = registry_problem(request->problem);
    if (!problem)
        parent_abandon("its plug-in changed during the sweep");
    return problem;
}

bool inputs_describe(host_point *point, const kg_problem *problem, scalar_map given,
                     uint64_t seed) {
    int64_t values[KG_MAX_AXES] = {0};
    for (size_t i = 0; i < problem->axis_count; i++)
        values[i] = (int64_t)map_number(given, problem->axes[i].name, 0);
    kg_case *c = point->c;
    if (c && c->problem == problem && memcmp(c->values, values, sizeof c->values) == 0)
        return c->status == KG_OK;
    inputs_free(point);
    c = point->c = allocate(1, sizeof *c);
    c->problem = problem;
    memcpy(c->values, values, sizeof c->values);
    c->seed = seed;
    c->ranks = 1;
    c->rows = 1;
    c->hook = HOOK_DESCRIBE;
    if (case_conclude(c, problem->describe(c)))
        check_description(c);
    return c->status == KG_OK;
}

static size_t total_bytes(const kg_case *c) {
    size_t total = 0;
    for (size_t i = 0; i < c->buffer_count; i++)
        total += c->buffers[i].view.bytes;
    return total;
}

point_size inputs_size(const host_point *point) {
    const kg_case *c = point->c;
    if (c->status == KG_SKIPPED)
        return (point_size){.is_skipped = true};
    point_size size = {.bytes = c->work.bytes,
                       .flops = c->work.flops,
                       .memory_bytes = (double)total_bytes(c),
                       .device_bytes = c->work.buffer_bytes};
    for (size_t i = 0; i < c->buffer_count; i++) {
        if (c->buffers[i].use != USE_REFERENCE)
            size.elements = fmax(size.elements, (double)c->buffers[i].view.elements);
        size.views |= c->buffers[i].views;
    }
    return size;
}

/* A large buffer's first use is mostly page faults, which huge pages make few. */
static void *allocate_zeros(size_t bytes) {
    char *data = calloc(1, bytes);
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    size_t lead = -(uintptr_t)data % HUGE_PAGE;
    if (data && bytes >= lead + HUGE_PAGE)
        madvise(data + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return data;
}

/* The kernel hands out more than it has, and would kill the worker on use. */
static bool allocate_buffers(kg_case *c) {
    size_t total = total_bytes(c);
    size_t installed = installed_bytes();
    bool ok = total <= installed / 4 * 3;
    for (size_t i = 0; ok && i < c->buffer_count; i++) {
        c->buffers[i].view.data = allocate_zeros(c->buffers[i].view.bytes);
        ok = c->buffers[i].view.data != NULL;
    }
    if (!ok)
        kg_skip(c, "needs %zu bytes of host memory, which has %zu in all", total, installed);
    return ok;
}

void inputs_touch(const kg_case *c, buffer_use use) {
    for (size_t i = 0; i < c->buffer_count; i++)
        if (c->buffers[i].use == use)
            parallel_touch(c->buffers[i].view.data, c->buffers[i].view.bytes);
}

bool inputs_generate(host_point *point, host_point *other) {
    kg_case *c = point->c;
    if (point->generated)
        return true;
    parent_step(STEP_HARNESS, "making the inputs");
    if (other->generated && total_bytes(c) + total_bytes(other->c) > installed_bytes() / 4)
        inputs_free(other);
    if (!allocate_buffers(c))
        return false;
    inputs_touch(c, USE_INPUT);
    c->hook = HOOK_GENERATE;
    c->problem->generate(c);
    point->generated = case_conclude(c, KG_OK);
    return point->generated;
}

void inputs_free(host_point *point) {
    for (size_t i = 0; point->c && i < point->c->buffer_count; i++)
        free(point->c->buffers[i].view.data);
    free(point->c);

    *point = (host_point){0};
}
