#include "model/reader.h"

View view_of(const Weight *weight, int64_t matrix) {
    return (View){
        .rows = weight->rows,
        .cols = weight->cols,
        .part_count = 1,
        .parts = {{.weight = weight, .matrix = matrix, .row_step = 1, .rows = weight->rows}},
    };
}

View view_as_stored(const Weight *weight, int64_t matrix) {
    View view = view_of(weight, matrix);
    view.parts[0].unordered = true;
    if (weight->scheme && weight->scheme->transposed) {
        view.parts[0].transposed = true;
        view.parts[0].rows = view.rows = weight->cols;
        view.cols = weight->rows;
    }
    return view;
}

static bool is_reordered(const ViewPart *part) {
    return part->weight->row_order.shuffle != ROWS_AS_STORED && !part->unordered;
}

bool view_readable(const View *view, Error *error) {
    for (int32_t i = 0; i < view->part_count; i++) {
        const Weight *weight = view->parts[i].weight;
        if (weight->problem || !weight->scheme)
            return error_set(error, "%s",
                             weight->problem ? weight->problem : "its layout is not known");
        if (view->parts[i].transposed && is_reordered(&view->parts[i]))
            return error_set(error, "%s cannot be read both transposed and in another row order",
                             weight->name);
        if (weight->scheme->rotation > TALL_ROWS &&
            weight->scheme->transposed != view->parts[i].transposed)
            return error_set(error, "%s is rotated along its rows, so it cannot be read transposed",
                             weight->name);
    }
    return true;
}

int64_t row_order_source(RowOrder order, int64_t row) {
    if (order.shuffle == ROWS_AS_STORED)
        return row;
    const int64_t half = order.period / 2;
    const int64_t at = row % order.period;
    switch (order.shuffle) {
    case ROWS_INTERLEAVED: return row - at + at % 2 * half + at / 2;
    case ROWS_SEPARATED: return row - at + at % half * 2 + at / half;
    default: return row - at + (at + half) % order.period;
    }
}

int64_t part_source_row(const ViewPart *part, int64_t row) {
    const int64_t in_weight = part->first_row + part->row_step * row_order_source(part->order, row);
    return is_reordered(part) ? row_order_source(part->weight->row_order, in_weight) : in_weight;
}

Scheme part_scheme(const ViewPart *part, Facet facet) {
    Scheme scheme = *part->weight->scheme;
    scheme.transposed ^= part->transposed;
    scheme.facet = facet;
    return scheme;
}

const ViewPart *view_part_at(const View *view, int64_t *row) {
    const ViewPart *part = view->parts;
    if (view->interleaved) {
        part += *row % view->part_count;
        *row /= view->part_count;
        return part;
    }
    for (; *row >= part->rows; part++)
        *row -= part->rows;
    return part;
}

// The part whose stored bytes can serve as the slab, with `rect` moved into its matrix; or nullptr.
static const ViewPart *direct_part(const View *view, Rect *rect) {
    if (view->transposed || view->offset != 0)
        return nullptr;
    int64_t row = rect->row;
    const ViewPart *part = view_part_at(view, &row);
    if (view->interleaved || row + rect->rows > part->rows || part->row_step != 1 ||
        part->order.shuffle != ROWS_AS_STORED || is_reordered(part))
        return nullptr;
    const Scheme *scheme = part->weight->scheme;
    const bool tall = scheme->transposed != part->transposed || scheme->kind == SCHEME_TRELLIS;
    row += part->first_row;
    if (tall && row % TALL_ROWS != 0)
        return nullptr;
    rect->row = row;
    return part;
}

void view_plan(const View *view, Rect rect, Slab *slab) {
    Rect held = rect;
    const ViewPart *part = direct_part(view, &held);
    const Scheme scheme =
        part ? part_scheme(part, view->facet) : scheme_plain(ELEMENT_F32, 32, rect.rows, rect.cols);
    slab_plan(slab, &scheme, part ? held : (Rect){0, 0, rect.rows, rect.cols});
    slab->origin = (Position){rect.row, rect.col};
}

bool view_fill(Reader *reader, const View *view, Slab *slab, uint8_t *bytes, Error *error) {
    Rect rect = {slab->origin.row, slab->origin.col, slab->rect.rows, slab->rect.cols};
    const ViewPart *part = direct_part(view, &rect);
    if (part)
        return part_fill(reader, part, slab, bytes, error);
    slab->bytes = bytes;
    return view_decode(reader, view, rect, (float *)bytes, error);
}

bool view_read(Reader *reader, const View *view, Rect rect, BufferRole buffer, Slab *slab,
               Error *error) {
    if (!view_readable(view, error))
        return false;
    view_plan(view, rect, slab);
    uint8_t *bytes = reader_slab_buffer(reader, buffer, slab, error);
    return bytes && view_fill(reader, view, slab, bytes, error);
}
