// Trained linear layers have small weights: the largest medians seen in published models, T5's,
// are below 2. The scans clear nearly every matrix, a sample settles most of the rest, and only a
// close call is counted in full.
#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"

constexpr int32_t STRIPS = 4;
constexpr int32_t STRIP_ROWS = 2;
constexpr int32_t STRIP_COLS = 256;

static const double median_limit = 5;
static const double doubt = 2; // how far a sample's median is trusted to be from the true one

// What a typical magnitude of the scanned floats must be multiplied by, to exceed the median.
static double headroom(const Scheme *scheme) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    if (scheme->kind != SCHEME_SCALED)
        return scheme->kind == SCHEME_TRELLIS ? 4 : 16 * (double)codes->block_cols;
    const double gain = scheme->gain != 0 ? fabsf(scheme->gain) : 1;
    switch (codes->element) {
    case ELEMENT_INT:
    case ELEMENT_UINT: return ldexp(gain, codes->bits);
    case ELEMENT_TABLE: return 2 * gain;
    default: return (codes->bits < 8 ? 28 : 3) * gain;
    }
}

// The scale that the codes of an 8-bit float have until they are scanned.
static double unscanned_codes(const Checker *checker, const Scheme *scheme) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    if (checker->codes_scanned || codes->bits != 8 || !element_fields(codes->element).exponent)
        return 1;
    return element_fields(codes->element).exponent == 4 ? 448 : 57344;
}

static bool is_suspect(const Checker *checker, const Record *record) {
    const Weight *weight = record->weight;
    if (!record->linear || !record->readable || record->weighed)
        return false;
    if (weight_is_plain(weight) && !name_is_module_weight(weight->name) && !weight_is_stack(weight))
        return false;
    return record->level * headroom(weight->scheme) * unscanned_codes(checker, weight->scheme) >
           median_limit;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// 0 if it is far below the limit, and NaN if it cannot be read or holds only zeros.
static double sampled_median(Checker *checker, Record *record, int64_t matrix) {
    const View view = view_as_stored(record->weight, matrix);
    Scratch *scratch = checker_scratch(checker, 0);
    float *magnitudes = scratch->others;
    int64_t count = 0;
    int64_t small = 0;
    for (int64_t strip = 0; strip < STRIPS; strip++) {
        Rect rect = {0, 0, min_i64(STRIP_ROWS, view.rows), min_i64(STRIP_COLS, view.cols)};
        rect.row = (view.rows - rect.rows) * (2 * strip + 1) / (2 * STRIPS);
        rect.col = round_down((view.cols - rect.cols) * strip / STRIPS, STRIP_COLS);
        Error error;
        if (!view_decode(scratch->reader, &view, rect, scratch->values, &error)) {
            report_unreadable(checker, record, nullptr, error.message);
            return NAN;
        }
        for (int64_t i = 0; i < rect.rows * rect.cols; i++) {
            magnitudes[count] = fabsf(scratch->values[i]);
            small += magnitudes[count] > 0 && magnitudes[count] < median_limit / doubt;
            count += magnitudes[count] > 0;
        }
    }
    if (count == 0 || 2 * small > count)
        return count ? 0 : NAN;
    qsort(magnitudes, (size_t)count, sizeof *magnitudes, compare_floats);
    return magnitudes[count / 2];
}

static double median_of(Checker *checker, Record *record, int64_t matrix) {
    const double sampled = sampled_median(checker, record, matrix);
    if (sampled < median_limit / doubt || sampled > median_limit * doubt ||
        checker->request->quick || record->failed)
        return sampled;
    const StatsTally *stats = checker_stats(checker, record, matrix, FACET_VALUES);
    return stats ? histogram_magnitude_quantile(&stats->values, 0.5, true) : NAN;
}

static PlaneRole widest_scale(const Scheme *scheme) {
    if (scheme_has(scheme, PLANE_GLOBAL))
        return PLANE_GLOBAL;
    return scheme_has(scheme, PLANE_SCALES) ? PLANE_SCALES : PLANE_CODES;
}

static void check_weight(Checker *checker, Record *record) {
    const Weight *weight = record->weight;
    const MatrixRange matrices = checker_matrices(checker, record);
    int64_t first = 0;
    double first_median = 0;
    int64_t count = 0;
    for (int64_t matrix = matrices.first; matrix < matrices.end; matrix++) {
        if (checker_cancelled(checker) || record_state(record, matrix) == MATRIX_BROKEN)
            continue;
        const double median = median_of(checker, record, matrix);
        if (!(median > median_limit))
            continue;
        if (count++ == 0) {
            first = matrix;
            first_median = median;
        }
        record_mark(record, one_matrix(matrix), MATRIX_BROKEN);
    }
    if (count == 0)
        return;

    report(checker, record, KIND_IMPLAUSIBLE_MAGNITUDE, SEVERITY_ERROR,
           at_plane(weight, widest_scale(weight->scheme), first),
           "Its median magnitude is %.2g, where trained layers stay far below %.0f. Activations "
           "overflow, and the model prints garbage. %s%s",
           first_median, median_limit,
           weight_is_plain(weight)
               ? "These are probably codes whose scale was dropped."
               : "A scale was probably inverted: some layouts multiply by it and others divide.",
           clause_experts(count).text);
}

void rule_implausible_magnitude(Checker *checker) {
    EACH_SELECTED (record, checker) {
        const bool has_scales = record->readable &&
                                record->weight->scheme->kind != SCHEME_SUPER_BLOCK &&
                                weight_is_quantised(record->weight);
        if (!(has_scales || checker->codes_scanned) || !is_suspect(checker, record))
            continue;
        record->weighed = true;
        check_weight(checker, record);
    }
}
