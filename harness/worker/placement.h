/* A variant at one point on the device: its buffers, each between guard bands, and its hooks. Every
 * function returns whether the case is still good; if not, `c->status` and `c->reason` say why. */
#ifndef WORKER_PLACEMENT_H
#define WORKER_PLACEMENT_H

#include "catalog/sm.h"
#include "model/case.h"
#include "worker/case.h"
#include "worker/registry.h"

typedef struct {
    kg_case *c;
    const kg_case *host;
    const registered_variant *code;
    bool zeroes_scratch;      /* in place of poisoning it */
    provocation_set provoked; /* of the back end's, those that hold now */
    uint64_t provocation_seed;
    device_span *spans; /* of the buffers' data, once they are all placed */
    bool created;
    uint64_t seal;    /* the digest of the inputs and the guard bands, as they were set up */
    bool times_hooks; /* `prepare` and `finish`, into the next two */
    double prepare_ns;
    double finish_ns;
    double host_ns; /* the least that a timed launch has taken the host */
} placement;

/* On the whole of one card. `values` is what point_values makes, for the variant's tuning. The
 * caller ends the placement. */
void placement_begin(placement *placed, const kg_case *host, const registered_variant *code,
                     scalar_map values, device *target);
/* Optional. Spreads the ranks over `cards`, if there is one for each. Sets the SM count and the
 * limits, and leaves in `sm` the mode that it came to. */
bool placement_arrange(placement *placed, int cards, sm_setting *sm);
/* Holds until the next call. An unmapped end or start counts for buffers that are yet to be placed.
 */
bool placement_provoke(placement *placed, provocation_set set, uint64_t seed);
/* Optional, before `plan`. Lays buffers out as the views that are `asked`, where they allow it. */
void placement_make_views(placement *placed, provocation_set asked);
/* Runs `plan`, and checks that the device has room. */
bool placement_plan(placement *placed);
/* Allocates the buffers at fresh offsets, uploads the inputs, and runs `create`. */
bool placement_create(placement *placed);
/* Has a Python variant compile and tune. `begun` is called when only the device has work left. */
bool placement_warm_up(placement *placed, void (*begun)(void));
/* Overwrites the inputs where they lie with those of another `host`, which is at the same point. */
bool placement_change_inputs(placement *placed, const kg_case *host);
bool placement_poison(placement *placed, buffer_use use);
/* Whether an output's poison may be its right value, so that only two rounds show it written. */
bool placement_has_two_poisons(const placement *placed);
/* Opens a round: poisons outputs and scratch, and runs `prepare`. */
bool placement_arm(placement *placed);
bool placement_launch(placement *placed);
/* With a rank that `draw` picks starting late, and the inputs overwritten behind each rank and then
 * put back. It is a plain launch where there is one rank, or no such order to disturb. */
bool placement_launch_disturbed(placement *placed, uint64_t draw);
bool placement_sample(placement *placed, sampling *method, size_t count, double *nanoseconds);
/* Just after a round has opened. `found` stays empty if the timer sees all of the launch's work. */
bool placement_find_escape(placement *placed, double sample_ns, error_text *found);
bool placement_inspect(placement *placed, const inspection *asked);
/* Only where the back end can. */
bool placement_rehearse(placement *placed);
/* Closes a round: runs `finish`. */
bool placement_finish(placement *placed);
/* Copies the outputs into the host's buffers. */
bool placement_collect(placement *placed);
/* All of a buffer's elements, without any gaps. */
bool placement_read(placement *placed, const case_buffer *buffer, void *dense);
bool placement_download(placement *placed, device_span from, void *to);
/* Takes a zeroed placement too. */
void placement_end(placement *placed);

/* What the guard bands around a buffer hold: NaN, where a stray read would spread it. */
uint32_t guard_pattern(const case_buffer *buffer);

/* ---- Between placement.c, which has the hooks, and placement_buffers.c ---- */

/* Folds the outcome of a call to the back end into the case. */
bool placement_did(placement *placed, bool ok, const error_text *error);
bool placement_place_buffers(placement *placed);
bool placement_upload_inputs(placement *placed);
bool placement_poison_buffer(placement *placed, const case_buffer *buffer);

#endif
