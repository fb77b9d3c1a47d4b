/* What `check` does to a launch, to bring out a bug that a lucky run hides. */
#ifndef MODEL_PROVOCATION_H
#define MODEL_PROVOCATION_H

#include "model/scalar.h"

typedef enum {
    /* A back end does these. */
    PROVOKE_DELAYS,         /* warps wait at random before they access memory */
    PROVOKE_SHARED_POISON,  /* shared memory holds poison when a block starts */
    PROVOKE_UNMAPPED_END,   /* any access just past a buffer's end fails the launch */
    PROVOKE_UNMAPPED_START, /* the same before its start */
    PROVOKE_GRAPH,          /* the launch is captured once, and replayed from then on */
    PROVOKE_EARLY_READ,     /* a write after the case's streams have ended does not pass */
                            /* The worker does the rest. */
    PROVOKE_NEW_INPUTS,     /* the inputs change in place between two launches */
    PROVOKE_OFFSET_VIEWS,   /* these two for the buffers whose problem allows it */
    PROVOKE_STRIDED_VIEWS,
    PROVOCATION_COUNT
} provocation;

/* As `--provoke` and result files spell them; null-terminated. */
extern const char *const provocation_names[];

/* A bit for each. */
typedef unsigned provocation_set;

enum {
    ALL_PROVOCATIONS = (1 << PROVOCATION_COUNT) - 1,
    BACKEND_PROVOCATIONS = (1 << PROVOKE_NEW_INPUTS) - 1,
    UNMAPPED_PROVOCATIONS = 1 << PROVOKE_UNMAPPED_END | 1 << PROVOKE_UNMAPPED_START,
    VIEW_PROVOCATIONS = 1 << PROVOKE_OFFSET_VIEWS | 1 << PROVOKE_STRIDED_VIEWS,
};

static inline provocation_set just(provocation which) {
    return 1U << which;
}

static inline bool provokes(provocation_set set, provocation which) {
    return set >> which & 1;
}

kept_texts provocations_named(provocation_set set);
/* Names parted by commas, or "none". */
bool provocations_parse(const char *text, provocation_set *set, error_text *error);

#endif
