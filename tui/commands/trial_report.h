// Shows a transcode, whether a trial or a conversion, as its results arrive.
#pragma once

#include "model/analysis/transcode.h"
#include "tui/commands/command.h"

// Set the first three members and zero the rest. Nothing is printed before the first result.
typedef struct {
    const Invocation *invocation;
    const Trial *trial;
    const char *const *names; // of the targets, as they were typed
    Table *table;
    int64_t exact_weights;                   // those that took the exact route
    int64_t rounded_weights, rounded_values; // and what it could not keep exact
} TrialReport;

TrialSink trial_report_sink(TrialReport *report);

// Without a summary, as after a failure, it only ends what was begun.
void trial_report_finish(TrialReport *report, const TrialSummary *summary);
