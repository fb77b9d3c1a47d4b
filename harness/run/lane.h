/* One device's share of a sweep: a state machine that never blocks for long, so that one loop can
 * drive them all. It holds the lock of each card that its worker is using. */
#ifndef RUN_LANE_H
#define RUN_LANE_H

#include "device/card_lock.h"
#include "run/record.h"
#include "run/worker.h"

typedef enum {
    LANE_WAITING, /* for its card, with no worker */
    LANE_OPENING,
    LANE_GATHERING, /* the cards of the next case, with an idle worker */
    LANE_RUNNING,
    LANE_IDLE,   /* a lane that is led, between cases */
    LANE_PAUSED, /* the same, until its next turn */
    LANE_DONE,
    LANE_STOPPED
} lane_state;

typedef struct {
    const sweep_settings *settings;
    const sweep_part *part;
    lane_state state;
    bool stays; /* it is done after one trial, and keeps its worker and card for lane_continue */
    bool led;   /* it begins nothing by itself, and takes turns on the device; see below */
    card_lock lock;
    double waiting_since; /* for the lock; 0 once the user has been told */
    process worker;
    char *timer;    /* as the first worker chose it */
    double pace_ns; /* the clock's reading at full speed, handed from worker to worker */

    case_record *records;
    int trials;
    int trial;
    size_t position; /* of the case in hand, or the next */

    error_text step; /* what the worker last said it was doing */
    double step_limit;
    double deadline;
    bool after_failure; /* so that opening the device is its health probe */

    double placing_seconds; /* what placing the paused case last took */
    double setup_seconds;
    double verify_seconds;
} lane;

void lane_begin(lane *self, const sweep_settings *settings, const sweep_part *part);
/* For a lane that has just begun: takes each of its entries in a journal, or refuses one that does
 * not fit; and then moves on to what is left. */
bool lane_restore(lane *self, const cJSON *entry);
void lane_skip_restored(lane *self);
/* Does whatever is due. `card_is_ours` says that another lane holds this one's card. */
void lane_advance(lane *self, bool card_is_ours);
/* Moves the cases that were started into `results`. */
void lane_collect(lane *self, result_set *results);
/* Gives a lane that stays, is done and has been collected other cases, with the same options. */
void lane_continue(lane *self, const sweep_part *part);
/* Ends the worker, and collects what is left. */
void lane_end(lane *self, result_set *results);

/* For whoever leads a lane. lane_advance then only listens, until the lane is idle or paused. */
bool lane_take_cards(lane *self, int cards);
void lane_open(lane *self);
void lane_run_case(lane *self, size_t position);
/* What a paused worker does next: warm up or take a slice; do so with the case's buffers placed
 * anew; or end the case. */
typedef enum { TURN_STAY, TURN_MOVE, TURN_END } turn_kind;
void lane_resume(lane *self, turn_kind turn);
/* Ends the worker after a trial, and gives the cards up. */
void lane_close(lane *self);

static inline bool lane_is_active(const lane *self) {
    return self->state < LANE_DONE;
}

static inline bool lane_is_listening(const lane *self) {
    return self->state == LANE_OPENING || self->state == LANE_RUNNING;
}

#endif
