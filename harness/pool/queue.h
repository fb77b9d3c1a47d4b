/* One device's share of a sweep: a state machine that never blocks for long, so that one loop can
 * drive them all. It holds the lock of each card that its worker is using. */
#ifndef POOL_QUEUE_H
#define POOL_QUEUE_H

#include "model/result.h"
#include "pool/card_lock.h"
#include "pool/record.h"

typedef enum {
    QUEUE_WAITING, /* for its card, with no worker */
    QUEUE_OPENING,
    QUEUE_GATHERING, /* the cards of the next case, with an idle worker */
    QUEUE_RUNNING,
    QUEUE_IDLE,   /* a queue that is led, between cases */
    QUEUE_PAUSED, /* the same, until its next turn */
    QUEUE_DONE,
    QUEUE_STOPPED
} queue_state;

typedef struct {
    const sweep_settings *settings;
    const sweep_part *part;
    queue_state state;
    bool stays; /* it is done after one trial, and keeps its worker and card for queue_continue */
    bool led;   /* it begins nothing by itself, and takes turns on the device; see below */
    card_lock lock;
    double waiting_since; /* for the lock; 0 once the user has been told */
    pooled_worker worker;
    const char *timer; /* as the first worker chose it */
    double pace_ns;    /* the clock's reading at full speed, handed from worker to worker */

    provocation_set granted;   /* of those that the part offered */
    scalar_map obstacles;      /* by name, why others were not */
    const char *why_no_delays; /* null unless the device opens only without them */

    case_record *records;
    int trials;
    int trial;
    size_t position; /* of the case in hand, or the next */

    bool after_failure; /* so that opening the device is its health probe */

    /* A framework keeps the SM count that it was first told, so each count takes a worker of its
     * own. */
    maybe_number reported_sm_count;
    card_set reported_cards;
    bool case_is_due; /* as soon as the device is open */
    /* In a queue that stays, nothing is timed. So the next count's worker opens the device while
     * this one's runs, unless the device takes only one process. */
    pooled_worker spare;
    pooled_worker leaving; /* the last count's, which is not waited for if there is a spare */
    bool was_spare;        /* the worker that is opening the device */
    bool lacks_room_for_spare;
    bool told_of_compiling;
    double placing_seconds; /* what placing the paused case last took */
    double setup_seconds;
    double verify_seconds;
} device_queue;

void queue_begin(device_queue *self, const sweep_settings *settings, const sweep_part *part);
/* For a queue that has just begun: takes each of its entries in a journal, or refuses one that does
 * not fit; and then moves on to what is left. */
bool queue_restore(device_queue *self, const journal_entry *entry);
void queue_skip_restored(device_queue *self);
/* Drives the queues until each is done, or if it is led waits for its leader; or until the sweep is
 * stopped. Those on one card take it in turns, a trial at a time. */
void queues_run(device_queue *queues, size_t count);

/* Moves the cases that were started into `results`. */
void queue_collect(device_queue *self, result_set *results);
/* Gives a queue that stays, is done and has been collected other cases, with the same options. */
void queue_continue(device_queue *self, const sweep_part *part);
/* Asks such a queue's worker something else. After a failure the queue can only be ended. */
bool queue_ask(device_queue *self, const worker_request *request, worker_message *answer,
               error_text *error);
/* Ends the worker, and collects what is left. */
void queue_end(device_queue *self, result_set *results);

/* For whoever leads a queue. queues_run then only listens, until the queue is idle or paused. */
bool queue_take_cards(device_queue *self, int cards);
void queue_open(device_queue *self);
void queue_run_case(device_queue *self, size_t position);

void queue_resume(device_queue *self, turn_kind turn);
/* Ends the worker after a trial, and gives the cards up. */
void queue_close(device_queue *self);

#endif
