/* Opens and closes Vulkan devices. */
#include <stdlib.h>

#include "device/vulkan/context.h"

#include "count_loops.spv.h"

static bool enumerate(device_list *all, error_text *error) {
    VkInstance instance = VK_NULL_HANDLE;
    if (!vulkan_load(&instance, error))
        return false;
    physical_device physical;
    int count = 0;
    for (; physical_inspect(instance, count, &physical); count++) {
        device found = {0};
        physical_describe(&physical, count, &found);
        KEPT_ADD(all, found.info);
    }
    vk.DestroyInstance(instance, NULL);
    if (count > 0)
        return true;
    error_set(error, "no driver has a device with Vulkan 1.2 and a compute queue");
    return vulkan_advise(error);
}

static bool create_device(vulkan_device *self, error_text *error) {
    const physical_device *physical = &self->physical;
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = physical->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &physical->features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = physical->extension_count,
                               .ppEnabledExtensionNames = physical->extensions};
    if (!vulkan_ok(vk.CreateDevice(physical->handle, &info, NULL, &self->handle), "opening it",
                   error))
        return false;
    vk.GetDeviceQueue(self->handle, physical->queue_family, 0, &self->queue);
    return commands_create(self, error);
}

typedef struct {
    device *base;
    device_span counter;
} loop_probe;

static bool enqueue_loop_probe(void *context, error_text *error) {
    loop_probe *probe = context;
    kg_dispatch dispatch = {.shader = &count_loops_shader};
    return vulkan_record(probe->base, &dispatch, &probe->counter, 1, error);
}

/* Some versions of lavapipe end a shader's loops early and report success. Nothing that the driver
 * says tells which, so this tries it. */
static bool find_loop_limit(device *base, error_text *error) {
    enum { GOAL = 100000 };
    uint32_t counter[2] = {GOAL, 0};
    loop_probe probe = {base, {vulkan_allocate(base, 0, sizeof counter, error), 0, sizeof counter}};
    if (!probe.counter.memory)
        return false;
    bool ok = vulkan_upload(base, probe.counter, counter, error) &&
              vulkan_run(base, &(device_work){enqueue_loop_probe, &probe, .ranks = 1}, error) &&
              vulkan_download(base, probe.counter, counter, error);
    vulkan_release(base, probe.counter.memory);
    base->traits.loop_limit = counter[1] < GOAL ? counter[1] : 0;
    return ok;
}

static void close_device(device *base) {
    vulkan_device *self = (vulkan_device *)base;
    if (self->handle) {
        pipelines_destroy(self);
        if (self->staging)
            vulkan_release(base, &self->staging->base);
        if (self->evict_buffer)
            vulkan_release(base, self->evict_buffer);
        if (self->provoker.watches)
            vulkan_release(base, self->provoker.watches);
        if (self->provoker.shadow)
            vulkan_release(base, self->provoker.shadow);
        vk.DestroyCommandPool(self->handle, self->command_pool, NULL);
        vk.DestroyDevice(self->handle, NULL);
    }
    if (self->instance)
        vk.DestroyInstance(self->instance, NULL);
    free(self->steps.items);
    free(self->push_words.items);
    free(self);
}

/* From here on the device passes for one that has this size alone. */
static bool narrow_subgroups(vulkan_device *self, uint32_t size, error_text *error) {
    kg_device *traits = &self->base.traits;
    if (size < traits->subgroup_min || size > traits->subgroup_max || size & (size - 1))
        return FAIL(error, "it has no subgroups of %u", size);
    if (traits->subgroup_min < traits->subgroup_max) {
        self->subgroup_size = size;
        if (traits->max_group_threads > size * traits->max_group_subgroups)
            traits->max_group_threads = size * traits->max_group_subgroups;
    }
    traits->subgroup_size = traits->subgroup_min = traits->subgroup_max = size;
    return true;
}

static bool start(vulkan_device *self, int index, uint32_t subgroup_size, error_text *error) {
    if (subgroup_size) { /* lavapipe has one size at a time; no other driver reads this */
        char *bits = text_format("%u", 32 * subgroup_size);
        setenv("LP_NATIVE_VECTOR_WIDTH", bits, true);
        free(bits);
    }
    if (!vulkan_load(&self->instance, error))
        return false;
    if (!physical_inspect(self->instance, index, &self->physical))
        return FAIL(error, "there is no such device");
    physical_describe(&self->physical, index, &self->base);
    return (!subgroup_size || narrow_subgroups(self, subgroup_size, error)) &&
           create_device(self, error) &&
           (!physical_is_cpu(&self->physical) || find_loop_limit(&self->base, error));
}

static device *open_device(int index, device_options options, error_text *error) {
    vulkan_device *self = allocate(1, sizeof *self);
    self->base.backend = &vulkan_backend;
    if (start(self, index, options.subgroup_size, error) &&
        vulkan_choose_timer(self, options.timer, error)) {
        vulkan_offer_provocations(self, options.provocations);
        return &self->base;
    }
    device_close(&self->base);
    return NULL;
}

const backend vulkan_backend = {
    .name = "vulkan",
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .provoke = vulkan_provoke,
    .was_refused = vulkan_was_refused,
    .allocate = vulkan_allocate,
    .release = vulkan_release,
    .upload = vulkan_upload,
    .download = vulkan_download,
    .fill = vulkan_fill,
    .digest = vulkan_digest,
    .run = vulkan_run,
    .sample = vulkan_sample,
    .spin = vulkan_spin,
    .inspect = vulkan_inspect,
    .rehearse = vulkan_rehearse,
    .compile_rehearsed = vulkan_compile_rehearsed,
    .record = vulkan_record,
    .barrier = vulkan_barrier,
};
