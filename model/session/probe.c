#include "model/session/probe.h"

typedef struct {
    Session *session;
    Probe probe;
} Request;

static bool run(Job *job) {
    const Request *request = job->request;
    const Probe *probe = &request->probe;
    ProbeResult *result = job->result;
    Array input = {};
    Array against = {};
    const MatmulRequest product = {.weight = probe->weight,
                                   .expert = weight_is_stack(probe->weight) ? probe->matrix : -1,
                                   .input = &input,
                                   .weights = probe->weights,
                                   .activations = probe->activations,
                                   .ranges = request->session->ranges,
                                   .ties = probe->ties,
                                   .input_scale = probe->input_scale,
                                   .against = probe->against[0] ? &against : nullptr};
    const bool done =
        matmul_input(probe->input, probe->weight->cols, &input, &job->error) &&
        (!product.against || npy_read(probe->against, &against, &job->error)) &&
        matmul_run(&job->runner, &product, &result->product, &job->error) == MATMUL_DONE;
    result->input_shape = input.shape;
    for (int32_t i = 0; done && against.values && i < result->product.head_count; i++)
        result->against_head[i] = against.values[i];
    free(input.values);
    free(against.values);
    return done;
}

static const JobKind kind = {.title = "multiplying",
                             .lane = LANE_SCREEN,
                             .request_size = sizeof(Request),
                             .result_size = sizeof(ProbeResult),
                             .run = run};

Job *probe_want(Jobs *jobs, Session *session, const Probe *probe) {
    return jobs_want(jobs, &kind, &(Request){session, *probe});
}

void probe_forget_all(Jobs *jobs) {
    jobs_forget_kind(jobs, &kind);
}
