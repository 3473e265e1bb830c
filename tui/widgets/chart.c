#include "tui/widgets/chart.h"

#include "quant/basics.h"

static int32_t eighths_of(double share, int32_t cells) {
    return share > 0 ? clamp_i32(lround(fmin(share, 1) * cells * 8), 1, cells * 8) : 0;
}

void pen_bar(Pen *pen, int32_t cols, Style style, double share) {
    Pen bar = pen_take(pen, cols);
    const int32_t halves = (eighths_of(share, pen_room(&bar)) + 3) / 4;
    pen_repeat(&bar, style, "━", halves / 2);
    pen_repeat(&bar, style, theme_has_unicode() ? "╸" : "-", halves % 2);
}

static const char *density(Ramp ramp, double share) {
    static const char *const steps[] = {".", ":", "-", "=", "+", "*", "%", "#", "@"};
    if (!isfinite(share))
        return isnan(share) ? " " : "✗";
    const double size = ramp == RAMP_SIGNED ? fabs(share) : share;
    return steps[lround(fmax(0, fmin(1, size)) * (COUNT_OF(steps) - 1))];
}

void pen_shades(Pen *pen, Ramp ramp, double upper, double lower) {
    const double larger = isnan(upper) || fabs(lower) > fabs(upper) ? lower : upper;
    const int32_t top = theme_ramp_colour(ramp, upper);
    const int32_t bottom = theme_ramp_colour(ramp, lower);
    if (!theme_has_ramps() || !theme_has_unicode() || !isfinite(larger))
        pen_swatch(pen, ramp, larger, density(ramp, larger));
    else if (isnan(upper))
        pen_inked(pen, (Ink){bottom, top, 0}, "▄");
    else
        pen_inked(pen, (Ink){top, bottom, 0}, "▀");
}

void pen_swatch(Pen *pen, Ramp ramp, double share, const char *text) {
    pen_inked(pen, theme_ramp_ink(ramp, share), text);
}

static const char *const column_tops[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

static int32_t eighths_in_row(double share, int32_t rows, int32_t row) {
    return clamp_i32(eighths_of(share, rows) - 8 * row, 0, 8);
}

static void pen_fill(Pen *pen, Style style, int32_t eighths) {
    pen_inked(pen, theme_fill_ink(style, eighths == 8), column_tops[eighths]);
}

bool chart_fills_overlays(void) {
    return theme_has_ramps() && theme_has_unicode();
}

// The part that the two have in common keeps the column's colour, and the excess shows whose it is.
static void pen_filled_overlay(Pen *pen, Style style, int32_t own, int32_t other) {
    const int32_t common = own < other ? own : other;
    const int32_t highest = own + other - common;
    const int32_t excess = theme_excess_colour(own > other ? style : STYLE_COUNTERPART);
    if (own == other || (common > 0 && highest < 8))
        pen_fill(pen, style, own);
    else if (common == 0)
        pen_inked(pen, (Ink){excess, highest == 8 ? excess : -1, 0}, column_tops[highest]);
    else
        pen_inked(pen, (Ink){theme_fill_ink(style, false).foreground, excess, 0},
                  column_tops[common]);
}

static void pen_column(Pen *pen, const Column *column, int32_t rows, int32_t row) {
    const int32_t filled = eighths_in_row(column->height, rows, row);
    const int32_t mark = eighths_of(column->overlay, rows) - 8 * row;
    if (column->height > 1 && row == rows - 1)
        pen_text(pen, column->style == STYLE_CURSOR ? STYLE_STRONG : column->style, "↑");
    else if (column->has_overlay && chart_fills_overlays())
        pen_filled_overlay(pen, column->style, filled, eighths_in_row(column->overlay, rows, row));
    else if (mark >= (row == 0 && filled ? 4 : 1) && mark <= 8) // a last sliver is not hidden
        pen_text(pen, STYLE_COUNTERPART, "o");
    else
        pen_fill(pen, column->style, filled);
}

void draw_columns(Area area, const Column *columns) {
    for (int32_t row = 0; row < area.rows; row++) {
        Pen pen = pen_at(area, area.rows - 1 - row);
        for (int32_t col = 0; col < area.cols; col++)
            pen_column(&pen, &columns[col], area.rows, row);
    }
}
