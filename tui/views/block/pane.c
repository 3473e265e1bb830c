// The cursor's block as a whole, and the bits of its value.
#include "tui/views/block/block.h"
#include "tui/views/common.h"
#include "tui/widgets/chart.h"

// E2M1's values are all whole steps of a twelfth of its largest, so each has a bin to itself.
constexpr int32_t BINS = 25;

typedef struct {
    Column columns[BINS];
    double largest, rms;
    int64_t zeros;
} BlockFigures;

static int32_t bin_of(double value, double largest) {
    return largest > 0 ? (int32_t)lround((value / largest + 1) * (BINS - 1) / 2) : BINS / 2;
}

static BlockFigures figures_of(const Neighbours *block, const Place *place) {
    const int64_t count = block->values ? block->rect.rows * block->rect.cols : 0;
    BlockFigures figures = {.largest = NAN};
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++) {
        if (isfinite(block->values[i])) {
            figures.largest = fmax(figures.largest, fabsf(block->values[i]));
            figures.rms += (double)block->values[i] * block->values[i];
            figures.zeros += block->values[i] == 0;
            finite++;
        }
    }
    figures.rms = sqrt(figures.rms / (double)finite);
    double tallest = 1;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(block->values[i]))
            tallest =
                fmax(tallest, ++figures.columns[bin_of(block->values[i], figures.largest)].height);
    for (int32_t bin = 0; bin < BINS; bin++) {
        figures.columns[bin].height /= tallest;
        figures.columns[bin].style = style_of_sign(2 * bin + 1 - BINS);
    }
    const int64_t own =
        (place->row - block->rect.row) * block->rect.cols + place->col - block->rect.col;
    if (own >= 0 && own < count && isfinite(block->values[own]))
        figures.columns[bin_of(block->values[own], figures.largest)].style = STYLE_CURSOR;
    return figures;
}

void block_draw_sparkline(const BlockView *view, const Browser *browser, Pen pen) {
    if (pen_room(&pen) >= BINS)
        draw_columns((Area){pen.y, pen.x, 1, BINS},
                     figures_of(&view->block, &browser->place).columns);
}

static void draw_histogram(Area *pane, const BlockFigures *figures, int32_t rows) {
    Area plot = area_take_top(pane, rows);
    area_take_left(&plot, (plot.cols - BINS) / 2);
    plot = area_take_left(&plot, BINS);
    Pen axis = pen_at(area_take_bottom(&plot, 1), 0);
    draw_columns(plot, figures->columns);
    pen_left(&axis, BINS / 2, STYLE_MUTED, "%s", text_number(-figures->largest, 3).text);
    pen_text(&axis, STYLE_MUTED, "0");
    pen_right(&axis, BINS / 2, STYLE_MUTED, "%s", text_number(figures->largest, 3).text);
}

// The error of as much of the block as is on screen.
static void draw_error(Area *pane, const BlockView *view, const Place *place) {
    const Sheet *sheet = &view->sheet;
    const Rect block = view->block.rect;
    const Target *target = gauge_target(sheet->gauge);
    ErrorSums sums = {};
    int64_t count = 0;
    for (int64_t row = max_i64(block.row, sheet->rect.row);
         row < min_i64(block.row + block.rows, sheet->rect.row + sheet->rect.rows); row++) {
        for (int64_t col = max_i64(block.col, sheet->rect.col);
             col < min_i64(block.col + block.cols, sheet->rect.col + sheet->rect.cols);
             col++, count++) {
            const double own = sheet->traces[sheet_index(sheet, row, col)].value;
            const double other = sheet->others.values[sheet_index(sheet, row, col)];
            error_sums_add_pair(&sums, target ? other : own, target ? own : other, 0);
        }
    }
    draw_fact(pane, count < block.rows * block.cols ? "rel rms on screen" : "rel rms",
              STYLE_COUNTERPART,
              text_percent(sums.non_finite ? NAN : relative_rms(sums.dd, sums.rr)).text);
    if (!target || target->scale_element == ELEMENT_NONE)
        return;
    const float scale =
        sheet->others.scales[(place->row - sheet->rect.row) * ceil_div(sheet->rect.cols, 16) +
                             (place->col - sheet->rect.col) / 16];
    draw_fact(pane, "trial scale", STYLE_COUNTERPART,
              target->scale_element == ELEMENT_F32
                  ? text_number(scale, 4).text
                  : label_printf("%02x = %.4g", target_scale_code(target, scale), scale).text);
}

void block_draw_pane(const BlockView *view, const Browser *browser, Area pane) {
    const Place *place = &browser->place;
    const ValueTrace *trace =
        &view->sheet.traces[sheet_index(&view->sheet, place->row, place->col)];
    const BlockFigures figures = figures_of(&view->block, place);
    const Rect rect = view->block.rect;
    draw_heading(&pane, "Block of %lld×%lld", (long long)rect.rows, (long long)rect.cols);
    draw_histogram(&pane, &figures, clamp_i32(pane.rows - 7, 4, 9));
    area_take_top(&pane, pane.rows > 6);
    if (view->sheet.others.values)
        draw_error(&pane, view, place);
    if (!scheme_is_plain(place->weight->scheme))
        draw_fact(&pane, "whole scale", STYLE_SCALE, label_printf("%.5g", trace->scale).text);
    draw_fact(&pane, "largest", STYLE_PLAIN, text_number(figures.largest, 4).text);
    draw_fact(&pane, "rms", STYLE_PLAIN, text_number(figures.rms, 4).text);
    draw_fact(&pane, "zeros", STYLE_PLAIN, text_integer(figures.zeros).text);
}
