#include "model/session/checkup.h"

typedef struct {
    Session *session;
} Request;

typedef struct {
    Job *job;
    bool has_begun;
} Recorder;

// The old findings stay until there is a new one, or it is known that there is none. A check that
// was cancelled records no more, as another may have taken its place.
static void record(void *context, const Finding *finding) {
    Recorder *recorder = context;
    Session *session = ((const Request *)recorder->job->request)->session;
    job_lock(recorder->job);
    if (!recorder->job->runner.progress->cancelled) {
        if (!recorder->has_begun)
            session_clear_findings(session);
        recorder->has_begun = true;
        if (finding)
            session_add_finding(session, finding);
        else
            session->checked = true;
    }
    job_unlock(recorder->job);
}

static bool run(Job *job) {
    const Session *session = ((const Request *)job->request)->session;
    const CheckRequest request = {.checkpoint = session->checkpoint,
                                  .selection = &session->selection,
                                  .pairing = session->pairing};
    Recorder recorder = {.job = job};
    if (check_run(&job->runner, &request, record, &recorder, job->result))
        record(&recorder, nullptr);
    return !job->runner.progress->cancelled;
}

static const JobKind kind = {.title = "checking",
                             .lane = LANE_BACKGROUND,
                             .request_size = sizeof(Request),
                             .result_size = sizeof(CheckSummary),
                             .run = run};

void checkup_start(Jobs *jobs, Session *session) {
    const Job *job = checkup_find(jobs, session);
    if (job && (!job_is_active(job) || job->runner.progress->cancelled))
        jobs_forget_kind(jobs, &kind);
    jobs_want(jobs, &kind, &(Request){session});
}

const Job *checkup_find(Jobs *jobs, Session *session) {
    return jobs_find(jobs, &kind, &(Request){session});
}
