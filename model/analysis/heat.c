#include "model/analysis/heat.h"

constexpr int32_t STRIP_COLS = 512;

void heat_cell_merge(HeatCell *into, const HeatCell *from) {
    into->rr += from->rr;
    into->dd += from->dd;
    into->count += from->count;
}

typedef struct {
    double rr[STRIP_COLS], dd[STRIP_COLS];
} ColumnSums;

// Down the columns first, where no sum waits for the one beside it.
static void sum_columns(const Heat *heat, const SweptTile *tile, Rect strip, ColumnSums *sums) {
    for (int64_t row = strip.row; row < strip.row + strip.rows; row++) {
        const int64_t at = (row - tile->rect.row) * tile->rect.cols + strip.col - tile->rect.col;
        const float *values = tile->values + at;
        const float *references =
            heat->subject.pair && tile->counterparts ? tile->counterparts + at : values;
        for (int64_t i = 0; i < strip.cols; i++)
            sums->rr[i] += (double)references[i] * references[i];
        for (int64_t i = 0; tile->counterparts && i < strip.cols; i++) {
            const double difference = (double)values[i] - tile->counterparts[at + i];
            sums->dd[i] += difference * difference;
        }
    }
}

// A strip lies within one row of cells.
static void add_strip(const Heat *heat, const SweptTile *tile, Rect strip, int64_t cell_row) {
    ColumnSums sums = {};
    sum_columns(heat, tile, strip, &sums);
    HeatCell cells[STRIP_COLS];
    const int64_t first = partition_cell(heat->cols, strip.col);
    int64_t count = 0;
    for (int64_t i = 0; i < strip.cols; count++) {
        const int64_t end = partition_edge(heat->cols, first + count + 1) - strip.col;
        cells[count] = (HeatCell){};
        for (; i < min_i64(end, strip.cols); i++)
            heat_cell_merge(&cells[count], &(HeatCell){sums.rr[i], sums.dd[i], strip.rows});
    }
    heat->add(heat->context, (Position){cell_row, first}, cells, count);
}

static bool visit(void *context, const SweptTile *tile, int32_t) {
    const Heat *heat = context;
    const Rect rect = tile->rect;
    const int64_t end_row = min_i64(rect.row + rect.rows, heat->rows.first + heat->rows.length);
    const int64_t end_col = min_i64(rect.col + rect.cols, heat->cols.first + heat->cols.length);
    for (int64_t row = max_i64(rect.row, heat->rows.first), end; row < end_row; row = end) {
        const int64_t cell_row = partition_cell(heat->rows, row);
        end = min_i64(end_row, partition_edge(heat->rows, cell_row + 1));
        for (int64_t col = max_i64(rect.col, heat->cols.first); col < end_col; col += STRIP_COLS)
            add_strip(heat, tile, (Rect){row, col, end - row, min_i64(STRIP_COLS, end_col - col)},
                      cell_row);
    }
    return true;
}

bool heat_run(const Runner *runner, const Heat *heat, Error *error) {
    Heat context = *heat;
    const Sweep sweep = {
        .subject = heat->subject,
        .facet = heat->facet,
        .matrices = {heat->matrix, heat->matrix + 1},
        .rect = {heat->rows.first, heat->cols.first, heat->rows.length, heat->cols.length},
        .visit = visit,
        .context = &context};
    return sweep_run(runner, &sweep, error);
}
