// One matrix as a picture, two cells to a character: by magnitude, scale or error.
#include "tui/views/heatmap/heatmap.h"

#include "tui/views/common.h"
#include "tui/views/views.h"

constexpr int32_t PLOT_LIMIT = 400;
constexpr int32_t LEAP = 8;
constexpr int32_t ZOOM_LIMIT = 62;

static const char *const measure_names[HEAT_MEASURES] = {"magnitude", "scale", "error", "relative"};

static Heatmap *state_of(Browser *browser) {
    return browser_state(browser, &heatmap_view);
}

static Gauge gauge_of(Browser *browser) {
    return heat_is_error(state_of(browser)->measure) ? browser->gauge : GAUGE_NONE;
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
    window_follow(view, place);
    Job *job = heat_want(browser->jobs, browser->session, place->weight, place->matrix, view->rows,
                         view->cols, view->measure, browser->gauge);
    *picture = (Picture){.view = view, .cells = ((const HeatGrid *)job->result)->cells};
    return job;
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
    const int32_t left_cols =
        text_width(label_printf("%lld", (long long)place->weight->rows).text) + 1;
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
    const Position cursor = window_spot_of(view, place);
    picture_draw(&picture, cursor, left, pen_at(top, 0));
    picture_draw_readout(&picture, readout, cursor, job);
}

static void go_to(Browser *browser, int64_t row, int64_t col) {
    browser->place = place_at(browser->place.weight, browser->place.matrix, row, col);
}

static Rect cursor_values(Browser *browser) {
    Heatmap *view = state_of(browser);
    window_follow(view, &browser->place);
    return window_values_at(view, window_spot_of(view, &browser->place));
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
    for (int32_t step = 0; step < LEAP; step++)
        move(browser, browser_pressed(browser, "L") ? MOVE_RIGHT : MOVE_LEFT);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    Heatmap *view = state_of(browser);
    if (!has_picture(browser) || !area_contains(view->plot, y, x))
        return;
    window_follow(view, &browser->place);
    const Rect values = window_values_at(view, (Position){y - view->plot.y, x - view->plot.x});
    go_to(browser, values.row + values.rows / 2, values.col + values.cols / 2);
}

static void go_to_hottest(Browser *browser) {
    Picture picture;
    want_picture(browser, &picture);
    const Heatmap *view = picture.view;
    double hottest = -1;
    for (int64_t row = 0; row < view->rows.cells; row++) {
        for (int64_t col = 0; col < view->cols.cells; col++) {
            if (picture_figure(&picture, row, col) > hottest) {
                hottest = picture_figure(&picture, row, col);
                go_to(browser, partition_edge(view->rows, row), partition_edge(view->cols, col));
            }
        }
    }
}

static void open_block(Browser *browser) {
    Picture picture;
    want_picture(browser, &picture);
    const Place place = browser->place;
    const Position cursor = window_spot_of(picture.view, &place);
    const HeatCell cell = picture_sum(&picture, window_cells_at(picture.view, cursor));
    const Sought sought = heat_is_error(picture.view->measure) ? SOUGHT_WORST_BLOCK
                          : isfinite(cell.rr)                  ? SOUGHT_LARGEST
                                                               : SOUGHT_NON_FINITE;
    browser_search(browser, sought, place.weight, (MatrixRange){place.matrix, place.matrix + 1},
                   window_values_at(picture.view, cursor));
}

// It goes no deeper than single values, so that the first step back always shows a change.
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
    Job *job = has_picture(browser) ? want_picture(browser, &picture) : nullptr;
    if (job && job->state == JOB_CANCELLED)
        job_forget(job);
}

static const Action actions[] = {
    {"Enter", "block", "open the cell's largest value, or its worst block", open_block, has_picture,
     nullptr},
    {"f", "facet", "show magnitude, scale, error or relative error", next_measure, nullptr, "F"},
    {"+ -", "zoom", "zoom in or out at the cursor", zoom, has_picture, "= _"},
    {"w", "hottest", "go to the highest cell in view", go_to_hottest, has_picture, nullptr},
    {"0", nullptr, "show the whole matrix", zoom, has_picture, nullptr},
    {"H L", nullptr, "move eight cells left or right", leap, has_picture, nullptr},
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
