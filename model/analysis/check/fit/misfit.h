// A matrix that fits its reference badly, and the search for why.
#pragma once

#include "model/analysis/check/checker.h"
#include "model/analysis/check/fit/fit.h"

constexpr int32_t READING_TEXT = 128;

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_READING,
    CAUSE_GAIN,
    CAUSE_OFFSET,
    CAUSE_CHANNEL_GAINS,
} Cause;

typedef struct Misfit {
    Record *record;
    const View *reference;
    int64_t matrix;
    ErrorTally tally;
    double typical; // the error that the two formats should give
    Cause cause;
    char reading[READING_TEXT];
    double fitted;   // the gain or the offset; with a reading, the gain that remains
    double residual; // the relative RMS once the cause is allowed for
} Misfit;

// A matrix of a weight, less any padding that the reference lacks.
View view_against(const Weight *weight, int64_t matrix, const View *reference);

// Whether a reading that gives one fit should replace the one that gives the other.
bool reading_is_better(const Misfit *misfit, Fit other, Fit current);

// Proposes a cause from samples. A reading or an offset must then be confirmed on the whole matrix.
void misfit_diagnose(const Checkpoint *checkpoint, Misfit *misfit, Scratch *scratch);
