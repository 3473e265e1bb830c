// One matrix as a picture, two cells to a character: by magnitude, scale or error.
#include "model/session/heat_grid.h"
#include "tui/views/common.h"
#include "tui/views/views.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/shading.h"

enum { PLOT_LIMIT = 400, ROW_LABEL_EVERY = 4, COL_LABEL_EVERY = 16, ZOOM_LIMIT = 62 };

static const char *const measure_names[HEAT_MEASURES] = {"magnitude", "scale", "error", "relative"};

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

static Heatmap *state_of(Browser *browser) {
    return browser_state(browser, &heatmap_view);
}

static Gauge gauge_of(Browser *browser) {
    return heat_is_error(state_of(browser)->measure) ? browser->gauge : GAUGE_NONE;
}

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

static void lay_out(Heatmap *view, const Place *place) {
    const Weight *weight = place->weight;
    if (view->extent.row != weight->rows || view->extent.col != weight->cols)
        view->zoom = 0;
    view->extent = (Position){weight->rows, weight->cols};
    view->rows = follow(view->rows, place->row, weight->rows, view->zoom, 2 * view->plot.rows);
    view->cols = follow(view->cols, place->col, weight->cols, view->zoom, view->plot.cols);
}

// The cells behind a character of the plot.
static Rect cells_at(const Heatmap *view, Position spot) {
    const int64_t upper = 2 * spot.row * view->rows.cells / (2 * view->plot.rows);
    const int64_t lower = (2 * spot.row + 1) * view->rows.cells / (2 * view->plot.rows);
    return (Rect){upper, spot.col * view->cols.cells / view->plot.cols, lower - upper + 1, 1};
}

static Rect values_at(const Heatmap *view, Position spot) {
    const Rect cells = cells_at(view, spot);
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

static Position spot_of(const Heatmap *view, const Place *place) {
    return (Position){middle_pixel(view->rows, place->row, 2 * view->plot.rows) / 2,
                      middle_pixel(view->cols, place->col, view->plot.cols)};
}

static HeatCell sum_of(const Picture *picture, Rect cells) {
    HeatCell sum = {0};
    for (int64_t row = cells.row; picture->cells && row < cells.row + cells.rows; row++)
        for (int64_t col = cells.col; col < cells.col + cells.cols; col++)
            heat_cell_merge(&sum, &picture->cells[row * picture->view->cols.cells + col]);
    return sum;
}

static double figure_at(const Picture *picture, int64_t row, int64_t col) {
    const HeatCell cell = sum_of(picture, (Rect){row, col, 1, 1});
    return heat_measure(&cell, picture->view->measure);
}

// False if there is nothing to picture, or nowhere to.
static bool has_picture(Browser *browser) {
    const Heatmap *view = state_of(browser);
    const Weight *weight = browser->place.weight;
    return weight && weight_values(weight) > 0 && view->plot.rows > 0 && view->plot.cols > 0 &&
           !session_obstacle(browser->session, weight, gauge_of(browser)) &&
           (view->measure != HEAT_SCALE || !scheme_is_plain(weight->scheme)) &&
           (!heat_is_error(view->measure) || browser->gauge != GAUGE_NONE);
}

static Job *want_picture(Browser *browser, Picture *picture) {
    Heatmap *view = state_of(browser);
    const Place *place = &browser->place;
    lay_out(view, place);
    Job *job = heat_want(browser->jobs, browser->session, place->weight, place->matrix, view->rows,
                         view->cols, view->measure, browser->gauge);
    *picture = (Picture){.view = view, .cells = ((const HeatGrid *)job->result)->cells};
    return job;
}

static void fit_shading(Picture *picture) {
    const Heatmap *view = picture->view;
    const int64_t count = view->rows.cells * view->cols.cells;
    double *figures = NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        figures[i] = figure_at(picture, i / view->cols.cells, i % view->cols.cells);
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
            const Rect cells = cells_at(picture->view, (Position){y, x});
            const double upper = figure_at(picture, cells.row, cells.col);
            const double lower = figure_at(picture, cells.row + cells.rows - 1, cells.col);
            if (y == cursor.row && x == cursor.col)
                pen_inked(&pen, theme_marker_ink(),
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
        const int64_t row = values_at(view, (Position){y, 0}).row;
        if (y % ROW_LABEL_EVERY == 0 && row != last)
            pen_right(&pen, pen_room(&pen), STYLE_MUTED, "%lld", (long long)(last = row));
        if (y == cursor.row)
            pen_text(&marker, STYLE_KEY, "▸");
    }
    Pen marker = top;
    last = -1;
    for (int32_t x = 0; x < view->plot.cols; x += COL_LABEL_EVERY) {
        const int64_t col = values_at(view, (Position){0, x}).col;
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

static void draw_readout(const Picture *picture, Area area, Position cursor, const Job *job) {
    const Heatmap *view = picture->view;
    const Rect values = values_at(view, cursor);
    const HeatCell cell = sum_of(picture, cells_at(view, cursor));
    const HeatCell all = sum_of(picture, (Rect){0, 0, view->rows.cells, view->cols.cells});
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_KEY, "[%s, %s]", text_stretch(values.row, values.rows).text,
             text_stretch(values.col, values.cols).text);
    pen_figures(&pen, &cell, view->measure);
    pen = pen_next(&area);
    if (job->state == JOB_FAILED) {
        pen_text(&pen, STYLE_ERROR, "✗ %s", job->error.message);
        return;
    }
    pen_shading(&pen, &picture->shading,
                view->measure == HEAT_RELATIVE ? text_percent : text_figure);
    if (job->state == JOB_DONE)
        pen_text(&pen, STYLE_MUTED, "%s in view",
                 text_shape(&(Shape){2, {view->rows.length, view->cols.length}}).text);
    else
        pen_text(&pen, STYLE_WARNING, job_is_active(job) ? "so far" : "cancelled: 4 restarts");
    pen_figures(&pen, &all, view->measure);
}

static void draw_title(const Heatmap *view, const Place *place, Pen pen) {
    Pen measures = pen_take_right(&pen, 35);
    for (int32_t measure = 0; measure < HEAT_MEASURES; measure++)
        pen_choice(&measures, measure_names[measure], view->measure == (HeatMeasure)measure);
    pen_place(&pen, place);
}

static void explain_absence(Browser *browser, Area area) {
    const Weight *weight = browser->place.weight;
    if (!browser_can_show(browser, area, gauge_of(browser)))
        return;
    if (state_of(browser)->measure == HEAT_SCALE)
        draw_notice(area, STYLE_MUTED, "%s has no scales.", weight->format);
    else
        draw_notice(area, STYLE_MUTED, "Press v to try a target, or c to choose a reference.");
}

static void draw(Browser *browser, Area area) {
    Heatmap *view = state_of(browser);
    const Place *place = &browser->place;
    if (!browser_can_show(browser, area, GAUGE_NONE))
        return;
    draw_title(view, place, pen_next(&area));
    view->plot = area;
    const Area readout = area_take_bottom(&view->plot, 2);
    Area top = area_take_top(&view->plot, 1);
    const int32_t left_cols = text_width(text_stretch(place->weight->rows, 1).text) + 1;
    view->plot.rows = clamp_i32(view->plot.rows, 0, PLOT_LIMIT / 2);
    const Area left = area_take_left(&view->plot, left_cols);
    view->plot.cols = clamp_i32(view->plot.cols, 0, PLOT_LIMIT);
    area_take_left(&top, left_cols);
    if (!has_picture(browser)) {
        explain_absence(browser, view->plot);
        return;
    }
    Picture picture;
    const Job *job = want_picture(browser, &picture);
    const Position cursor = spot_of(view, place);
    fit_shading(&picture);
    draw_axes(view, left, pen_at(top, 0), cursor);
    draw_plot(&picture, cursor);
    draw_readout(&picture, readout, cursor, job);
}

static void go_to(Browser *browser, int64_t row, int64_t col) {
    browser->place = place_at(browser->place.weight, browser->place.matrix, row, col);
}

static Rect cursor_values(Browser *browser) {
    Heatmap *view = state_of(browser);
    lay_out(view, &browser->place);
    return values_at(view, spot_of(view, &browser->place));
}

static void move(Browser *browser, Move movement) {
    if (!has_picture(browser))
        return;
    const Place at = browser->place;
    const Rect cursor = cursor_values(browser);
    const int64_t page = max_i64(1, state_of(browser)->rows.length / 2);
    switch (movement) {
    case MOVE_UP: go_to(browser, cursor.row - 1, at.col); break;
    case MOVE_DOWN: go_to(browser, cursor.row + cursor.rows, at.col); break;
    case MOVE_LEFT: go_to(browser, at.row, cursor.col - 1); break;
    case MOVE_RIGHT: go_to(browser, at.row, cursor.col + cursor.cols); break;
    default: go_to(browser, move_along(movement, at.row, at.weight->rows, page), at.col);
    }
}

static void leap(Browser *browser) {
    for (int32_t step = 0; step < COL_LABEL_EVERY / 2; step++)
        move(browser, browser_pressed(browser, "L") ? MOVE_RIGHT : MOVE_LEFT);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    Heatmap *view = state_of(browser);
    if (!has_picture(browser) || !area_contains(view->plot, y, x))
        return;
    lay_out(view, &browser->place);
    const Rect values = values_at(view, (Position){y - view->plot.y, x - view->plot.x});
    go_to(browser, values.row + values.rows / 2, values.col + values.cols / 2);
}

static void go_to_hottest(Browser *browser) {
    Picture picture;
    want_picture(browser, &picture);
    const Heatmap *view = picture.view;
    double hottest = -1;
    for (int64_t row = 0; row < view->rows.cells; row++) {
        for (int64_t col = 0; col < view->cols.cells; col++) {
            if (figure_at(&picture, row, col) > hottest) {
                hottest = figure_at(&picture, row, col);
                go_to(browser, partition_edge(view->rows, row), partition_edge(view->cols, col));
            }
        }
    }
}

static void open_block(Browser *browser) {
    Picture picture;
    want_picture(browser, &picture);
    const Place place = browser->place;
    const Position cursor = spot_of(picture.view, &place);
    const HeatCell cell = sum_of(&picture, cells_at(picture.view, cursor));
    const Sought sought = heat_is_error(picture.view->measure) ? SOUGHT_WORST_BLOCK
                          : isfinite(cell.rr)                  ? SOUGHT_LARGEST
                                                               : SOUGHT_NON_FINITE;
    browser_search(browser, sought, place.weight, (MatrixRange){place.matrix, place.matrix + 1},
                   values_at(picture.view, cursor));
}

// Steps that the window is too small for are undone, so that every key shows a change.
static void zoom(Browser *browser) {
    Heatmap *view = state_of(browser);
    const Weight *weight = browser->place.weight;
    int32_t deepest = 0;
    while (deepest < ZOOM_LIMIT && (weight->rows >> deepest > view->plot.rows ||
                                    weight->cols >> deepest > view->plot.cols / 2))
        deepest++;
    const int32_t from = clamp_i32(view->zoom, 0, deepest);
    view->zoom = browser_pressed(browser, "0")
                     ? 0
                     : clamp_i32(from + (browser_pressed(browser, "+ =") ? 1 : -1), 0, deepest);
}

static void next_measure(Browser *browser) {
    Heatmap *view = state_of(browser);
    const int32_t step = browser_pressed(browser, "f") ? 1 : HEAT_MEASURES - 1;
    view->measure = (HeatMeasure)(((int32_t)view->measure + step) % HEAT_MEASURES);
}

// Whoever comes from the error map or a trial wants to see error. A cancelled pass starts again.
static void enter(Browser *browser) {
    Heatmap *view = state_of(browser);
    const BrowserView *from = browser_previous_view(browser);
    if (browser_pressed(browser, "4") && !heat_is_error(view->measure) &&
        (from == &error_map_view || from == &transcode_view))
        view->measure = HEAT_ERROR;
    Picture picture;
    Job *job = has_picture(browser) ? want_picture(browser, &picture) : NULL;
    if (job && job->state == JOB_CANCELLED)
        job_forget(job);
}

static const Action actions[] = {
    {"Enter", "block", "open the cell's largest value, or its worst block", open_block, has_picture,
     NULL},
    {"f", "facet", "show magnitude, scale, error or relative error", next_measure, NULL, "F"},
    {"+ -", "zoom", "zoom in or out at the cursor", zoom, has_picture, "= _"},
    {"w", "hottest", "go to the highest cell in view", go_to_hottest, has_picture, NULL},
    {"0", NULL, "show the whole matrix", zoom, has_picture, NULL},
    {"H L", NULL, "move eight cells left or right", leap, has_picture, NULL},
};

const BrowserView heatmap_view = {.title = "Heatmap",
                                  .keys = "4",
                                  .state_size = sizeof(Heatmap),
                                  .enter = enter,
                                  .draw = draw,
                                  .move = move,
                                  .click = click,
                                  .actions = actions,
                                  .action_count = COUNT_OF(actions)};
