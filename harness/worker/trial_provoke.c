/* The launches that `check` adds to a trial: with delays, on new inputs, and from a graph. */
#include "base/clock.h"
#include "base/random.h"
#include "worker/parent.h"
#include "worker/trial.h"

/* Puts the worker's other inputs for the point where the present ones lie. Only `prepare` has a
 * right to keep something of the old ones, so scratch is left as it is where there is none. */
bool trial_change_inputs(trial *state) {
    worker_state *worker = state->worker;
    double start = clock_seconds();
    host_point *from = state->checks.point;
    host_point *to = state->checks.point =
        from == &worker->point ? &worker->redrawn : &worker->point;
    uint64_t seed = to == &worker->point ? (uint64_t)worker->asked.seed
                                         : random_at((uint64_t)worker->asked.seed, 0);
    bool ok = inputs_describe(to, from->c->problem, state->request->values, seed) &&
              inputs_generate(to, from) && placement_change_inputs(&state->placed, to->c);
    state->reply.setup_seconds += clock_seconds() - start;
    return ok && (state->code->variant.prepare ? trial_arm(state)
                                               : placement_poison(&state->placed, USE_OUTPUT));
}

/* The trial's own digest and summary stay those of the first inputs. */
bool trial_verify_new_inputs(trial *state, failure_moment when) {
    verifier first = state->checks;
    state->checks.passed = 0;
    state->checks.summary = (case_verification){0};
    bool ok = trial_verify(state, when);
    state->checks.passed = first.passed;
    state->checks.summary = first.summary;
    return ok;
}

bool trial_provoke(trial *state, provocation_set allowed) {
    const trial_request *request = state->request;
    return placement_provoke(&state->placed, request->provocations & allowed,
                             random_at(request->provocation_seed, state->provocation_count++));
}

/* Notes why, in the reply. */
static bool was_refused(trial *state, provocation which) {
    device *target = state->worker->target;
    const char *why = provokes(state->placed.provoked, which) && target->backend->was_refused
                          ? target->backend->was_refused(target, which)
                          : NULL;
    if (why)
        map_set(&state->reply.unprovoked, provocation_names[which], scalar_text(why));
    return why;
}

/* A race may show in one launch of a dozen. Where they are slow, a quarter of them have to do. */
static bool launch_with_delays(trial *state) {
    const double seconds_each = 0.01;
    int most = state->request->delayed_launches;
    double deadline = clock_seconds() + most * seconds_each;
    for (int i = 0; i < most && (4 * i < most || clock_seconds() < deadline); i++) {
        if (!trial_provoke(state, LAUNCH_PROVOCATIONS) || !trial_arm(state))
            return false;
        parent_step(STEP_VARIANT, "being launched with delays");
        if (!placement_launch(&state->placed) || !trial_verify(state, AFTER_REPEATED_LAUNCHES))
            return false;
    }
    return true;
}

static bool launch_on_new_inputs(trial *state, failure_moment when) {
    if (!trial_change_inputs(state))
        return false;
    parent_step(STEP_VARIANT, "being launched on new inputs");
    return placement_launch(&state->placed) && trial_verify_new_inputs(state, when);
}

static bool capture_and_replay(trial *state) {
    if (!trial_arm(state) || !trial_provoke(state, UNMAPPED_PROVOCATIONS | just(PROVOKE_GRAPH)))
        return false;
    parent_step(STEP_VARIANT, "being captured in a graph");
    return placement_launch(&state->placed) &&
           (was_refused(state, PROVOKE_GRAPH) || launch_on_new_inputs(state, AFTER_REPLAY)) &&
           trial_provoke(state, LAUNCH_PROVOCATIONS);
}

bool trial_provoke_further(trial *state) {
    provocation_set asked = state->request->provocations;
    for (provocation which = 0; which < PROVOCATION_COUNT; which++)
        was_refused(state, which); /* some of its kernels may still take it */
    return (!provokes(asked, PROVOKE_DELAYS) || launch_with_delays(state)) &&
           (!provokes(asked, PROVOKE_NEW_INPUTS) ||
            launch_on_new_inputs(state, AFTER_INPUTS_CHANGED)) &&
           (!provokes(asked, PROVOKE_GRAPH) || capture_and_replay(state));
}
