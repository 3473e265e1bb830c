#include "model/writer/stream.h"

#include <inttypes.h>

#include "model/analysis/parallel.h"
#include "model/writer/band_writer.h"

constexpr int32_t COPY_BYTES = 1 << 20;

// A band to convert or, if `tensor` is set, bytes to copy.
typedef struct {
    WrittenBand band;
    const OutputTensor *tensor;
    int64_t offset, size;
    BandOutcome outcome;
    BandErrors errors;
    Error error;
} Job;

typedef struct {
    const Runner *runner;
    const Plan *plan;
    const TrialSink *sink;
    Job *jobs;
    BandWriter **writers;
    atomic_bool stopped;

    // Where the next job starts.
    int64_t conversion, matrix, row;
    int64_t tensor, offset;

    // What has been committed.
    Tally *tally; // of the current matrix
    TrialResult result;
    TrialSummary *summary;
    WriteOutcome outcome;
    Error *error;
} Stream;

static bool next_band(Stream *stream, Job *job) {
    const Plan *plan = stream->plan;
    const Trial *trial = &plan->request->trial;
    if (stream->conversion == plan->selection.count)
        return false;
    const Conversion *conversion = &plan->conversions[stream->conversion];
    job->band = (WrittenBand){
        .conversion = conversion,
        .matrix = stream->matrix,
        .first_row = stream->row,
        .rows = min_i64(band_rows(plan, conversion), conversion->rows - stream->row),
        .reference = trial_reference(trial, conversion->weight, stream->matrix),
    };
    if (!ranges_encoder(trial->ranges, conversion->weight, stream->matrix, plan->target,
                        trial->ties, &job->band.encoder, &job->error))
        job->outcome = BAND_UNREADABLE;
    stream->row = (stream->row + job->band.rows) % conversion->rows;
    if (stream->row == 0)
        stream->matrix = (stream->matrix + 1) % conversion->weight->matrices;
    stream->conversion += stream->row == 0 && stream->matrix == 0;
    return true;
}

static bool next_copy(Stream *stream, Job *job) {
    const OutputShards *output = &stream->plan->output;
    for (; stream->tensor < output->tensor_count; stream->tensor++, stream->offset = 0) {
        const OutputTensor *tensor = output->tensors[stream->tensor];
        if (!tensor->source || stream->offset == tensor->bytes)
            continue;
        job->tensor = tensor;
        job->offset = stream->offset;
        job->size = min_i64(COPY_BYTES, tensor->bytes - stream->offset);
        stream->offset += job->size;
        return true;
    }
    return false;
}

static bool next_conversion_job(void *context, int32_t slot) {
    Stream *stream = context;
    stream->jobs[slot] = (Job){};
    return !stream->stopped && next_band(stream, &stream->jobs[slot]);
}

static bool next_copy_job(void *context, int32_t slot) {
    Stream *stream = context;
    stream->jobs[slot] = (Job){};
    return !stream->stopped && next_copy(stream, &stream->jobs[slot]);
}

static void work(void *context, int32_t slot, int32_t thread) {
    Stream *stream = context;
    Job *job = &stream->jobs[slot];
    if (job->outcome != BAND_WRITTEN || stream->stopped)
        return;
    if (!stream->writers[thread])
        stream->writers[thread] = band_writer_create(stream->plan);
    BandWriter *writer = stream->writers[thread];
    job->outcome = job->tensor ? band_copy(writer, job->tensor, job->offset, job->size, &job->error)
                               : band_write(writer, &job->band, &job->errors, &job->error);
    const Weight *weight = job->tensor ? nullptr : job->band.conversion->weight;
    const int64_t done = weight ? job->band.rows * job->band.conversion->cols : job->size;
    stream->runner->progress->done += done;
    stream->runner->progress->bytes +=
        weight
            ? (int64_t)((double)done * (double)weight_bytes(weight) / (double)weight_values(weight))
            : done;
}

static void stop(Stream *stream, WriteOutcome outcome, const Error *why) {
    stream->outcome = outcome;
    *stream->error = *why;
    stream->stopped = true;
}

// A turned weight is reported in the shape in which it was encoded, which its indices refer to.
static Weight as_encoded(const Conversion *conversion) {
    Weight weight = *conversion->weight;
    weight.rows = weight.shape.dims[weight.shape.rank - 2] = conversion->rows;
    weight.cols = weight.shape.dims[weight.shape.rank - 1] = conversion->cols;
    return weight;
}

static void finish_matrix(Stream *stream, const WrittenBand *band) {
    const Trial *trial = &stream->plan->request->trial;
    const TrialSink *sink = stream->sink;
    const Weight encoded = as_encoded(band->conversion);
    const Weight *weight = band->conversion->turned ? &encoded : band->conversion->weight;
    const Pass pass = {.kind = PASS_TRIAL,
                       .has_reference = band->reference,
                       .encoder_count = 1,
                       .encoders = {band->encoder}};
    Tally *tally = stream->tally;
    trial_result_add(&stream->result, trial, weight, band->matrix, &pass, tally);
    if (sink->matrix)
        sink->matrix(sink->context, weight, band->matrix, tally->trials);
    tally->trials[0] = tally->error = tally->after[0] = (ErrorTally){};
    if (band->matrix + 1 < weight->matrices)
        return;
    trial_summary_add(stream->summary, trial, &stream->result);
    if (sink->weight)
        sink->weight(sink->context, weight, &stream->result, nullptr);
    stream->result = (TrialResult){};
}

static void commit(void *context, int32_t slot) {
    Stream *stream = context;
    Job *job = &stream->jobs[slot];
    if (stream->stopped)
        return;
    if (job->errors.error.sums.non_finite > 0) {
        error_set(&job->error,
                  "%s holds NaN or infinity, which no scale can encode; `quantscope "
                  "check` says where",
                  job->band.conversion->weight->name);
        job->outcome = BAND_UNREADABLE;
    }
    if (job->outcome != BAND_WRITTEN) {
        stop(stream, job->outcome == BAND_UNREADABLE ? WRITE_BAD_SOURCE : WRITE_FAILED,
             &job->error);
    } else if (!job->tensor) {
        error_tally_merge(&stream->tally->trials[0], &job->errors.error);
        error_tally_merge(&stream->tally->error, &job->errors.before);
        error_tally_merge(&stream->tally->after[0], &job->errors.after);
        if (job->band.first_row + job->band.rows == job->band.conversion->rows)
            finish_matrix(stream, &job->band);
    }
}

// A copied byte counts as one value.
static int64_t work_ahead(const Plan *plan) {
    const Trial *trial = &plan->request->trial;
    int64_t total = ranges_pending(trial->ranges, &plan->selection, trial->targets, 1);
    for (int64_t i = 0; i < plan->selection.count; i++)
        total += weight_values(plan->selection.weights[i]);
    for (int64_t i = 0; i < plan->output.tensor_count; i++)
        total += plan->output.tensors[i]->source ? plan->output.tensors[i]->bytes : 0;
    return total;
}

// Copying comes last, so that a conversion which is refused has wasted no time on it.
static bool run(Stream *stream) {
    const Plan *plan = stream->plan;
    const Trial *trial = &plan->request->trial;
    if (!ranges_fill(trial->ranges, stream->runner, &plan->selection, trial->targets, 1) ||
        !parallel_run(stream->runner, &(Tasks){next_conversion_job, work, commit, stream}))
        return false;
    if (!stream->stopped && plan->request->exact && stream->summary->verdict != VERDICT_LOSSLESS) {
        Error why;
        error_set(&why, "the conversion changes %" PRId64 " values, so it is not exact",
                  stream->summary->total.targets[0].error.tally.sums.mismatches);
        stop(stream, WRITE_INEXACT, &why);
    }
    return parallel_run(stream->runner, &(Tasks){next_copy_job, work, commit, stream});
}

WriteOutcome stream_tensors(const Runner *runner, const Plan *plan, const TrialSink *sink,
                            TrialSummary *summary, Error *error) {
    Stream stream = {
        .runner = runner,
        .plan = plan,
        .sink = sink,
        .jobs = NEW(Job, runner->threads * SLOTS_PER_THREAD),
        .writers = NEW(BandWriter *, runner->threads),
        .tally = NEW(Tally, 1),
        .summary = summary,
        .error = error,
    };
    runner->progress->total += work_ahead(plan);
    if (!run(&stream))
        stop(&stream, WRITE_CANCELLED, &(Error){"cancelled"});
    if (stream.outcome != WRITE_DONE && summary->measured < plan->selection.count)
        summary->verdict = VERDICT_INCOMPLETE;
    for (int32_t i = 0; i < runner->threads; i++)
        if (stream.writers[i])
            band_writer_destroy(stream.writers[i]);
    free(stream.jobs);
    free(stream.writers);
    free(stream.tally);
    return stream.outcome;
}
