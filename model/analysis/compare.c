#include "model/analysis/compare.h"

#include "model/analysis/matrices.h"
#include "model/analysis/measure.h"

typedef struct {
    const Pairing *pairing;
    const CompareSink *sink;
    CompareSummary *summary;
    MatrixCursor cursor;
    WeightError error;
    FirstProblem problem;
} Comparison;

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"nothing-compared", "incomplete", "lossy", "lossless"};
    return names[verdict];
}

Verdict verdict_of(int64_t compared, int64_t missing, int64_t mismatches) {
    if (compared == 0)
        return VERDICT_NOTHING_COMPARED;
    if (missing > 0)
        return VERDICT_INCOMPLETE;
    return mismatches > 0 ? VERDICT_LOSSY : VERDICT_LOSSLESS;
}

void weight_error_add(WeightError *error, const Weight *weight, int64_t matrix,
                      const ErrorTally *tally) {
    const double rel_rms = tally->sums.dd == 0 ? 0 : sqrt(tally->sums.dd / tally->sums.rr);
    if (error->tally.count == 0 || rel_rms > error->worst_rel_rms) {
        error->worst_rel_rms = rel_rms;
        error->worst_matrix = matrix;
    }
    ErrorTally moved = *tally;
    error_tally_move(&moved, matrix * weight->rows, weight->cols);
    error_tally_merge(&error->tally, &moved);
}

static bool next_matrix(void *context, Measurement *measurement) {
    Comparison *run = context;
    if (run->cursor.index == run->pairing->pair_count)
        return false;
    const Pair *pair = &run->pairing->pairs[run->cursor.index];
    measurement->tag = run->cursor.index;
    measurement->pass.kind = PASS_COMPARE;
    View *subject = &measurement->subject;
    *subject = matrix_cursor_take(&run->cursor, pair->weight, view_of);
    measurement->pass.has_reference = !pair->weight->problem && pair->weight->matrices > 0;
    if (measurement->pass.has_reference) {
        // Where the reference is the smaller, the rest is padding.
        measurement->reference = pair->views[subject->parts[0].matrix];
        subject->rows = min_i64(subject->rows, measurement->reference.rows);
        subject->cols = min_i64(subject->cols, measurement->reference.cols);
    }
    return true;
}

static void finish_weight(Comparison *run, const Pair *pair) {
    CompareSummary *summary = run->summary;
    if (run->problem.found) {
        summary->unreadable++;
    } else {
        summary->compared++;
        summary->worst_rel_rms = fmax(summary->worst_rel_rms, run->error.worst_rel_rms);
        error_tally_merge(&summary->total, &run->error.tally);
    }
    if (run->sink->weight)
        run->sink->weight(run->sink->context, pair, run->problem.found ? nullptr : &run->error,
                          first_problem(&run->problem));
    run->error = (WeightError){};
    run->problem.found = false;
}

static void add_matrix(void *context, const Measurement *measurement, const Tally *tally,
                       const char *problem) {
    Comparison *run = context;
    const Pair *pair = &run->pairing->pairs[measurement->tag];
    const View *subject = &measurement->subject;
    first_problem_note(&run->problem, problem);
    if (!problem && tally->error.count > 0) {
        ErrorTally error = tally->error;
        const int64_t first = error.sums.first_mismatch; // in rows that may have been cropped
        error.sums.first_mismatch =
            first / subject->cols * pair->weight->cols + first % subject->cols;
        weight_error_add(&run->error, pair->weight, subject->parts[0].matrix, &error);
        if (run->sink->matrix)
            run->sink->matrix(run->sink->context, pair, subject->parts[0].matrix, &error);
    }
    if (is_last_matrix(subject, run->pairing->expert))
        finish_weight(run, pair);
}

bool compare_run(const Runner *runner, const Pairing *pairing, const CompareSink *sink,
                 CompareSummary *summary) {
    *summary = (CompareSummary){};
    for (int64_t i = 0; i < pairing->pair_count; i++)
        runner->progress->total += selected_values(pairing->pairs[i].weight, pairing->expert);
    Comparison run = {.pairing = pairing,
                      .sink = sink,
                      .summary = summary,
                      .cursor = {.expert = pairing->expert}};
    const bool finished = measure(runner, &(Measurements){next_matrix, add_matrix, &run});
    summary->verdict =
        verdict_of(summary->total.count, summary->unreadable + pairing->unmatched_count + !finished,
                   summary->total.sums.mismatches);
    return finished;
}
