// Builds the views that present a reference's values in the shape and order of a subject's weight.
#pragma once

#include "model/analysis/pairing/side.h"
#include "model/view.h"

typedef enum {
    APPLIED_RENAME,
    APPLIED_WRAPPER,
    APPLIED_TRANSLATION,
    APPLIED_TIE,
    APPLIED_EXPERTS,
    APPLIED_FUSED,
    APPLIED_ALTERNATING,
    APPLIED_TRANSPOSE,
    APPLIED_ROPE,
    APPLIED_PLUS_ONE,
    APPLIED_PADDING,
    APPLIED_COUNT,
} Applied;

typedef struct {
    Side *subject, *reference;
    const Stored *stored; // the subject's weight
    uint32_t applied;     // a bit for each Applied
    bool absent;          // it failed because the reference has nothing of the kind
    Error reason;         // why it failed
} Arranger;

// Against a partner that is known to hold the same weight, or its stack.
bool arrange_against(Arranger *arranger, const Weight *weight, int64_t matrix, View *view);

// Against whatever holds this matrix in the reference: whole, as part of a fusion, or in pieces.
bool arrange_by_convention(Arranger *arranger, int64_t matrix, View *view);
