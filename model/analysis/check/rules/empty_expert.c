// The scan misses an expert of zeros that is smaller than a run, or whose code for zero is not 0.
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"

static void check_weight(Checker *checker, Record *record) {
    const int64_t values = record->weight->rows * record->weight->cols;
    const MatrixRange matrices = checker_matrices(checker, record);
    int64_t first = 0;
    int64_t count = 0;
    for (int64_t matrix = matrices.first; matrix < matrices.end; matrix++) {
        if (record_state(record, matrix) != MATRIX_SOUND)
            continue;
        const StatsTally *stats = checker_stats(checker, record, matrix, FACET_VALUES);
        if (!stats)
            break;
        if (stats->moments.zeros < values)
            continue;
        record_mark(record, one_matrix(matrix), MATRIX_FLAWED);
        first = count++ ? first : matrix;
    }
    if (count)
        report(checker, record, KIND_ZERO_RUN, SEVERITY_WARNING,
               at_value(record->weight, first * values),
               "This expert is all zeros, so the tokens routed to it get nothing. It was never "
               "written, or the quantiser skipped it for want of calibration data.%s",
               clause_experts(count).text);
}

void rule_empty_expert(Checker *checker) {
    EACH_SELECTED (record, checker)
        if (record->linear && (record->expert >= 0 || weight_is_stack(record->weight)) &&
            !record_has(record, KIND_ZERO_RUN) && record->may_be_empty)
            check_weight(checker, record);
}
