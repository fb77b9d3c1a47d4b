/* A variant's dispatches are kept as steps, and replayed into the command buffer for each sample.
 */
#include <string.h>

#include "device/vulkan/context.h"

/* Past a limit the driver's behaviour is undefined, so nothing gets that far. */
static bool check_limits(const vulkan_device *self, const kg_dispatch *dispatch,
                         size_t binding_count, error_text *error) {
    const VkPhysicalDeviceLimits *limits = &self->physical.properties.properties.limits;
    const kg_device *traits = &self->base.traits;
    for (int i = 0; i < 3; i++)
        if (dispatch->groups[i] > limits->maxComputeWorkGroupCount[i])
            return FAIL(error, "%u groups in %c, and the device allows %u", dispatch->groups[i],
                        "xyz"[i], limits -> maxComputeWorkGroupCount[i]);
    if (binding_count > limits->maxPerStageDescriptorStorageBuffers)
        return FAIL(error, "%zu buffers, and the device allows %u", binding_count,
                    limits->maxPerStageDescriptorStorageBuffers);
    uint32_t size = dispatch->subgroup_size;
    if (size && (size < traits->subgroup_min || size > traits->subgroup_max || size & (size - 1)))
        return FAIL(error, "subgroups of %u, and the device has powers of two from %u to %u", size,
                    traits->subgroup_min, traits->subgroup_max);
    return true;
}

void steps_clear(vulkan_device *self) {
    self->steps.count = 0;
    self->push_words.count = 0;
}

const uint32_t *step_push_words(const vulkan_device *self, const step *recorded) {
    return recorded->push_word_count ? &self->push_words.items[recorded->first_push_word] : NULL;
}

bool vulkan_record(device *base, const kg_dispatch *dispatch, const device_span *bindings,
                   size_t binding_count, error_text *error) {
    vulkan_device *self = (vulkan_device *)base;
    step added = {.shader = dispatch->shader,
                  .first_push_word = self->push_words.count,
                  .push_word_count = (uint32_t)(dispatch->push_bytes / 4)};
    if (!check_limits(self, dispatch, binding_count, error))
        return false;
    added.pipeline = pipeline_find(self, dispatch, binding_count);
    for (int i = 0; i < 3; i++)
        added.groups[i] = dispatch->groups[i] ? dispatch->groups[i] : 1;
    for (size_t i = 0; i < binding_count; i++)
        added.buffers[i] = (VkDescriptorBufferInfo){((vulkan_memory *)bindings[i].memory)->buffer,
                                                    bindings[i].offset, bindings[i].bytes};
    for (size_t i = 0; i < added.push_word_count; i++)
        memcpy(LIST_ADD(&self->push_words), (const char *)dispatch->push + 4 * i, 4);
    *LIST_ADD(&self->steps) = added;
    return true;
}

void vulkan_barrier(device *base) {
    *LIST_ADD(&((vulkan_device *)base)->steps) = (step){.shader = NULL};
}

static bool bind_step(vulkan_device *self, VkDescriptorPool pool, step *bound, error_text *error) {
    if (!pipeline_make_ready(self, bound, error))
        return false;
    const pipeline *used = &self->pipelines.items[bound->pipeline];
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &used->set_layout};
    if (!vulkan_ok(vk.AllocateDescriptorSets(self->handle, &info, &bound->set), "binding", error))
        return false;
    VkWriteDescriptorSet writes[MOST_BINDINGS];
    for (uint32_t i = 0; i < used->key.binding_count; i++)
        writes[i] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstSet = bound->set,
                                           .dstBinding = i,
                                           .descriptorCount = 1,
                                           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .pBufferInfo = &bound->buffers[i]};
    vk.UpdateDescriptorSets(self->handle, used->key.binding_count, writes, 0, NULL);
    return true;
}

bool steps_bind(vulkan_device *self, VkDescriptorPool *pool, error_text *error) {
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}; /* a pool cannot be empty */
    FOR_EACH (own, self->steps)
        if (own->shader)
            size.descriptorCount += self->pipelines.items[own->pipeline].key.binding_count;
    VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = (uint32_t)self->steps.count + 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    bool ok = vulkan_ok(vk.CreateDescriptorPool(self->handle, &info, NULL, pool), "binding", error);
    for (size_t i = 0; ok && i < self->steps.count; i++)
        ok = !self->steps.items[i].shader || bind_step(self, *pool, &self->steps.items[i], error);
    return ok;
}

void steps_replay(vulkan_device *self, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        const step *next = &self->steps.items[i];
        if (!next->shader) {
            commands_barrier(self);
            continue;
        }
        const pipeline *used = &self->pipelines.items[next->pipeline];
        vk.CmdBindPipeline(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, used->handle);
        vk.CmdBindDescriptorSets(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, used->layout, 0, 1,
                                 &next->set, 0, NULL);
        if (next->push_word_count)
            vk.CmdPushConstants(self->commands, used->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                4 * next->push_word_count, step_push_words(self, next));
        vk.CmdDispatch(self->commands, next->groups[0], next->groups[1], next->groups[2]);
    }
}

bool steps_submit(vulkan_device *self, size_t begin, size_t end, error_text *error) {
    if (!commands_begin(self, error))
        return false;
    steps_replay(self, begin, end);
    return commands_submit(self, error);
}

bool steps_run(vulkan_device *self, error_text *error) {
    VkDescriptorPool pool = VK_NULL_HANDLE;
    bool ok = steps_bind(self, &pool, error) && steps_submit(self, 0, self->steps.count, error);
    vk.DestroyDescriptorPool(self->handle, pool, NULL);
    return ok;
}
