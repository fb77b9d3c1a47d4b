/* A point on the host: its buffers, its inputs and its reference. A worker keeps one while it runs
 * the point's variants. Each stage is done on first need, and failures are in `c->status`. */
#ifndef WORKER_INPUTS_H
#define WORKER_INPUTS_H

#include "model/message.h"
#include "worker/case.h"

typedef struct {
    kg_case *c; /* null when there is no point */
    bool generated;
    reference_place reference; /* where it was computed; zero until then */
    /* The digest of the last outputs that passed here, or 0, and how near they came. Another
     * variant or SM count often gives the same bits. */
    uint64_t passed;
    case_verification summary;
} host_point;

/* Loads a request's plug-ins and finds its problem, or ends the worker. */
const kg_problem *inputs_load_problem(const trial_request *request);
/* Makes this the point in hand, unless it is already, and has its problem describe it. `given` is
 * what point_values makes. */
bool inputs_describe(host_point *point, const kg_problem *problem, scalar_map given, uint64_t seed);
/* Allocates the host buffers and fills the inputs. It frees the `other` point that the worker
 * keeps, if the two would take much of the host's memory. */
bool inputs_generate(host_point *point, host_point *other);
/* Of a point that is described. */
point_size inputs_size(const host_point *point);
/* Before a hook, which may have only one thread, fills the buffers of that use. */
void inputs_touch(const kg_case *c, buffer_use use);
void inputs_free(host_point *point);

#endif
