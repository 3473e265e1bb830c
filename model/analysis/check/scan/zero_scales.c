// A zero scale is sound over a block of zeros, so each one is held against its codes.
#include "model/analysis/check/group_map.h"
#include "model/analysis/check/scan/chunk.h"

constexpr int32_t WINDOW_ROWS = 128;
constexpr int32_t WINDOW_COLS = SAMPLE_VALUES / WINDOW_ROWS;
constexpr int32_t ROW_WINDOW_COLS = 4096;
constexpr int32_t SHORT_RUN = 64; // of zero scales, which are all held against their codes

constexpr int32_t TINY_EXPONENT = 32; // an E8M0 code so low that its neighbours may well be 0

// A weight without its scales, so that a value is zero only where its code says so.
typedef struct {
    const Weight *original;
    Weight weight;
    Scheme scheme;
    Scratch *scratch; // `values` holds the window
    int64_t matrix;
    Rect window;
    GroupMap map;
} Codes;

static void codes_start(Codes *codes, const Weight *weight, int64_t matrix, Scratch *scratch) {
    *codes = (Codes){weight, *weight, *weight->scheme, scratch, .matrix = matrix};
    Scheme *scheme = &codes->scheme;
    codes->weight.scheme = scheme;
    scheme->planes[PLANE_SCALES].element = ELEMENT_NONE; // a group map needs its block size
    scheme->planes[PLANE_OUTER_SCALES] = scheme->planes[PLANE_SCALE_TABLE] = (Plane){};
    scheme->planes[PLANE_GLOBAL] = (Plane){};
    if (scheme->zero_rule == ZERO_IS_OFFSET) {
        scheme->planes[PLANE_ZEROS] = (Plane){};
        scheme->zero_rule = ZERO_SUBTRACT;
    }

    scheme->rotation = 0;
}

// The codes of a run in one row, or nullptr if they cannot be read. The window around it takes the
// shape in which the next scales are likely to find their own codes.
static const float *codes_at(Codes *codes, Rect run, int64_t block_rows, Error *error) {
    Rect *window = &codes->window;
    if (run.row < window->row || run.row >= window->row + window->rows || run.col < window->col ||
        run.col + run.cols > window->col + window->cols) {
        const View view = view_of(&codes->weight, codes->matrix);
        const Scheme *scheme = codes->original->scheme;
        const bool downward = scheme->transposed != scheme->planes[PLANE_SCALES].transposed;
        if (downward || block_rows > 1)
            *window = (Rect){run.row, run.col, WINDOW_ROWS, WINDOW_COLS};
        else if (view.cols < ROW_WINDOW_COLS)
            *window = (Rect){run.row, 0, ROW_WINDOW_COLS / view.cols, view.cols};
        else
            *window = (Rect){run.row, run.col, 1, ROW_WINDOW_COLS};
        window->rows = min_i64(window->rows, view.rows - window->row);
        window->cols = min_i64(window->cols, view.cols - window->col);
        if (!view_decode(codes->scratch->reader, &view, *window, codes->scratch->values, error))
            return nullptr;
    }
    return codes->scratch->values + (run.row - window->row) * window->cols +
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
    if (scales->element != ELEMENT_E8M0)
        return false;
    bool found = false;
    for (int64_t i = zeros_from(scales->bytes, scales->count); i < scales->count; i++)
        found |= scales->bytes[i] > 0 && scales->bytes[i] < TINY_EXPONENT;
    return found;
}

typedef struct {
    const Chunk *chunk;
    const Fields *scales;
    Codes codes;
    Spot *found;
    Error *error;
    bool failed;
} Search;

static bool scale_matters(Search *search, int64_t index) {
    const Weight *weight = search->codes.original;
    const Spot spot = chunk_spot(search->chunk, search->scales, index);
    const int64_t flat = weight_index_of_byte(weight, spot.tensor, spot.offset);
    bool matters = flat >= 0 && !search->failed;
    if (matters && weight->scheme->kind == SCHEME_SCALED) // a trellis has no code for zero
        search->failed = !block_has_content(&search->codes, &spot, flat, &matters, search->error);
    return matters && !search->failed;
}

// A file that was never filled has billions of zero scales. So a long run is taken whole if its
// ends and its middle agree, and is otherwise halved.
static void judge_run(Search *search, int64_t first, int64_t count) {
    while (count > 0) {
        int64_t length = count;
        const bool verdict = scale_matters(search, first);
        while (length > SHORT_RUN && (scale_matters(search, first + length / 2) != verdict ||
                                      scale_matters(search, first + length - 1) != verdict))
            length /= 2;
        length = length > SHORT_RUN ? length : 1;
        Spot spot = chunk_spot(search->chunk, search->scales, first);
        spot.count = length;
        if (verdict)
            spot_merge(search->found, &spot);
        first += length;
        count -= length;
    }
}

bool find_zero_scales(const Chunk *chunk, const Fields *scales, Scratch *scratch, Spot *found,
                      Error *error) {
    const bool unsigned_scales = scales->element == ELEMENT_E4M3;
    if (!(fields_any_zero(scales) || (unsigned_scales && fields_any_negative(scales))) ||
        has_tiny_exponents(scales))
        return true;
    Search search = {chunk, scales, .found = found, .error = error};
    Codes *codes = &search.codes;
    codes_start(codes, chunk->source.record->weight, chunk->matrices.first, scratch);
    search.failed = !group_map_read(&codes->map, codes->original, codes->matrix, error);
    const uint64_t mask = fields_magnitude_mask(scales);
    for (int64_t i = 0; !search.failed && i < scales->count; i++) {
        const uint64_t code = fields_code(scales, i);
        if ((code & mask) != 0 && !(unsigned_scales && code > mask))
            continue;
        const int64_t left = (scales->count - i) * scales->width;
        const int64_t run =
            max_i64(zeros_from(scales->bytes + i * scales->width, left) / scales->width, 1);
        judge_run(&search, i, run);
        i += run - 1;
    }
    free(codes->map.bytes);
    return !search.failed;
}
