// The statistics and distribution of a weight, or of its counterpart, as a job for the screen.
#pragma once

#include "model/job.h"
#include "model/session/session.h"

// The result of the job. While that runs, it may hold the summary of a sample.
typedef struct {
    Moments moments;
    uint64_t codes[256];     // of the weight itself, when they have 8 bits or fewer
    HistogramEntry *entries; // in ascending order of value
    int32_t entry_count;
    bool is_sample;
} Summary;

// `matrix` is -1 for all of them. With a gauge it sums up the counterpart's values.
Job *summary_want(Jobs *jobs, Session *session, const Weight *weight, int64_t matrix, Facet facet,
                  Gauge gauge);

// The job's summary, exact or of a sample; nullptr while it has none.
const Summary *summary_of(const Job *job);

// The value, to within 1/128, that this share of the finite values does not exceed.
double summary_quantile(const Summary *summary, double share);

// Counts the values in bins of one width from `low` to `high`: of log2 of their magnitudes, if
// `logarithmic`. Values that are known only to 8 bits are spread over the bins they may be in.
void summary_bins(const Summary *summary, double low, double high, bool logarithmic, double *bins,
                  int32_t bin_count);
