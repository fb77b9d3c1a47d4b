/* The cases of each round: which variant runs at which count, and under which provocations. */

#include "base/random.h"
#include "check/hunter.h"

static int own_count(const hunter *self) {
    return self->target->device->sm_count;
}

/* These cost nothing, so they go to cases that run anyway. A third of those are left as a user's
 * program would have them. The lists' lengths have no common factor, so all pairs come up. */
static provocation_set provocations_in_turn(const variant_state *state) {
    enum { BOTH = 1 << PROVOKE_SHARED_POISON | 1 << PROVOKE_EARLY_READ };
    static const provocation_set places[] = {BOTH | 1 << PROVOKE_UNMAPPED_END,
                                             BOTH | 1 << PROVOKE_UNMAPPED_START, 0};
    static const provocation_set views[] = {0, 1 << PROVOKE_OFFSET_VIEWS, 0,
                                            1 << PROVOKE_STRIDED_VIEWS, VIEW_PROVOCATIONS};
    return places[state->turns % KG_COUNT(places)] |
           (views[state->turns % KG_COUNT(views)] & state->views);
}

/* New inputs cost a second reference, so only some points get them. */
static provocation_set provocations_of_point(const round_spec *round, size_t number) {
    enum { POINTS_FOR_NEW_INPUTS = 4 };
    if (round->kind == DELAYED)
        return just(PROVOKE_DELAYS);
    bool is_cheap = round->kind == DRAWN && round->scale < 1;
    bool is_due = (is_cheap || round->kind == LISTED) && number % POINTS_FOR_NEW_INPUTS == 0;
    return is_due ? just(PROVOKE_NEW_INPUTS) | just(PROVOKE_GRAPH) : 0;
}

static bool is_new(hunter *self, const check_case *asked) {
    char *id = point_id(&asked->at, asked->variant->id);
    char *key = text_format("%s %d %d", id, asked->subgroup_size, self->round->kind == DELAYED);
    bool added = index_add(&self->seen, key, 0);
    free(key);
    free(id);
    return added;
}

static void make_due(hunter *self, size_t number, check_case asked) {
    variant_state *state = &self->variants[number];
    if (self->round->kind != OVERSIZED)
        asked.provoked |= provocations_in_turn(state);
    state->turns++;
    *LIST_ADD(&self->due) = (due_case){number, asked};
}

/* The point's own provocations go to its first count, but delays to each. */
static void check_variant(hunter *self, const search_space *space, size_t number, check_case asked,
                          const value_list *counts) {
    enum { MOST_DELAYED_COUNTS = 2 };
    bool is_delayed = self->round->kind == DELAYED;
    size_t stride = is_delayed ? 1 + (counts->count - 1) / MOST_DELAYED_COUNTS : 1;
    asked.variant = self->target->variants.items[number];
    for (size_t i = 0; i < counts->count; i += stride) {
        int count = (int)counts->items[i];
        asked.at.sm = (sm_setting){count, space->sm_mode, cards_with_count(space->cards, count)};
        if (!space_has_case(space, asked.variant, &asked.at) || !is_new(self, &asked))
            continue;
        make_due(self, number, asked);
        asked.provoked &= just(PROVOKE_DELAYS);
    }
}

/* The variants of one kind, at one point. */
static void check_variants(hunter *self, const search_space *space, bool of_python,
                           check_case asked, const value_list *counts, uint64_t stream) {
    for (size_t number = 0; number < self->target->variants.count; number++) {
        const catalog_variant *variant = self->target->variants.items[number];
        if (variant_is_python(variant) != of_python)
            continue;
        tuning_list tunings = draw_tunings(space, variant, self->round->kind == DRAWN, stream);
        FOR_EACH (tuned, tunings) {
            asked.at.tuned = *tuned;
            check_variant(self, space, number, asked, counts);
        }
        free(tunings.items);
    }
}

/* A framework takes over a second to start on a card, so there a dozen counts have to do, unless
 * there is a budget to spend. */
static value_list python_counts(const hunter *self, const search_space *space) {
    if (space->sm_counts.count || device_is_cpu(self->target->device) ||
        self->settings->budget_seconds > 0)
        return notable_sm_counts(space, own_count(self), true);
    value_list counts = {0};
    error_text impossible;
    sm_parse("1,3,8,t4,l4,rtx4080,rtx3090,a100,h100-pcie,rtx4090,b200,rtx5090", &counts,
             &impossible);
    return counts;
}

/* Each count takes a Python variant a fresh process. So it has the card as it is, and a round of
 * its own in which each count gets a share of the points. It has delays only on the card as it is.
 */
static void check_python_points(hunter *self, const search_space *space, const point_list *points,
                                uint64_t stream) {
    enum { POINTS_FOR_A_COUNT = 12 };
    const round_spec *round = self->round;
    if (round->kind == DELAYED && space->sm_counts.count) {
        for (size_t i = 0; i < self->target->variants.count; i++)
            if (variant_is_python(self->target->variants.items[i]))
                hunter_leave_out(self, self->target->variants.items[i]->id,
                                 "Python cannot have both delays and another SM count");
        return;
    }
    bool is_shared_out = round->kind == COUNTS && !space->sm_counts.count;
    value_list counts = round->kind == COUNTS
                            ? python_counts(self, space)
                            : draw_sm_counts(space, own_count(self), false, 0, stream);
    size_t stride = is_shared_out ? 1 + (points->count - 1) / POINTS_FOR_A_COUNT : 1;
    for (size_t turn = 0; turn < counts.count; turn++) {
        for (size_t i = 0; i < points->count; i++) {
            if (i % stride != turn % stride && i + FILLING_POINTS < points->count)
                continue;
            check_case asked = {.at = points->items[i],
                                .provoked = provocations_of_point(round, i)};
            check_variants(self, space, true, asked, &(value_list){&counts.items[turn], 1, 1},
                           ~random_at(stream, i));
        }
    }
    free(counts.items);
}

/* The fewer the points, or the more alike the pins make them, the more counts each one gets; and
 * every subgroup size, where many points would share the sizes out. */
void hunter_check_points(hunter *self, const search_space *space, const point_list *points,
                         uint64_t stream) {
    enum { MANY_POINTS = 8 };
    const round_spec *round = self->round;
    const value_list *sizes = &self->target->subgroup_sizes;
    bool are_few = points->count < MANY_POINTS && round->kind == DRAWN;
    size_t others = are_few ? round->other_counts * 2 * MANY_POINTS / points->count
                            : round->other_counts * (1 + pinned_size_count(space));
    if (round->kind == LISTED && device_is_cpu(self->target->device)) /* where they are slow */
        others = 0;
    for (size_t size = 0; round->kind != COUNTS && size < sizes->count; size++) {
        for (size_t i = 0; i < points->count; i++) {
            if (!are_few && i % sizes->count != size)
                continue;
            value_list counts = draw_sm_counts(space, own_count(self), round->kind == DRAWN, others,
                                               random_at(stream, i));
            check_case asked = {.at = points->items[i],
                                .subgroup_size = (int)sizes->items[size],
                                .provoked = provocations_of_point(round, i)};
            check_variants(self, space, false, asked, &counts, ~random_at(stream, i));
            free(counts.items);
        }
    }
    check_python_points(self, space, points, stream);
    hunter_try_due(self, space);
}

void hunter_check_listed(hunter *self, const search_space *space) {
    const hunt_target *target = self->target;
    FOR_EACH (planned, target->listed->cases) {
        check_case asked = {planned->variant, planned->at, (int)target->subgroup_sizes.items[0],
                            .earlier = target->earlier.items,
                            .earlier_count = target->earlier.count};
        for (size_t i = 0; i < target->variants.count; i++)
            if (target->variants.items[i] == asked.variant &&
                space_has_case(space, asked.variant, &asked.at) && is_new(self, &asked))
                make_due(self, i, asked);
    }
    hunter_try_due(self, space);
}

/* With as many SMs as the case had, since its grid may go by those. */
static bool would_fit(const hunter *self, const result_case *entry, card_limits limits) {
    error_text ignored;
    limits.sm_count = entry->sm.count ? entry->sm.count : own_count(self);
    FOR_EACH (launch, entry->launches)
        if (!launch_fits(launch, &limits, &ignored))
            return false;
    return true;
}

/* The variant's cases in this space that were right; with limits, only those that would not fit
 * them. The caller frees them. */
static check_cases right_cases(const hunter *self, const search_space *space, size_t number,
                               const card_limits *unfit_for) {
    check_cases found = {0};
    FOR_EACH (logged, self->device.log) {
        const check_case *asked = &logged->asked;
        const result_case *entry = runner_result(&self->device, logged);
        if (asked->variant != self->target->variants.items[number] || entry->status != CASE_OK ||
            !space_has_case(space, asked->variant, &asked->at))
            continue;
        if (!unfit_for || !would_fit(self, entry, *unfit_for))
            *LIST_ADD(&found) =
                (check_case){asked->variant, asked->at, .subgroup_size = asked->subgroup_size};
    }
    return found;
}

void hunter_check_left_over(hunter *self, const search_space *space) {
    for (size_t i = 0; i < self->target->variants.count && !self->settings->pins_provocations;
         i++) {
        const variant_state *state = &self->variants[i];
        provocation_set wanted =
            (ALL_PROVOCATIONS & ~VIEW_PROVOCATIONS & ~just(PROVOKE_DELAYS)) | state->views;
        check_cases right = right_cases(self, space, i, NULL);
        for (provocation which = 0; right.count && which < PROVOCATION_COUNT; which++) {
            check_case asked = right.items[0];
            asked.provoked = just(which);
            if (provokes(wanted & ~state->tried & ~self->device.impossible, which))
                hunter_try(self, space, i, asked);
        }
        free(right.items);
    }
}

/* A few of the cases that would not fit, from the first to the last. The variant may well fit them
 * to the card once it is told of it. */
static void check_as_card(hunter *self, const search_space *space, size_t number, card_set card) {
    enum { MOST_SUSPECTS = 4 };
    card_limits limits = cards_limits(card, self->target->device);
    check_cases suspects = right_cases(self, space, number, &limits);
    size_t count = suspects.count < MOST_SUSPECTS ? suspects.count : MOST_SUSPECTS;
    for (size_t i = 0; i < count; i++) {
        check_case asked = suspects.items[i ? i * (suspects.count - 1) / (count - 1) : 0];
        asked.at.sm = (sm_setting){limits.sm_count, space->sm_mode, card};
        hunter_try(self, space, number, asked);
    }
    free(suspects.items);
}

/* The first of each architecture, or under Vulkan of each maker. */
static card_set unlike_cards(const device_info *device) {
    card_set chosen = 0;
    card_set left = cards_like(device);
    for (card_set card; (card = cards_take(&left));) {
        card_limits own = cards_limits(card, device);
        bool is_unlike = true;
        for (card_set others = chosen; others;) {
            card_limits other = cards_limits(cards_take(&others), device);
            is_unlike &= !limits_are_alike(&own, &other);
        }
        chosen |= is_unlike ? card : 0;
    }
    return chosen;
}

/* Says whether its launches can be judged, and counts the cases that they come from. */
static bool cover_limits(hunter *self, const catalog_variant *variant) {
    size_t right = 0;
    size_t seen = 0;
    FOR_EACH (logged, self->device.log) {
        const result_case *entry = runner_result(&self->device, logged);
        right += logged->asked.variant == variant && entry->status == CASE_OK;
        seen += logged->asked.variant == variant && entry->launches.count;
    }
    if (right && !seen)
        hunter_leave_out(self, variant->id,
                         variant_is_python(variant)
                             ? "no launch was seen of Triton, or of an extension of its own"
                             : "its launches could not be seen");
    hunter_count_cases(self, seen);
    return seen;
}

void hunter_check_limits(hunter *self, const search_space *space) {
    card_set cards = unlike_cards(self->target->device);
    if (cards && space->sm_counts.count && !space->cards)
        hunter_leave_out(self, NULL, "the SM count is pinned, and no card is named");
    for (size_t i = 0; cards && !space->sm_counts.count && i < self->target->variants.count; i++) {
        const catalog_variant *variant = self->target->variants.items[i];
        bool is_due = variant->problem == space->problem && !self->variants[i].has_failed &&
                      cover_limits(self, variant);
        for (card_set left = is_due ? cards : 0; left;)
            check_as_card(self, space, i, cards_take(&left));
    }
}
