// The plot, its axes and the figures beneath it.
#include "tui/views/common.h"
#include "tui/views/heatmap/heatmap.h"
#include "tui/widgets/chart.h"

constexpr int32_t ROW_LABEL_EVERY = 4;
constexpr int32_t COL_LABEL_EVERY = 16;

HeatCell picture_sum(const Picture *picture, Rect cells) {
    HeatCell sum = {};
    for (int64_t row = cells.row; picture->cells && row < cells.row + cells.rows; row++)
        for (int64_t col = cells.col; col < cells.col + cells.cols; col++)
            heat_cell_merge(&sum, &picture->cells[row * picture->view->cols.cells + col]);
    return sum;
}

double picture_figure(const Picture *picture, int64_t row, int64_t col) {
    const HeatCell cell = picture_sum(picture, (Rect){row, col, 1, 1});
    return heat_measure(&cell, picture->view->measure);
}

static void fit_shading(Picture *picture) {
    const Heatmap *view = picture->view;
    const int64_t count = view->rows.cells * view->cols.cells;
    double *figures = NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        figures[i] = picture_figure(picture, i / view->cols.cells, i % view->cols.cells);
    picture->shading =
        shading_fit(heat_is_error(view->measure) ? RAMP_ERROR : RAMP_MAGNITUDE, figures, count);
    free(figures);
}

static void draw_plot(const Picture *picture, Position cursor) {
    const Shading *shading = &picture->shading;
    const Area plot = picture->view->plot;
    for (int32_t y = 0; y < plot.rows; y++) {
        Pen pen = pen_at(plot, y);
        for (int32_t x = 0; x < plot.cols; x++) {
            const Rect cells = window_cells_at(picture->view, (Position){y, x});
            const double upper = picture_figure(picture, cells.row, cells.col);
            const double lower = picture_figure(picture, cells.row + cells.rows - 1, cells.col);
            if (y == cursor.row && x == cursor.col)
                pen_inked(&pen, theme_marker_ink(shading->ramp),
                          isinf(upper) || isinf(lower) ? "✗"
                          : theme_has_unicode()        ? "┼"
                                                       : "O");
            else
                pen_shades(&pen, shading->ramp, shading_share(shading, upper),
                           shading_share(shading, lower));
        }
    }
}

// A number that would repeat the one before it is left out.
static void draw_axes(const Heatmap *view, Area left, Pen top, Position cursor) {
    int64_t last = -1;
    for (int32_t y = 0; y < left.rows; y++) {
        Pen pen = pen_at(left, y);
        Pen marker = pen_take_right(&pen, 1);
        const int64_t row = window_values_at(view, (Position){y, 0}).row;
        if (y % ROW_LABEL_EVERY == 0 && row != last)
            pen_right(&pen, pen_room(&pen), STYLE_MUTED, "%lld", (long long)(last = row));
        if (y == cursor.row)
            pen_text(&marker, STYLE_KEY, "▸");
    }
    Pen marker = top;
    last = -1;
    for (int32_t x = 0; x < view->plot.cols; x += COL_LABEL_EVERY) {
        const int64_t col = window_values_at(view, (Position){0, x}).col;
        const Label label = label_printf("%lld", (long long)col);
        const int32_t cols = text_width(label.text);
        const bool is_clear = cursor.col < x - 1 || cursor.col > x + cols;
        pen_left(&top, COL_LABEL_EVERY, STYLE_MUTED, "%s",
                 col != last && is_clear && cols <= pen_room(&top) ? label.text : "");
        last = col;
    }
    pen_skip(&marker, (int32_t)cursor.col);
    pen_text(&marker, STYLE_KEY, "▾");
}

void picture_draw(Picture *picture, Position cursor, Area left, Pen top) {
    fit_shading(picture);
    draw_axes(picture->view, left, top, cursor);
    draw_plot(picture, cursor);
}

static Label text_figure(double figure) {
    return text_number(figure, 3);
}

static Label text_stretch(int64_t first, int64_t count) {
    return label_printf(count > 1 ? "%lld–%lld" : "%lld", (long long)first,
                        (long long)(first + count - 1));
}

static void pen_figures(Pen *pen, const HeatCell *sum, HeatMeasure measure) {
    const double figure = heat_measure(sum, heat_is_error(measure) ? HEAT_ERROR : measure);
    const double relative = heat_measure(sum, HEAT_RELATIVE);
    if (isinf(figure))
        pen_fact(pen, "", STYLE_ERROR, "✗ non-finite values");
    if (!isfinite(figure))
        return;
    pen_fact(pen,
             heat_is_error(measure)  ? "rms error"
             : measure == HEAT_SCALE ? "rms scale"
                                     : "rms",
             STYLE_STRONG, "%s", text_figure(figure).text);
    if (heat_is_error(measure))
        pen_fact(pen, "relative", STYLE_STRONG, "%s",
                 sum->rr == 0 && sum->dd > 0 ? "against zeros" : text_percent(relative).text);
}

void picture_draw_readout(const Picture *picture, Area area, Position cursor, const Job *job) {
    const Heatmap *view = picture->view;
    const Rect values = window_values_at(view, cursor);
    const HeatCell cell = picture_sum(picture, window_cells_at(view, cursor));
    const HeatCell all = picture_sum(picture, (Rect){0, 0, view->rows.cells, view->cols.cells});
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_KEY, "[%s, %s]", text_stretch(values.row, values.rows).text,
             text_stretch(values.col, values.cols).text);
    pen_figures(&pen, &cell, view->measure);
    const Rect cells = window_cells_at(view, cursor);
    Label (*text)(double) = view->measure == HEAT_RELATIVE ? text_percent : text_figure;
    if (cells.rows > 1 && isfinite(heat_measure(&cell, view->measure)))
        pen_fact(&pen, "its halves", STYLE_PLAIN, "%s, %s",
                 text(picture_figure(picture, cells.row, cells.col)).text,
                 text(picture_figure(picture, cells.row + 1, cells.col)).text);
    pen = pen_next(&area);
    if (job->state == JOB_FAILED) {
        pen_text(&pen, STYLE_ERROR, "✗ %s", job->error.message);
        return;
    }
    pen_shading(&pen, &picture->shading, text);
    if (job->state == JOB_DONE)
        pen_text(&pen, STYLE_MUTED, "%s in view",
                 text_shape(&(Shape){2, {view->rows.length, view->cols.length}}).text);
    else
        pen_text(&pen, STYLE_WARNING, job_is_active(job) ? "so far" : "cancelled: 4 restarts");
    pen_figures(&pen, &all, view->measure);
}
