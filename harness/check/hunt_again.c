/* The rounds that run earlier cases again: under provocations that are left over, and as other
 * cards. */
#include <stdlib.h>

#include "check/hunter.h"

/* With as many SMs as the case had, since its grid may go by those. */
static bool would_fit(const hunter *self, const result_case *entry, card_limits limits) {
    error_text ignored;
    limits.sm_count = entry->sm.count ? entry->sm.count : self->target->device->sm_count;
    FOR_EACH (launch, entry->launches)
        if (!launch_fits(launch, &limits, &ignored))
            return false;
    return true;
}

typedef LIST(size_t) log_places;

/* The variant's cases in this space that were right; with limits, only those that would not fit
 * them. The caller frees them. */
static log_places right_cases(const hunter *self, const search_space *space, size_t number,
                              const card_limits *unfit_for) {
    log_places found = {0};
    for (size_t place = 0; place < self->device.log.count; place++) {
        const logged_case *logged = &self->device.log.items[place];
        const check_case *asked = &logged->asked;
        const result_case *entry = runner_result(&self->device, logged);
        if (asked->variant != self->target->variants.items[number] || entry->status != CASE_OK ||
            !space_has_case(space, asked->variant, &asked->at))
            continue;
        if (!unfit_for || !would_fit(self, entry, *unfit_for))
            *LIST_ADD(&found) = place;
    }
    return found;
}

static check_case unprovoked(const hunter *self, size_t place) {
    const check_case *asked = &self->device.log.items[place].asked;
    return (check_case){asked->variant, asked->at, .subgroup_size = asked->subgroup_size};
}

void hunter_check_left_over(hunter *self, const search_space *space) {
    for (size_t i = 0; i < self->target->variants.count && !self->settings->pins_provocations;
         i++) {
        const variant_state *state = &self->variants[i];
        provocation_set wanted =
            (ALL_PROVOCATIONS & ~VIEW_PROVOCATIONS & ~just(PROVOKE_DELAYS)) | state->views;
        log_places right = right_cases(self, space, i, NULL);
        for (provocation which = 0; right.count && which < PROVOCATION_COUNT; which++) {
            check_case asked = unprovoked(self, right.items[0]);
            asked.provoked = just(which);
            if (provokes(wanted & ~state->tried & ~self->device.impossible, which))
                hunter_try(self, space, i, asked);
        }
        free(right.items);
    }
}

/* A case that would not fit a card. The variant may well fit it to the card once it is told. */
typedef struct {
    size_t place; /* in the log */
    size_t number;
    card_set card;
} suspect;
typedef LIST(suspect) suspect_list;

/* A few of them, from the first to the last. */
static void add_suspects(const hunter *self, const search_space *space, size_t number,
                         card_set card, suspect_list *suspects) {
    enum { MOST_SUSPECTS = 4 };
    card_limits limits = cards_limits(card, self->target->device);
    log_places unfit = right_cases(self, space, number, &limits);
    size_t count = unfit.count < MOST_SUSPECTS ? unfit.count : MOST_SUSPECTS;
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(suspects) =
            (suspect){unfit.items[i ? i * (unfit.count - 1) / (count - 1) : 0], number, card};
    free(unfit.items);
}

/* Cases at one point then follow each other, and share their inputs and reference. */
static int by_place(const void *left, const void *right) {
    const suspect *one = left;
    const suspect *other = right;
    if (one->place != other->place)
        return one->place < other->place ? -1 : 1;
    return (one->card > other->card) - (one->card < other->card);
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
    suspect_list suspects = {0};
    for (size_t i = 0; cards && !space->sm_counts.count && i < self->target->variants.count; i++) {
        const catalog_variant *variant = self->target->variants.items[i];
        bool is_due = variant->problem == space->problem && !self->variants[i].has_failed &&
                      cover_limits(self, variant);
        for (card_set left = is_due ? cards : 0; left;)
            add_suspects(self, space, i, cards_take(&left), &suspects);
    }
    LIST_SORT(&suspects, by_place);
    FOR_EACH (next, suspects) {
        check_case asked = unprovoked(self, next->place);
        asked.at.sm = (sm_setting){cards_limits(next->card, self->target->device).sm_count,
                                   space->sm_mode, next->card};
        *LIST_ADD(&self->due) = (due_case){next->number, asked};
    }
    free(suspects.items);
    size_t first = self->device.log.count;
    hunter_try_due(self, space);
    for (size_t place = first; place < self->device.log.count; place++) {
        const logged_case *logged = &self->device.log.items[place];
        const result_case *entry = runner_result(&self->device, logged);
        const char *unjudged = map_text(entry->unprovoked, UNJUDGED_LIMITS, NULL);
        if (unjudged)
            hunter_leave_out(self, logged->asked.variant->id, unjudged);
    }
}
