#include "model/session/survey.h"

#include "model/role.h"

typedef struct {
    Session *session;
    Selection selection;
    uint32_t targets; // none for a comparison
    Ties ties;
} Request;

typedef struct {
    Job *job;
    const Request *request;
    Survey *survey;
    Ledger *ledger;
    int32_t indices[TARGET_LIMIT]; // of the trial's targets
    int32_t index_count;
} Surveyor;

static void count_weight(Survey *survey, const Weight *weight, int64_t values,
                         const char *problem) {
    if (problem) {
        if (survey->unreadable++ == 0)
            error_set(&survey->problem, "%s: %s", weight->name, problem);
        return;
    }
    survey->measured++;
    survey->values += values;
    if (values > 0)
        survey->source_bytes += weight_bytes(weight) / (weight_values(weight) / values);
}

static void add_error(SurveyTotal *total, const Weight *weight, const WeightError *error) {
    error_tally_merge(&total->result.error.tally, &error->tally);
    int32_t at = total->worst_count;
    while (at > 0 && total->worst[at - 1].rel_rms < error->worst_rel_rms)
        at--;
    if (at == RANKING_LIMIT)
        return;
    total->worst_count += total->worst_count < RANKING_LIMIT;
    memmove(total->worst + at + 1, total->worst + at,
            (size_t)(total->worst_count - 1 - at) * sizeof(Ranked));
    total->worst[at] = (Ranked){weight, error->worst_matrix, error->worst_rel_rms};
}

static void take_compared_weight(void *context, const Pair *pair, const WeightError *error,
                                 const char *problem) {
    Surveyor *surveyor = context;
    job_lock(surveyor->job);
    count_weight(surveyor->survey, pair->weight, problem ? 0 : error->tally.count, problem);
    ledger_put_weight(surveyor->ledger, GAUGE_REFERENCE, pair->weight, problem ? nullptr : error);
    if (!problem)
        add_error(&surveyor->survey->totals[0], pair->weight, error);
    job_unlock(surveyor->job);
}

static void take_compared_matrix(void *context, const Pair *pair, int64_t matrix,
                                 const ErrorTally *tally) {
    Surveyor *surveyor = context;
    job_lock(surveyor->job);
    ledger_put_matrix(surveyor->ledger, GAUGE_REFERENCE, pair->weight, matrix, tally);
    job_unlock(surveyor->job);
}

static void announce(Surveyor *surveyor, int64_t selected, int64_t unpaired) {
    job_lock(surveyor->job);
    surveyor->survey->selected = selected;
    surveyor->survey->unpaired = unpaired;
    job_unlock(surveyor->job);
}

static bool compare(Surveyor *surveyor) {
    const Request *request = surveyor->request;
    if (!request->session->pairing)
        return error_set(&surveyor->job->error, "there is no reference to compare with");
    Pairing narrowed = *request->session->pairing;
    narrowed.pairs = NEW(Pair, request->selection.count);
    narrowed.pair_count = narrowed.unmatched_count = 0;
    for (int64_t i = 0; i < request->selection.count; i++) {
        const Pair *pair = session_pair(request->session, request->selection.weights[i]);
        if (pair)
            narrowed.pairs[narrowed.pair_count++] = *pair;
    }
    announce(surveyor, request->selection.count, request->selection.count - narrowed.pair_count);
    const CompareSink sink = {take_compared_weight, take_compared_matrix, surveyor};
    CompareSummary summary = {};
    const bool finished = compare_run(&surveyor->job->runner, &narrowed, &sink, &summary);
    free(narrowed.pairs);
    return finished;
}

static void add_target(Survey *survey, int32_t index, const Weight *weight,
                       const TargetResult *result) {
    SurveyTotal *total = &survey->totals[index];
    total->result.exact_route =
        result->exact_route && (total->worst_count == 0 || total->result.exact_route);
    add_error(total, weight, &result->error);
    error_tally_merge(&total->result.after, &result->after);
    if (result->error.tally.count > 0) {
        total->bits += result->bits_per_weight * (double)result->error.tally.count;
        total->result.bits_per_weight = total->bits / (double)total->result.error.tally.count;
    }
}

static void take_tried_weight(void *context, const Weight *weight, const TrialResult *result,
                              const char *problem) {
    Surveyor *surveyor = context;
    Survey *survey = surveyor->survey;
    job_lock(surveyor->job);
    count_weight(survey, weight, problem ? 0 : result->targets[0].error.tally.count, problem);
    if (!problem && result->has_reference)
        error_tally_merge(&survey->before, &result->before);
    survey->unpaired += !problem && !result->has_reference && surveyor->request->session->pairing;
    for (int32_t i = 0; i < surveyor->index_count; i++) {
        const Gauge gauge = gauge_of_trial(surveyor->indices[i], surveyor->request->ties);
        ledger_put_weight(surveyor->ledger, gauge, weight,
                          problem ? nullptr : &result->targets[i].error);
        if (!problem)
            add_target(survey, surveyor->indices[i], weight, &result->targets[i]);
    }
    job_unlock(surveyor->job);
}

static void take_tried_matrix(void *context, const Weight *weight, int64_t matrix,
                              const ErrorTally *tallies) {
    Surveyor *surveyor = context;
    job_lock(surveyor->job);
    for (int32_t i = 0; i < surveyor->index_count; i++)
        ledger_put_matrix(surveyor->ledger,
                          gauge_of_trial(surveyor->indices[i], surveyor->request->ties), weight,
                          matrix, &tallies[i]);
    job_unlock(surveyor->job);
}

Selection survey_worth_trying(const Session *session, Selection all) {
    Selection chosen = {NEW(const Weight *, all.count), 0, all.expert};
    for (int64_t i = 0; i < all.count && !session->source.glob_count; i++)
        if (weight_is_linear(all.weights[i]))
            chosen.weights[chosen.count++] = all.weights[i];
    if (chosen.count == 0)
        for (; chosen.count < all.count; chosen.count++)
            chosen.weights[chosen.count] = all.weights[chosen.count];
    return chosen;
}

static bool try_targets(Surveyor *surveyor) {
    const Request *request = surveyor->request;
    const Selection selection = survey_worth_trying(request->session, request->selection);
    Trial trial = {.ranges = request->session->ranges,
                   .selection = &selection,
                   .ties = request->ties,
                   .pairing = request->session->pairing};
    for (int32_t index = 0; index < target_count(); index++) {
        if (request->targets >> index & 1) {
            surveyor->indices[surveyor->index_count++] = index;
            trial.targets[trial.target_count++] = target_at(index);
        }
    }
    announce(surveyor, selection.count, 0);
    const TrialSink sink = {take_tried_weight, take_tried_matrix, surveyor};
    TrialSummary summary = {};
    const bool finished = trial_run(&surveyor->job->runner, &trial, &sink, &summary);
    free(selection.weights);
    return finished;
}

static bool run(Job *job) {
    const Request *request = job->request;
    Surveyor surveyor = {
        .job = job, .request = request, .survey = job->result, .ledger = &request->session->ledger};
    return request->targets ? try_targets(&surveyor) : compare(&surveyor);
}

#define SURVEY_KIND(name, in_lane)                                                                 \
    {.title = (name),                                                                              \
     .lane = (in_lane),                                                                            \
     .request_size = sizeof(Request),                                                              \
     .result_size = sizeof(Survey),                                                                \
     .run = run}

static const JobKind comparison = SURVEY_KIND("comparing", LANE_BACKGROUND);
static const JobKind trial = SURVEY_KIND("transcoding", LANE_BACKGROUND);
static const JobKind glance = SURVEY_KIND("measuring error", LANE_SCREEN);

static Request request_for(Session *session, Selection selection, Gauge gauge) {
    const uint32_t targets = gauge_target(gauge) ? 1U << gauge_target_index(gauge) : 0;
    return (Request){session, selection, targets, gauge_ties(gauge)};
}

Job *survey_want(Jobs *jobs, Session *session, Selection selection, Gauge gauge) {
    const Request request = request_for(session, selection, gauge);
    return jobs_want(jobs, request.targets ? &trial : &comparison, &request);
}

Job *survey_want_targets(Jobs *jobs, Session *session, Selection selection, uint32_t targets,
                         Ties ties) {
    return jobs_want(jobs, &trial, &(Request){session, selection, targets, ties});
}

Job *survey_glance(Jobs *jobs, Session *session, const Weight *weight, Gauge gauge) {
    const Request request = request_for(session, session_select_one(session, weight), gauge);
    return jobs_want(jobs, &glance, &request);
}

const SurveyTotal *survey_total(const Job *job, Gauge gauge) {
    const Survey *survey = job->result;
    return &survey->totals[gauge_target(gauge) ? gauge_target_index(gauge) : 0];
}
