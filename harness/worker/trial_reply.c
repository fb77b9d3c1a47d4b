/* What a trial tells the parent. */
#include <stdlib.h>

#include "device/code_digest.h"
#include "device/kernel_code.h"
#include "worker/binding.h"
#include "worker/parent.h"
#include "worker/trial.h"

enum { MAX_LAUNCHES_KEPT = 16 };

void trial_report_conditions(trial *state) {
    card_conditions *conditions = &state->reply.conditions;
    if (state->worker->card)
        *conditions = telemetry_read(state->worker->card);
    if (conditions->other_processes.value > 0 && state->request->in_turns)
        conditions->other_processes.value--; /* one is the other side's worker */
    if (state->unsteady)
        texts_add(&conditions->throttling, "unsteady-clock");
}

/* A library has other kernels for another card, and a plug-in with no code for it never gets there.
 */
static bool would_be_launched(const trial *state, const launch_list *launches, size_t position,
                              int compute_capability, launch_info *launch) {
    *launch = launches->items[position];
    if (state->worker->target->backend != &cuda_backend)
        return true;
    return state->code->python
               ? binding_would_launch(launches, position, compute_capability, launch)
               : kernel_code_serves(state->request->inspected_plugin, launch->name,
                                    compute_capability);
}

/* Only of the plug-in's own kernels, since nobody expects a library's to be judged. */
static void note_lack_of_code(trial *state, const launch_info *launch, const char *misfit) {
    if (!state->code->python && !map_text(state->reply.unprovoked, UNJUDGED_LIMITS, NULL) &&
        kernel_code_serves(state->request->inspected_plugin, launch->name,
                           state->worker->target->info.compute_capability))
        map_set(&state->reply.unprovoked, UNJUDGED_LIMITS,
                scalar_text(keep_format("%s, but the plug-in has no code for that card", misfit)));
}

static void judge_launches(trial *state, const launch_list *launches) {
    for (card_set left = state->request->sm.cards; left && !state->request->only_inspects;) {
        card_limits limits = cards_limits(cards_take(&left), &state->worker->target->info);
        for (size_t i = 0; i < launches->count; i++) {
            launch_info launch;
            error_text why;
            /* Searching a plug-in is slow, and what Triton needs may grow with the other card. */
            if (!state->code->python && launch_fits(&launches->items[i], &limits, &why))
                continue;
            if (!would_be_launched(state, launches, i, limits.compute_capability, &launch)) {
                note_lack_of_code(state, &launch, why.text);
            } else if (!launch_fits(&launch, &limits, &why)) {
                state->checks.failure =
                    (wrong_result){.facts = {.kind = FAILURE_LIMIT}, .text = keep_text(why.text)};
                return;
            }
        }
    }
}

/* `check` runs a case again, in a fresh process, for each card that a launch would not fit. A
 * framework's own launches are no reason for that. */
static void keep_own_launches(const trial *state, launch_list *launches) {
    launch_list own = {0};
    int compute_capability = state->worker->target->info.compute_capability;
    for (size_t i = 0; i < launches->count; i++)
        if (would_be_launched(state, launches, i, compute_capability, &(launch_info){0}))
            *LIST_ADD(&own) = launches->items[i];
    free(launches->items);
    *launches = own;
}

static bool find_launches(trial *state, const inspection *asked) {
    const trial_request *request = state->request;
    error_text error;
    if (!placement_inspect(&state->placed, asked))
        return false;
    if (!state->code->python)
        return true;
    if (request->inspects_untimed && !request->sm.cards)
        keep_own_launches(state, asked->launches);
    return !asked->directory ||
           placement_did(&state->placed, binding_dump(asked->directory, asked->launches, &error),
                         &error);
}

/* A dump lists every launch, and a result the first few. */
void trial_report_launches(trial *state) {
    trial_reply *reply = &state->reply;
    launch_list launches = {0};
    inspection asked = {&launches,
                        state->request->dump_directory,
                        state->request->inspected_plugin,
                        state->method.synchronises,
                        &reply->code,
                        state->code->python != NULL};
    parent_step(STEP_VARIANT, "being inspected");
    if (find_launches(state, &asked) && launches.count) {
        judge_launches(state, &launches);
        reply->launch_count = (int)launches.count;
        if (!asked.directory && launches.count > MAX_LAUNCHES_KEPT)
            launches.count = MAX_LAUNCHES_KEPT;
        KEPT_COPY(&reply->launches, launches);
    }
    free(launches.items);
    error_text ignored; /* the case's code is then unknown */
    if (reply->samples.count && !reply->code)
        code_digest_add_plugin(&reply->code, asked.plugin, state->code->variant.name, &ignored);
    if (reply->code && state->code->python)
        binding_add_code(&reply->code);
}

void trial_report_outcome(trial *state) {
    trial_reply *reply = &state->reply;
    const kg_case *host = state->checks.point->c;
    const kg_case *c = state->placed.c && state->placed.c->status != KG_OK ? state->placed.c : host;
    const wrong_result *wrong = &state->checks.failure;
    if (wrong->text) {
        reply->status = CASE_WRONG;
        reply->reason = wrong->facts.when ? keep_format("%s (%s)", wrong->text,
                                                        failure_moment_names[wrong->facts.when])
                                          : wrong->text;
        reply->failure = wrong->facts;
        reply->signs = wrong->signs;
    } else if (c->status != KG_OK) {
        reply->status = c->status == KG_SKIPPED ? CASE_SKIPPED : CASE_CRASHED;
        reply->reason = keep_text(c->reason.text);
        reply->signs = signs_of_crash(reply->reason);
        binding_explain(reply);
    }
    if (host->ranks > 1)
        reply->ranks = (case_ranks){host->ranks, .placement = state->request->cards == host->ranks
                                                                  ? RANKS_HAVE_A_CARD_EACH
                                                                  : RANKS_SHARE_A_DEVICE};
    reply->verification = state->checks.summary;
    reply->digest = state->checks.passed;
    reply->synchronises = state->method.synchronises;
}
