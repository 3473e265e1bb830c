// The rows around the cursor, as runs of codes or values, each behind its scale.
#include "tui/views/block/block.h"
#include "tui/views/common.h"
#include "tui/widgets/chart.h"

constexpr int32_t VALUE_COLS = 9;
constexpr int32_t SCALE_COLS = 12;
constexpr int32_t GRID_ROWS_LIMIT = 128;
constexpr int32_t RUN_LIMIT = 32;
constexpr int32_t RUNS_LIMIT = 16;
constexpr int32_t LEAST_PART_COLS = 9;

static int32_t hex_digits(int32_t bits) {
    return (bits + 3) / 4;
}

Label code_text(const FieldTrace *field) {
    return label_printf("%0*llx", hex_digits(field->bits), (unsigned long long)field->code);
}

static int32_t scale_cols_of(const Scheme *scheme) {
    return scheme_is_plain(scheme) || scheme->kind == SCHEME_TRELLIS ? 1 : SCALE_COLS;
}

static int64_t scrolled(int64_t first, int64_t at, int64_t shown, int64_t count, int64_t unit) {
    const int64_t own = round_down(at, unit);
    if (own + unit < first || own > first + shown) // after a jump, the cursor is in the middle
        first = own - round_down(shown / 2, unit);
    first = max_i64(min_i64(round_down(first, unit), own), own + unit - shown);
    return max_i64(0, min_i64(first, round_up(count, unit) - shown));
}

void grid_plan(CellGrid *grid, const Place *place, Area area, Cells cells) {
    const Weight *weight = place->weight;
    const Scheme *scheme = weight->scheme;
    const int64_t block_cols = scheme_block_at(scheme, (Position){0, 0}).cols;
    area_take_top(&area, 1);
    grid->area = area;
    grid->cells = cells;
    grid->label_cols =
        1 + (int32_t)max_i64(3, text_width(label_printf("%lld", (long long)weight->rows - 1).text));
    grid->scale_cols = scale_cols_of(scheme);
    grid->cell_cols = cells == CELLS_CODES ? hex_digits(scheme_code_bits(scheme)) + 1 : VALUE_COLS;
    const int32_t room = area.cols - grid->label_cols;
    grid->run = RUN_LIMIT;
    while (grid->run > 1 &&
           (grid->run > block_cols || grid->scale_cols + grid->run * grid->cell_cols > room))
        grid->run /= 2;
    // With no scale to keep beside its values, shorter runs fill the width better.
    if (grid->scale_cols == 1)
        grid->run = clamp_i32(grid->run, 1, grid->cell_cols > 3 ? 4 : 16);
    const int32_t run_cols = grid->scale_cols + grid->run * grid->cell_cols;
    const int64_t runs = clamp_i32(room / run_cols, 1, RUNS_LIMIT);
    Rect *rect = &grid->rect;
    rect->rows = clamp_i32(area.rows, 1, GRID_ROWS_LIMIT);
    rect->row = scrolled(rect->row, place->row, rect->rows, weight->rows, 1);
    rect->col = scrolled(rect->col, place->col, runs * grid->run, weight->cols, grid->run);
    // The start of one more run fills what is left of the width.
    const int64_t spare = (room - runs * run_cols - grid->scale_cols) / grid->cell_cols;
    rect->cols = runs * grid->run +
                 (spare * grid->cell_cols >= LEAST_PART_COLS ? min_i64(spare, grid->run) : 0);
    rect->rows = min_i64(rect->rows, weight->rows - rect->row);
    rect->cols = min_i64(rect->cols, weight->cols - rect->col);
}

bool grid_position_at(const CellGrid *grid, int32_t y, int32_t x, Position *position) {
    const int32_t run_cols = grid->scale_cols + grid->run * grid->cell_cols;
    const int32_t along = x - grid->area.x - grid->label_cols;
    if (!area_contains(grid->area, y, x) || along < 0 || run_cols == 0)
        return false;
    const int64_t cell = max_i64(0, along % run_cols - grid->scale_cols) / grid->cell_cols;
    *position = (Position){grid->rect.row + y - grid->area.y,
                           grid->rect.col + along / run_cols * grid->run + cell};
    return true;
}

// A run whose values have different scales, as under a group map, shows none.
static void draw_scale(Pen pen, const ValueTrace *run, int64_t count, bool is_current) {
    if (pen_room(&pen) < SCALE_COLS)
        return;
    pen_skip(&pen, 2);
    for (int64_t i = 1; i < count; i++) {
        if (float_bits(run[i].scale) != float_bits(run->scale)) {
            pen_text(&pen, STYLE_FAINT, "varies");
            return;
        }
    }
    const FieldTrace *field = &run->fields[PLANE_SCALES];
    const bool has_code = field->element != ELEMENT_NONE && field->bits <= 8;
    const bool is_bad = !isfinite(run->scale);
    if (has_code)
        pen_left(&pen, 3, is_bad ? STYLE_ERROR : STYLE_SCALE, "%s", code_text(field).text);
    // A code under a scale of its own, as in a super-block, says little without that scale.
    const bool stands_alone = has_code && run->fields[PLANE_OUTER_SCALES].element == ELEMENT_NONE;
    const Label text =
        field->element == ELEMENT_E8M0 && !is_bad
            ? label_printf("2^%d", (int32_t)field->code - 127)
            : text_fitting(stands_alone ? field->value : run->scale, pen_room(&pen) - 1);
    pen_text(&pen,
             is_bad       ? STYLE_ERROR
             : is_current ? STYLE_STRONG
                          : STYLE_MUTED,
             "%s%s", text.text, is_bad ? " ✗" : "");
}

// Numbers of the usual size share their decimals, so that their points line up.
static Label cell_number(double value, double vivid) {
    const int32_t decimals = clamp_i32(vivid > 0 ? (int64_t)(4 - log10(vivid)) : 0, 0, 5);
    const Label fixed = label_printf("%.*f", decimals, value);
    const bool reads_well = value != rint(value) && fabs(value) >= pow(10, -decimals) &&
                            vivid > 1e-3 && strlen(fixed.text) < VALUE_COLS;
    return reads_well ? fixed : text_fitting(value, VALUE_COLS - 1);
}

static void draw_cell(Pen *pen, const CellGrid *grid, const Sheet *sheet, int64_t index,
                      bool is_cursor) {
    const ValueTrace *trace = &sheet->traces[index];
    const bool shows_error = grid->cells == CELLS_ERRORS && sheet->others.values;
    const double value = trace->value - (shows_error ? sheet->others.values[index] : 0);
    const double vivid = shows_error ? sheet->vivid_error : sheet->vivid;
    const double share = !isfinite(value) ? INFINITY
                         : value == 0     ? 0
                                          : copysign(pow(fabs(value) / vivid, 0.75), value);
    const Label text = grid->cells == CELLS_CODES ? code_text(&trace->fields[PLANE_CODES])
                                                  : cell_number(value, vivid);
    const Label cell = label_printf("%*s ", grid->cell_cols - 1, text.text);
    if (is_cursor)
        pen_text(pen, STYLE_CURSOR, "%s", cell.text);
    else if (theme_has_ramps())
        pen_swatch(pen, RAMP_SIGNED, share, cell.text);
    else
        pen_text(pen, style_of_sign(value), "%s", cell.text);
}

static void draw_head(const CellGrid *grid, const Place *place) {
    Area line = grid->area;
    line.y--;
    Pen pen = pen_next(&line);
    pen_right(&pen, grid->label_cols, STYLE_HEADING, "ROW");
    for (int64_t col = grid->rect.col; col < grid->rect.col + grid->rect.cols; col += grid->run) {
        const bool is_current = round_down(place->col, grid->run) == col;
        pen_left(&pen, grid->scale_cols, STYLE_HEADING, grid->scale_cols > 1 ? "  SCALE" : " ");
        Pen run = pen_take(&pen, grid->run * grid->cell_cols);
        if (col == grid->rect.col)
            pen_text(&run, STYLE_HEADING,
                     grid->cells == CELLS_CODES    ? "CODES "
                     : grid->cells == CELLS_VALUES ? "VALUES "
                                                   : "ERRORS ");
        pen_text(&run, is_current ? STYLE_ACCENT : STYLE_MUTED, "%lld..%lld", (long long)col,
                 (long long)min_i64(col + grid->run, grid->rect.col + grid->rect.cols) - 1);
    }
}

void grid_draw(const CellGrid *grid, const Sheet *sheet, const Place *place) {
    const Rect rect = grid->rect;
    draw_head(grid, place);
    for (int64_t row = rect.row; row < rect.row + rect.rows; row++) {
        Pen pen = pen_at(grid->area, (int32_t)(row - rect.row));
        pen_right(&pen, grid->label_cols, row == place->row ? STYLE_KEY : STYLE_MUTED, "%s%lld",
                  row == place->row ? "▸" : "", (long long)row);
        for (int64_t col = rect.col; col < rect.col + rect.cols; col++) {
            const int64_t index = sheet_index(sheet, row, col);
            if (col % grid->run == 0)
                draw_scale(pen_take(&pen, grid->scale_cols), &sheet->traces[index],
                           min_i64(grid->run, rect.col + rect.cols - col),
                           row == place->row && col == round_down(place->col, grid->run));
            draw_cell(&pen, grid, sheet, index, row == place->row && col == place->col);
        }
    }
}
