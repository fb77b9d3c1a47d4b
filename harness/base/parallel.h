#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include <stddef.h>
#include <stdint.h>

typedef void parallel_body(void *context, int64_t begin, int64_t end);

/* Covers 0 to `count` with ranges that start at multiples of `grain` and are at most that long,
 * on all cores. Returns when all are done. */
void parallel_for(int64_t count, int64_t grain, parallel_body *body, void *context);

/* Has the system supply the memory's pages on all cores, before one thread would have to wait for
 * each in turn. What it holds does not change. */
void parallel_touch(void *data, size_t bytes);

int core_count(void);

#endif
