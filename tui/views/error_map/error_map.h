// What the parts of the error map share.
#pragma once

#include "model/session/atlas.h"
#include "tui/core/state.h"
#include "tui/widgets/shading.h"

constexpr int32_t LEAST_RANKS = 3;

typedef struct {
    bool by_expert;
    bool is_placed;   // until then the cursor stays on the worst cell so far
    bool seeks_place; // the cursor is to go to the browser's place
    Position cursor, top;
    Area plot; // as much of it as has cells
    int32_t cell_rows, cell_cols;
    Area ranking;
    int32_t first_rank;
} ErrorMap;

static inline const AtlasCell *cell_at(const Atlas *atlas, Position position) {
    return &atlas->cells[position.row * atlas->cols + position.col];
}

// The first line to show, as near `top` as keeps the cursor in view.
static inline int64_t scrolled(int64_t top, int64_t cursor, int64_t shown, int64_t count) {
    return max_i64(0, min_i64(min_i64(max_i64(top, cursor - shown + 1), cursor), count - shown));
}

// cells.c

// An error of 100% leaves nothing of a matrix, so the scale ends there.
Shading cells_shading(const Atlas *atlas);

// Returns the rows that it took.
int32_t cells_draw(ErrorMap *view, const Atlas *atlas, const Shading *shading, Area area);

// ranking.c
int32_t ranking_of_cursor(const ErrorMap *view, const Atlas *atlas); // -1 if it is not ranked
void ranking_draw(ErrorMap *view, const Atlas *atlas, const Shading *shading, Area area);
void ranking_draw_readout(const Browser *browser, const AtlasCell *cell, Pen pen);
