/* A driver takes up to a second to compile a shader, on one core, and a check meets hundreds. So
 * their launches are first recorded and not run, and what those need is compiled all together. */
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "device/vulkan/context.h"

static void note(vulkan_device *self, const pipeline *wanted) {
    if (!wanted->awaited_code.count)
        return;
    bool is_new = true;
    FOR_EACH (known, self->rehearsed)
        is_new &= memcmp(&known->key, &wanted->key, sizeof wanted->key) != 0;
    if (is_new)
        *LIST_ADD(&self->rehearsed) = *wanted;
    else
        free(wanted->awaited_code.items);
}

bool vulkan_rehearse(device *base, const device_work *work, error_text *error) {
    vulkan_device *self = (vulkan_device *)base;
    size_t kept = self->pipelines.count;
    steps_clear(self);
    self->is_rehearsing = true;
    bool ok = work->enqueue(work->context, error) &&
              (!base->provoked || vulkan_run_provoked(self, work, error));
    for (size_t i = 0; ok && i < self->steps.count; i++)
        ok =
            !self->steps.items[i].shader || pipeline_make_ready(self, &self->steps.items[i], error);
    self->is_rehearsing = false;
    steps_clear(self);
    FOR_EACH (own, self->pipelines) {
        note(self, own);
        own->awaited_code = (word_list){0};
    }
    self->pipelines.count = kept;
    return ok;
}

/* A failure is left for the launch itself to meet and report. */
static void compile_some(void *context, int64_t begin, int64_t end) {
    vulkan_device *self = context;
    for (pipeline *own = self->rehearsed.items + begin; own < self->rehearsed.items + end; own++) {
        kg_shader shader = {.code = own->awaited_code.items,
                            .bytes = own->awaited_code.count * sizeof(uint32_t)};
        error_text ignored;
        pipeline_create(self, &shader, own, &ignored);
        free(own->awaited_code.items);
        own->awaited_code = (word_list){0};
    }
}

void vulkan_compile_rehearsed(device *base) {
    vulkan_device *self = (vulkan_device *)base;
    parallel_for((int64_t)self->rehearsed.count, 1, compile_some, self);
    FOR_EACH (own, self->rehearsed) {
        size_t position;
        if (!own->handle)
            continue;
        if (pipeline_is_kept(self, &own->key, &position))
            pipeline_destroy(self, &self->pipelines.items[position]);
        else
            LIST_ADD(&self->pipelines);
        self->pipelines.items[position] = *own;
    }
    self->rehearsed.count = 0;
}
