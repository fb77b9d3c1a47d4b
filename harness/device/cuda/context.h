/* An open CUDA device, shared by the files of this back end. */
#ifndef DEVICE_CUDA_CONTEXT_H
#define DEVICE_CUDA_CONTEXT_H

#include "device/cuda/driver.h"
#include "device/device.h"

/* The kernels of support.cu. */
typedef enum {
    KERNEL_LATCH,
    KERNEL_LINE_UP,
    KERNEL_HOLD,
    KERNEL_IDLE,
    KERNEL_EVICT,
    KERNEL_DELAY,
    KERNEL_SPOIL,
    KERNEL_DIGEST,
    KERNEL_CHAIN,
    KERNEL_POISON_SHARED,
    KERNEL_COUNT_ACCESSES,
    KERNEL_COUNT
} support_kernel;

/* A place where ranks run: a card's primary context, which plug-ins' runtimes share, or a partition
 * of the first card. Everything in it goes with the primary context. */
typedef struct {
    CUcontext context; /* null until it is opened */
    int partition;     /* its SMs; 0 for a whole card */
    /* By rank. A whole card's block, so that a launcher that uses the default stream is still in
     * order. The driver allows a green context no such streams. */
    CUstream streams[KG_MAX_RANKS];
    CUstream hold_stream;
    CUevent handover;
    LIST(CUevent) stamps;
    CUfunction kernels[KERNEL_COUNT]; /* null until they are loaded */
    CUdeviceptr evict_buffer;
    CUdeviceptr digest; /* where one is summed */
} cuda_site;

/* A stream, and the site that must be current for work in it. */
typedef struct {
    cuda_site *site;
    CUstream stream;
} cuda_queue;

typedef struct {
    device base;
    CUdevice handles[KG_MAX_RANKS]; /* its own, and then its peers' */
    cuda_site cards[KG_MAX_RANKS];
    /* Kept for good, since plug-ins' runtimes keep state for each context that they have seen. */
    LIST(cuda_site *) partitions;
    cuda_site *ranks[KG_MAX_RANKS]; /* where each runs, as last arranged */
    int card_count;                 /* in that arrangement */

    bool uses_cupti;
    volatile uint32_t *latch_flags; /* host memory, which the device sees at latch_flags_address */
    CUdeviceptr latch_flags_address;
    CUdeviceptr release; /* a release_state */
    uint32_t ticket;
    uint64_t phases; /* the random stream that says how often to launch the idle kernel */
    size_t evict_bytes;
    int threads_per_sm;

    /* These are for provoke.c. */
    provocation_set provoked;
    uint64_t provocation_seed;
    unsigned poisonings; /* of shared memory, so far */
    CUgraphExec graph;   /* null until the launch is captured */
    const char *refusals[PROVOCATION_COUNT];
    bool lists_launches; /* though it has no timer */
} cuda_device;

static inline cuda_queue cuda_queue_of(const cuda_device *self, int rank) {
    return (cuda_queue){self->ranks[rank], self->ranks[rank]->streams[rank]};
}

/* On the whole of the first card, whatever the ranks are confined to. */
static inline cuda_queue cuda_home_queue(cuda_device *self) {
    return (cuda_queue){&self->cards[0], self->cards[0].streams[0]};
}

/* sites.c. Between operations, the site of rank 0 is current. */
bool cuda_arrange(device *base, device_layout layout, error_text *error);
bool cuda_enter(const cuda_site *site, error_text *error);
void cuda_close_sites(cuda_device *self);

/* memory.c */
device_memory *cuda_allocate(device *base, int rank, size_t bytes, error_text *error);
void cuda_release(device *base, device_memory *memory);
bool cuda_upload(device *base, device_span to, const void *from, error_text *error);
bool cuda_download(device *base, device_span from, void *to, error_text *error);
bool cuda_fill(device *base, device_span to, uint32_t pattern, error_text *error);
bool cuda_digest(device *base, const device_span *spans, size_t count, uint64_t *digest,
                 error_text *error);
/* Its steps on one card, for those spans that lie there. The second is queued in the card's first
 * stream, and the others wait for the card. */
bool cuda_digest_begin(cuda_site *card, error_text *error);
bool cuda_digest_queue(cuda_site *card, const device_span *spans, size_t count, error_text *error);
bool cuda_digest_end(cuda_site *card, uint64_t *sum, error_text *error);

/* mapping.c. Memory between pages that are not mapped, which the ranks' cards can all reach. */
typedef struct {
    CUdeviceptr start; /* null for none */
    size_t bytes;      /* in whole pages */
    size_t page_bytes;
} cuda_mapping;

bool cuda_map(const cuda_device *self, int card, size_t bytes, cuda_mapping *made,
              error_text *error);
void cuda_unmap(const cuda_mapping *made);

/* provoke.c. The first comes before the driver starts, the second before the context exists, and
 * the third after. */
void cuda_start_delays(cuda_device *self, provocation_set asked);
void cuda_offer_provocations(cuda_device *self, provocation_set asked);
bool cuda_prove_delays(cuda_device *self, error_text *error);
bool cuda_provoke(device *base, provocation_set set, uint64_t seed, error_text *error);
const char *cuda_was_refused(device *base, provocation which);
bool cuda_run_provoked(device *base, const device_work *work, error_text *error);
/* Runs the work, and adds what it launches to the list. */
bool cuda_list_launches(cuda_device *self, const device_work *work, launch_list *launches,
                        error_text *error);

/* partition.c */
bool cuda_has_partitions(void);
/* A context with exactly `sm_count` of the card's SMs. */
bool cuda_create_partition(CUdevice handle, int sm_count, CUcontext *context, error_text *error);

/* work.c. Loading a module waits for the device, so it comes before anything is queued. */
bool cuda_load_support(cuda_site *site, error_text *error);
bool cuda_launch_support(cuda_queue queue, support_kernel kernel, unsigned blocks, unsigned threads,
                         void **arguments, error_text *error);
/* What follows in `to` waits for what is in `from`. */
bool cuda_hand_over(cuda_queue from, cuda_queue to, error_text *error);
/* What follows in the ranks' queues waits for what is in the first one's; and the other way. */
bool cuda_fork(const cuda_device *self, int ranks, error_text *error);
bool cuda_join(const cuda_device *self, int ranks, error_text *error);
bool cuda_enqueue(const cuda_device *self, const device_work *work, error_text *error);
/* Forks, queues the work and joins. */
bool cuda_start(cuda_device *self, const device_work *work, error_text *error);
/* Waits for the ranks, and for whatever else their cards are doing. */
bool cuda_finish(const cuda_device *self, error_text *error);
bool cuda_run(device *base, const device_work *work, error_text *error);

/* release.c. What follows in the ranks' queues waits for what is in the first one's, and starts
 * together. A hold is for ranks on one card, and keeps back kernels alone. */
bool cuda_prepare_release(cuda_device *self, error_text *error);
bool cuda_line_up(cuda_device *self, int ranks, error_text *error);
bool cuda_hold(cuda_device *self, int ranks, error_text *error);

/* timing.c. The timer is chosen before the context exists, and the latch made after. */
const char *cuda_attached_tool(void);
bool cuda_choose_timer(cuda_device *self, const char *asked, error_text *error);
bool cuda_prepare_timing(cuda_device *self, error_text *error);
/* A latch holds the home queue until the host opens it, or its patience ends. With no patience it
 * is open from the start, and only marks where a sample begins. */
bool cuda_queue_latch(cuda_device *self, uint64_t patience_ns, error_text *error);
void cuda_open_latch(cuda_device *self);
bool cuda_sample(device *base, const device_work *work, sampling *method, size_t count,
                 double *nanoseconds, error_text *error);
bool cuda_inspect(device *base, const device_work *work, const inspection *asked,
                  error_text *error);

/* escape.c */
bool cuda_find_escape(device *base, const device_work *work, const escape_search *asked,
                      error_text *found, error_text *error);

#endif
