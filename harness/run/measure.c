#include "run/measure.h"

#include <math.h>

#include "result/statistics.h"

enum { MAX_BATCH = 16 };
static const double steady_within = 0.02;
/* Shorter than any launch; a timer too coarse for one reads 0, which has no logarithm. */
static const double shortest_ns = 1;

/* Back to back, a heavy kernel drives a card into its power limit, and its time then depends on
 * what ran before. So the card rests as long as each launch took beyond this, which holds heavy
 * kernels to half the time and has no step for a kernel to fall on either side of. */
static const double light_ns = 100000;

static bool rest_after(const measurement *state, size_t count, const double *times, double took) {
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        seconds += 1e-9 * fmax(times[i] - light_ns, 0);
    return !state->rest || seconds == 0 || state->rest(state->context, fmin(seconds, took));
}

static bool take_paced(const measurement *state, size_t count, double *times) {
    double start = state->now();
    return state->take(state->context, count, times) &&
           rest_after(state, count, times, state->now() - start);
}

static bool take_batch(measurement *state, size_t count, double *times) {
    double start = state->now();
    if (!take_paced(state, count, times))
        return false;
    double seconds = state->now() - start;
    for (size_t i = 0; i < count; i++)
        times[i] = fmax(times[i], shortest_ns);
    state->spent_seconds += seconds;
    /* An eighth of the budget, so that the last batch overshoots it by little. */
    double fitting = state->budget_seconds / 8 / fmax(seconds / (double)count, 1e-9);
    state->batch = (size_t)fmin(fmax(fitting, 1), MAX_BATCH);
    return true;
}

bool measure_warm_up(measurement *state) {
    double times[MAX_BATCH];
    if (!take_batch(state, 1, times))
        return false;
    /* What the first batch took beyond its launch was the timer's own set-up. */
    state->spent_seconds = fmin(state->spent_seconds, 1e-9 * times[0]);
    double previous = 0;
    while (state->spent_seconds < state->budget_seconds / 3) {
        size_t count = state->batch;
        if (!take_batch(state, count, times))
            return false;
        double mean = trimmed_mean(times, count).mean;
        if (fabs(mean - previous) <= steady_within * mean)
            break;
        previous = mean;
    }
    return true;
}

typedef struct {
    size_t least;
    size_t enough; /* to tell the precision by */
    size_t most;
    double precision;
    double until_seconds;
} goal;

static bool is_reached(const measurement *state, goal wanted, const number_list *samples,
                       size_t first) {
    size_t count = samples->count - first;
    if (count < wanted.least)
        return false;
    if (count >= wanted.most || state->spent_seconds >= wanted.until_seconds)
        return true;
    if (count < wanted.enough)
        return false;
    mean_estimate time = trimmed_mean(samples->items + first, count);
    return time.standard_error <= wanted.precision * time.mean;
}

static bool sample_until(measurement *state, goal wanted, number_list *samples) {
    double times[MAX_BATCH];
    size_t first = samples->count;
    while (!is_reached(state, wanted, samples, first)) {
        size_t room = wanted.most - (samples->count - first);
        size_t count = state->batch < room ? state->batch : room;
        if (!take_batch(state, count, times))
            return false;
        for (size_t i = 0; i < count; i++)
            *LIST_ADD(samples) = round(times[i]);
    }
    return true;
}

bool measure_samples(measurement *state, number_list *samples) {
    goal wanted = {MIN_SAMPLES, ENOUGH_SAMPLES, MAX_SAMPLES, state->precision,
                   state->budget_seconds};
    return sample_until(state, wanted, samples);
}

/* The first slice sets the size of all, so that each stretch of time weighs the same. A slice's
 * first launch finds the caches as the other process left them, and does not count. */
bool measure_slice(measurement *state, size_t slices, number_list *samples) {
    double left = state->budget_seconds - state->spent_seconds;
    goal wanted = {(MIN_SAMPLES + slices - 1) / slices, ENOUGH_SAMPLES / 2, MAX_SAMPLES / slices,
                   state->precision * sqrt((double)slices),
                   state->spent_seconds + left / (double)slices};
    if (state->slice)
        wanted.least = wanted.most = state->slice;
    size_t before = samples->count;
    double unused = 0;
    if (!take_paced(state, 1, &unused) || !sample_until(state, wanted, samples))
        return false;
    state->slice = samples->count - before;
    return true;
}
