#include "model/session/heat_grid.h"

#include <float.h>

typedef struct {
    Session *session;
    const Weight *weight;
    int64_t matrix;
    Partition rows, cols;
    int64_t facet;
    Gauge gauge;
} Request;

static void add_cells(void *context, Position first, const HeatCell *cells, int64_t count) {
    Job *job = context;
    const Request *request = job->request;
    HeatCell *row = ((HeatGrid *)job->result)->cells + first.row * request->cols.cells;
    job_lock(job);
    for (int64_t i = 0; i < count; i++)
        heat_cell_merge(&row[first.col + i], &cells[i]);
    job_unlock(job);
}

static bool run(Job *job) {
    const Request *request = job->request;
    const int64_t count = request->rows.cells * request->cols.cells;
    job_lock(job);
    ((HeatGrid *)job->result)->cells = NEW(HeatCell, count);
    job->held_bytes = count * (int64_t)sizeof(HeatCell);
    job_unlock(job);
    const Heat heat = {.subject =
                           session_subject(request->session, request->weight, request->gauge),
                       .facet = (Facet)request->facet,
                       .matrix = request->matrix,
                       .rows = request->rows,
                       .cols = request->cols,
                       .add = add_cells,
                       .context = job};
    return heat_run(&job->runner, &heat, &job->error);
}

static void release(Job *job) {
    free(((HeatGrid *)job->result)->cells);
}

Job *heat_want(Jobs *jobs, Session *session, const Weight *weight, int64_t matrix, Partition rows,
               Partition cols, HeatMeasure measure, Gauge gauge) {
    static const JobKind kind = {.title = "mapping",
                                 .lane = LANE_SCREEN,
                                 .request_size = sizeof(Request),
                                 .result_size = sizeof(HeatGrid),
                                 .run = run,
                                 .release = release};
    const Request request = {.session = session,
                             .weight = weight,
                             .matrix = matrix,
                             .rows = rows,
                             .cols = cols,
                             .facet = measure == HEAT_SCALE ? FACET_SCALES : FACET_VALUES,
                             .gauge = heat_is_error(measure) ? gauge : GAUGE_NONE};
    return jobs_want(jobs, &kind, &request);
}

// An error against a reference of zeros is as large as can be, but is no damage.
double heat_measure(const HeatCell *cell, HeatMeasure measure) {
    if (cell->count == 0)
        return NAN;
    if (!isfinite(cell->rr + cell->dd))
        return INFINITY;
    if (measure == HEAT_RELATIVE)
        return fmin(FLT_MAX, relative_rms(cell->dd, cell->rr));
    return sqrt((measure == HEAT_ERROR ? cell->dd : cell->rr) / (double)cell->count);
}
