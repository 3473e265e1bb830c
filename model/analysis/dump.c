// The result is cut into pieces, each of whole rows or of part of one row.
#include "model/analysis/dump.h"

#include "model/analysis/parallel.h"
#include "model/container/npy.h"
#include "model/reader.h"
#include "model/support/memory.h"

constexpr int32_t PIECE_VALUES = 1 << 21; // decoded, before a step along the rows thins them

typedef struct {
    Reader *reader;
    float *values;
} Worker;

typedef struct {
    const Runner *runner;
    const Weight *weight;
    const Slice *slice;
    SliceAxis last;                 // the slice's last axis
    int64_t rows;                   // of the result
    int64_t piece_rows, piece_cols; // of the result too
    NpyWriter *writer;
    Worker *workers;
    _Atomic DumpOutcome outcome; // the first failure, whose thread alone sets the error
    Error *error;
} Dump;

// Counts through all the weight's matrices.
static int64_t source_row(const Dump *dump, int64_t row) {
    int64_t source = 0;
    int64_t stride = 1;
    for (int32_t axis = dump->slice->rank - 2; axis >= 0; axis--) {
        const SliceAxis *taken = &dump->slice->axes[axis];
        source += (taken->start + row % taken->count * taken->step) * stride;
        row /= taken->count;
        stride *= dump->weight->shape.dims[axis];
    }
    return source;
}

static int64_t span_of_cols(const Dump *dump, int64_t cols) {
    return (cols - 1) * dump->last.step + 1;
}

// Decodes rows that are neighbours in the source together.
static bool decode_piece(const Dump *dump, const Worker *worker, Rect piece, Error *error) {
    const Weight *weight = dump->weight;
    const int64_t span = span_of_cols(dump, piece.cols);
    for (int64_t done = 0; done < piece.rows;) {
        const int64_t first = source_row(dump, piece.row + done);
        Rect run = {first % weight->rows, dump->last.start + piece.col * dump->last.step, 1, span};
        while (done + run.rows < piece.rows && run.row + run.rows < weight->rows &&
               source_row(dump, piece.row + done + run.rows) == first + run.rows)
            run.rows++;
        const View view = view_of(weight, first / weight->rows);
        if (!view_decode(worker->reader, &view, run, worker->values + done * span, error))
            return false;
        done += run.rows;
    }
    for (int64_t row = 0; dump->last.step > 1 && row < piece.rows; row++)
        for (int64_t col = 0; col < piece.cols; col++)
            worker->values[row * piece.cols + col] =
                worker->values[row * span + col * dump->last.step];
    return true;
}

static void fail(Dump *dump, DumpOutcome outcome, const Error *error) {
    DumpOutcome none = DUMP_DONE;
    if (atomic_compare_exchange_strong(&dump->outcome, &none, outcome))
        *dump->error = *error;
}

static void write_piece(void *context, int64_t index, int32_t thread) {
    Dump *dump = context;
    if (dump->outcome != DUMP_DONE)
        return;
    const int64_t across = ceil_div(dump->last.count, dump->piece_cols);
    Rect piece = {index / across * dump->piece_rows, index % across * dump->piece_cols, 0, 0};
    piece.rows = min_i64(dump->piece_rows, dump->rows - piece.row);
    piece.cols = min_i64(dump->piece_cols, dump->last.count - piece.col);
    Worker *worker = &dump->workers[thread];
    if (!worker->reader)
        *worker = (Worker){reader_create(),
                           NEW(float, dump->piece_rows *span_of_cols(dump, dump->piece_cols))};
    Error error;
    if (!decode_piece(dump, worker, piece, &error))
        fail(dump, DUMP_UNREADABLE, &error);
    else if (!npy_put(dump->writer, piece.row * dump->last.count + piece.col, worker->values,
                      piece.rows * piece.cols, &error))
        fail(dump, DUMP_UNWRITABLE, &error);
    dump->runner->progress->done += piece.rows * piece.cols;
    dump->runner->progress->bytes += reader_take_bytes(worker->reader);
}

static void write_pieces(Dump *dump, int64_t count) {
    dump->last = dump->slice->rank ? dump->slice->axes[dump->slice->rank - 1]
                                   : (SliceAxis){.count = 1, .step = 1};
    dump->rows = count / dump->last.count;
    dump->piece_cols = min_i64(dump->last.count, ceil_div(PIECE_VALUES, dump->last.step));
    const int64_t fitting = PIECE_VALUES / span_of_cols(dump, dump->piece_cols);
    dump->piece_rows = fitting < TALL_ROWS ? fitting : round_down(fitting, TALL_ROWS);
    dump->piece_rows =
        dump->piece_cols < dump->last.count ? 1 : min_i64(dump->piece_rows, dump->rows);
    const int64_t pieces =
        ceil_div(dump->rows, dump->piece_rows) * ceil_div(dump->last.count, dump->piece_cols);
    dump->workers = NEW(Worker, dump->runner->threads);
    dump->runner->progress->total += count;
    if (!parallel_for(dump->runner, pieces, write_piece, dump))
        fail(dump, DUMP_CANCELLED, &(Error){"cancelled"});
    for (int32_t i = 0; i < dump->runner->threads; i++) {
        reader_destroy(dump->workers[i].reader);
        free(dump->workers[i].values);
    }
    free(dump->workers);
}

DumpOutcome dump_weight(const Runner *runner, const Weight *weight, const Slice *slice,
                        const char *path, Error *error) {
    const View view = view_of(weight, 0);
    if (!view_readable(&view, error))
        return DUMP_UNREADABLE;
    const Shape shape = slice_shape(slice);
    Dump dump = {.runner = runner, .weight = weight, .slice = slice, .error = error};
    dump.writer = npy_create(path, &shape, error);
    if (!dump.writer)
        return DUMP_UNWRITABLE;
    if (shape_count(&shape) > 0)
        write_pieces(&dump, shape_count(&shape));
    if (dump.outcome == DUMP_DONE)
        return npy_publish(dump.writer, error) ? DUMP_DONE : DUMP_UNWRITABLE;
    npy_discard(dump.writer);
    return dump.outcome;
}
