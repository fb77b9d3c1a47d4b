#include "worker/trial.h"

#include "base/clock.h"
#include "base/random.h"
#include "worker/binding.h"
#include "worker/parent.h"
#include "worker/slowdown.h"

enum { MAX_ATTEMPTS = 3 };

static bool take_samples(void *context, size_t count, double *nanoseconds) {
    trial *state = context;
    parent_step(STEP_VARIANT, "being timed");
    return placement_sample(&state->placed, &state->method, count, nanoseconds);
}

/* Poisoning and verifying are the harness's cost, apart from the measurement's. */
bool trial_arm(trial *state) {
    double start = clock_seconds();
    parent_step(STEP_VARIANT, "preparing");
    bool ok = placement_arm(&state->placed);
    state->reply.verify_seconds += clock_seconds() - start;
    return ok;
}

bool trial_verify(trial *state, failure_moment when) {
    double start = clock_seconds();
    parent_step(STEP_VARIANT, "finishing");
    bool ok = verify_round(&state->checks, &state->placed);
    if (state->checks.failure.text)
        state->checks.failure.facts.when = when;
    state->reply.verify_seconds += clock_seconds() - start;
    return ok;
}

/* The parent hears of the mode at once, as the variant may never return. */
static bool arrange(trial *state) {
    sm_setting sm = state->request->sm;
    bool ok = placement_arrange(&state->placed, state->request->cards, &sm);
    if (sm.count)
        parent_tell(&(worker_message){MESSAGE_SM, .sm = sm});
    return ok;
}

static void begin_first_launch(void) {
    parent_step(STEP_VARIANT, "in its first launch");
}

static bool compile(trial *state) {
    if (!state->code->python)
        return true;
    parent_step(STEP_COMPILER, "compiling, or in its first call");
    binding_begin_warm_up(state->request->autotuned);
    bool ok = placement_warm_up(&state->placed, begin_first_launch);
    if (binding_choices().count)
        parent_tell(&(worker_message){MESSAGE_AUTOTUNED, .autotuned = binding_choices()});
    return ok;
}

static bool set_up(trial *state) {
    worker_state *worker = state->worker;
    double start = clock_seconds();
    parent_step(STEP_VARIANT, "planning");
    placement_begin(&state->placed, worker->point.c, state->code, state->request->values,
                    worker->target);
    state->placed.zeroes_scratch = state->request->zeroes_scratch;
    placement_make_views(&state->placed, state->request->provocations);
    bool ok = arrange(state) && trial_provoke(state, UNMAPPED_PROVOCATIONS) &&
              placement_plan(&state->placed) && inputs_generate(&worker->point, &worker->redrawn);
    if (ok)
        parent_step(STEP_VARIANT, "being set up");
    double placing_start = clock_seconds();
    ok = ok && placement_create(&state->placed) && compile(state) &&
         trial_provoke(state, LAUNCH_PROVOCATIONS);
    state->placing_seconds = clock_seconds() - placing_start;
    state->reply.setup_seconds += clock_seconds() - start;
    return ok;
}

static void tear_down(trial *state) {
    double start = clock_seconds();
    parent_step(STEP_VARIANT, "being destroyed");
    placement_end(&state->placed);
    state->reply.setup_seconds += clock_seconds() - start;
}

/* What was timed in the old place is verified there. The first launch in the new one has no latch,
 * since it may load what `create` has built. */
static bool move_buffers(trial *state) {
    double start = clock_seconds();
    if (!trial_verify(state, AFTER_REPEATED_LAUNCHES))
        return false;
    tear_down(state);
    if (!set_up(state) || !trial_arm(state))
        return false;
    begin_first_launch();
    bool ok = placement_launch(&state->placed);
    state->placing_seconds = clock_seconds() - start;
    return ok;
}

static bool spin(void *context, uint32_t steps, double *nanoseconds) {
    worker_state *worker = context;
    return worker->target->backend->spin(worker->target, steps, nanoseconds, &worker->pace_error);
}

bool worker_begin_pacing(worker_state *worker, double best_ns) {
    bool changed = false;
    if (!worker->target->backend->spin)
        return true;
    worker->pace =
        (pacer){.spin = spin, .now = clock_seconds, .context = worker, .best_ns = best_ns};
    return pace_restore(&worker->pace, &changed);
}

bool trial_restore_clock(trial *state, bool *changed) {
    worker_state *worker = state->worker;
    if (!worker->pace.spin)
        return true;
    parent_step(STEP_HARNESS, "bringing the clock up");
    if (!pace_restore(&worker->pace, changed))
        kg_fail(state->placed.c, "%s", worker->pace_error.text);
    return state->placed.c->status == KG_OK;
}

static bool rest(void *context, double seconds) {
    trial *state = context;
    parent_step(STEP_HARNESS, "resting the card");
    if (!pace_rest(&state->worker->pace, seconds))
        kg_fail(state->placed.c, "%s", state->worker->pace_error.text);
    return state->placed.c->status == KG_OK;
}

static bool add_slowdown(trial *state) {
    slowdown wanted = state->request->slowdown;
    return !wanted.is_added || slowdown_fit(&state->sampler, wanted, &state->method.slowdown_steps);
}

/* A new round opens after the warm-up, so the second verification sees timed launches alone. */
static bool warm_up(trial *state) {
    const worker_state *worker = state->worker;
    state->sampler = (measurement){.take = take_samples,
                                   .rest = device_is_cpu(&worker->target->info) ? NULL : rest,
                                   .now = clock_seconds,
                                   .context = state,
                                   .budget_seconds = worker->asked.budget_ms / 1000,
                                   .precision = worker->asked.precision};
    return measure_warm_up(&state->sampler) && add_slowdown(state) && trial_arm(state);
}

static bool measure_whole(trial *state) {
    return warm_up(state) && measure_samples(&state->sampler, &state->reply.samples);
}

static bool measure_part(trial *state) {
    return measure_slice(&state->sampler, &state->reply.samples);
}

/* Samples count only if the clock was up both before and after them. */
static bool at_full_speed(trial *state, bool (*measure)(trial *state)) {
    size_t kept = state->reply.samples.count;
    bool changed = false;
    if (!trial_restore_clock(state, &changed))
        return false;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && (attempt == 0 || changed); attempt++) {
        state->reply.samples.count = kept;
        if (!measure(state) || !trial_restore_clock(state, &changed))
            return false;
    }
    state->unsteady |= changed;
    return true;
}

/* Until the parent says that the device is ours. False once the turns are over. */
static bool pause_for_turn(const trial *state, bool *moves) {
    parent_tell(&(worker_message){MESSAGE_PAUSE, .placing_seconds = state->placing_seconds});
    worker_request answer;
    if (!parent_request(&answer))
        parent_abandon("its sweep ended");
    *moves = answer.turn == TURN_MOVE;
    return answer.turn != TURN_END;
}

/* The last pause keeps this side's verification out of the other side's last slice. */
static bool measure_in_turns(trial *state) {
    bool moves = false;
    for (size_t turn = 0; pause_for_turn(state, &moves); turn++)
        if ((moves && !move_buffers(state)) || !at_full_speed(state, turn ? measure_part : warm_up))
            return false;
    return true;
}

static bool time_launches(trial *state) {
    if (!(state->request->in_turns ? measure_in_turns(state) : at_full_speed(state, measure_whole)))
        return false;
    trial_report_conditions(state);
    /* A kernel that works only once after `prepare` has left a right result all along. */
    double unused = 0;
    return placement_poison(&state->placed, USE_OUTPUT) && take_samples(state, 1, &unused) &&
           trial_verify(state, AFTER_REPEATED_LAUNCHES);
}

static bool is_timed(const trial *state) {
    return !text_equal(state->worker->target->timer, TIMER_NONE);
}

/* A race shows in only some launches, and state that is not reset only in a round's second. */
static bool repeat_launches(trial *state) {
    int rounds = state->request->repeats;
    if (!rounds && !is_timed(state) && placement_has_two_poisons(&state->placed))
        rounds = 1;
    for (int round = 0; round < rounds; round++) {
        if (!trial_arm(state))
            return false;
        parent_step(STEP_VARIANT, "being launched again");
        if (!placement_launch(&state->placed) || !placement_poison(&state->placed, USE_OUTPUT) ||
            !placement_launch_disturbed(
                &state->placed, random_at((uint64_t)state->worker->asked.seed, (uint64_t)round)) ||
            !trial_verify(state, AFTER_REPEATED_LAUNCHES))
            return false;
    }
    return true;
}

static bool verify_and_time(trial *state) {
    begin_first_launch();
    return placement_launch(&state->placed) && trial_verify(state, AFTER_FIRST_LAUNCH) &&
           repeat_launches(state) && trial_provoke_further(state) &&
           (!is_timed(state) ||
            (time_launches(state) && (!state->request->audits || trial_audit(state))));
}

/* The launches that are described are the variant's own, with nothing added to provoke it. */
static bool is_to_be_inspected(trial *state) {
    const trial_request *request = state->request;
    return request->inspected_plugin &&
           (is_timed(state) || request->only_inspects || request->inspects_untimed) &&
           trial_provoke(state, 0);
}

/* The work is told at once, since `check` goes by the size of a case that crashed too. */
static void run_steps(trial *state) {
    case_work work = state->checks.point->c->work;
    parent_tell(&(worker_message){MESSAGE_WORK, .work = work, .buffer_bytes = work.buffer_bytes});
    if (!set_up(state) || !trial_arm(state))
        return;
    if (state->request->only_rehearses)
        placement_rehearse(&state->placed);
    else if ((state->request->only_inspects || verify_and_time(state)) && is_to_be_inspected(state))
        trial_report_launches(state);
}

/* Before a Python plug-in is loaded, which may ask at once. */
static bool report_sm_count(device *target, const trial_request *request, error_text *error) {
    return !request->reports_sm_count || binding_pretend(target, request->sm, error) ||
           FAIL_IN(error, "a framework cannot be told another SM count");
}

trial_reply trial_run(worker_state *worker, const trial_request *request) {
    error_text why;
    if (!report_sm_count(worker->target, request, &why))
        return (trial_reply){CASE_SKIPPED, .reason = keep_text(why.text)};
    const kg_problem *problem = inputs_load_problem(request);
    const registered_variant *code =
        registry_variant(request->problem, request->backend, request->variant);
    if (!code)
        parent_abandon("its plug-in changed during the sweep");
    trial state = {.worker = worker,
                   .request = request,
                   .code = code,
                   .checks = {.point = &worker->point,
                              .source = {worker->asked.reference, worker->target,
                                         registry_variant(request->problem, request->backend,
                                                          request->reference_variant)},
                              .passed = request->digest},
                   .method = {.cold = worker->asked.cache == CACHE_COLD,
                              .synchronises = request->synchronises}};
    if (inputs_describe(&worker->point, problem, request->values, (uint64_t)worker->asked.seed))
        run_steps(&state);
    trial_report_outcome(&state);
    if (state.reply.status != CASE_CRASHED)
        tear_down(&state);
    if (request->compiles_rehearsed) {
        parent_step(STEP_HARNESS, "compiling shaders");
        worker->target->backend->compile_rehearsed(worker->target);
    }
    return state.reply;
}
