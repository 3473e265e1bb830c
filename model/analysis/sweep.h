// Visits a weight tile by tile on all threads, decoded and beside its counterpart: the same values
// in the reference, or after a trial. For analyses that need to know where each value lies.
#pragma once

#include "model/analysis/transcode.h"

typedef struct {
    const Weight *weight;
    const Pair *pair;     // the counterpart is this reference,
    const Target *target; // or this trial, or there is none
    Ties ties;
    Ranges *ranges;
} Subject;

typedef struct {
    int64_t matrix;
    Rect rect;
    const float *values,
        *counterparts; // row after row; the second is nullptr without a counterpart
} SweptTile;

typedef struct {
    Subject subject;
    Facet facet; // of `values`
    MatrixRange matrices;
    Rect rect; // of each matrix; tiles may reach beyond it, up to multiples of 128
    // Returns false to start no rows after this tile's.
    bool (*visit)(void *context, const SweptTile *tile, int32_t thread);
    void *context;
} Sweep;

// Reads the ranges that a trial of the subject needs, if any. False if it was cancelled.
bool subject_prepare(const Runner *runner, const Subject *subject);

// The counterpart of a rectangle whose first column is a multiple of 16, once the subject is
// prepared. A reference fills only `values`.
bool subject_counterpart(Reader *reader, const Subject *subject, int64_t matrix, Rect rect,
                         const Encoded *into, Error *error);

// False if it was cancelled, or with an error.
bool sweep_run(const Runner *runner, const Sweep *sweep, Error *error);

static inline Rect weight_whole_rect(const Weight *weight) {
    return (Rect){0, 0, weight->rows, weight->cols};
}
