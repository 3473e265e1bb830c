// A zero scale is sound over a block of zeros, so each one is held against its codes.
#include "model/analysis/check/group_map.h"
#include "model/analysis/check/scan/chunk.h"

enum {
    WINDOW_ROWS = 128,
    WINDOW_COLS = SAMPLE_VALUES / WINDOW_ROWS,
    ROW_WINDOW_COLS = 4096,
    VARIED_BYTES = 6,
    TINY_EXPONENT = 32, // an E8M0 code so low that its neighbours may well be 0
};

// A weight without its scales, so that a value is zero only where its code says so.
typedef struct {
    const Weight *original;
    Weight weight;
    Scheme scheme;
    Workspace *workspace; // `values` holds the window
    int64_t matrix;
    Rect window;
    GroupMap map;
} Codes;

static void codes_start(Codes *codes, const Weight *weight, int64_t matrix, Workspace *workspace) {
    *codes = (Codes){weight, *weight, *weight->scheme, workspace, .matrix = matrix};
    Scheme *scheme = &codes->scheme;
    codes->weight.scheme = scheme;
    scheme->planes[PLANE_SCALES].element = ELEMENT_NONE; // a group map needs its block size
    scheme->planes[PLANE_OUTER_SCALES] = scheme->planes[PLANE_SCALE_TABLE] = (Plane){0};
    scheme->planes[PLANE_GLOBAL] = (Plane){0};
    if (scheme->zero_rule == ZERO_IS_OFFSET) {
        scheme->planes[PLANE_ZEROS] = (Plane){0};
        scheme->zero_rule = ZERO_SUBTRACT;
    }

    scheme->rotation = 0;
}

// The codes of a run in one row, or NULL if they cannot be read. The window around it takes the
// shape in which the next scales are likely to find their own codes.
static const float *codes_at(Codes *codes, Rect run, int64_t block_rows, Error *error) {
    Rect *window = &codes->window;
    if (run.row < window->row || run.row >= window->row + window->rows || run.col < window->col ||
        run.col + run.cols > window->col + window->cols) {
        const View view = view_of(&codes->weight, codes->matrix);
        const Scheme *scheme = codes->original->scheme;
        const bool downward = scheme->transposed != scheme->planes[PLANE_SCALES].transposed;
        const bool tall = downward || block_rows > 1;
        *window = (Rect){run.row, run.col, min_i64(tall ? WINDOW_ROWS : 1, view.rows - run.row),
                         min_i64(tall ? WINDOW_COLS : ROW_WINDOW_COLS, view.cols - run.col)};
        if (!view_decode(codes->workspace->reader, &view, *window, codes->workspace->values, error))
            return NULL;
    }
    return codes->workspace->values + (run.row - window->row) * window->cols +
           (run.col - window->col);
}

// Whether the block of a scale, which starts at a value, holds anything but zeros.
static bool block_has_content(Codes *codes, const Spot *scale, int64_t flat, bool *found,
                              Error *error) {
    const Weight *weight = codes->original;
    const Position first = {flat / weight->cols % weight->rows, flat % weight->cols};
    const int64_t group = codes->map.bytes ? group_of_scale(weight, scale->offset) : -1;
    const Rect block =
        group < 0 ? scheme_block_at(weight->scheme, first)
                  : (Rect){first.row, group_map_first(&codes->map, group), 1, weight->cols};
    const int64_t end_row = min_i64(block.row + block.rows, weight->rows);
    const int64_t end_col = min_i64(block.col + block.cols, weight->cols);
    // bitsandbytes fills a block of zeros with one code, which need not be zero's.
    const bool from_table = weight->scheme->planes[PLANE_CODES].element == ELEMENT_TABLE;
    *found = false;
    for (int64_t col = block.col; col < end_col && !*found; col += WINDOW_COLS) {
        for (int64_t row = block.row; row < end_row && !*found; row++) {
            const Rect run = {row, col, 1, min_i64(WINDOW_COLS, end_col - col)};
            const float *values = codes_at(codes, run, block.rows, error);
            if (!values)
                return false;
            for (int64_t i = 0; i < run.cols && !*found; i++)
                *found = values[i] != (from_table ? values[0] : 0) &&
                         (group < 0 || group_map_has(&codes->map, col + i, group));
        }
    }
    return true;
}

// E8M0's code 0 is 2^-127, which is damage among ordinary scales but not among its like.
static bool has_tiny_exponents(const Fields *scales) {
    bool found = false;
    for (int64_t i = 0; scales->element == ELEMENT_E8M0 && i < scales->count; i++)
        found |= scales->bytes[i] > 0 && scales->bytes[i] < TINY_EXPONENT;
    return found;
}

bool find_zero_scales(const Chunk *chunk, const Fields *scales, Workspace *workspace, Spot *found,
                      Error *error) {
    const Weight *weight = chunk->source.record->weight;
    const bool unsigned_scales = scales->element == ELEMENT_E4M3;
    if (!(fields_any_zero(scales) || (unsigned_scales && fields_any_negative(scales))) ||
        has_tiny_exponents(scales))
        return true;
    Codes codes;
    codes_start(&codes, weight, chunk->matrices.first, workspace);
    bool readable = group_map_read(&codes.map, weight, codes.matrix, error);
    const uint64_t mask = fields_magnitude_mask(scales);
    for (int64_t i = 0; readable && i < scales->count; i++) {
        const uint64_t code = fields_code(scales, i);
        if ((code & mask) != 0 && !(unsigned_scales && code > mask))
            continue;
        const Spot spot = chunk_spot(chunk, scales, i);
        const int64_t flat = weight_index_of_byte(weight, spot.tensor, spot.offset);
        bool matters = flat >= 0;
        if (matters && weight->scheme->kind == SCHEME_SCALED) // a trellis has no code for zero
            readable = block_has_content(&codes, &spot, flat, &matters, error);
        if (matters && readable)
            spot_merge(found, &spot);
    }
    free(codes.map.bytes);
    return readable;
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
