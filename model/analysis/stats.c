#include "model/analysis/stats.h"

#include "model/analysis/matrices.h"
#include "model/analysis/measure.h"
#include "model/support/memory.h"

typedef struct {
    const Selection *selection;
    Facet facet;
    StatsSink sink;
    void *context;
    MatrixCursor cursor;
    StatsTally *stack; // merges the matrices of a weight that has several
    FirstProblem problem;
} StatsRun;

static bool next_matrix(void *context, Measurement *measurement) {
    StatsRun *run = context;
    if (run->cursor.index == run->selection->count)
        return false;
    const Weight *weight = run->selection->weights[run->cursor.index];
    measurement->subject = matrix_cursor_take(&run->cursor, weight, view_as_stored);
    measurement->subject.facet = run->facet;
    measurement->pass.kind = PASS_STATS;
    return true;
}

static void add_matrix(void *context, const Measurement *measurement, const Tally *tally,
                       const char *problem) {
    StatsRun *run = context;
    const bool first = is_first_matrix(&measurement->subject, run->selection->expert);
    const bool last = is_last_matrix(&measurement->subject, run->selection->expert);
    const StatsTally *stats = &tally->stats;
    if (first)
        run->problem.found = false;
    first_problem_note(&run->problem, problem);
    if (!first || !last) {
        if (first)
            stats_clear(run->stack);
        stats_merge(run->stack, stats);
        stats = run->stack;
    }
    if (last)
        run->sink(run->context, measurement->subject.parts[0].weight,
                  run->problem.found ? nullptr : stats, first_problem(&run->problem));
}

bool stats_run(const Runner *runner, const Selection *selection, Facet facet, StatsSink sink,
               void *context) {
    for (int64_t i = 0; i < selection->count; i++)
        runner->progress->total += selected_values(selection->weights[i], selection->expert);
    StatsRun run = {.selection = selection,
                    .facet = facet,
                    .sink = sink,
                    .context = context,
                    .cursor = {.expert = selection->expert},
                    .stack = NEW(StatsTally, 1)};
    const bool finished = measure(runner, &(Measurements){next_matrix, add_matrix, &run});
    free(run.stack);
    return finished;
}
