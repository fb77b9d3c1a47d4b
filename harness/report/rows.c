#include "report/rows.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/comparison.h"
#include "report/units.h"

static row_list rows_of_comparison(const comparison *report, const result_set *results) {
    comparison copy = {0};
    FOR_EACH (row, report->rows)
        *LIST_ADD(&copy.rows) = *row;
    if (results && results->comparison == report)
        comparison_link(&copy, results);
    return (row_list){copy.rows.items, copy.rows.count, copy.rows.capacity};
}

row_list report_rows(const report_input *input) {
    if (input->comparison)
        return rows_of_comparison(input->comparison, input->results);
    if (input->results)
        return rows_of_results(input->results);
    row_list rows = {0};
    FOR_EACH (line, input->history->series)
        *LIST_ADD(&rows) = (comparison_row){
            .after = &line->latest, .verdict = line->verdict, .note = line->summary};
    return rows;
}

row_list rows_of_results(const result_set *results) {
    row_list rows = {0};
    FOR_EACH (entry, results->cases) {
        *LIST_ADD(&rows) =
            (comparison_row){.after = entry,
                             .verdict = case_is_broken(entry) ? VERDICT_BROKEN : VERDICT_NEW,
                             .note = entry->reason};
    }
    return rows;
}

finding_list report_findings(const report_input *input) {
    return input->results ? input->results->findings : (finding_list){0};
}

bool report_is_check(const report_input *input) {
    return !input->comparison && report_findings(input).items &&
           !result_method_on(input->results, NULL);
}

bool row_fails(const comparison_row *row) {
    return row->verdict <= VERDICT_MISSING;
}

interval row_after_time(const comparison_row *row) {
    double time = row_after_ns(row);
    if (time <= 0 || !case_is_timed(row->after))
        return (interval){0};
    return (interval){time, fmin(row->after->time_ns.low, time),
                      fmax(row->after->time_ns.high, time)};
}

static void add_other_tuning(text_buffer *base, const comparison_row *row) {
    FOR_EACH (axis, row->before->params) {
        if (!map_has(row->before->tuning, axis->name) ||
            scalar_equal(axis->value, map_get(row->after->params, axis->name)))
            continue;
        text_add(base, " %s=", axis->name);
        text_add_scalar(base, axis->value);
    }
}

char *row_base(const comparison_row *row) {
    if (!row->before || !row->after)
        return NULL;
    text_buffer base = {0};
    text_add(&base, "%s", row->before->variant);
    add_other_tuning(&base, row);
    if (!text_equal(row->before->device, row->after->device))
        text_add(&base, " on %s", row->before->device);
    int count = row->before->sm.count;
    if (count != row->after->sm.count && count > 0)
        text_add(&base, " at %d SMs", count);
    else if (count != row->after->sm.count)
        text_add(&base, " at all SMs");
    if (text_equal(text_view(&base), row->after->variant))
        free(text_take(&base));
    return base.data;
}

const char *kernel_label(const char *name) {
    enum { LONGEST = 72 };
    text_buffer label = {0};
    for (const char *at = name; *at; at++) {
        size_t word = label.length;
        while (word && text_starts_with(at, "::") &&
               (isalnum((unsigned char)label.data[word - 1]) || label.data[word - 1] == '_'))
            word--;
        if (word < label.length) {
            label.length = word;
            at++;
        } else {
            text_add_bytes(&label, at, 1);
        }
    }
    size_t shown = label.length > LONGEST ? LONGEST - strlen("...") : label.length;
    while (shown < label.length && (label.data[shown] & 0xc0) == 0x80)
        shown--;
    const char *kept =
        keep_format("%.*s%s", (int)shown, text_view(&label), shown < label.length ? "..." : "");
    free(label.data);
    return kept;
}

char *row_variant(const comparison_row *row) {
    char *base = row_base(row);
    char *text = text_format("%s%s%s", base ? base : "", base ? " -> " : "",
                             case_is_traced(row_case(row)) ? kernel_label(row_case(row)->variant)
                                                           : row_case(row)->variant);
    free(base);
    return text;
}

char *row_explanation(const comparison_row *row) {
    text_buffer text = {0};
    if (row->ratio.estimate > 0)
        text_add(&text, "%s the base's time (%s): %s -> %s", ratio_figure(row->ratio).text,
                 range_figure(row->ratio).text, time_figure(row_before_ns(row)).text,
                 time_figure(row_after_ns(row)).text);
    char *base = row_base(row);
    if (base)
        text_add(&text, "%sthe base is %s", text.length ? "; " : "", base);
    free(base);
    if (row->note)
        text_add_item(&text, "; ", row->note);
    return text_take(&text);
}

void add_case_remarks(text_buffer *text, const result_case *entry) {
    if (entry->best.of)
        text_add_item(text, "; ", entry->best.clear ? "best" : "best, within noise");
    if (entry->roofline.suspect)
        text_add_item(text, "; ", "SUSPECT: faster than the ceilings allow");
    if (case_is_on_a_cliff(entry)) {
        text_add_item(text, "; ", "cliff:");
        text_add(text, " %.2fx the time at %d SMs", entry->cliff.ratio, entry->cliff.from_sm);
    }
    /* A count alone says nothing of whether the case would fit those cards. */
    FOR_EACH (card, entry->sm.cards)
        text_add_item(text, card == entry->sm.cards.items ? "; " : ", ",
                      card == entry->sm.cards.items && !entry->sm.limits_of.count
                          ? keep_format("SMs of %s", *card)
                          : *card);
    const char *unjudged = map_text(entry->unprovoked, UNJUDGED_LIMITS, NULL);
    if (unjudged)
        text_add_item(text, "; ", unjudged);
}

static figure untimed_figure(double nanoseconds) {
    return nanoseconds > 0 ? time_figure(nanoseconds) : (figure){"0"};
}

/* Work that a change moves out of the launch and into a hook looks like a speed-up. */
static void add_untimed_work(text_buffer *text, const comparison_row *row) {
    untimed_work before = row->before ? row->before->untimed_ns : (untimed_work){0};
    const untimed_work *after = &row->after->untimed_ns;
    const struct {
        const char *name;
        double before;
        double after;
    } hooks[] = {{"prepare", before.prepare.value, after->prepare.value},
                 {"finish", before.finish.value, after->finish.value},
                 {"host", before.host.value, after->host.value}};
    bool first = true;
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++) {
        if (hooks[i].before <= 0 && hooks[i].after <= 0)
            continue;
        text_add_item(text, first ? "; " : ",", first ? "untimed:" : "");
        text_add(text, " %s ", hooks[i].name);
        if (row->before)
            text_add(text, "%s -> ", untimed_figure(hooks[i].before).text);
        text_add(text, "%s", untimed_figure(hooks[i].after).text);
        first = false;
    }
}

char *row_remarks(const comparison_row *row) {
    text_buffer remarks = {0};
    text_add(&remarks, "%s", row->note ? row->note : "");
    add_case_remarks(&remarks, row_case(row));
    if (row->after)
        add_untimed_work(&remarks, row);
    return text_take(&remarks);
}

const char *sm_mode_name(const result_case *entry) {
    return map_text(entry->sm.unknown, "mode",
                    entry->sm.count ? sm_mode_names[entry->sm.mode] : NULL);
}

const char *cache_name(const result_case *entry) {
    return entry->method.cache ? cache_state_names[entry->method.cache]
                               : map_text(entry->method.unknown, "cache", NULL);
}

const char *bound_name(const result_case *entry) {
    return entry->roofline.bound ? roofline_bound_names[entry->roofline.bound]
                                 : map_text(entry->roofline.unknown, "bound", NULL);
}

void groups_add(row_groups *groups, const char *key, const comparison_row *row) {
    size_t position = index_find_or_add(&groups->positions, key, groups->lists.count);
    row_list *own =
        position < groups->lists.count ? &groups->lists.items[position] : LIST_ADD(&groups->lists);
    *LIST_ADD(own) = *row;
}

row_groups group_by_variant(const row_list *rows, bool by_sm_count) {
    row_groups groups = {0};
    FOR_EACH (row, *rows) {
        if (!row->after || (by_sm_count && row->after->sm.count <= 0))
            continue;
        text_buffer key = {0};
        key_add_text(&key, row->after->device);
        key_add_text(&key, row->after->problem);
        key_add_text(&key, row->after->variant);
        text_add_whole(&key, by_sm_count ? row->after->sm.count : 0);
        groups_add(&groups, text_view(&key), row);
        free(key.data);
    }
    return groups;
}

void groups_free(row_groups *groups) {
    FOR_EACH (group, groups->lists)
        free(group->items);
    free(groups->lists.items);
    index_free(&groups->positions);
}
