/* What release.c and its kernels share. */
#ifndef DEVICE_CUDA_RELEASE_H
#define DEVICE_CUDA_RELEASE_H

#include "kerngate.h"

/* Every card's SMs take a whole number of such blocks. */
enum { HOLD_THREADS = 512 };

/* In the first card's memory. A ticket is a sample's number. */
typedef struct {
    uint32_t arrivals[KG_MAX_RANKS]; /* the last ticket for which each rank has lined up */
    uint32_t holders;                /* the blocks of the hold that have started */
    uint32_t held;                   /* the last ticket for which all of them had */
    uint64_t end_ns;                 /* of that hold */
} release_state;

#endif
