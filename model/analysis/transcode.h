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

// Reads nothing. False, with the reason, if a range that it needs is unmeasured or unreadable.
bool ranges_encoder(Ranges *ranges, const Weight *weight, int64_t matrix, const Target *target,
                    Ties ties, Encoder *encoder, Error *error);

typedef struct {
    Ranges *ranges;
    const Selection *selection;
    const Target *targets[TARGET_LIMIT];
    int32_t target_count;
    Ties ties;
    const Pairing *pairing; // NULL without a reference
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

// Measures the ranges too. False if it was cancelled.
bool trial_run(const Runner *runner, const Trial *trial, const TrialSink *sink,
               TrialSummary *summary);

// Encodes a rectangle, whose first column is a multiple of 16, exactly as a trial does. `tally`
// (may be NULL) gains the rectangle's error against the source, if it is made of whole rows.
// Fastest for whole rows, about 100,000 values, on multiples of the encoder's block_rows.
bool view_encode(Reader *reader, const View *view, const Encoder *encoder, Rect rect,
                 const Encoded *encoded, ErrorTally *tally, Error *error);
