#include "tui/views/tree/pane.h"

#include "tui/views/common.h"

constexpr int32_t PANE_FROM_COLS = 108;
constexpr int32_t STRIP_ROWS = 4;
constexpr int32_t SCANNED_FINDINGS = 256;

void pane_gap(Area *pane) {
    if (pane->rows > 8)
        pen_next(pane);
}

static void pen_pair(Pen *pen, int32_t cols, const char *label, Style style, const char *text) {
    pen_text(pen, STYLE_MUTED, "%s", label);
    pen_right(pen, cols - text_width(label), style, "%s", text);
    pen_skip(pen, 3);
}

void pane_error_figures(Area *pane, const ErrorFigures *figures) {
    const int32_t cols = (pane->cols - 3) / 2;
    const Style style = style_of_error(figures->rel_rms);
    Pen pen = pen_next(pane);
    pen_pair(&pen, cols, "rel rms", style == STYLE_PLAIN ? STYLE_STRONG : style,
             text_percent(figures->rel_rms).text);
    pen_pair(&pen, cols, "sqnr", STYLE_PLAIN, text_decibels(figures->sqnr_db).text);
    pen = pen_next(pane);
    pen_pair(&pen, cols, "cosine", STYLE_PLAIN, text_fixed(figures->cosine, 5).text);
    pen_pair(&pen, cols, "norm", STYLE_PLAIN, text_fixed(figures->norm_ratio, 4).text);
}

void pane_findings(Area *pane, const Finding *findings, int64_t count) {
    Area room = *pane;
    room.rows = clamp_i32(pane->rows / 3, pane->rows > 0, 6);
    const int32_t rows = room.rows;
    for (int64_t i = 0; i < min_i64(count, SCANNED_FINDINGS) && room.rows > 0; i++)
        if (findings[i].severity != SEVERITY_NOTE)
            draw_paragraph(&room,
                           findings[i].severity == SEVERITY_ERROR ? STYLE_ERROR : STYLE_WARNING,
                           "%s: %s", findings[i].kind, findings[i].message);
    area_take_top(pane, rows - room.rows);
}

void tree_draw_pane(Tree *tree, Browser *browser, Area *area) {
    const Row *row = tree_cursor(tree);
    if (!row)
        return;
    const bool is_group = row->item < 0 && !tree->outline->nodes[row->node].is_leaf;
    const Weight *weight = is_group ? nullptr : browser->place.weight;
    if (area->cols >= PANE_FROM_COLS) {
        const Area pane = area_take_pane(area, clamp_i32(area->cols / 3, 39, 61));
        weight ? pane_draw_weight(pane, browser, weight) : pane_draw_group(pane, tree, row->node);
    } else if (area->rows >= 3 * STRIP_ROWS) {
        const Area strip = area_take_bottom(area, STRIP_ROWS - (browser->gauge == GAUGE_NONE));
        weight ? strip_draw_weight(strip, browser, weight)
               : strip_draw_group(strip, tree, row->node);
    }
}
