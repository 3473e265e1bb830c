#include "tui/widgets/canvas.h"

#include <curses.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

constexpr int32_t TEXT_LIMIT = 2048;
constexpr int32_t NOTICE_COLS = 72;

// Declares `text`, and fills it from the format and arguments of the enclosing function.
#define FORMAT_TEXT(text, format)                                                                  \
    char text[TEXT_LIMIT];                                                                         \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

typedef struct {
    wchar_t characters[TEXT_LIMIT];
    int32_t length, width;
} Glyphs;

Area area_take_top(Area *area, int32_t rows) {
    const Area piece = {area->y, area->x, clamp_i32(rows, 0, area->rows), area->cols};
    area->y += piece.rows;
    area->rows -= piece.rows;
    return piece;
}

Area area_take_bottom(Area *area, int32_t rows) {
    rows = clamp_i32(rows, 0, area->rows);
    area->rows -= rows;
    return (Area){area->y + area->rows, area->x, rows, area->cols};
}

Area area_take_left(Area *area, int32_t cols) {
    const Area piece = {area->y, area->x, area->rows, clamp_i32(cols, 0, area->cols)};
    area->x += piece.cols;
    area->cols -= piece.cols;
    return piece;
}

Area area_take_right(Area *area, int32_t cols) {
    cols = clamp_i32(cols, 0, area->cols);
    area->cols -= cols;
    return (Area){area->y, area->x + area->cols, area->rows, cols};
}

Area area_inset(Area area, int32_t rows, int32_t cols) {
    area_take_top(&area, rows);
    area_take_bottom(&area, rows);
    area_take_left(&area, cols);
    area_take_right(&area, cols);
    return area;
}

bool area_contains(Area area, int32_t y, int32_t x) {
    return y >= area.y && y < area.y + area.rows && x >= area.x && x < area.x + area.cols;
}

Area area_take_pane(Area *area, int32_t cols) {
    const Area pane = area_take_right(area, cols);
    for (Area rule = area_take_right(area, 3); rule.rows > 0;) {
        Pen pen = pen_next(&rule);
        pen_text(&pen, STYLE_FAINT, " │");
    }
    return pane;
}

Pen pen_at(Area area, int32_t row) {
    const bool inside = row >= 0 && row < area.rows;
    return (Pen){.y = area.y + row, .x = area.x, .end = area.x + (inside ? area.cols : 0)};
}

Pen pen_next(Area *area) {
    return pen_at(area_take_top(area, 1), 0);
}

int32_t pen_room(const Pen *pen) {
    return pen->end - pen->x;
}

void pen_skip(Pen *pen, int32_t cols) {
    pen->x += clamp_i32(cols, 0, pen_room(pen));
}

Pen pen_take(Pen *pen, int32_t cols) {
    Pen piece = *pen;
    pen_skip(pen, cols);
    piece.end = pen->x;
    return piece;
}

Pen pen_take_right(Pen *pen, int32_t cols) {
    Pen piece = *pen;
    piece.x = pen->end -= clamp_i32(cols, 0, pen_room(pen));
    return piece;
}

static void shape(const char *text, Glyphs *glyphs) {
    char printable[TEXT_LIMIT];
    glyphs->width = text_printable(text, printable, sizeof printable);
    const size_t length = mbstowcs(glyphs->characters, printable, TEXT_LIMIT);
    glyphs->length = length < TEXT_LIMIT ? (int32_t)length : 0;
}

// How many characters, from `first` on, fit in so many columns.
static int32_t fitting(const Glyphs *glyphs, int32_t first, int32_t cols) {
    int32_t end = first;
    for (; end < glyphs->length && wcwidth(glyphs->characters[end]) <= cols; end++)
        cols -= wcwidth(glyphs->characters[end]);
    return end - first;
}

static void put(Pen *pen, Ink ink, const wchar_t *characters, int32_t count) {
    if (count <= 0 || pen_room(pen) <= 0)
        return;
    theme_use(ink);
    mvwaddnwstr(stdscr, pen->y, pen->x, characters, count);
    pen_skip(pen, wcswidth(characters, (size_t)count));
}

static void put_ellipsis(Pen *pen, Ink ink) {
    put(pen, ink, theme_has_unicode() ? L"…" : L"~", 1);
}

static void put_clipped(Pen *pen, Ink ink, const Glyphs *glyphs) {
    const bool fits = glyphs->width <= pen_room(pen);
    put(pen, ink, glyphs->characters, fitting(glyphs, 0, pen_room(pen) - !fits));
    if (!fits) {
        put_ellipsis(pen, ink);
        pen->x = pen->end;
    }
}

void pen_inked(Pen *pen, Ink ink, const char *text) {
    Glyphs glyphs;
    shape(text, &glyphs);
    put_clipped(pen, ink, &glyphs);
}

void pen_text(Pen *pen, Style style, const char *format, ...) {
    FORMAT_TEXT(text, format);
    pen_inked(pen, theme_ink(style, pen->backdrop), text);
}

void pen_name(Pen *pen, Style style, const char *name) {
    const Ink ink = theme_ink(style, pen->backdrop);
    Glyphs glyphs;
    shape(name, &glyphs);
    int32_t first = 0;
    if (glyphs.width > pen_room(pen))
        put_ellipsis(pen, ink);
    for (int32_t width = glyphs.width; first < glyphs.length && width > pen_room(pen); first++)
        width -= wcwidth(glyphs.characters[first]);
    put(pen, ink, glyphs.characters + first, glyphs.length - first);
}

void pen_repeat(Pen *pen, Style style, const char *glyph, int32_t count) {
    Glyphs glyphs;
    shape(glyph, &glyphs);
    for (int32_t i = 0; i < count && glyphs.width <= pen_room(pen); i++)
        put(pen, theme_ink(style, pen->backdrop), glyphs.characters, glyphs.length);
}

void pen_backdrop(Pen *pen, Backdrop backdrop) {
    pen->backdrop = backdrop;
    Pen painter = *pen;
    pen_repeat(&painter, STYLE_PLAIN, " ", pen_room(pen));
}

void pen_left(Pen *pen, int32_t cols, Style style, const char *format, ...) {
    FORMAT_TEXT(text, format);
    Pen cell = pen_take(pen, cols);
    pen_inked(&cell, theme_ink(style, pen->backdrop), text);
}

void pen_right(Pen *pen, int32_t cols, Style style, const char *format, ...) {
    FORMAT_TEXT(text, format);
    Pen cell = pen_take(pen, cols);
    pen_skip(&cell, cols - text_width(text));
    pen_inked(&cell, theme_ink(style, pen->backdrop), text);
}

void pen_fact(Pen *pen, const char *label, Style style, const char *format, ...) {
    FORMAT_TEXT(text, format);
    const char *space = *label ? " " : "";
    if (2 + text_width(label) + text_width(space) + text_width(text) > pen_room(pen))
        return;
    pen_text(pen, STYLE_MUTED, "  %s%s", label, space);
    pen_text(pen, style, "%s", text);
}

// The length of the line that begins at `first`, with the space that ends it.
static int32_t line_length(const Glyphs *glyphs, int32_t first, int32_t cols) {
    const int32_t most = fitting(glyphs, first, cols);
    if (first + most == glyphs->length)
        return most;
    for (const wchar_t *mark = L" ."; *mark; mark++)
        for (int32_t length = most - (*mark != L' '); length > most / 3; length--)
            if (glyphs->characters[first + length] == *mark)
                return length + 1;
    return most ? most : 1;
}

void draw_paragraph(Area *area, Style style, const char *format, ...) {
    FORMAT_TEXT(text, format);
    Glyphs glyphs;
    shape(text, &glyphs);
    const Ink ink = theme_ink(style, BACKDROP_NONE);
    for (int32_t first = 0; first < glyphs.length && area->rows > 0;) {
        const int32_t length = line_length(&glyphs, first, area->cols);
        const bool is_cut = area->rows == 1 && first + length < glyphs.length;
        const int32_t most = fitting(&glyphs, first, area->cols - is_cut);
        Pen pen = pen_next(area);
        put(&pen, ink, glyphs.characters + first, is_cut || most < length ? most : length);
        if (is_cut)
            put_ellipsis(&pen, ink);
        first += length;
    }
}

int32_t paragraph_rows(const char *text, int32_t cols) {
    Glyphs glyphs;
    shape(text, &glyphs);
    int32_t rows = 0;
    for (int32_t first = 0; first < glyphs.length; rows++)
        first += line_length(&glyphs, first, cols);
    return rows;
}

void draw_heading(Area *area, const char *format, ...) {
    FORMAT_TEXT(text, format);
    Pen pen = pen_next(area);
    pen_text(&pen, STYLE_HEADING, "%s", text);
    pen_skip(&pen, 1);
    pen_repeat(&pen, STYLE_FAINT, "─", pen_room(&pen));
}

void draw_fact(Area *area, const char *label, Style style, const char *text) {
    Pen pen = pen_next(area);
    pen_text(&pen, STYLE_MUTED, "%s", label);
    pen_right(&pen, pen_room(&pen), style, "%s", text);
}

static Area centred(Area area, int32_t rows, int32_t cols) {
    area_take_top(&area, (area.rows - rows) / 2);
    area_take_left(&area, (area.cols - cols) / 2);
    area = area_take_top(&area, rows);
    return area_take_left(&area, cols);
}

void draw_notice(Area area, Style style, const char *format, ...) {
    FORMAT_TEXT(text, format);
    const int32_t cols = clamp_i32(text_width(text), 1, clamp_i32(area.cols, 1, NOTICE_COLS));
    Area middle = centred(area, paragraph_rows(text, cols), cols);
    draw_paragraph(&middle, style, "%s", text);
}

Area draw_box(Area area, int32_t rows, int32_t cols, const char *title) {
    const Area box = centred(area, rows + 2, cols + 4);
    for (int32_t row = 0; row < box.rows; row++) {
        const bool is_top = row == 0;
        const bool is_bottom = row == box.rows - 1;
        Pen pen = pen_at(box, row);
        Pen corner = pen_take_right(&pen, 1);
        pen_text(&pen, STYLE_FAINT, is_top ? "╭─" : is_bottom ? "╰" : "│");
        if (is_top)
            pen_text(&pen, STYLE_STRONG, " %s ", title);
        pen_repeat(&pen, STYLE_FAINT, is_top || is_bottom ? "─" : " ", pen_room(&pen));
        pen_text(&corner, STYLE_FAINT, is_top ? "╮" : is_bottom ? "╯" : "│");
    }
    return area_inset(box, 1, 2);
}

int32_t text_width(const char *text) {
    char printable[TEXT_LIMIT];
    return text_printable(text, printable, sizeof printable);
}

Label label_printf(const char *format, ...) {
    FORMAT_TEXT(text, format);
    Label label = {};
    memcpy(label.text, text, strnlen(text, sizeof label.text - 1));
    return label;
}
