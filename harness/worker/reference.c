#include "worker/reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "base/random.h"
#include "worker/parent.h"
#include "worker/placement.h"

/* About where the host's fp64 comes to take longer than a measurement. */
static const double device_above_flops = 2e8;
/* The device's own error may use up this share of an element's bound. */
static const double device_share = 1.0 / 16;
enum { SAMPLED_ROWS = 64 };

typedef struct {
    const kg_case *c;
    const int64_t *rows; /* null for all of them */
} row_job;

static void compute_rows(void *context, int64_t begin, int64_t end) {
    const row_job *job = context;
    for (int64_t i = begin; i < end; i++)
        job->c->problem->reference(job->c, job->rows ? job->rows[i] : i);
}

static void compute_on_host(kg_case *c, const int64_t *rows, int64_t count) {
    c->hook = HOOK_REFERENCE;
    parallel_for(count, 1 + count / 1024, compute_rows, &(row_job){c, rows});
    c->hook = HOOK_NONE;
}

/* One row from each of equal stretches, and always the first and the last. */
static int64_t sample_rows(const kg_case *c, int64_t rows[SAMPLED_ROWS]) {
    int64_t count = c->rows < SAMPLED_ROWS ? c->rows : SAMPLED_ROWS;
    for (int64_t i = 0; i < count; i++) {
        int64_t begin = c->rows * i / count;
        int64_t length = c->rows * (i + 1) / count - begin;
        rows[i] = begin + (int64_t)(random_at(c->seed, (uint64_t)i) % (uint64_t)length);
    }
    rows[0] = 0;
    rows[count - 1] = c->rows - 1;
    return count;
}

static double element_at(const kg_buffer *view, int64_t index) {
    double value = 0;
    kg_read(view, index, 1, &value);
    return value;
}

/* The host has just overwritten `row`; the reference variant's version of it is still on the
 * device. */
static bool check_row(placement *placed, const case_buffer *output, int64_t row, error_text *why) {
    const kg_case *host = placed->host;
    const kg_buffer *bound = case_companion(host, output, "bound");
    const kg_buffer *parts[] = {case_companion(host, output, "expected"), bound};
    int64_t length = output->view.elements / host->rows;
    kg_buffer copy = {.data = allocate(element_offset(bound->type, length), 1),
                      .type = bound->type};
    bool ok = true;
    for (size_t part = 0; ok && part < KG_COUNT(parts); part++) {
        device_span span = case_find_buffer(placed->c, parts[part]->name, 0)->span;
        span.offset += element_offset(copy.type, row * length);
        span.bytes = element_offset(copy.type, length);
        ok = placement_download(placed, span, copy.data);
        for (int64_t i = 0; ok && i < length; i++) {
            double theirs = element_at(&copy, i);
            double ours = element_at(parts[part], row * length + i);
            ok = fabs(theirs - ours) <= device_share * element_at(bound, row * length + i) ||
                 FAIL(why, "in row %" PRId64 " of %s it has %g, and the host %g", row,
                      parts[part]->name, theirs, ours);
        }
    }
    free(copy.data);
    return ok;
}

/* On rows that the host does not sample, a bound that is infinite would let anything through. */
static bool check_finite(const kg_case *c, const case_buffer *output, error_text *why) {
    enum { RUN = 1024 };
    const kg_buffer *parts[] = {case_companion(c, output, "expected"),
                                case_companion(c, output, "bound")};
    double values[2][RUN];
    for (int64_t first = 0; first < output->view.elements; first += RUN) {
        int64_t count = output->view.elements - first < RUN ? output->view.elements - first : RUN;
        for (size_t part = 0; part < KG_COUNT(parts); part++)
            kg_read(parts[part], first, count, values[part]);
        for (int64_t i = 0; i < count; i++)
            if (!isfinite(values[0][i] + values[1][i]))
                return FAIL(why, "its element %" PRId64 " of %s is not finite", first + i,
                            output->name);
    }
    return true;
}

static bool check_against_host(placement *placed, kg_case *c, error_text *why) {
    int64_t rows[SAMPLED_ROWS];
    int64_t count = sample_rows(c, rows);
    compute_on_host(c, rows, count);
    bool ok = true;
    for (size_t i = 0; ok && i < c->buffer_count; i++) {
        const case_buffer *output = &c->buffers[i];
        if (output->rms_limit == 0 || output->rank > 0)
            continue;
        ok = check_finite(c, output, why);
        for (int64_t sample = 0; ok && sample < count; sample++)
            ok = check_row(placed, output, rows[sample], why);
    }
    return ok;
}

/* It is checked on sampled rows, so the host must be able to compute one alone. */
static bool wants_device(const kg_case *c, const reference_source *source) {
    if (!source->on_device || !c->problem->reference)
        return false;
    if (source->choice != REFERENCE_AUTO)
        return source->choice == REFERENCE_DEVICE;
    return c->work.flops > device_above_flops && !device_is_cpu(&source->target->info);
}

static void give_way_to_host(kg_case *c, const char *why) {
    char *notice =
        text_format("the host computes a reference of %s, as the device's stand-in would "
                    "not do: %s",
                    c->problem->name, why);
    parent_notice(notice);
    free(notice);
    for (size_t i = 0; i < c->buffer_count; i++)
        if (c->buffers[i].use == USE_REFERENCE)
            memset(c->buffers[i].view.data, 0, c->buffers[i].view.bytes);
}

static bool try_device(host_point *point, const reference_source *source, error_text *error) {
    placement placed;
    error_text why = {""};
    placement_begin(&placed, point->c, source->on_device, (scalar_map){0}, source->target);
    bool agrees = placement_plan(&placed) && placement_create(&placed) && placement_arm(&placed) &&
                  placement_launch(&placed) && placement_finish(&placed) &&
                  placement_collect(&placed) && check_against_host(&placed, point->c, &why);
    bool ok = placed.c->status != KG_FAILED ||
              FAIL(error, "the reference's stand-in failed, which --reference host avoids: %s",
                   placed.c->reason.text);
    if (agrees)
        point->reference = REFERENCE_DEVICE;
    else if (ok)
        give_way_to_host(point->c,
                         placed.c->status == KG_SKIPPED ? placed.c->reason.text : why.text);
    placement_end(&placed);
    return ok;
}

bool reference_compute(host_point *point, const reference_source *source, error_text *error) {
    kg_case *c = point->c;
    if (point->reference)
        return true;
    parent_step(STEP_HARNESS, "computing the reference");
    if (wants_device(c, source) && !try_device(point, source, error))
        return false;
    if (point->reference)
        return true;
    if (c->problem->reference_all) {
        inputs_touch(c, USE_REFERENCE);
        c->hook = HOOK_REFERENCE_ALL;
        if (!case_conclude(c, c->problem->reference_all(c)))
            return FAIL(error, "%s%s",
                        plugin_is_python(registry_plugin_of(c->problem)) ? "" : "`reference_all`: ",
                        c->reason.text);
    } else if (c->problem->reference) {
        compute_on_host(c, NULL, c->rows);
    }
    point->reference = REFERENCE_HOST;
    return true;
}
