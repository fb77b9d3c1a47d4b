#include "pool/queue.h"

#include <stdlib.h>

#include "base/clock.h"
#include "catalog/sm.h"
#include "pool/autotuning.h"

static const double quiet_wait_seconds = 1;
static const double quiet_compile_seconds = 2;

static void tell(const device_queue *self, const char *text) {
    const sweep_observer *observer = &self->settings->observer;
    observer->notice(observer->context, self->part->device->id, text);
}

static void end_worker(device_queue *self) {
    pool_end(&self->worker, NULL);
    pool_end(&self->spare, NULL);
    pool_end(&self->leaving, NULL);
    card_lock_release(&self->lock);
    self->waiting_since = clock_seconds();
}

/* Of the case that has just had a trial. */
static void add_to_journal(const device_queue *self) {
    if (!self->settings->journal)
        return;
    journal_entry saved = record_save(&self->records[self->position - 1]);
    saved.position = (int)self->position - 1;
    saved.trial = self->trial;
    saved.pace_ns = self->pace_ns;
    saved.entry.method.timer = self->timer;
    error_text error;
    if (!sweep_journal_add(self->settings->journal, &saved, &error))
        tell(self, keep_format("%s; --resume would do the rest again", error.text));
}

/* Whatever kills a whole job may reach the worker first, and that is not the case's fault. So a
 * lost worker goes into the journal only when the parent has lived to hear from the next. */
static void confirm_loss(const device_queue *self) {
    if (self->after_failure && !*self->settings->stop)
        add_to_journal(self);
}

/* Cases that have trials keep them. */
static void stop(device_queue *self, const char *why) {
    const char *reason = keep_format(
        "%s: %s",
        self->after_failure ? "the device failed its health probe" : "cannot open the device", why);
    end_worker(self);
    confirm_loss(self);
    for (size_t i = 0; i < self->part->cases.cases.count; i++)
        if (!self->records[i].started)
            record_failure(&self->records[i], CASE_SKIPPED, reason);
    tell(self, reason);
    self->state = QUEUE_STOPPED;
}

static void take_part(device_queue *self, const sweep_part *part) {
    self->part = part;
    self->records = allocate(part->cases.cases.count, sizeof(case_record));
    self->trial = 0;
    self->position = 0;
    for (size_t i = 0; i < part->cases.cases.count; i++)
        record_begin(&self->records[i], &part->cases.cases.items[i], part);
}

void queue_begin(device_queue *self, const sweep_settings *settings, const sweep_part *part) {
    *self = (device_queue){.settings = settings,
                           .waiting_since = clock_seconds(),
                           .worker = {.variant_seconds = settings->timeout_seconds},
                           .trials = settings->trials};
    take_part(self, part);
    error_text error;
    if (!card_lock_open(&self->lock, part->device, &error))
        stop(self, error.text);
}

static void send_request(device_queue *self, const worker_request *request, queue_state next) {
    error_text error;
    self->state = next;
    if (!pool_send(&self->worker, self->settings->workers, request, &error))
        stop(self, error.text);
}

static worker_request request_to_open(const device_queue *self) {
    const sweep_settings *settings = self->settings;
    const sweep_part *part = self->part;
    open_request asked = {part->device->id,    self->timer ? self->timer : part->timer,
                          part->cache,         part->subgroup_size,
                          settings->seed,      settings->budget_ms,
                          settings->precision, settings->reference,
                          self->pace_ns,       part->offered};
    if (self->why_no_delays)
        asked.provocations &= ~just(PROVOKE_DELAYS);
    return (worker_request){REQUEST_OPEN, .open = asked};
}

void queue_open(device_queue *self) {
    const sweep_observer *observer = &self->settings->observer;
    if (self->position == 0 && !self->led && !self->case_is_due && observer->trial_began)
        observer->trial_began(observer->context, self->part->device->id, self->trial, self->trials);
    self->reported_sm_count = (maybe_number){0};
    self->reported_cards = 0;
    self->was_spare = self->case_is_due && self->spare.child.pid;
    if (self->was_spare) {
        pool_end(&self->leaving, NULL);
        self->leaving = self->worker;
        process_dismiss(&self->leaving.child);
        self->worker = self->spare;
        self->spare = (pooled_worker){0};
        self->state = QUEUE_OPENING;
        return;
    }
    pool_end(&self->worker, NULL);
    pool_end(&self->leaving, NULL);
    worker_request request = request_to_open(self);
    send_request(self, &request, QUEUE_OPENING);
}

static void start_spare(device_queue *self) {
    worker_request request = request_to_open(self);
    error_text ignored; /* the worker is then started when it is due */
    self->spare = (pooled_worker){.variant_seconds = self->worker.variant_seconds};
    pool_send(&self->spare, self->settings->workers, &request, &ignored);
}

static bool is_due(const device_queue *self, const case_record *record) {
    return record->entry.status == CASE_OK && record->restored <= self->trial;
}

/* Moves to the next case that is still ok, and has not had this trial. */
static bool find_case(device_queue *self) {
    size_t count = self->part->cases.cases.count;
    while (self->position < count && !is_due(self, &self->records[self->position]))
        self->position++;
    return self->position < count;
}

/* Begins the first trial from `trial` on in which any case is due. */
static void find_trial(device_queue *self, int trial) {
    for (self->trial = trial; self->trial < self->trials; self->trial++) {
        self->position = 0;
        if (find_case(self))
            break;
    }
    self->position = 0;
    self->state = self->trial < self->trials ? QUEUE_WAITING : QUEUE_DONE;
}

static void next_trial(device_queue *self) {
    bool in_time = !self->settings->deadline || clock_seconds() < self->settings->deadline;
    find_trial(self, in_time ? self->trial + 1 : self->trials);
}

/* What a worker learns of the device, and hands on to the next. */
static void take_clock(device_queue *self, const char *timer, double pace_ns) {
    self->timer = self->timer ? self->timer : timer;
    if (text_equal(self->timer, TIMER_NONE))
        self->trials = 1;
    self->pace_ns = pace_ns;
}

bool queue_restore(device_queue *self, const journal_entry *saved) {
    if (self->state == QUEUE_STOPPED) /* its entries stay, for the next attempt */
        return true;
    if (saved->position < 0 || (size_t)saved->position >= self->part->cases.cases.count)
        return false;
    case_record *record = &self->records[saved->position];
    if (saved->trial != record->restored || record->restored >= self->trials ||
        !saved->entry.method.timer || !record_restore(record, saved))
        return false;
    take_clock(self, saved->entry.method.timer, saved->pace_ns);
    return true;
}

void queue_skip_restored(device_queue *self) {
    size_t restored = 0;
    for (size_t i = 0; i < self->part->cases.cases.count; i++)
        restored += (size_t)self->records[i].restored;
    if (!restored)
        return;
    tell(self, keep_format("resuming, with %zu of its cases' trials done", restored));
    find_trial(self, 0);
}

bool queue_take_cards(device_queue *self, int cards) {
    if (card_lock_try(&self->lock, cards)) {
        self->waiting_since = clock_seconds();
        return true;
    }
    if (self->waiting_since && clock_seconds() > self->waiting_since + quiet_wait_seconds) {
        tell(self, cards > 1 ? keep_format("waiting for %d cards to be free at once", cards)
                             : keep_format("waiting for another job to leave this card (%s)",
                                           self->lock.path));
        self->waiting_since = 0;
    }
    return false;
}

void queue_run_case(device_queue *self, size_t position) {
    const planned_case *planned = self->records[position].planned;
    int sm_count = variant_is_python(planned->variant) ? planned->at.sm.count : 0;
    card_set cards = sm_count ? planned->at.sm.cards : 0;
    self->position = position;
    self->case_is_due =
        self->reported_sm_count.given &&
        (self->reported_sm_count.value != sm_count || self->reported_cards != cards);
    if (self->case_is_due) {
        queue_open(self);
        return;
    }
    worker_request request = {REQUEST_TRIAL,
                              .trial = record_request(&self->records[position], self->settings)};
    request.trial.in_turns = self->led;
    request.trial.reports_sm_count = sm_count > 0;
    self->reported_sm_count = some_number(sm_count);
    self->reported_cards = cards;
    self->told_of_compiling = false;
    send_request(self, &request, QUEUE_RUNNING);
}

void queue_resume(device_queue *self, turn_kind turn) {
    send_request(self, &(worker_request){REQUEST_TURN, .turn = turn}, QUEUE_RUNNING);
}

void queue_close(device_queue *self) {
    error_text how;
    if (!pool_end(&self->worker, &how))
        tell(self, keep_format("after its last case, a worker did not end cleanly: %s", how.text));
    end_worker(self);
}

static void start_case(device_queue *self) {
    self->state = QUEUE_GATHERING;
    if (queue_take_cards(self, self->records[self->position].cards))
        queue_run_case(self, self->position);
}

static void next_case(device_queue *self) {
    if (self->led) {
        self->state = QUEUE_IDLE;
    } else if (find_case(self)) {
        self->waiting_since = clock_seconds();
        start_case(self);
    } else if (self->stays) {
        self->state = QUEUE_DONE;
    } else {
        queue_close(self);
        next_trial(self);
    }
}

/* After a crash or a hang, the worker is replaced; the new one probes the device first. */
static void end_case(device_queue *self, bool worker_lost) {
    const result_case *entry = &self->records[self->position++].entry;
    const sweep_observer *observer = &self->settings->observer;
    if (observer->case_ended)
        observer->case_ended(observer->context, entry, self->trial);
    if (!worker_lost) {
        add_to_journal(self);
        next_case(self);
        return;
    }
    self->worker.is_busy = true; /* with whatever the failure left, so it is not waited for */
    self->after_failure = true;
    queue_open(self);
}

static void on_opened(device_queue *self, const worker_message *answer) {
    take_clock(self, answer->timer, answer->pace_ns);
    self->granted = answer->provocations;
    self->obstacles = answer->obstacles;
    if (self->why_no_delays)
        map_set(&self->obstacles, provocation_names[PROVOKE_DELAYS],
                scalar_text(self->why_no_delays));
    confirm_loss(self);
    self->after_failure = false;
    if (self->case_is_due && self->stays && !self->lacks_room_for_spare)
        start_spare(self);
    if (self->case_is_due)
        queue_run_case(self, self->position);
    else
        next_case(self);
}

static void on_answer(device_queue *self, const trial_reply *reply) {
    self->setup_seconds += reply->setup_seconds;
    self->verify_seconds += reply->verify_seconds;
    record_reply(&self->records[self->position], reply);
    end_case(self, reply->status == CASE_CRASHED);
}

/* Where a driver does not let itself be instrumented, as in some sandboxes, the attempt may spoil
 * the whole process. */
static void on_failure_to_open(device_queue *self, const char *how) {
    if (self->was_spare) {
        self->lacks_room_for_spare = true;
    } else if (provokes(self->part->offered, PROVOKE_DELAYS) && !self->why_no_delays &&
               !self->timer) {
        self->why_no_delays = keep_format("with them the device cannot be opened: %s", how);
    } else {
        stop(self, how);
        return;
    }
    queue_open(self);
}

static void on_loss(device_queue *self, case_status status, const char *how) {
    if (self->state == QUEUE_OPENING) {
        on_failure_to_open(self, how);
        return;
    }
    record_failure(&self->records[self->position], status, how);
    end_case(self, true);
}

static void on_message(device_queue *self, const worker_message *message) {
    if (message->kind == MESSAGE_NOTICE) {
        tell(self, message->text);
    } else if (message->kind == MESSAGE_REFUSAL) {
        on_loss(self, CASE_CRASHED, message->text);
    } else if (self->state == QUEUE_OPENING) {
        on_opened(self, message);
    } else if (message->kind == MESSAGE_WORK) {
        self->records[self->position].entry.work = message->work;
        self->records[self->position].entry.work.buffer_bytes = message->buffer_bytes;
    } else if (message->kind == MESSAGE_AUTOTUNED) {
        self->records[self->position].entry.autotuned = message->autotuned;
        autotuning_note(self->part->device, &self->records[self->position].entry);
    } else if (message->kind == MESSAGE_SM) {
        self->records[self->position].entry.sm = sm_describe(message->sm);
    } else if (message->kind == MESSAGE_PAUSE) {
        self->placing_seconds = message->placing_seconds;
        self->state = QUEUE_PAUSED;
    } else {
        on_answer(self, &message->trial);
    }
}

static void tell_of_compiling(device_queue *self) {
    const pooled_worker *worker = &self->worker;
    double began = worker->deadline - worker->step_seconds;
    if (worker->owner != STEP_COMPILER || self->told_of_compiling ||
        clock_seconds() < began + quiet_compile_seconds)
        return;
    const sweep_observer *observer = &self->settings->observer;
    if (observer->compiling)
        observer->compiling(observer->context, &self->records[self->position].entry);
    self->told_of_compiling = true;
}

/* Does whatever is due. `card_is_ours` says that another queue holds this one's card. */
static void advance(device_queue *self, bool card_is_ours) {
    if (self->state == QUEUE_WAITING && card_is_ours)
        self->waiting_since = clock_seconds();
    else if (self->state == QUEUE_WAITING && queue_take_cards(self, 1))
        queue_open(self);
    else if (self->state == QUEUE_GATHERING)
        start_case(self);
    while (self->worker.is_busy && !*self->settings->stop) {
        worker_message message;
        error_text how;
        hearing heard = pool_listen(&self->worker, &message, &how);
        if (heard == HEARD_NOTHING) {
            tell_of_compiling(self);
            break;
        }
        if (heard == HEARD_MESSAGE) {
            on_message(self, &message);
            free(message.trial.samples.items);
        } else {
            on_loss(self, heard == HEARD_TIMEOUT ? CASE_TIMEOUT : CASE_CRASHED, how.text);
        }
    }
}

static bool card_is_ours(const device_queue *queues, size_t count, const device_queue *self) {
    for (const device_queue *other = queues; other < queues + count; other++)
        if (other != self && other->worker.child.pid &&
            text_equal(other->lock.path, self->lock.path))
            return true;
    return false;
}

static void report_progress(const device_queue *queues, size_t count) {
    size_t done = 0;
    size_t total = 0;
    for (const device_queue *own = queues; own < queues + count; own++) {
        size_t cases = own->part->cases.cases.count;
        size_t all = cases * (size_t)own->trials;
        total += all;
        done += own->state < QUEUE_DONE ? cases * (size_t)own->trial + own->position : all;
    }
    queues->settings->observer.progress(queues->settings->observer.context, done, total);
}

void queues_run(device_queue *queues, size_t count) {
    pooled_worker **workers = allocate(count + 1, sizeof(pooled_worker *));
    for (bool active = count > 0; active && !*queues->settings->stop;) {
        bool freed_a_card = false;
        active = false;
        for (size_t i = 0; i < count; i++) {
            workers[i] = &queues[i].worker;
            bool had_worker = workers[i]->child.pid != 0;
            advance(&queues[i], card_is_ours(queues, count, &queues[i]));
            active |= queues[i].state < QUEUE_IDLE;
            freed_a_card |= had_worker && !workers[i]->child.pid;
        }
        if (active && !freed_a_card)
            pool_wait(workers, count);
        if (active && !queues->led && !queues->stays)
            report_progress(queues, count);
    }
    free(workers);
}

void queue_continue(device_queue *self, const sweep_part *part) {
    take_part(self, part);
    next_case(self);
}

bool queue_ask(device_queue *self, const worker_request *request, worker_message *answer,
               error_text *error) {
    self->reported_sm_count.given = true;
    return pool_ask(&self->worker, self->settings->workers, request, answer, error);
}

void queue_collect(device_queue *self, result_set *results) {
    for (size_t i = 0; self->records && i < self->part->cases.cases.count; i++) {
        bool started = self->records[i].started;
        result_case entry = record_end(&self->records[i], self->settings, self->timer);
        if (started)
            *LIST_ADD(&results->cases) = entry;
        else
            case_free(&entry);
    }
    free(self->records);
    self->records = NULL;
}

void queue_end(device_queue *self, result_set *results) {
    self->worker.is_busy |= self->state != QUEUE_DONE;
    end_worker(self);
    card_lock_close(&self->lock);
    queue_collect(self, results);
}
