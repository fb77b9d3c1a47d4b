/* Triton's perf_report, as pandas prints it and as CSV. The first columns are its axes, and each
 * other one is a line of the plot, which becomes a variant. */
#include <stdlib.h>
#include <string.h>

#include "import/cells.h"
#include "import/tables.h"

/* Where the label starts in `Ours (GB/s)` or `Ours (Time (ms))`; or null. */
static const char *label_of(const char *column) {
    int depth = 0;
    for (size_t i = text_ends_with(column, ")") ? strlen(column) : 0; i-- > 1;) {
        depth += (column[i] == ')') - (column[i] == '(');
        if (!depth)
            return column[i - 1] == ' ' ? column + i - 1 : NULL;
    }
    return NULL;
}

/* The label, if it names a unit or is empty; else null, since it may be part of a name. */
static const char *known_label(const char *column) {
    const char *label = label_of(column);
    return label && (value_find_unit(label) || text_equal(label, " ()")) ? label : NULL;
}

static bool is_absent(const char *cell) {
    static const char *const spellings[] = {"", "NaN", "nan", "inf", "-inf", "None", "<NA>", NULL};
    return text_index(spellings, cell) >= 0;
}

static bool is_number(const char *cell) {
    double number = 0;
    error_text ignored;
    return value_parse(cell, DECIMAL_POINT, &number, &ignored);
}

/* pandas may leave a single space before the heading of a column of texts. Each heading ends where
 * its cells do. */
static void split_as_aligned(table_header *header, const string_list *row) {
    size_t width = strlen(header->next);
    size_t length = strlen(header->text);
    const char *at = header->next + strlen(row->items[0]);
    size_t start = 0;
    string_list_free(&header->cells);
    for (size_t i = 1; i < row->count; i++) {
        at = skip_blanks(at) + strlen(row->items[i]);
        size_t end = length + (size_t)(at - header->next) - width;
        if (end > length || end <= start || (end < length && header->text[end] != ' '))
            return;
        *LIST_ADD(&header->cells) = copy_trimmed(header->text + start, end - start);
        start = end;
    }
}

/* The text has a column with no heading, which numbers the rows from 0. In a CSV, only its figures
 * and its gaps tell a row from a header. */
static bool is_frame(table_header *header, const string_list *row) {
    const string_list *columns = &header->cells;
    bool is_text = header->separator == ' ';
    if (row->count < 2U + is_text || (is_text && !text_equal(row->items[0], "0")))
        return false;
    if (is_text && columns->count != row->count - 1)
        split_as_aligned(header, row);
    bool is_own = columns->count + is_text == row->count && !is_number(columns->items[0]);
    for (size_t i = 1; is_own && i < columns->count; i++)
        is_own = !is_absent(columns->items[i]) && (is_text || !is_number(columns->items[i]));
    const char *last = row->items[row->count - 1];
    return is_own &&
           (is_number(last) || is_absent(last) ||
            (is_number(row->items[is_text]) && known_label(columns->items[columns->count - 1])));
}

/* The last of the lines; a difference may follow it. */
static size_t last_line(const string_list *columns) {
    return columns->count - 1 -
           (columns->count > 2 && text_equal(columns->items[columns->count - 1], "Diff"));
}

/* The heading's own, else the user's; or null. */
static const char *unit_of(const char *column, const char *given) {
    const char *unit = value_find_unit(text_or_empty(label_of(column)));
    return unit ? unit : value_find_unit(text_or_empty(given));
}

static int take_header(table_header *header) {
    string_list *columns = &header->cells;
    if ((!header->unit && !strchr(header->text, '(')) ||
        (header->separator == ' ' && *header->next != '0'))
        return -1;
    bool is_open = false;
    string_list row = cells_split(header->next, header->separator, &is_open);
    while (row.count > columns->count && !*row.items[row.count - 1])
        free(row.items[--row.count]);
    bool is_own =
        is_frame(header, &row) && unit_of(columns->items[last_line(columns)], header->unit);
    string_list_free(&row);
    return is_own ? (int)last_line(columns) : -1;
}

/* Without its number. pandas prints dots for rows that it leaves out. */
static string_list split_text(const char *line) {
    size_t index = strspn(line, *line == '.' ? "." : "0123456789");
    bool is_open = false;
    return index && line[index] == ' ' && strchr(" -", line[index + 1])
               ? cells_split(line + index, ' ', &is_open)
               : (string_list){0};
}

static size_t decimals_of(const char *cell) {
    const char *mark = strpbrk(cell, ".,");
    return mark ? strlen(mark + 1) : 0;
}

/* It holds only texts, or only whole numbers with no more decimals than the first column's. */
static bool is_axis(const text_table *table, size_t column) {
    size_t texts = 0;
    size_t counts = 0;
    FOR_EACH (row, table->rows) {
        const char *cell = row->cells.items[column];
        texts += !is_number(cell) && !is_absent(cell);
        counts += value_is_whole(value_scalar(cell, table->mark)) &&
                  (decimals_of(cell) <= 1 || decimals_of(cell) <= decimals_of(row->cells.items[0]));
    }
    return texts == table->rows.count || counts == table->rows.count;
}

/* New releases end each line's heading with one label. Nothing marks the lines in older ones. */
static size_t count_axes(const text_table *table) {
    bool is_labelled = known_label(table->columns.items[table->figure]) != NULL;
    size_t count = 1;
    while (count < table->figure &&
           (is_labelled ? !known_label(table->columns.items[count]) : is_axis(table, count)))
        count++;
    return count;
}

typedef struct {
    const char *plot; /* or null */
    size_t axes;
} triton_plot;

/* A rate stays in the variant's name, so that it pairs with no other unit. */
static bool add_point(text_table *table, tool_row row, const char *column, const char *cell,
                      error_text *error) {
    const char *label = known_label(column);
    const char *line = label ? keep_text_of(column, (size_t)(label - column)) : column;
    row.unit = unit_of(column, table->found->unit);
    if (!row.unit)
        return FAIL(error, "the column '%s' names no unit; give one with --unit", column);
    row.variant = value_is_rate(row.unit) ? keep_format("%s (%s)", line, row.unit) : line;
    row.name = keep_format("%s%s", line, row.name);
    if (is_absent(cell)) {
        row.status = CASE_SKIPPED;
        row.reason = keep_format("the table has %s for it", *cell ? cell : "nothing");
    } else if (!value_parse(cell, table->mark, &row.value, error)) {
        return false;
    }
    return collector_add(table->found, &row, error);
}

static bool read_row(text_table *table, char **cells, void *state, error_text *error) {
    const triton_plot *plot = state;
    tool_row row = {.tool = "triton", .problem = "triton"};
    map_set(&row.params, "plot", scalar_text(plot->plot));
    text_buffer place = {0};
    if (plot->plot)
        text_add(&place, " in %s", plot->plot);
    for (size_t i = 0; i < plot->axes; i++) {
        const char *name = *table->columns.items[i] ? table->columns.items[i] : "row";
        scalar value = value_scalar(cells[i], table->mark);
        map_set(&row.params, name, value);
        text_add(&place, " %s=", name);
        text_add_scalar(&place, value);
    }
    row.name = keep_taken(text_take(&place));
    bool ok = true;
    for (size_t i = plot->axes; ok && i <= table->figure; i++)
        ok = add_point(table, row, table->columns.items[i], cells[i], error) ||
             collector_leave_out(table->found, table->format->tool, error);
    return ok;
}

static bool read_table(text_table *table, error_text *error) {
    const char *above =
        table->line > 1 && table->separator == ' ' ? table->lines.items[table->line - 2] : "";
    triton_plot plot = {.axes = count_axes(table)};
    if (text_ends_with(above, ":") && above[1])
        plot.plot = keep_trimmed(above, strlen(above) - 1);
    if (column_of(&table->columns, "...") < 0)
        return collector_use_device(table->found, &(device_facts){0}, error) &&
               table_each_row(table, read_row, &plot, error);
    collector_unread(table->found, CAUSE_UNREAD,
                     "line %zu: pandas left columns out of this table; give kerngate the CSV that "
                     "perf_report saves",
                     table->line);
    return true;
}

const table_format triton_table = {.tool = "Triton",
                                   .separators = "\t;, ",
                                   .is_guess = true,
                                   .is_sparse = true,
                                   .take_header = take_header,
                                   .split = split_text,
                                   .read = read_table};
