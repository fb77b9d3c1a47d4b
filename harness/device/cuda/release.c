/* Has a sample's ranks start together. Streams that wait for one event wake microseconds apart, and
 * a card takes about one more to launch from each.
 *
 * Ranks that share a card launch while a kernel of ours holds all its threads, and start when that
 * lets go. Others meet in a kernel each, which leaves the launches' own delays in the time. */
#include <stddef.h>

#include "device/cuda/context.h"
#include "device/cuda/release.h"

/* About four times what an H200 needs to wake a stream and launch from it. */
enum { HOLD_NS_PER_RANK = 8000 };

bool cuda_prepare_release(cuda_device *self, error_text *error) {
    const char *doing = "setting up the timer";
    return cuda_ok(cu.cuMemAlloc(&self->release, sizeof(release_state)), doing, error) &&
           cuda_ok(cu.cuMemsetD32(self->release, 0, sizeof(release_state) / 4), doing, error);
}

bool cuda_line_up(cuda_device *self, int ranks, error_text *error) {
    bool ok = cuda_fork(self, ranks, error);
    for (int rank = 0; ok && rank < ranks; rank++)
        ok = cuda_launch_support(cuda_queue_of(self, rank), KERNEL_LINE_UP, 1, (unsigned)ranks,
                                 (void *[]){&self->release, &self->ticket, &rank}, error);
    return ok;
}

bool cuda_hold(cuda_device *self, int ranks, error_text *error) {
    cuda_site *site = self->ranks[0];
    cuda_queue holder = {site, site->hold_stream};
    int sm_count = site->partition ? site->partition : self->base.traits.sm_count;
    unsigned blocks = (unsigned)(sm_count * (self->threads_per_sm / HOLD_THREADS));
    uint64_t nanoseconds = (uint64_t)ranks * HOLD_NS_PER_RANK;
    bool ok = cuda_hand_over(cuda_queue_of(self, 0), holder, error) &&
              cuda_launch_support(holder, KERNEL_HOLD, blocks, HOLD_THREADS,
                                  (void *[]){&self->release, &self->ticket, &nanoseconds}, error);
    CUdeviceptr held = self->release + offsetof(release_state, held);
    for (int rank = 0; ok && rank < ranks; rank++)
        ok = cuda_ok(cu.cuStreamWaitValue32(site->streams[rank], held, self->ticket,
                                            CU_STREAM_WAIT_VALUE_GEQ),
                     "ordering the ranks", error);
    return ok;
}
