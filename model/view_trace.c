// From a value to its bytes in a file, and back.
#include "model/reader.h"

static void place_in_files(const ViewPart *part, ValueTrace *trace) {
    const Weight *weight = part->weight;
    for (int32_t role = 0; role < PLANE_COUNT; role++) {
        FieldTrace *field = &trace->fields[role];
        if (field->element != ELEMENT_NONE)
            field->byte += weight->parts[field->home]->offset +
                           part->matrix * weight->scheme->planes[field->home].matrix_bytes;
    }
}

static bool read_around(Reader *reader, const ViewPart *part, int64_t row, Rect rect, Slab *slab,
                        Error *error) {
    const Scheme *scheme = part->weight->scheme;
    const int64_t first_row = round_down(row, scheme_is_tall(scheme) ? TALL_ROWS : 1);
    const int64_t end_row =
        scheme_is_tall(scheme) ? min_i64(first_row + TALL_ROWS, part->rows) : row + 1;
    const int64_t first_col = round_down(rect.col, TALL_COLS);
    slab_plan(slab, scheme,
              (Rect){first_row, first_col, end_row - first_row, rect.col + rect.cols - first_col});
    uint8_t *bytes = reader_slab_buffer(reader, BUFFER_GATHER, slab, error);
    return bytes && part_fill(reader, part, slab, bytes, error);
}

static bool decode_values(Reader *reader, const View *view, Rect rect, ValueTrace *traces,
                          Error *error) {
    float *values = NEW(float, rect.rows *rect.cols);
    const bool decoded = view_decode(reader, view, rect, values, error);
    for (int64_t i = 0; i < rect.rows * rect.cols; i++)
        traces[i].value = values[i];
    free(values);
    return decoded;
}

bool weight_trace(Reader *reader, const Weight *weight, int64_t matrix, Rect rect,
                  ValueTrace *traces, Error *error) {
    const View view = view_of(weight, matrix);
    if (!view_readable(&view, error))
        return false;
    Slab slab;
    slab.rect = (Rect){};
    for (int64_t i = 0; i < rect.rows && rect.cols > 0; i++) {
        const int64_t row = part_source_row(view.parts, rect.row + i);
        const bool held = row >= slab.rect.row && row < slab.rect.row + slab.rect.rows;
        if (!held && !read_around(reader, view.parts, row, rect, &slab, error))
            return false;
        for (int64_t j = 0; j < rect.cols; j++) {
            ValueTrace *trace = &traces[i * rect.cols + j];
            slab_trace(&slab, (Position){row, rect.col + j}, trace);
            place_in_files(view.parts, trace);
        }
    }
    return weight->scheme->kind != SCHEME_TRELLIS ||
           decode_values(reader, &view, rect, traces, error);
}

static RowOrder inverse_order(RowOrder order) {
    if (order.shuffle == ROWS_INTERLEAVED || order.shuffle == ROWS_SEPARATED)
        order.shuffle = order.shuffle == ROWS_INTERLEAVED ? ROWS_SEPARATED : ROWS_INTERLEAVED;
    return order;
}

static int64_t index_in_plane(const Weight *weight, PlaneRole role, int64_t byte) {
    const int64_t matrix_bytes = weight->scheme->planes[role].matrix_bytes;
    const int64_t matrix = matrix_bytes ? byte / matrix_bytes : 0;
    Position at = scheme_position_of_byte(weight->scheme, role, byte - matrix * matrix_bytes);
    if (weight->scheme->transposed)
        at = (Position){at.col, at.row};
    if (matrix >= weight->matrices || at.row >= weight->rows || at.col >= weight->cols)
        return -1;
    const int64_t row = row_order_source(inverse_order(weight->row_order), at.row);
    return (matrix * weight->rows + row) * weight->cols + at.col;
}

int64_t weight_index_of_byte(const Weight *weight, const Tensor *tensor, int64_t offset) {
    const int64_t byte = offset - tensor->offset;
    if (!weight->scheme || weight_values(weight) == 0 || byte < 0 || byte >= tensor->bytes)
        return -1;
    for (int32_t role = 0; role < PLANE_COUNT; role++)
        if (weight->parts[role] == tensor && scheme_has(weight->scheme, (PlaneRole)role))
            return index_in_plane(weight, (PlaneRole)role, byte);
    return -1;
}
