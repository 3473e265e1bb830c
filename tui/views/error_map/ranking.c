// The map in words: the cell under the cursor, and the worst ones.
#include "tui/views/common.h"
#include "tui/views/error_map/error_map.h"
#include "tui/widgets/chart.h"

constexpr int32_t RANK_BAR_COLS = 24;

int32_t ranking_of_cursor(const ErrorMap *view, const Atlas *atlas) {
    for (int32_t rank = 0; rank < atlas->rank_count; rank++)
        if (&atlas->cells[atlas->ranks[rank]] == cell_at(atlas, view->cursor))
            return rank;
    return -1;
}

static Label text_error(double error) {
    return error >= 1e30 ? (Label){"huge"} : error == 0 ? (Label){"exact"} : text_percent(error);
}

static void pen_matrix(Pen *pen, const AtlasCell *cell) {
    const Label expert = weight_is_stack(cell->weight)
                             ? label_printf("  expert %lld", (long long)cell->matrix)
                             : (Label){""};
    Pen name = pen_take(
        pen, clamp_i32(text_width(cell->weight->name), 0, pen_room(pen) - text_width(expert.text)));
    pen_name(&name, STYLE_PLAIN, cell->weight->name);
    pen_text(pen, STYLE_MUTED, "%s", expert.text);
}

static void draw_rank(Pen pen, const AtlasCell *cell, const Shading *shading) {
    const bool is_damaged = isinf(cell->error);
    pen_right(&pen, 9, is_damaged ? STYLE_ERROR : style_of_error(cell->error), "%s ",
              is_damaged ? "✗" : text_error(cell->error).text);
    if (pen_room(&pen) > 4 * RANK_BAR_COLS)
        pen_bar(&pen, RANK_BAR_COLS, STYLE_ACCENT, is_damaged ? 0 : cell->error / shading->high);
    pen_skip(&pen, 1);
    pen_matrix(&pen, cell);
    pen_fact(&pen, "", style_of_weight(cell->weight), "%s", cell->weight->format);
}

void ranking_draw(ErrorMap *view, const Atlas *atlas, const Shading *shading, Area area) {
    view->ranking = (Area){};
    if (area.rows < 2 || atlas->rank_count == 0)
        return;
    area_take_top(&area, area.rows > LEAST_RANKS + 2);
    draw_heading(&area, "Worst first");
    const int32_t chosen = ranking_of_cursor(view, atlas);
    view->ranking = area;
    view->first_rank =
        (int32_t)scrolled(view->first_rank, max_i64(0, chosen), area.rows, atlas->rank_count);
    for (int32_t rank = view->first_rank; rank < atlas->rank_count && area.rows > 0; rank++) {
        Pen pen = pen_next(&area);
        if (rank == chosen)
            pen_backdrop(&pen, BACKDROP_SELECTED);
        draw_rank(pen, &atlas->cells[atlas->ranks[rank]], shading);
    }
}

static void pen_verdict(Pen *pen, const Browser *browser, const AtlasCell *cell) {
    const Score *score = ledger_score(&browser->session->ledger, browser->gauge, cell->weight);
    if (cell->state != CELL_MEASURED)
        pen_text(pen, STYLE_WARNING, cell->state == CELL_UNPAIRED ? "no partner" : "not measured");
    else if (isinf(cell->error))
        pen_text(pen, STYLE_ERROR,
                 score->state == SCORE_UNREADABLE ? "✗ unreadable" : "✗ non-finite");
    else
        pen_text(pen, cell->error == 0 ? STYLE_GOOD : STYLE_STRONG, "%s",
                 text_error(cell->error).text);
}

void ranking_draw_readout(const Browser *browser, const AtlasCell *cell, Pen pen) {
    if (cell->state == CELL_VACANT) {
        pen_text(&pen, STYLE_MUTED, "The model has nothing here.");
        return;
    }
    pen_verdict(&pen, browser, cell);
    pen_skip(&pen, 2);
    pen_matrix(&pen, cell);
    if (cell->members > 1 && cell->state == CELL_MEASURED)
        pen_fact(&pen, "worst of", STYLE_PLAIN, "%s", text_integer(cell->members).text);
    const Score *score = ledger_score(&browser->session->ledger, browser->gauge, cell->weight);
    if (score->state != SCORE_MEASURED || weight_is_stack(cell->weight) || isinf(cell->error))
        return;
    pen_fact(&pen, "norm", STYLE_PLAIN, "%s", text_fixed(score->norm_ratio, 4).text);
    pen_fact(&pen, "cosine", STYLE_PLAIN, "%s", text_fixed(score->cosine, 5).text);
}
