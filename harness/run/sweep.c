#include "run/sweep.h"

#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "run/context.h"
#include "run/lane.h"

enum { POLL_MILLISECONDS = 50 };

static bool card_is_ours(const lane *lanes, size_t count, const lane *self) {
    for (size_t i = 0; i < count; i++)
        if (&lanes[i] != self && lanes[i].worker.pid &&
            text_equal(lanes[i].lock.path, self->lock.path))
            return true;
    return false;
}

static void report_progress(const sweep_observer *observer, const lane *lanes, size_t count) {
    size_t done = 0;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t cases = lanes[i].part->cases.cases.count;
        size_t all = cases * (size_t)lanes[i].trials;
        total += all;
        done +=
            lane_is_active(&lanes[i]) ? cases * (size_t)lanes[i].trial + lanes[i].position : all;
    }
    observer->progress(observer->context, done, total);
}

/* A lane that ends a trial gives the card up until the next turn, so lanes on one card alternate.
 */
static bool take_turn(lane *lanes, size_t count, struct pollfd *waiting) {
    bool active = false;
    bool freed_a_card = false;
    for (size_t i = 0; i < count; i++) {
        bool had_worker = lanes[i].worker.pid != 0;
        lane_advance(&lanes[i], card_is_ours(lanes, count, &lanes[i]));
        active |= lane_is_active(&lanes[i]);
        freed_a_card |= had_worker && !lanes[i].worker.pid;
        waiting[i] = (struct pollfd){
            lane_is_listening(&lanes[i]) ? lanes[i].worker.link.descriptor : -1, POLLIN, 0};
    }
    if (active && !freed_a_card)
        poll(waiting, count, POLL_MILLISECONDS);
    return active;
}

typedef struct {
    lane *lanes;
    size_t count;
} lane_set;

static bool restore_entry(void *context, const cJSON *entry) {
    const lane_set *all = context;
    for (size_t i = 0; i < all->count; i++)
        if (text_equal(json_string(entry, "device", NULL),
                       json_string(all->lanes[i].part->device, "id", "")))
            return lane_restore(&all->lanes[i], entry);
    return false;
}

static void resume(sweep_journal *journal, lane_set all, cJSON *context) {
    sweep_journal_replay(journal, restore_entry, &all);
    for (size_t i = 0; i < all.count; i++)
        lane_skip_restored(&all.lanes[i]);
    if (journal->entries)
        json_set_number(context, "resumed_trials", (double)journal->entries);
}

bool sweep_run(const sweep_settings *settings, const sweep_parts *parts, result_set *results) {
    double start = clock_seconds();
    lane *lanes = allocate(parts->count, sizeof *lanes);
    struct pollfd *waiting = allocate(parts->count, sizeof *waiting);
    for (size_t i = 0; i < parts->count; i++)
        lane_begin(&lanes[i], settings, &parts->items[i]);
    if (settings->journal)
        resume(settings->journal, (lane_set){lanes, parts->count}, result_context(results));
    while (!*settings->stop && take_turn(lanes, parts->count, waiting))
        report_progress(&settings->observer, lanes, parts->count);

    bool complete = true;
    double setup_seconds = 0;
    double verify_seconds = 0;
    for (size_t i = 0; i < parts->count; i++) {
        complete &= lanes[i].state == LANE_DONE;
        setup_seconds += lanes[i].setup_seconds;
        verify_seconds += lanes[i].verify_seconds;
        lane_end(&lanes[i], results);
    }
    cJSON *context = result_context(results);
    json_set(context, "interrupted", cJSON_CreateBool(!complete));
    context_set_seconds(context, clock_seconds() - start, setup_seconds, verify_seconds);
    free(waiting);
    free(lanes);
    return complete;
}

plan sweep_wanted_cases(const sweep_part *part, const trial_order *order) {
    plan wanted = {0};
    for (size_t i = 0; i < part->cases.cases.count; i++) {
        const planned_case *planned = &part->cases.cases.items[i];
        if (follow_up_wants(order, json_string(part->device, "id", ""), planned->id))
            plan_add(&wanted, planned->variant, &planned->at);
    }
    return wanted;
}

void sweep_parts_free(sweep_parts *parts) {
    for (size_t i = 0; i < parts->count; i++)
        plan_free(&parts->items[i].cases);
    free(parts->items);
    *parts = (sweep_parts){0};
}
