// What the parts of the heatmap share. A spot is a character of the plot, and holds two cells.
#pragma once

#include "model/session/heat_grid.h"
#include "tui/core/place.h"
#include "tui/widgets/shading.h"

typedef struct {
    HeatMeasure measure;
    int32_t zoom;         // each step halves the window
    Partition rows, cols; // the window
    Position extent;      // of the matrix; one of another size starts unzoomed
    Area plot;
} Heatmap;

// What one frame draws from.
typedef struct {
    const Heatmap *view;
    const HeatCell *cells;
    Shading shading;
} Picture;

// window.c, for a plot that has some rows and columns
void window_follow(Heatmap *view, const Place *place);
Position window_spot_of(const Heatmap *view, const Place *place);
Rect window_cells_at(const Heatmap *view, Position spot);
Rect window_values_at(const Heatmap *view, Position spot);

// picture.c
HeatCell picture_sum(const Picture *picture, Rect cells);
double picture_figure(const Picture *picture, int64_t row, int64_t col);
void picture_draw(Picture *picture, Position cursor, Area left, Pen top); // fits the shading too
void picture_draw_readout(const Picture *picture, Area area, Position cursor, const Job *job);
