// A zero scale is sound over a block of zeros, so each one is held against its codes.
#include "model/analysis/check/scan/chunk.h"

enum { WINDOW_VALUES = 4096, VARIED_BYTES = 6 };

// A weight's codes without their scales, decoded a stretch of one row at a time.
typedef struct {
    Weight weight;
    Scheme scheme;
    Workspace *workspace;
    int64_t matrix;
    Rect window;
} Unscaled;

static void unscaled_start(Unscaled *unscaled, const Weight *weight, Workspace *workspace) {
    *unscaled = (Unscaled){*weight, *weight->scheme, workspace, .matrix = -1};
    Scheme *scheme = &unscaled->scheme;
    unscaled->weight.scheme = scheme;
    scheme->planes[PLANE_SCALES] = scheme->planes[PLANE_OUTER_SCALES] = (Plane){0};
    scheme->planes[PLANE_GLOBAL] = scheme->planes[PLANE_SCALE_TABLE] = (Plane){0};
    if (scheme->zero_rule == ZERO_IS_OFFSET) {
        scheme->planes[PLANE_ZEROS] = (Plane){0};
        scheme->zero_rule = ZERO_SUBTRACT;
    }
    scheme->rotation = 0;
}

// `run` is in one row and no longer than a window. NULL if it cannot be read.
static const float *unscaled_run(Unscaled *unscaled, int64_t matrix, Rect run, Error *error) {
    Rect *window = &unscaled->window;
    if (matrix != unscaled->matrix || run.row != window->row || run.col < window->col ||
        run.col + run.cols > window->col + window->cols) {
        const View view = view_of(&unscaled->weight, matrix);
        *window = run;
        if (!unscaled->scheme.transposed)
            window->cols = min_i64(WINDOW_VALUES, view.cols - run.col);
        unscaled->matrix = matrix;
        if (!view_decode(unscaled->workspace->reader, &view, *window, unscaled->workspace->values,
                         error))
            return NULL;
    }
    return unscaled->workspace->values + (run.col - window->col);
}

// bitsandbytes fills a block of zeros with one code, which need not be zero's.
static bool any_content(const float *values, int64_t count, bool from_table) {
    bool found = false;
    for (int64_t i = 0; i < count; i++)
        found |= values[i] != (from_table ? values[0] : 0);
    return found;
}

// Whether the block that starts at a value holds anything but zeros.
static bool block_has_content(Unscaled *unscaled, const Weight *weight, int64_t flat, bool *found,
                              Error *error) {
    const int64_t matrix = flat / (weight->rows * weight->cols);
    const Position first = {flat / weight->cols % weight->rows, flat % weight->cols};
    Rect block = scheme_block_at(weight->scheme, first);
    if (weight->scheme->planes[PLANE_SCALES].grouped)
        block = (Rect){first.row, 0, 1, weight->cols};
    const int64_t end_row = min_i64(block.row + block.rows, weight->rows);
    const int64_t end_col = min_i64(block.col + block.cols, weight->cols);
    const bool from_table = weight->scheme->planes[PLANE_CODES].element == ELEMENT_TABLE;
    *found = false;
    for (int64_t row = block.row; row < end_row && !*found; row++) {
        for (int64_t col = block.col; col < end_col && !*found; col += WINDOW_VALUES) {
            const Rect run = {row, col, 1, min_i64(WINDOW_VALUES, end_col - col)};
            const float *values = unscaled_run(unscaled, matrix, run, error);
            if (!values)
                return false;
            *found = any_content(values, run.cols, from_table);
        }
    }
    return true;
}

bool find_zero_scales(const Chunk *chunk, const Fields *scales, Workspace *workspace, Spot *found,
                      Error *error) {
    const Weight *weight = chunk->source.record->weight;
    const bool unsigned_scales = scales->element == ELEMENT_E4M3;
    if (!fields_any_zero(scales) && !(unsigned_scales && fields_any_negative(scales)))
        return true;
    Unscaled unscaled;
    unscaled_start(&unscaled, weight, workspace);
    const uint64_t mask = fields_magnitude_mask(scales);
    for (int64_t i = 0; i < scales->count; i++) {
        const uint64_t code = fields_code(scales, i);
        if ((code & mask) != 0 && !(unsigned_scales && code > mask))
            continue;
        const Spot spot = chunk_spot(chunk, scales, i);
        const int64_t flat = weight_index_of_byte(weight, spot.tensor, spot.offset);
        bool matters = flat >= 0; // a trellis has no code for zero
        if (matters && weight->scheme->kind == SCHEME_SCALED &&
            !block_has_content(&unscaled, weight, flat, &matters, error))
            return false;
        if (matters)
            spot_merge(found, &spot);
    }
    return true;
}

static bool is_varied(const uint8_t *block, int32_t size) {
    bool seen[256] = {false};
    int32_t distinct = 0;
    for (int32_t i = 0; i < size && distinct < VARIED_BYTES; i++) {
        distinct += !seen[block[i]];
        seen[block[i]] = true;
    }
    return distinct == VARIED_BYTES;
}

// ggml writes a block of zeros as a few repeated bytes, whose codes need not mean zero, and in a
// row that was never trained its factors underflow. So a zero counts only in a block of varied
// bytes, beside a block of the same row whose factor is far from underflow.
Spot find_zero_block_factors(const Chunk *chunk, const Fields *factors, const uint8_t *blocks) {
    const Source *source = &chunk->source;
    const int64_t row_blocks =
        source->record->weight->scheme->planes[PLANE_CODES].pitch / source->width;
    const int64_t first_block = (chunk->offset - source->tensor->offset) / source->width;
    const uint64_t mask = fields_magnitude_mask(factors);
    const uint64_t healthy = 16;
    Spot found = {0};
    for (int64_t i = 0; i < factors->count; i++) {
        if (fields_code(factors, i) & mask)
            continue;
        const int64_t place = (first_block + i) % row_blocks;
        const bool before = i > 0 && place > 0 && (fields_code(factors, i - 1) & mask) >= healthy;
        const bool after = i + 1 < factors->count && place + 1 < row_blocks &&
                           (fields_code(factors, i + 1) & mask) >= healthy;
        // A run of zero bytes that begins or ends in the block is reported as that.
        const uint8_t *block = blocks + i * source->width;
        const bool in_run = (i > 0 && !(fields_code(factors, i - 1) & mask) &&
                             !is_varied(block - source->width, source->width)) ||
                            (i + 1 < factors->count && !(fields_code(factors, i + 1) & mask) &&
                             !is_varied(block + source->width, source->width));
        if ((before || after || row_blocks == 1) && !in_run && is_varied(block, source->width)) {
            const Spot spot = chunk_spot(chunk, factors, i);
            spot_merge(&found, &spot);
        }
    }
    return found;
}
