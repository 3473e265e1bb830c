// Runs a pass over many matrices, divided into bands among the threads and the device.
#pragma once

#include "model/analysis/runner.h"
#include "model/view.h"
#include "quant/pass.h"

typedef struct {
    View subject;
    View reference; // if pass.has_reference; of the same size
    Pass pass;      // `width` is filled in
    int64_t tag;    // the caller's own
} Measurement;

// `next` and `done` each run one at a time, on any thread; `done` in the order of `next`.
typedef struct {
    bool (*next)(void *context, Measurement *measurement); // false when none is left
    // `problem` is nullptr, or says why the matrix could not be read; the tally is then incomplete.
    void (*done)(void *context, const Measurement *measurement, const Tally *tally,
                 const char *problem);
    void *context;
} Measurements;

// False if it was cancelled. Adds to progress->done; the caller adds to the total.
bool measure(const Runner *runner, const Measurements *measurements);

// One measurement into a tally of the caller's, which must have started zeroed. Adds to the total.
bool measure_one(const Runner *runner, const Measurement *measurement, Tally *tally, Error *error);
