/* A case is one variant at one point on one device. This is what became of it. A case owns its
 * trials; all else in it is kept. */
#ifndef MODEL_CASE_H
#define MODEL_CASE_H

#include "model/facts.h"
#include "model/provocation.h"
#include "stats/statistics.h"

typedef enum { CASE_OK, CASE_WRONG, CASE_CRASHED, CASE_TIMEOUT, CASE_SKIPPED } case_status;
enum { CASE_STATUS_COUNT = CASE_SKIPPED + 1 };
extern const char *const case_status_names[];

/* A partition has just that many SMs. A pretended count is only told to the variant. */
typedef enum { SM_AUTO, SM_PARTITION, SM_PRETEND } sm_mode;
extern const char *const sm_mode_names[];

/* A bit for each row of catalog/cards.def. */
typedef uint64_t card_set;

typedef struct {
    int count; /* 0 for the card as it is */
    sm_mode mode;
    card_set cards; /* with that count, whose limits hold too */
} sm_setting;

typedef struct {
    int count;
    sm_mode mode;
    kept_texts cards;     /* that have this count */
    kept_texts limits_of; /* the cards that were named, as --sm spells them */
    scalar_map unknown;
} case_sm;

typedef enum { CACHE_UNKNOWN, CACHE_COLD, CACHE_HOT } cache_state;
extern const char *const cache_state_names[];

/* Each back end and each other tool names its timers. Under this one a case is only verified. */
#define TIMER_NONE "none"

typedef struct {
    const char *timer;
    cache_state cache;
    int cards;         /* 0 for one */
    int subgroup_size; /* 0 if it was left to the device */
    bool synchronises; /* its launcher waits for the device */
    scalar_map unknown;
} case_method;

typedef enum { BOUND_UNKNOWN, BOUND_MEMORY, BOUND_ARITHMETIC, BOUND_LAUNCH } roofline_bound;
extern const char *const roofline_bound_names[];

/* See model/roofline.h. */
typedef struct {
    roofline_bound bound;
    double share;
    bool suspect; /* faster than the ceilings allow */
    scalar_map unknown;
} case_roofline;

/* See model/cliffs.h. */
typedef struct {
    int from_sm;
    double ratio;
    scalar_map unknown;
} case_cliff;

/* See model/tuned.h. */
typedef struct {
    int of;
    bool clear;
    scalar_map unknown;
} best_tuning;

/* Of a kernel in a traced program; see model/traced.h. */
typedef struct {
    double launches; /* in a run that has any, on average */
    double fewest;
    double most;
    double share;            /* of the time of its device's kernels */
    kept_numbers fastest_ns; /* for each trial, whose one sample is the mean of its launches */
    kept_numbers run_ids;    /* for each trial, since a kernel need not be in every run */
    bool verified;           /* never */
    scalar_map unknown;
} case_trace;

/* What another tool printed for the case. */
typedef struct {
    const char *tool;
    maybe_number value;
    const char *unit;
    maybe_number relative_deviation;
    int repetitions;
    kept_numbers values;
    scalar_map unknown;
} case_source;

/* Among a case's `unprovoked`: why it was not held to its cards' limits. */
#define UNJUDGED_LIMITS "limits"

typedef struct {
    /* These five are always given. */
    const char *id;
    const char *problem;
    const char *backend;
    const char *variant;
    const char *device;
    scalar_map params;
    case_sm sm;
    case_method method;
    case_status status;
    int launch_count;
    const char *reason;
    interval time_ns;        /* all zeros if the case was not timed */
    scalar_map time_unknown; /* the unknown members of that */
    trial_list trials;

    case_work work;
    scalar_map rates;  /* gb_per_s, tflop_per_s, and those that a problem or a tool names */
    scalar_map tuning; /* each tuning axis; those that were set are among the params too */
    case_ranks ranks;
    case_verification verification;
    case_failure failure;
    provocation_set provoked; /* what `check` did to it */
    scalar_map unprovoked;    /* by name, why a provocation would not do for this case */
    kept_texts after;         /* the ids of the cases that ran before it, in a fresh worker */
    const char *traceback;    /* of an exception in Python */
    const char *reproduce;    /* a command */
    failure_signs signs;
    bool excused;    /* skipped, for a failure that a card of that size need not have */
    bool is_summary; /* from a stored comparison, which has only a part of a case */
    untimed_work untimed_ns;
    kept_choices autotuned;
    const char *code;       /* a digest of what it launches */
    kept_launches launches; /* the first few */
    card_conditions conditions;

    case_roofline roofline;
    case_cliff cliff;
    best_tuning best;

    kept_numbers runs;     /* in a grown baseline: how many trials each run gave */
    kept_texts run_stamps; /* see gate/lineage.h */
    maybe_number part;     /* in a merged file: which of the inputs it came from */
    case_trace trace;
    case_source source;
    scalar_map settings; /* how the other tool was set up */
    const char *peer;
    scalar_map unknown;
} result_case;

static inline bool case_is_broken(const result_case *entry) {
    return entry->status != CASE_OK && entry->status != CASE_SKIPPED;
}

static inline bool case_is_timed(const result_case *entry) {
    return entry->status == CASE_OK && entry->time_ns.estimate > 0;
}

static inline bool case_is_imported(const result_case *entry) {
    return entry->source.tool || entry->source.value.given ||
           entry->source.relative_deviation.given;
}

static inline bool case_is_traced(const result_case *entry) {
    return entry->trace.launches > 0;
}

/* The message, such as "is not a positive number", is for the caller to give a subject. */
bool time_check(double nanoseconds, error_text *error);
bool trial_check(const number_list *samples, error_text *error);
/* To the picosecond, as files have it. */
interval time_as_stored(interval time);

/* Adds a copy of the samples. It leaves `time_ns` as it is. */
void case_add_trial(result_case *entry, const number_list *samples);
/* Computes `time_ns` and the rates from the trials, if there are any. */
void case_summarise(result_case *entry);
/* Gives the case another status than ok, which takes its times away. */
void case_fail(result_case *entry, case_status status, const char *reason);
/* Before the trials of `later` are added to a traced case: takes in its launches. */
void case_add_launches(result_case *entry, const result_case *later);
/* Takes what further trials of the case found, and frees `later`. If it broke in those, it is
 * broken. */
void case_absorb(result_case *entry, result_case *later);
void case_free(result_case *entry);

typedef struct {
    const char *problem;
    scalar_map values;
} problem_defaults;

/* The default of each axis, by problem. */
typedef KEPT(problem_defaults) axis_defaults;

scalar_map defaults_of(axis_defaults all, const char *problem);
/* Where both have an axis, that of `more` holds. */
void defaults_add(axis_defaults *all, axis_defaults more);

/* What identifies a case on its device, for the caller to free. Axes at their value in `defaults`,
 * which may be null, are left out, so that a case from before an axis existed matches. */
char *case_key(const result_case *entry, const axis_defaults *defaults);
/* The same among several devices. `device` is the case's own, or what stands for it. */
char *case_key_on(const char *device, const result_case *entry, const axis_defaults *defaults);

#endif
