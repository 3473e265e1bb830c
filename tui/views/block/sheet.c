// Reads what the block view shows. It is a few thousand values wherever they lie, so it is read at
// once, and again only when the view moves.
#include "tui/views/block/block.h"

constexpr int32_t COUNTERPART_ALIGNMENT = 16;
constexpr int32_t NEIGHBOUR_LIMIT = 1 << 14;
constexpr int32_t NEIGHBOUR_EDGE = 128;

// Colours follow the mean magnitude on screen, since one outlier would leave all the rest grey.
static const double VIVID_MEANS = 4.5;

static void unload_sheet(Sheet *sheet) {
    free(sheet->traces);
    free(sheet->others.values);
    free(sheet->others.codes);
    free(sheet->others.scales);
    *sheet = (Sheet){};
}

void block_unload(BlockView *view) {
    unload_sheet(&view->sheet);
    free(view->block.values);
    view->block = (Neighbours){};
    if (view->reader)
        reader_destroy(view->reader);
    view->reader = nullptr;
}

static void load_counterparts(Sheet *sheet, Reader *reader, const Session *session) {
    const Subject subject = session_subject(session, sheet->weight, sheet->gauge);
    const Rect rect = sheet->rect;
    Encoded others = {.values = NEW(float, rect.rows *rect.cols)};
    if (subject.target && subject.target->bits <= 8) {
        others.codes = NEW(uint8_t, rect.rows *rect.cols);
        others.scales = NEW(float, rect.rows *ceil_div(rect.cols, COUNTERPART_ALIGNMENT));
    }
    if (subject_counterpart(reader, &subject, sheet->matrix, rect, &others, &sheet->error)) {
        sheet->others = others;
        return;
    }
    free(others.values);
    free(others.codes);
    free(others.scales);
}

static void load_sheet(Sheet *sheet, Reader *reader, const Session *session) {
    const int64_t count = sheet->rect.rows * sheet->rect.cols;
    sheet->traces = NEW(ValueTrace, count);
    if (!weight_trace(reader, sheet->weight, sheet->matrix, sheet->rect, sheet->traces,
                      &sheet->error)) {
        free(sheet->traces);
        sheet->traces = nullptr;
        return;
    }
    if (sheet->gauge != GAUGE_NONE)
        load_counterparts(sheet, reader, session);
    for (int64_t i = 0; i < count; i++) {
        const double value = sheet->traces[i].value;
        const double error = sheet->others.values ? value - sheet->others.values[i] : 0;
        sheet->vivid += isfinite(value) ? VIVID_MEANS * fabs(value) / (double)count : 0;
        sheet->vivid_error += isfinite(error) ? VIVID_MEANS * fabs(error) / (double)count : 0;
    }
}

// The cursor's block, or the part of a very large one that is nearest. Plain numbers have none of
// their own, and take a trial's.
static Rect neighbours_of(const Place *place, const Target *target) {
    const Weight *weight = place->weight;
    Rect rect = scheme_block_at(weight->scheme, (Position){place->row, place->col});
    if (scheme_is_plain(weight->scheme) && target && target->block_cols > rect.cols &&
        target->block_cols <= NEIGHBOUR_EDGE && target->block_rows == 1)
        rect =
            (Rect){place->row, round_down(place->col, target->block_cols), 1, target->block_cols};
    if (weight->row_order.shuffle != ROWS_AS_STORED)
        rect = (Rect){place->row, rect.col, 1, rect.cols};
    rect.rows = min_i64(rect.rows, weight->rows - rect.row);
    rect.cols = min_i64(rect.cols, weight->cols - rect.col);
    if (rect.rows * rect.cols <= NEIGHBOUR_LIMIT)
        return rect;
    const int64_t rows = min_i64(rect.rows, NEIGHBOUR_EDGE);
    const int64_t cols = min_i64(rect.cols, NEIGHBOUR_LIMIT / rows);
    const int64_t row = round_down(place->row - rect.row, rows);
    const int64_t col = round_down(place->col - rect.col, cols);
    return (Rect){rect.row + row, rect.col + col, min_i64(rows, rect.rows - row),
                  min_i64(cols, rect.cols - col)};
}

static void load_neighbours(BlockView *view, const Place *place, Rect rect) {
    const View matrix = view_of(place->weight, place->matrix);
    Error error;
    free(view->block.values);
    view->block = (Neighbours){rect, NEW(float, rect.rows *rect.cols)};
    if (!view_decode(view->reader, &matrix, rect, view->block.values, &error)) {
        free(view->block.values);
        view->block.values = nullptr;
    }
}

// The same rows, with the other's columns too.
static Rect widened(Rect rect, Rect other) {
    const int64_t first = min_i64(rect.col, other.col);
    return (Rect){rect.row, first, rect.rows,
                  max_i64(rect.col + rect.cols, other.col + other.cols) - first};
}

void block_load(BlockView *view, const Browser *browser, Rect strip, Gauge gauge) {
    Rect rect = view->grid.rect;
    const Place *place = &browser->place;
    Sheet *sheet = &view->sheet;
    const Rect block = neighbours_of(place, gauge_target(gauge));
    rect = widened(rect, strip);
    if (block.cols <= NEIGHBOUR_EDGE && gauge != GAUGE_NONE)
        rect = widened(rect, block);
    rect = widened(rect, (Rect){.col = round_down(rect.col, COUNTERPART_ALIGNMENT)});
    if (!view->reader)
        view->reader = reader_create();
    const bool is_same_matrix = sheet->weight == place->weight && sheet->matrix == place->matrix;
    if (!is_same_matrix || memcmp(&block, &view->block.rect, sizeof block) != 0)
        load_neighbours(view, place, block);
    if (is_same_matrix && sheet->gauge == gauge && memcmp(&rect, &sheet->rect, sizeof rect) == 0)
        return;
    unload_sheet(sheet);
    *sheet =
        (Sheet){.weight = place->weight, .matrix = place->matrix, .rect = rect, .gauge = gauge};
    load_sheet(sheet, view->reader, browser->session);
}
