// The error of weights against their reference.
#pragma once

#include "model/analysis/pairing.h"
#include "model/analysis/runner.h"
#include "quant/tally.h"

typedef enum {
    VERDICT_NOTHING_COMPARED,
    VERDICT_INCOMPLETE,
    VERDICT_LOSSY,
    VERDICT_LOSSLESS,
} Verdict;

// The error of a whole weight. Its rows and first mismatch count through all its matrices.
typedef struct {
    ErrorTally tally;
    int64_t worst_matrix;
    double worst_rel_rms; // of that matrix: infinite for any error against a reference of zeros
} WeightError;

// Called one at a time and in order, on any thread. No argument outlives the call.
typedef struct {
    void (*weight)(void *context, const Pair *pair, const WeightError *error, const char *problem);
    void (*matrix)(void *context, const Pair *pair, int64_t matrix, const ErrorTally *tally);
    void *context;
} CompareSink; // either function may be nullptr

typedef struct {
    Verdict verdict; // of the weights; differing companions make a lossless one lossy
    ErrorTally total;
    double worst_rel_rms; // of any one matrix
    int64_t compared, unreadable;
} CompareSummary;

// To compare only some pairs, pass a shallow copy of the pairing that lists them.
// False if it was cancelled.
bool compare_run(const Runner *runner, const Pairing *pairing, const CompareSink *sink,
                 CompareSummary *summary);

const char *verdict_name(Verdict verdict);
Verdict verdict_of(int64_t compared, int64_t missing, int64_t mismatches);
void weight_error_add(WeightError *error, const Weight *weight, int64_t matrix,
                      const ErrorTally *tally);
