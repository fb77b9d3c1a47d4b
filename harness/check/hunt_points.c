/* The points of each round. */
#include <math.h>

#include "base/machine.h"
#include "check/hunter.h"

/* The most that a drawn point may take, for a case to last about a tenth of a second. */
typedef struct {
    size_t points;
    double flops;
    double bytes;
} point_limits;

static const point_limits gpu_limits = {40, 1e10, 1 << 26};
static const point_limits cpu_limits = {16, 5e7, 1 << 22};
static const double most_host_flops = 5e8; /* where no variant computes the reference */
static const double device_share_for_huge_points = 0.8;
/* A Python problem makes its inputs before a worker can see that they are too large. */
static const double host_share_for_huge_points = 0.4;

/* Sizing points also shows which views their problem allows. */
static bool measure_points(void *context, const point *points, size_t count, point_sizes *sizes,
                           error_text *error) {
    hunter *self = context;
    bool ok = runner_sizes(&self->device, points, count, sizes, error);
    provocation_set views = 0;
    FOR_EACH (size, *sizes)
        views |= size->views;
    for (size_t i = 0; i < self->target->variants.count; i++)
        if (self->target->variants.items[i]->problem == points->problem)
            self->variants[i].views |= views;
    return ok;
}

static void add_planned(const plan *from, const search_space *space, point_list *points) {
    const planned_case *cases = from->cases.items;
    for (size_t i = 0; i < from->cases.count; i++) {
        if ((i == 0 || cases[i].point_number != cases[i - 1].point_number) &&
            space_has_point(space, &cases[i].at))
            *LIST_ADD(points) = cases[i].at;
    }
}

/* An axis that is pinned to other values has the least of them, if the problem takes that point. */
static bool add_defaults(hunter *self, const search_space *space, point_list *points,
                         error_text *error) {
    point at = {.problem = space->problem};
    for (size_t i = 0; i < space->problem->axis_count; i++) {
        const value_list *pinned = &space->pinned[i];
        int64_t standard = space->problem->axes[i].standard;
        at.values[i] =
            !pinned->count || values_have(pinned, standard) ? standard : pinned->items[0];
    }
    point_sizes sizes = {0};
    bool ok = measure_points(self, &at, 1, &sizes, error);
    if (sizes.count && !sizes.items[0].is_skipped)
        *LIST_ADD(points) = at;
    return ok;
}

/* Those of a suite that was named, with their neighbours, or else those that the problem lists. */
static bool add_listed(hunter *self, const search_space *space, const point_source *source,
                       size_t neighbours, point_list *points, error_text *error) {
    bool has_suite = self->settings->has_suite;
    if (has_suite || axes_have_sweep(space->problem->axes, space->problem->axis_count))
        add_planned(self->target->listed, space, points);
    bool ok = !has_suite || draw_neighbours(space, source,
                                            points->count > neighbours ? points->count : neighbours,
                                            points, error);
    return ok && add_defaults(self, space, points, error);
}

/* Null if it can be tried. */
static const char *obstacle_to(const hunter *self, const point_source *source,
                               const huge_point *huge) {
    double host_bytes = (double)installed_bytes();
    if (!huge->at.problem)
        return "the axes allow no such point that is quick enough";
    if (huge->size.device_bytes > source->most_bytes)
        return keep_format("it takes %.0f GB, and the device has %.0f",
                           huge->size.device_bytes / 1e9,
                           (double)self->target->device->memory_bytes / 1e9);
    if (plugin_is_python(huge->at.problem->plugin) &&
        huge->size.memory_bytes > host_bytes * host_share_for_huge_points)
        return keep_format("it takes %.0f GB several times over, and the host has %.0f",
                           huge->size.memory_bytes / 1e9, host_bytes / 1e9);
    return NULL;
}

static bool add_huge(hunter *self, const search_space *space, point_source source,
                     point_list *points, error_text *error) {
    const char *why_not = device_is_cpu(self->target->device) ? "it would take too long on a CPU"
                          : space->sm_counts.count            ? "the SM count is pinned"
                                                              : NULL;
    if (why_not) {
        hunter_leave_out(self, NULL, why_not);
        return true;
    }
    huge_point huge;
    source.most_bytes = (double)self->target->device->memory_bytes * device_share_for_huge_points;
    if (!draw_huge_point(space, &source, 0x1p31, &huge, error))
        return false;
    why_not = obstacle_to(self, &source, &huge);
    if (!why_not)
        *LIST_ADD(points) = huge.at;
    else if (!runner_has_stopped(&self->device))
        hunter_leave_out(self, space->problem->name, why_not);
    return true;
}

/* The sizes that a problem lists may leave most SMs with nothing to do, and a wrong sharing of the
 * work with nothing to show. */
static bool add_filling(const search_space *space, point_source source, point_list *points,
                        error_text *error) {
    static const double elements[FILLING_POINTS] = {0x1p19, 0x1p22};
    source.most_bytes = gpu_limits.bytes * 4;
    for (size_t i = 0; i < FILLING_POINTS; i++) {
        huge_point large;
        if (!draw_huge_point(space, &source, elements[i], &large, error))
            return false;
        if (large.at.problem && large.size.device_bytes <= source.most_bytes)
            *LIST_ADD(points) = large.at;
    }
    return true;
}

static bool has_python_variant(const hunter *self, const catalog_problem *problem) {
    FOR_EACH (variant, self->target->variants)
        if ((*variant)->problem == problem && variant_is_python(*variant))
            return true;
    return false;
}

/* Pinned provocations leave nothing for a round of delays to add. */
static bool can_delay(hunter *self, const catalog_variant *variant) {
    return !self->settings->pins_provocations &&
           runner_fit(&self->device, (check_case){variant, .provoked = just(PROVOKE_DELAYS)})
               .provoked;
}

bool hunter_find_points(hunter *self, const search_space *space, const catalog_variant *variant,
                        uint64_t stream, point_list *points, error_text *error) {
    const round_spec *round = self->round;
    bool on_cpu = device_is_cpu(self->target->device);
    point_limits limits = on_cpu ? cpu_limits : gpu_limits;
    if (limits.flops > most_host_flops &&
        !catalog_reference_of(self->settings->sweep.known, variant))
        limits.flops = most_host_flops;
    point_source source = {measure_points, self, stream, limits.flops * round->scale,
                           limits.bytes * round->scale};
    switch (round->kind) {
    case COUNTS:
        return !has_python_variant(self, space->problem) ||
               (draw_points(space, &source, limits.points, points, error) &&
                (on_cpu || add_filling(space, source, points, error)));
    case LISTED:
        return add_listed(self, space, &source, limits.points, points, error);
    case MODELS:
        add_planned(&self->target->models, space, points);
        return true;
    case DELAYED:
        return !can_delay(self, variant) ||
               (draw_points(space, &source, limits.points / 2, points, error) &&
                (on_cpu || add_defaults(self, space, points, error)));
    case OVERSIZED:
        return add_huge(self, space, source, points, error);
    default:
        return draw_points(space, &source, limits.points, points, error);
    }
}
