/* What the further looks of a live gate ask for. */
#include "run/follow_up.h"

#include "noise.h"

typedef struct {
    result_set results;
    int looks;
    trial_order last;
} sweep;

static double now(void) {
    return 1000;
}

static bool always(const comparison *judged, const comparison_row *row, int look) {
    (void)judged, (void)row, (void)look;
    return true;
}

static comparison pair(void *context) {
    sweep *state = context;
    comparison report = {.threshold_percent = 2};
    for (size_t i = 0; i < state->results.cases.count; i++) {
        result_case *entry = &state->results.cases.items[i];
        *LIST_ADD(&report.rows) = (comparison_row){.before = entry, .after = entry};
    }
    return report;
}

static bool measure(void *context, const trial_order *order) {
    sweep *state = context;
    state->looks++;
    state->last = *order;
    return true;
}

static double seconds_allowed(size_t cases, bool per_hundred) {
    sweep state = {.results = simulated_results(cases), .looks = 1};
    for (size_t i = 0; i < cases; i++)
        add_trial(&state.results.cases.items[i], 100);
    bool complete = true;
    comparison judged = follow_up_run(&(follow_up_rules){5, 30, per_hundred, now, always},
                                      &(follow_up_subject){&state, pair, measure}, &complete);
    assert_int_equal(state.looks, MAX_LOOKS);
    assert_int_equal(state.last.trials, 40);
    comparison_free(&judged);
    result_free(&state.results);
    return state.last.deadline - now();
}

TEST(the_default_budget_grows_with_a_large_sweep) {
    assert_float_equal(seconds_allowed(3, true), 30, 0);
    assert_float_equal(seconds_allowed(250, true), 75, 0);
}

TEST(a_given_budget_is_for_the_whole_sweep) {
    assert_float_equal(seconds_allowed(250, false), 30, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_budget_grows_with_a_large_sweep),
        cmocka_unit_test(a_given_budget_is_for_the_whole_sweep)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
