/* The variants that `auto` picks among. An obstacle is why this build or this device cannot run
 * the variant, or null. */
#ifndef QMATMUL_LAUNCHERS_H
#define QMATMUL_LAUNCHERS_H

#include "passes.h"

kg_status plan_plain(kg_case *c);
kg_status launch_plain(kg_case *c);

kg_status plan_matvec(kg_case *c);
kg_status launch_matvec(kg_case *c);

const char *int8_obstacle(const kg_case *c);
kg_status plan_int8(kg_case *c);
kg_status launch_int8(kg_case *c);

const char *tiled_obstacle(const kg_case *c);
kg_status plan_tiled(kg_case *c);
kg_status launch_tiled(kg_case *c);

const char *coopmat_obstacle(const kg_case *c);
kg_status plan_coopmat(kg_case *c);
kg_status launch_coopmat(kg_case *c);

/* Whether it runs here, and at full speed. */
bool registers_suit_device(const kg_case *c);
kg_status plan_registers(kg_case *c);
kg_status launch_registers(kg_case *c);

#endif
