// Bars, columns and coloured cells. Each has a plainer form for a terminal without colour.
#pragma once

#include "tui/widgets/canvas.h"

// A horizontal bar that fills this share of so many columns.
void pen_bar(Pen *pen, int32_t cols, Style style, double share);

// One cell of a map. With half blocks it shows two values, one above the other.
void pen_shades(Pen *pen, Ramp ramp, double upper, double lower);

// Text on the colour of a share.
void pen_swatch(Pen *pen, Ramp ramp, double share, const char *text);

typedef struct {
    double height;  // from 0 to 1; anything above 0 shows, and above 1 ends in an arrow
    double overlay; // a second height, to compare with
    bool has_overlay;
    Style style;
} Column;

// Whether an overlay is drawn as an area. If not, it is an "o" at its height.
bool chart_fills_overlays(void);

// `columns` has an entry for each column of the area.
void draw_columns(Area area, const Column *columns);
