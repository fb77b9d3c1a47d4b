/* How much each case of a sweep changed, and how sure that is. The cases are taken together, since
 * they tell of each other's noise. docs/verdicts.md has the method. */
#ifndef RESULT_CHANGE_H
#define RESULT_CHANGE_H

#include "result/result.h"

/* All figures are of logarithms of times. */
typedef struct {
    const result_case *before; /* each with two trials or more */
    const result_case *after;

    mean_estimate log_ratio;
    size_t strays; /* trials that were set aside */
    /* These are 0 for paired trials, in which drift cancels. */
    double scatter; /* the standard deviation of a trial, with that between runs */
    double range;   /* of the trials of the side on which it is wider */
    double gap;     /* between the sides' nearest trials; negative if they overlap */
} case_change;

/* Fills in all but `before` and `after`. With `paired`, a case's n-th trials were interleaved. */
void changes_estimate(case_change *changes, size_t count, bool paired);

#endif
