// The values beside the cursor in columns: bytes, codes, elements and values, then the counterpart.
#include "tui/views/block/block.h"
#include "tui/views/common.h"

constexpr int32_t LEAST_CELL_COLS = 6;
constexpr int32_t STRIP_LIMIT = 32;

typedef struct {
    Area area;
    const ValueTrace *traces;
    int32_t count, cursor, cell_cols;
} Strip;

static int32_t least_cell_cols(const Weight *weight) {
    return (int32_t)max_i64(LEAST_CELL_COLS, 3 * (scheme_code_bits(weight->scheme) / 8));
}

Rect strip_rect(const Place *place, int32_t cols) {
    int64_t count = STRIP_LIMIT;
    while (count > 1 && STRIP_LABEL_COLS + count * least_cell_cols(place->weight) > cols)
        count /= 2;
    const int64_t first = round_down(place->col, count);
    return (Rect){place->row, first, 1, min_i64(count, place->weight->cols - first)};
}

int32_t strip_rows(const Place *place, Gauge gauge) {
    const Scheme *scheme = place->weight->scheme;
    const int32_t byte_rows = scheme->kind == SCHEME_TRELLIS ? RING_ROWS : 1;
    return byte_rows + 3 + !scheme_is_plain(scheme) + (gauge == GAUGE_NONE ? 0 : 3);
}

static Pen begin_row(Strip *strip, Style style, const char *label) {
    Pen pen = pen_next(&strip->area);
    pen_left(&pen, STRIP_LABEL_COLS, style, "%s", label);
    return pen;
}

static void put_cell(Pen *pen, const Strip *strip, int32_t index, Style style, const char *text) {
    Pen cell = pen_take(pen, strip->cell_cols);
    if (index == strip->cursor)
        pen_backdrop(&cell, BACKDROP_SELECTED);
    pen_right(&cell, strip->cell_cols - (text_width(text) < strip->cell_cols), style, "%s", text);
}

static Label bytes_text(const Weight *weight, const FieldTrace *field) {
    uint8_t bytes[8];
    Error error;
    Label text = {"??"};
    // A field that is not made of whole bytes shows the byte of its lowest bit.
    const int32_t count =
        field->bits % 8 || weight->scheme->kind != SCHEME_SCALED ? 1 : field->bits / 8;
    if (!shard_read(weight->parts[field->home]->shard, field->byte, count, bytes, &error))
        return text;
    for (int32_t i = 0; i < count; i++)
        text = label_printf("%s%s%02x", i ? text.text : "", i ? " " : "", bytes[i]);
    return text;
}

// The byte's two digits, in a brace from the first of its codes to the last.
static void draw_brace(Pen pen, const Strip *strip, int32_t first, int32_t end, const char *byte) {
    const bool is_current = strip->cursor >= first && strip->cursor < end;
    const int32_t left = strip->cell_cols - 2;
    const int32_t right = (end - first) * strip->cell_cols - 2;
    const int32_t digits = (left + right - 1) / 2;
    for (int32_t x = 0; pen_room(&pen) > 0; x++) {
        const bool is_cursor = first + x / strip->cell_cols == strip->cursor;
        pen.backdrop = is_cursor ? BACKDROP_SELECTED : BACKDROP_NONE;
        if (x == digits || x == digits + 1)
            pen_text(&pen, is_current ? STYLE_KEY : STYLE_PLAIN, "%c", byte[x - digits]);
        else
            pen_text(&pen, STYLE_FAINT,
                     x < left || x > right ? " "
                     : x == left           ? "╭"
                     : x == right          ? "╮"
                                           : "─");
    }
}

// A byte that holds several codes is drawn once.
static void draw_bytes(Strip *strip, const Weight *weight) {
    Pen pen = begin_row(strip, STYLE_MUTED, "bytes");
    for (int32_t first = 0, end; first < strip->count; first = end) {
        const FieldTrace *field = &strip->traces[first].fields[PLANE_CODES];
        for (end = first + 1;
             end < strip->count && strip->traces[end].fields[PLANE_CODES].byte == field->byte;)
            end++;
        const Label text = bytes_text(weight, field);
        if (end == first + 1) {
            put_cell(&pen, strip, first, STYLE_PLAIN, text.text);
            continue;
        }
        draw_brace(pen_take(&pen, (end - first) * strip->cell_cols), strip, first, end, text.text);
    }
}

// The power of ten that leaves the largest magnitude with one digit before the point.
static int32_t common_exponent(const double *values, int32_t count) {
    double largest = 0;
    for (int32_t i = 0; i < count; i++)
        largest = fmax(largest, isfinite(values[i]) ? fabs(values[i]) : 0);
    const int32_t exponent = largest > 0 ? (int32_t)floor(log10(largest)) : 0;
    return exponent >= 0 && exponent <= 2 ? 0 : exponent;
}

static void draw_numbers(Strip *strip, Style label_style, const char *label, const double *values,
                         int32_t exponent) {
    Pen pen = begin_row(strip, label_style,
                        label_printf(exponent ? "%s ×1e%d" : "%s", label, exponent).text);
    for (int32_t i = 0; i < strip->count; i++) {
        const double value = values[i] / pow(10, exponent);
        const int32_t decimals =
            (strip->cell_cols < 8 ? 2 : 3) - (fabs(value) >= 9.995) - (fabs(value) >= 99.95);
        const Label text = !isfinite(value) ? label_printf("%g", value)
                           : value == rint(value) && (exponent == 0 || value == 0)
                               ? label_printf("%.0f", value + 0.0)
                               : label_printf("%.*f", decimals, value);
        put_cell(&pen, strip, i, style_of_sign(value), text.text);
    }
}

static void draw_codes(Strip *strip, const Place *place, int64_t first_col) {
    const Scheme *scheme = place->weight->scheme;
    Pen pen = begin_row(strip, STYLE_MUTED, "column");
    const bool fits = text_width(label_printf("%lld", (long long)first_col + STRIP_LIMIT).text) <
                      strip->cell_cols;
    for (int32_t i = 0; i < strip->count; i++)
        put_cell(&pen, strip, i, STYLE_MUTED,
                 label_printf(fits ? "%lld" : "+%lld", (long long)(fits ? first_col : 0) + i).text);
    if (scheme->kind != SCHEME_TRELLIS)
        draw_bytes(strip, place->weight);
    pen = begin_row(strip, STYLE_MUTED, scheme->kind == SCHEME_TRELLIS ? "state" : "code");
    double elements[STRIP_LIMIT] = {};
    for (int32_t i = 0; i < strip->count; i++) {
        put_cell(&pen, strip, i, STYLE_STRONG,
                 code_text(&strip->traces[i].fields[PLANE_CODES]).text);
        elements[i] = strip->traces[i].fields[PLANE_CODES].value;
    }
    if (scheme_is_plain(scheme))
        return;
    const FieldTrace *field = &strip->traces->fields[PLANE_CODES];
    const bool is_integer = field->element == ELEMENT_UINT || field->element == ELEMENT_INT;
    pen = begin_row(strip, STYLE_MUTED,
                    scheme->kind == SCHEME_TRELLIS ? "codebook"
                    : is_integer                   ? "integer"
                                                   : element_name(field->element));
    for (int32_t i = 0; i < strip->count; i++)
        put_cell(&pen, strip, i, style_of_sign(elements[i]),
                 text_fitting(elements[i], strip->cell_cols - 1).text);
}

// The reference has codes of its own to show when its matrix lines up with this one as it is.
static bool trace_reference(BlockView *view, const Browser *browser, Rect rect,
                            ValueTrace *traces) {
    const View *other =
        &session_pair(browser->session, browser->place.weight)->views[browser->place.matrix];
    const ViewPart *part = other->parts;
    Error error;
    rect.row = part->first_row + rect.row * part->row_step;
    return other->part_count == 1 && !other->transposed && !part->transposed &&
           part->order.shuffle == ROWS_AS_STORED &&
           weight_trace(view->reader, part->weight, part->matrix, rect, traces, &error);
}

static void draw_other_codes(Strip *strip, BlockView *view, const Browser *browser, Rect rect) {
    const Sheet *sheet = &view->sheet;
    const Target *target = gauge_target(sheet->gauge);
    const int64_t first = sheet_index(sheet, rect.row, rect.col);
    ValueTrace traces[STRIP_LIMIT];
    const bool is_traced = !target && trace_reference(view, browser, rect, traces);
    Pen pen = begin_row(strip, STYLE_COUNTERPART,
                        label_printf("%s code", target      ? target->format
                                                : is_traced ? "ref"
                                                            : "no ref")
                            .text);
    for (int32_t i = 0; i < strip->count; i++) {
        FieldTrace field = is_traced ? traces[i].fields[PLANE_CODES] : (FieldTrace){};
        if (target)
            field = (FieldTrace){.bits = target->bits,
                                 .code = sheet->others.codes
                                             ? sheet->others.codes[first + i]
                                             : float_bits(sheet->others.values[first + i]) >> 16};
        put_cell(&pen, strip, i, STYLE_COUNTERPART, field.bits ? code_text(&field).text : "");
    }
}

void strip_draw(BlockView *view, const Browser *browser, Area area) {
    const Sheet *sheet = &view->sheet;
    const Place *place = &browser->place;
    if (place->weight->scheme->kind == SCHEME_TRELLIS)
        ring_draw(view, place, area_take_top(&area, RING_ROWS));
    const Rect rect = strip_rect(place, area.cols);
    const int64_t first = sheet_index(sheet, rect.row, rect.col);
    const int32_t least = least_cell_cols(place->weight);
    Strip strip = {
        area, &sheet->traces[first], (int32_t)rect.cols, (int32_t)(place->col - rect.col),
        clamp_i32((area.cols - STRIP_LABEL_COLS) / rect.cols, least, (int32_t)max_i64(least, 9))};
    double values[STRIP_LIMIT] = {};
    double others[STRIP_LIMIT] = {};
    double errors[STRIP_LIMIT] = {};
    for (int32_t i = 0; i < strip.count; i++) {
        values[i] = strip.traces[i].value;
        others[i] = sheet->others.values ? sheet->others.values[first + i] : 0;
        errors[i] = sheet->gauge == GAUGE_REFERENCE ? values[i] - others[i] : others[i] - values[i];
    }
    const int32_t exponent = common_exponent(values, strip.count);
    const int32_t other_exponent = common_exponent(others, strip.count);
    draw_codes(&strip, place, rect.col);
    draw_numbers(&strip, STYLE_MUTED, "value", values, exponent);
    if (!sheet->others.values)
        return;
    draw_other_codes(&strip, view, browser, rect);
    const bool is_alike = abs(other_exponent - exponent) <= 1;
    draw_numbers(&strip, STYLE_COUNTERPART, sheet->gauge == GAUGE_REFERENCE ? "ref" : "trial",
                 others, is_alike ? exponent : other_exponent);
    const int32_t error_exponent = common_exponent(errors, strip.count);
    draw_numbers(&strip, STYLE_COUNTERPART, "error", errors,
                 abs(error_exponent - exponent) <= 1 ? exponent : error_exponent);
}
