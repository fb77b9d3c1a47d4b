/* What the flash variants share, and the ones that `auto` picks among. */
#ifndef ATTENTION_LAUNCHERS_H
#define ATTENTION_LAUNCHERS_H

#include "pieces.h"

/* flash.comp takes this many queries, and this many keys, at a time. */
enum { FLASH_TILE = 64 };

/* flash.comp over any tiling of FLASH_TILE rows. */
kg_status plan_flash(kg_case *c, const tiling *tiles);
kg_status launch_flash(kg_case *c, const tiling *tiles);

/* A second group works while the first waits at a barrier. */
enum { STREAMK_GROUPS_PER_SM = 2 };

tiling streamk_tiling(const kg_case *c);
kg_status plan_streamk(kg_case *c);

#endif
