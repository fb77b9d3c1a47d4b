#include "check/runner.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "device/device.h"

bool runner_has_stopped(const runner *self) {
    return *self->settings.stop || self->device_is_lost ||
           (self->deadline > 0 && clock_seconds() > self->deadline);
}

void runner_rest(runner *self) {
    if (self->has_queue)
        queue_end(&self->queue, NULL);
    self->has_queue = false;
    self->worker++;
}

/* A device is opened for delays or for CUPTI, and never both. */
static provocation_set offer_for(const runner *self, provocation_set provoked) {
    return self->allowed & (provoked | ~just(PROVOKE_DELAYS));
}

/* With no variant, it only opens the device. */
static void run_queue(runner *self, const check_case *asked) {
    provocation_set offered = offer_for(self, asked->provoked);
    if (asked->subgroup_size != self->part.subgroup_size || offered != self->part.offered)
        runner_rest(self);
    plan_free(&self->part.cases);
    self->part = (sweep_part){.device = self->device,
                              .timer = TIMER_NONE,
                              .cache = CACHE_HOT,
                              .subgroup_size = asked->subgroup_size,
                              .offered = offered,
                              .provoked = asked->provoked};
    for (size_t i = 0; i < asked->earlier_count; i++)
        KEPT_ADD(&self->part.after,
                 keep_taken(point_id(&asked->earlier[i].at, asked->earlier[i].variant->id)));
    if (asked->variant)
        plan_add(&self->part.cases, asked->variant, &asked->at);
    if (self->has_queue)
        queue_continue(&self->queue, &self->part);
    else
        queue_begin(&self->queue, &self->settings, &self->part);
    self->has_queue = self->queue.stays = true;
    queues_run(&self->queue, 1);
    self->device_is_lost = self->queue.state == QUEUE_STOPPED;
}

/* Appends the case to `results`, unless a signal comes first. */
static void run_case(runner *self, const check_case *asked, result_set *results) {
    result_set unwanted = {0};
    if (asked->earlier_count)
        runner_rest(self);
    for (size_t i = 0; i < asked->earlier_count && !runner_has_stopped(self); i++) {
        const check_case *before = &asked->earlier[i];
        run_queue(self, &(check_case){before->variant, before->at, asked->subgroup_size,
                                      .provoked = asked->provoked});
        queue_collect(&self->queue, &unwanted);
    }
    result_free(&unwanted);
    if (asked->earlier_count && runner_has_stopped(self))
        return;
    run_queue(self, asked);
    queue_collect(&self->queue, results);
}

check_case runner_fit(runner *self, check_case asked) {
    asked.provoked &= self->allowed;
    if (variant_is_python(asked.variant) && asked.at.sm.count) /* which takes CUPTI */
        asked.provoked &= ~just(PROVOKE_DELAYS);
    if (asked.provoked & ~self->asked_for && !runner_has_stopped(self)) {
        run_case(self,
                 &(check_case){.subgroup_size = asked.subgroup_size, .provoked = asked.provoked},
                 self->results);
        self->asked_for |= self->part.offered;
        self->impossible |= self->part.offered & ~self->queue.granted;
        map_set_all(&self->obstacles, self->queue.obstacles);
    }
    asked.provoked &= ~self->impossible;
    return asked;
}

void runner_rehearse(runner *self, const check_case *cases, size_t count) {
    result_set unwanted = {0};
    bool goes_on = backend_named(self->device->backend)->rehearse;
    self->settings.only_rehearses = true;
    for (size_t i = 0; goes_on && i < count && !runner_has_stopped(self); i++) {
        self->settings.compiles_rehearsed = i + 1 == count;
        run_case(self, &cases[i], &unwanted);
        goes_on = unwanted.cases.count > i && !case_is_broken(&unwanted.cases.items[i]);
        self->worker += !goes_on;
    }
    self->settings.only_rehearses = self->settings.compiles_rehearsed = false;
    result_free(&unwanted);
}

bool runner_sizes(runner *self, const point *points, size_t count, point_sizes *sizes,
                  error_text *error) {
    worker_request request = {REQUEST_SIZES, .trial = {.problem = points->problem->name}};
    texts_add(&request.trial.plugins, points->problem->plugin);
    for (size_t i = 0; i < count; i++)
        KEPT_ADD(&request.points, point_values(&points[i]));
    worker_message answer = {0};
    run_case(
        self,
        &(check_case){.subgroup_size = self->part.subgroup_size, .provoked = self->part.provoked},
        self->results);
    bool ok = runner_has_stopped(self) || queue_ask(&self->queue, &request, &answer, error) ||
              *self->settings.stop;
    *sizes = answer.sizes;
    return ok || FAIL_IN(error, "describing points of %s", points->problem->name);
}

static char *key_of(const check_case *asked) {
    char *id = point_id(&asked->at, asked->variant->id);
    char *key = text_format("%s %d %u %" PRIx64 " %zu", id, asked->subgroup_size, asked->provoked,
                            asked->at.sm.cards, asked->earlier_count);
    free(id);
    return key;
}

const logged_case *runner_find(const runner *self, const check_case *asked) {
    char *key = key_of(asked);
    size_t position = 0;
    bool known = index_find(&self->positions, key, &position);
    free(key);
    return known ? &self->log.items[position] : NULL;
}

static void run_and_log(runner *self, const check_case *asked) {
    size_t position = self->results->cases.count;
    run_case(self, asked, self->results);
    if (position == self->results->cases.count)
        return;
    char *key = key_of(asked);
    index_add(&self->positions, key, self->log.count);
    free(key);
    *LIST_ADD(&self->log) = (logged_case){*asked, position, self->worker};
    const result_case *entry = &self->results->cases.items[position];
    self->worker +=
        entry->excused || entry->status == CASE_CRASHED || entry->status == CASE_TIMEOUT;
}

const result_case *runner_run(runner *self, const check_case *asked) {
    if (!runner_find(self, asked) && !runner_has_stopped(self))
        run_and_log(self, asked);
    const logged_case *known = runner_find(self, asked);
    return known ? runner_result(self, known) : NULL;
}

bool runner_sees_it_vary(runner *self, const check_case *asked) {
    const result_case *before = runner_run(self, asked);
    result_set again = {0};
    if (before && !runner_has_stopped(self))
        run_case(self, asked, &again);
    bool varies = before && again.cases.count && !self->device_is_lost &&
                  !text_equal(before->reason, again.cases.items[0].reason);
    result_free(&again);
    return varies;
}

static bool is_right_again(runner *self, const check_case *asked, bool with_zeros, int repeats) {
    result_set again = {0};
    int usual_repeats = self->settings.repeats;
    self->settings.zeroes_scratch = with_zeros;
    self->settings.repeats = repeats;
    if (!runner_has_stopped(self))
        run_case(self, asked, &again);
    self->settings.zeroes_scratch = false;
    self->settings.repeats = usual_repeats;
    bool right = result_count(&again, CASE_OK) > 0;
    result_free(&again);
    return right;
}

/* A kernel that needs zeros seldom leaves them, so its first launch alone may be what they mend. */
bool runner_sees_it_right_with_zeros(runner *self, const check_case *asked) {
    return is_right_again(self, asked, true, 0) &&
           (!is_right_again(self, asked, false, 0) ||
            is_right_again(self, asked, true, self->settings.repeats)) &&
           !runner_has_stopped(self);
}

const char *runner_sees_it_fail_afresh(runner *self, const check_case *asked) {
    result_set again = {0};
    runner_rest(self);
    if (!runner_has_stopped(self))
        run_case(self, asked, &again);
    const char *reason =
        again.cases.count && case_is_broken(again.cases.items) ? again.cases.items->reason : NULL;
    result_free(&again);
    return reason;
}

void runner_free(runner *self) {
    runner_rest(self);
    plan_free(&self->part.cases);
    index_free(&self->positions);
    free(self->log.items);
}
