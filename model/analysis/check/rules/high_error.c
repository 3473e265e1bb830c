// What is left of the matrices that fit badly, once every other rule has had its say.
#include "model/analysis/check/fit/misfit.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/json.h"

constexpr int32_t LEAST_ROW = 64;

static bool is_vector(const Weight *weight) {
    return weight->rows == 1 || weight->cols == 1;
}

// Any vector is some gains times another, so that explains one only if matrices were smoothed too.
static bool was_smoothed(const Checker *checker) {
    const char *algorithm =
        json_text(json_member(checker->checkpoint->quantisation, "quant_algo"), "");
    const char *method = checker->claims.method;
    bool found = (method && strcasestr(method, "awq")) || strcasestr(algorithm, "awq") ||
                 strcasestr(algorithm, "_sq");
    for (int64_t i = 0; i < checker->misfit_count && !found; i++)
        found = checker->misfits[i].cause == CAUSE_CHANNEL_GAINS &&
                !is_vector(checker->misfits[i].record->weight);
    return found;
}

// Outliers stretch a scale, and so coarsen the steps for all the values that share it. This is
// the error of rounding to the matrix's own smallest steps.
static double error_of_steps(Checker *checker, const Misfit *misfit) {
    const Scheme *scheme = misfit->record->weight->scheme;
    const Plane *codes = &scheme->planes[PLANE_CODES];
    if (scheme->kind == SCHEME_TRELLIS || codes->element == ELEMENT_TABLE ||
        scheme->scale_divides || (scheme->kind == SCHEME_SCALED && codes->bits > 8))
        return 0;
    const StatsTally *scales = checker_stats(checker, misfit->record, misfit->matrix, FACET_SCALES);
    const double step =
        (scheme->gain != 0 ? scheme->gain : 1) * element_value(codes->element, 8, 1);
    const double reference = sqrt(misfit->tally.sums.rr / (double)misfit->tally.count);
    return scales ? step * moments_rms(&scales->moments) / sqrt(12) / reference : 0;
}

// The error of the worst row, if it is no small one, which a coarse scale may round away; else 0.
static double error_of_lost_row(Checker *checker, const Misfit *misfit) {
    Scratch *scratch = checker_scratch(checker, 0);
    const View view = view_against(misfit->record->weight, misfit->matrix, misfit->reference);
    const Rect row = {misfit->tally.worst_row, 0, 1, min_i64(view.cols, SAMPLE_VALUES)};
    Error ignored; // both have just been read
    if (row.cols < LEAST_ROW || misfit->tally.rows == 0 ||
        !view_decode(scratch->reader, &view, row, scratch->values, &ignored) ||
        !view_decode(scratch->reader, misfit->reference, row, scratch->others, &ignored))
        return 0;
    ErrorSums sums = {};
    for (int64_t i = 0; i < row.cols; i++)
        error_sums_add_pair(&sums, scratch->values[i], scratch->others[i], i);
    const double typical_square = misfit->tally.sums.rr / (double)misfit->tally.count;
    return sums.rr / (double)row.cols > typical_square / 4 ? fit_of(&sums).error : 0;
}

static void judge(Checker *checker, const Misfit *misfit) {
    Record *record = misfit->record;
    const Weight *weight = record->weight;
    const double error = fit_of(&misfit->tally.sums).error;
    const int64_t first_row = misfit->matrix * weight->rows;
    if (error > error_limit(misfit->typical)) {
        const double expected = fmax(misfit->typical, error_of_steps(checker, misfit));
        if (error > error_limit(expected))
            report(checker, record, KIND_HIGH_ERROR, SEVERITY_WARNING,
                   at_row(checker, weight, first_row + misfit->tally.max_abs_row),
                   "Its relative RMS error against the reference is %.2g, where %s should give "
                   "about %.2g, and no other reading explains it. It is damaged, was rotated or "
                   "trained further, or the reference is not its source.",
                   error, weight->format, expected);
        return;
    }
    const double row_error = error_of_lost_row(checker, misfit);
    if (row_error > fmax(0.8, 4 * fmax(error, misfit->typical)))
        report(checker, record, KIND_HIGH_ERROR, SEVERITY_WARNING,
               at_row(checker, weight, first_row + misfit->tally.worst_row),
               "One row has a relative RMS error of %.2g against the reference, where the matrix "
               "has %.2g. That output is noise. Its bytes are probably damaged.",
               row_error, error);
}

void rule_high_error(Checker *checker) {
    const bool smoothed = was_smoothed(checker);
    const Misfit *end = checker->misfits + checker->misfit_count;
    for (const Misfit *misfit = checker->misfits; misfit < end; misfit++) {
        Record *record = misfit->record;
        const bool unexplained =
            misfit->cause == CAUSE_UNKNOWN || (misfit->cause == CAUSE_CHANNEL_GAINS && !smoothed);
        if (unexplained && !checker_cancelled(checker) && !record_has(record, KIND_HIGH_ERROR) &&
            record_state(record, misfit->matrix) == MATRIX_SOUND)
            judge(checker, misfit);
    }
    for (const Misfit *misfit = checker->misfits; misfit < end && smoothed; misfit++)
        if (misfit->cause == CAUSE_CHANNEL_GAINS &&
            record_state(misfit->record, misfit->matrix) == MATRIX_SOUND)
            report(checker, misfit->record, KIND_MISREAD, SEVERITY_NOTE,
                   at_plane(misfit->record->weight, PLANE_CODES, misfit->matrix),
                   "A gain for each row and column takes its error against the reference from "
                   "%.2g to %.2g. AWQ and SmoothQuant move such factors between layers on "
                   "purpose; if neither was used, its scales are wrong.",
                   fit_of(&misfit->tally.sums).error, misfit->residual);
}
