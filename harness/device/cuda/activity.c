#include "device/cuda/activity.h"

#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>

#include "device/cuda/cupti_library.h"
#include "kerngate.h"

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)

#define CUPTI_POINTER(name) __typeof__(name) *(name);
static struct { CUPTI_FUNCTIONS(CUPTI_POINTER) } cupti;

/* CUPTI hands buffers back on its own thread as well as on ours. */
static pthread_mutex_t pending_mutex = PTHREAD_MUTEX_INITIALIZER;
static timeline pending;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *max_records) {
    *bytes = (size_t)1 << 15; /* about a batch's records: each flush clears a whole buffer */
    *buffer = allocate(*bytes, 1);
    *max_records = 0;
}

static timeline_kind kind_of(const char *kernel) {
    if (!text_starts_with(kernel, "kerngate_"))
        return TIMELINE_WORK;
    if (text_equal(kernel, "kerngate_chain"))
        return TIMELINE_CHAIN;
    return text_equal(kernel, "kerngate_gate") ? TIMELINE_GATE : TIMELINE_SUPPORT;
}

/* Later versions of each record only add fields, so the oldest that has ours serves every CUPTI. */
static timeline_entry kernel_entry(const CUpti_ActivityKernel4 *kernel) {
    const char *name = kernel->name ? kernel->name : "";
    return (timeline_entry){
        .kind = kind_of(name),
        .order = kernel->correlationId,
        .start_ns = kernel->start,
        .end_ns = kernel->end,
        .name = name, /* CUPTI keeps it for as long as the module is loaded */
        .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
        .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
        .registers = kernel->registersPerThread,
        .shared_bytes = kernel->staticSharedMemory + kernel->dynamicSharedMemory,
        .local_bytes = (int)kernel->localMemoryPerThread,
    };
}

static void keep_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        *LIST_ADD(&pending) = kernel_entry((const CUpti_ActivityKernel4 *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy *copy = (const CUpti_ActivityMemcpy *)record;
        *LIST_ADD(&pending) = (timeline_entry){.order = copy->correlationId,
                                               .start_ns = copy->start,
                                               .end_ns = copy->end,
                                               .name = "memcpy"};
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset *set = (const CUpti_ActivityMemset *)record;
        *LIST_ADD(&pending) = (timeline_entry){.order = set->correlationId,
                                               .start_ns = set->start,
                                               .end_ns = set->end,
                                               .name = "memset"};
    }
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t used) {
    (void)context, (void)stream, (void)bytes;
    CUpti_Activity *record = NULL;
    pthread_mutex_lock(&pending_mutex);
    while (used && cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        keep_record(record);
    pthread_mutex_unlock(&pending_mutex);
    free(buffer);
}

bool activity_start(error_text *error) {
#define CUPTI_SYMBOL(name) {#name, &cupti.name},
    static const library_symbol symbols[] = {CUPTI_FUNCTIONS(CUPTI_SYMBOL)};
    return cupti_load(symbols, KG_COUNT(symbols), error) &&
           cupti_ok(cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer), error) &&
           cupti_ok(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), error) &&
           cupti_ok(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY), error) &&
           cupti_ok(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET), error);
}

bool activity_collect(timeline *records, error_text *error) {
    bool ok = cupti_ok(cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), error);
    pthread_mutex_lock(&pending_mutex);
    *records = pending;
    pending = (timeline){0};
    pthread_mutex_unlock(&pending_mutex);
    return ok;
}
