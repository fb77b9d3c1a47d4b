/* A back end for tests, whose memory is the host's and whose clock is pretended.
 *
 * $KERNGATE_SCRIPTED_DEVICES is a JSON array of devices; without it there are none. Each entry's
 * members replace those of the description, and `dead_when` names a file whose existence makes the
 * device lose what is written to it. One with `partitions` grants even counts, and those with the
 * same `link` are peers. A variant's stream is a pointer to a double, to which it adds
 * the nanoseconds that its launch is to take. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "device/device.h"

typedef struct {
    device base;
    double elapsed_ns;
} scripted_device;

static const kg_device traits = {.name = "Scripted device",
                                 .sm_count = 4,
                                 .subgroup_size = 1,
                                 .subgroup_min = 1,
                                 .subgroup_max = 1};

static bool are_linked(const cJSON *descriptions, int first, int second) {
    return cJSON_Compare(json_get(cJSON_GetArrayItem(descriptions, first), "link"),
                         json_get(cJSON_GetArrayItem(descriptions, second), "link"), true);
}

static bool enumerate(cJSON *descriptions, error_text *error) {
    const char *text = getenv("KERNGATE_SCRIPTED_DEVICES");
    cJSON *script = json_parse(text ? text : "[]", error);
    if (!script)
        return FAIL_IN(error, "KERNGATE_SCRIPTED_DEVICES");
    int index = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, script) {
        cJSON *description = device_describe(&scripted_backend, index, "gpu", &traits, 1U << 30);
        device_describe_uuid(description, (const uint8_t[16]){[15] = (uint8_t)index++});
        json_set_string(description, "driver", "1");
        json_set_all(description, cJSON_IsObject(entry) ? entry : NULL);
        cJSON_AddItemToArray(descriptions, description);
    }
    cJSON_Delete(script);
    device_describe_peers(descriptions, are_linked);
    return true;
}

static device *open_device(int index, device_options options, error_text *error) {
    cJSON *descriptions = cJSON_CreateArray();
    cJSON *description =
        enumerate(descriptions, error) ? cJSON_DetachItemFromArray(descriptions, index) : NULL;
    cJSON_Delete(descriptions);
    if (!description) {
        error_set(error, "there is no such device");
        return NULL;
    }
    size_t memory_bytes = (size_t)json_number(description, "memory_bytes", 0);
    scripted_device *self = allocate(1, sizeof *self);
    self->base = (device){.backend = &scripted_backend,
                          .description = description,
                          .traits = traits,
                          .memory_bytes = memory_bytes,
                          .max_buffer_bytes = memory_bytes,
                          .timer = text_equal(options.timer, "none") ? "none" : "scripted"};
    self->base.traits.sm_count = (int)json_number(description, "sm_count", 0);
    if (options.subgroup_size)
        self->base.traits.subgroup_size = options.subgroup_size;
    return &self->base;
}

static void close_device(device *base) {
    free(base);
}

static bool arrange(device *base, device_layout layout, error_text *error) {
    return layout.partition % 2 == 0 ||
           FAIL(error, "%s would grant %d", base->traits.name, layout.partition + 1);
}

static device_memory *allocate_memory(device *base, int rank, size_t bytes, error_text *error) {
    (void)base, (void)rank;
    char *address = aligned_alloc(256, (bytes + 255) / 256 * 256);
    if (!address) {
        error_set(error, "out of memory");
        return NULL;
    }
    device_memory *memory = allocate(1, sizeof *memory);
    *memory = (device_memory){address, bytes};
    return memory;
}

static void release(device *base, device_memory *memory) {
    (void)base;
    free(memory->address);
    free(memory);
}

static bool upload(device *base, device_span to, const void *from, error_text *error) {
    (void)base, (void)error;
    memcpy(to.memory->address + to.offset, from, to.bytes);
    return true;
}

static bool download(device *base, device_span from, void *to, error_text *error) {
    (void)base, (void)error;
    memcpy(to, from.memory->address + from.offset, from.bytes);
    return true;
}

static bool fill(device *base, device_span to, uint32_t pattern, error_text *error) {
    (void)error;
    if (file_exists(json_string(base->description, "dead_when", "")))
        pattern = 0;
    for (size_t at = 0; at < to.bytes; at += sizeof pattern)
        memcpy(to.memory->address + to.offset + at, &pattern, sizeof pattern);
    return true;
}

static bool digest_spans(device *base, const device_span *spans, size_t count, uint64_t *digest,
                         error_text *error) {
    (void)base, (void)error;
    *digest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *words = (const uint32_t *)(spans[i].memory->address + spans[i].offset);
        for (size_t at = 0; at < spans[i].bytes / 4; at++)
            *digest += random_at((uint64_t)i << 32 | words[at], at);
    }
    return true;
}

static bool run(device *base, const device_work *work, error_text *error) {
    ((scripted_device *)base)->elapsed_ns = 0;
    return work->enqueue(work->context, error);
}

static bool sample(device *base, const device_work *work, sampling *method, size_t count,
                   double *nanoseconds, error_text *error) {
    for (size_t i = 0; i < count; i++) {
        if (!run(base, work, error))
            return false;
        nanoseconds[i] = ((scripted_device *)base)->elapsed_ns + 2.0 * method->planted_steps;
    }
    return true;
}

static void *stream(device *base, int rank) {
    (void)rank;
    return &((scripted_device *)base)->elapsed_ns;
}

const backend scripted_backend = {
    .name = "scripted",
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .arrange = arrange,
    .allocate = allocate_memory,
    .release = release,
    .upload = upload,
    .download = download,
    .fill = fill,
    .digest = digest_spans,
    .run = run,
    .sample = sample,
    .stream = stream,
};
