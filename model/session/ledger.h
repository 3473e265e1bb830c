// A few error figures for each weight and matrix, kept from every comparison and trial so far.
#pragma once

#include "model/analysis/compare.h"
#include "quant/target.h"

// What a weight is set against: nothing, its reference, or its own trial under a target and a tie
// rule. A wide integer, so that it can be part of a job's request.
typedef int64_t Gauge;
enum { GAUGE_NONE, GAUGE_REFERENCE, GAUGE_TRIALS, GAUGE_LIMIT = GAUGE_TRIALS + 2 * TARGET_LIMIT };

Gauge gauge_of_trial(int32_t target_index, Ties ties);
const Target *gauge_target(Gauge gauge); // nullptr unless it is a trial
int32_t gauge_target_index(Gauge gauge);
Ties gauge_ties(Gauge gauge);
const char *gauge_name(Gauge gauge); // "reference", "nvfp4"

// A stack with more matrices than any model has experts keeps only its worst.
constexpr int32_t LEDGER_MATRIX_LIMIT = 1 << 14;

typedef enum { SCORE_UNMEASURED, SCORE_MEASURED, SCORE_UNREADABLE } ScoreState;

typedef struct {
    double dd, rr;   // the squared norms of the error and of what it is relative to
    float *matrices; // of a stack: each one's error, as ledger_matrix_error gives it
    float cosine, norm_ratio;
    float worst_rel_rms; // of worst_matrix
    int32_t worst_matrix;
    ScoreState state;
    bool non_finite; // some pairs were left out of the sums
} Score;

// Starts zeroed but for the checkpoint.
typedef struct {
    const Checkpoint *checkpoint;
    Score *scores[GAUGE_LIMIT];
    int64_t version; // grows with each change
    Arena arena;
} Ledger;

void ledger_free(Ledger *ledger);

// Never nullptr.
const Score *ledger_score(const Ledger *ledger, Gauge gauge, const Weight *weight);

// Its relative RMS: NaN until it is measured, and infinite if it is unreadable or not finite.
float ledger_matrix_error(const Ledger *ledger, Gauge gauge, const Weight *weight, int64_t matrix);

// `error` is nullptr for a weight that could not be read.
void ledger_put_weight(Ledger *ledger, Gauge gauge, const Weight *weight, const WeightError *error);
void ledger_put_matrix(Ledger *ledger, Gauge gauge, const Weight *weight, int64_t matrix,
                       const ErrorTally *tally);

// No error at all is 0, even against zeros.
static inline double relative_rms(double dd, double rr) {
    return dd == 0 ? 0 : sqrt(dd / rr);
}

// A weight's place in the checkpoint's list, or -1 for a stored tensor read as a weight.
static inline int64_t weight_number(const Checkpoint *checkpoint, const Weight *weight) {
    const uintptr_t number = ((uintptr_t)weight - (uintptr_t)checkpoint->weights) / sizeof *weight;
    return number < (uintptr_t)checkpoint->weight_count ? (int64_t)number : -1;
}
