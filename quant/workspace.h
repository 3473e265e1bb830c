// Passes on the CPU. A workspace is one thread's buffers, and what a band's slabs leave for the
// next.
#pragma once

#include "quant/counter.h"
#include "quant/pass.h"
#include "quant/tile.h"

typedef struct {
    ErrorSums error, trials[TARGET_LIMIT], after[TARGET_LIMIT];
} RowSums;

// Must start zeroed.
typedef struct {
    Tile subject, reference, result, scratch;
    const Kernels *kernels;

    float cell_amax[TILE_VALUES / CELL + RUN_SLACK];
    float cell_basis[TILE_VALUES / CELL + RUN_SLACK];
    float scales[RUN_VALUES / CELL + RUN_SLACK];
    uint8_t codes[RUN_VALUES + RUN_SLACK];
    float row_amax[TALL_ROWS];
    RowSums rows[TALL_ROWS];

    Counter counter;
} Workspace;

// Where the first encoder's result for a rectangle goes. Its first column is a multiple of CELL.
typedef struct {
    Rect rect;
    Encoded to;
} Output;

// A band's slabs come in order, and hold fewer than 2^32 values together. A slab starts on a
// multiple of TALL_ROWS if the pass is tall. One that is narrower than the matrix starts on a
// multiple of TALL_COLS, and has at most TALL_ROWS rows.
// `reference` and `output` may be nullptr. With an output, only its rows count in the tally.
void pass_add_slab(Workspace *workspace, const Pass *pass, const Slab *subject,
                   const Slab *reference, const Output *output, Tally *tally);

// Completes the tally, and readies the workspace for another band.
void pass_end_band(Workspace *workspace, Tally *tally);

bool pass_is_tall(const Pass *pass, const Scheme *subject, const Scheme *reference);

// Whether an encoder scales whole rows. Narrow slabs of the same rows must then all be previewed,
// from left to right, before the first is added.
bool pass_needs_preview(const Pass *pass);
void pass_preview_slab(Workspace *workspace, const Pass *pass, const Slab *subject);

// The parts of pass_add_slab.
void range_slab(Workspace *workspace, const Slab *slab, RangeTally *range);
void stats_slab(Workspace *workspace, const Slab *slab, StatsTally *stats);
void error_slab(Workspace *workspace, const Pass *pass, const Slab *subject, const Slab *reference,
                const Output *output, Tally *tally);
