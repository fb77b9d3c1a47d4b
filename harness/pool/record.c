#include "pool/record.h"

#include <inttypes.h>

#include "base/random.h"
#include "catalog/sm.h"
#include "pool/autotuning.h"

/* An SM count is about one card. */
static int cards_for(const point *at, const device_info *device) {
    int axis = axis_position(at->problem->axes, at->problem->axis_count, "ranks");
    int64_t ranks = axis < 0 || at->problem->axes[axis].choices ? 1 : at->values[axis];
    bool enough = ranks <= 1 + (int64_t)device->peers.count;
    return ranks > 1 && enough && !at->sm.count ? (int)ranks : 1;
}

static bool passes_the_card(const case_record *record) {
    return record->planned->at.sm.count > record->device->sm_count;
}

/* Until a worker has tried for the partition. */
static sm_setting likely_sm(const case_record *record) {
    sm_setting sm = record->planned->at.sm;
    if (sm.mode == SM_AUTO)
        sm.mode = record->device->partitions.value && !passes_the_card(record) ? SM_PARTITION
                                                                               : SM_PRETEND;
    return sm;
}

void record_begin(case_record *record, const planned_case *planned, const sweep_part *part) {
    const catalog_variant *variant = planned->variant;
    int cards = cards_for(&planned->at, part->device);
    *record = (case_record){.planned = planned,
                            .device = part->device,
                            .cards = cards,
                            .entry = {.id = keep_text(planned->id),
                                      .problem = variant->problem->name,
                                      .backend = variant->backend,
                                      .variant = variant->name,
                                      .device = part->device->id,
                                      .params = point_params(&planned->at),
                                      .provoked = part->provoked,
                                      .after = part->after,
                                      .method = {part->timer, part->cache, cards > 1 ? cards : 0,
                                                 .subgroup_size = part->subgroup_size}}};
    if (variant->tuning_count)
        record->entry.tuning = tuning_in_effect(variant, &planned->at.tuned);
    if (planned->at.sm.count)
        record->entry.sm = sm_describe(likely_sm(record));
}

trial_request record_request(const case_record *record, const sweep_settings *settings) {
    const catalog_variant *variant = record->planned->variant;
    const catalog_variant *reference = catalog_reference_of(settings->known, variant);
    trial_request request = {.problem = variant->problem->name,
                             .backend = variant->backend,
                             .variant = variant->name,
                             .reference_variant = reference ? reference->name : NULL,
                             .values = point_values(&record->planned->at),
                             .sm = record->planned->at.sm,
                             .cards = record->cards,
                             .repeats = settings->repeats,
                             .zeroes_scratch = settings->zeroes_scratch,
                             .provocations = record->entry.provoked,
                             .digest = record->digest,
                             .synchronises = record->entry.method.synchronises,
                             .slowdown = settings->slowdown,
                             .autotuned = autotuning_known(record->device, &record->entry)};
    if (request.provocations) {
        request.provocation_seed =
            random_at(random_from_text(record->entry.id), (uint64_t)settings->seed);
        request.delayed_launches = settings->delayed_launches;
    }
    texts_add(&request.plugins, variant->problem->plugin);
    texts_add(&request.plugins, variant->plugin);
    if (reference)
        texts_add(&request.plugins, reference->plugin);
    if (!record->started) {
        request.audits = !settings->skips_audit;
        request.inspected_plugin = variant->plugin;
        request.inspects_untimed =
            request.sm.cards ||
            (settings->finds_launches && !provokes(request.provocations, PROVOKE_DELAYS));
        request.only_inspects = settings->only_inspects;
        request.only_rehearses = settings->only_rehearses;
        request.compiles_rehearsed = settings->compiles_rehearsed;
        request.dump_directory = settings->dump_directory;
    }
    return request;
}

/* Blocks that wait for each other hang, or are refused, when they do not all fit on the card. */
void record_failure(case_record *record, case_status status, const char *reason) {
    result_case *entry = &record->entry;
    record->started = true;
    entry->excused =
        (status == CASE_TIMEOUT || entry->signs.too_many_blocks) && passes_the_card(record);
    if (entry->excused)
        reason = keep_format("its blocks may have to be resident together, and the card has only "
                             "%d SMs (%s)",
                             record->device->sm_count, reason);
    case_fail(entry, entry->excused ? CASE_SKIPPED : status, reason);
}

void record_reply(case_record *record, const trial_reply *reply) {
    result_case *entry = &record->entry;
    if (!record->started) {
        entry->untimed_ns = reply->untimed_ns;
        entry->code = reply->code ? keep_format("%016" PRIx64, reply->code) : NULL;
        entry->launch_count = reply->launch_count;
        entry->launches = reply->launches;
    }
    record->started = true;
    record->digest = reply->digest;
    entry->ranks = reply->ranks;
    entry->failure = reply->failure;
    entry->signs = reply->signs;
    entry->unprovoked = reply->unprovoked;
    entry->traceback = reply->traceback;
    entry->method.synchronises |= reply->synchronises;
    if (reply->verification.reference)
        entry->verification = reply->verification;
    conditions_add(&entry->conditions, &reply->conditions);
    error_text error;
    if (reply->status != CASE_OK)
        record_failure(record, reply->status, reply->reason);
    else if (reply->samples.count && !trial_check(&reply->samples, &error))
        case_fail(entry, CASE_CRASHED, error.text);
    else if (reply->samples.count)
        case_add_trial(entry, &reply->samples);
}

journal_entry record_save(const case_record *record) {
    journal_entry saved = {.digest = record->digest, .entry = record->entry};
    trial_list *trials = &saved.entry.trials;
    if (trials->count)
        *trials = (trial_list){&trials->items[trials->count - 1], 1, 1};
    return saved;
}

bool record_restore(case_record *record, const journal_entry *saved) {
    result_case entry = saved->entry;
    const number_list *samples = entry.trials.count ? entry.trials.items : NULL;
    error_text ignored;
    if (!text_equal(entry.id, record->entry.id) || !entry.problem || !entry.backend ||
        !entry.variant || entry.unknown.count || record->entry.status != CASE_OK ||
        (samples && !trial_check(samples, &ignored)))
        return false;
    entry.trials = record->entry.trials;
    if (samples)
        case_add_trial(&entry, samples);
    if (entry.status != CASE_OK)
        case_fail(&entry, entry.status, entry.reason);
    record->entry = entry;
    autotuning_note(record->device, &entry);
    record->digest = saved->digest;
    record->started = true;
    record->restored++;
    return true;
}

const char *reproduction_of(const result_case *entry, const sweep_settings *settings) {
    text_buffer command = {0};
    text_add(&command, "%s", settings->command);
    text_add_shell_word(&command, entry->id);
    text_add(&command, " --device %s%s%s", entry->device, *settings->command_flags ? " " : "",
             settings->command_flags);
    if (entry->method.subgroup_size)
        text_add(&command, " --subgroup %d", entry->method.subgroup_size);
    if (entry->sm.limits_of.count)
        text_add(&command, " --sm %s", keep_joined(entry->sm.limits_of, ","));
    if (entry->provoked)
        text_add(&command, " --provoke %s", keep_joined(provocations_named(entry->provoked), ","));
    FOR_EACH (id, entry->after) {
        text_add_shell_word(&command, "--after");
        text_add_shell_word(&command, *id);
    }
    return keep_taken(command.data);
}

result_case record_end(case_record *record, const sweep_settings *settings, const char *timer) {
    result_case entry = record->entry;
    entry.method.timer = timer;
    case_summarise(&entry);
    if (case_is_broken(&entry))
        entry.reproduce = reproduction_of(&entry, settings);
    *record = (case_record){0};
    return entry;
}
