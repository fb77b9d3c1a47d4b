/* Variants of probe whose kernels tests/drivers/libcuda.c runs on the host. Each is right unless
 * the back end provokes it in one way. */
#include <string.h>

#include "kerngate.h"

typedef enum {
    RIGHT,
    RACES,
    NEEDS_ZEROS,
    TAKES_MAXIMUM,
    READS_PAST_END,
    READS_BEFORE_START,
    READS_ON_HOST,
    WAITS,
    NEVER_JOINS,
    WAITS_AND_STEPS_ASIDE
} habit;

typedef struct {
    const volatile float *in;
    float *out;
    int64_t count;
    habit own;
    float first; /* as the host read it */
} job;

static void kernel(void *argument, bool is_delayed, uint32_t shared_word) {
    const job *given = argument;
    for (int64_t i = 0; i < given->count; i++)
        given->out[i] = 2 * given->in[i];
    if (given->own == READS_PAST_END || given->own == READS_BEFORE_START)
        (void)given->in[given->own == READS_PAST_END ? given->count : -1];
    if ((given->own == RACES && is_delayed) || (given->own == NEEDS_ZEROS && shared_word))
        given->out[0] += 1;
    float leftover;
    memcpy(&leftover, &shared_word, sizeof leftover);
    if (given->own == TAKES_MAXIMUM && leftover > 1e30F)
        given->out[0] = leftover;
    if (given->own == READS_ON_HOST)
        given->out[0] = 2 * given->first;
}

static kg_status plan(kg_case *c) {
    return kg_ranks(c) > 1 ? kg_skip(c, "takes one rank") : KG_OK;
}

static kg_status launch(kg_case *c) {
    void (*run)(const char *name, unsigned shared_bytes, __typeof__(kernel) *body, void *argument,
                size_t bytes) = NULL;
    bool (*upset_capture)(bool leaves_unjoined) = NULL;
    void (*step_aside)(void) = NULL;
    *(void **)&step_aside = kg_symbol(c, "fake_step_aside");
    *(void **)&run = kg_symbol(c, "fake_run_kernel");
    *(void **)&upset_capture = kg_symbol(c, "fake_upset_capture");
    if (!run || !upset_capture || !step_aside)
        return KG_SKIPPED;
    const float *in = kg_data(c, "in");
    job given = {in, kg_data(c, "out"), kg_buffer_at(c, "in", 0)->elements,
                 *(const habit *)kg_variant_user(c), in[0]};
    if (given.own == WAITS_AND_STEPS_ASIDE)
        step_aside();
    run("doubles", 2048, kernel, &given, sizeof given);
    if (given.own >= WAITS && !upset_capture(given.own == NEVER_JOINS))
        return kg_fail(c, "operation not permitted when stream is capturing");
    return KG_OK;
}

static const char *add_variants(void) {
    static const char *const names[] = {"right",          "races",
                                        "needs-zeros",    "takes-maximum",
                                        "reads-past-end", "reads-before-start",
                                        "reads-on-host",  "waits",
                                        "never-joins",    "waits-and-steps-aside"};
    static habit habits[KG_COUNT(names)];
    for (size_t i = 0; i < KG_COUNT(names); i++) {
        habits[i] = (habit)i;
        kg_add_variant(&(kg_variant){"probe", "cuda", names[i], .plan = plan, .launch = launch,
                                     .libraries = {"libcuda.so.1"}, .user = &habits[i]});
    }
    return NULL;
}

KG_ON_LOAD(add_variants);
