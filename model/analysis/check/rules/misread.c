// Compares with the reference, and for each matrix that fits badly looks for a reading that fits.
#include "model/analysis/check/fit/misfit.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/analysis/compare.h"
#include "model/analysis/parallel.h"
#include "model/container/names.h"
#include "model/reading.h"

static const double worth_a_trial = 1.4; // times the typical error
static const double least_gain = 0.05;   // from 1
static const double sure_gain = 0.4;     // and more than the coarsest format shrinks its values
static const double lost_row = 0.7;      // a cosine that no format's rounding leads to

static void keep_misfit(void *context, const Pair *pair, int64_t matrix, const ErrorTally *tally) {
    Checker *checker = context;
    Record *record = checker_record(checker, pair->weight);
    const View *reference = &pair->views[matrix];
    const double typical =
        hypot(typical_error(pair->weight), typical_error(reference->parts[0].weight));
    const Fit fit = fit_of(&tally->sums);
    const bool has_gain = fabs(fit.gain - 1) > fmax(least_gain, fmin(fit.residual, sure_gain));
    const bool has_lost_row = tally->rows > 0 && tally->row_cosine_min < lost_row;
    if (record->failed || record_state(record, matrix) == MATRIX_BROKEN ||
        !(fit.error > fmin(worth_a_trial * typical, error_limit(typical)) || has_gain ||
          has_lost_row))
        return;
    RESERVE(checker->misfits, checker->misfit_count, checker->misfit_capacity);
    checker->misfits[checker->misfit_count++] =
        (Misfit){record, reference, matrix, *tally, typical, .cause = CAUSE_UNKNOWN};
}

static void note_problem(void *context, const Pair *pair, const WeightError *error,
                         const char *problem) {
    Checker *checker = context;
    const Record *record = checker_record(checker, pair->weight);
    if (error || !record->readable || record->failed)
        return;
    // It is the reference that cannot be read, and one finding says so.
    checker->uncompared++;
    if (!checker->reference_failed)
        report(checker, nullptr, KIND_UNREADABLE, SEVERITY_ERROR,
               (Finding){.weight = pair->weight->name},
               "It could not be compared with the reference: %s.", problem);
    checker->reference_failed = true;
}

static void diagnose(void *context, int64_t index, int32_t thread) {
    const Checker *checker = context;
    misfit_diagnose(checker->checkpoint, &checker->misfits[index],
                    checker_scratch(checker, thread));
}

static bool confirm_reading(Checker *checker, Misfit *misfit) {
    Reread reread;
    Error ignored;
    if (!weight_reread(checker->checkpoint, misfit->record->weight, misfit->reading, &reread,
                       &ignored))
        return false;
    const Measurement measurement = {
        .subject = view_against(&reread.weight, misfit->matrix, misfit->reference),
        .reference = *misfit->reference,
        .pass = {.kind = PASS_COMPARE, .has_reference = true}};
    const Tally *tally = checker_measure(checker, misfit->record, &measurement);
    if (!tally)
        return false;
    const Fit fit = fit_of(&tally->error.sums);
    const bool leaves_gain = is_far_better(fit.residual, fit.error);
    misfit->fitted = leaves_gain ? fit.gain : 1;
    misfit->residual = leaves_gain ? fit.residual : fit.error;
    return reading_is_better(misfit, fit, fit_of(&misfit->tally.sums));
}

static double mean_of(Checker *checker, Record *record, View view) {
    const Tally *tally =
        checker_measure(checker, record, &(Measurement){.subject = view, .pass.kind = PASS_STATS});
    return tally ? tally->stats.moments.mean : NAN;
}

static bool confirm_offset(Checker *checker, Misfit *misfit) {
    Record *record = misfit->record;
    const ErrorSums *sums = &misfit->tally.sums;
    const View view = view_against(record->weight, misfit->matrix, misfit->reference);
    misfit->fitted = mean_of(checker, record, view) - mean_of(checker, record, *misfit->reference);
    const double left = sums->dd - misfit->fitted * misfit->fitted * (double)misfit->tally.count;
    misfit->residual = sqrt(fmax(left, 0) / fmax(sums->aa, sums->rr));
    // Any constant is near the reference plus a large offset, so its pattern must be there too.
    return isfinite(left) && misfit->residual <= error_limit(misfit->typical) &&
           (sums->rr == 0 || is_far_better(sqrt(fmax(left, 0) / sums->rr), 1));
}

static bool is_confirmed(Checker *checker, Misfit *misfit) {
    if ((misfit->cause == CAUSE_READING && !confirm_reading(checker, misfit)) ||
        (misfit->cause == CAUSE_OFFSET && !confirm_offset(checker, misfit)))
        misfit->cause = CAUSE_UNKNOWN;
    return misfit->cause != CAUSE_UNKNOWN && misfit->cause != CAUSE_CHANNEL_GAINS;
}

// The tensor that a reading is first about.
static PlaneRole plane_read_by(const Weight *weight, const char *reading) {
    if (starts_with(reading, "global=") && scheme_has(weight->scheme, PLANE_GLOBAL))
        return PLANE_GLOBAL;
    if (starts_with(reading, "global=") || starts_with(reading, "scales="))
        return PLANE_SCALES;
    return starts_with(reading, "zeros=") ? PLANE_ZEROS : PLANE_CODES;
}

// `count` matrices of the weight are misread, of which `alike` as this one is.
static void report_misread(Checker *checker, const Misfit *misfit, int64_t count, int64_t alike) {
    const Weight *weight = misfit->record->weight;
    const double error = fit_of(&misfit->tally.sums).error;
    const Clause experts = clause_experts(count);
    const char *reading = misfit->cause == CAUSE_READING ? misfit->reading : "";
    Finding finding = at_plane(weight, plane_read_by(weight, reading), misfit->matrix);
    finding.has_expert &= alike < weight->matrices;
    finding.count = finding.has_expert ? count : 0;
    finding.has_fitted = misfit->cause != CAUSE_READING || misfit->fitted != 1;
    finding.fitted = misfit->fitted;
    if (misfit->cause == CAUSE_READING) {
        finding.reading = misfit->reading;
        report(checker, misfit->record, KIND_MISREAD, SEVERITY_ERROR, finding,
               "Read as %s%s, its error against the reference falls from %.2g to %.2g. A loader "
               "that reads it as its layout says gets garbage. The writer followed another "
               "convention: convert it again.%s",
               misfit->reading,
               finding.has_fitted ? clause_of(" with a gain of %.4g", misfit->fitted).text : "",
               error, misfit->residual, experts.text);
        return;
    }
    const bool gain = misfit->cause == CAUSE_GAIN;
    finding.reading = gain ? "gain" : "offset";
    report(checker, misfit->record, KIND_MISREAD, SEVERITY_ERROR, finding,
           "Its values are the reference's %s %.4g; allowing for that, the error falls from %.2g "
           "to %.2g. The layer's output is wrong by as much. %s%s",
           gain ? "times" : "plus", misfit->fitted, error, misfit->residual,
           gain ? "A scale was dropped, applied twice or taken from another layer."
                : "One side stores a norm plus one, or a zero point is off.",
           experts.text);
}

// Confirms the misfits of one weight, which follow each other, and returns the end of them.
static Misfit *settle_weight(Checker *checker, Misfit *misfit) {
    Record *record = misfit->record;
    const Misfit *first = nullptr;
    int64_t count = 0;
    int64_t alike = 0;
    for (; misfit < checker->misfits + checker->misfit_count && misfit->record == record;
         misfit++) {
        if (checker_cancelled(checker) || !is_confirmed(checker, misfit))
            continue;
        first = first ? first : misfit;
        count++;
        alike += misfit->cause == first->cause && strcmp(misfit->reading, first->reading) == 0;
        record_mark(record, one_matrix(misfit->matrix), MATRIX_BROKEN);
    }
    if (first && !checker_cancelled(checker))
        report_misread(checker, first, count, alike);
    return misfit;
}

void rule_misread(Checker *checker) {
    const Pairing *pairing = checker->request->pairing;
    if (pairing->reference->incomplete)
        report(checker, nullptr, KIND_UNREADABLE, SEVERITY_ERROR, (Finding){},
               "The reference %s is damaged, so not every weight could be compared. Run check on "
               "the reference to see why.",
               pairing->reference->name);
    checker->reference_failed = pairing->reference->incomplete;
    CompareSummary summary;
    if (!compare_run(checker->runner, pairing, &(CompareSink){note_problem, keep_misfit, checker},
                     &summary) ||
        !parallel_for(checker->runner, checker->misfit_count, diagnose, checker))
        return;
    checker->compared = summary.compared;
    for (Misfit *misfit = checker->misfits; misfit < checker->misfits + checker->misfit_count;)
        misfit = settle_weight(checker, misfit);
}
