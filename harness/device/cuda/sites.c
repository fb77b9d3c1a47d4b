/* Opens the cards and partitions that ranks run on, when they are first needed. */
#include <stdlib.h>

#include "device/cuda/context.h"

bool cuda_enter(const cuda_site *site, error_text *error) {
    return cuda_ok(cu.cuCtxSetCurrent(site->context), "changing context", error);
}

static bool furnish(cuda_site *site, error_text *error) {
    unsigned flags = site->partition ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
    bool ok = cuda_enter(site, error);
    for (int rank = 0; ok && rank < KG_MAX_RANKS; rank++)
        ok = cuda_ok(cu.cuStreamCreate(&site->streams[rank], flags), "opening it", error);
    return ok && cuda_ok(cu.cuStreamCreate(&site->hold_stream, flags), "opening it", error) &&
           cuda_ok(cu.cuEventCreate(&site->handover, CU_EVENT_DISABLE_TIMING), "opening it", error);
}

static bool let_reach(const cuda_site *from, const cuda_site *to, error_text *error) {
    if (!cuda_enter(from, error))
        return false;
    CUresult result = cu.cuCtxEnablePeerAccess(to->context, 0);
    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
           cuda_ok(result, "enabling peer access", error);
}

/* Cards open in order, each with access to and from all before it. */
static bool open_card(cuda_device *self, int position, error_text *error) {
    cuda_site *card = &self->cards[position];
    if (card->handover)
        return true;
    int index = device_of_rank(&self->base, (device_layout){.cards = KG_MAX_RANKS}, position);
    bool ok = card->context ||
              (cuda_ok(cu.cuDeviceGet(&self->handles[position], index), "opening it", error) &&
               cuda_ok(cu.cuDevicePrimaryCtxRetain(&card->context, self->handles[position]),
                       "opening it", error));
    for (int earlier = 0; ok && earlier < position; earlier++)
        ok = let_reach(card, &self->cards[earlier], error) &&
             let_reach(&self->cards[earlier], card, error);
    return (ok && furnish(card, error)) || FAIL_IN(error, "cuda:%d", index);
}

static cuda_site *find_partition(cuda_device *self, int sm_count, error_text *error) {
    for (size_t i = 0; i < self->partitions.count; i++)
        if (self->partitions.items[i]->partition == sm_count)
            return self->partitions.items[i];
    cuda_site made = {.partition = sm_count};
    if (!cuda_create_partition(self->handles[0], sm_count, &made.context, error) ||
        !furnish(&made, error))
        return NULL;
    cuda_site *kept = *LIST_ADD(&self->partitions) = allocate(1, sizeof *kept);
    *kept = made;
    return kept;
}

bool cuda_arrange(device *base, device_layout layout, error_text *error) {
    cuda_device *self = (cuda_device *)base;
    int cards = layout.cards > 1 ? layout.cards : 1;
    bool ok = true;
    for (int position = 0; ok && position < cards; position++)
        ok = open_card(self, position, error);
    cuda_site *first =
        ok && layout.partition ? find_partition(self, layout.partition, error) : &self->cards[0];
    ok = ok && first;
    for (int rank = 0; ok && rank < KG_MAX_RANKS; rank++)
        self->ranks[rank] = rank > 0 && rank < cards ? &self->cards[rank] : first;
    self->card_count = ok ? cards : self->card_count;
    error_text later;
    return self->ranks[0] && cuda_enter(self->ranks[0], ok ? error : &later) && ok;
}

void cuda_close_sites(cuda_device *self) {
    for (size_t i = 0; i < self->partitions.count; i++) {
        free(self->partitions.items[i]->stamps.items);
        free(self->partitions.items[i]);
    }
    free(self->partitions.items);
    for (int position = 0; position < KG_MAX_RANKS && self->cards[position].context; position++) {
        cu.cuDevicePrimaryCtxRelease(self->handles[position]);
        free(self->cards[position].stamps.items);
    }
}
