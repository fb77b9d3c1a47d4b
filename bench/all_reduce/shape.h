/* An all_reduce case as the kernels of both back ends see it.
 *
 * The message is a run of 4-byte words, each one f32 or two bf16, that starts up to 8 bytes into
 * its buffer. Every buffer of every rank is placed alike, so whatever the alignment, all but a few
 * words at each end can move as 16-byte quads. */
#ifndef ALL_REDUCE_SHAPE_H
#define ALL_REDUCE_SHAPE_H

#include "kerngate.h"

/* Counted from the buffer's start; `end` is exclusive. */
typedef struct {
    uint32_t first;
    uint32_t end;
} all_reduce_range;

static inline all_reduce_range all_reduce_words(const kg_case *c) {
    all_reduce_range words;
    words.first = (uint32_t)(kg_value(c, "align") % 16 / 4);
    words.end = words.first + (uint32_t)(kg_value(c, "bytes") / 4);
    return words;
}

/* The quads that lie wholly in the message. */
static inline all_reduce_range all_reduce_quads(all_reduce_range words) {
    all_reduce_range quads;
    quads.first = (words.first + 3) / 4;
    quads.end = words.end / 4 > quads.first ? words.end / 4 : quads.first;
    return quads;
}

/* A rank's share of the quads, cut at multiples of 512 bytes. It may be empty. */
static inline all_reduce_range all_reduce_slice(all_reduce_range quads, int rank, int ranks) {
    uint32_t grain = 32 * (uint32_t)ranks;
    uint32_t length = (quads.end + grain - 1) / grain * 32;
    uint32_t first = (uint32_t)rank * length;
    all_reduce_range slice;
    slice.end = first + length < quads.end ? first + length : quads.end;
    slice.first = first > quads.first ? first : quads.first;
    slice.first = slice.first < slice.end ? slice.first : slice.end;
    return slice;
}

/* What each rank of a one-shot reads from the others. While that is little, it beats a second
 * phase. */
static inline int64_t all_reduce_peer_bytes(const kg_case *c) {
    return (kg_ranks(c) - 1) * kg_value(c, "bytes");
}

#endif
