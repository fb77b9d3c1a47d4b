/* Describes a variant's dispatches. They are recorded and never run, so this serves a shader that
 * hangs the device too. */
#include <stdlib.h>

#include "device/code_digest.h"
#include "device/dump.h"
#include "device/vulkan/context.h"
#include "device/vulkan/executables.h"
#include "device/vulkan/spirv.h"

static kept_numbers keep_words(const uint32_t *words, size_t count) {
    number_list numbers = {0};
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(&numbers) = words[i];
    kept_numbers kept;
    KEPT_COPY(&kept, numbers);
    free(numbers.items);
    return kept;
}

static void describe_shader(const step *recorded, const pipeline_key *key, launch_info *launch) {
    shader_shape shape = spirv_shape(recorded->shader, key->constants, NULL, key->constant_count);
    const int64_t *block = shape.block;
    if (block[0] > 0 && block[1] > 0 && block[2] > 0)
        launch->block =
            keep_words((uint32_t[]){(uint32_t)block[0], (uint32_t)block[1], (uint32_t)block[2]}, 3);
    if (shape.shared_bytes >= 0)
        launch->shared_bytes = some_number((double)shape.shared_bytes);
    launch->subgroup_size = (int)key->subgroup_size;
}

/* From a copy of the pipeline: capturing can bypass the driver's cache, and so is kept out of the
 * pipeline that every trial makes. A check meets too many pipelines to compile each again. */
static bool describe_executable(vulkan_device *self, const step *recorded, const char *directory,
                                size_t number, launch_info *launch, error_text *error) {
    if (!self->physical.executable_features.pipelineExecutableInfo ||
        (!directory && text_equal(self->base.timer, TIMER_NONE)))
        return true;
    pipeline copy = {.key = self->pipelines.items[recorded->pipeline].key,
                     .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR};
    if (directory)
        copy.flags |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    PFN_vkGetDeviceProcAddr find =
        (PFN_vkGetDeviceProcAddr)vk.GetInstanceProcAddr(self->instance, "vkGetDeviceProcAddr");
    bool ok = pipeline_create(self, recorded->shader, &copy, error) &&
              executable_read((compiled_pipeline){find, self->handle, copy.handle}, directory,
                              number, launch, error);
    pipeline_destroy(self, &copy);
    return ok;
}

/* What all dispatches of a pipeline share is found once, and kept with it. */
static bool describe_pipeline(vulkan_device *self, const step *recorded, const char *directory,
                              size_t number, error_text *error) {
    pipeline *used = &self->pipelines.items[recorded->pipeline];
    launch_info *launch = &used->description;
    if (launch->name && (!directory || launch->files.items))
        return true;
    const kg_shader *shader = recorded->shader;
    *launch = (launch_info){.name = keep_text(shader->name)};
    describe_shader(recorded, &used->key, launch);
    return (!directory ||
            dump_file(directory, launch, number, "spv", shader->code, shader->bytes, error)) &&
           describe_executable(self, recorded, directory, number, launch, error);
}

static void describe_arguments(const vulkan_device *self, const step *recorded,
                               launch_info *launch) {
    const pipeline_key *key = &self->pipelines.items[recorded->pipeline].key;
    launch->constants = keep_words(key->constants, key->constant_count);
    launch->push = keep_words(step_push_words(self, recorded), recorded->push_word_count);
    for (uint32_t i = 0; i < key->binding_count; i++)
        KEPT_ADD(&launch->binding_bytes, (double)recorded->buffers[i].range);
}

static void add_to_digest(const vulkan_device *self, const step *recorded, uint64_t *code) {
    if (!recorded->shader) {
        code_digest_add(code, "barrier", strlen("barrier"));
        return;
    }
    const pipeline_key *key = &self->pipelines.items[recorded->pipeline].key;
    code_digest_add(code, recorded->shader->code, recorded->shader->bytes);
    code_digest_add(code, key->constants, key->constant_count * sizeof *key->constants);
    code_digest_add(code, &key->subgroup_size, sizeof key->subgroup_size);
    code_digest_add(code, recorded->groups, sizeof recorded->groups);
    code_digest_add(code, step_push_words(self, recorded),
                    recorded->push_word_count * sizeof(uint32_t));
}

bool vulkan_inspect(device *base, const device_work *work, const inspection *asked,
                    error_text *error) {
    vulkan_device *self = (vulkan_device *)base;
    steps_clear(self);
    if (!work->enqueue(work->context, error))
        return false;
    for (size_t i = 0, number = 0; i < self->steps.count; i++) {
        const step *recorded = &self->steps.items[i];
        add_to_digest(self, recorded, asked->code);
        if (!recorded->shader)
            continue;
        if (!describe_pipeline(self, recorded, asked->directory, ++number, error))
            return false;
        const pipeline *used = &self->pipelines.items[recorded->pipeline];
        launch_info launch = used->description;
        launch.grid = keep_words(recorded->groups, 3);
        launch.after_barrier = some_flag(i > 0 && !recorded[-1].shader);
        if (asked->directory || text_equal(base->timer, TIMER_NONE))
            describe_arguments(self, recorded, &launch);
        *LIST_ADD(asked->launches) = launch;
    }
    return true;
}
