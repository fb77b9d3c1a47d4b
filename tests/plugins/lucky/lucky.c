/* Variants for a scripted card that are right on a lucky run. Each is the sound one with one habit
 * that real kernels have shipped with. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "kerngate.h"

/* As harness/device/scripted_queue.h has them. */
typedef struct {
    const char *name;
    void (*kernel)(const void *arguments, int block, void *shared);
    int blocks;
    int threads;
    int cluster;
    bool cooperative;
    size_t shared_bytes;
    bool is_aside;
    _Alignas(16) char arguments[128];
} scripted_launch;

typedef struct scripted_stream scripted_stream;

struct scripted_stream {
    double elapsed_ns;
    void (*launch)(scripted_stream *self, const scripted_launch *launch);
    void (*join)(scripted_stream *self);
    void (*synchronise)(scripted_stream *self);
};

static const kg_axis axes[] = {
    {"rows", "a block takes one", .standard = 3, .min = 1, .max = 512},
    {"columns", "of a row", .standard = 2880, .min = 1, .max = 50000},
};

/* out = x * scale, and total = the sum of x. */
static kg_status describe(kg_case *c) {
    const kg_dim dims[] = {{"row", kg_value(c, "rows")}, {"column", kg_value(c, "columns")}};
    const kg_dim one = {"index", 1};
    kg_declare(c, KG_INPUT, "x", KG_I32, dims, 2);
    kg_declare(c, KG_INPUT, "scale", KG_I32, &one, 1);
    kg_declare(c, KG_OUTPUT, "out", KG_I32, dims, 2);
    kg_declare(c, KG_OUTPUT, "total", KG_I32, &one, 1);
    kg_allow_views(c, "x", KG_VIEW_OFFSET | KG_VIEW_STRIDED);
    kg_allow_views(c, "out", KG_VIEW_OFFSET | KG_VIEW_STRIDED);
    kg_set_work(c, 0, 8000.0 * (double)(dims[0].size * dims[1].size));
    return KG_OK;
}

static void generate(kg_case *c) {
    const kg_buffer *x = kg_buffer_at(c, "x", 0);
    const kg_buffer *scale = kg_buffer_at(c, "scale", 0);
    for (int64_t i = 0; i < x->elements; i++)
        ((uint32_t *)x->data)[i] = 1 + kg_random(c, x, (uint64_t)i) % 1000;
    *(uint32_t *)scale->data = 2 + kg_random(c, scale, 0) % 100000;
}

static void check(kg_case *c) {
    const kg_buffer *out = kg_buffer_at(c, "out", 0);
    const uint32_t *x = kg_data(c, "x");
    uint32_t scale = *(uint32_t *)kg_data(c, "scale");
    uint32_t total = 0;
    for (int64_t i = 0; i < out->elements; total += x[i++])
        if (((uint32_t *)out->data)[i] != x[i] * scale)
            kg_mismatch(c, out, i, "%u", x[i] * scale);
    if (*(uint32_t *)kg_data(c, "total") != total)
        kg_mismatch(c, kg_buffer_at(c, "total", 0), 0, "%u", total);
}

KG_PROBLEM(.name = "scaled", .axes = axes, .axis_count = KG_COUNT(axes), .describe = describe,
           .generate = generate, .check = check);

typedef enum {
    SOUND,
    PREFETCHES,
    READS_HALO,
    SUMS_ALL_LANES,
    CLEARS_IN_BLOCK_0,
    READS_ON_HOST,
    SYNCHRONISES,
    REMEMBERS,
    NEVER_JOINS,
    DENSE_INPUT,
    DENSE_OUTPUT,
    LOADS_VECTORS,
    SIZES_ONCE,
    STAGES_ROW,
    STAGES_IN_PARTS,
    TWO_BLOCKS_AN_SM,
    PAIRS_BLOCKS,
    TUNED_FOR_DEFAULT,
    TUNED_FOR_MODEL,
    DAWDLES,
} habit;

enum { LANES = 32 };

typedef struct {
    habit own;
    const uint32_t *x, *scale;
    uint32_t *out, *total;
    uint32_t scale_by_value; /* or 0 */
    int64_t rows, columns, x_stride, out_stride, blocks;
} job;

/* A card faults on a vector that is not aligned to its size. */
static void load_vector(const uint32_t *from) {
    if ((uintptr_t)from % (4 * sizeof *from))
        raise(SIGSEGV);
}

static void scale_row(const job *work, int64_t row, uint32_t *partials) {
    const volatile uint32_t *x = work->x + row * work->x_stride;
    uint32_t scale = work->scale_by_value ? work->scale_by_value : *work->scale;
    int64_t lanes = work->columns < LANES ? work->columns : LANES;
    if (work->own == LOADS_VECTORS && work->columns % 4 == 0)
        load_vector((const uint32_t *)x);
    memset(partials, 0, (size_t)lanes * sizeof *partials);
    for (int64_t i = 0; i < work->columns; i++) {
        if (work->own == PREFETCHES || work->own == READS_HALO)
            (void)x[work->own == PREFETCHES ? i + 1 : i - 1];
        work->out[row * work->out_stride + i] = x[i] * scale;
        partials[i % LANES] += x[i];
    }
    for (int64_t lane = 0; lane < (work->own == SUMS_ALL_LANES ? LANES : lanes); lane++)
        *work->total += partials[lane];
}

static void clear_total(const void *arguments, int block, void *shared) {
    (void)block, (void)shared;
    *((const job *)arguments)->total = 0;
}

static void scale_rows(const void *arguments, int block, void *shared) {
    const job *work = arguments;
    if (work->own == CLEARS_IN_BLOCK_0 && block == 0)
        *work->total = 0;
    for (int64_t row = block; row < work->rows; row += work->blocks)
        scale_row(work, row, shared);
}

static habit habit_of(const kg_case *c) {
    return (habit)(intptr_t)kg_variant_user(c);
}

static size_t shared_bytes(const kg_case *c) {
    size_t row = (size_t)(kg_value(c, "columns") + LANES) * sizeof(uint32_t);
    size_t room = kg_target(c)->shared_bytes;
    if (habit_of(c) == STAGES_IN_PARTS)
        return row < room ? row : room;
    return habit_of(c) == STAGES_ROW ? row : LANES * sizeof(uint32_t);
}

/* The columns that it covers. */
static int64_t columns_of(const kg_case *c) {
    static int64_t workspace_columns;
    int64_t columns = kg_value(c, "columns");
    if (habit_of(c) == SIZES_ONCE) {
        workspace_columns = workspace_columns ? workspace_columns : columns;
        return columns < workspace_columns ? columns : workspace_columns;
    }
    bool is_unrolled = (habit_of(c) == TUNED_FOR_DEFAULT && columns == 2880) ||
                       (habit_of(c) == TUNED_FOR_MODEL && columns == 11008);
    return is_unrolled ? columns / 512 * 512 : columns;
}

static uint32_t scale_on_host(kg_case *c) {
    scripted_stream *stream = kg_rank_stream(c, 0);
    habit own = habit_of(c);
    if (own == SYNCHRONISES)
        stream->synchronise(stream);
    if (own == READS_ON_HOST || own == SYNCHRONISES || (own == REMEMBERS && !kg_state(c)))
        kg_set_state(c, (void *)(uintptr_t) * (uint32_t *)kg_data(c, "scale"));
    return (uint32_t)(uintptr_t)kg_state(c);
}

static job job_of(kg_case *c) {
    const kg_buffer *x = kg_buffer_at(c, "x", 0);
    const kg_buffer *out = kg_buffer_at(c, "out", 0);
    habit own = habit_of(c);
    return (job){.own = own,
                 .x = x->data,
                 .scale = kg_data(c, "scale"),
                 .out = out->data,
                 .total = kg_data(c, "total"),
                 .scale_by_value = scale_on_host(c),
                 .rows = x->dims[0].size,
                 .columns = columns_of(c),
                 .x_stride = own == DENSE_INPUT ? x->dims[1].size : x->strides[0],
                 .out_stride = own == DENSE_OUTPUT ? out->dims[1].size : out->strides[0],
                 .blocks = own == TWO_BLOCKS_AN_SM ? 2 * kg_target(c)->sm_count : x->dims[0].size};
}

/* Leaves a byte for each launch. */
static void dawdle(void) {
    FILE *tally = fopen("launches", "a");
    if (tally) {
        fputc('.', tally);
        fclose(tally);
    }
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

static kg_status launch(kg_case *c) {
    scripted_stream *stream = kg_rank_stream(c, 0);
    job work = job_of(c);
    if (work.own == DAWDLES)
        dawdle();
    scripted_launch clearing = {"clear_total", clear_total, .blocks = 1, .threads = 1};
    scripted_launch scaling = {"scale_rows",
                               scale_rows,
                               (int)work.blocks,
                               .threads = 1024,
                               .cluster = work.own == PAIRS_BLOCKS ? 2 : 0,
                               .cooperative = work.own == TWO_BLOCKS_AN_SM,
                               .shared_bytes = shared_bytes(c),
                               .is_aside = true};
    memcpy(clearing.arguments, &work, sizeof work);
    memcpy(scaling.arguments, &work, sizeof work);
    if (work.own != CLEARS_IN_BLOCK_0)
        stream->launch(stream, &clearing);
    stream->launch(stream, &scaling);
    if (work.own != NEVER_JOINS)
        stream->join(stream);
    stream->elapsed_ns += 1000;
    return KG_OK;
}

#define VARIANT(variant_name, own)                                                                 \
    KG_VARIANT(.problem = "scaled", .backend = "scripted", .name = (variant_name), .launch = launch, .user = (void *)(own))

VARIANT("sound", SOUND);
VARIANT("prefetches", PREFETCHES);
VARIANT("reads-halo", READS_HALO);
VARIANT("sums-all-lanes", SUMS_ALL_LANES);
VARIANT("clears-in-block-0", CLEARS_IN_BLOCK_0);
VARIANT("reads-on-host", READS_ON_HOST);
VARIANT("synchronises", SYNCHRONISES);
VARIANT("remembers", REMEMBERS);
VARIANT("never-joins", NEVER_JOINS);
VARIANT("dense-input", DENSE_INPUT);
VARIANT("dense-output", DENSE_OUTPUT);
VARIANT("loads-vectors", LOADS_VECTORS);
VARIANT("sizes-once", SIZES_ONCE);
VARIANT("stages-row", STAGES_ROW);
VARIANT("stages-in-parts", STAGES_IN_PARTS);
VARIANT("two-blocks-an-sm", TWO_BLOCKS_AN_SM);
VARIANT("pairs-blocks", PAIRS_BLOCKS);
VARIANT("tuned-for-default", TUNED_FOR_DEFAULT);
VARIANT("tuned-for-model", TUNED_FOR_MODEL);
VARIANT("dawdles", DAWDLES);
