/* What the parent and a worker say to each other. The parent sends a request, and the worker any
 * number of messages, of which the last is the answer. */
#ifndef MODEL_MESSAGE_H
#define MODEL_MESSAGE_H

#include "model/case.h"
#include "model/device.h"
#include "model/plugin.h"

/* A known slowdown of real device work, for `calibrate`; see worker/slowdown.h. */
enum { SHORT_KERNEL_NS = 10000 };
typedef struct {
    bool is_added;
    double percent;
    double short_percent; /* for kernels under SHORT_KERNEL_NS */
} slowdown;

typedef struct {
    const char *device;
    const char *timer; /* null for the best that there is */
    cache_state cache;
    int subgroup_size;
    int64_t seed;
    double budget_ms;
    double precision;
    reference_place reference;
    double pace_ns;               /* as the last worker left it; see worker/pace.h */
    provocation_set provocations; /* that its trials may ask for */
} open_request;

typedef struct {
    kept_texts plugins;
    const char *problem;
    const char *backend;
    const char *variant;
    const char *reference_variant; /* which computes the reference on the device; or null */
    scalar_map values;             /* by axis, with a choice as its index */
    sm_setting sm;
    int cards;
    int repeats;
    int delayed_launches; /* each of them verified, after the repeats */
    provocation_set provocations;
    uint64_t provocation_seed;
    uint64_t digest; /* of outputs that passed in an earlier trial; or 0 */
    slowdown slowdown;
    bool reports_sm_count; /* to whoever asks the driver, and not to the variant alone */
    bool zeroes_scratch;
    bool synchronises; /* as an earlier trial found */
    bool in_turns;     /* see turn_kind */
    bool audits;
    /* With the variant's plug-in here, the trial ends by finding what the variant launches. */
    const char *inspected_plugin;
    bool inspects_untimed; /* otherwise a trial with no timer does not */
    bool only_inspects;
    bool only_rehearses;     /* see `rehearse` in device.h */
    bool compiles_rehearsed; /* at its end, however it went */
    const char *dump_directory;
    kept_choices autotuned; /* for this case so far, on either side */
} trial_request;

/* A trial in turns shares the device with another worker's. It pauses before each turn and after
 * the last. It warms up in its first turn, and takes a slice of its samples in each further one:
 * with its buffers where they are, or placed anew. */
typedef enum { TURN_STAY, TURN_MOVE, TURN_END } turn_kind;

typedef enum {
    REQUEST_DESCRIBE,
    REQUEST_SIZES,
    REQUEST_DEVICES,
    REQUEST_OPEN,
    REQUEST_TRIAL,
    REQUEST_TURN
} request_kind;

/* Only the members for its kind are given. */
typedef struct {
    request_kind kind;
    const char *plugin;      /* to describe */
    bool tries_libraries;    /* and to say which of its variants lack one */
    KEPT(scalar_map) points; /* to size, with the plug-ins and the problem of `trial` */
    const char *backend;     /* whose devices to list */
    open_request open;
    trial_request trial;
    turn_kind turn;
} worker_request;

typedef struct {
    bool is_skipped; /* by its problem; all else is then 0 */
    double bytes;
    double flops;
    double memory_bytes;   /* of all its buffers */
    double elements;       /* of the largest buffer that a variant sees */
    double device_bytes;   /* of those that it sees */
    provocation_set views; /* that its buffers allow */
} point_size;

typedef KEPT(point_size) point_sizes;

typedef struct {
    case_status status;
    const char *reason;
    const char *traceback;
    failure_signs signs;
    number_list samples; /* the receiver frees them */
    card_conditions conditions;
    case_ranks ranks;
    case_verification verification;
    case_failure failure;
    scalar_map unprovoked;
    untimed_work untimed_ns;
    uint64_t code;
    int launch_count;
    kept_launches launches;
    uint64_t digest;
    bool synchronises;
    double setup_seconds;
    double verify_seconds;
} trial_reply;

typedef enum {
    MESSAGE_ANSWER,  /* with the members for the request's kind */
    MESSAGE_REFUSAL, /* `text` says why */
    MESSAGE_STEP,    /* `text` is what it does now, and a new time limit begins */
    MESSAGE_NOTICE,  /* `text` is for the user */
    MESSAGE_WORK,    /* this and the next come early, since the variant may never return */
    MESSAGE_SM,
    MESSAGE_AUTOTUNED, /* before the first pause, for the other side */
    MESSAGE_PAUSE,
} message_kind;

/* The harness's steps have more time than a variant's, and so has compiling. */
typedef enum { STEP_HARNESS, STEP_VARIANT, STEP_COMPILER } step_owner;

typedef struct {
    message_kind kind;
    const char *text;
    step_owner owner;
    case_work work;
    double buffer_bytes; /* of that work */
    kept_choices autotuned;
    sm_setting sm;
    double placing_seconds; /* in a pause: what placing the buffers last took */

    plugin_info plugin;
    point_sizes sizes;
    device_list devices;
    const char *timer; /* this and the next three once a device is open */
    double pace_ns;
    provocation_set provocations; /* of those asked for, the ones that can be made */
    scalar_map obstacles;         /* by name, why others cannot */
    trial_reply trial;
} worker_message;

#endif
