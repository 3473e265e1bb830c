// The block view: one cursor over bytes, codes, scales and values.
#include "tui/views/block/block.h"

#include "tui/views/common.h"
#include "tui/views/views.h"

constexpr int32_t PANE_FROM_COLS = 108;
constexpr int32_t PANE_COLS = 27;
constexpr int32_t SPARKLINE_COLS = 26;

typedef struct {
    Session *session;
    const Weight *weight;
    Gauge gauge;
} RangeRequest;

static BlockView *state_of(Browser *browser) {
    return browser_state(browser, &block_view);
}

static bool read_ranges(Job *job) {
    const RangeRequest *request = job->request;
    const Subject subject = session_subject(request->session, request->weight, request->gauge);
    return subject_prepare(&job->runner, &subject);
}

// The browser's gauge once it can be shown; until then none, and `status` says why.
static Gauge ready_gauge(Browser *browser, const char **status) {
    static const JobKind kind = {.title = "finding the global scale",
                                 .lane = LANE_SCREEN,
                                 .request_size = sizeof(RangeRequest),
                                 .run = read_ranges};
    const Target *target = gauge_target(browser->gauge);
    *status = session_obstacle(browser->session, browser->place.weight, browser->gauge);
    if (!*status && target && target_needs_range(target)) {
        const RangeRequest request = {browser->session, browser->place.weight, browser->gauge};
        const Job *job = jobs_want(browser->jobs, &kind, &request);
        if (job->state != JOB_DONE)
            *status = job_is_active(job) ? "finding the global scale…" : "cancelled";
    }
    return *status ? GAUGE_NONE : browser->gauge;
}

// Narrow codes show as they are, and wide ones as values, until the user turns to the next kind.
static Cells cells_of(const BlockView *view, const Browser *browser) {
    const int32_t first =
        scheme_code_bits(browser->place.weight->scheme) <= 8 ? CELLS_CODES : CELLS_VALUES;
    return (Cells)((first + view->cells_turn) % (browser->gauge == GAUGE_NONE ? 2 : 3));
}

static void draw_rule(const BlockView *view, const Browser *browser, Pen pen, bool has_pane) {
    const Place *place = &browser->place;
    const Weight *weight = place->weight;
    const Rect block = view->block.rect;
    if (!has_pane && pen_room(&pen) > 2 * SPARKLINE_COLS) {
        Pen sparkline = pen_take_right(&pen, SPARKLINE_COLS);
        pen_skip(&sparkline, 1);
        block_draw_sparkline(view, browser, sparkline);
    }
    const int64_t block_cols = scheme_block_at(weight->scheme, (Position){0, 0}).cols;
    pen_text(&pen, STYLE_HEADING, "Row %lld of %s", (long long)place->row,
             text_integer(weight->rows).text);
    if (!scheme_is_plain(weight->scheme) && block_cols < weight->cols)
        pen_text(&pen, STYLE_HEADING, ", block %lld of %s", (long long)(block.col / block_cols),
                 text_integer(ceil_div(weight->cols, block_cols)).text);
    pen_skip(&pen, 1);
    pen_repeat(&pen, STYLE_FAINT, "─", pen_room(&pen));
}

// The byte in binary, with the field's own bits in brackets.
static void pen_bits(Pen *pen, const Shard *shard, const FieldTrace *field) {
    uint8_t byte = 0;
    Error error;
    if (field->bits % 8 == 0 || !shard_read(shard, field->byte, 1, &byte, &error))
        return;
    const int32_t top = clamp_i32(field->shift + field->bits, 1, 8) - 1;
    pen_text(pen, STYLE_MUTED, " = ");
    for (int32_t bit = 7; bit >= 0; bit--)
        pen_text(pen, bit <= top && bit >= field->shift ? STYLE_STRONG : STYLE_MUTED, "%s%d%s",
                 bit == top ? "[" : "", byte >> bit & 1, bit == field->shift ? "]" : "");
}

static void pen_byte(Pen *pen, const Weight *weight, const FieldTrace *field) {
    pen_text(pen, STYLE_ACCENT, "0x%llx", (unsigned long long)field->byte);
    // Other kinds scatter a code's bits, or look it up.
    if (weight->scheme->kind == SCHEME_SCALED)
        pen_bits(pen, weight->parts[field->home]->shard, field);
    if (field->bits == 4 && field->shift % 4 == 0)
        pen_text(pen, STYLE_MUTED, field->shift ? ", high nibble" : ", low nibble");
    else if (field->bits % 8 || field->shift)
        pen_text(pen, STYLE_MUTED, ", from bit %d", field->shift);
}

static void draw_offsets(Pen pen, const Weight *weight, const ValueTrace *trace) {
    const FieldTrace *code = &trace->fields[PLANE_CODES];
    const FieldTrace *scale = &trace->fields[PLANE_SCALES];
    const Shard *shard = weight->parts[code->home]->shard;
    Pen name = pen_take(&pen, clamp_i32(text_width(shard->name), 0, pen_room(&pen) / 2));
    pen_name(&name, STYLE_MUTED, shard->name);
    pen_text(&pen, STYLE_MUTED, "  byte ");
    pen_byte(&pen, weight, code);
    if (scale->element == ELEMENT_NONE)
        return;
    pen_fact(&pen, "scale at", STYLE_SCALE, "0x%llx", (unsigned long long)scale->byte);
    if (weight->parts[scale->home]->shard != shard)
        pen_fact(&pen, "in", STYLE_MUTED, "%s", weight->parts[scale->home]->shard->name);
}

static void draw_explanation(Area area, const Place *place, const ValueTrace *trace) {
    char arithmetic[512];
    const Index index = place_index(place);
    trace_arithmetic(place->weight->scheme, trace, arithmetic, sizeof arithmetic);
    const Pen offsets = pen_at(area_take_bottom(&area, 1), 0);
    const Label where = text_index(&index);
    Pen pen = pen_at(area_take_left(&area, text_width(where.text) + 1), 0);
    pen_text(&pen, STYLE_KEY, "%s", where.text);
    draw_paragraph(&area, isfinite(trace->value) ? STYLE_PLAIN : STYLE_ERROR, "= %s", arithmetic);
    draw_offsets(offsets, place->weight, trace);
}

static void draw_title(Pen pen, const Place *place, const ValueTrace *trace) {
    pen_place(&pen, place);
    if (trace && trace->fields[PLANE_GLOBAL].element != ELEMENT_NONE)
        pen_fact(&pen, "global", STYLE_SCALE, "%.4g", trace->fields[PLANE_GLOBAL].value);
}

static void draw(Browser *browser, Area area) {
    BlockView *view = state_of(browser);
    const Place *place = &browser->place;
    if (!browser_can_show(browser, area, GAUGE_NONE))
        return;
    const char *status = nullptr;
    const Gauge gauge = ready_gauge(browser, &status);
    const bool has_pane = area.cols >= PANE_FROM_COLS;
    const bool is_tall = area.rows >= 24;
    const Pen title = pen_next(&area);
    area_take_top(&area, is_tall);
    const bool is_brief = scheme_is_plain(place->weight->scheme) ||
                          (has_pane && place->weight->scheme->kind == SCHEME_SCALED);
    const Area explanation = area_take_bottom(&area, is_brief ? 2 : 3);
    area_take_bottom(&area, is_tall);
    Area strip = area_take_bottom(&area, strip_rows(place, browser->gauge));
    const Pen rule = pen_at(area_take_bottom(&area, 1), 0);
    area_take_bottom(&area, is_tall);
    const Area pane = has_pane ? area_take_pane(&area, PANE_COLS) : (Area){};
    grid_plan(&view->grid, place, area, cells_of(view, browser));
    block_load(view, browser, strip_rect(place, strip.cols), gauge);
    const Sheet *sheet = &view->sheet;
    const ValueTrace *trace =
        sheet->traces ? &sheet->traces[sheet_index(sheet, place->row, place->col)] : nullptr;
    draw_title(title, place, trace);
    if (!trace) {
        draw_notice(area, STYLE_ERROR, "%s", sheet->error.message);
        return;
    }
    grid_draw(&view->grid, sheet, place);
    if (has_pane)
        block_draw_pane(view, browser, pane);
    draw_rule(view, browser, rule, has_pane);
    strip_draw(view, browser, strip);
    if (browser->gauge != GAUGE_NONE && !sheet->others.values) {
        strip = area_take_bottom(&strip, 2);
        draw_paragraph(&strip, STYLE_MUTED, "%s: %s", gauge_name(browser->gauge),
                       status ? status : sheet->error.message);
    }
    draw_explanation(explanation, place, trace);
}

// A layout that is not known shows as the nibbles of its first tensor.
static void enter(Browser *browser) {
    Place *place = &browser->place;
    const Weight *weight = place->weight;
    if (!weight || weight->scheme || weight->tensor_count == 0)
        return;
    const Tensor *reached =
        place->shard ? tensor_at_byte(browser->session->checkpoint, place->shard, place->offset)
                     : nullptr;
    const Tensor *tensor = reached ? reached : weight->tensors[0];
    *place = place_of_index(session_nibbles(browser->session, tensor),
                            reached ? 2 * (place->offset - tensor->offset) : 0);
    browser_say(browser, STYLE_WARNING, "shown as raw nibbles: %s",
                session_obstacle(browser->session, weight, GAUGE_NONE));
}

static bool has_values(Browser *browser) {
    const Weight *weight = browser->place.weight;
    return weight && !session_obstacle(browser->session, weight, GAUGE_NONE) &&
           weight_values(weight) > 0;
}

static void go_to(Browser *browser, int64_t row, int64_t col) {
    browser->place = place_at(browser->place.weight, browser->place.matrix, row, col);
}

static void move(Browser *browser, Move movement) {
    const Place at = browser->place;
    if (!has_values(browser))
        return;
    if (movement == MOVE_LEFT || movement == MOVE_RIGHT)
        go_to(browser, at.row, at.col + (movement == MOVE_LEFT ? -1 : 1));
    else if (movement == MOVE_FIRST || movement == MOVE_LAST)
        go_to(browser, movement == MOVE_LAST ? at.weight->rows : 0,
              movement == MOVE_LAST ? at.weight->cols : 0);
    else
        go_to(browser,
              move_along(movement, at.row, at.weight->rows, state_of(browser)->grid.area.rows),
              at.col);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    Position position;
    if (has_values(browser) && grid_position_at(&state_of(browser)->grid, y, x, &position))
        go_to(browser, position.row, position.col);
}

static void step_block(Browser *browser) {
    const Place at = browser->place;
    const int64_t cols = scheme_block_at(at.weight->scheme, (Position){0, 0}).cols;
    const int64_t stride = cols < at.weight->cols ? cols : 16;
    go_to(browser, at.row, at.col + (browser_pressed(browser, "L") ? stride : -stride));
}

static void go_to_edge(Browser *browser) {
    go_to(browser, browser->place.row,
          browser_pressed(browser, "$") ? browser->place.weight->cols : 0);
}

static void search(Browser *browser) {
    const Weight *weight = browser->place.weight;
    const Sought sought = browser_pressed(browser, "w")   ? SOUGHT_WORST_BLOCK
                          : browser_pressed(browser, "m") ? SOUGHT_LARGEST
                                                          : SOUGHT_NON_FINITE;
    const int64_t expert = sought == SOUGHT_NON_FINITE ? -1 : browser->place.matrix;
    browser_search(browser, sought, weight, weight_matrices(weight, expert),
                   weight_whole_rect(weight));
}

static void turn_cells(Browser *browser) {
    state_of(browser)->cells_turn = (state_of(browser)->cells_turn + 1) % 6;
}

static void reset(Browser *browser) {
    block_unload(state_of(browser));
}

static bool has_counterpart(Browser *browser) {
    return has_values(browser) && browser->gauge != GAUGE_NONE;
}

static const Action actions[] = {
    {"w", "worst", "go to the worst block of this matrix", search, has_counterpart, nullptr},
    {"m", "largest", "go to the largest value of this matrix", search, has_values, nullptr},
    {"n", "non-finite", "go to the next NaN or infinity", search, has_values, nullptr},
    {"f", "cells", "show codes, values or errors", turn_cells, has_values, nullptr},
    {"H L", nullptr, "the previous or next block", step_block, has_values, nullptr},
    {"0 $", nullptr, "the start or end of the row", go_to_edge, has_values, nullptr},
};

const BrowserView block_view = {.title = "Block",
                                .keys = "2",
                                .state_size = sizeof(BlockView),
                                .enter = enter,
                                .draw = draw,
                                .move = move,
                                .click = click,
                                .reset = reset,
                                .actions = actions,
                                .action_count = COUNT_OF(actions)};
