/* Google Benchmark's records as cases. Repetitions share a process, so they fold into one time. */
#include "import/google_benchmark.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/value.h"

typedef struct {
    collector *found;
    google_records rows;
    string_list origins;    /* of each row */
    string_index positions; /* of the first row of each origin and name */
    string_index scattered; /* the names whose rows lie far apart */
    const char *origin;     /* of the row that is being read */
} benchmark_file;

/* `row` may be null. */
static double number_at(const scalar_map *row, const char *key, double absent) {
    return row ? value_finite_or(map_get(*row, key), absent) : absent;
}

/* Null if the file has no row of that name and the current origin. */
static const scalar_map *row_named(const benchmark_file *file, const char *stem,
                                   const char *suffix) {
    char *key = text_format("%s %s%s", file->origin, stem, suffix);
    size_t position = 0;
    bool is_there = index_find(&file->positions, key, &position);
    free(key);
    return is_there ? &file->rows.items[position] : NULL;
}

/* How many rows before this one had the same `key`, which is taken over. */
static size_t count_earlier(string_index *seen, number_list *counts, char *key) {
    size_t position = 0;
    if (!counts->count || !index_find(seen, key, &position)) {
        position = counts->count;
        index_add(seen, key, position);
        *LIST_ADD(counts) = 0;
    }
    free(key);
    return (size_t)counts->items[position]++;
}

/* Two benchmarks may have one name. New files number their families. In older ones a repetition's
 * index, or a statistic, comes a second time. */
static void find_origins(benchmark_file *file) {
    string_index seen = {0};
    number_list counts = {0};
    for (size_t i = 0; i < file->rows.count; i++) {
        const scalar_map *row = &file->rows.items[i];
        const char *name = map_text(*row, "name", "");
        double family = number_at(row, "family_index", 0);
        double instance = number_at(row, "per_family_instance_index", 0);
        size_t earlier = 0;
        if (map_has(*row, "repetition_index") || map_has(*row, "aggregate_name"))
            earlier = count_earlier(&seen, &counts,
                                    text_format("%g %g %g %s", family, instance,
                                                number_at(row, "repetition_index", -1), name));
        *LIST_ADD(&file->origins) = text_format("%09.0f.%09.0f.%09zu", family, instance, earlier);
        char *key = text_format("%s %s", file->origins.items[i], name);
        index_add(&file->positions, key, i);
        free(key);
    }
    free(counts.items);
    index_free(&seen);
}

/* The oldest files have no index, but statistics wherever they have repetitions. Without either,
 * rows far apart are taken for different benchmarks. */
static bool are_repetitions(const benchmark_file *file, const scalar_map *row, const char *name) {
    return map_has(*row, "repetition_index") || row_named(file, name, "_mean") ||
           !index_find(&file->scattered, name, NULL);
}

static void find_scattered(benchmark_file *file) {
    static const double widest_repetitions = 2;
    for (size_t i = 0; i < file->rows.count; i++) {
        const char *name = map_text(file->rows.items[i], "name", "");
        file->origin = file->origins.items[i];
        double first = number_at(row_named(file, name, ""), "real_time", 0);
        double own = number_at(&file->rows.items[i], "real_time", 0);
        if (first > 0 && own > 0 && fmax(first, own) > widest_repetitions * fmin(first, own))
            index_add(&file->scattered, name, 0);
    }
}

/* The benchmark that a row is a statistic of; null for a measurement. Old
 * files have only the suffix, which a benchmark of a mean has too, but not with a deviation beside
 * it. */
static const char *aggregate_of(const benchmark_file *file, const scalar_map *row,
                                const char *name) {
    static const char *const suffixes[] = {"_mean", "_median", "_stddev", "_cv", NULL};
    const char *type = map_text(*row, "run_type", NULL);
    const char *suffix = strrchr(name, '_');
    if (!suffix || (type ? !text_equal(type, "aggregate") : text_index(suffixes, suffix) < 0))
        return NULL;
    const char *stem = keep_text_of(name, (size_t)(suffix - name));
    if (!type && !(row_named(file, stem, "_mean") && row_named(file, stem, "_stddev")))
        return NULL;
    const char *run_name = map_text(*row, "run_name", stem);
    return keep_trimmed(run_name, strlen(run_name));
}

static bool add_row(const benchmark_file *file, const scalar_map *given, const char *name,
                    tool_spread spread, error_text *error) {
    tool_row row = {.tool = "google-benchmark",
                    .name = name,
                    .problem = "google-benchmark",
                    .variant = name,
                    .origin = file->origin,
                    .is_repetition = are_repetitions(file, given, name),
                    .unit = map_text(*given, "time_unit", "ns"),
                    .spread = spread};
    if (number_at(given, "error_occurred", 0) != 0) {
        row.status = CASE_CRASHED;
        row.reason = map_text(*given, "error_message", "an error occurred");
    } else if (number_at(given, "skipped", 0) != 0) {
        row.status = CASE_SKIPPED;
        row.reason = map_text(*given, "skip_message", "it was skipped");
    } else if (!value_number(map_get(*given, "real_time"), &row.value, error)) {
        return FAIL_IN(error, "\"real_time\"");
    }
    return collector_add(file->found, &row, error);
}

/* Statistics stand in only where the file lacks the repetitions themselves. */
static bool read_aggregate(const benchmark_file *file, const scalar_map *row, const char *name,
                           const char *stem, error_text *error) {
    if (row_named(file, stem, ""))
        return true;
    const char *suffix = row_named(file, stem, "_mean") ? "_mean" : "_median";
    if (!row_named(file, stem, suffix))
        collector_unread(file->found, CAUSE_UNREAD, "line %zu: %s has no mean or median beside it",
                         file->found->line, name);
    if (!text_equal(after_start(name, stem), suffix))
        return true;
    double deviation = number_at(row_named(file, stem, "_stddev"), "real_time", NAN);
    tool_spread spread = spread_of(deviation, number_at(row, "repetitions", 0));
    return add_row(file, row, stem, spread, error);
}

static bool read_row(const benchmark_file *file, const scalar_map *row, error_text *error) {
    const char *name = map_text(*row, "name", NULL);
    if (!name)
        return FAIL(error, "\"name\" must be a string");
    if (map_has(*row, "big_o") || map_has(*row, "rms")) {
        collector_note(file->found, CAUSE_NOTE, "%s is a fit of complexity, and has no time", name);
        return true;
    }
    const char *stem = aggregate_of(file, row, name);
    return stem ? read_aggregate(file, row, name, stem, error)
                : add_row(file, row, name, (tool_spread){0}, error);
}

/* With --benchmark_out a run writes JSON and prints a table too, with three digits or all whole
 * ones. Taken for two runs, they would agree far too well. */
static bool is_echo(collector *found, google_records records) {
    text_buffer printed = {0};
    FOR_EACH (row, records) {
        double time = number_at(row, "real_time", 0);
        double scale = time < 1 ? 1000 : time < 10 ? 100 : time < 100 ? 10 : 1;
        const char *name = map_text(*row, "name", "");
        if (!map_has(*row, "big_o") && !map_has(*row, "rms") && !text_ends_with(name, "_cv"))
            text_add(&printed, "%s %.9g\n", name, rint(time * scale) / scale);
    }
    size_t is_table = records.count && map_has(*records.items, "line");
    bool was_read = printed.length &&
                    index_find_or_add(&found->google_runs, printed.data, is_table) != is_table;
    free(printed.data);
    return was_read;
}

bool google_add_records(collector *found, google_records records, error_text *error) {
    if (is_echo(found, records)) {
        found->has_outcome = true;
        records.count = 0;
    }
    benchmark_file file = {.found = found, .rows = records};
    find_origins(&file);
    find_scattered(&file);
    bool ok = collector_use_device(found, &(device_facts){0}, error);
    for (size_t i = 0; ok && i < records.count; i++) {
        file.origin = file.origins.items[i];
        found->line = (size_t)map_number(records.items[i], "line", (double)found->line);
        if (read_row(&file, &records.items[i], error))
            continue;
        if (!map_has(records.items[i], "line"))
            error_prefix(error, "benchmarks[%zu]", i);
        ok = collector_leave_out(found, "Google Benchmark", error);
    }
    index_free(&file.scattered);
    index_free(&file.positions);
    string_list_free(&file.origins);
    free(records.items);
    return ok;
}
