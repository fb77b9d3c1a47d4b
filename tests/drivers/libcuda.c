/* A stand-in for NVIDIA's driver, whose memory is the host's. It holds the CUDA back end to the
 * rules about contexts, and appends what it is asked to do to $FAKE_CUDA_LOG. $FAKE_CUDA_CARDS is
 * the number of cards, all linked. It splits a card as an H200 does. $FAKE_CUDA_VERSION and
 * $FAKE_CUDA_INIT_ERROR make it too old, or fail to start, and $FAKE_CUDA_LOAD_ERROR makes it
 * refuse code. $FAKE_CUDA_GIB is its memory. With $FAKE_MIG the cards are instances of one. With
 * $FAKE_CUDA_EXCLUSIVE, only the process that has locked that file gets a context. */
#include <cuda.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/random.h"
#include "fake_tool.h"
#include "kerngate.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define EXPORTED KG_API CUresult

enum { SM_COUNT = 132, MOST_CARDS = 8, MOST_CONTEXTS = 256 };

struct CUctx_st {
    int card;
    int sm_count;
    bool reaches[MOST_CARDS];
};

/* Streams, events, modules and functions alike. They last as long as the process. */
typedef struct {
    CUcontext context;
    const char *name;
    CUmodule module;
} owned;

static struct CUctx_st contexts[MOST_CONTEXTS];
static int context_count = MOST_CARDS;
static CUcontext current;

static KG_PRINTF(1, 2) void note(const char *format, ...) {
    FILE *log = getenv("FAKE_CUDA_LOG") ? fopen(getenv("FAKE_CUDA_LOG"), "a") : NULL;
    va_list arguments;
    va_start(arguments, format);
    if (log) {
        vfprintf(log, format, arguments);
        fputc('\n', log);
        fclose(log);
    }
    va_end(arguments);
}

static int setting(const char *variable, int absent) {
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : absent;
}

static CUresult make(void *handle, const char *name) {
    owned *made = malloc(sizeof *made);
    *(owned **)handle = made;
    if (made)
        *made = (owned){current, name, NULL};
    return made && current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static bool is_current(const void *handle) {
    return handle && ((const owned *)handle)->context == current;
}

static CUresult require(bool holds) {
    return holds ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* For test variants: where work in this stream would run, and whether it could read `other_card`.
 */
KG_API bool fake_describe_stream(void *stream, int other_card, int *card, int *sm_count);
bool fake_describe_stream(void *stream, int other_card, int *card, int *sm_count) {
    CUcontext context = ((const owned *)stream)->context;
    *card = context->card;
    *sm_count = context->sm_count;
    return other_card == context->card || context->reaches[other_card];
}

/* The fake CUPTI sets this. */
KG_API void (*fake_launch_watcher)(const char *name, unsigned blocks, unsigned threads);

/* For test variants too. */
KG_API void fake_launch(const char *name, unsigned blocks, unsigned threads);
void fake_launch(const char *name, unsigned blocks, unsigned threads) {
    if (fake_launch_watcher)
        fake_launch_watcher(name, blocks, threads);
}

KG_API fake_tool fake_attached_tool;

/* A test's kernel is a function on the host. It is told whether it has delays, and what its shared
 * memory holds. */
typedef void kernel_body(void *argument, bool is_delayed, uint32_t shared_word);
typedef struct {
    kernel_body *body;
    uint64_t argument[8];
} graph_node;

static uint32_t shared_word;
static bool is_capturing;
static CUresult capture_ending;
static graph_node graph;
static graph_node aside; /* runs only when the host waits for the whole context */
static CUcontext aside_context;
static bool is_next_aside;
static bool is_in_callback;

static bool tell_tool(CUmodule module, const char *name, unsigned threads, unsigned shared_bytes) {
    struct {
        const void *function;
        unsigned sizes[7];
    } arguments = {name, {1, 1, 1, threads, 1, 1, shared_bytes}};
    is_in_callback = true;
    bool is_delayed =
        fake_attached_tool.on_launch && fake_attached_tool.on_launch(module, name, &arguments);
    is_in_callback = false;
    return is_delayed;
}

/* The argument has up to 64 bytes, which are copied. */
KG_API void fake_run_kernel(const char *name, unsigned shared_bytes, kernel_body *body,
                            void *argument, size_t bytes);
void fake_run_kernel(const char *name, unsigned shared_bytes, kernel_body *body, void *argument,
                     size_t bytes) {
    static CUmodule module;
    if (!module)
        cuModuleLoadData(&module, NULL);
    bool is_delayed = tell_tool(module, name, 128, shared_bytes);
    if (is_capturing || is_next_aside) {
        graph_node *kept = is_capturing ? &graph : &aside;
        kept->body = body;
        memcpy(kept->argument, argument, bytes);
        aside_context = current;
        is_next_aside = false;
    } else if (body) {
        body(argument, is_delayed, shared_word);
    }
}

/* The next kernel goes to a stream that nothing waits for. */
KG_API void fake_step_aside(void);
void fake_step_aside(void) {
    is_next_aside = true;
}

/* As a launcher does that forks a stream and never joins it, or else waits for the device. It
 * returns whether that was allowed. */
KG_API bool fake_upset_capture(bool leaves_unjoined);
bool fake_upset_capture(bool leaves_unjoined) {
    capture_ending = leaves_unjoined ? CUDA_ERROR_STREAM_CAPTURE_UNJOINED
                                     : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return leaves_unjoined || !is_capturing;
}

EXPORTED cuInit(unsigned flags) {
    for (int card = 0; card < MOST_CARDS; card++)
        contexts[card].card = card, contexts[card].sm_count = SM_COUNT;
    return setting("FAKE_CUDA_INIT_ERROR", CUDA_SUCCESS);
}

EXPORTED cuDriverGetVersion(int *version) {
    *version = setting("FAKE_CUDA_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

EXPORTED cuGetErrorName(CUresult error, const char **name) {
    *name = "FAKE_ERROR";
    return CUDA_SUCCESS;
}

EXPORTED cuGetErrorString(CUresult error, const char **text) {
    *text = "against the rules";
    return CUDA_SUCCESS;
}

EXPORTED cuDeviceGetCount(int *count) {
    *count = setting("FAKE_CUDA_CARDS", 1);
    return contexts[0].sm_count ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

EXPORTED cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

EXPORTED cuDeviceGetName(char *name, int length, CUdevice device) {
    snprintf(name, (size_t)length, "Fake card");
    return CUDA_SUCCESS;
}

EXPORTED cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    *uuid = (CUuuid){{(char)(device + 1)}};
    return CUDA_SUCCESS;
}

/* Drivers keep this version, which knows nothing of MIG. CUDA 13's header hides it. */
#undef cuDeviceGetUuid
EXPORTED cuDeviceGetUuid(CUuuid *uuid, CUdevice device);
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    return cuDeviceGetUuid_v2(uuid, getenv("FAKE_MIG") ? MOST_CARDS : device);
}

EXPORTED cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT                  ? SM_COUNT
             : attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR      ? 2048
             : attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ? 1
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR            ? 9
                                                                                    : 0;
    return CUDA_SUCCESS;
}

EXPORTED cuDeviceCanAccessPeer(int *can, CUdevice from, CUdevice to) {
    *can = from != to && !getenv("FAKE_MIG");
    return CUDA_SUCCESS;
}

EXPORTED cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    *bytes = (size_t)setting("FAKE_CUDA_GIB", 1) << 30;
    return CUDA_SUCCESS;
}

EXPORTED cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    const char *lock = getenv("FAKE_CUDA_EXCLUSIVE");
    if (lock && lockf(open(lock, O_CREAT | O_WRONLY, 0600), F_TLOCK, 0))
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

EXPORTED cuDevicePrimaryCtxRelease(CUdevice device) {
    return CUDA_SUCCESS;
}

EXPORTED cuCtxSetCurrent(CUcontext context) {
    current = context;
    return require(context);
}

EXPORTED cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    bool again = current->reaches[peer->card];
    current->reaches[peer->card] = true;
    return again ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_SUCCESS;
}

/* A green context waits for its own work alone. */
EXPORTED cuCtxSynchronize(void) {
    if (current >= &contexts[MOST_CARDS] && current != aside_context)
        return CUDA_SUCCESS;
    if (aside.body)
        aside.body(aside.argument, false, 0);
    aside.body = NULL;
    return require(current);
}

EXPORTED cuModuleLoadData(CUmodule *module, const void *image) {
    CUresult refusal = setting("FAKE_CUDA_LOAD_ERROR", CUDA_SUCCESS);
    CUresult result = refusal ? refusal : make(module, NULL);
    if (!result && fake_attached_tool.on_module)
        fake_attached_tool.on_module(current, *module);
    return result;
}

EXPORTED cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    CUresult result = is_current(module) ? make(function, name) : CUDA_ERROR_INVALID_HANDLE;
    if (!result)
        ((owned *)*function)->module = module;
    return result;
}

EXPORTED cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    if (!is_current(function) || !is_current(stream))
        return CUDA_ERROR_INVALID_HANDLE;
    const char *name = ((const owned *)function)->name;
    note("%s card=%d sms=%d", name, current->card, current->sm_count);
    fake_launch(name, grid_x, block_x);
    bool is_delayed = tell_tool(((const owned *)function)->module, name, block_x, shared_bytes);
    if (strcmp(name, "kerngate_count_accesses") == 0)
        **(uint64_t **)arguments[0] = is_delayed ? 300 : 1000;
    if (strcmp(name, "kerngate_poison_shared") == 0)
        shared_word = *(uint32_t *)arguments[0];
    if (strcmp(name, "kerngate_spoil") == 0)
        memset(*(void **)arguments[0], 0xff, 4 * *(size_t *)arguments[1]);
    if (strcmp(name, "kerngate_digest") == 0)
        **(uint64_t **)arguments[3] +=
            random_at(random_from_bytes(*(char **)arguments[0], 4 * *(size_t *)arguments[1]),
                      *(uint32_t *)arguments[2]);
    return CUDA_SUCCESS;
}

EXPORTED cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    *address = (CUdeviceptr)(uintptr_t)aligned_alloc(256, (bytes + 255) / 256 * 256);
    note("allocate card=%d sms=%d", current->card, current->sm_count);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

EXPORTED cuMemFree(CUdeviceptr address) {
    free((void *)(uintptr_t)address);
    return CUDA_SUCCESS;
}

EXPORTED cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *kind,
                                       CUmemAllocationGranularity_flags option) {
    *bytes = (size_t)sysconf(_SC_PAGESIZE);
    return CUDA_SUCCESS;
}

EXPORTED cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags) {
    void *reserved = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *address = (CUdeviceptr)(uintptr_t)reserved;
    return require(reserved != MAP_FAILED);
}

EXPORTED cuMemAddressFree(CUdeviceptr address, size_t bytes) {
    return require(munmap((void *)(uintptr_t)address, bytes) == 0);
}

/* The handle is its size. */
EXPORTED cuMemCreate(CUmemGenericAllocationHandle *memory, size_t bytes,
                     const CUmemAllocationProp *kind, unsigned long long flags) {
    *memory = bytes;
    return require(bytes % (size_t)sysconf(_SC_PAGESIZE) == 0);
}

EXPORTED cuMemRelease(CUmemGenericAllocationHandle memory) {
    return CUDA_SUCCESS;
}

EXPORTED cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle memory, unsigned long long flags) {
    return require(bytes == memory);
}

/* Work that nothing has waited for goes on, and finds the memory gone. */
EXPORTED cuMemUnmap(CUdeviceptr address, size_t bytes) {
    CUresult result = require(mprotect((void *)(uintptr_t)address, bytes, PROT_NONE) == 0);
    return result ? result : cuCtxSynchronize();
}

EXPORTED cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access,
                        size_t count) {
    return require(count &&
                   mprotect((void *)(uintptr_t)address, bytes, PROT_READ | PROT_WRITE) == 0);
}

EXPORTED cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    return require(is_current(function));
}

EXPORTED cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 40 : 0;
    return require(!is_in_callback ||
                   !fake_attached_tool.on_module); /* as the Sanitizer API asks */
}

EXPORTED cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    return CUDA_ERROR_INVALID_HANDLE;
}

EXPORTED cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    is_capturing = true;
    capture_ending = CUDA_SUCCESS;
    graph.body = NULL;
    return require(is_current(stream));
}

/* A variant that computes in its launcher has put nothing into the graph. */
EXPORTED cuStreamEndCapture(CUstream stream, CUgraph *made) {
    is_capturing = false;
    *made = NULL;
    return graph.body ? capture_ending : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

EXPORTED cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph made, unsigned long long flags) {
    *ready = (CUgraphExec)&graph;
    return CUDA_SUCCESS;
}

EXPORTED cuGraphLaunch(CUgraphExec ready, CUstream stream) {
    graph.body(graph.argument, false, 0);
    return require(is_current(stream));
}

EXPORTED cuGraphDestroy(CUgraph made) {
    return CUDA_SUCCESS;
}

EXPORTED cuGraphExecDestroy(CUgraphExec ready) {
    return CUDA_SUCCESS;
}

EXPORTED cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    *address = calloc(1, bytes);
    return require(*address);
}

EXPORTED cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags) {
    *address = (CUdeviceptr)(uintptr_t)host;
    return CUDA_SUCCESS;
}

EXPORTED cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    memcpy((void *)(uintptr_t)to, from, bytes);
    return CUDA_SUCCESS;
}

EXPORTED cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    memcpy(to, (const void *)(uintptr_t)from, bytes);
    return CUDA_SUCCESS;
}

EXPORTED cuMemsetD32(CUdeviceptr to, unsigned pattern, size_t words) {
    for (size_t i = 0; i < words; i++)
        ((unsigned *)(uintptr_t)to)[i] = pattern;
    return CUDA_SUCCESS;
}

EXPORTED cuStreamCreate(CUstream *stream, unsigned flags) {
    bool is_green = current && current >= &contexts[MOST_CARDS];
    return is_green && flags != CU_STREAM_NON_BLOCKING ? CUDA_ERROR_INVALID_VALUE
                                                       : make(stream, NULL);
}

EXPORTED cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    return require(is_current(stream) && event);
}

EXPORTED cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
    note("wait card=%d sms=%d", current->card, current->sm_count);
    return require(is_current(stream));
}

EXPORTED cuEventCreate(CUevent *event, unsigned flags) {
    return make(event, NULL);
}

EXPORTED cuEventRecord(CUevent event, CUstream stream) {
    return require(is_current(event) && (!stream || is_current(stream)));
}

EXPORTED cuEventSynchronize(CUevent event) {
    note("host waits");
    return require(event);
}

/* Work takes as much longer as it has fewer SMs. */
EXPORTED cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    *milliseconds = 0.01F * SM_COUNT / (float)current->sm_count;
    return require(is_current(start) && is_current(end));
}

#if CUDA_VERSION >= 12060

EXPORTED cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type) {
    resource->sm.smCount = SM_COUNT;
    return CUDA_SUCCESS;
}

EXPORTED cuDevSmResourceSplitByCount(CUdevResource *parts, unsigned *count,
                                     const CUdevResource *card, CUdevResource *rest, unsigned flags,
                                     unsigned least) {
    unsigned step = flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING ? 2 : 8;
    parts->sm.smCount = (least + step - 1) / step * step;
    note("split least=%u flags=%u", least, flags);
    return require(parts->sm.smCount <= card->sm.smCount);
}

/* The description is the context to be. */
EXPORTED cuDevResourceGenerateDesc(CUdevResourceDesc *description, CUdevResource *parts,
                                   unsigned count) {
    contexts[context_count].sm_count = (int)parts->sm.smCount;
    *description = (CUdevResourceDesc)&contexts[context_count++];
    return require(context_count < MOST_CONTEXTS);
}

EXPORTED cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc description, CUdevice device,
                          unsigned flags) {
    ((CUcontext)description)->card = device;
    *green = (CUgreenCtx)description;
    return require(flags == CU_GREEN_CTX_DEFAULT_STREAM);
}

EXPORTED cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green) {
    *context = (CUcontext)green;
    return CUDA_SUCCESS;
}

#endif
