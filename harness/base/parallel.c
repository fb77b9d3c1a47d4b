#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_THREADS = 32 };

typedef struct {
    _Atomic int64_t next;
    int64_t count;
    int64_t grain;
    parallel_body *body;
    void *context;
} range_queue;

static void *drain(void *argument) {
    range_queue *queue = argument;
    for (;;) {
        int64_t begin = atomic_fetch_add(&queue->next, queue->grain);
        if (begin >= queue->count)
            return NULL;
        int64_t end = begin + queue->grain;
        queue->body(queue->context, begin, end < queue->count ? end : queue->count);
    }
}

int core_count(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (int)cores : 1;
}

void parallel_for(int64_t count, int64_t grain, parallel_body *body, void *context) {
    range_queue queue = {.count = count, .grain = grain, .body = body, .context = context};
    int64_t helpers = (count - 1) / grain;
    if (helpers > 0 && helpers >= core_count())
        helpers = core_count() - 1;
    pthread_t threads[MAX_THREADS];
    int started = 0;
    /* A thread that fails to start only leaves more for the others. */
    while (started < helpers && started < MAX_THREADS &&
           pthread_create(&threads[started], NULL, drain, &queue) == 0)
        started++;
    drain(&queue);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}

static void touch_pages(void *data, int64_t begin, int64_t end) {
    enum { LEAST_PAGE_BYTES = 4096 };
    for (int64_t at = begin; at < end; at += LEAST_PAGE_BYTES)
        atomic_fetch_or_explicit((volatile atomic_uchar *)data + at, 0, memory_order_relaxed);
}

void parallel_touch(void *data, size_t bytes) {
    enum { GRAIN = 4 << 20 };
    if (bytes > GRAIN)
        parallel_for((int64_t)bytes, GRAIN, touch_pages, data);
}
