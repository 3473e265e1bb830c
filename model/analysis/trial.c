// Runs every target of a trial over each selected matrix, and adds up the results.
#include "model/analysis/matrices.h"
#include "model/analysis/measure.h"
#include "model/analysis/transcode.h"

typedef struct {
    const Trial *trial;
    const TrialSink *sink;
    TrialSummary *summary;
    MatrixCursor cursor;
    TrialResult result;
    FirstProblem problem;
} TrialRun;

static double mean_bits(double bits, int64_t count, double more_bits, int64_t more) {
    return count + more ? bits + (more_bits - bits) * (double)more / (double)(count + more) : 0;
}

void trial_result_add(TrialResult *result, const Trial *trial, const Weight *weight, int64_t matrix,
                      const Pass *pass, const Tally *tally) {
    const double values = (double)(weight->rows * weight->cols);
    result->has_reference |= pass->has_reference;
    error_tally_merge(&result->before, &tally->error);
    for (int32_t i = 0; i < trial->target_count; i++) {
        TargetResult *target = &result->targets[i];
        weight_error_add(&target->error, weight, matrix, &tally->trials[i]);
        error_tally_merge(&target->after, &tally->after[i]);
        target->exact_route = pass->encoders[i].rule == RULE_NV_FROM_MXFP4;
        // Rounding a codebook changes how the stored bits are used, not how many there are.
        target->bits_per_weight =
            pass->encoders[i].rounds_codebook
                ? 8.0 * (double)weight_bytes(weight) / (double)weight_values(weight)
                : target_bits(trial->targets[i], weight->rows, weight->cols) / values;
    }
}

void trial_summary_add(TrialSummary *summary, const Trial *trial, const TrialResult *result) {
    TrialResult *total = &summary->total;
    *(result ? &summary->measured : &summary->unreadable) += 1;
    int64_t mismatches = 0;
    for (int32_t i = 0; i < trial->target_count; i++) {
        TargetResult *into = &total->targets[i];
        if (result) {
            const TargetResult *from = &result->targets[i];
            into->bits_per_weight = mean_bits(into->bits_per_weight, into->error.tally.count,
                                              from->bits_per_weight, from->error.tally.count);
            into->exact_route = from->exact_route && (into->exact_route || summary->measured == 1);
            into->error.worst_rel_rms = fmax(into->error.worst_rel_rms, from->error.worst_rel_rms);
            error_tally_merge(&into->error.tally, &from->error.tally);
            error_tally_merge(&into->after, &from->after);
        }
        mismatches += into->error.tally.sums.mismatches;
    }
    if (result) {
        total->has_reference |= result->has_reference;
        error_tally_merge(&total->before, &result->before);
    }
    summary->verdict =
        verdict_of(total->targets[0].error.tally.count, summary->unreadable, mismatches);
}

const View *trial_reference(const Trial *trial, const Weight *weight, int64_t matrix) {
    const Pair *pair = trial->pairing ? pairing_find(trial->pairing, weight) : nullptr;
    if (!pair || weight->problem || matrix >= weight->matrices)
        return nullptr;
    const View *view = &pair->views[matrix];
    return view->rows == weight->rows && view->cols == weight->cols ? view : nullptr;
}

static bool make_encoders(const Trial *trial, const ViewPart *part, Pass *pass, Error *error) {
    for (int32_t i = 0; i < trial->target_count; i++)
        if (!ranges_encoder(trial->ranges, part->weight, part->matrix, trial->targets[i],
                            trial->ties, &pass->encoders[i], error))
            return false;
    pass->encoder_count = trial->target_count;
    return true;
}

static bool next_matrix(void *context, Measurement *measurement) {
    TrialRun *run = context;
    const Trial *trial = run->trial;
    if (run->cursor.index == trial->selection->count)
        return false;
    const Weight *weight = trial->selection->weights[run->cursor.index];
    View *subject = &measurement->subject;
    *subject = matrix_cursor_take(&run->cursor, weight, view_of);
    measurement->pass.kind = PASS_TRIAL;
    Error error;
    if (subject->rows > 0 && !make_encoders(trial, subject->parts, &measurement->pass, &error)) {
        measurement->tag = 1; // add_matrix asks again, for the reason
        subject->rows = 0;
    }
    const View *reference = trial_reference(trial, weight, subject->parts[0].matrix);
    measurement->pass.has_reference = reference != nullptr;
    if (reference)
        measurement->reference = *reference;
    return true;
}

static void finish_weight(TrialRun *run, const Weight *weight) {
    const TrialResult *result = run->problem.found ? nullptr : &run->result;
    trial_summary_add(run->summary, run->trial, result);
    if (run->sink->weight)
        run->sink->weight(run->sink->context, weight, result, first_problem(&run->problem));
    run->result = (TrialResult){};
    run->problem.found = false;
}

static void add_matrix(void *context, const Measurement *measurement, const Tally *tally,
                       const char *problem) {
    TrialRun *run = context;
    const ViewPart *part = measurement->subject.parts;
    if (measurement->tag) {
        Pass pass;
        Error error = {"its range could not be read"};
        make_encoders(run->trial, part, &pass, &error);
        first_problem_note(&run->problem, error.message);
    }
    first_problem_note(&run->problem, problem);
    if (!problem && measurement->subject.rows > 0) {
        trial_result_add(&run->result, run->trial, part->weight, part->matrix, &measurement->pass,
                         tally);
        if (run->sink->matrix)
            run->sink->matrix(run->sink->context, part->weight, part->matrix, tally->trials);
    }
    if (is_last_matrix(&measurement->subject, run->trial->selection->expert))
        finish_weight(run, part->weight);
}

// The ranges of a few weights and then their trial, so that results come in from the start and
// the second read finds the page cache warm.
static int64_t batch_end(const Selection *selection, int64_t first, int32_t threads) {
    const int64_t enough = (int64_t)threads << 26;
    int64_t end = first;
    for (int64_t values = 0; end < selection->count && values < enough; end++)
        values += selected_values(selection->weights[end], selection->expert);
    return end;
}

static bool run_batch(const Runner *runner, TrialRun *run, const Trial *whole, int64_t first,
                      int64_t end) {
    const Selection *selection = whole->selection;
    const Selection batch = {selection->weights + first, end - first, selection->expert};
    Trial trial = *whole;
    trial.selection = &batch;
    run->trial = &trial;
    run->cursor = (MatrixCursor){.expert = batch.expert};
    const bool finished =
        ranges_fill(trial.ranges, runner, &batch, trial.targets, trial.target_count) &&
        measure(runner, &(Measurements){next_matrix, add_matrix, run});
    run->trial = whole;
    return finished;
}

bool trial_run(const Runner *runner, const Trial *trial, const TrialSink *sink,
               TrialSummary *summary) {
    const Selection *selection = trial->selection;
    *summary = (TrialSummary){};
    runner->progress->total +=
        ranges_pending(trial->ranges, selection, trial->targets, trial->target_count);
    for (int64_t i = 0; i < selection->count; i++)
        runner->progress->total += selected_values(selection->weights[i], selection->expert);
    TrialRun run = {.sink = sink, .summary = summary};
    bool finished = true;
    for (int64_t first = 0, end; finished && first < selection->count; first = end) {
        end = batch_end(selection, first, runner->threads);
        finished = run_batch(runner, &run, trial, first, end);
    }
    if (!finished && summary->verdict != VERDICT_NOTHING_COMPARED)
        summary->verdict = VERDICT_INCOMPLETE;
    return finished;
}
