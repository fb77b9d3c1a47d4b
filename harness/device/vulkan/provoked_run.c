/* Runs a variant's steps with their shaders rewritten, and reads what those report. Under delays
 * the dispatches between two barriers, a stretch, run one at a time and in either order. */
#include <stdlib.h>

#include "base/random.h"
#include "device/vulkan/context.h"
#include "device/vulkan/watch_report.h"

/* A multiple of what any device asks of a binding's offset. */
enum { WATCH_STRIDE = 512 };
/* Races show at the start of a large grid or buffer as well as anywhere. */
enum { MOST_WATCHED_GROUPS = 4096, MOST_WATCHED_WORDS = 1 << 20, MOST_SHADOW_WORDS = 1 << 24 };

typedef union {
    dispatch_watch watch;
    char padding[WATCH_STRIDE];
} watch_slot;
_Static_assert(sizeof(watch_slot) == WATCH_STRIDE, "a dispatch_watch has outgrown its slot");

typedef struct {
    vulkan_device *device;
    const device_work *work;
    step_list recorded;
    LIST(watch_slot) slots;            /* one for each dispatch, as they will run */
    LIST(watched_dispatch) dispatches; /* the same */
    watched_binding *buffers;          /* one for each of the work's */
    dispatch_watch next;               /* what the next dispatch starts from */
    uint32_t shadow_words;
} provoked_run;

/* For each of the work's buffers. */
enum { IS_READ = 1, IS_WRITTEN = 2 };

typedef struct {
    size_t begin; /* among the recorded steps */
    size_t end;
    uint8_t *uses;
    bool may_wait;
} stretch;

static void refuse(vulkan_device *self, provocation which, const step *recorded, const char *gap) {
    if (gap && provokes(self->base.provoked, which))
        self->provoker.refusals[which] = keep_format("shader %s %s", recorded->shader->name, gap);
}

/* The first launch has everything backwards, and every third has it as it came. Between them, any
 * two subgroups, groups or dispatches meet in both orders. */
static void choose_order(provoked_run *run) {
    provoker *own = &run->device->provoker;
    uint64_t draw = random_at(own->seed, own->delayed_launches);
    uint32_t turn = own->delayed_launches % 3;
    own->delayed_launches += run->work->is_launch;
    run->next.seed = (uint32_t)draw;
    run->next.shift = turn == 1 ? (uint32_t)(draw >> 33) : 0;
    run->next.reverses = turn == 1 ? draw >> 32 & 1 : turn == 0;
    if (physical_is_cpu(&run->device->physical))
        run->next.moved_subgroup_size = run->device->base.traits.subgroup_size;
}

/* Its place among the work's buffers, or their count. */
static size_t buffer_under(const device_work *work, VkDescriptorBufferInfo binding) {
    size_t place = 0;
    while (place < work->buffer_count &&
           ((const vulkan_memory *)work->buffers[place].memory)->buffer != binding.buffer)
        place++;
    return place;
}

static const pipeline *pipeline_of(const provoked_run *run, const step *recorded) {
    return &run->device->pipelines.items[recorded->pipeline];
}

/* The caller frees its `uses`. */
static stretch stretch_from(const provoked_run *run, size_t begin) {
    stretch found = {begin, begin, .uses = allocate(run->work->buffer_count + 1, 1)};
    for (; found.end < run->recorded.count && run->recorded.items[found.end].shader; found.end++) {
        const step *recorded = &run->recorded.items[found.end];
        const pipeline *used = pipeline_of(run, recorded);
        found.may_wait |= used->uses.may_wait;
        for (uint32_t i = 0; i < used->key.binding_count; i++)
            found.uses[buffer_under(run->work, recorded->buffers[i])] |=
                (used->uses.read >> i & 1 ? IS_READ : 0) |
                (used->uses.written >> i & 1 ? IS_WRITTEN : 0);
    }
    return found;
}

static uint32_t least(uint64_t a, uint32_t b) {
    return a < b ? (uint32_t)a : b;
}

static void give_shadow(provoked_run *run, watched_binding *buffer) {
    if (buffer->shadow)
        return;
    buffer->shadow = run->shadow_words;
    buffer->shadowed_words = least(least(buffer->limit / 4, MOST_WATCHED_WORDS),
                                   (MOST_SHADOW_WORDS - run->shadow_words) / 2);
    run->shadow_words += 2 * buffer->shadowed_words;
}

/* A binding starts where its buffer does. Its last word may be read whole, as a shader with no
 * narrow types must. Gives the bindings on which there can be a race. */
static uint32_t describe_bindings(provoked_run *run, const stretch *around, const step *recorded,
                                  dispatch_watch *watch) {
    const pipeline *used = pipeline_of(run, recorded);
    uint32_t contested = 0;
    for (uint32_t i = 0; i < used->key.binding_count; i++) {
        size_t place = buffer_under(run->work, recorded->buffers[i]);
        if (place == run->work->buffer_count) {
            watch->bindings[i].limit = least(recorded->buffers[i].range, UINT32_MAX);
            continue;
        }
        watched_binding *buffer = &run->buffers[place];
        buffer->limit = least((run->work->buffers[place].bytes + 3) / 4 * 4, UINT32_MAX);
        if (provokes(run->device->base.provoked, PROVOKE_DELAYS) && !around->may_wait &&
            around->uses[place] == (IS_READ | IS_WRITTEN)) {
            contested |= 1U << i;
            give_shadow(run, buffer);
        }
        watch->bindings[i] = *buffer;
    }
    return contested & (used->uses.read | used->uses.written);
}

static rewrite_options options_for(const vulkan_device *self, uint32_t watched_bindings) {
    provocation_set set = self->base.provoked;
    return (rewrite_options){watched_bindings, .checks_bounds = set & UNMAPPED_PROVOCATIONS,
                             .poisons = provokes(set, PROVOKE_SHARED_POISON),
                             .reorders = provokes(set, PROVOKE_DELAYS),
                             .is_for_gpu = !physical_is_cpu(&self->physical)};
}

/* Adds it to the device's steps, without the two last bindings, whose sizes are not yet known. */
static void add_dispatch(provoked_run *run, const stretch *around, size_t position) {
    vulkan_device *self = run->device;
    step added = run->recorded.items[position];
    dispatch_watch watch = run->next;
    memcpy(watch.groups, added.groups, sizeof watch.groups);
    uint64_t groups =
        (uint64_t)least((uint64_t)added.groups[0] * added.groups[1], UINT32_MAX) * added.groups[2];
    watch.serial_count =
        least(least(groups, MOST_WATCHED_GROUPS), SERIAL_COUNT - watch.first_serial);
    watch.moves_groups = !around->may_wait;
    watch.stamps_reads =
        around->end - around->begin > 1 && !pipeline_of(run, &added)->uses.has_atomics;
    run->next.first_serial += watch.serial_count;
    if (pipeline_of(run, &added)->uses.may_wait)
        refuse(self, PROVOKE_DELAYS, &added,
               "may wait for other groups, so only its subgroups were reordered");

    size_t rewritten = pipeline_find_rewritten(
        self, &added, options_for(self, describe_bindings(run, around, &added, &watch)));
    const pipeline *made = &self->pipelines.items[rewritten];
    refuse(self, PROVOKE_UNMAPPED_END, &added, made->gaps.bounds);
    refuse(self, PROVOKE_UNMAPPED_START, &added, made->gaps.bounds);
    refuse(self, PROVOKE_SHARED_POISON, &added, made->gaps.poison);
    refuse(self, PROVOKE_DELAYS, &added, made->gaps.races);
    added.pipeline = pipeline_is_made(made) ? rewritten : added.pipeline;
    *LIST_ADD(&self->steps) = added;
    LIST_ADD(&run->slots)->watch = watch;
    *LIST_ADD(&run->dispatches) =
        (watched_dispatch){added.shader->name, position, watch.first_serial, watch.serial_count};
}

static void add_stretch(provoked_run *run, const stretch *own) {
    bool reorders = provokes(run->device->base.provoked, PROVOKE_DELAYS) && !own->may_wait;
    run->next.barrier_serial = run->next.first_serial;
    for (size_t i = 0; i < own->end - own->begin; i++) {
        add_dispatch(run, own, reorders && run->next.reverses ? own->end - 1 - i : own->begin + i);
        if (reorders || own->begin + i + 1 == own->end)
            vulkan_barrier(&run->device->base);
    }
}

static bool reserve(device *base, device_memory **memory, size_t bytes, error_text *error) {
    if (*memory && (*memory)->bytes >= bytes)
        return true;
    if (*memory)
        vulkan_release(base, *memory);
    *memory = vulkan_allocate(base, 0, bytes, error);
    return *memory != NULL;
}

static void bind_watches(provoked_run *run) {
    const provoker *own = &run->device->provoker;
    size_t offset = 0;
    FOR_EACH (added, run->device->steps) {
        if (!added->shader)
            continue;
        const pipeline_key *key = &pipeline_of(run, added)->key;
        if (key->rewrite.checks_bounds || key->rewrite.poisons || key->rewrite.reorders) {
            VkDescriptorBufferInfo *last = &added->buffers[key->binding_count - WATCH_BINDINGS];
            last[0] = (VkDescriptorBufferInfo){((vulkan_memory *)own->watches)->buffer, offset,
                                               WATCH_STRIDE};
            last[1] = (VkDescriptorBufferInfo){((vulkan_memory *)own->shadow)->buffer, 0,
                                               own->shadow->bytes};
        }
        offset += WATCH_STRIDE;
    }
}

static bool run_watched(provoked_run *run, error_text *error) {
    device *base = &run->device->base;
    provoker *own = &run->device->provoker;
    size_t watch_bytes = run->slots.count * WATCH_STRIDE;
    size_t shadow_bytes = run->shadow_words * sizeof(uint32_t);
    if (!reserve(base, &own->watches, watch_bytes, error) ||
        !reserve(base, &own->shadow, shadow_bytes, error))
        return false;
    bind_watches(run);
    device_span watches = {own->watches, 0, watch_bytes};
    bool ok = vulkan_upload(base, watches, run->slots.items, error) &&
              (!provokes(base->provoked, PROVOKE_DELAYS) ||
               vulkan_fill(base, (device_span){own->shadow, 0, shadow_bytes}, 0, error)) &&
              steps_run(run->device, error) &&
              vulkan_download(base, watches, run->slots.items, error);
    for (size_t i = 0; ok && i < run->slots.count; i++)
        ok = watch_is_clear(&run->slots.items[i].watch, run->dispatches.items, i, error);
    return ok;
}

bool vulkan_run_provoked(vulkan_device *self, const device_work *work, error_text *error) {
    provoked_run run = {self,
                        work,
                        self->steps,
                        .buffers = allocate(work->buffer_count, sizeof(watched_binding)),
                        .next.first_serial = 1,
                        .shadow_words = SHADOW_BUFFERS};
    self->steps = (step_list){0};
    if (provokes(self->base.provoked, PROVOKE_DELAYS))
        choose_order(&run);
    for (size_t begin = 0; begin < run.recorded.count;) {
        stretch next = stretch_from(&run, begin);
        add_stretch(&run, &next);
        free(next.uses);
        begin = next.end + 1;
    }
    bool ok = !run.slots.count || self->is_rehearsing || run_watched(&run, error);
    free(run.recorded.items);
    free(run.slots.items);
    free(run.dispatches.items);
    free(run.buffers);
    return ok;
}
