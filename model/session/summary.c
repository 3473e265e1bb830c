#include "model/session/summary.h"

#include "model/analysis/stats.h"
#include "quant/random.h"

constexpr int32_t SAMPLE_ABOVE = 1 << 29;
constexpr int32_t SAMPLE_TILES = 64;
constexpr int32_t SAMPLE_EDGE = 128;

typedef struct {
    Session *session;
    const Weight *weight;
    int64_t matrix, facet;
    Gauge gauge;
} Request;

static void publish(Job *job, const StatsTally *stats, bool is_sample) {
    Summary fresh = {.moments = stats->moments, .is_sample = is_sample};
    memcpy(fresh.codes, stats->codes, sizeof fresh.codes);
    fresh.entries = NEW(HistogramEntry, histogram_entry_count(&stats->values));
    fresh.entry_count = histogram_entries(&stats->values, fresh.entries);
    Summary *summary = job->result;
    job_lock(job);
    free(summary->entries);
    *summary = fresh;
    job->held_bytes = fresh.entry_count * (int64_t)sizeof *fresh.entries;
    job_unlock(job);
}

static void count_values(StatsTally *stats, const float *values, int64_t count) {
    Moments moments = {.min = INFINITY, .max = -INFINITY};
    for (int64_t i = 0; i < count; i++) {
        if (!float_is_finite(values[i]))
            continue;
        histogram_add(&stats->values, histogram_key(values[i]), 1);
        moments.finite++;
        moments.zeros += values[i] == 0;
        moments.mean += values[i];
        moments.min = values[i] < moments.min ? values[i] : moments.min;
        moments.max = values[i] > moments.max ? values[i] : moments.max;
    }
    moments.non_finite = count - moments.finite;
    moments.mean /= (double)max_i64(1, moments.finite);
    for (int64_t i = 0; i < count; i++)
        if (float_is_finite(values[i]))
            moments.spread += (values[i] - moments.mean) * (values[i] - moments.mean);
    moments_merge(&stats->moments, &moments);
}

// Something to look at while a very large weight is read. A failure is left to the real pass.
static void publish_sample(Job *job, MatrixRange matrices) {
    const Request *request = job->request;
    const Weight *weight = request->weight;
    StatsTally *stats = NEW(StatsTally, 1);
    float *values = NEW(float, SAMPLE_EDGE *SAMPLE_EDGE);
    Reader *reader = reader_create();
    Random random = {1};
    Error error;
    for (int32_t i = 0; i < SAMPLE_TILES && !job->runner.progress->cancelled; i++) {
        View view =
            view_of(weight, matrices.first + random_below(&random, matrices.end - matrices.first));
        view.facet = (Facet)request->facet;
        Rect rect = {.row = round_down(random_below(&random, weight->rows), SAMPLE_EDGE),
                     .col = round_down(random_below(&random, weight->cols), SAMPLE_EDGE)};
        rect.rows = min_i64(SAMPLE_EDGE, weight->rows - rect.row);
        rect.cols = min_i64(SAMPLE_EDGE, weight->cols - rect.col);
        if (view_decode(reader, &view, rect, values, &error))
            count_values(stats, values, rect.rows * rect.cols);
    }
    if (stats->moments.finite > 0)
        publish(job, stats, true);
    reader_destroy(reader);
    free(values);
    free(stats);
}

static void take_stats(void *context, const Weight *weight, const StatsTally *stats,
                       const char *problem) {
    Job *job = context;
    if (stats)
        publish(job, stats, false);
    else
        error_set(&job->error, "%s cannot be read: %s", weight->name, problem);
}

static bool count_tile(void *context, const SweptTile *tile, int32_t thread) {
    count_values((StatsTally *)context + thread, tile->counterparts,
                 tile->rect.rows * tile->rect.cols);
    return true;
}

static bool sum_up_counterpart(Job *job, MatrixRange matrices) {
    const Request *request = job->request;
    StatsTally *tallies = NEW(StatsTally, job->runner.threads);
    const Sweep sweep = {.subject =
                             session_subject(request->session, request->weight, request->gauge),
                         .matrices = matrices,
                         .rect = weight_whole_rect(request->weight),
                         .visit = count_tile,
                         .context = tallies};
    const bool swept = sweep_run(&job->runner, &sweep, &job->error);
    for (int32_t thread = 1; thread < job->runner.threads; thread++)
        stats_merge(tallies, &tallies[thread]);
    if (swept)
        publish(job, tallies, false);
    free(tallies);
    return swept;
}

static bool run(Job *job) {
    const Request *request = job->request;
    const Weight *weight = request->weight;
    const MatrixRange matrices = weight_matrices(weight, request->matrix);
    if (request->gauge != GAUGE_NONE)
        return sum_up_counterpart(job, matrices);
    if ((matrices.end - matrices.first) * weight->rows * weight->cols > SAMPLE_ABOVE)
        publish_sample(job, matrices);
    const Selection selection = {&weight, 1, request->matrix};
    return stats_run(&job->runner, &selection, (Facet)request->facet, take_stats, job) &&
           !job->error.message[0];
}

static void release(Job *job) {
    free(((Summary *)job->result)->entries);
}

Job *summary_want(Jobs *jobs, Session *session, const Weight *weight, int64_t matrix, Facet facet,
                  Gauge gauge) {
    static const JobKind kind = {.title = "counting",
                                 .lane = LANE_SCREEN,
                                 .request_size = sizeof(Request),
                                 .result_size = sizeof(Summary),
                                 .run = run,
                                 .release = release};
    return jobs_want(
        jobs, &kind,
        &(Request){session, weight, weight_is_stack(weight) ? matrix : -1, facet, gauge});
}

const Summary *summary_of(const Job *job) {
    const Summary *summary = job->result;
    return summary->entries && job->state != JOB_FAILED ? summary : nullptr;
}

double summary_quantile(const Summary *summary, double share) {
    double wanted = share * (double)summary->moments.finite;
    for (int32_t i = 0; i < summary->entry_count; i++) {
        wanted -= (double)summary->entries[i].count;
        if (wanted <= 0 || i + 1 == summary->entry_count)
            return summary->entries[i].value;
    }
    return NAN;
}

// Adds a count that lies evenly between two positions, which are measured in bins.
static void spread(double *bins, int32_t bin_count, double from, double to, double count) {
    if (!(to >= 0 && from <= bin_count))
        return;
    if (to - from < 0.05) {
        bins[min_i64((int64_t)fmax(from, 0), bin_count - 1)] += count;
        return;
    }
    for (int32_t bin = (int32_t)fmax(from, 0); bin < bin_count && bin < to; bin++)
        bins[bin] += count * (fmin(to, bin + 1) - fmax(from, bin)) / (to - from);
}

void summary_bins(const Summary *summary, double low, double high, bool logarithmic, double *bins,
                  int32_t bin_count) {
    memset(bins, 0, (size_t)bin_count * sizeof *bins);
    const double per_unit = bin_count / (high - low);
    for (int32_t i = 0; i < summary->entry_count && bin_count > 0; i++) {
        const float value = summary->entries[i].value;
        double near = value;
        double far = value == 0 ? 0 : float_from_bits(float_bits(value) | 0xffff);
        if (logarithmic) {
            near = log2(fabs(near));
            far = log2(fabs(far));
        }
        spread(bins, bin_count, (fmin(near, far) - low) * per_unit,
               (fmax(near, far) - low) * per_unit, (double)summary->entries[i].count);
    }
}
