/* The hunt on one device, for the files that share it. */
#ifndef CHECK_HUNTER_H
#define CHECK_HUNTER_H

#include "check/draw.h"
#include "check/target.h"

typedef enum { DRAWN, LISTED, COUNTS, MODELS, DELAYED, OVERSIZED, LEFT_OVER, LIMITS } round_kind;

/* The last points of a COUNTS round, which every count gets. */
enum { FILLING_POINTS = 2 };

typedef struct {
    const char *name;
    double scale; /* of the device's limits */
    round_kind kind;
    int repeats;
    size_t other_counts; /* of SMs, for each point */
} round_spec;

typedef struct {
    bool was_reached;
    bool has_failed;
    bool needs_residency;  /* so it is not told of more SMs than there are again */
    size_t turns;          /* its cases so far, which take the provocations in turn */
    provocation_set views; /* that its problem allows, as far as is known */
    provocation_set tried; /* in a case that was not skipped */
} variant_state;

typedef struct {
    const search_space *space;
    check_case asked;
} failure;

typedef struct {
    size_t number; /* of its variant */
    check_case asked;
} due_case;

typedef struct {
    const hunt_settings *settings;
    const hunt_target *target;
    runner device;
    variant_state *variants; /* as the target has them */
    const round_spec *round;
    string_index seen; /* the cases so far, whatever was done to them */
    LIST(due_case) due;
    LIST(check_coverage) coverage;
    /* Crashes and hangs take seconds a case to explain, so they wait for the end of the round,
     * unless a budget may end first. */
    LIST(failure) unexplained;
} hunter;

/* hunt.c. Runs a case of the variant with that number, unless its search is over. */
void hunter_try(hunter *self, const search_space *space, size_t number, check_case asked);
/* The same for each that is due. */
void hunter_try_due(hunter *self, const search_space *space);

/* hunt_points.c. Those of the round in hand. `variant` is any of the problem's. */
bool hunter_find_points(hunter *self, const search_space *space, const catalog_variant *variant,
                        uint64_t stream, point_list *points, error_text *error);

/* hunt_cases.c */
void hunter_check_points(hunter *self, const search_space *space, const point_list *points,
                         uint64_t stream);
/* The target's listed cases, each with its own count and tuning. */
void hunter_check_listed(hunter *self, const search_space *space);

/* hunt_again.c. For each variant, the provocations that none of its cases has had. */
void hunter_check_left_over(hunter *self, const search_space *space);
/* Runs cases whose launches would not fit another card again, as that card. */
void hunter_check_limits(hunter *self, const search_space *space);

/* hunt_coverage.c. The first two are about the round in hand. */
void hunter_count_cases(hunter *self, size_t count);
void hunter_leave_out(hunter *self, const char *subject, const char *why);
/* Adds what was and was not tried to the results. */
void hunter_report_coverage(hunter *self);

#endif
