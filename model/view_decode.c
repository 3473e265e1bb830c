// Gathers any rectangle of a view: its rows may lie anywhere in the matrices of its parts, so they
// are fetched in windows of neighbouring rows.
#include "model/reader.h"

constexpr int32_t TURN_SIDE = 512;
constexpr int32_t BATCH_ROWS = 1024;
constexpr int32_t WINDOW_ROWS = 2048;
constexpr int32_t WINDOW_BYTES = 1 << 18;
constexpr int32_t TALL_WINDOW_BYTES = 2 << 20;

typedef struct {
    Reader *reader;
    const View *view;
    Rect rect; // at most BATCH_ROWS of the rows that were asked for
    float *values;
    const ViewPart *parts[BATCH_ROWS]; // nullptr once a row is fetched
    int64_t sources[BATCH_ROWS];
} Batch;

typedef struct {
    const ViewPart *part;
    Scheme scheme;
    Rect rect;
    int32_t destinations[WINDOW_ROWS]; // each row's place in the batch, or -1
} Window;

// Claims the batch's row `first`, and all others that lie near it.
static void open_window(Batch *batch, int32_t first, Window *window) {
    window->part = batch->parts[first];
    window->scheme = part_scheme(window->part, batch->view->facet);
    const bool tall = scheme_is_tall(&window->scheme);
    const bool is_flat = window->scheme.planes[PLANE_CODES].flat; // so read in whole rows
    const int64_t cols = is_flat ? window->scheme.cols : batch->rect.cols;
    const int64_t row_bytes = ceil_div(cols * scheme_code_bits(&window->scheme), 8);
    const int64_t unit = tall ? TALL_ROWS : 1;
    const int64_t fitting = round_down((tall ? TALL_WINDOW_BYTES : WINDOW_BYTES) / row_bytes, unit);
    const int64_t reach = min_i64(max_i64(fitting, unit), WINDOW_ROWS);
    const int64_t start = round_down(batch->sources[first], unit);
    int64_t rows = 0;
    for (int32_t i = first; i < batch->rect.rows; i++) {
        const int64_t at = batch->sources[i] - start;
        if (batch->parts[i] != window->part || at < 0 || at >= reach)
            continue;
        for (; rows <= at; rows++)
            window->destinations[rows] = -1;
        window->destinations[at] = i;
        batch->parts[i] = nullptr;
    }
    window->rect = (Rect){start, 0, rows, 0};
}

static bool is_wanted(const Window *window, Rect tile) {
    for (int64_t row = tile.row; row < tile.row + tile.rows; row++)
        if (window->destinations[row - window->rect.row] >= 0)
            return true;
    return false;
}

static void copy_tile(const Batch *batch, const Window *window, const Tile *tile) {
    const int64_t first = max_i64(tile->rect.col, batch->rect.col);
    const int64_t count = tile->rect.col + tile->rect.cols - first;
    for (int64_t row = 0; row < tile->rect.rows && count > 0; row++) {
        const int32_t to = window->destinations[tile->rect.row + row - window->rect.row];
        if (to >= 0)
            memcpy(batch->values + to * batch->rect.cols + (first - batch->rect.col),
                   tile->values + row * tile->stride + (first - tile->rect.col),
                   (size_t)count * sizeof(float));
    }
}

static bool fetch_slab(const Batch *batch, const Window *window, Error *error) {
    Workspace *workspace = reader_workspace(batch->reader);
    Slab slab;
    slab_plan(&slab, &window->scheme, window->rect);
    uint8_t *bytes = reader_slab_buffer(batch->reader, BUFFER_GATHER, &slab, error);
    if (!bytes || !part_fill(batch->reader, window->part, &slab, bytes, error))
        return false;
    for (TileWalk walk = tile_walk(&slab); tile_walk_next(&walk);) {
        if (!is_wanted(window, walk.rect))
            continue;
        tile_decode(&workspace->result, workspace->kernels, &walk.decoder, walk.rect,
                    walk.shape.stride, &workspace->scratch);
        copy_tile(batch, window, &workspace->result);
    }
    return true;
}

static bool fetch_window(const Batch *batch, Window *window, Error *error) {
    const int64_t end = batch->rect.col + batch->rect.cols;
    const int64_t fitting =
        8 * TALL_WINDOW_BYTES / scheme_code_bits(&window->scheme) / max_i64(window->rect.rows, 1);
    const int64_t width = round_up(fitting, TALL_COLS) + TALL_COLS;
    for (int64_t col = round_down(batch->rect.col, TALL_COLS); col < end; col += width) {
        window->rect.col = col;
        window->rect.cols = min_i64(width, end - col);
        if (!fetch_slab(batch, window, error))
            return false;
    }
    return true;
}

static bool fetch_batch(Batch *batch, Error *error) {
    for (int32_t i = 0; i < batch->rect.rows; i++) {
        int64_t row = batch->rect.row + i;
        batch->parts[i] = view_part_at(batch->view, &row);
        batch->sources[i] = part_source_row(batch->parts[i], row);
    }
    Window window;
    for (int32_t i = 0; i < batch->rect.rows; i++) {
        if (!batch->parts[i])
            continue;
        open_window(batch, i, &window);
        if (!fetch_window(batch, &window, error))
            return false;
    }
    return true;
}

static bool decode_arranged(Reader *reader, const View *view, Rect rect, float *values,
                            Error *error) {
    Batch batch;
    batch.reader = reader;
    batch.view = view;
    for (int64_t done = 0; done < rect.rows && rect.cols > 0; done += BATCH_ROWS) {
        batch.rect =
            (Rect){rect.row + done, rect.col, min_i64(BATCH_ROWS, rect.rows - done), rect.cols};
        batch.values = values + done * rect.cols;
        if (!fetch_batch(&batch, error))
            return false;
    }
    return true;
}

static bool decode_turned(Reader *reader, const View *view, Rect rect, float *values,
                          Error *error) {
    float *square =
        (float *)reader_buffer(reader, BUFFER_TURN, sizeof(float) * TURN_SIDE * TURN_SIDE);
    for (int64_t row = 0; row < rect.rows; row += TURN_SIDE) {
        for (int64_t col = 0; col < rect.cols; col += TURN_SIDE) {
            const Rect arranged = {rect.col + col, rect.row + row,
                                   min_i64(TURN_SIDE, rect.cols - col),
                                   min_i64(TURN_SIDE, rect.rows - row)};
            if (!decode_arranged(reader, view, arranged, square, error))
                return false;
            // Only the reference's transpose writes nothing beyond its rectangle.
            for (int64_t first = 0; first < arranged.rows; first += CELL)
                reference_kernels.transpose(square + first * arranged.cols, arranged.cols,
                                            min_i64(CELL, arranged.rows - first), arranged.cols,
                                            values + row * rect.cols + col + first, rect.cols);
        }
    }
    return true;
}

bool view_decode(Reader *reader, const View *view, Rect rect, float *values, Error *error) {
    if (!view_readable(view, error) ||
        !(view->transposed ? decode_turned : decode_arranged)(reader, view, rect, values, error))
        return false;
    for (int64_t i = 0; view->offset != 0 && i < rect.rows * rect.cols; i++)
        values[i] += view->offset;
    return true;
}
