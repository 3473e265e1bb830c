// The map's cells, with their labels and legend.
#include "tui/views/common.h"
#include "tui/views/error_map/error_map.h"
#include "tui/widgets/chart.h"

constexpr int32_t NUMBER_COLS = 4;
constexpr int32_t WIDEST_CELL = 11;
constexpr int32_t TALLEST_CELL = 3;
constexpr int32_t LEGEND_COLS = 78;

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

// A percentage in as many columns as there are, less one to keep it from its neighbour.
static Label cell_text(const AtlasCell *cell, int32_t cols) {
    static const char *const signs[] = {
        [CELL_VACANT] = "", [CELL_UNPAIRED] = "?", [CELL_WAITING] = "·", [CELL_MEASURED] = ""};
    if (isinf(cell->error) || cell->error == 0)
        return label_printf(cell->error == 0 ? "0" : "✗");
    if (cell->state != CELL_MEASURED || cols < NUMBER_COLS)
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
        pen_inked(pen, theme_marker_ink(RAMP_ERROR), padded.text);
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

static void draw_rows(const ErrorMap *view, const Atlas *atlas, const Shading *shading,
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

Shading cells_shading(const Atlas *atlas) {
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

int32_t cells_draw(ErrorMap *view, const Atlas *atlas, const Shading *shading, Area area) {
    const Pen layers = pen_next(&area);
    Area map = area;
    area_take_bottom(&map, 1);
    const Area labels = area_take_left(&map, label_cols(view, atlas, area));
    lay_out(view, atlas, map);
    draw_layers(view, atlas, layers, labels.cols);
    draw_rows(view, atlas, shading, labels);
    draw_legend(view, atlas, shading, pen_at(area, view->plot.rows));
    return view->plot.rows + 2;
}
