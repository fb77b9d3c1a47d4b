/* The gate's error rates, by seeded simulation of whole sweeps through the verdict rule and the
 * follow-up. docs/verdicts.md has the figures that this prints. */
#include "noise.h"
#include "run/contest.h"

enum { CASES = 100, TRIALS = 5, PLANTED_EVERY = 10, SWEEPS = 20 };

typedef struct {
    const char *name;
    double threshold_percent;
    int baseline_runs; /* 0 for interleaved sides */
    bool from_file;    /* so that no trials can be added */
    /* Standard deviations of what shifts a whole run, and a whole trial. A kernel feels from none
     * to twice of each. */
    double run_drift;
    double trial_drift;
    double short_slowdown; /* planted in every tenth case: under 10 µs, and from there on */
    double long_slowdown;
} scenario;

typedef struct {
    const scenario *setting;
    dice random;
    kernel_model kernels[CASES];
    double sensitivity[CASES];
    double slowdown[CASES];
    double run_shift;
    result_case cases[SIDE_COUNT][CASES];
    double seconds;
} world;

static world current;

static double now(void) {
    return current.seconds;
}

static comparison pair(void *context) {
    world *state = context;
    comparison report = {.threshold_percent = state->setting->threshold_percent,
                         .paired = !state->setting->baseline_runs};
    for (size_t i = 0; i < CASES; i++)
        *LIST_ADD(&report.rows) = (comparison_row){.before = &state->cases[SIDE_BASE][i],
                                                   .after = &state->cases[SIDE_NEW][i]};
    return report;
}

/* A pass costs a second for its processes, and 16 ms for each side of each case. */
static void take_pass(world *state, const trial_order *order, side_name first, side_name last) {
    double shift = state->run_shift + state->setting->trial_drift * normal(&state->random);
    state->seconds += 1;
    for (size_t i = 0; i < CASES; i++) {
        if (!follow_up_wants(order, "b:0", state->cases[SIDE_NEW][i].id))
            continue;
        for (side_name side = first; side <= last; side++) {
            double time =
                draw_trial_ns(&state->random, &state->kernels[i], shift * state->sensitivity[i]);
            add_trial(&state->cases[side][i], time * (1 + side * state->slowdown[i]));
            state->seconds += 0.016;
        }
    }
}

static bool measure(void *context, const trial_order *order) {
    world *state = context;
    for (int i = 0; i < order->trials && (!order->deadline || now() < order->deadline); i++)
        take_pass(state, order, state->setting->baseline_runs ? SIDE_NEW : SIDE_BASE, SIDE_NEW);
    return true;
}

static void begin_world(const scenario *setting, uint64_t seed, bool planted) {
    current = (world){.setting = setting, .random = {random_at(planted, seed), 0}};
    for (size_t i = 0; i < CASES; i++) {
        current.kernels[i] = draw_kernel(&current.random);
        current.sensitivity[i] = 2 * uniform(&current.random);
        if (planted && i % PLANTED_EVERY == 0)
            current.slowdown[i] =
                current.kernels[i].time_ns < 1e4 ? setting->short_slowdown : setting->long_slowdown;
        for (int side = 0; side < SIDE_COUNT; side++)
            current.cases[side][i] = simulated_case(i);
    }
    for (int run = 0; run < setting->baseline_runs; run++) {
        current.run_shift = setting->run_drift * normal(&current.random);
        for (int trial = 0; trial < TRIALS; trial++)
            take_pass(&current, &(trial_order){0}, SIDE_BASE, SIDE_BASE);
        for (size_t i = 0; i < CASES; i++)
            cJSON_AddItemToArray(json_array_at(current.cases[SIDE_BASE][i].details, "runs"),
                                 cJSON_CreateNumber(TRIALS));
    }
    current.run_shift = setting->run_drift * normal(&current.random);
    current.seconds = 0;
}

static comparison judge_world(const scenario *setting) {
    bool complete = measure(&current, &(trial_order){.trials = TRIALS});
    if (setting->from_file) {
        comparison report = pair(&current);
        comparison_judge(&report);
        return report;
    }
    follow_up_rules rules = {TRIALS, follow_up_budget(setting->threshold_percent), true, now,
                             verdict_is_in_doubt};
    return follow_up_run(&rules, &(follow_up_subject){&current, pair, measure}, &complete);
}

static void end_world(comparison *report) {
    comparison_free(report);
    for (int side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < CASES; i++)
            case_free(&current.cases[side][i]);
}

/* Shares: of unchanged sweeps, of their cases, and of the planted slowdowns. */
typedef struct {
    double failed;
    double changed;
    double inconclusive;
    double caught;
    double called_same;
} rates;

static rates simulate(const scenario *setting) {
    int sweeps = simulations(SWEEPS);
    double planted = (double)sweeps * CASES / PLANTED_EVERY;
    rates found = {0};
    for (int sweep = 0; sweep < sweeps; sweep++) {
        begin_world(setting, (uint64_t)sweep, false);
        comparison report = judge_world(setting);
        const size_t *counts = report.counts;
        found.failed += (counts[VERDICT_SLOWER] > 0) / (double)sweeps;
        found.changed += (double)(counts[VERDICT_SLOWER] + counts[VERDICT_FASTER]) / CASES / sweeps;
        found.inconclusive += (double)counts[VERDICT_INCONCLUSIVE] / CASES / sweeps;
        end_world(&report);

        begin_world(setting, (uint64_t)sweep, true);
        report = judge_world(setting);
        for (const comparison_row *row = report.rows.items; row < report.rows.items + CASES;
             row++) {
            if (current.slowdown[row->after - current.cases[SIDE_NEW]] > 0) {
                found.caught += (row->verdict == VERDICT_SLOWER) / planted;
                found.called_same += (row->verdict == VERDICT_SAME) / planted;
            }
        }
        end_world(&report);
    }
    print_message("%s: %.2f%% of sweeps fail; of cases, %.4f%% changed, %.1f%% inconclusive; of "
                  "slowdowns, %.1f%% caught, %.2f%% same\n",
                  setting->name, 100 * found.failed, 100 * found.changed, 100 * found.inconclusive,
                  100 * found.caught, 100 * found.called_same);
    return found;
}

/* One sweep's worth is allowed on top, for the few sweeps that a test run takes. */
static void assert_rare(double share_of_sweeps, double limit) {
    assert_true(share_of_sweeps <= limit + 1.0 / simulations(SWEEPS));
}

TEST(interleaved_sides_under_heavy_drift) {
    const scenario settings[] = {{"ab, 1%", 1, 0, false, 0.05, 0.02, 0.04, 0.02},
                                 {"ab, 2%", 2, 0, false, 0.05, 0.02, 0.08, 0.04}};
    for (size_t i = 0; i < 2; i++) {
        rates found = simulate(&settings[i]);
        assert_rare(found.failed, 0.01);
        assert_true(found.changed < 0.001 && found.caught >= 0.95);
        assert_true(found.inconclusive <= 0.05);
    }
}

TEST(a_run_against_a_baseline) {
    rates found = simulate(&(scenario){"run --baseline", 5, 1, false, 0.005, 0.002, 0.1, 0.1});
    assert_rare(found.failed, 0.01);
    assert_true(found.caught >= 0.9 && found.inconclusive <= 0.05);
}

TEST(two_files) {
    rates found = simulate(&(scenario){"compare", 5, 1, true, 0.005, 0.002, 0.1, 0.1});
    assert_rare(found.failed, 0.01);
    assert_true(found.caught >= 0.85 && found.called_same <= 0.01);
}

TEST(drift_that_shows_within_a_run_is_allowed_for) {
    rates found = simulate(&(scenario){"unsteady machine", 5, 1, false, 0.02, 0.02, 0.3, 0.3});
    assert_rare(found.failed, 0.01);
    assert_true(found.caught >= 0.8);
}

TEST(a_grown_baseline_learns_how_runs_differ) {
    rates one = simulate(&(scenario){"runs differ, 1 run", 5, 1, false, 0.02, 0.002, 0.3, 0.3});
    rates five = simulate(&(scenario){"runs differ, 5 runs", 5, 5, false, 0.02, 0.002, 0.3, 0.3});
    assert_true(one.failed > 0.05);
    assert_rare(five.failed, 0.02);
    assert_true(five.caught >= 0.8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interleaved_sides_under_heavy_drift),
        cmocka_unit_test(a_run_against_a_baseline), cmocka_unit_test(two_files),
        cmocka_unit_test(drift_that_shows_within_a_run_is_allowed_for),
        cmocka_unit_test(a_grown_baseline_learns_how_runs_differ)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
