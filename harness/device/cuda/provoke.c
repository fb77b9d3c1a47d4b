/* What `check` does to a launch on CUDA; see model/provocation.h. */
#include <pthread.h>
#include <stdlib.h>

#include "device/cuda/context.h"
#include "device/cuda/launch_calls.h"
#include "device/cuda/sanitizer.h"
#include "model/element.h"

enum { POISON_BLOCKS_PER_SM = 2, POISON_THREADS = 256 };
static const char unjoined[] = "it works in a stream that does not join the case's";

static void withdraw(device *base, provocation_set set, const char *why) {
    for (provocation which = 0; which < PROVOCATION_COUNT; which++)
        if (provokes(set & base->provocations, which))
            base->obstacles[which] = keep_text(why);
    base->provocations &= ~set;
}

void cuda_start_delays(cuda_device *self, provocation_set asked) {
    error_text why;
    self->base.provocations = asked;
    if (provokes(asked, PROVOKE_DELAYS) && !cuda_attached_tool() && !sanitizer_start(&why))
        withdraw(&self->base, just(PROVOKE_DELAYS), why.text);
}

void cuda_offer_provocations(cuda_device *self, provocation_set asked) {
    device *base = &self->base;
    int can_map = 0;
    cu.cuDeviceGetAttribute(&can_map, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                            base->index);
    self->lists_launches = text_equal(base->timer, TIMER_NONE) && !base->has_tool;
    if (base->has_tool)
        withdraw(base, asked & ~just(PROVOKE_GRAPH), "a tool is attached");
    if (!can_map)
        withdraw(base, UNMAPPED_PROVOCATIONS, "the card has no virtual memory management");
    if (base->traits.compute_capability < 70)
        withdraw(base, just(PROVOKE_DELAYS), "warps cannot sleep before compute capability 7.0");
}

static bool count_accesses(cuda_device *self, uint64_t seed, uint64_t *count, error_text *error) {
    uint64_t nanoseconds = 4000000;
    cuda_queue home = cuda_home_queue(self);
    bool ok = cuda_digest_begin(home.site, error);
    sanitizer_set_delays(seed);
    ok = ok && cuda_launch_support(home, KERNEL_COUNT_ACCESSES, 1, 1,
                                   (void *[]){&home.site->digest, &nanoseconds}, error);
    sanitizer_set_delays(0);
    return ok && cuda_digest_end(home.site, count, error);
}

/* A library that is not the driver's match may accept every call, and patch nothing. */
bool cuda_prove_delays(cuda_device *self, error_text *error) {
    uint64_t plain = 0;
    uint64_t delayed = 0;
    if (!provokes(self->base.provocations, PROVOKE_DELAYS))
        return true;
    if (!count_accesses(self, 0, &plain, error) || !count_accesses(self, 1, &delayed, error))
        return false;
    sanitizer_counts counts = sanitizer_take_counts();
    if (delayed >= plain / 3 * 2)
        withdraw(&self->base, just(PROVOKE_DELAYS),
                 counts.plain_launches
                     ? counts.why.text
                     : "the Compute Sanitizer API's patches have no effect on this machine");
    return true;
}

bool cuda_provoke(device *base, provocation_set set, uint64_t seed, error_text *error) {
    (void)error;
    cuda_device *self = (cuda_device *)base;
    if (self->graph)
        cu.cuGraphExecDestroy(self->graph);
    self->graph = NULL;
    self->provoked = set;
    self->provocation_seed = seed;
    self->poisonings = 0;
    for (provocation which = 0; which < PROVOCATION_COUNT; which++)
        self->refusals[which] = NULL;
    return true;
}

const char *cuda_was_refused(device *base, provocation which) {
    return ((cuda_device *)base)->refusals[which];
}

/* Shared memory keeps what the last kernel on its SM left there. */
static bool fill_shared(const cuda_device *self, cuda_queue queue, uint32_t poison,
                        error_text *error) {
    const char *doing = "poisoning shared memory";
    uint32_t bytes = self->base.traits.shared_bytes;
    uint32_t words = bytes / sizeof words;
    unsigned blocks = POISON_BLOCKS_PER_SM * (unsigned)self->base.traits.sm_count;
    if (!cuda_load_support(queue.site, error) || !cuda_enter(queue.site, error))
        return false;
    CUfunction kernel = queue.site->kernels[KERNEL_POISON_SHARED];
    return cuda_ok(cu.cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         (int)bytes),
                   doing, error) &&
           cuda_ok(cu.cuLaunchKernel(kernel, blocks, 1, 1, POISON_THREADS, 1, 1, bytes,
                                     queue.stream, (void *[]){&poison, &words}, NULL),
                   doing, error);
}

/* A maximum or a minimum passes over NaN, so launches take huge numbers of both signs in turn.
 * Those that could be poisoned and are not get zeros, or they would find an earlier one's poison.
 */
static bool set_shared(cuda_device *self, error_text *error) {
    static const uint32_t poisons[] = {SCRATCH_POISON, 0x7b7b7b7b, 0xfbfbfbfb};
    if (!provokes(self->base.provocations, PROVOKE_SHARED_POISON))
        return true;
    uint32_t word = provokes(self->provoked, PROVOKE_SHARED_POISON)
                        ? poisons[self->poisonings++ % KG_COUNT(poisons)]
                        : 0;
    bool ok = true;
    for (int card = 0; ok && card < self->card_count; card++)
        ok = fill_shared(self, cuda_queue_of(self, card), word, error);
    return ok;
}

/* In the mode that forbids what frameworks forbid, such as allocating or waiting. A stream that
 * forks and never joins is a bug with or without a graph. */
static bool capture(cuda_device *self, const device_work *work, error_text *error) {
    const char *doing = "capturing it";
    cuda_queue lead = cuda_queue_of(self, 0);
    CUgraph graph = NULL;
    error_text why;
    error_text later;
    if (!cuda_enter(lead.site, error) ||
        !cuda_ok(cu.cuStreamBeginCapture(lead.stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL), doing,
                 error))
        return false;
    bool ok = cuda_enqueue(self, work, &why);
    cuda_enter(lead.site, &later);
    CUresult ended = cu.cuStreamEndCapture(lead.stream, &graph);
    if (ok && ended == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return FAIL(error, "%s", unjoined);
    ok = ok && cuda_ok(ended, doing, &why) &&
         cuda_ok(cu.cuGraphInstantiateWithFlags(&self->graph, graph, 0), doing, &why);
    if (graph)
        cu.cuGraphDestroy(graph);
    if (!ok) {
        self->graph = NULL;
        self->refusals[PROVOKE_GRAPH] = keep_format("it cannot be captured: %s", why.text);
        work->forgive(work->context);
    }
    return true;
}

static bool run_in_graph(cuda_device *self, const device_work *work, error_text *error) {
    cuda_queue lead = cuda_queue_of(self, 0);
    if (work->ranks > 1)
        self->refusals[PROVOKE_GRAPH] = "a graph need not run ranks at the same time";
    if (!self->graph && !self->refusals[PROVOKE_GRAPH] && !capture(self, work, error))
        return false;
    if (!self->graph)
        return cuda_run(&self->base, work, error);
    return cuda_enter(lead.site, error) &&
           cuda_ok(cu.cuGraphLaunch(self->graph, lead.stream), "replaying its graph", error) &&
           cuda_finish(self, error);
}

/* The first card's buffers with their guard bands, since a view need not begin at a word. */
static bool queue_digest(cuda_device *self, const device_work *work, error_text *error) {
    device_span *spans = allocate(work->buffer_count + 1, sizeof *spans);
    size_t count = 0;
    for (size_t i = 0; i < work->buffer_count; i++)
        if (work->buffers[i].memory)
            spans[count++] =
                (device_span){work->buffers[i].memory, 0, work->buffers[i].memory->bytes};
    bool ok = cuda_digest_queue(&self->cards[0], spans, count, error);
    free(spans);
    return ok;
}

/* A launcher may use the default stream, which in a partition keeps no order with the case's. */
static bool queue_early_digest(cuda_device *self, const device_work *work, error_text *error) {
    cuda_queue lead = cuda_queue_of(self, 0);
    return (!lead.site->partition || cuda_hand_over((cuda_queue){lead.site, NULL}, lead, error)) &&
           cuda_hand_over(lead, cuda_home_queue(self), error) && queue_digest(self, work, error);
}

static bool is_as_it_was(cuda_device *self, const device_work *work, error_text *error) {
    cuda_site *card = &self->cards[0];
    uint64_t early = 0;
    uint64_t late = 0;
    return cuda_digest_end(card, &early, error) && cuda_digest_begin(card, error) &&
           queue_digest(self, work, error) && cuda_digest_end(card, &late, error) &&
           cuda_enter(self->ranks[0], error) && (early == late || FAIL(error, "%s", unjoined));
}

static void note_missed_delays(cuda_device *self) {
    sanitizer_counts counts = sanitizer_take_counts();
    if (counts.plain_launches)
        self->refusals[PROVOKE_DELAYS] =
            keep_format("a kernel could not be patched: %s", counts.why.text);
    else if (!counts.delayed_launches)
        self->refusals[PROVOKE_DELAYS] =
            "it launches no kernel, or only those of a graph of its own";
}

bool cuda_run_provoked(device *base, const device_work *work, error_text *error) {
    cuda_device *self = (cuda_device *)base;
    provocation_set set = work->is_launch ? self->provoked : 0;
    if (work->is_launch && !set_shared(self, error))
        return false;
    if (provokes(set, PROVOKE_GRAPH))
        return run_in_graph(self, work, error);
    bool delays = provokes(set, PROVOKE_DELAYS);
    bool reads_early = provokes(set, PROVOKE_EARLY_READ);
    if (reads_early && !cuda_digest_begin(&self->cards[0], error))
        return false;
    sanitizer_set_delays(delays ? self->provocation_seed | 1 : 0);
    bool ok = cuda_start(self, work, error);
    sanitizer_set_delays(0);
    if (delays)
        note_missed_delays(self);
    return ok && (!reads_early || queue_early_digest(self, work, error)) &&
           cuda_finish(self, error) && (!reads_early || is_as_it_was(self, work, error));
}

static pthread_t listing_thread;
static bool is_listing;
static LIST(launch_call) listed;

static void list_launch(const launch_call *launch) {
    if (!is_listing || !pthread_equal(pthread_self(), listing_thread))
        return;
    launch_call *kept = LIST_ADD(&listed);
    *kept = *launch;
    kept->name = keep_text(launch->name);
}

bool cuda_list_launches(cuda_device *self, const device_work *work, launch_list *launches,
                        error_text *error) {
    static bool is_listening;
    is_listening = is_listening || launch_calls_listen(list_launch, &(error_text){""});
    listing_thread = pthread_self();
    listed.count = 0;
    is_listing = true;
    bool ok = !is_listening || cuda_run(&self->base, work, error);
    is_listing = false;
    FOR_EACH (launch, listed) {
        launch_call_complete(launch);
        *LIST_ADD(launches) = launch_call_describe(launch);
    }
    return ok;
}
