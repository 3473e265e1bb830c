// Comparisons and trials as jobs. They fill the session's ledger as they go, and their totals grow
// weight by weight.
#pragma once

#include "model/job.h"
#include "model/session/session.h"

constexpr int32_t RANKING_LIMIT = 16;

// A weight's worst matrix.
typedef struct {
    const Weight *weight;
    int64_t matrix;
    double rel_rms;
} Ranked;

typedef struct {
    TargetResult result;         // a comparison fills only result.error.tally
    double bits;                 // the sum, over weights, of bits per value x values
    Ranked worst[RANKING_LIMIT]; // the worst first
    int32_t worst_count;
} SurveyTotal;

// The result of a job from this file.
typedef struct {
    int64_t selected, measured, unreadable;
    int64_t unpaired; // selected, but with no partner in the reference
    int64_t values, source_bytes;
    ErrorTally before;                // of a trial: the source against the reference
    SurveyTotal totals[TARGET_LIMIT]; // by target index; a comparison has only the first
    Error problem;                    // of the first unreadable weight
} Survey;

// The linear layers of a selection, or all of it if it has none or --match chose it. Free `weights`
// afterwards.
Selection survey_worth_trying(const Session *session, Selection all);

// `selection` must last as long as the session. A trial takes the weights in it that are worth
// trying. `targets` has a bit for each target index.
Job *survey_want(Jobs *jobs, Session *session, Selection selection, Gauge gauge);
Job *survey_want_targets(Jobs *jobs, Session *session, Selection selection, uint32_t targets,
                         Ties ties);

// For one weight, and only for as long as it is on screen.
Job *survey_glance(Jobs *jobs, Session *session, const Weight *weight, Gauge gauge);

// The total of a job that was asked for with this gauge.
const SurveyTotal *survey_total(const Job *job, Gauge gauge);
