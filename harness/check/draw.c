#include "check/draw.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "catalog/sm.h"

enum { CANDIDATES = 1200, LONG_AXIS_BITS = 22, SHORT_AXIS_BITS = 7, MOST_DRAWN_SMS = 256 };

static const double room_above_pins = 32;
static const double most_widening = 8;

static const double huge_usual_bytes = 14e9;
static const double huge_most_flops = 1e11;

typedef struct {
    uint64_t stream;
    uint64_t drawn;
} dice;

static uint64_t roll(dice *random, uint64_t sides) {
    return random_at(random->stream, random->drawn++) % sides;
}

static double roll_unit(dice *random) {
    return random_unit(random_at(random->stream, random->drawn++));
}

/* Tiles and dispatch thresholds are powers of two or small multiples of them. */
static int64_t draw_size(const kg_axis *axis, int bits, bool is_round, dice *random) {
    double lowest = log2((double)(axis->min > 1 ? axis->min : 1));
    double highest = log2((double)(axis->max > 1 ? axis->max : 1));
    double exponent = lowest + roll_unit(random) * fmin(bits, highest - lowest);
    int64_t power = INT64_C(1) << lround(exponent);
    int64_t multiple = power / 8 * (4 + (int64_t)roll(random, 4));
    const int64_t kinds[] = {axis->min,
                             axis->min,
                             axis->standard,
                             power,
                             power,
                             power - 1,
                             power + 1,
                             multiple,
                             multiple + 1,
                             llround(exp2(exponent)),
                             llround(exp2(exponent)),
                             highest - lowest <= bits ? axis->max : power};
    int64_t value = is_round ? power : kinds[roll(random, KG_COUNT(kinds))];
    value = axis->min < 0 && roll(random, 2) ? -value : value;
    return value < axis->min ? axis->min : value > axis->max ? axis->max : value;
}

/* A listed value, one beside it, or one on the way to the next or down from the least. Half of
 * those are as round as the listed one, so that a problem which skips ragged sizes still gets some.
 */
static int64_t draw_near_sweep(const kg_axis *axis, dice *random) {
    enum { ROUNDEST = 256 };
    int64_t listed = axis->sweep[roll(random, axis->sweep_count)];
    double below = 1;
    for (size_t i = 0; i < axis->sweep_count; i++)
        below = axis->sweep[i] < listed ? fmax(below, (double)axis->sweep[i]) : below;
    double size = fmax((double)listed, 1);
    int64_t between = llround(below * pow(size / below, roll_unit(random)));
    int64_t beyond = llround(size * (1 + roll_unit(random) / 2));
    int64_t step = 1;
    while (listed > 0 && step < ROUNDEST && listed % (2 * step) == 0)
        step *= 2;
    const int64_t kinds[] = {listed,
                             listed,
                             listed - 1,
                             listed + 1,
                             between,
                             between,
                             (between + step - 1) / step * step,
                             beyond,
                             beyond / step * step};
    int64_t value = kinds[roll(random, KG_COUNT(kinds))];
    return value < axis->min ? axis->min : value > axis->max ? axis->max : value;
}

size_t pinned_size_count(const search_space *space) {
    size_t count = 0;
    for (size_t i = 0; i < space->problem->axis_count; i++)
        count += space->pinned[i].count && !space->problem->axes[i].choices;
    return count;
}

/* With every axis long at once hardly a point would be small enough, so at most two are. A fast
 * path may need every size to be round, which they would seldom be by chance. */
static point draw_candidate(const search_space *space, dice *random) {
    enum { POINTS_FOR_A_ROUND_ONE = 4 };
    bool is_round = roll(random, POINTS_FOR_A_ROUND_ONE) == 0;
    const catalog_problem *problem = space->problem;
    point at = {.problem = problem};
    size_t long_axes[] = {roll(random, problem->axis_count + 1),
                          roll(random, problem->axis_count + 1)};
    for (size_t i = 0; i < problem->axis_count; i++) {
        const kg_axis *axis = &problem->axes[i];
        bool is_long = i == long_axes[0] || i == long_axes[1];
        if (space->pinned[i].count)
            at.values[i] = space->pinned[i].items[roll(random, space->pinned[i].count)];
        else if (axis->choices)
            at.values[i] = (int64_t)roll(random, (uint64_t)axis_choice_count(axis));
        else if (axis->sweep_count)
            at.values[i] = draw_near_sweep(axis, random);
        else
            at.values[i] =
                draw_size(axis, is_long ? LONG_AXIS_BITS : 1 + (int)roll(random, SHORT_AXIS_BITS),
                          is_round, random);
    }
    return at;
}

typedef struct {
    point at;
    point_size size;
    double cost; /* 1 at the source's limits */
    bool chosen;
} sized_point;

typedef LIST(sized_point) sized_points;

/* Keeps the points that make sense, and frees the list. */
static bool size_up(const point_source *source, point_list points, sized_points *sized,
                    error_text *error) {
    point_sizes sizes = {0};
    bool ok = !points.count ||
              source->measure(source->context, points.items, points.count, &sizes, error);
    for (size_t i = 0; i < sizes.count && i < points.count; i++) {
        point_size size = sizes.items[i];
        double cost = fmax(size.flops / source->most_flops, size.memory_bytes / source->most_bytes);
        if (!size.is_skipped)
            *LIST_ADD(sized) = (sized_point){points.items[i], size, .cost = cost};
    }
    free(points.items);
    return ok;
}

static bool draw_candidates(const search_space *space, const point_source *source,
                            sized_points *sized, error_text *error) {
    dice random = {source->stream, 0};
    string_index seen = {0};
    point_list points = {0};
    for (int i = 0; i < CANDIDATES; i++) {
        point at = draw_candidate(space, &random);
        char *id = point_inputs_id(&at);
        if (index_add(&seen, id, 0))
            *LIST_ADD(&points) = at;
        free(id);
    }
    index_free(&seen);
    return size_up(source, points, sized, error);
}

/* Of those within the limits, the first whose value on the axis is nearest to `goal`. */
static sized_point *nearest(const sized_points *sized, size_t axis, int64_t goal) {
    sized_point *best = NULL;
    FOR_EACH (next, *sized) {
        int64_t distance = llabs(next->at.values[axis] - goal);
        int64_t best_distance = best ? llabs(best->at.values[axis] - goal) : INT64_MAX;
        if (next->cost <= 1 &&
            (distance < best_distance || (distance == best_distance && next->chosen)))
            best = next;
    }
    return best;
}

static void choose(sized_point *candidate, size_t *wanted) {
    if (candidate && !candidate->chosen && *wanted) {
        candidate->chosen = true;
        --*wanted;
    }
}

static void choose_extremes(const catalog_problem *problem, sized_points *sized, size_t *wanted) {
    for (size_t i = 0; i < problem->axis_count; i++)
        if (!problem->axes[i].choices)
            choose(nearest(sized, i, problem->axes[i].max), wanted);
    for (size_t i = 0; i < problem->axis_count; i++) {
        const kg_axis *axis = &problem->axes[i];
        for (int64_t choice = 0; choice < (axis->choices ? axis_choice_count(axis) : 1); choice++)
            choose(nearest(sized, i, axis->choices ? choice : axis->min), wanted);
    }
}

/* Smaller limits have their own turn, so points near these come first. */
static void choose_rest(sized_points *sized, size_t *wanted) {
    static const double least_costs[] = {1.0 / 16, 0};
    for (size_t pass = 0; pass < KG_COUNT(least_costs); pass++)
        FOR_EACH (candidate, *sized)
            if (candidate->cost >= least_costs[pass] && candidate->cost <= 1)
                choose(candidate, wanted);
}

static int cheapest_first(const void *left, const void *right) {
    const sized_point *a = left;
    const sized_point *b = right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    for (size_t i = 0; i < KG_MAX_AXES; i++)
        if (a->at.values[i] != b->at.values[i])
            return a->at.values[i] < b->at.values[i] ? -1 : 1;
    return 0;
}

/* Large pins use up the limits, and would leave the other axes only their least values. */
static void make_room(const search_space *space, sized_points *sized) {
    double least = INFINITY;
    for (size_t i = 0; i < sized->count; i++)
        least = fmin(least, sized->items[i].cost);
    double widening =
        pinned_size_count(space) ? fmin(fmax(least * room_above_pins, 1), most_widening) : 1;
    FOR_EACH (candidate, *sized)
        candidate->cost /= widening;
}

bool draw_points(const search_space *space, const point_source *source, size_t count,
                 point_list *drawn, error_text *error) {
    sized_points sized = {0};
    bool ok = draw_candidates(space, source, &sized, error);
    if (sized.count) {
        size_t wanted = count;
        make_room(space, &sized);
        choose_extremes(space->problem, &sized, &wanted);
        choose_rest(&sized, &wanted);
        LIST_SORT(&sized, cheapest_first);
        sized.items[0].chosen |= wanted == count;
    }
    FOR_EACH (candidate, sized)
        if (candidate->chosen)
            *LIST_ADD(drawn) = candidate->at;
    free(sized.items);
    return ok;
}

static double spread_of(const kg_axis *axis) {
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; !axis->choices && axis->min < axis->max && i < axis->sweep_count; i++) {
        least = fmin(least, fmax((double)axis->sweep[i], 1));
        most = fmax(most, (double)axis->sweep[i]);
    }
    return most / least;
}

/* Of a problem that lists its values, only the axis that it varies most is known to be free to
 * grow. */
static bool may_stretch(const point *from, size_t position) {
    const kg_axis *axes = from->problem->axes;
    bool may = true;
    for (size_t i = 0; i < from->problem->axis_count; i++) {
        bool is_listed = axes[i].choices || !axes[i].sweep_count;
        for (size_t j = 0; j < axes[i].sweep_count; j++)
            is_listed |= axes[i].sweep[j] == from->values[i];
        double lead = spread_of(&axes[position]) - spread_of(&axes[i]);
        may &= i == position || !axes[i].sweep_count ||
               (is_listed && (lead > 0 || (lead == 0 && position < i)));
    }
    return may;
}

/* From each free axis in turn, stretched as if the largest buffer grew in step with it. Where an
 * axis ends too soon, the next ones make up the rest. */
static void add_stretched(const search_space *space, const sized_point *from, double elements,
                          point_list *points) {
    size_t count = space->problem->axis_count;
    for (size_t first = 0; first < count; first++) {
        point at = from->at;
        double factor = 1.02 * elements / from->size.elements;
        for (size_t step = 0; step < count && factor > 1; step++) {
            size_t i = (first + step) % count;
            const kg_axis *axis = &space->problem->axes[i];
            double was = (double)at.values[i];
            if (axis->choices || space->pinned[i].count || was < 1 || !may_stretch(&from->at, i))
                continue;
            at.values[i] = (int64_t)fmin(was * ceil(factor), (double)axis->max);
            factor *= was / (double)at.values[i];
        }
        if (factor <= 1)
            *LIST_ADD(points) = at;
    }
}

/* One very long axis would leave a kernel with hardly any work to do in parallel. */
static double burden(const sized_point *candidate) {
    int64_t longest = 1;
    for (size_t i = 0; i < KG_MAX_AXES; i++)
        longest = candidate->at.values[i] > longest ? candidate->at.values[i] : longest;
    return candidate->size.memory_bytes / huge_usual_bytes +
           candidate->size.flops / huge_most_flops + log2((double)longest) / 16;
}

bool draw_huge_point(const search_space *space, const point_source *source, double elements,
                     huge_point *found, error_text *error) {
    sized_points small = {0};
    sized_points large = {0};
    point_list stretched = {0};
    bool ok = draw_candidates(space, source, &small, error);
    for (size_t i = 0; i < small.count && stretched.count < CANDIDATES; i++)
        add_stretched(space, &small.items[i], elements, &stretched);
    ok = size_up(source, stretched, &large, error) && ok;
    const sized_point *best = NULL;
    FOR_EACH (next, large) {
        bool fits = next->size.device_bytes <= source->most_bytes;
        bool best_fits = best && best->size.device_bytes <= source->most_bytes;
        if (next->size.elements > elements && next->size.flops <= huge_most_flops &&
            (!best || (fits == best_fits ? burden(next) < burden(best) : fits)))
            best = next;
    }
    *found = best ? (huge_point){best->at, best->size} : (huge_point){0};
    free(small.items);
    free(large.items);
    return ok;
}

/* The nearest on that side that makes sense: a problem may want round sizes. */
static void add_beside(const search_space *space, const point *from, size_t axis, int side,
                       point_list *points) {
    static const int64_t steps[] = {1, 8, 64, 256};
    for (size_t i = 0; i < KG_COUNT(steps); i++) {
        point at = *from;
        at.values[axis] += side * steps[i];
        if (at.values[axis] >= space->problem->axes[axis].min &&
            at.values[axis] <= space->problem->axes[axis].max)
            *LIST_ADD(points) = at;
    }
}

bool draw_neighbours(const search_space *space, const point_source *source, size_t count,
                     point_list *points, error_text *error) {
    size_t axis_count = space->problem->axis_count;
    size_t listed = points->count;
    size_t moves = 2 * axis_count;
    bool ok = true;
    for (size_t turn = 0; ok && turn < listed * moves && points->count < listed + count; turn++) {
        size_t move = (turn / listed + random_at(source->stream, turn % listed) % moves) % moves;
        point_list beside = {0};
        sized_points sized = {0};
        if (!space->problem->axes[move / 2].choices && !space->pinned[move / 2].count)
            add_beside(space, &points->items[turn % listed], move / 2, move % 2 ? 1 : -1, &beside);
        ok = size_up(source, beside, &sized, error);
        if (sized.count)
            *LIST_ADD(points) = sized.items[0].at;
        free(sized.items);
    }
    return ok;
}

/* A wide range is mostly there for its powers of two. */
static int64_t draw_tuning_value(const kg_axis *axis, dice *random) {
    enum { NARROW = 16 };
    if (axis->choices)
        return (int64_t)roll(random, (uint64_t)axis_choice_count(axis));
    if (axis->sweep_count)
        return axis->sweep[roll(random, axis->sweep_count)];
    if (axis->max - axis->min <= NARROW)
        return axis->min + (int64_t)roll(random, (uint64_t)(axis->max - axis->min + 1));
    int64_t values[64] = {axis->min, axis->max};
    size_t count = 2;
    for (int64_t power = 1; power < axis->max; power *= 2)
        if (power > axis->min)
            values[count++] = power;
    return values[roll(random, count)];
}

tuning_list draw_tunings(const search_space *space, const catalog_variant *variant, bool varied,
                         uint64_t stream) {
    tuning_list tunings;
    error_text ignored; /* the selection has refused bad values */
    tunings_of(variant, space->set, &tunings, &ignored);
    dice random = {stream, 0};
    tuning drawn = tunings.items[roll(&random, tunings.count)];
    bool is_new = false;
    for (size_t i = 0; varied && i < variant->tuning_count; i++) {
        int64_t value = draw_tuning_value(&variant->tuning[i], &random);
        if (drawn.axes[i] || value == variant->tuning[i].standard)
            continue;
        drawn.axes[i] = &variant->tuning[i];
        drawn.values[i] = value;
        is_new = true;
    }
    if (is_new)
        *LIST_ADD(&tunings) = drawn;
    return tunings;
}

value_list notable_sm_counts(const search_space *space, int own_count, bool small_too) {
    value_list all = {0};
    value_list counts = {0};
    error_text impossible;
    FOR_EACH (count, space->sm_counts)
        *LIST_ADD(&counts) = *count;
    if (!counts.count)
        sm_parse(small_too ? "known,1,2,3,4:64:x2" : "known", &all, &impossible);
    FOR_EACH (own, all)
        if (*own != own_count)
            *LIST_ADD(&counts) = *own;
    free(all.items);
    return counts;
}

/* The largest factor that the count has in common with the product of the point's sizes. */
static int64_t common_factor(const point *at, int64_t count) {
    int64_t product = 1;
    for (size_t i = 0; i < at->problem->axis_count; i++)
        if (!at->problem->axes[i].choices && at->values[i] > 0)
            product = product * (at->values[i] % count) % count;
    while (product) {
        int64_t rest = count % product;
        count = product;
        product = rest;
    }
    return count;
}

/* Code often has another path for work that divides evenly over the SMs, which few counts take. */
static size_t most_akin(const point *at, const value_list *counts, size_t first) {
    size_t best = first;
    for (size_t i = 0; i < counts->count; i++) {
        size_t next = (first + i) % counts->count;
        if (common_factor(at, counts->items[next]) > common_factor(at, counts->items[best]))
            best = next;
    }
    return best;
}

value_list draw_sm_counts(const search_space *space, const point *at, int own_count, bool small_too,
                          size_t count, uint64_t stream) {
    value_list notable = notable_sm_counts(space, own_count, small_too);
    if (space->sm_counts.count)
        return notable;
    dice random = {stream, 0};
    value_list counts = {0};
    *LIST_ADD(&counts) = 0;
    for (size_t i = 0; i < count && notable.count; i++) {
        if (i != 1 && small_too && count < notable.count && roll(&random, 4) == 0) {
            *LIST_ADD(&counts) = 1 + (int64_t)roll(&random, MOST_DRAWN_SMS);
            continue;
        }
        size_t pick = roll(&random, notable.count);
        pick = i == 1 ? most_akin(at, &notable, pick) : pick;
        *LIST_ADD(&counts) = notable.items[pick];
        notable.items[pick] = notable.items[--notable.count];
    }
    free(notable.items);
    values_sort_unique(&counts);
    return counts;
}
