/* Sizes flash_coopmat.glsl to the case, the driver's matrix shape and the device's limits. */
#ifndef ATTENTION_COOPMAT_H
#define ATTENTION_COOPMAT_H

#include "kerngate.h"

typedef enum { COOPMAT_KHR, COOPMAT_NV } coopmat_extension;

/* Whether this build and this device can run the case. */
bool coopmat_takes(const kg_case *c, coopmat_extension extension);
kg_status plan_coopmat(kg_case *c, coopmat_extension extension);
kg_status launch_coopmat(kg_case *c, coopmat_extension extension);

#endif
