// Draws a summary's distribution, for the histogram view and the tree's side pane.
#pragma once

#include "model/session/summary.h"
#include "tui/widgets/chart.h"

constexpr int32_t CHART_COLS_LIMIT = 512;

typedef struct {
    double low, high;
    bool logarithmic; // the two are powers of two, of magnitudes
} Axis;

// One bin for each column of a chart.
typedef struct {
    double counts[CHART_COLS_LIMIT], overlay[CHART_COLS_LIMIT];
    Column columns[CHART_COLS_LIMIT];
    int32_t count;
    double top; // the count at the full height
} Chart;

// Covers all but the farthest outliers.
Axis axis_fitting(const Summary *summary, bool logarithmic);
double axis_value(const Axis *axis, double share);

// `overlay` may be nullptr.
void chart_of_summary(Chart *chart, const Summary *summary, const Summary *overlay, Axis axis,
                      int32_t cols, bool log_counts);

// Sets the columns' heights from the counts and `top`.
void chart_scale(Chart *chart, bool log_counts);

// A rule with ticks on the first line, if there are two, and round numbers on the last.
void draw_axis(Area area, Axis axis);
