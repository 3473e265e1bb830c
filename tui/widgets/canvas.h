// All drawing goes through here, and is escaped, measured and clipped here. Any size is safe.
#pragma once

#include "tui/text.h"
#include "tui/widgets/theme.h"

typedef struct {
    int32_t y, x, rows, cols;
} Area;

// Each cuts a piece off the area, as much of it as there is, and returns the piece.
Area area_take_top(Area *area, int32_t rows);
Area area_take_bottom(Area *area, int32_t rows);
Area area_take_left(Area *area, int32_t cols);
Area area_take_right(Area *area, int32_t cols);
Area area_inset(Area area, int32_t rows, int32_t cols);
bool area_contains(Area area, int32_t y, int32_t x);

// Cuts a side pane off the right, behind a vertical rule.
Area area_take_pane(Area *area, int32_t cols);

// Writes along one line, up to but not including column `end`.
typedef struct {
    int32_t y, x, end;
    Backdrop backdrop;
} Pen;

Pen pen_at(Area area, int32_t row);
Pen pen_next(Area *area); // takes the top line
int32_t pen_room(const Pen *pen);

// A pen for the next or the last so many columns, which `pen` gives up.
Pen pen_take(Pen *pen, int32_t cols);
Pen pen_take_right(Pen *pen, int32_t cols);

// Paints what is left of the line, and makes later text match it.
void pen_backdrop(Pen *pen, Backdrop backdrop);

void pen_skip(Pen *pen, int32_t cols);
void pen_repeat(Pen *pen, Style style, const char *glyph, int32_t count);

// What does not fit ends in an ellipsis; pen_name drops the start instead.
[[gnu::format(printf, 3, 4)]] void pen_text(Pen *pen, Style style, const char *format, ...);
void pen_name(Pen *pen, Style style, const char *name);
void pen_inked(Pen *pen, Ink ink, const char *text);

// A column of a table.
[[gnu::format(printf, 4, 5)]] void pen_left(Pen *pen, int32_t cols, Style style, const char *format,
                                            ...);
[[gnu::format(printf, 4, 5)]] void pen_right(Pen *pen, int32_t cols, Style style,
                                             const char *format, ...);

// Draws "  label value" only if all of it fits.
[[gnu::format(printf, 4, 5)]] void pen_fact(Pen *pen, const char *label, Style style,
                                            const char *format, ...);

// Each takes lines from the top of the area. A paragraph wraps, at spaces where it can.
[[gnu::format(printf, 3, 4)]] void draw_paragraph(Area *area, Style style, const char *format, ...);
[[gnu::format(printf, 2, 3)]] void draw_heading(Area *area, const char *format, ...);
void draw_fact(Area *area, const char *label, Style style, const char *text); // at either end

// For an area that has nothing else to show.
[[gnu::format(printf, 3, 4)]] void draw_notice(Area area, Style style, const char *format, ...);

// Clears and frames a box in the middle of the area, and returns its inside.
Area draw_box(Area area, int32_t rows, int32_t cols, const char *title);

int32_t text_width(const char *text);
int32_t paragraph_rows(const char *text, int32_t cols);
[[gnu::format(printf, 1, 2)]] Label label_printf(const char *format, ...);

static inline int32_t clamp_i32(int64_t value, int32_t low, int32_t high) {
    return value > high ? (high < low ? low : high) : value < low ? low : (int32_t)value;
}
