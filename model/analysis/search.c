#include "model/analysis/search.h"

constexpr int32_t SHORT_BLOCK = 16;
constexpr int32_t LONG_BLOCK = 32;

typedef struct {
    const Search *search;
    int64_t block_cols;
    int64_t after; // no value up to this one counts
    Found *best;   // for each thread
} Searcher;

static void keep_better(Found *best, Found other) {
    if (other.index >= 0 && (best->index < 0 || other.size > best->size ||
                             (other.size == best->size && other.index < best->index)))
        *best = other;
}

// These three look at a run of one row, whose first value has the flat index `first`.
static Found first_non_finite(const float *values, int64_t count, int64_t first, int64_t after) {
    for (int64_t i = max_i64(0, after + 1 - first); i < count; i++)
        if (!float_is_finite(values[i]))
            return (Found){first + i, INFINITY};
    return (Found){.index = -1};
}

static Found largest(const float *values, int64_t count, int64_t first) {
    Found found = {-1, -1};
    for (int64_t i = 0; i < count; i++)
        if (fabsf(values[i]) > found.size && float_is_finite(values[i]))
            found = (Found){first + i, fabsf(values[i])};
    return found;
}

// A value that is not finite on either side is infinitely wrong.
static Found block_error(const float *values, const float *others, int64_t count, int64_t first) {
    Found found = {.index = -1};
    double worst = 0;
    for (int64_t i = 0; i < count; i++) {
        const double difference = (double)values[i] - others[i];
        const double square = isnan(difference) ? INFINITY : difference * difference;
        found.size += square;
        if (square > worst) {
            worst = square;
            found.index = first + i;
        }
    }
    found.size = sqrt(found.size / (double)count);
    return found;
}

static bool visit(void *context, const SweptTile *tile, int32_t thread) {
    const Searcher *searcher = context;
    const Search *search = searcher->search;
    const Weight *weight = search->subject.weight;
    const Rect rect = tile->rect;
    const Rect within = search->rect;
    const int64_t end_row = min_i64(rect.row + rect.rows, within.row + within.rows);
    const int64_t end_col = min_i64(rect.col + rect.cols, within.col + within.cols);
    Found best = searcher->best[thread];
    for (int64_t row = max_i64(rect.row, within.row); row < end_row; row++) {
        for (int64_t col = max_i64(rect.col, within.col), end; col < end_col; col = end) {
            end = min_i64(end_col, round_down(col, searcher->block_cols) + searcher->block_cols);
            const int64_t at = (row - rect.row) * rect.cols + col - rect.col;
            const int64_t first = (tile->matrix * weight->rows + row) * weight->cols + col;
            const float *values = tile->values + at;
            keep_better(&best,
                        search->sought == SOUGHT_NON_FINITE
                            ? first_non_finite(values, end - col, first, searcher->after)
                        : search->sought == SOUGHT_LARGEST
                            ? largest(values, end - col, first)
                            : block_error(values, tile->counterparts + at, end - col, first));
        }
    }
    searcher->best[thread] = best;
    return search->sought != SOUGHT_NON_FINITE || best.index < 0;
}

// The run of one row that errors are summed over: the format's own block, where that is short.
static int64_t block_cols(const Search *search) {
    if (search->sought != SOUGHT_WORST_BLOCK)
        return WHOLE_AXIS;
    const Subject *subject = &search->subject;
    const int64_t cols = subject->target
                             ? subject->target->block_cols
                             : scheme_block_at(subject->weight->scheme, (Position){0, 0}).cols;
    return cols == LONG_BLOCK ? LONG_BLOCK : SHORT_BLOCK;
}

static bool sweep_part(const Runner *runner, Searcher *searcher, MatrixRange matrices, Rect rect,
                       Found *found, Error *error) {
    for (int32_t thread = 0; thread < runner->threads; thread++)
        searcher->best[thread] = (Found){.index = -1};
    const Sweep sweep = {.subject = searcher->search->subject,
                         .matrices = matrices,
                         .rect = rect,
                         .visit = visit,
                         .context = searcher};
    const bool swept = sweep_run(runner, &sweep, error);
    for (int32_t thread = 0; thread < runner->threads; thread++)
        keep_better(found, searcher->best[thread]);
    return swept;
}

// Looks from `after` to the end: the rest of its matrix, then the later ones.
static bool sweep_onward(const Runner *runner, Searcher *searcher, Found *found, Error *error) {
    const Search *search = searcher->search;
    const Weight *weight = search->subject.weight;
    const int64_t matrix = search->after / weight->cols / weight->rows;
    Rect rest = search->rect;
    rest.row = max_i64(rest.row, search->after / weight->cols % weight->rows);
    rest.rows -= rest.row - search->rect.row;
    searcher->after = search->after;
    return sweep_part(runner, searcher, (MatrixRange){matrix, matrix + 1}, rest, found, error) &&
           (found->index >= 0 ||
            sweep_part(runner, searcher, (MatrixRange){matrix + 1, search->matrices.end},
                       search->rect, found, error));
}

bool search_run(const Runner *runner, const Search *search, Found *found, Error *error) {
    *found = (Found){.index = -1};
    if (weight_values(search->subject.weight) == 0)
        return true;
    Searcher searcher = {search, block_cols(search), -1, NEW(Found, runner->threads)};
    bool searched = search->sought != SOUGHT_NON_FINITE || search->after < 0 ||
                    sweep_onward(runner, &searcher, found, error);
    searcher.after = -1;
    if (searched && found->index < 0)
        searched = sweep_part(runner, &searcher, search->matrices, search->rect, found, error);
    free(searcher.best);
    return searched;
}
