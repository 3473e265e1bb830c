// Which values each character of the plot stands for.
#include "tui/views/heatmap/heatmap.h"

// At the deepest zoom a value is a square, two pixels each way.
static int64_t zoomed(int64_t extent, int32_t zoom, int32_t pixels) {
    return max_i64(extent >> zoom, min_i64(extent, max_i64(1, pixels / 2)));
}

// The window stays where it is until the place leaves it. After a zoom, the place keeps its spot.
static Partition follow(Partition old, int64_t at, int64_t extent, int32_t zoom, int32_t pixels) {
    const int64_t length = zoomed(extent, zoom, pixels);
    int64_t first = old.first;
    if (at < old.first || at >= old.first + old.length)
        first = at - length / 2;
    else if (length != old.length)
        first = at - (int64_t)((double)(at - first) / (double)old.length * (double)length);
    return (Partition){max_i64(0, min_i64(first, extent - length)), length,
                       min_i64(length, pixels)};
}

void window_follow(Heatmap *view, const Place *place) {
    const Weight *weight = place->weight;
    if (view->extent.row != weight->rows || view->extent.col != weight->cols)
        view->zoom = 0;
    view->extent = (Position){weight->rows, weight->cols};
    view->rows = follow(view->rows, place->row, weight->rows, view->zoom, 2 * view->plot.rows);
    view->cols = follow(view->cols, place->col, weight->cols, view->zoom, view->plot.cols);
}

Rect window_cells_at(const Heatmap *view, Position spot) {
    const int64_t upper = 2 * spot.row * view->rows.cells / (2 * view->plot.rows);
    const int64_t lower = (2 * spot.row + 1) * view->rows.cells / (2 * view->plot.rows);
    return (Rect){upper, spot.col * view->cols.cells / view->plot.cols, lower - upper + 1, 1};
}

Rect window_values_at(const Heatmap *view, Position spot) {
    const Rect cells = window_cells_at(view, spot);
    const int64_t row = partition_edge(view->rows, cells.row);
    const int64_t col = partition_edge(view->cols, cells.col);
    return (Rect){row, col, partition_edge(view->rows, cells.row + cells.rows) - row,
                  partition_edge(view->cols, cells.col + 1) - col};
}

static int64_t middle_pixel(Partition axis, int64_t at, int32_t pixels) {
    const int64_t cell = partition_cell(axis, at);
    return (ceil_div(cell * pixels, axis.cells) + ceil_div((cell + 1) * pixels, axis.cells) - 1) /
           2;
}

Position window_spot_of(const Heatmap *view, const Place *place) {
    return (Position){middle_pixel(view->rows, place->row, 2 * view->plot.rows) / 2,
                      middle_pixel(view->cols, place->col, view->plot.cols)};
}
