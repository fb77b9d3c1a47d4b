/* The host's side of matvec.glsl and teams.glsl. */
#ifndef QMATMUL_MATVEC_H
#define QMATMUL_MATVEC_H

#include "passes.h"

typedef struct {
    uint32_t teams; /* in a group */
    uint32_t team;  /* threads */
    uint32_t rows;  /* of a team */
} matvec_layout;

uint32_t matvec_groups(const kg_case *c, matvec_layout layout);
/* What adding up the threads' sums takes. */
uint32_t matvec_shared_bytes(const kg_case *c, matvec_layout layout);
/* An upper bound on one thread's, over all its loops. */
double matvec_iterations(const kg_case *c, matvec_layout layout);
/* In whichever shader the pass names. Sets its groups and its first four constants. */
void record_matvec(kg_case *c, matvec_layout layout, qmatmul_pass pass);

#endif
