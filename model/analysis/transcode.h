// Trial transcodes: every target from one read, after one pass for the ranges.
#pragma once

#include "model/analysis/compare.h"
#include "quant/pass.h"

// The range of each matrix that a trial has needed, kept so that it is read once. It belongs to
// one checkpoint under one reading. Thread-safe.
typedef struct Ranges Ranges;

Ranges *ranges_create(const Checkpoint *checkpoint);
void ranges_destroy(Ranges *ranges);

// Reads the ranges that these targets need for a selection, its fused partners' included.
// False if it was cancelled.
bool ranges_measure(Ranges *ranges, const Runner *runner, const Selection *selection,
                    const Target *const *targets, int32_t target_count);

// Its two halves: how many values it would read, and the reading without adding them to the total.
int64_t ranges_pending(Ranges *ranges, const Selection *selection, const Target *const *targets,
                       int32_t target_count);
bool ranges_fill(Ranges *ranges, const Runner *runner, const Selection *selection,
                 const Target *const *targets, int32_t target_count);

// Reads nothing. False, with the reason, if a range that it needs is unmeasured or unreadable.
bool ranges_encoder(Ranges *ranges, const Weight *weight, int64_t matrix, const Target *target,
                    Ties ties, Encoder *encoder, Error *error);

typedef struct {
    Ranges *ranges;
    const Selection *selection;
    const Target *targets[TARGET_LIMIT];
    int32_t target_count;
    Ties ties;
    const Pairing *pairing; // nullptr without a reference
} Trial;

typedef struct {
    WeightError error; // against the decoded source
    ErrorTally after;  // against the reference
    double bits_per_weight;
    bool exact_route;
} TargetResult;

typedef struct {
    bool has_reference;
    ErrorTally before; // the source against the reference
    TargetResult targets[TARGET_LIMIT];
} TrialResult;

// As CompareSink. `tallies` has one entry for each target.
typedef struct {
    void (*weight)(void *context, const Weight *weight, const TrialResult *result,
                   const char *problem);
    void (*matrix)(void *context, const Weight *weight, int64_t matrix, const ErrorTally *tallies);
    void *context;
} TrialSink;

typedef struct {
    Verdict verdict;
    TrialResult total; // `before` and `after` cover the weights that have a reference
    int64_t measured, unreadable;
} TrialSummary;

// How trial_run adds things up, for anything else that encodes: a matrix's tally into its weight's
// result, and that (or nullptr, for a weight that could not be read) into the summary.
void trial_result_add(TrialResult *result, const Trial *trial, const Weight *weight, int64_t matrix,
                      const Pass *pass, const Tally *tally);
void trial_summary_add(TrialSummary *summary, const Trial *trial, const TrialResult *result);

// The reference for a matrix of a trial, or nullptr if it has none of the same size.
const View *trial_reference(const Trial *trial, const Weight *weight, int64_t matrix);

// Measures the ranges too. False if it was cancelled.
bool trial_run(const Runner *runner, const Trial *trial, const TrialSink *sink,
               TrialSummary *summary);

// Encodes a rectangle, whose first column is a multiple of 16, exactly as a trial does. `tally`
// (may be nullptr) gains the rectangle's error against the source, if it is made of whole rows.
// Fastest for whole rows, about 100,000 values, on multiples of the encoder's block_rows.
bool view_encode(Reader *reader, const View *view, const Encoder *encoder, Rect rect,
                 const Encoded *encoded, ErrorTally *tally, Error *error);

// Adds whole rows of floats, one after another, against their references. `rows.row` numbers them.
void compare_floats(Reader *reader, const float *values, const float *references, Rect rows,
                    ErrorTally *tally);
