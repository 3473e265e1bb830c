#include "model/analysis/sweep.h"

#include "model/analysis/parallel.h"

constexpr int32_t TILE_EDGE = 128;
constexpr int32_t TILE_COLS = 2048;
constexpr int32_t TILE_VALUES = TILE_EDGE * TILE_COLS;

typedef struct {
    Reader *reader;
    float *values, *counterparts;
} Workspace;

typedef struct {
    int64_t matrix;
    Rect rect;
    bool failed;
    Error error;
} Slot;

typedef struct {
    const Sweep *sweep;
    Progress *progress;
    Rect area; // the sweep's rectangle, aligned
    int64_t tile_rows;
    int64_t matrix;
    Position next;
    atomic_bool stopping;
    Slot *slots;
    Workspace *workspaces;
    Error *error;
    bool failed;
} Sweeper;

bool subject_prepare(const Runner *runner, const Subject *subject) {
    if (!subject->target)
        return true;
    const Weight *weights[] = {subject->weight};
    const Selection selection = {weights, 1, -1};
    return ranges_measure(subject->ranges, runner, &selection, &subject->target, 1);
}

bool subject_counterpart(Reader *reader, const Subject *subject, int64_t matrix, Rect rect,
                         const Encoded *into, Error *error) {
    if (!subject->target)
        return view_decode(reader, &subject->pair->views[matrix], rect, into->values, error);
    Encoder encoder;
    const View view = view_of(subject->weight, matrix);
    return ranges_encoder(subject->ranges, subject->weight, matrix, subject->target, subject->ties,
                          &encoder, error) &&
           view_encode(reader, &view, &encoder, rect, into, nullptr, error);
}

static bool next_tile(void *context, int32_t slot) {
    Sweeper *sweeper = context;
    const Rect area = sweeper->area;
    Position *next = &sweeper->next;
    if (sweeper->matrix >= sweeper->sweep->matrices.end || (sweeper->stopping && next->col == 0))
        return false;
    sweeper->slots[slot].matrix = sweeper->matrix;
    sweeper->slots[slot].rect = (Rect){area.row + next->row, area.col + next->col,
                                       min_i64(sweeper->tile_rows, area.rows - next->row),
                                       min_i64(TILE_COLS, area.cols - next->col)};
    next->col += TILE_COLS;
    if (next->col >= area.cols)
        *next = (Position){next->row + sweeper->tile_rows, 0};
    if (next->row >= area.rows) {
        next->row = 0;
        sweeper->matrix++;
    }
    return true;
}

static void visit_tile(void *context, int32_t index, int32_t thread) {
    Sweeper *sweeper = context;
    const Sweep *sweep = sweeper->sweep;
    const Subject *subject = &sweep->subject;
    Slot *slot = &sweeper->slots[index];
    Workspace *space = &sweeper->workspaces[thread];
    const bool is_paired = subject->pair || subject->target;
    if (!space->reader) {
        space->reader = reader_create();
        space->values = memory_aligned(TILE_VALUES * sizeof(float));
        if (is_paired)
            space->counterparts = memory_aligned(TILE_VALUES * sizeof(float));
    }
    View view = view_of(subject->weight, slot->matrix);
    view.facet = sweep->facet;
    const Encoded counterparts = {.values = space->counterparts};
    slot->failed = !view_decode(space->reader, &view, slot->rect, space->values, &slot->error) ||
                   (is_paired && !subject_counterpart(space->reader, subject, slot->matrix,
                                                      slot->rect, &counterparts, &slot->error));
    const SweptTile tile = {slot->matrix, slot->rect, space->values, space->counterparts};
    if (slot->failed || !sweep->visit(sweep->context, &tile, thread))
        sweeper->stopping = true;
    sweeper->progress->done += slot->rect.rows * slot->rect.cols;
}

static void commit_tile(void *context, int32_t index) {
    Sweeper *sweeper = context;
    if (sweeper->slots[index].failed && !sweeper->failed) {
        sweeper->failed = true;
        *sweeper->error = sweeper->slots[index].error;
    }
}

static Rect aligned(Rect rect, const Weight *weight) {
    const int64_t row = round_down(rect.row, TILE_EDGE);
    const int64_t col = round_down(rect.col, TILE_EDGE);
    return (Rect){row, col, min_i64(round_up(rect.row + rect.rows, TILE_EDGE), weight->rows) - row,
                  min_i64(round_up(rect.col + rect.cols, TILE_EDGE), weight->cols) - col};
}

bool sweep_run(const Runner *runner, const Sweep *sweep, Error *error) {
    const Rect area = aligned(sweep->rect, sweep->subject.weight);
    if (area.rows <= 0 || area.cols <= 0)
        return true;
    runner->progress->total +=
        (sweep->matrices.end - sweep->matrices.first) * area.rows * area.cols;
    if (!subject_prepare(runner, &sweep->subject))
        return false;
    Sweeper sweeper = {.sweep = sweep,
                       .progress = runner->progress,
                       .area = area,
                       .tile_rows =
                           round_down(TILE_VALUES / min_i64(area.cols, TILE_COLS), TILE_EDGE),
                       .matrix = sweep->matrices.first,
                       .slots = NEW(Slot, runner->threads * SLOTS_PER_THREAD),
                       .workspaces = NEW(Workspace, runner->threads),
                       .error = error};
    const bool finished =
        parallel_run(runner, &(Tasks){next_tile, visit_tile, commit_tile, &sweeper});
    for (int32_t thread = 0; thread < runner->threads; thread++) {
        if (sweeper.workspaces[thread].reader)
            reader_destroy(sweeper.workspaces[thread].reader);
        free(sweeper.workspaces[thread].values);
        free(sweeper.workspaces[thread].counterparts);
    }
    free(sweeper.workspaces);
    free(sweeper.slots);
    return finished && !sweeper.failed;
}
