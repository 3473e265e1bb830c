// Writes a whole checkpoint with some of its weights converted.
#pragma once

#include "model/analysis/transcode.h"

typedef struct {
    const Checkpoint *source;
    Trial trial;        // what to convert: one MXFP4, NVFP4 or FP8 target
    const char *folder; // must not exist; its parent must
    const char
        *layout; // "modelopt" or "compressed-tensors"; nullptr for the source's own or ModelOpt
    bool exact;  // write nothing unless the conversion is lossless
} WriteRequest;

typedef enum {
    WRITE_DONE,
    WRITE_INEXACT,    // `exact` was asked for and missed; the summary is whole
    WRITE_BAD_SOURCE, // the source is damaged, unreadable or not finite
    WRITE_REFUSED,    // the request cannot be met; the sink was not called
    WRITE_FAILED,     // the output could not be written
    WRITE_CANCELLED,
} WriteOutcome;

typedef struct {
    TrialSummary summary; // of the file as it decodes
    const char *layout;
    int64_t bytes; // of its safetensors files
} WriteReport;

// Reports to the sink as trial_run does, from the pass that writes. After any outcome but
// WRITE_DONE the error says why, and nothing is left on disk; nor is it if the process is killed.
WriteOutcome checkpoint_write(const Runner *runner, const WriteRequest *request,
                              const TrialSink *sink, WriteReport *report, Error *error);
