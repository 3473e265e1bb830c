#include "model/writer/writer.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"
#include "tui/commands/trial_report.h"
#include "tui/text.h"

// Each name gets a result, even if it is another's alias; `all` adds the targets not yet there.
static bool add_target(Trial *trial, const char **names, const Target *target, const char *name,
                       Error *error) {
    for (int32_t i = 0; i < trial->target_count; i++)
        if (name ? strcmp(names[i], name) == 0 : trial->targets[i] == target)
            return true;
    if (trial->target_count == TARGET_LIMIT)
        return error_set(error, "--to takes at most %d targets", TARGET_LIMIT);
    names[trial->target_count] = name ? name : target->name;
    trial->targets[trial->target_count++] = target;
    return true;
}

// Cuts `list` into the names.
static bool parse_targets(char *list, Trial *trial, const char **names, Error *error) {
    bool valid = true;
    while (list && valid) {
        const char *name = strsep(&list, ",");
        const Target *target = nullptr;
        if (strcmp(name, "all") != 0)
            valid =
                parse_target(name, &target, error) && add_target(trial, names, target, name, error);
        else
            for (int32_t i = 0; valid && i < target_count(); i++)
                valid = add_target(trial, names, target_at(i), nullptr, error);
    }
    return valid;
}

// A trial keeps each weight as it is listed, whereas -o turns those that are stored input-major.
static void note_input_major(const Invocation *invocation) {
    const Weight *first = nullptr;
    for (int64_t i = 0; i < invocation->selection.count && !first; i++)
        if (inputs_leave_input_major(invocation, invocation->selection.weights[i]))
            first = invocation->selection.weights[i];
    if (first)
        print_notice("note: %s is stored [in, out], so its blocks run along the outputs here; "
                     "--read-as transposed puts them along the inputs, as -o does",
                     first->name);
}

static Status measure_only(Invocation *invocation, TrialReport *report) {
    note_input_major(invocation);
    const TrialSink sink = trial_report_sink(report);
    TrialSummary summary = {};
    trial_run(&invocation->runner, report->trial, &sink, &summary);
    if (summary.verdict != VERDICT_NOTHING_COMPARED && inputs_may_be_hidden(invocation))
        summary.verdict = VERDICT_INCOMPLETE;
    trial_report_finish(report, &summary);
    const bool exact = option_given(invocation->arguments, OPTION_EXACT);
    return summary.verdict == VERDICT_LOSSLESS || (summary.verdict == VERDICT_LOSSY && !exact)
               ? STATUS_DONE
               : STATUS_FOUND;
}

static void report_written(Emitter *json, const char *folder, const WriteReport *written) {
    if (!json) {
        print_line(STYLE_GOOD, "Wrote %s: %s, in the %s layout", folder,
                   text_bytes(written->bytes).text, written->layout);
        return;
    }
    emit_text(json, "output", folder);
    emit_text(json, "layout", written->layout);
    emit_integer(json, "bytes", written->bytes);
}

static Status convert(Invocation *invocation, TrialReport *report) {
    const Arguments *arguments = invocation->arguments;
    const WriteRequest request = {.source = invocation->checkpoint,
                                  .trial = *report->trial,
                                  .folder = option_text(arguments, OPTION_OUTPUT_FOLDER),
                                  .layout = option_text(arguments, OPTION_LAYOUT),
                                  .exact = option_given(arguments, OPTION_EXACT)};
    const TrialSink sink = trial_report_sink(report);
    WriteReport written = {};
    const WriteOutcome outcome =
        checkpoint_write(&invocation->runner, &request, &sink, &written, &invocation->error);
    const bool whole = outcome == WRITE_DONE || outcome == WRITE_INEXACT;
    trial_report_finish(report, whole ? &written.summary : nullptr);
    if (outcome != WRITE_DONE)
        return whole || outcome == WRITE_BAD_SOURCE ? STATUS_FOUND : STATUS_FAILED;
    report_written(invocation->json, request.folder, &written);
    return STATUS_DONE;
}

Status command_transcode(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    const bool writes = option_given(arguments, OPTION_OUTPUT_FOLDER);
    if (option_given(arguments, OPTION_LAYOUT) && !writes)
        return command_fail(invocation, "--layout needs -o DIR");
    const Pairing *pairing = invocation->pairing;
    if (pairing && pairing->pair_count == 0 && pairing->unmatched_count > 0 &&
        invocation->selection.count > 0)
        return command_fail(invocation,
                            "no selected weight has a partner in %s (%s: %s); try --rename",
                            invocation->reference->name, pairing->unmatched->weight->name,
                            pairing->unmatched->reason);
    Trial trial = {.selection = &invocation->selection, .pairing = invocation->pairing};
    const char *names[TARGET_LIMIT];
    char *list = memory_printf("%s", option_text(arguments, OPTION_TO));
    Status status = STATUS_FAILED;
    if (parse_targets(list, &trial, names, &invocation->error) &&
        option_ties(arguments, &trial.ties, &invocation->error)) {
        TrialReport report = {.invocation = invocation, .trial = &trial, .names = names};
        trial.ranges = ranges_create(invocation->checkpoint);
        status = writes ? convert(invocation, &report) : measure_only(invocation, &report);
        ranges_destroy(trial.ranges);
    }
    free(list);
    return status;
}
