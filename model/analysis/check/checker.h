// What the rules share while a check runs.
#pragma once

#include "model/analysis/check/check.h"
#include "model/analysis/check/config/declaration.h"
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
    MatrixRange matrices;
} Spot;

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
    MatrixRange broken; // where an error explains wrong values, so that they are not reported again
    MatrixRange flawed; // where a warning explains a high error
    // Left by the scans for later rules. Each is of the weight's worst matrix.
    double spread;    // about its largest magnitude over a typical one
    double level;     // more than its typical magnitude
    bool weighed;     // its magnitude has been judged
    bool repeats;     // its codes repeat, as in a matrix of zeros
    Spot zero_scales; // zero or negative block scales over values that are not zero
} Record;

enum { SAMPLE_VALUES = 1 << 16 };

// One thread's buffers.
typedef struct {
    Reader *reader;
    float values[SAMPLE_VALUES], others[SAMPLE_VALUES];
} Workspace;

typedef struct {
    const Runner *runner;
    const CheckRequest *request;
    const Checkpoint *checkpoint;
    FindingSink sink;
    void *context;
    CheckSummary *summary;
    Record *records; // one for each weight of the checkpoint, selected or not
    int64_t record_count, family_count;
    Declaration declaration;
    bool whole;          // every weight is selected
    bool *failed_shards; // a read of these has failed, and that has been reported
    bool layers_missing; // and that has been reported
    bool codes_scanned;
    int64_t compared, uncompared, checksums;
    bool reference_failed; // a read of it has failed, and that has been reported
    struct Misfit *misfits;
    int64_t misfit_count, misfit_capacity;
    Workspace **workspaces; // by thread
    Tally *tally;
} Checker;

// A loop over the selected weights, which ends early if the check is cancelled.
#define EACH_SELECTED(record, checker)                                                             \
    for (Record *record = checker_next(checker, NULL); (record);                                   \
         (record) = checker_next(checker, record))

// Fills in all but the sink and the summary.
void checker_start(Checker *checker, const Runner *runner, const CheckRequest *request);
void checker_free(Checker *checker);
bool checker_cancelled(const Checker *checker);
Record *checker_next(const Checker *checker, const Record *after);
Record *checker_record(const Checker *checker, const Weight *weight); // NULL if it does not show
MatrixRange checker_matrices(const Checker *checker, const Record *record);

// A rule that runs on the calling thread uses number 0.
Workspace *checker_workspace(const Checker *checker, int32_t thread);

// The tally of one measurement, valid until the next. NULL if it was cancelled or could not be
// read, which has then been reported.
const Tally *checker_measure(Checker *checker, Record *record, const Measurement *measurement);
const StatsTally *checker_stats(Checker *checker, Record *record, int64_t matrix, Facet facet);

static inline bool range_holds(MatrixRange range, int64_t matrix) {
    return range.first <= matrix && matrix < range.end;
}

static inline bool range_is_empty(MatrixRange range) {
    return range.first == range.end;
}

// Whether a tensor that is not seen is really absent, and not just in a file that was not read.
static inline bool checker_sees_all(const Checker *checker) {
    return !checker->checkpoint->partial && !checker->checkpoint->incomplete;
}

// Whether a finding already accounts for wrong values in a matrix.
static inline bool record_is_explained(const Record *record, int64_t matrix) {
    return range_holds(record->broken, matrix) || range_holds(record->flawed, matrix);
}

// Not a vector, a mask or a table of integers, which may hold anything by design.
bool record_is_learnt_matrix(const Record *record);

// Widens a range so that it covers another.
void range_cover(MatrixRange *range, MatrixRange other);

// `from` lies later than `into`.
void spot_merge(Spot *into, const Spot *from);

// Whether it has scales or the like. A weight whose layout is unknown is neither this nor plain.
bool weight_is_quantised(const Weight *weight);
bool weight_is_plain(const Weight *weight);
