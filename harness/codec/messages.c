#include "codec/messages.h"

#include "codec/tables.h"

static const char *const requests[] = {"describe", "sizes", "devices", "open",
                                       "trial",    "turn",  NULL};
static const char *const messages[] = {"answer", "refusal",   "step",  "notice", "work",
                                       "sm",     "autotuned", "pause", NULL};
static const char *const owners[] = {"harness", "variant", "compiler", NULL};
static const char *const turns[] = {"stay", "move", "end", NULL};

static bool choices_read(const codec *type, decoder *from, void *place) {
    (void)type;
    kept_texts choices = {0};
    if (!list_read(&texts_codec, from, &choices))
        return false;
    KEPT_ADD(&choices, NULL);
    *(const char *const **)place = choices.items;
    return true;
}

static void choices_write(const codec *type, text_buffer *out, const void *place) {
    (void)type;
    kept_texts choices = {*(const char *const *const *)place, 0};
    while (choices.items[choices.count])
        choices.count++;
    list_write(&texts_codec, out, &choices);
}

/* An axis's, which end with a null. */
static const codec choices_codec = {sizeof(const char **), choices_read, choices_write,
                                    .is_zero = bytes_are_zero};

/* clang-format off */
static const codec axis_codec = OBJECT_TABLE(kg_axis,
    MEMBER(kg_axis, name),
    MEMBER(kg_axis, summary),
    MEMBER(kg_axis, standard),
    MEMBER(kg_axis, min),
    MEMBER(kg_axis, max),
    MEMBER_AS(kg_axis, choices, &choices_codec),
    MEMBER_AS(kg_axis, sweep, LIST_OF(&whole_codec)), /* which its count follows */
    {0});

static const codec problem_codec = OBJECT_TABLE(problem_info,
    MEMBER(problem_info, name),
    MEMBER(problem_info, summary),
    MEMBER_AS(problem_info, axes, LIST_OF(&axis_codec)),
    {0});

static const codec variant_codec = OBJECT_TABLE(variant_info,
    MEMBER(variant_info, problem),
    MEMBER(variant_info, backend),
    MEMBER(variant_info, name),
    MEMBER(variant_info, summary),
    MEMBER(variant_info, unavailable),
    MEMBER(variant_info, is_reference),
    MEMBER_AS(variant_info, tuning, LIST_OF(&axis_codec)),
    MEMBER(variant_info, toolchain),
    {0});

static const codec plugin_codec = OBJECT_TABLE(plugin_info,
    MEMBER_AS(plugin_info, problems, LIST_OF(&problem_codec)),
    MEMBER_AS(plugin_info, variants, LIST_OF(&variant_codec)),
    MEMBER(plugin_info, files),
    {0});

const codec plugin_build_codec = OBJECT_TABLE(plugin_build,
    MEMBER(plugin_build, build), MEMBER(plugin_build, inputs), {0});

static const codec sm_setting_codec = OBJECT_TABLE(sm_setting,
    MEMBER(sm_setting, count),
    MEMBER(sm_setting, cards),
    MEMBER_AS(sm_setting, mode, ENUMERATION(sm_mode_names)),
    {0});

static const codec slowdown_codec = OBJECT_TABLE(slowdown,
    MEMBER(slowdown, is_added),
    MEMBER(slowdown, percent),
    MEMBER(slowdown, short_percent),
    {0});

static const codec open_codec = OBJECT_TABLE(open_request,
    MEMBER(open_request, device),
    MEMBER(open_request, timer),
    MEMBER_AS(open_request, cache, ENUMERATION(cache_state_names)),
    MEMBER(open_request, subgroup_size),
    MEMBER(open_request, seed),
    MEMBER(open_request, budget_ms),
    MEMBER(open_request, precision),
    MEMBER_AS(open_request, reference, ENUMERATION(reference_place_names)),
    MEMBER(open_request, pace_ns),
    MEMBER_AS(open_request, provocations, &provocations_codec),
    {0});

static const codec trial_codec = OBJECT_TABLE(trial_request,
    MEMBER(trial_request, plugins),
    MEMBER(trial_request, problem),
    MEMBER(trial_request, backend),
    MEMBER(trial_request, variant),
    MEMBER(trial_request, reference_variant),
    MEMBER(trial_request, values),
    MEMBER_AS(trial_request, sm, &sm_setting_codec),
    MEMBER(trial_request, reports_sm_count),
    MEMBER(trial_request, cards),
    MEMBER(trial_request, repeats),
    MEMBER(trial_request, zeroes_scratch),
    MEMBER_AS(trial_request, provocations, &provocations_codec),
    MEMBER(trial_request, provocation_seed),
    MEMBER(trial_request, delayed_launches),
    MEMBER(trial_request, digest),
    MEMBER(trial_request, synchronises),
    MEMBER(trial_request, in_turns),
    MEMBER_AS(trial_request, slowdown, &slowdown_codec),
    MEMBER(trial_request, audits),
    MEMBER(trial_request, inspected_plugin),
    MEMBER(trial_request, inspects_untimed),
    MEMBER(trial_request, only_inspects),
    MEMBER(trial_request, only_rehearses),
    MEMBER(trial_request, compiles_rehearsed),
    MEMBER(trial_request, dump_directory),
    MEMBER_AS(trial_request, autotuned, LIST_OF(&choice_codec)),
    {0});

const codec request_codec = OBJECT_TABLE(worker_request,
    ALWAYS_AS(worker_request, kind, ENUMERATION(requests)),
    MEMBER(worker_request, plugin),
    MEMBER(worker_request, tries_libraries),
    MEMBER_AS(worker_request, points, LIST_OF(&map_codec)),
    MEMBER(worker_request, backend),
    MEMBER_AS(worker_request, open, &open_codec),
    MEMBER_AS(worker_request, trial, &trial_codec),
    MEMBER_AS(worker_request, turn, ENUMERATION(turns)),
    {0});

static const codec size_codec = OBJECT_TABLE(point_size,
    MEMBER(point_size, is_skipped),
    MEMBER(point_size, bytes),
    MEMBER(point_size, flops),
    MEMBER(point_size, memory_bytes),
    MEMBER(point_size, elements),
    MEMBER(point_size, device_bytes),
    MEMBER_AS(point_size, views, &provocations_codec),
    {0});

static const codec signs_codec = OBJECT_TABLE(failure_signs,
    MEMBER(failure_signs, too_many_blocks), MEMBER(failure_signs, illegal_address),
    MEMBER(failure_signs, misaligned), MEMBER(failure_signs, takes_other_side),
    MEMBER(failure_signs, is_poison), MEMBER(failure_signs, is_nan),
    MEMBER(failure_signs, by_check_hook), {0});

static const codec reply_codec = OBJECT_TABLE(trial_reply,
    MEMBER_AS(trial_reply, status, ENUMERATION(case_status_names)),
    MEMBER(trial_reply, reason),
    MEMBER(trial_reply, traceback),
    MEMBER_AS(trial_reply, signs, &signs_codec),
    MEMBER(trial_reply, samples),
    MEMBER_AS(trial_reply, conditions, &conditions_codec),
    MEMBER_AS(trial_reply, ranks, &ranks_codec),
    MEMBER_AS(trial_reply, verification, &verification_codec),
    MEMBER_AS(trial_reply, failure, &failure_codec),
    MEMBER_AS(trial_reply, untimed_ns, &untimed_codec),
    MEMBER(trial_reply, unprovoked),
    MEMBER(trial_reply, code),
    MEMBER(trial_reply, launch_count),
    MEMBER_AS(trial_reply, launches, LIST_OF(&launch_codec)),
    MEMBER(trial_reply, digest),
    MEMBER(trial_reply, synchronises),
    MEMBER(trial_reply, setup_seconds),
    MEMBER(trial_reply, verify_seconds),
    {0});

const codec message_codec = OBJECT_TABLE(worker_message,
    ALWAYS_AS(worker_message, kind, ENUMERATION(messages)),
    MEMBER(worker_message, text),
    MEMBER_AS(worker_message, owner, ENUMERATION(owners)),
    MEMBER_AS(worker_message, work, &work_codec),
    MEMBER(worker_message, buffer_bytes),
    MEMBER_AS(worker_message, autotuned, LIST_OF(&choice_codec)),
    MEMBER_AS(worker_message, sm, &sm_setting_codec),
    MEMBER(worker_message, placing_seconds),
    MEMBER_AS(worker_message, plugin, &plugin_codec),
    MEMBER_AS(worker_message, sizes, LIST_OF(&size_codec)),
    MEMBER_AS(worker_message, devices, LIST_OF(&device_codec)),
    MEMBER(worker_message, timer),
    MEMBER(worker_message, pace_ns),
    MEMBER_AS(worker_message, provocations, &provocations_codec),
    MEMBER(worker_message, obstacles),
    MEMBER_AS(worker_message, trial, &reply_codec),
    {0});
/* clang-format on */
