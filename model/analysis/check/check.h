// Looks for what makes a checkpoint fail to load, or load and give garbage. The cheap rules go
// first: headers and configuration, then scales, then every value, then the reference.
#pragma once

#include "model/analysis/pairing.h"
#include "model/analysis/runner.h"

typedef struct {
    const Checkpoint *checkpoint;
    const Selection *selection;
    const Pairing *pairing; // of that selection; nullptr without a reference
    bool quick;             // reads no values: headers, configuration and scales only
} CheckRequest;

// Called for each finding as it is made, one at a time, on any thread, starting with those met
// while opening. The order does not depend on the threads. The finding does not outlive the call.
typedef void (*FindingSink)(void *context, const Finding *finding);

typedef struct {
    int64_t errors, warnings, notes;
    int64_t bytes_scanned;
    int64_t weights, unchecked; // those selected, and those of them that could not be read
    // Lists in words, to follow "Tested: " and "Not tested: ". Either may be empty.
    char tested[512], untested[512];
} CheckSummary;

// False if it was cancelled; the summary then counts what was found until then.
bool check_run(const Runner *runner, const CheckRequest *request, FindingSink sink, void *context,
               CheckSummary *summary);

// Whether `finding->reading` can be passed to checkpoint_read_as: a gain or an offset cannot.
bool finding_has_reading(const Finding *finding);
