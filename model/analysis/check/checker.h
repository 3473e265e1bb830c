// What the rules share while a check runs.
#pragma once

#include "model/analysis/check/check.h"
#include "model/analysis/check/config/claims.h"
#include "model/analysis/measure.h"
#include "model/role.h"

typedef enum {
    KIND_CHECKSUM_MISMATCH,
    KIND_MISSING_LAYER,
    KIND_MISSING_COMPANION,
    KIND_SHAPE_MISMATCH,
    KIND_CONFIG_MISMATCH,
    KIND_BAD_SCALE,
    KIND_FUSED_SCALE_MISMATCH,
    KIND_ZERO_POINT_CONVENTION,
    KIND_IMPLAUSIBLE_MAGNITUDE,
    KIND_NON_FINITE,
    KIND_ZERO_RUN,
    KIND_OUTLIER,
    KIND_MISREAD,
    KIND_HIGH_ERROR,
    KIND_UNREADABLE,
    KIND_COUNT,
} FindingKind;

// The first of some bad fields or bytes, and how many there are. Starts zeroed.
typedef struct {
    const Tensor *tensor;
    int64_t offset, count;
    double value;
} Spot;

// How far the findings so far account for wrong values in a matrix.
typedef enum {
    MATRIX_SOUND,
    MATRIX_FLAWED, // a warning explains a high error
    MATRIX_BROKEN, // an error explains any wrong value, so that none is reported again
} MatrixState;

// What is known about one weight.
typedef struct {
    const Weight *weight;
    int64_t layer, expert; // -1 where its name has none
    int64_t family;        // shared with the same role in other layers and experts
    NameKind name_kind;
    Declared declared;
    bool selected, linear, readable;
    atomic_bool failed; // a read of it failed, or would
    uint32_t reported;  // a bit for each kind
    uint8_t *states;    // a MatrixState for each matrix; nullptr while all are sound
    // Left by the scans for later rules. Each is of the weight's worst matrix.
    double spread;      // about its largest magnitude over a typical one
    double level;       // more than its typical magnitude
    bool weighed;       // its magnitude has been judged
    bool may_be_empty;  // it looked like a matrix of zeros
    Spot wrapped_zeros; // bytes with a GPTQ v1 zero point of all ones
    Spot zero_scales;   // zero or negative block scales over values that are not zero
} Record;

constexpr int32_t SAMPLE_VALUES = 1 << 16;

// One thread's buffers.
typedef struct {
    Reader *reader;
    float values[SAMPLE_VALUES], others[SAMPLE_VALUES];
} Scratch;

typedef struct {
    const Runner *runner;
    const CheckRequest *request;
    const Checkpoint *checkpoint;
    FindingSink sink;
    void *context;
    CheckSummary *summary;
    Record *records; // one for each weight of the checkpoint, selected or not
    int64_t record_count, family_count;
    NameTable families; // from a role's pattern to its family
    Arena patterns;
    const Record *embedding; // the largest table of tokens, or nullptr
    Claims claims;
    bool whole;          // every weight is selected
    bool *failed_shards; // a read of these has failed, and that has been reported
    bool layers_counted; // against a number in the config
    bool layers_missing; // and that has been reported
    bool codes_scanned;
    int64_t compared, uncompared, checksums;
    bool reference_failed; // a read of it has failed, and that has been reported
    struct Misfit *misfits;
    int64_t misfit_count, misfit_capacity;
    Scratch **scratches; // by thread
    Tally *tally;
} Checker;

#define EACH_RECORD(record, checker)                                                               \
    for (const Record *(record) = (checker)->records;                                              \
         (record) < (checker)->records + (checker)->record_count; (record)++)

// A loop over the selected weights, which ends early if the check is cancelled.
#define EACH_SELECTED(record, checker)                                                             \
    for (Record * (record) = checker_next(checker, nullptr); (record);                             \
         (record) = checker_next(checker, record))

// Fills in all but the sink and the summary.
void checker_start(Checker *checker, const Runner *runner, const CheckRequest *request);
void checker_free(Checker *checker);
bool checker_cancelled(const Checker *checker);
Record *checker_next(const Checker *checker, const Record *after);
Record *checker_record(const Checker *checker, const Weight *weight); // nullptr if it does not show
MatrixRange checker_matrices(const Checker *checker, const Record *record);

// A rule that runs on the calling thread uses number 0.
Scratch *checker_scratch(const Checker *checker, int32_t thread);

// The tally of one measurement, valid until the next. nullptr if it was cancelled or could not be
// read, which has then been reported.
const Tally *checker_measure(Checker *checker, Record *record, const Measurement *measurement);
const StatsTally *checker_stats(Checker *checker, Record *record, int64_t matrix, Facet facet);

static inline bool range_is_empty(MatrixRange range) {
    return range.first == range.end;
}

// Whether a tensor that is not seen is really absent, and not just in a file that was not read.
static inline bool checker_sees_all(const Checker *checker) {
    return !checker->checkpoint->partial && !checker->checkpoint->incomplete;
}

// Rotated weights differ from their source by design.
static inline bool checker_compares(const Checker *checker) {
    return checker->request->pairing && !checker->request->quick && !checker->claims.rotated;
}

static inline MatrixRange one_matrix(int64_t matrix) {
    return (MatrixRange){matrix, matrix + 1};
}

static inline MatrixState record_state(const Record *record, int64_t matrix) {
    return record->states ? (MatrixState)record->states[matrix] : MATRIX_SOUND;
}

// A state only ever worsens.
void record_mark(Record *record, MatrixRange matrices, MatrixState state);

// Not a vector, a mask or a table of integers, which may hold anything by design.
bool record_is_learnt_matrix(const Record *record);

// Adds the counts, and keeps the earlier place.
void spot_merge(Spot *into, const Spot *from);
