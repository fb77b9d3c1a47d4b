/* What workers are to run, how, and who is told of it. */
#ifndef POOL_SETTINGS_H
#define POOL_SETTINGS_H

#include <signal.h>

#include "catalog/plan.h"
#include "model/case.h"
#include "pool/journal.h"
#include "pool/pool.h"

/* A device and what runs on it. */
typedef struct {
    const device_info *device;
    plan cases;
    const char *timer; /* null for the best that the device has */
    cache_state cache;
    int subgroup_size;        /* 0 leaves it to the device */
    provocation_set offered;  /* what the device is opened for */
    provocation_set provoked; /* in every case; the device must have granted them */
    kept_texts after; /* the ids of the cases that its worker has just run, where those matter */
} sweep_part;

typedef struct {
    void *context;
    /* These two may be null. `trial` counts from 0. */
    void (*case_ended)(void *context, const result_case *entry, int trial);
    void (*trial_began)(void *context, const char *device, int trial, int trials);
    void (*notice)(void *context, const char *device, const char *text);
    /* Often. The counts are of cases times trials. */
    void (*progress)(void *context, size_t done, size_t total);
    void (*compiling)(void *context, const result_case *entry); /* once that takes long; or null */
} sweep_observer;

typedef struct {
    worker_command workers;
    const catalog *known;
    int64_t seed;
    double budget_ms; /* for a trial of a case */
    double precision;
    double timeout_seconds; /* for each step of a variant */
    int trials;
    reference_place reference;
    int repeats;          /* verified rounds of launches, after the first and before any timing */
    int delayed_launches; /* further ones, in a case with delays */
    bool zeroes_scratch;  /* in place of poisoning it, to tell whether a failure comes from that */
    bool skips_audit;     /* which each case's first trial otherwise ends with */
    bool only_inspects;   /* finds each case's launches, and neither verifies nor times it */
    bool
        finds_launches; /* even with no timer, where that could show them too large for some card */
    bool only_rehearses; /* these two are as in trial_request */
    bool compiles_rehearsed;
    slowdown slowdown;
    const char *dump_directory; /* for their code; or null */
    double deadline; /* on clock_seconds, after which no further trial begins; 0 for none */
    /* What stands before and after a case's id and device in the command that reproduces it. */
    const char *command;
    const char *command_flags;
    const volatile sig_atomic_t *stop; /* ends the sweep, keeping what it has */
    sweep_observer observer;
    sweep_journal *journal; /* what it holds is not run again, and the rest is added; or null */
} sweep_settings;

#endif
