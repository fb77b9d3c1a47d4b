/* Records attention shaders with the bindings and constants that inputs.glsl declares. */
#ifndef ATTENTION_PASSES_H
#define ATTENTION_PASSES_H

#include "tiling.h"

enum { OWN_BUFFERS = 3, OWN_CONSTANTS = 13 };

typedef struct {
    const kg_shader *shader;
    uint32_t groups;
    const char *buffers[OWN_BUFFERS];  /* bound from 4 on */
    uint32_t constants[OWN_CONSTANTS]; /* numbered from 5 on */
    uint32_t subgroup_size;
} attention_pass;

void record_pass(kg_case *c, const tiling *tiles, const attention_pass *pass);

#endif
