// The error of the whole model, layers by role or by expert, filled in as the weights are read.
#include "model/session/atlas.h"
#include "model/session/survey.h"
#include "tui/views/common.h"
#include "tui/views/views.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/shading.h"

enum {
    NUMBER_COLS = 5,
    WIDEST_CELL = 11,
    TALLEST_CELL = 3,
    LEAST_RANKS = 3,
    RANK_BAR_COLS = 24,
    LEGEND_COLS = 78
};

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

static const AtlasCell *cell_at(const Atlas *atlas, Position position) {
    return &atlas->cells[position.row * atlas->cols + position.col];
}

// The atlas with the cursor in it; NULL while there is none, or it is empty.
static const Atlas *current_atlas(Browser *browser) {
    ErrorMap *view = state_of(browser);
    Job *job = browser->gauge == GAUGE_NONE ? NULL : want_atlas(browser);
    const Atlas *atlas = job && job->state == JOB_DONE ? atlas_of(job) : NULL;
    if (!atlas || atlas->rows * atlas->cols == 0)
        return NULL;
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

static int32_t cursor_rank(const ErrorMap *view, const Atlas *atlas) {
    for (int32_t rank = 0; rank < atlas->rank_count; rank++)
        if (&atlas->cells[atlas->ranks[rank]] == cell_at(atlas, view->cursor))
            return rank;
    return -1;
}

static int64_t scrolled(int64_t top, int64_t cursor, int64_t shown, int64_t count) {
    return max_i64(0, min_i64(min_i64(max_i64(top, cursor - shown + 1), cursor), count - shown));
}

// Cells grow to fill the area, and the map scrolls if even the smallest do not fit.
static void lay_out(ErrorMap *view, const Atlas *atlas, Area area) {
    view->cell_cols = clamp_i32(area.cols / atlas->cols, 1, WIDEST_CELL);
    view->cell_rows = clamp_i32(area.rows / atlas->rows, 1,
                                clamp_i32((view->cell_cols + 1) / 2, 1, TALLEST_CELL));
    const int64_t rows = min_i64(atlas->rows, area.rows / view->cell_rows);
    const int64_t cols = min_i64(atlas->cols, area.cols / view->cell_cols);
    view->top = (Position){scrolled(view->top.row, view->cursor.row, rows, atlas->rows),
                           scrolled(view->top.col, view->cursor.col, cols, atlas->cols)};
    view->plot =
        (Area){area.y, area.x, (int32_t)rows * view->cell_rows, (int32_t)cols * view->cell_cols};
}

static Label text_error(double error) {
    return error >= 1e30 ? (Label){"huge"} : error == 0 ? (Label){"exact"} : text_percent(error);
}

// A percentage in as many columns as there are, less one to keep it from its neighbour.
static Label cell_text(const AtlasCell *cell, int32_t cols) {
    static const char *const signs[] = {
        [CELL_VACANT] = "", [CELL_UNPAIRED] = "?", [CELL_WAITING] = "·", [CELL_MEASURED] = ""};
    if (isinf(cell->error) || cell->error == 0)
        return label_printf(cell->error == 0 ? "0" : "✗");
    if (cell->state != CELL_MEASURED || cols < NUMBER_COLS - 1)
        return label_printf("%s", signs[cell->state]);
    const double percent = 100 * cell->error;
    if (percent >= 999.5)
        return (Label){">>"};
    const int32_t whole_digits = percent >= 99.95 ? 3 : percent >= 9.95 ? 2 : 1;
    return label_printf("%.*f", clamp_i32(cols - 2 - whole_digits, 0, 3 - whole_digits), percent);
}

static void pen_cell(Pen *pen, const AtlasCell *cell, const Shading *shading, int32_t cols,
                     bool has_text, bool is_cursor) {
    const double share = shading_share(shading, cell->error);
    const Label full = cell_text(cell, cols);
    const char *text = !has_text ? "" : is_cursor && !full.text[0] ? "●" : full.text;
    const int32_t spare = cols - text_width(text);
    const Label padded = label_printf("%*s%s%*s", (spare + 1) / 2, "", text, spare / 2, "");
    if (is_cursor)
        pen_inked(pen, theme_marker_ink(), padded.text);
    else if (cell->error == 0)
        pen_text(pen, STYLE_GOOD, "%s", padded.text);
    else if (cell->state != CELL_MEASURED)
        pen_text(pen, cell->state == CELL_UNPAIRED ? STYLE_WARNING : STYLE_FAINT, "%s",
                 padded.text);
    else if (theme_has_ramps() || full.text[0])
        pen_swatch(pen, RAMP_ERROR, share, padded.text);
    else
        for (int32_t i = 0; i < cols; i++)
            pen_shades(pen, RAMP_ERROR, share, share);
}

static void draw_cells(const ErrorMap *view, const Atlas *atlas, const Shading *shading,
                       Area labels) {
    for (int32_t y = 0; y < view->plot.rows; y++) {
        const int64_t row = view->top.row + y / view->cell_rows;
        const bool has_text = y % view->cell_rows == (view->cell_rows - 1) / 2;
        Pen label = pen_at(labels, has_text ? y : -1);
        pen_take_right(&label, 1);
        pen_skip(&label, pen_room(&label) - text_width(atlas->labels[row]));
        pen_name(&label, row == view->cursor.row ? STYLE_KEY : STYLE_PLAIN, atlas->labels[row]);
        Pen pen = pen_at(view->plot, y);
        for (int64_t col = view->top.col; pen_room(&pen) > 0; col++)
            pen_cell(&pen, cell_at(atlas, (Position){row, col}), shading, view->cell_cols, has_text,
                     row == view->cursor.row && col == view->cursor.col);
    }
}

static void pen_layer(const ErrorMap *view, const Atlas *atlas, Pen pen, int64_t col, Style style) {
    const int64_t layer = atlas->layers[col];
    const Label text = layer < 0 ? (Label){"–"} : label_printf("%lld", (long long)layer);
    const int32_t cols = text_width(text.text);
    pen_skip(&pen, clamp_i32((col - view->top.col) * view->cell_cols +
                                 max_i64(0, (view->cell_cols - cols + 1) / 2),
                             0, pen_room(&pen) - cols));
    pen_text(&pen, style, "%s", text.text);
}

// As many numbers as fit, on round steps, and always the cursor's.
static void draw_layers(const ErrorMap *view, const Atlas *atlas, Pen pen, int32_t label_cols) {
    const int64_t end = view->top.col + view->plot.cols / view->cell_cols;
    const bool has_more = view->top.row + view->plot.rows / view->cell_rows < atlas->rows;
    pen_right(&pen, label_cols, STYLE_HEADING, "%s%s%s%sLAYER ", view->top.row ? "↑ " : "",
              has_more ? "↓ " : "", view->top.col ? "← " : "", end < atlas->cols ? "→ " : "");
    const int32_t widest = text_width(text_integer(atlas->layers[atlas->cols - 1]).text);
    const int64_t reach = ceil_div(widest + 1, view->cell_cols);
    const int64_t step = reach <= 2 ? reach : round_up(reach, 5);
    for (int64_t col = view->top.col; col < end; col++)
        if (atlas->layers[col] % step == 0 && llabs(col - view->cursor.col) >= reach &&
            (end - col) * view->cell_cols >= widest)
            pen_layer(view, atlas, pen, col, STYLE_MUTED);
    pen_layer(view, atlas, pen, view->cursor.col, STYLE_KEY);
}

static void pen_matrix(Pen *pen, const AtlasCell *cell) {
    const Label expert = weight_is_stack(cell->weight)
                             ? label_printf("  expert %lld", (long long)cell->matrix)
                             : (Label){""};
    Pen name = pen_take(
        pen, clamp_i32(text_width(cell->weight->name), 0, pen_room(pen) - text_width(expert.text)));
    pen_name(&name, STYLE_PLAIN, cell->weight->name);
    pen_text(pen, STYLE_MUTED, "%s", expert.text);
}

static void draw_rank(Pen pen, const AtlasCell *cell, const Shading *shading) {
    const bool is_damaged = isinf(cell->error);
    pen_right(&pen, 9, is_damaged ? STYLE_ERROR : style_of_error(cell->error), "%s ",
              is_damaged ? "✗" : text_error(cell->error).text);
    if (pen_room(&pen) > 4 * RANK_BAR_COLS)
        pen_bar(&pen, RANK_BAR_COLS, STYLE_ACCENT, is_damaged ? 0 : cell->error / shading->high);
    pen_skip(&pen, 1);
    pen_matrix(&pen, cell);
    pen_fact(&pen, "", style_of_weight(cell->weight), "%s", cell->weight->format);
}

static void draw_ranking(ErrorMap *view, const Atlas *atlas, const Shading *shading, Area area) {
    view->ranking = (Area){0};
    if (area.rows < 2 || atlas->rank_count == 0)
        return;
    area_take_top(&area, area.rows > LEAST_RANKS + 2);
    draw_heading(&area, "Worst first");
    const int32_t chosen = cursor_rank(view, atlas);
    view->ranking = area;
    view->first_rank =
        (int32_t)scrolled(view->first_rank, max_i64(0, chosen), area.rows, atlas->rank_count);
    for (int32_t rank = view->first_rank; rank < atlas->rank_count && area.rows > 0; rank++) {
        Pen pen = pen_next(&area);
        if (rank == chosen)
            pen_backdrop(&pen, BACKDROP_SELECTED);
        draw_rank(pen, &atlas->cells[atlas->ranks[rank]], shading);
    }
}

static void pen_verdict(Pen *pen, const Browser *browser, const AtlasCell *cell) {
    const Score *score = ledger_score(&browser->session->ledger, browser->gauge, cell->weight);
    if (cell->state != CELL_MEASURED)
        pen_text(pen, STYLE_WARNING, cell->state == CELL_UNPAIRED ? "no partner" : "not measured");
    else if (isinf(cell->error))
        pen_text(pen, STYLE_ERROR,
                 score->state == SCORE_UNREADABLE ? "✗ unreadable" : "✗ non-finite");
    else
        pen_text(pen, cell->error == 0 ? STYLE_GOOD : STYLE_STRONG, "%s",
                 text_error(cell->error).text);
}

static void draw_readout(const Browser *browser, const AtlasCell *cell, Pen pen) {
    if (cell->state == CELL_VACANT) {
        pen_text(&pen, STYLE_MUTED, "The model has nothing here.");
        return;
    }
    pen_verdict(&pen, browser, cell);
    pen_skip(&pen, 2);
    pen_matrix(&pen, cell);
    if (cell->members > 1 && cell->state == CELL_MEASURED)
        pen_fact(&pen, "worst of", STYLE_PLAIN, "%s", text_integer(cell->members).text);
    const Score *score = ledger_score(&browser->session->ledger, browser->gauge, cell->weight);
    if (score->state != SCORE_MEASURED || weight_is_stack(cell->weight) || isinf(cell->error))
        return;
    pen_fact(&pen, "norm", STYLE_PLAIN, "%s", text_fixed(score->norm_ratio, 4).text);
    pen_fact(&pen, "cosine", STYLE_PLAIN, "%s", text_fixed(score->cosine, 5).text);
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

// An error of 100% leaves nothing of a matrix, so the scale ends there.
static Shading fit_shading(const Atlas *atlas) {
    const int64_t count = atlas->rows * atlas->cols;
    double *errors = NEW(double, count);
    for (int64_t cell = 0; cell < count; cell++) {
        const double error = atlas->cells[cell].error;
        errors[cell] = !(error > 0) ? NAN : isinf(error) ? error : fmin(error, 1);
    }
    const Shading shading = shading_fit(RAMP_ERROR, errors, count);
    free(errors);
    return shading;
}

static Label text_scale_end(double error) {
    return error >= 1 ? (Label){"≥100%"} : text_percent(error);
}

static void draw_legend(const ErrorMap *view, const Atlas *atlas, const Shading *shading, Pen pen) {
    bool has_exact = false;
    bool has_unpaired = false;
    for (int64_t cell = 0; cell < atlas->rows * atlas->cols; cell++) {
        has_exact |= atlas->cells[cell].error == 0;
        has_unpaired |= atlas->cells[cell].state == CELL_UNPAIRED;
    }
    pen = pen_take(&pen, clamp_i32(view->plot.x + view->plot.cols - pen.x, LEGEND_COLS, INT32_MAX));
    pen_shading(&pen, shading, text_scale_end);
    pen_text(&pen, STYLE_MUTED, "relative RMS, %%");
    if (has_exact)
        pen_fact(&pen, "", STYLE_GOOD, "0 exact");
    if (has_unpaired)
        pen_fact(&pen, "", STYLE_WARNING, "? no partner");
}

static int32_t label_cols(const ErrorMap *view, const Atlas *atlas, Area area) {
    int32_t widest = 13;
    for (int64_t row = view->by_expert ? atlas->rows - 1 : 0; row < min_i64(atlas->rows, 256);
         row++)
        widest = clamp_i32(text_width(atlas->labels[row]), widest, INT32_MAX);
    return clamp_i32(widest + 1, 0, area.cols * 3 / 8);
}

static void draw_map(Browser *browser, const Atlas *atlas, Area area) {
    ErrorMap *view = state_of(browser);
    const Shading shading = fit_shading(atlas);
    area_take_top(&area, area.rows > 24);
    const Pen layers = pen_next(&area);
    Area map = area;
    area_take_bottom(&map,
                     2 + (area.rows >= 12 ? clamp_i32(area.rows / 5, LEAST_RANKS + 1, 12) : 0));
    const Area labels = area_take_left(&map, label_cols(view, atlas, area));
    lay_out(view, atlas, map);
    draw_layers(view, atlas, layers, labels.cols);
    draw_cells(view, atlas, &shading, labels);
    area_take_top(&area, view->plot.rows);
    draw_legend(view, atlas, &shading, pen_next(&area));
    area_take_top(&area, area.rows > 2 * LEAST_RANKS + 2);
    draw_readout(browser, cell_at(atlas, view->cursor), pen_next(&area));
    draw_ranking(view, atlas, &shading, area);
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
    const int32_t from = browser_pressed(browser, "w") ? -1 : cursor_rank(state_of(browser), atlas);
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
    {"Enter", "worst block", "open this matrix's worst block", open_worst_block, has_matrix, NULL},
    {"n N", "next worst", "step through the worst cells", step_rank, has_ranks, NULL},
    {"f", "rows", "a row for each role, or for each expert", turn_axes, NULL, NULL},
    {"w", NULL, "go to the worst cell", step_rank, has_ranks, NULL},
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
