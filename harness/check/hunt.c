#include "check/hunt.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "check/finding.h"
#include "check/hunter.h"

/* A launch that is too large for another card comes last, so that it hides no wrong result. */
static const round_spec rounds[] = {
    {"tiny shapes", 1.0 / 256, DRAWN, 2, 3},
    {"small shapes", 1.0 / 16, DRAWN, 2, 3},
    {"shapes with delays", 1.0 / 16, DELAYED, 0, 1},
    {"larger shapes", 1, DRAWN, 2, 2},
    {"listed shapes", 1, LISTED, 1, 3},
    {"SM counts", 1.0 / 4, COUNTS, 1, 0},
    {"real models' shapes", 1, MODELS, 1, 3},
    {"provocations left over", 1, LEFT_OVER, 1, 0},
    {"buffers past 2^31 elements", 1, OVERSIZED, 0, 0},
    {"other cards' limits", 1, LIMITS, 1, 0},
};
enum { ROUND_COUNT = KG_COUNT(rounds) };
/* With a budget these come again, by their places above. */
static const size_t repeated_rounds[] = {0, 1, 2, 3};
static const round_spec only_round = {"named cases", 1, LISTED, 2, 0};

enum { DELAYED_LAUNCHES = 8 };
static const double patience = 6;

static void report_failure(hunter *self, failure seen) {
    bool explains = !self->settings->runs_once;
    explanation found =
        explains ? explain(&self->device, seen.space, &self->target->subgroup_sizes, &seen.asked)
                 : (explanation){.smallest = seen.asked};
    check_finding finding = finding_of(&self->device, &found, explains);
    KEPT_ADD(&self->device.results->findings, finding);
    self->settings->found(self->settings->sweep.observer.context, &finding);
    explanation_free(&found);
}

static void take_note(hunter *self, variant_state *state, const result_case *entry) {
    state->was_reached = true;
    state->needs_residency |= entry->excused;
    state->has_failed = case_is_broken(entry);
    if (entry->status != CASE_SKIPPED) {
        state->tried |= entry->provoked;
        hunter_count_cases(self, 1);
    } else if (self->round->kind == OVERSIZED) {
        hunter_leave_out(self,
                         keep_format("%s/%s/%s", entry->problem, entry->backend, entry->variant),
                         entry->reason);
    }
}

static check_case fit(hunter *self, check_case asked) {
    if (self->settings->pins_provocations)
        asked.provoked = self->settings->provocations;
    return runner_fit(&self->device, asked);
}

void hunter_try(hunter *self, const search_space *space, size_t number, check_case asked) {
    variant_state *state = &self->variants[number];
    if (state->has_failed ||
        (state->needs_residency && asked.at.sm.count > self->target->device->sm_count))
        return;
    asked = fit(self, asked);
    /* Whoever spells a case out has come to see it fail. */
    self->device.settings.delayed_launches =
        space->is_spelt_out ? INSISTENT_LAUNCHES : DELAYED_LAUNCHES;
    const result_case *entry = runner_run(&self->device, &asked);
    if (!entry)
        return;
    take_note(self, state, entry);
    if (entry->status == CASE_WRONG || (state->has_failed && self->device.deadline > 0))
        report_failure(self, (failure){space, asked});
    else if (state->has_failed)
        *LIST_ADD(&self->unexplained) = (failure){space, asked};
}

/* Those up to the next change of worker. Gives their end. */
static size_t rehearse_from(hunter *self, size_t first) {
    const due_case *due = self->due.items;
    check_cases cases = {0};
    size_t end = first;
    for (; end < self->due.count && due[end].asked.subgroup_size == due[first].asked.subgroup_size;
         end++)
        if (!self->variants[due[end].number].has_failed && !runner_has_stopped(&self->device))
            *LIST_ADD(&cases) = fit(self, due[end].asked);
    runner_rehearse(&self->device, cases.items, cases.count);
    free(cases.items);
    return end;
}

/* A variant's first point is not rehearsed, so that one which keeps something from one case for the
 * next does so from a case on record. */
void hunter_try_due(hunter *self, const search_space *space) {
    const due_case *due = self->due.items;
    bool rehearses = !self->settings->runs_once && self->round->kind != OVERSIZED;
    bool is_first = self->due.count && !self->variants[due->number].was_reached;
    for (size_t i = 0, end = 0; i < self->due.count; i++) {
        is_first &=
            !memcmp(due[i].asked.at.values, due->asked.at.values, sizeof due->asked.at.values);
        if (rehearses && !is_first && i >= end)
            end = rehearse_from(self, i);
        hunter_try(self, space, due[i].number, due[i].asked);
    }
    self->due.count = 0;
}

/* One of the problem's variants that is still to be searched; or null. */
static const catalog_variant *open_variant(const hunter *self, const catalog_problem *problem) {
    for (size_t i = 0; i < self->target->variants.count; i++)
        if (self->target->variants.items[i]->problem == problem && !self->variants[i].has_failed)
            return self->target->variants.items[i];
    return NULL;
}

static void announce(hunter *self, bool *announced) {
    const hunt_settings *settings = self->settings;
    if (!*announced)
        settings->round_began(settings->sweep.observer.context, self->target->device->id,
                              self->round->name);
    *announced = true;
}

static bool run_round_in(hunter *self, const search_space *space, size_t number, bool *announced,
                         error_text *error) {
    const hunt_settings *settings = self->settings;
    const catalog_variant *variant = open_variant(self, space->problem);
    round_kind kind = self->round->kind;
    if (kind == LEFT_OVER)
        hunter_check_left_over(self, space);
    else if (kind == LIMITS)
        hunter_check_limits(self, space);
    else if (kind == LISTED && (settings->has_suite || settings->runs_once))
        hunter_check_listed(self, space);
    if (!variant || kind == LEFT_OVER || kind == LIMITS || settings->runs_once)
        return true;
    uint64_t stream =
        random_at(random_from_text(space->problem->name) + number, (uint64_t)settings->sweep.seed);
    point_list points = {0};
    bool ok = hunter_find_points(self, space, variant, stream, &points, error);
    if (points.count) {
        announce(self, announced);
        hunter_check_points(self, space, &points, ~stream);
    }
    free(points.items);
    return ok;
}

static bool run_round(hunter *self, size_t number, const round_spec *round, error_text *error) {
    const hunt_settings *settings = self->settings;
    bool is_slow = round->kind != DRAWN || device_is_cpu(self->target->device);
    self->round = round;
    self->device.settings.repeats = round->repeats;
    self->device.settings.timeout_seconds =
        settings->sweep.timeout_seconds * (is_slow && !settings->timeout_is_fixed ? patience : 1);
    bool ok = true;
    bool announced = false;
    for (size_t i = 0; ok && i < settings->spaces->count && !runner_has_stopped(&self->device); i++)
        ok = run_round_in(self, &settings->spaces->items[i], number, &announced, error);
    if (runner_has_stopped(&self->device) && number < ROUND_COUNT)
        hunter_leave_out(self, NULL, "the check ended before that round did");
    return ok;
}

static hunter hunter_of(const hunt_settings *settings, const hunt_target *target,
                        result_set *results) {
    hunter self = {.settings = settings,
                   .target = target,
                   .device = {.settings = settings->sweep,
                              .device = target->device,
                              .results = results,
                              .allowed = settings->provocations},
                   .variants = allocate(target->variants.count, sizeof(variant_state))};

    self.device.settings.finds_launches = !settings->runs_once && cards_like(target->device);
    self.device.settings.observer.case_ended = NULL;
    self.device.settings.observer.trial_began = NULL;
    if (settings->budget_seconds > 0)
        self.device.deadline = clock_seconds() + settings->budget_seconds;
    return self;
}

static bool was_thorough(const hunter *self, error_text *error) {
    const char *id = self->target->device->id;
    if (*self->settings->sweep.stop)
        return FAIL(error, "the check was interrupted");
    if (self->device.device_is_lost)
        return FAIL(error, "the check of %s could not go on", id);
    for (size_t i = 0; i < self->target->variants.count; i++)
        if (!self->variants[i].was_reached && runner_has_stopped(&self->device))
            return FAIL(error, "the budget ended before %s had its turn on %s",
                        self->target->variants.items[i]->id, id);
    return true;
}

static void report_unexplained(hunter *self) {
    FOR_EACH (seen, self->unexplained)
        report_failure(self, *seen);
    if (self->unexplained.count)
        runner_rest(&self->device);
    self->unexplained.count = 0;
}

/* With a budget the drawn rounds come again, for as long as they find new cases to run. Null after
 * the last. */
static const round_spec *round_at(const hunt_settings *settings, size_t number,
                                  size_t last_fruitful) {
    if (settings->runs_once)
        return number ? NULL : &only_round;
    if (number < ROUND_COUNT)
        return &rounds[number];
    bool goes_on = settings->budget_seconds > 0 && number <= last_fruitful + ROUND_COUNT;
    return goes_on ? &rounds[repeated_rounds[number % KG_COUNT(repeated_rounds)]] : NULL;
}

static bool run_rounds(hunter *hunters, size_t count, const result_set *results,
                       error_text *error) {
    bool ok = true;
    size_t last_fruitful = 0;
    const round_spec *round = NULL;
    for (size_t number = 0; ok && (round = round_at(hunters->settings, number, last_fruitful));
         number++) {
        size_t before = results->cases.count;
        for (size_t i = 0; ok && i < count; i++) {
            ok = run_round(&hunters[i], number, round, error);
            if (count > 1) /* the next may be the same card */
                runner_rest(&hunters[i].device);
        }
        for (size_t i = 0; i < count; i++)
            report_unexplained(&hunters[i]);
        last_fruitful = results->cases.count > before ? number : last_fruitful;
    }
    return ok;
}

hunt_end hunt(const hunt_settings *settings, const hunt_target *targets, size_t count,
              result_set *results, error_text *error) {
    hunter *hunters = allocate(count, sizeof *hunters);
    KEPT_BEGIN(&results->findings);
    for (size_t i = 0; i < count; i++)
        hunters[i] = hunter_of(settings, &targets[i], results);
    hunt_end end = run_rounds(hunters, count, results, error) ? HUNT_DONE : HUNT_FAILED;
    for (size_t i = 0; i < count; i++) {
        if (end == HUNT_DONE && !was_thorough(&hunters[i], error))
            end = HUNT_CUT_SHORT;
        hunter_report_coverage(&hunters[i]);
        runner_free(&hunters[i].device);
        index_free(&hunters[i].seen);
        free(hunters[i].coverage.items);
        free(hunters[i].variants);
        free(hunters[i].due.items);
        free(hunters[i].unexplained.items);
    }
    free(hunters);
    return end;
}
