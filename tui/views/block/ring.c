// A trellis tile's ring of bits, with the window that is the cursor's state.
#include "model/reader.h"
#include "quant/trellis.h"
#include "tui/views/block/block.h"

static bool read_tile(Reader *reader, const Place *place, TrellisTile *tile) {
    const Weight *weight = place->weight;
    View view = view_of(weight, place->matrix);
    view.parts[0].unordered = true;
    const Position own = {row_order_source(weight->row_order, place->row), place->col};
    Rect rect = {round_down(own.row, TRELLIS_BLOCK), round_down(own.col, TRELLIS_BLOCK), 0, 0};
    rect.rows = min_i64(TRELLIS_BLOCK, weight->rows - rect.row);
    rect.cols = min_i64(TRELLIS_BLOCK, weight->cols - rect.col);
    Slab slab;
    Error error;
    if (!view_read(reader, &view, rect, BUFFER_SUBJECT, &slab, &error) ||
        slab.scheme.kind != SCHEME_TRELLIS)
        return false;
    trellis_tile(&slab, slab.scheme.transposed ? (Position){own.col, own.row} : own, tile);
    return true;
}

static void pen_bits(Pen *pen, const TrellisTile *tile, int32_t first, int32_t count, Style style) {
    for (int32_t bit = first; bit < first + count; bit++)
        pen_text(pen, style, "%d",
                 tile->ring[(bit % tile->ring_bits + tile->ring_bits) % tile->ring_bits]);
}

void ring_draw(BlockView *view, const Place *place, Area area) {
    TrellisTile tile;
    if (!read_tile(view->reader, place, &tile))
        return;
    const ValueTrace *trace =
        &view->sheet.traces[sheet_index(&view->sheet, place->row, place->col)];
    const FieldTrace *state = &trace->fields[PLANE_CODES];
    const int32_t kept = TRELLIS_STATE_BITS - tile.fresh_bits;
    Pen bits = pen_next(&area);
    Pen note = pen_next(&area);
    pen_left(&bits, STRIP_LABEL_COLS, STYLE_MUTED, "ring of %d", tile.ring_bits);
    pen_left(&note, STRIP_LABEL_COLS, STYLE_MUTED, "step %d", tile.step);
    const int32_t before =
        clamp_i32((pen_room(&bits) - TRELLIS_STATE_BITS) / 5, 0, tile.ring_bits / 4);
    pen_bits(&bits, &tile, tile.window - before, before, STYLE_FAINT);
    pen_text(&bits, STYLE_ACCENT, "[");
    pen_bits(&bits, &tile, tile.window, kept, STYLE_STRONG);
    pen_bits(&bits, &tile, tile.window + kept, tile.fresh_bits, STYLE_CURSOR);
    pen_text(&bits, STYLE_ACCENT, "]");
    pen_bits(&bits, &tile, tile.window + TRELLIS_STATE_BITS,
             clamp_i32(pen_room(&bits), 0, tile.ring_bits - TRELLIS_STATE_BITS - before),
             STYLE_FAINT);
    pen_skip(&note, before);
    pen_text(&note, STYLE_ACCENT, "╰─ state %s", code_text(state).text);
    pen_fact(&note, codebook_name((Codebook)place->weight->scheme->variant),
             style_of_sign(state->value), "%.4g", state->value);
    pen_fact(&note, "rotated", style_of_sign(trace->value), "%.4g", trace->value);
    pen_fact(&note, "from bit", STYLE_PLAIN, "%d", tile.window);
    pen_fact(&note, "", STYLE_MUTED, "the last %d are new", tile.fresh_bits);
}
