// The block view's state, shared by its parts.
#pragma once

#include "tui/core/state.h"

typedef enum { CELLS_CODES, CELLS_VALUES, CELLS_ERRORS } Cells;

// The values on screen, traced to their bytes, and their counterparts.
typedef struct {
    const Weight *weight;
    int64_t matrix;
    Rect rect;
    Gauge gauge;
    ValueTrace *traces;        // nullptr if they could not be read
    Encoded others;            // all nullptr without a counterpart; a reference has only values
    Error error;               // why either is missing
    double vivid, vivid_error; // the magnitudes that get the strongest colour
} Sheet;

// The values that share the cursor's scale.
typedef struct {
    Rect rect;
    float *values; // nullptr if they could not be read
} Neighbours;

// The grid is cut into runs of values, each with its scale before it.
typedef struct {
    Area area; // of its rows
    Rect rect; // of the values that show
    int32_t label_cols, scale_cols, cell_cols, run;
    Cells cells;
} CellGrid;

typedef struct {
    Sheet sheet;
    Neighbours block;
    CellGrid grid;
    Reader *reader;
    int32_t cells_turn; // how often the user has changed what the cells show
} BlockView;

// sheet.c: reads what the planned grid and the strip show.
void block_load(BlockView *view, const Browser *browser, Rect strip, Gauge gauge);
void block_unload(BlockView *view);

static inline int64_t sheet_index(const Sheet *sheet, int64_t row, int64_t col) {
    return (row - sheet->rect.row) * sheet->rect.cols + col - sheet->rect.col;
}

// grid.c
void grid_plan(CellGrid *grid, const Place *place, Area area, Cells cells);
void grid_draw(const CellGrid *grid, const Sheet *sheet, const Place *place);
bool grid_position_at(const CellGrid *grid, int32_t y, int32_t x, Position *position);
Label code_text(const FieldTrace *field);

// strip.c: the values around the cursor, from their bytes to their errors.
constexpr int32_t STRIP_LABEL_COLS = 15;
Rect strip_rect(const Place *place, int32_t cols);
int32_t strip_rows(const Place *place, Gauge gauge);
void strip_draw(BlockView *view, const Browser *browser, Area area);

// ring.c
constexpr int32_t RING_ROWS = 2;
void ring_draw(BlockView *view, const Place *place, Area area);

// pane.c
void block_draw_pane(const BlockView *view, const Browser *browser, Area pane);
void block_draw_sparkline(const BlockView *view, const Browser *browser, Pen pen);
