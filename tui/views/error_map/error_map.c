// The error of the whole model, layers by role or by expert, filled in as the weights are read.
#include "tui/views/error_map/error_map.h"

#include "model/session/survey.h"
#include "tui/views/common.h"
#include "tui/views/views.h"

static ErrorMap *state_of(Browser *browser) {
    return browser_state(browser, &error_map_view);
}

static Job *want_atlas(Browser *browser) {
    return atlas_want(browser->jobs, browser->session, browser->gauge,
                      state_of(browser)->by_expert);
}

static Job *want_survey(Browser *browser) {
    return survey_want(browser->jobs, browser->session, browser->session->selection,
                       browser->gauge);
}

static Position position_of(const Atlas *atlas, int64_t cell) {
    return (Position){cell / atlas->cols, cell % atlas->cols};
}

// The atlas with the cursor in it; nullptr while there is none, or it is empty.
static const Atlas *current_atlas(Browser *browser) {
    ErrorMap *view = state_of(browser);
    Job *job = browser->gauge == GAUGE_NONE ? nullptr : want_atlas(browser);
    const Atlas *atlas = job && job->state == JOB_DONE ? atlas_of(job) : nullptr;
    if (!atlas || atlas->rows * atlas->cols == 0)
        return nullptr;
    const int64_t sought =
        view->seeks_place ? atlas_find(job, browser->place.weight, browser->place.matrix) : -1;
    view->seeks_place = false;
    view->is_placed |= sought >= 0;
    if (sought >= 0 || (!view->is_placed && atlas->rank_count > 0))
        view->cursor = position_of(atlas, sought >= 0 ? sought : atlas->ranks[0]);
    view->cursor = (Position){min_i64(view->cursor.row, atlas->rows - 1),
                              min_i64(view->cursor.col, atlas->cols - 1)};
    return atlas;
}

static void draw_title(Browser *browser, Pen pen, const Job *job) {
    const Survey *survey = job->result;
    const ErrorTally *tally = &survey_total(job, browser->gauge)->result.error.tally;
    Pen axes = pen_take_right(&pen, 20);
    pen_choice(&axes, "by role", !state_of(browser)->by_expert);
    pen_choice(&axes, "by expert", state_of(browser)->by_expert);
    pen_text(&pen, STYLE_COUNTERPART, "%s", gauge_name(browser->gauge));
    if (job->state == JOB_CANCELLED)
        pen_fact(&pen, "", STYLE_WARNING, "cancelled: e restarts");
    if (survey->measured < survey->selected)
        pen_fact(&pen, "", STYLE_WARNING, "%s of %s weights", text_integer(survey->measured).text,
                 text_integer(survey->selected).text);
    else if (job->state == JOB_DONE)
        pen_fact(&pen, "", STYLE_PLAIN, "%s weights", text_integer(survey->measured).text);
    if (tally->sums.non_finite)
        pen_fact(&pen, "", STYLE_ERROR, "✗ %s non-finite", text_count(tally->sums.non_finite).text);
    const ErrorFigures figures = error_figures(tally);
    if (tally->count)
        pen_error(&pen, &figures);
}

static void draw_map(Browser *browser, const Atlas *atlas, Area area) {
    ErrorMap *view = state_of(browser);
    const Shading shading = cells_shading(atlas);
    area_take_top(&area, area.rows > 24);
    const int32_t ranking_rows = area.rows > 12 ? clamp_i32(area.rows / 5, LEAST_RANKS + 1, 12) : 0;
    Area map = area;
    area_take_bottom(&map, 1 + ranking_rows);
    area_take_top(&area, cells_draw(view, atlas, &shading, map));
    area_take_top(&area, area.rows > 2 * LEAST_RANKS + 2);
    ranking_draw_readout(browser, cell_at(atlas, view->cursor), pen_next(&area));
    ranking_draw(view, atlas, &shading, area);
}

static void draw(Browser *browser, Area area) {
    if (browser->gauge == GAUGE_NONE) {
        draw_notice(area, STYLE_MUTED, "Press v to try a target, or c to choose a reference.");
        return;
    }
    draw_title(browser, pen_next(&area), want_survey(browser));
    const Atlas *atlas = current_atlas(browser);
    if (atlas)
        draw_map(browser, atlas, area);
    else if (job_can_show(want_atlas(browser), area))
        draw_notice(area, STYLE_MUTED, "There are no %s to map.",
                    state_of(browser)->by_expert ? "experts" : "weights");
}

// The other views follow the cursor.
static void put_cursor(Browser *browser, const Atlas *atlas, Position cursor) {
    const AtlasCell *cell = cell_at(atlas, cursor);
    state_of(browser)->cursor = cursor;
    state_of(browser)->is_placed = true;
    if (cell->weight &&
        (cell->weight != browser->place.weight || cell->matrix != browser->place.matrix))
        browser->place = place_at(cell->weight, cell->matrix, 0, 0);
}

static void move(Browser *browser, Move movement) {
    const ErrorMap *view = state_of(browser);
    const Atlas *atlas = current_atlas(browser);
    if (!atlas)
        return;
    const int64_t col = view->cursor.col + (movement == MOVE_RIGHT) - (movement == MOVE_LEFT);
    put_cursor(browser, atlas,
               (Position){move_along(movement, view->cursor.row, atlas->rows, view->plot.rows - 1),
                          max_i64(0, min_i64(col, atlas->cols - 1))});
}

static void click(Browser *browser, int32_t y, int32_t x) {
    const ErrorMap *view = state_of(browser);
    const Atlas *atlas = current_atlas(browser);
    const int32_t rank = view->first_rank + y - view->ranking.y;
    if (atlas && area_contains(view->plot, y, x))
        put_cursor(
            browser, atlas,
            (Position){
                min_i64(atlas->rows - 1, view->top.row + (y - view->plot.y) / view->cell_rows),
                min_i64(atlas->cols - 1, view->top.col + (x - view->plot.x) / view->cell_cols)});
    else if (atlas && area_contains(view->ranking, y, x) && rank < atlas->rank_count)
        put_cursor(browser, atlas, position_of(atlas, atlas->ranks[rank]));
}

static bool has_ranks(Browser *browser) {
    const Atlas *atlas = current_atlas(browser);
    return atlas && atlas->rank_count > 0;
}

static void step_rank(Browser *browser) {
    const Atlas *atlas = current_atlas(browser);
    const int32_t from =
        browser_pressed(browser, "w") ? -1 : ranking_of_cursor(state_of(browser), atlas);
    const int32_t rank =
        clamp_i32(from + (browser_pressed(browser, "N") ? -1 : 1), 0, atlas->rank_count - 1);
    put_cursor(browser, atlas, position_of(atlas, atlas->ranks[rank]));
}

static bool has_matrix(Browser *browser) {
    const Atlas *atlas = current_atlas(browser);
    return atlas && cell_at(atlas, state_of(browser)->cursor)->weight;
}

static void open_worst_block(Browser *browser) {
    const Atlas *atlas = current_atlas(browser);
    put_cursor(browser, atlas, state_of(browser)->cursor);
    const Place place = browser->place;
    browser_search(browser, SOUGHT_WORST_BLOCK, place.weight,
                   (MatrixRange){place.matrix, place.matrix + 1}, weight_whole_rect(place.weight));
}

static void turn_axes(Browser *browser) {
    ErrorMap *view = state_of(browser);
    view->by_expert ^= true;
    view->seeks_place = view->is_placed;
    view->is_placed = false;
}

// With nothing to set the weights against, it tries the most usual target.
static void enter(Browser *browser) {
    ErrorMap *view = state_of(browser);
    view->seeks_place = browser_pressed(browser, "[ ] { } Enter");
    view->is_placed &= !browser_pressed(browser, "e 6");
    for (int32_t i = 0; browser->gauge == GAUGE_NONE && i < target_count(); i++) {
        if (target_at(i) == target_named("nvfp4")) {
            browser->gauge = gauge_of_trial(i, browser->ties);
            browser_say(browser, STYLE_PLAIN, "trying nvfp4: v chooses a target, c a reference");
        }
    }
    Job *survey = want_survey(browser);
    if (survey->state == JOB_CANCELLED)
        job_forget(survey);
}

// A view of one matrix shows that of the cursor, even if the user has not moved it.
static void leave(Browser *browser) {
    if (browser_pressed(browser, "1 2 3 4 5 t") && has_matrix(browser))
        put_cursor(browser, current_atlas(browser), state_of(browser)->cursor);
}

static const Action actions[] = {
    {"Enter", "worst block", "open this matrix's worst block", open_worst_block, has_matrix,
     nullptr},
    {"n N", "next worst", "step through the worst cells", step_rank, has_ranks, nullptr},
    {"f", "rows", "a row for each role, or for each expert", turn_axes, nullptr, nullptr},
    {"w", nullptr, "go to the worst cell", step_rank, has_ranks, nullptr},
};

const BrowserView error_map_view = {.title = "Error map",
                                    .keys = "6 e",
                                    .state_size = sizeof(ErrorMap),
                                    .enter = enter,
                                    .leave = leave,
                                    .draw = draw,
                                    .move = move,
                                    .click = click,
                                    .actions = actions,
                                    .action_count = COUNT_OF(actions)};
