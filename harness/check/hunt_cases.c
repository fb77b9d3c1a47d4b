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
                            : draw_sm_counts(space, NULL, own_count(self), false, 0, stream);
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
            value_list counts = draw_sm_counts(space, &points->items[i], own_count(self),
                                               round->kind == DRAWN, others, random_at(stream, i));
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
