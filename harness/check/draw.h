/* Chooses the points and SM counts to check. It knows an axis by its range alone, and leaves it to
 * the problem to say which points make sense and how large they are. */
#ifndef CHECK_DRAW_H
#define CHECK_DRAW_H

#include "check/space.h"
#include "model/message.h"

typedef LIST(point) point_list;

typedef struct {
    /* As runner_sizes. */
    bool (*measure)(void *context, const point *points, size_t count, point_sizes *sizes,
                    error_text *error);
    void *context;
    uint64_t stream; /* of random numbers */
    double most_flops;
    double most_bytes;
} point_source;

/* Appends to `drawn`. Up to `count` points within the limits, the smallest first: the ends of
 * each axis, every choice, and sizes at and beside powers of two. If the pins allow none so small,
 * the smallest that they do. */
bool draw_points(const search_space *space, const point_source *source, size_t count,
                 point_list *drawn, error_text *error);
/* Appends up to `count` points that differ from one of `points` by a step on one axis. Each of
 * those gets its turn before any has a second. */
bool draw_neighbours(const search_space *space, const point_source *source, size_t count,
                     point_list *points, error_text *error);

typedef struct {
    point at; /* with no problem if the axes allow none */
    point_size size;
} huge_point;

/* A point with more than so many elements in one buffer and little else: if it can be had, one
 * whose buffers on the device fit in the bytes. */
bool draw_huge_point(const search_space *space, const point_source *source, double elements,
                     huge_point *found, error_text *error);

/* The variant's tunings that are pinned, or just its own. With `varied`, also one with values drawn
 * for the axes that are not pinned. The caller frees them. */
tuning_list draw_tunings(const search_space *space, const catalog_variant *variant, bool varied,
                         uint64_t stream);

/* The counts of known cards, and with `small_too` a few below them; or those that are pinned. The
 * card's own is left out. The caller frees them. */
value_list notable_sm_counts(const search_space *space, int own_count, bool small_too);
/* The card as it is (0) and `count` others: notable ones, and with `small_too` any up to 256. The
 * second of those has the most in common with the point's sizes. Or just those that are pinned. */
value_list draw_sm_counts(const search_space *space, const point *at, int own_count, bool small_too,
                          size_t count, uint64_t stream);

/* How many axes are pinned, of those that are not choices. */
size_t pinned_size_count(const search_space *space);

#endif
