#include "check/explain.h"

#include <stdlib.h>
#include <string.h>

#include "check/draw.h"
#include "check/history.h"
#include "check/inquiry.h"

enum { COUNTS_TRIED_FOR_CONTRAST = 6, DEAR_COUNTS_TRIED = 2 };
enum { RERUNS = 2, COUNTS_RERUN = 4, INSISTENT_REPEATS = 8 };
static const double huge_case_bytes = 0x1p31;

static int own_count(const inquiry *state) {
    return state->device->device->sm_count;
}

/* From the largest down. */
static void find_right_card(inquiry *state) {
    const check_case *smallest = &state->found.smallest;
    value_list counts = notable_sm_counts(state->space, own_count(state), true);
    size_t stride =
        1 + counts.count / (counts_are_dear(state) ? DEAR_COUNTS_TRIED : COUNTS_TRIED_FOR_CONTRAST);
    for (size_t i = 0; i < counts.count && state->right_count < 0; i += stride)
        if (inquire(state, with_count(*smallest, counts.items[counts.count - 1 - i])) == IS_RIGHT)
            state->right_count = (int)counts.items[counts.count - 1 - i];
    free(counts.items);
}

static void try_card_as_it_is(inquiry *state) {
    check_case *smallest = &state->found.smallest;
    answer as_it_is = inquire(state, with_count(*smallest, 0));
    if (as_it_is == FAILS_ALIKE)
        smallest->at.sm.count = 0;
    else if (as_it_is == IS_RIGHT && smallest->at.sm.count != own_count(state))
        state->right_count = 0;
}

/* The card as it is makes the plainest example of either side, unless counts were asked for. */
static void find_right_count(inquiry *state) {
    if (state->space->sm_counts.count)
        find_right_card(state);
    if (state->right_count < 0)
        try_card_as_it_is(state);
    find_right_card(state);
}

/* A tiny case can be wrong at every count because its one tile divides them all. So each size in
 * turn is stretched, in search of a case that is wrong at a round count and right at an odd one. */
static bool stretch_for_contrast(inquiry *state) {
    enum { STRETCH = 32, ROUND_COUNT = 128, ODD_COUNT = 3 };
    const double most_flops = 1e7;
    const search_space *space = state->space;
    const result_case *entry = runner_run(state->device, &state->found.smallest);
    if (state->right_count >= 0 || space->sm_counts.count || state->status != CASE_WRONG ||
        counts_are_dear(state) || effort_of(entry) > 1 || entry->work.flops > most_flops)
        return false;
    for (size_t i = 0; i < space->problem->axis_count; i++) {
        check_case wider = with_count(state->found.smallest, ROUND_COUNT);
        const kg_axis *axis = &space->problem->axes[i];
        if (axis->choices || wider.at.values[i] < 1 || wider.at.values[i] > STRETCH ||
            (wider.at.values[i] *= STRETCH) > axis->max)
            continue;
        if (inquire(state, with_count(wider, ODD_COUNT)) == IS_RIGHT &&
            inquire(state, wider) == FAILS_ALIKE) {
            state->found.smallest = wider;
            find_right_card(state);
            state->right_count = state->right_count < 0 ? ODD_COUNT : state->right_count;
            return true;
        }
    }
    return false;
}

static void note(contrast *sides, int64_t value, answer there) {
    value_list *side = there == IS_RIGHT ? &sides->right : &sides->failing;
    if (there == TELLS_NOTHING)
        return;
    *LIST_ADD(side) = value;
    values_sort_unique(side);
}

/* From the top, since a count that hangs uses up the effort, and small ones are likelier to. */
static void profile_counts(inquiry *state) {
    explanation *found = &state->found;
    int own = own_count(state);
    int failing = found->smallest.at.sm.count;
    note(&found->sm_counts, failing ? failing : own, FAILS_ALIKE);
    if (state->right_count >= 0)
        note(&found->sm_counts, state->right_count ? state->right_count : own, IS_RIGHT);
    else if (counts_are_dear(state) && !state->space->sm_counts.count)
        return;
    value_list counts = notable_sm_counts(state->space, own, true);
    for (size_t i = counts.count; i-- > 0;) {
        /* Whoever pins counts wants to hear of them all. */
        state->effort_left += state->space->sm_counts.count > 0;
        note(&found->sm_counts, counts.items[i],
             inquire(state, with_count(found->smallest, counts.items[i])));
    }
    free(counts.items);
}

static void profile_subgroups(inquiry *state, const value_list *sizes) {
    int usual = state->device->device->subgroup_size;
    value_list tried = {0};
    *LIST_ADD(&tried) = 0;
    FOR_EACH (size, *sizes)
        *LIST_ADD(&tried) = *size;
    values_sort_unique(&tried);
    for (size_t i = 0; tried.count > 1 && i < tried.count; i++) {
        check_case other = state->found.smallest;
        other.subgroup_size = (int)tried.items[i];
        note(&state->found.subgroup_sizes, other.subgroup_size ? other.subgroup_size : usual,
             inquire(state, other));
    }
    free(tried.items);
}

/* A race may depend on what ran before, so this is asked at more than one moment. */
static void watch_for_variation(inquiry *state) {
    explanation *found = &state->found;
    bool is_cheap = effort_of(runner_run(state->device, &found->smallest)) <= EFFORT_OF_DELAYS;
    for (int i = 0; i < RERUNS && is_cheap && !found->varies; i++)
        found->varies = runner_sees_it_vary(state->device, &found->smallest);
}

/* Luck, too, is right at some counts and wrong at others, but not at the same ones twice. */
static void doubt_counts(inquiry *state) {
    explanation *found = &state->found;
    const value_list *right = &found->sm_counts.right;
    const value_list *sides[] = {right, &found->sm_counts.failing};
    size_t most = counts_are_dear(state) ? 1 : COUNTS_RERUN;
    for (size_t i = 0; right->count && state->status != CASE_TIMEOUT && i < most; i++) {
        for (size_t side = 0; side < KG_COUNT(sides) && !found->varies; side++) {
            check_case again =
                with_count(found->smallest, sides[side]->items[i % sides[side]->count]);
            found->varies = !found->needs_huge_buffers && runner_find(state->device, &again) &&
                            runner_sees_it_vary(state->device, &again);
        }
    }
}

/* The zeros get the credit only if the case fails again without them. */
static void try_zeroed_scratch(inquiry *state) {
    explanation *found = &state->found;
    if (state->status == CASE_TIMEOUT || found->varies ||
        !runner_sees_it_right_with_zeros(state->device, &found->smallest))
        return;
    found->varies = runner_sees_it_vary(state->device, &found->smallest);
    found->is_right_with_zeros = !found->varies;
}

/* For questions whose wrong answer, by a race's luck, would put the blame in the wrong place. The
 * caller puts back the settings that it gives. */
static sweep_settings insist(inquiry *state) {
    sweep_settings *settings = &state->device->settings;
    sweep_settings usual = *settings;
    if (bytes_of(runner_run(state->device, &state->found.smallest)) <= LARGE_CASE_BYTES) {
        settings->repeats = INSISTENT_REPEATS;
        settings->delayed_launches = INSISTENT_LAUNCHES;
    }
    return usual;
}

/* Whatever way it then fails is the plainer one: an unmapped page turns a wrong result into a
 * crash. */
static bool try_plainer(inquiry *state, provocation_set provoked, card_set cards) {
    check_case plainer = state->found.smallest;
    plainer.provoked = provoked;
    plainer.at.sm.cards = cards;
    const result_case *entry = runner_run(state->device, &plainer);
    if (!entry || !case_is_broken(entry))
        return false;
    state->found.smallest = plainer;
    state->status = entry->status;
    return true;
}

/* From the first on, so that a graph, which brings new inputs too, goes before those. */
static void take_conditions_away(inquiry *state) {
    const check_case *left = &state->found.smallest;
    sweep_settings usual = insist(state);
    try_plainer(state, 0, left->at.sm.cards);
    for (provocation which = 0; which < PROVOCATION_COUNT; which++)
        if (provokes(left->provoked, which))
            try_plainer(state, left->provoked & ~just(which), left->at.sm.cards);
    try_plainer(state, left->provoked, 0);
    state->device->settings = usual;
}

static void profile_cards(inquiry *state) {
    const device_info *device = state->device->device;
    card_set left = state->space->cards ? state->space->cards : cards_like(device);

    for (card_set card; (card = cards_take(&left));) {
        check_case other = with_count(state->found.smallest, cards_limits(card, device).sm_count);
        other.at.sm.cards = card;
        if (other.at.sm.count && inquire(state, other) == FAILS_ALIKE)
            state->found.cards |= card;
    }
    if (!state->found.cards)
        state->found.cards = state->found.smallest.at.sm.cards;
}

static void try_usual_subgroups(inquiry *state) {
    check_case plainer = state->found.smallest;
    plainer.subgroup_size = 0;
    if (inquire(state, plainer) == FAILS_ALIKE)
        state->found.smallest = plainer;
}

static void try_own_tuning(inquiry *state) {
    for (size_t i = 0; i < KG_MAX_TUNING_AXES; i++) {
        check_case plainer = state->found.smallest;
        const kg_axis *axis = plainer.at.tuned.axes[i];
        plainer.at.tuned.axes[i] = NULL;
        if (axis && !map_has(state->space->set, axis->name) &&
            inquire(state, plainer) == FAILS_ALIKE)
            state->found.smallest = plainer;
    }
}

static bool is_right_untuned(inquiry *state) {
    check_case untuned = state->found.smallest;
    untuned.at.tuned = (tuning){0};
    return inquire(state, untuned) == IS_RIGHT;
}

/* Pins can make every case huge, and then its size explains nothing. */
static bool needs_huge_buffers(inquiry *state) {
    const result_case *failing = runner_run(state->device, &state->found.smallest);
    const result_set *seen = state->device->results;
    for (size_t i = 0; bytes_of(failing) >= huge_case_bytes && i < seen->cases.count; i++) {
        const result_case *other = &seen->cases.items[i];
        if (other->status == CASE_OK && bytes_of(other) < huge_case_bytes &&
            text_equal(other->device, failing->device) &&
            text_equal(other->problem, failing->problem) &&
            text_equal(other->variant, failing->variant))
            return true;
    }
    return false;
}

/* Under delays, a case that is right may only have been lucky, so nothing is held against it. */
static void explain_race(inquiry *state) {
    explanation *found = &state->found;
    check_case as_it_is = with_count(found->smallest, 0);
    if (!found->smallest.at.sm.cards && inquire(state, as_it_is) == FAILS_ALIKE)
        found->smallest = as_it_is;
    shrink(state);
    memset(found->is_right_with, 0, sizeof found->is_right_with);
    watch_for_variation(state);
}

static void explain_by_limits(inquiry *state) {
    shrink(state);
    state->effort_left = EFFORT_TO_PROFILE;
    state->found.is_right_untuned = is_right_untuned(state);
    profile_cards(state);
}

/* Going to and fro between two counts would take a new worker at each step. So the right one is
 * asked only about the end, and if it fails there the steps are not taken. */
static void shrink_at_one_count(inquiry *state) {
    explanation before = state->found;
    int right_count = state->right_count;
    state->right_count = -1;
    shrink(state);
    state->right_count = right_count;
    state->effort_left = EFFORT_TO_PROFILE;
    if (right_count >= 0 &&
        inquire(state, with_count(state->found.smallest, right_count)) != IS_RIGHT)
        state->found = before;
}

static void explain_by_contrast(inquiry *state, const value_list *subgroup_sizes) {
    find_right_count(state);
    if (counts_are_dear(state) && variant_is_python(state->found.smallest.variant))
        shrink_at_one_count(state);
    else
        shrink(state);
    state->effort_left = EFFORT_TO_SHRINK / 2 * (state->effort_left > 0);
    if (stretch_for_contrast(state))
        shrink(state);
    state->effort_left = EFFORT_TO_PROFILE;
    state->found.is_right_untuned = is_right_untuned(state);
    watch_for_variation(state);
    profile_counts(state);
    state->found.needs_huge_buffers = needs_huge_buffers(state);
    doubt_counts(state);
    watch_for_variation(state);
    try_zeroed_scratch(state);
    profile_subgroups(state, subgroup_sizes);
}

static bool fails_alone(inquiry *state, const check_case *asked) {
    if (!has_history(state->device, asked))
        return true;
    sweep_settings usual = insist(state);
    bool fails = runner_sees_it_fail_afresh(state->device, asked);
    state->device->settings = usual;
    return fails || runner_has_stopped(state->device);
}

static void begin_again(explanation *found, explanation afresh) {
    explanation_free(found);
    *found = afresh;
}

/* The case is left as it was found, since each smaller one would take a fresh worker. */
static bool explain_by_history(inquiry *state, check_case failure) {
    check_cases earlier = find_history(state->device, &failure);
    failure.earlier = earlier.items;
    failure.earlier_count = earlier.count;
    check_case plainer = failure;
    plainer.provoked = 0;
    const check_case *tries[] = {&plainer, &failure};
    for (size_t i = 0; earlier.count && i < KG_COUNT(tries); i++) {
        const result_case *entry = runner_run(state->device, tries[i]);
        if (entry && case_is_broken(entry)) {
            begin_again(&state->found, (explanation){*tries[i], .earlier = earlier});
            return true;
        }
    }
    free(earlier.items);
    return false;
}

/* All that was learnt came from a worker that had run other cases, and holds only if those do not
 * matter. */
static void confirm(inquiry *state, const check_case *failure) {
    explanation *found = &state->found;
    if (found->needs_huge_buffers || fails_alone(state, &found->smallest))
        return;
    if (runner_find(state->device, failure) != runner_find(state->device, &found->smallest) &&
        fails_alone(state, failure))
        begin_again(found, (explanation){*failure, .varies = found->varies});
    else if (!explain_by_history(state, *failure))
        found->varies = !runner_has_stopped(state->device);
}

explanation explain(runner *device, const search_space *space, const value_list *subgroup_sizes,
                    const check_case *failure) {
    inquiry state = {.device = device,
                     .space = space,
                     .status = runner_run(device, failure)->status,
                     .effort_left = EFFORT_TO_SHRINK,
                     .right_count = -1,
                     .found = {.smallest = *failure}};
    take_conditions_away(&state);
    try_usual_subgroups(&state);
    try_own_tuning(&state);
    if (provokes(state.found.smallest.provoked, PROVOKE_DELAYS))
        explain_race(&state);
    else if (state.found.smallest.at.sm.cards)
        explain_by_limits(&state);
    else if (variant_is_python(failure->variant) && needs_huge_buffers(&state))
        state.found.needs_huge_buffers = true; /* each further one would take many seconds */
    else
        explain_by_contrast(&state, subgroup_sizes);
    confirm(&state, failure);
    state.found.was_cut_short = runner_has_stopped(device);
    return state.found;
}

void explanation_free(explanation *found) {
    free(found->earlier.items);
    free(found->sm_counts.failing.items);
    free(found->sm_counts.right.items);
    free(found->subgroup_sizes.failing.items);
    free(found->subgroup_sizes.right.items);
}
