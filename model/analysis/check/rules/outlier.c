// Published models have magnitudes of up to about 300 times a matrix's 99th percentile. The scans
// clear every matrix whose largest magnitude is not far above a typical one; the rest are counted
// in full.
#include <float.h>

#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/analysis/parallel.h"

static const double ratio_limit = 1000;
static const double clear_spread = 400; // leaves room for the error of the scans' samples

// Finds the values beyond a limit, a tile on each thread.
typedef struct {
    const Checker *checker;
    View view;
    float limit;
    Rect tile;
    _Atomic int64_t first, count;
} Search;

static void search_tile(void *context, int64_t index, int32_t thread) {
    Search *search = context;
    const View *view = &search->view;
    const int64_t across = ceil_div(view->cols, search->tile.cols);
    Rect rect = {index / across * search->tile.rows, index % across * search->tile.cols, 0, 0};
    rect.rows = min_i64(search->tile.rows, view->rows - rect.row);
    rect.cols = min_i64(search->tile.cols, view->cols - rect.col);
    Scratch *scratch = checker_scratch(search->checker, thread);
    Error ignored; // it has just been read in full
    if (!view_decode(scratch->reader, view, rect, scratch->values, &ignored))
        return;
    int64_t count = 0;
    for (int64_t i = 0; i < rect.rows * rect.cols; i++) {
        if (fabsf(scratch->values[i]) <= search->limit || count++ > 0)
            continue;
        const int64_t flat = (rect.row + i / rect.cols) * view->cols + rect.col + i % rect.cols;
        for (int64_t known = search->first; flat < known;)
            if (atomic_compare_exchange_weak(&search->first, &known, flat))
                break;
    }
    search->count += count;
}

// The field to blame for a value: its block's scale if the code cannot be the cause, else the code.
static void place_on_field(const Checker *checker, const Weight *weight, int64_t matrix,
                           int64_t flat, Finding *finding) {
    const Rect value = {flat / weight->cols, flat % weight->cols, 1, 1};
    ValueTrace trace;
    Error ignored;
    if (!weight_trace(checker_scratch(checker, 0)->reader, weight, matrix, value, &trace, &ignored))
        return;
    PlaneRole role = trace.fields[PLANE_SCALES].element ? PLANE_SCALES : PLANE_CODES;
    if (trace.fields[PLANE_OUTER_SCALES].element)
        role = PLANE_OUTER_SCALES;
    if (role == PLANE_SCALES && weight->scheme->planes[role].block_rows == WHOLE_AXIS &&
        weight->scheme->planes[role].block_cols == WHOLE_AXIS)
        role = PLANE_CODES;
    const Tensor *tensor = weight->parts[trace.fields[role].home];
    finding->tensor = tensor->name;
    finding->file = tensor->shard->name;
    finding->offset = trace.fields[role].byte;
}

// Returns whether it reported the matrix.
static bool check_matrix(Checker *checker, Record *record, int64_t matrix) {
    const Weight *weight = record->weight;
    const StatsTally *stats = checker_stats(checker, record, matrix, FACET_VALUES);
    if (!stats)
        return true;
    const double percentile = histogram_magnitude_quantile(&stats->values, 0.99, true);
    const double largest = fmax(-stats->moments.min, stats->moments.max);
    const bool overflows = stats->moments.non_finite > 0;
    if (!overflows && !(largest > ratio_limit * percentile))
        return false;
    Search search = {checker, view_of(weight, matrix), FLT_MAX, .first = INT64_MAX};
    if (!overflows)
        search.limit = (float)fmin(ratio_limit * percentile, FLT_MAX);
    const bool tall = weight->scheme->transposed;
    search.tile.cols = min_i64(weight->cols, tall ? SAMPLE_VALUES / 128 : SAMPLE_VALUES);
    search.tile.rows = tall ? 128 : SAMPLE_VALUES / search.tile.cols;
    const int64_t tiles =
        ceil_div(weight->rows, search.tile.rows) * ceil_div(weight->cols, search.tile.cols);
    if (!parallel_for(checker->runner, tiles, search_tile, &search) || search.count == 0)
        return false;
    Finding finding = at_value(weight, matrix * weight->rows * weight->cols + search.first);
    finding.count = search.count;
    place_on_field(checker, weight, matrix, search.first, &finding);
    record_mark(record, one_matrix(matrix), MATRIX_FLAWED);
    if (overflows)
        report(checker, record, KIND_NON_FINITE, SEVERITY_ERROR, finding,
               "A value overflows when it is scaled%s, and the layer's output turns to NaN. Its "
               "scale is far too large, so its bytes are probably damaged.",
               clause_first_of(search.count).text);
    else
        report(checker, record, KIND_OUTLIER, SEVERITY_WARNING, finding,
               "A value is over %.0f times the matrix's 99th percentile of %.2g%s; the largest is "
               "%.2g. It swamps its row's output. A flipped bit or a damaged page is the likely "
               "cause.",
               ratio_limit, percentile, clause_first_of(search.count).text, largest);
    return true;
}

void rule_outlier(Checker *checker) {
    EACH_SELECTED (record, checker) {
        const MatrixRange matrices = checker_matrices(checker, record);
        if (record->spread <= clear_spread || range_is_empty(matrices) ||
            !record_is_learnt_matrix(record))
            continue;
        for (int64_t matrix = matrices.first; matrix < matrices.end; matrix++)
            if (record_state(record, matrix) != MATRIX_BROKEN &&
                check_matrix(checker, record, matrix))
                break;
    }
}
