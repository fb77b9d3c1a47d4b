/* kerngate's plug-in interface.
 *
 * A plug-in is a shared library that holds problems (KG_PROBLEM) and variants (KG_VARIANT). It
 * links against nothing of kerngate's: the functions below resolve against the executable when the
 * plug-in loads.
 *
 * A plug-in keeps loading in later releases of the same KG_ABI_VERSION. Structs grow only at their
 * ends, and a plug-in passes the sizes it was built with; zero in a new field means "as before".
 * Nothing passes the sizes of kg_dim, kg_matrix_shape, kg_shader and kg_build, so those never grow.
 *
 * Every pointer that the harness hands out stays the harness's. Strings and tables that a plug-in
 * hands in must last as long as the plug-in, unless a function says that it copies them.
 */
#ifndef KERNGATE_H
#define KERNGATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define KG_ABI_VERSION 1

#define KG_API __attribute__((visibility("default")))
#define KG_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define KG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    KG_MAX_AXES = 24,
    KG_MAX_DIMS = 6,
    KG_MAX_RANKS = 8,
    KG_MAX_BINDINGS = 32,
    KG_MAX_CONSTANTS = 32,
    KG_MAX_PUSH_BYTES = 128, /* what every device allows; kg_device has each one's own limit */
    KG_MAX_SHADERS = 16,
    KG_MAX_LIBRARIES = 4,
    KG_MAX_MATRIX_SHAPES = 16,
    KG_MAX_RATES = 4,
    KG_MAX_TUNING_AXES = 8,
};

/* ---- Cases: what every hook can ask ------------------------------------------------------- */

/* One point of a problem's axes. A problem's hooks see host memory through it, a variant's hooks
 * device memory. Asking for a name that the case lacks ends the case with a message. */
typedef struct kg_case kg_case;

typedef enum kg_status { KG_OK, KG_SKIPPED, KG_FAILED } kg_status;

/* Both record the reason and return their status: `return kg_skip(c, "needs fp16");`. */
KG_API kg_status kg_skip(kg_case *c, const char *format, ...) KG_PRINTF(2, 3);
KG_API kg_status kg_fail(kg_case *c, const char *format, ...) KG_PRINTF(2, 3);

/* The value of a numeric axis: the problem's, or in a variant's hooks one of its `tuning` too. */
KG_API int64_t kg_value(const kg_case *c, const char *axis);
/* Whether an axis with named choices is at `choice`: `kg_is(c, "mask", "causal")`. */
KG_API bool kg_is(const kg_case *c, const char *axis, const char *choice);
/* How many ranks take part. Each has its own copy of every input, output and scratch buffer. */
KG_API int kg_ranks(const kg_case *c);

typedef enum kg_type {
    KG_U8,
    KG_I32,
    KG_F16,
    KG_BF16,
    KG_F32,
    KG_I8,
    KG_I64,
    KG_F64,
    KG_BOOL,    /* a byte that is 0 or 1 */
    KG_F8_E4M3, /* with no infinity, as in PyTorch's float8_e4m3fn */
    KG_F8_E5M2,
    /* These go two to a byte, the first in the low bits, so the last dimension must be even. */
    KG_U4,
    KG_I4,
    KG_F4_E2M1,
} kg_type;

/* The `user` of the case's problem, and in a variant's hooks that of the variant. With these, one
 * function can serve as the hook of many. */
KG_API void *kg_problem_user(const kg_case *c);
KG_API void *kg_variant_user(const kg_case *c);

typedef struct kg_dim {
    const char *name; /* how failures name this coordinate */
    int64_t size;
} kg_dim;

typedef struct kg_buffer {
    const char *name;
    /* Host memory in a problem's hooks and on `cpu`; device memory, aligned to 256 bytes, in a CUDA
     * variant's. Null in a Vulkan variant, which binds buffers by name, and during `describe` and
     * `plan`. See also kg_allow_views. */
    void *data;
    size_t bytes; /* of its elements alone */
    int64_t elements;
    kg_type type;
    int dim_count;
    kg_dim dims[KG_MAX_DIMS];     /* outermost first */
    int64_t strides[KG_MAX_DIMS]; /* in elements; dense, unless kg_allow_views says otherwise */
    /* In a Vulkan variant, the first element's index in the binding. `data` already includes it. It
     * is 0 unless kg_allow_views says otherwise. */
    int64_t offset;
} kg_buffer;

KG_API const kg_buffer *kg_buffer_at(const kg_case *c, const char *name, int rank);

/* The memory of a buffer on rank 0. */
static inline void *kg_data(const kg_case *c, const char *name) {
    return kg_buffer_at(c, name, 0)->data;
}

/* ---- Problems ------------------------------------------------------------------------------ */

/* An axis is a whole number from `min` to `max`, or one of the null-terminated `choices`.
 * `standard` is its default (an index, with choices). Result files from before an axis existed are
 * read with that default, so it must keep the problem as it was. */
typedef struct kg_axis {
    const char *name;
    const char *summary;
    int64_t standard;
    int64_t min;
    int64_t max;
    const char *const *choices;
    /* Optional. The values that a sweep takes where it is given none, in place of `standard`.
     * `check` then keeps near them. Of a tuning axis, the only other values that `check` tries. */
    const int64_t *sweep;
    size_t sweep_count;
    /* So many choices, at the end, were added after variants had been written. A variant is skipped
     * at those unless it names them in `also_takes`. */
    size_t late_choices;
} kg_axis;

typedef struct kg_problem {
    const char *name;
    const char *summary;
    const kg_axis *axes;
    size_t axis_count;
    /* Declares ranks, buffers and work, or skips a point that makes no sense. */
    kg_status (*describe)(kg_case *c);
    /* Fills every input, from kg_random and kg_fill_normal alone. */
    void (*generate)(kg_case *c);
    /* Optional. Computes one row of the reference buffers. Rows run on many threads at once. */
    void (*reference)(const kg_case *c, int64_t row);
    /* Optional where kg_expect covers the outputs. Calls kg_mismatch for each wrong element. */
    void (*check)(kg_case *c);
    /* In place of `reference`: computes the whole of the reference buffers in one call. Any status
     * but KG_OK fails the case. */
    kg_status (*reference_all)(kg_case *c);
    void *user; /* see kg_problem_user */
} kg_problem;

/* A reference buffer holds what `reference` computes. It is one for all ranks, starts as zeros,
 * and is hidden from variants. */
typedef enum kg_role { KG_INPUT, KG_OUTPUT, KG_REFERENCE } kg_role;

/* For `describe`. The ranks must be set before any buffer is declared. They get a card each, where
 * there are enough, if their number is that of an axis named "ranks". `name` and `dims` are copied.
 */
KG_API void kg_set_ranks(kg_case *c, int ranks);
KG_API void kg_declare(kg_case *c, kg_role role, const char *name, kg_type type, const kg_dim *dims,
                       size_t dim_count);

typedef enum kg_view {
    KG_VIEW_OFFSET = 1 << 0,  /* it is aligned only to its element, as x[1:] is */
    KG_VIEW_STRIDED = 1 << 1, /* gaps part its rows, as in x[:, :n]; the last stride stays 1 */
} kg_view;

/* For `describe`: the problem's callers may give an input or output as such views, so `check` does
 * too. A variant then goes by the buffer's `strides` and `offset`, which `plan` can see, or skips
 * the case. The problem's own hooks always see it dense. Not for types of 4 bits. */
KG_API void kg_allow_views(kg_case *c, const char *name, uint32_t views);

/* The least memory traffic and the arithmetic of one launch. Rates come from these. */
KG_API void kg_set_work(kg_case *c, double bytes, double flops);
/* A further bandwidth to report: `bytes` over a launch's time, as the rate "NAME_gb_per_s". */
KG_API void kg_add_rate(kg_case *c, const char *name, double bytes);
/* How many rows `reference` is called for; 1 unless set. */
KG_API void kg_set_rows(kg_case *c, int64_t rows);

/* For `describe`: asks for the stock comparison of an output, on every rank. It declares two f32
 * reference buffers of the output's shape, "NAME.expected" and "NAME.bound", of which each row is
 * an equal, contiguous share. (They are f64 for an output of f64 or i64.) Every element must be
 * within its bound of the expected value (NaN fails), and the root mean square of error over bound
 * must not pass `rms_limit`. */
KG_API void kg_expect(kg_case *c, const char *output, double rms_limit);

/* For `generate`. Draw number `index` of a stream that depends on the seed, the buffer's name and
 * its rank alone. */
KG_API uint64_t kg_random(const kg_case *c, const kg_buffer *buffer, uint64_t index);
KG_API void kg_fill_normal(const kg_case *c, const kg_buffer *buffer, double mean,
                           double deviation);

/* For large inputs. Covers 0 to `count` with ranges of at most `grain`, and calls `body` for each,
 * on many threads at once. It returns when all are done. */
KG_API void kg_parallel(int64_t count, int64_t grain,
                        void (*body)(void *context, int64_t begin, int64_t end), void *context);

/* Convert runs of elements of a host buffer. Writing rounds to nearest, ties to even. A float
 * type with no infinity stops at its largest value, and an integer type keeps the low bits. */
KG_API void kg_read(const kg_buffer *buffer, int64_t first, int64_t count, double *values);
KG_API void kg_write(const kg_buffer *buffer, int64_t first, int64_t count, const double *values);

/* For `check`. Element `index` is wrong; the format says what was expected there. The harness
 * counts the calls and reports the first, with its coordinates and the value that it holds. */
KG_API void kg_mismatch(kg_case *c, const kg_buffer *buffer, int64_t index, const char *expected,
                        ...) KG_PRINTF(4, 5);

/* ---- Variants ------------------------------------------------------------------------------ */

typedef enum kg_feature {
    KG_FEATURE_FP16 = 1 << 0,
    KG_FEATURE_STORAGE_16BIT = 1 << 1,
    KG_FEATURE_STORAGE_8BIT = 1 << 2,
    KG_FEATURE_INTEGER_DOT = 1 << 3,
    KG_FEATURE_SUBGROUP_ARITHMETIC = 1 << 4,
    KG_FEATURE_SUBGROUP_SHUFFLE = 1 << 5,
    KG_FEATURE_SUBGROUP_SIZE_CONTROL = 1 << 6,
    KG_FEATURE_MATRIX = 1 << 7, /* tensor cores; KHR cooperative matrix */
    KG_FEATURE_SUBGROUP_VOTE = 1 << 8,
} kg_feature;

/* A cooperative-matrix product that one subgroup can do: m by k times k by n, summed in f32. */
typedef struct kg_matrix_shape {
    kg_type type; /* of both factors: KG_F16 or KG_BF16 */
    uint32_t m;
    uint32_t n;
    uint32_t k;
} kg_matrix_shape;

/* A product that a whole group of `threads` can do, in any multiples of the `least` sizes. */
typedef struct kg_group_matrix {
    uint32_t threads;
    kg_matrix_shape least;
} kg_group_matrix;

/* Under a card's name, as in `--sm rtx4090`, each limit and the compute capability is the lesser of
 * that card's and the device's. */
typedef struct kg_device {
    const char *name;
    /* The SMs to spread work over. Use this, never the driver's own answer. Where a Vulkan driver
     * gives none it is a guess: from an AMD card's layout, a CPU's core count, and otherwise 32. */
    int sm_count;
    int compute_capability; /* 90 for 9.0; 0 on Vulkan */
    uint32_t features;      /* kg_feature bits */
    uint32_t subgroup_size;
    uint32_t subgroup_min;
    uint32_t subgroup_max;
    uint32_t max_group_threads;
    uint32_t max_group_subgroups; /* in a dispatch that requires a subgroup size */
    uint32_t shared_bytes;        /* the most that one block or group can have */
    /* Not 0 where the driver silently ends an invocation's loops after this many iterations in all
     * (older lavapipe). A variant skips the cases that would pass it. */
    uint32_t loop_limit;
    /* Vulkan only, in the driver's order. */
    uint32_t matrix_shape_count;
    kg_matrix_shape matrix_shapes[KG_MAX_MATRIX_SHAPES];
    uint32_t max_push_bytes; /* Vulkan only */
    uint32_t max_groups[3];  /* blocks or groups along each axis of a launch */
    /* CUDA only, and 0 where they are not known: what one SM holds at once. */
    uint32_t sm_shared_bytes;
    uint32_t sm_threads;
    uint32_t sm_blocks;
    uint32_t sm_registers;
    uint32_t max_cluster_blocks; /* 1 where there are no clusters */
    /* Only on a Vulkan device with every feature of VK_NV_cooperative_matrix2. */
    uint32_t group_matrix_count;
    kg_group_matrix group_matrices[KG_MAX_MATRIX_SHAPES];
} kg_device;

/* The build makes one of these from each GLSL file: `#include "NAME.spv.h"` gives NAME_shader. */
typedef struct kg_shader {
    const char *name;
    const uint32_t *code;
    size_t bytes;
    const char *compiler;
    const char *unavailable; /* why there is no code, or null */
} kg_shader;

/* Only the first three fields and `launch` are required. The hooks run in the order plan, create,
 * then rounds of prepare, launches, finish, and last destroy. From `create` to `destroy` every
 * buffer stays where it is. */
typedef struct kg_variant {
    const char *problem;
    const char *backend; /* "cuda", "vulkan" or "cpu" */
    const char *name;
    const char *summary;
    /* Skips a case that the variant cannot take, and asks for scratch. No buffer exists yet. */
    kg_status (*plan)(kg_case *c);
    /* Makes what launches share, such as a library handle, and keeps it with kg_set_state. If it
     * does not return KG_OK, `destroy` is not called. It must not read the inputs, which may
     * change in place. */
    kg_status (*create)(kg_case *c);
    /* Untimed device work before a round of launches: inputs into another layout, in scratch. */
    kg_status (*prepare)(kg_case *c);
    /* The timed work, for all ranks. It is repeated with nothing reset in between. */
    kg_status (*launch)(kg_case *c);
    /* Untimed device work after a round of launches: results from scratch into the outputs. */
    kg_status (*finish)(kg_case *c);
    void (*destroy)(kg_case *c);
    /* The shaders that it dispatches. If one was not built, the variant is listed as not built. */
    const kg_shader *shaders[KG_MAX_SHADERS];
    const char *unavailable; /* why it cannot run in this build, or null */
    /* Marks a plain device implementation of the problem's `reference`, used where the host would
     * be slow. It is never timed. It writes the buffers that kg_expect declared. */
    bool stand_in;
    /* Shared libraries that it calls through kg_symbol, named as for dlopen. They are opened before
     * `plan`. One that is missing costs this variant alone, where linking it would cost the whole
     * plug-in. */
    const char *libraries[KG_MAX_LIBRARIES];
    /* Its blocks wait for each other, so all must be on the card at once. It is then never told of
     * more SMs than the card has. */
    bool resident;
    /* Axes of its own, such as a block size, which sweep as the problem's do. Where one is not set,
     * the variant gets its `standard`, and the case's id leaves it out. `check` tries other values,
     * so `plan` must skip those in the range that the variant cannot take. */
    const kg_axis *tuning;
    size_t tuning_count;
    void *user; /* see kg_variant_user */
    /* Null-terminated: those that it takes of the problem's `late_choices`. */
    const char *const *also_takes;
} kg_variant;

/* The address of a symbol in the variant's `libraries`, good for the life of the process. If none
 * has it, the result is null and the case is marked as skipped: return KG_SKIPPED. */
KG_API void *kg_symbol(kg_case *c, const char *name);

KG_API const kg_device *kg_target(const kg_case *c);

typedef enum kg_scratch_kind {
    KG_POISONED,    /* holds junk at the start of every round */
    KG_ZEROED_ONCE, /* zeroed before `create` only; each launch leaves it fit for the next */
} kg_scratch_kind;

/* For `plan`: adds a buffer of bytes to every rank. `name` is copied. */
KG_API void kg_scratch(kg_case *c, const char *name, size_t bytes, kg_scratch_kind kind);

KG_API void kg_set_state(kg_case *c, void *state);
KG_API void *kg_state(const kg_case *c);

/* CUDA: a rank's stream (a cudaStream_t), and the ordinal of the device that holds the rank. All
 * work goes into these streams, or into streams that fork from and join them. The ranks' streams
 * run concurrently. Ranks on different cards reach each other's buffers; call cudaSetDevice before
 * each one's launch. */
KG_API void *kg_rank_stream(const kg_case *c, int rank);
KG_API int kg_rank_device(const kg_case *c, int rank);

/* Vulkan: one dispatch. Everything in it is copied. */
typedef struct kg_dispatch {
    const kg_shader *shader;
    uint32_t groups[3]; /* a 0 counts as 1 */
    /* Storage buffers for bindings 0, 1, … of set 0, and the rank of each. A binding reaches into
     * the guard band after the buffer, so `.length()` is not the buffer's length. */
    const char *buffers[KG_MAX_BINDINGS];
    int ranks[KG_MAX_BINDINGS];
    const uint32_t *constants; /* specialisation constants 0, 1, … */
    size_t constant_count;
    /* Push constants, in whole words. With more than the device's `max_push_bytes`, the case is
     * skipped. */
    const void *push;
    size_t push_bytes;
    uint32_t subgroup_size; /* full subgroups of this size; 0 leaves it to the driver */
} kg_dispatch;

/* Vulkan, for `prepare`, `launch` and `finish`. Dispatches may overlap unless a barrier parts them.
 * A failure to record fails the case when the hook returns. */
KG_API void kg_record_sized(kg_case *c, const kg_dispatch *dispatch, size_t size);
KG_API void kg_barrier(kg_case *c);

static inline void kg_record(kg_case *c, const kg_dispatch *dispatch) {
    kg_record_sized(c, dispatch, sizeof *dispatch);
}

/* ---- Registration -------------------------------------------------------------------------- */

/* What a translation unit was built with. The macros below fill it in. */
typedef struct kg_build {
    uint32_t abi_version;
    uint32_t problem_size;
    uint32_t axis_size;
    uint32_t variant_size;
    const char *compiler;
    const char *compiler_version;
    /* Each plug-in has its own CUDA runtime, whose launch errors only it can read. */
    kg_status (*launch_status)(kg_case *c);
} kg_build;

KG_API void kg_register_problem(const kg_build *build, const kg_problem *problem);
KG_API void kg_register_variant(const kg_build *build, const kg_variant *variant);

/* See KG_ON_LOAD. It returns null, or why the plug-in cannot be used. */
typedef const char *kg_loader(void);
KG_API void kg_register_loader(kg_loader *loader);

#ifdef __cplusplus
}
#endif

#define KG_TEXT_(token) #token
#define KG_TEXT(token) KG_TEXT_(token)
#define KG_JOIN_(left, right) left##right
#define KG_JOIN(left, right) KG_JOIN_(left, right)

#ifdef __CUDACC__
static inline cudaStream_t kg_stream(const kg_case *c, int rank = 0) {
    return static_cast<cudaStream_t>(kg_rank_stream(c, rank));
}

/* Turns a runtime call's result into a hook's: `return kg_cuda(c, cudaMemsetAsync(…));`. */
static inline kg_status kg_cuda(kg_case *c, cudaError_t error) {
    if (error == cudaSuccess)
        return KG_OK;
    if (error == cudaErrorNoKernelImageForDevice)
        return kg_skip(c, "not built for compute capability %d", kg_target(c)->compute_capability);
    if (error == cudaErrorUnsupportedPtxVersion)
        return kg_fail(c,
                       "the driver is older than CUDA %d.%d, and refuses its PTX; update the "
                       "driver, or build machine code for sm_%d",
                       CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
                       kg_target(c)->compute_capability);
    return kg_fail(c, "%s: %s", cudaGetErrorName(error), cudaGetErrorString(error));
}

static inline kg_status kg_launch_status(kg_case *c) {
    return kg_cuda(c, cudaGetLastError());
}

#define KG_COMPILER                                                                                \
    "nvcc",                                                                                        \
        KG_TEXT(__CUDACC_VER_MAJOR__) "." KG_TEXT(__CUDACC_VER_MINOR__) "." KG_TEXT(               \
            __CUDACC_VER_BUILD__),                                                                 \
        kg_launch_status
#else
#define KG_COMPILER "cc", __VERSION__, NULL
#endif

/* clang-format off */
#define KG_BUILD {KG_ABI_VERSION, sizeof(kg_problem), sizeof(kg_axis), sizeof(kg_variant), KG_COMPILER}
/* clang-format on */

/* For a function named in KG_ON_LOAD. They copy the entry, with its texts and axes. Its shaders
 * and `user` must last. */
static inline void kg_add_problem(const kg_problem *problem) {
    const kg_build build = KG_BUILD;
    kg_register_problem(&build, problem);
}

static inline void kg_add_variant(const kg_variant *variant) {
    const kg_build build = KG_BUILD;
    kg_register_variant(&build, variant);
}

#define KG_REGISTER(kind, ...)                                                                     \
    __attribute__((constructor)) static void KG_JOIN(kg_register_line_, __LINE__)(void) {          \
        static const kg_##kind entry = {__VA_ARGS__};                                              \
        kg_add_##kind(&entry);                                                                     \
    }                                                                                              \
    struct kg_takes_a_semicolon

/* At file scope, with designated initialisers (in the struct's order, in a .cu file):
 *
 *     KG_VARIANT(.problem = "attention", .backend = "cuda", .name = "mine", .launch = launch);
 */
#define KG_PROBLEM(...) KG_REGISTER(problem, __VA_ARGS__)
#define KG_VARIANT(...) KG_REGISTER(variant, __VA_ARGS__)

/* For entries that only the running plug-in knows, such as one variant for each row of a table. The
 * kg_loader runs in every process that loads the plug-in, and must add the same entries each time.
 */
#define KG_ON_LOAD(loader)                                                                         \
    __attribute__((constructor)) static void KG_JOIN(kg_register_line_, __LINE__)(void) {          \
        kg_register_loader(loader);                                                                \
    }                                                                                              \
    struct kg_takes_a_semicolon

#endif
