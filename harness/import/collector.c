#include "import/collector.h"

#include <stdarg.h>
#include <stdlib.h>

#include "codec/results.h"
#include "import/fold.h"
#include "import/value.h"

enum { MAX_REMARKS = 20 };

void collector_start_file(collector *found, const char *label) {
    found->label = label;
    found->marks.count = 0;
    found->has_outcome = false;
    found->has_broken_row = false;
    found->failure.text = NULL;
    found->cause = NULL;
    found->cause_rank = CAUSE_NONE;
    collector_start_run(found);
}

void collector_start_run(collector *found) {
    found->run++;
}

void collector_set_time(collector *found, const char *time) {
    run_context *context = &found->context;
    if (!time || context->time || map_has(context->unknown, "time"))
        return;
    context->time = value_utc_time(time);
    if (context->time)
        return;
    map_set_null(&context->unknown, "time");
    collector_note(found, CAUSE_NONE,
                   "the date '%s' is not as in 2025-04-24 11:57:09, and is left out", time);
}

line_mark *collector_mark(collector *found, size_t line) {
    while (found->marks.count <= line)
        *LIST_ADD(&found->marks) = (line_mark){0};
    return &found->marks.items[line];
}

void collector_take_line(collector *found, size_t line, line_use use) {
    line_mark *mark = collector_mark(found, line);
    if (mark->use < use)
        mark->use = (unsigned char)use;
}

PRINTF_LIKE(5, 0)
static void remark(collector *found, kept_texts *list, bool is_listed, cause_rank rank,
                   const char *format, va_list arguments) {
    text_buffer text = {0};
    text_add_formatted(&text, format, arguments);
    if (is_listed)
        KEPT_ADD(list, keep_format("%s: %s", found->label, text_view(&text)));
    if (rank > found->cause_rank) {
        found->cause = keep_text(text_view(&text));
        found->cause_rank = rank;
    }
    free(text.data);
}

void collector_note(collector *found, cause_rank rank, const char *format, ...) {
    bool is_listed = rank == CAUSE_FAILURE || found->note_count++ < MAX_REMARKS;
    va_list arguments;
    va_start(arguments, format);
    remark(found, &found->context.notes, is_listed, rank, format, arguments);
    va_end(arguments);
}

void collector_unread(collector *found, cause_rank rank, const char *format, ...) {
    bool is_listed = found->unread_count++ < MAX_REMARKS;
    va_list arguments;
    va_start(arguments, format);
    remark(found, &found->context.unread, is_listed, rank, format, arguments);
    va_end(arguments);
}

bool collector_leave_out(collector *found, const char *tool, const error_text *why) {
    collector_take_line(found, found->line, LINE_RESULT);
    collector_unread(found, CAUSE_UNREAD, "line %zu: %s; this row of %s is not read", found->line,
                     why->text, tool);
    return !found->devices.is_full;
}

typedef struct {
    collector *found;
    const char *tool;
    line_reader *read;
    void *state;
} line_walk;

static bool walk_line(void *state, char *line, size_t number, error_text *error) {
    const line_walk *walk = state;
    walk->found->line = number;
    if (collector_mark(walk->found, number)->use == LINE_SETTLED ||
        walk->read(walk->state, line, number, error))
        return true;
    walk->found->line = number;
    return collector_leave_out(walk->found, walk->tool, error);
}

bool collector_each_line(collector *found, const text_buffer *paste, const char *tool,
                         line_reader *read, void *state, error_text *error) {
    return paste_each_line(paste, walk_line, &(line_walk){found, tool, read, state}, error);
}

bool collector_use_device(collector *found, const device_facts *device, error_text *error) {
    return devices_enter(&found->devices, device, &found->device, error);
}

bool collector_add(collector *found, const tool_row *row, error_text *error) {
    kept_row kept = {.device = found->device, .run = found->run, .line = found->line};
    if (!row_keep(row, &kept, error))
        return false;
    *LIST_ADD(&found->rows) = kept;
    collector_take_line(found, found->line, LINE_RESULT);
    bool is_skipped = kept.given.status == CASE_SKIPPED;
    found->has_outcome |= !is_skipped;
    found->has_broken_row |= !is_skipped && kept.given.status != CASE_OK;
    if (is_skipped && !found->cause) {
        found->cause = keep_format("%s: %s", row->name, kept.given.reason);
        found->cause_rank = CAUSE_NOTE;
    }
    return true;
}

void collector_end_file(collector *found) {

    devices_give_ids(&found->devices);
    found->first_row = found->rows.count;
}

/* In the order of their first rows. */
static void add_cases(const collector *found, result_set *results) {
    string_index positions = {0};
    case_rows *groups = allocate(found->rows.count, sizeof *groups);
    FOR_EACH (row, found->rows) {
        char *key = row_key(row);
        size_t position = positions.count;
        if (!index_add(&positions, key, position))
            index_find(&positions, key, &position);
        *LIST_ADD(&groups[position]) = row;
        free(key);
    }
    for (size_t i = 0; i < positions.count; i++) {
        const device_info *device = &found->devices.known.items[groups[i].items[0]->device].info;
        result_case *entry = LIST_ADD(&results->cases);
        *entry = fold_rows(groups[i]);
        entry->backend = device->backend;
        entry->device = device->id;
        free(groups[i].items);
    }
    free(groups);
    index_free(&positions);
}

bool collector_close(collector *found, result_set *results, error_text *error) {
    *results = (result_set){.context = found->context};
    map_set(&results->unknown, "context", scalar_opaque("{}")); /* in case it says nothing */
    if (found->note_count > MAX_REMARKS)
        KEPT_ADD(&results->context.notes,
                 keep_format("and %zu more notes", found->note_count - MAX_REMARKS));
    if (found->unread_count > MAX_REMARKS)
        KEPT_ADD(&results->context.unread,
                 keep_format("and %zu more are not read", found->unread_count - MAX_REMARKS));
    FOR_EACH (known, found->devices.known)
        KEPT_ADD(&results->devices, known->info);
    add_cases(found, results);
    fold_settings(results);
    size_t faulty = 0;
    if (result_check(results, &faulty, error))
        return true;
    if (faulty < results->cases.count)
        error_prefix(error, "cases[%zu] (%.400s)", faulty, results->cases.items[faulty].id);
    result_free(results);
    return FAIL_IN(error, "as a result file");
}

void collector_free(collector *found) {
    free(found->rows.items);
    free(found->devices.known.items);
    free(found->marks.items);
    index_free(&found->google_runs);
}
