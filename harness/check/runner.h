/* Runs single cases on one device, in a worker that lasts from one to the next. */
#ifndef CHECK_RUNNER_H
#define CHECK_RUNNER_H

#include "pool/queue.h"

/* What to run. */
typedef struct check_case {
    const catalog_variant *variant;
    point at;
    int subgroup_size;        /* 0 leaves it to the device */
    provocation_set provoked; /* only what runner_fit leaves */
    /* Borrowed. If there are any, a fresh worker runs these first, with the case's subgroup size
     * and provocations. */
    const struct check_case *earlier;
    size_t earlier_count;
} check_case;

typedef LIST(check_case) check_cases;

/* A case among the results. */
typedef struct {
    check_case asked;
    size_t position;
    size_t worker; /* the same for those that ran in one process */
} logged_case;

typedef struct {
    sweep_settings settings;
    const device_info *device;
    double deadline;         /* by clock_seconds; 0 for none */
    result_set *results;     /* gets each case, once */
    provocation_set allowed; /* no case asks for others */

    string_index positions; /* in the log. The rest starts at zero */
    LIST(logged_case) log;
    size_t worker;
    sweep_part part;
    device_queue queue;
    bool has_queue;
    bool device_is_lost;
    provocation_set asked_for;  /* of the device, so far */
    provocation_set impossible; /* of those */
    scalar_map obstacles;       /* by name, why; for those that have a meaning on the device */
} runner;

/* What became of the case, which is run unless it has been. The answer holds until the next call,
 * and is null if the runner has stopped. */
const result_case *runner_run(runner *self, const check_case *asked);
/* The case, less the provocations that cannot be made. It may open the device to find out. */
check_case runner_fit(runner *self, check_case asked);
/* Lets the worker compile what these cases need all at once, where it has to compile. Nothing that
 * becomes of them counts. They must be fit, and have one subgroup size. */
void runner_rehearse(runner *self, const check_case *cases, size_t count);
/* For one or more points of one problem. There are none if the runner has stopped. */
bool runner_sizes(runner *self, const point *points, size_t count, point_sizes *sizes,
                  error_text *error);
/* Runs a case again, apart from the results. Says whether it ended in any other way than before. */
bool runner_sees_it_vary(runner *self, const check_case *asked);
/* The same with its scratch zeroed. Says whether it was right. */
bool runner_sees_it_right_with_zeros(runner *self, const check_case *asked);
/* The same in a fresh worker. Gives the reason if it broke, and otherwise null. */
const char *runner_sees_it_fail_afresh(runner *self, const check_case *asked);
/* The entry of a case that has been run, which holds until the next is. */
const logged_case *runner_find(const runner *self, const check_case *asked);

static inline const result_case *runner_result(const runner *self, const logged_case *logged) {
    return &self->results->cases.items[logged->position];
}

/* By the deadline, a signal or the loss of the device. */
bool runner_has_stopped(const runner *self);
/* Gives the card up, until the next case. */
void runner_rest(runner *self);
void runner_free(runner *self);

#endif
