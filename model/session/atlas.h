// The error of a whole model on one sheet: a column for each layer, and a row for each role or
// expert. A cell shows the worst of its matrices, so that one bad expert is not averaged away.
#pragma once

#include "model/job.h"
#include "model/session/session.h"

constexpr int32_t ATLAS_RANKS = 64;

typedef enum {
    CELL_VACANT,   // the model has nothing here
    CELL_UNPAIRED, // nothing here has a partner in the reference
    CELL_WAITING,
    CELL_MEASURED, // in part, at least
} CellState;

typedef struct {
    const Weight *weight; // that holds the worst matrix, or else the first here
    int64_t matrix;
    float error;     // relative RMS; infinite if it is unreadable or not finite; else NaN
    int32_t members; // matrices
    CellState state;
} AtlasCell;

// The result of the job.
typedef struct {
    int64_t rows, cols;
    const char **labels; // of the rows
    int64_t *layers;     // of the columns, ascending; -1 is that of weights outside any layer
    AtlasCell *cells;    // row after row
    int64_t ranks[ATLAS_RANKS]; // the worst cells, worst first
    int32_t rank_count;

    struct AtlasEntry *entries;
    int64_t entry_count;
    int64_t ledger_version; // that the cells show
    Arena arena;
} Atlas;

// Lays out the weights that a survey against this gauge measures.
Job *atlas_want(Jobs *jobs, Session *session, Gauge gauge, bool by_expert);

// The atlas of a job that is done, brought up to date with the session's ledger.
const Atlas *atlas_of(Job *job);

// The cell that shows a matrix, or -1.
int64_t atlas_find(const Job *job, const Weight *weight, int64_t matrix);
