#include "worker/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "catalog/axis.h"
#include "worker/digest.h"

enum { MAX_DELAY_NS = 200000 };

bool placement_did(placement *placed, bool ok, const error_text *error) {
    if (!ok)
        kg_fail(placed->c, "%s", error->text);
    return placed->c->status == KG_OK;
}

bool placement_provoke(placement *placed, provocation_set set, uint64_t seed) {
    device *target = placed->c->target;
    error_text error;
    placed->provoked = set & target->provocations;
    placed->provocation_seed = seed;
    return placement_did(placed, device_provoke(target, set, seed, &error), &error);
}

/* The reference variant, which is never provoked, may have had the device in between. */
static bool enter(placement *placed) {
    device *target = placed->c->target;
    error_text error;
    return (!target->backend->arrange ||
            placement_did(placed, target->backend->arrange(target, placed->c->layout, &error),
                          &error)) &&
           (target->provoked == placed->provoked ||
            placement_provoke(placed, placed->provoked, placed->provocation_seed));
}

static bool call_hook(placement *placed, hook_name name, kg_status (*hook)(kg_case *c)) {
    kg_case *c = placed->c;
    c->hook = name;
    kg_status status = hook(c);
    /* Asked even after a failure, since asking clears the error for the next case. */
    bool may_launch = placed->code->build.launch_status && name != HOOK_PLAN;
    kg_status launched = may_launch ? placed->code->build.launch_status(c) : KG_OK;
    return case_conclude(c, status != KG_OK ? status : launched);
}

/* A reference variant writes the reference buffers, where any other writes the outputs. */
static void copy_buffers(kg_case *c, const kg_case *host, bool is_reference) {
    for (size_t i = 0; i < host->buffer_count; i++) {
        const case_buffer *model = &host->buffers[i];
        if (model->use != USE_INPUT && model->use != (is_reference ? USE_REFERENCE : USE_OUTPUT))
            continue;
        case_buffer *buffer = case_add_buffer(c, model);
        buffer->view.data = NULL;
        buffer->use = model->use == USE_INPUT ? USE_INPUT : USE_OUTPUT;
    }
}

static bool check_room(kg_case *c) {
    size_t total = 0;
    size_t largest = c->target->max_buffer_bytes - GUARD_BYTES - sizeof(uint32_t);
    for (size_t i = 0; i < c->buffer_count; i++)
        total += c->buffers[i].view.bytes;
    total /= c->layout.cards > 1 ? (size_t)c->layout.cards : 1;
    if (total > c->target->memory_bytes)
        kg_skip(c, "needs %zu bytes, and the device has %zu", total, c->target->memory_bytes);
    for (size_t i = 0; i < c->buffer_count; i++)
        if (c->buffers[i].view.bytes > largest)
            kg_skip(c, "needs %zu bytes in buffer %s, and the device allows %zu in one",
                    c->buffers[i].view.bytes, c->buffers[i].name, largest);
    return c->status == KG_OK;
}

void placement_begin(placement *placed, const kg_case *host, const registered_variant *code,
                     scalar_map values, device *target) {
    kg_case *c = allocate(1, sizeof *c);
    *placed = (placement){.c = c, .host = host, .code = code};
    c->problem = host->problem;
    memcpy(c->values, host->values, sizeof c->values);
    c->variant = &code->variant;
    for (size_t i = 0; i < c->variant->tuning_count; i++) {
        const kg_axis *axis = &c->variant->tuning[i];
        c->tuning[i] = (int64_t)map_number(values, axis->name, (double)axis->standard);
    }
    c->seed = host->seed;
    c->ranks = host->ranks;
    c->target = target;
    c->traits = target->traits;
    copy_buffers(c, host, code->variant.stand_in);
}

static bool try_partition(kg_case *c, int count, error_text *why) {
    device *target = c->target;
    if (!target->info.partitions.value)
        return FAIL(why, "the device has no partitions");
    if (count > target->traits.sm_count)
        return FAIL(why, "the card has %d", target->traits.sm_count);
    device_layout layout = {.partition = count < target->traits.sm_count ? count : 0};
    if (!target->backend->arrange(target, layout, why))
        return false;
    c->layout = layout;
    return true;
}

bool placement_arrange(placement *placed, int cards, sm_setting *sm) {
    kg_case *c = placed->c;
    error_text why;
    c->layout.cards = cards == c->ranks ? cards : 1;
    if (!sm->count)
        return true;
    card_limits limits = cards_limits(sm->cards, &c->target->info);
    limits_tell(&limits, &c->traits);
    c->traits.sm_count = sm->count;
    if (sm->mode != SM_PRETEND && try_partition(c, sm->count, &why))
        sm->mode = SM_PARTITION;
    else if (sm->mode == SM_PARTITION)
        kg_skip(c, "no partition of exactly %d SMs: %s", sm->count, why.text);
    else
        sm->mode = SM_PRETEND;
    if (placed->code->variant.resident && sm->count > c->target->traits.sm_count)
        kg_skip(c, "its blocks must be resident together, and the card has only %d SMs",
                c->target->traits.sm_count);
    return c->status == KG_OK;
}

static bool takes_choices(const kg_variant *variant, const kg_case *c, error_text *why) {
    for (size_t i = 0; i < c->problem->axis_count; i++) {
        const kg_axis *axis = &c->problem->axes[i];
        if (axis->late_choices &&
            c->values[i] >= axis_choice_count(axis) - (int64_t)axis->late_choices &&
            text_index(variant->also_takes, axis->choices[c->values[i]]) < 0)
            return FAIL(why, "%s=%s is not in its `also_takes`", axis->name,
                        axis->choices[c->values[i]]);
    }
    return true;
}

bool placement_plan(placement *placed) {
    kg_case *c = placed->c;
    const registered_variant *code = placed->code;
    error_text why;
    if (!registry_make_ready(&code->variant, c->libraries, &why) ||
        !takes_choices(&code->variant, c, &why))
        kg_skip(c, "%s", why.text);
    else if (enter(placed) && code->variant.plan)
        call_hook(placed, HOOK_PLAN, code->variant.plan);
    return check_room(c);
}

bool placement_create(placement *placed) {
    const kg_variant *variant = &placed->code->variant;
    placed->created = placement_place_buffers(placed) &&
                      (!variant->create || call_hook(placed, HOOK_CREATE, variant->create));
    return placed->created;
}

typedef struct {
    placement *placed;
    hook_name name;
    kg_status (*hook)(kg_case *c);
    size_t count;         /* of its calls so far */
    double least_seconds; /* that one of them took */
} hook_call;

static bool enqueue_hook(void *context, error_text *error) {
    hook_call *call = context;
    double start = clock_seconds();
    bool ok = call_hook(call->placed, call->name, call->hook);
    double seconds = clock_seconds() - start;
    call->least_seconds = call->count++ ? fmin(call->least_seconds, seconds) : seconds;
    return ok || FAIL(error, "%s", call->placed->c->reason.text);
}

static void forgive_hook(void *context) {
    ((hook_call *)context)->placed->c->status = KG_OK;
}

static device_work work_of(hook_call *call) {
    const placement *placed = call->placed;
    return (device_work){enqueue_hook,
                         call,
                         placed->c->ranks,
                         .buffers = placed->spans,
                         .buffer_count = placed->c->buffer_count,
                         .forgive = forgive_hook,
                         .is_launch = call->name == HOOK_LAUNCH};
}

static bool run_hook(placement *placed, hook_name name, kg_status (*hook)(kg_case *c),
                     const disturbance *disturb) {
    device *target = placed->c->target;
    hook_call call = {placed, name, .hook = hook};
    device_work work = work_of(&call);
    work.disturb = disturb;
    error_text error;
    return !hook || (enter(placed) &&
                     placement_did(placed, target->backend->run(target, &work, &error), &error));
}

static bool run_python_hook(placement *placed, hook_name name) {
    return run_hook(placed, name, placed->code->python, NULL);
}

static bool reset(placement *placed) {
    return !placed->c->needs_reset || run_python_hook(placed, HOOK_RESET);
}

bool placement_warm_up(placement *placed, void (*begun)(void)) {
    if (!enter(placed) || !call_hook(placed, HOOK_WARM_UP, placed->code->python))
        return false;
    begun();
    return run_python_hook(placed, HOOK_POISON);
}

static bool sample_hook(hook_call *call, sampling *method, size_t count, double *nanoseconds) {
    placement *placed = call->placed;
    device *target = placed->c->target;
    device_work work = work_of(call);
    error_text error;
    return enter(placed) &&
           placement_did(placed,
                         target->backend->sample(target, &work, method, count, nanoseconds, &error),
                         &error);
}

/* With no latch, which a hook that waits for the device would expire, and so be run again. */
static bool run_untimed_hook(hook_call call, double *nanoseconds) {
    sampling once = {.synchronises = true, .copies = true, .is_untimed_hook = true};
    return call.hook && call.placed->times_hooks
               ? sample_hook(&call, &once, 1, nanoseconds)
               : run_hook(call.placed, call.name, call.hook, NULL);
}

bool placement_poison(placement *placed, buffer_use use) {
    for (size_t i = 0; i < placed->c->buffer_count; i++) {
        const case_buffer *buffer = &placed->c->buffers[i];
        if (buffer->use == use && !placement_poison_buffer(placed, buffer))
            return false;
    }
    return use != USE_OUTPUT || run_python_hook(placed, HOOK_POISON);
}

bool placement_arm(placement *placed) {
    return placement_poison(placed, USE_SCRATCH) && placement_poison(placed, USE_OUTPUT) &&
           run_untimed_hook(
               (hook_call){placed, HOOK_PREPARE, .hook = placed->code->variant.prepare},
               &placed->prepare_ns);
}

/* A replay allocates nothing, so there would be nothing to watch. */
bool placement_launch(placement *placed) {
    return reset(placed) &&
           (provokes(placed->provoked, PROVOKE_GRAPH) || run_python_hook(placed, HOOK_WATCH)) &&
           run_hook(placed, HOOK_LAUNCH, placed->code->variant.launch, NULL);
}

bool placement_launch_disturbed(placement *placed, uint64_t draw) {
    kg_case *c = placed->c;
    if (c->ranks == 1 || !c->target->backend->disturbs)
        return placement_launch(placed);
    disturbance disturb = {.late_rank = (int)(draw % (uint64_t)c->ranks),
                           .delay_ns = random_at(draw, 0) % MAX_DELAY_NS};
    for (size_t i = 0; i < c->buffer_count; i++)
        if (c->buffers[i].use == USE_INPUT)
            *LIST_ADD(&disturb.inputs[c->buffers[i].rank]) = c->buffers[i].span;
    bool ok = run_hook(placed, HOOK_LAUNCH, placed->code->variant.launch, &disturb);
    for (int rank = 0; rank < c->ranks; rank++)
        free(disturb.inputs[rank].items);
    return ok && placement_upload_inputs(placed);
}

/* A back end may launch again while it finds out how to time a variant. That launch had no reset,
 * so it is done over. */
bool placement_sample(placement *placed, sampling *method, size_t count, double *nanoseconds) {
    hook_call call = {placed, HOOK_LAUNCH, .hook = placed->code->variant.launch};
    size_t batch = placed->c->needs_reset ? 1 : count;
    for (size_t done = 0; done < count;) {
        size_t before = call.count;
        if (!reset(placed) || !sample_hook(&call, method, batch, nanoseconds + done))
            return false;
        done += placed->c->needs_reset && call.count > before + 1 ? 0 : batch;
    }
    placed->host_ns =
        fmin(placed->host_ns > 0 ? placed->host_ns : INFINITY, 1e9 * call.least_seconds);
    return true;
}

bool placement_find_escape(placement *placed, double sample_ns, error_text *found) {
    device *target = placed->c->target;
    if (!target->backend->find_escape || placed->c->needs_reset)
        return true;
    hook_call call = {placed, HOOK_LAUNCH, .hook = placed->code->variant.launch};
    device_work work = work_of(&call);
    span_list written = spans_written(placed->c);
    escape_search asked = {written.items, written.count, sample_ns};
    error_text error;
    bool ok =
        enter(placed) &&
        placement_did(placed, target->backend->find_escape(target, &work, &asked, found, &error),
                      &error);
    free(written.items);
    return ok;
}

bool placement_inspect(placement *placed, const inspection *asked) {
    device *target = placed->c->target;
    hook_call call = {placed, HOOK_LAUNCH, .hook = placed->code->variant.launch};
    device_work work = work_of(&call);
    error_text error;
    return !target->backend->inspect ||
           (reset(placed) && enter(placed) &&
            placement_did(placed, target->backend->inspect(target, &work, asked, &error), &error));
}

bool placement_rehearse(placement *placed) {
    device *target = placed->c->target;
    hook_call call = {placed, HOOK_LAUNCH, .hook = placed->code->variant.launch};
    device_work work = work_of(&call);
    error_text error;
    return enter(placed) &&
           placement_did(placed, target->backend->rehearse(target, &work, &error), &error);
}

bool placement_finish(placement *placed) {
    placed->c->is_second_round = !placed->c->is_second_round;
    return run_untimed_hook((hook_call){placed, HOOK_FINISH, .hook = placed->code->variant.finish},
                            &placed->finish_ns) &&
           run_python_hook(placed, HOOK_GATHER);
}

void placement_end(placement *placed) {
    kg_case *c = placed->c;
    if (placed->provoked) /* a graph goes before what it refers to */
        placement_provoke(placed, 0, 0);
    if (placed->created && placed->code->variant.destroy) {
        enter(placed);
        c->hook = HOOK_DESTROY;
        placed->code->variant.destroy(c);
    }
    for (size_t i = 0; c && i < c->buffer_count; i++)
        if (c->buffers[i].span.memory)
            c->target->backend->release(c->target, c->buffers[i].span.memory);
    free(placed->spans);
    free(c);
    *placed = (placement){0};
}
