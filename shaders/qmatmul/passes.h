/* Records qmatmul shaders with the bindings and constants that inputs.glsl declares. */
#ifndef QMATMUL_PASSES_H
#define QMATMUL_PASSES_H

#include "dispatch.h"
#include "qmatmul/shape.h"

enum { SLICE_WEIGHTS = 32, OWN_CONSTANTS = 10 };

typedef struct {
    const kg_shader *shader;
    uint32_t groups;
    const char *output;                /* binding 2; "out" if null */
    const char *extra;                 /* binding 3, or null */
    uint32_t constants[OWN_CONSTANTS]; /* numbered from 1 on */
    uint32_t split_slices;
    uint32_t subgroup_size;
    uint32_t q4_0_load_words; /* if it is faster with 1 or 4 than with 2 */
} qmatmul_pass;

static inline uint32_t slices_of(const kg_case *c) {
    return (uint32_t)kg_value(c, "k") / SLICE_WEIGHTS;
}

static inline uint64_t outputs_of(const kg_case *c) {
    return (uint64_t)(kg_value(c, "m") * kg_value(c, "n"));
}

void record_pass(kg_case *c, const qmatmul_pass *pass);
/* For a shader that takes one item to a thread. Sets the pass's groups, and their size. */
void record_items(kg_case *c, qmatmul_pass pass, uint64_t items);

#endif
