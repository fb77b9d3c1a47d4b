/* A variant of probe for tests/drivers/libcuda.c. It computes on the host, and appends to
 * $FAKE_CUDA_LOG where each rank's work would have run. */
#include <stdio.h>
#include <stdlib.h>

#include "kerngate.h"

typedef bool stream_describer(void *stream, int other_card, int *card, int *sm_count);

static kg_status note_rank(kg_case *c, stream_describer *describe, int rank) {
    int card = 0;
    int sm_count = 0;
    for (int peer = 0; peer < kg_ranks(c); peer++)
        if (!describe(kg_rank_stream(c, rank), kg_rank_device(c, peer), &card, &sm_count))
            return kg_fail(c, "rank %d cannot reach rank %d", rank, peer);
    if (card != kg_rank_device(c, rank))
        return kg_fail(c, "rank %d has the stream of another card", rank);
    FILE *log = getenv("FAKE_CUDA_LOG") ? fopen(getenv("FAKE_CUDA_LOG"), "a") : NULL;
    if (log) {
        fprintf(log, "rank=%d card=%d sms=%d told=%d\n", rank, card, sm_count,
                kg_target(c)->sm_count);
        fclose(log);
    }
    return KG_OK;
}

static kg_status launch(kg_case *c) {
    stream_describer *describe = NULL;
    *(void **)&describe = kg_symbol(c, "fake_describe_stream");
    for (int rank = 0; describe && rank < kg_ranks(c); rank++) {
        const kg_buffer *out = kg_buffer_at(c, "out", rank);
        for (int64_t i = 0; i < out->elements; i++) {
            float sum = 0;
            for (int peer = 0; peer < kg_ranks(c); peer++)
                sum += ((const float *)kg_buffer_at(c, "in", peer)->data)[i];
            ((float *)out->data)[i] = 2 * sum;
        }
        if (note_rank(c, describe, rank))
            return KG_FAILED;
    }
    void (*note_kernel)(const char *name, unsigned blocks, unsigned threads) = NULL;
    *(void **)&note_kernel = kg_symbol(c, "fake_launch");
    if (note_kernel && getenv("FAKE_CARD_COPIES"))
        note_kernel("memcpy", 0, 0);
    if (note_kernel)
        note_kernel("_ZN5outer6doubleILi4EEEvPf", 7, 128);
    return describe ? KG_OK : KG_SKIPPED;
}

KG_VARIANT(.problem = "probe", .backend = "cuda", .name = "on-fake-card", .launch = launch,
           .libraries = {"libcuda.so.1"});
