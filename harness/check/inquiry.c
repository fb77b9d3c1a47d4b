#include "check/inquiry.h"

#include <stdlib.h>

enum { MOST_PASSES = 4 };

double bytes_of(const result_case *entry) {
    return entry->work.bytes > 0 ? entry->work.bytes : entry->work.buffer_bytes;
}

int effort_of(const result_case *entry) {
    if (entry->status == CASE_TIMEOUT || entry->excused)
        return EFFORT_OF_TIMEOUT;
    if (bytes_of(entry) > LARGE_CASE_BYTES)
        return EFFORT_OF_LARGE_CASE;
    if (entry->status == CASE_CRASHED)
        return EFFORT_OF_CRASH;
    return provokes(entry->provoked, PROVOKE_DELAYS) ? EFFORT_OF_DELAYS : 1;
}

bool counts_are_dear(const inquiry *state) {
    return !device_is_cpu(state->device->device) &&
           (state->status == CASE_CRASHED || variant_is_python(state->found.smallest.variant));
}

answer inquire(inquiry *state, check_case asked) {
    if (state->effort_left <= 0 || !space_has_case(state->space, asked.variant, &asked.at))
        return TELLS_NOTHING;
    if (runner_fit(state->device, asked).provoked != asked.provoked)
        return TELLS_NOTHING;
    size_t before = state->device->results->cases.count;
    const result_case *entry = runner_run(state->device, &asked);
    if (!entry)
        return TELLS_NOTHING;
    if (state->device->results->cases.count > before) {
        bool restarts = variant_is_python(asked.variant) && asked.at.sm.count != state->last_count;
        state->effort_left -= effort_of(entry);
        if (restarts || entry->status == CASE_CRASHED)
            state->effort_left -= counts_are_dear(state) ? EFFORT_OF_NEW_CONTEXT
                                  : restarts             ? EFFORT_OF_NEW_WORKER
                                                         : 0;
        state->last_count = asked.at.sm.count;
    }
    if (entry->status == CASE_OK)
        return IS_RIGHT;
    return entry->status == state->status ? FAILS_ALIKE : TELLS_NOTHING;
}

check_case with_count(check_case from, int64_t count) {
    from.at.sm.count = (int)count;
    from.at.sm.cards = 0;
    return from;
}

/* Moves the smallest case to that value, if the failure stays as it is there. */
static bool try_value(inquiry *state, size_t axis, int64_t value) {
    explanation *found = &state->found;
    check_case moved = found->smallest;
    moved.at.values[axis] = value;
    answer there = inquire(state, moved);
    if (there == IS_RIGHT) {
        found->is_right_with[axis] = true;
        found->right_with[axis] = value;
    }
    if (there != FAILS_ALIKE || (state->right_count >= 0 &&
                                 inquire(state, with_count(moved, state->right_count)) != IS_RIGHT))
        return false;
    found->smallest = moved;
    return true;
}

static value_list steps_up_to(const inquiry *state, size_t position, int64_t limit) {
    const kg_axis *axis = &state->space->problem->axes[position];
    const value_list *pinned = &state->space->pinned[position];
    value_list steps = {0};
    for (size_t i = 0; i < pinned->count && pinned->items[i] < limit; i++)
        *LIST_ADD(&steps) = pinned->items[i];
    if (!pinned->count && axis->min < limit)
        *LIST_ADD(&steps) = axis->min;
    for (int64_t power = 1; !pinned->count && power < limit; power *= 2)
        if (power > axis->min)
            *LIST_ADD(&steps) = power;
    return steps;
}

/* Small cases are cheap, so this climbs from the bottom, and then closes in on the edge. A failure
 * that needs a ragged length shows just above a step and at none of them. */
static void shrink_size(inquiry *state, size_t axis) {
    const int64_t *value = &state->found.smallest.at.values[axis];
    value_list steps = steps_up_to(state, axis, *value);
    int64_t below = *value;
    for (size_t i = 0; i < steps.count && steps.items[i] < *value; i++) {
        if (try_value(state, axis, steps.items[i]))
            break;
        below = steps.items[i];
        if (below + 1 < *value && try_value(state, axis, below + 1))
            break;
    }
    free(steps.items);
    while (below + 1 < *value) {
        int64_t middle = below + (*value - below) / 2;
        if (!try_value(state, axis, middle))
            below = middle;
    }
}

/* What an earlier pass learnt of an axis is about another point, so the last one moves nothing. */
void shrink(inquiry *state) {
    const catalog_problem *problem = state->space->problem;
    explanation *found = &state->found;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        bool moved = false;
        for (size_t i = 0; i < problem->axis_count; i++) {
            int64_t before = found->smallest.at.values[i];
            found->is_right_with[i] = false;
            if (!problem->axes[i].choices)
                shrink_size(state, i);
            else if (before != problem->axes[i].standard)
                try_value(state, i, problem->axes[i].standard);
            moved |= found->smallest.at.values[i] != before;
        }
        if (!moved)
            return;
    }
    for (size_t i = 0; i < problem->axis_count; i++)
        found->is_right_with[i] = false;
}
