// A view is one matrix as a pass sees it: a matrix of a weight, or rows from several arranged to
// line up with another checkpoint's. It may be smaller than its parts, which crops them.
#pragma once

#include "model/weight.h"
#include "quant/trace.h"

constexpr int32_t VIEW_PART_LIMIT = 3;

// Row i of a part is row first_row + row_step x order(i) of the matrix, transposed first if asked.
typedef struct {
    const Weight *weight;
    int64_t matrix;
    bool transposed;
    bool unordered; // ignores the weight's own row order
    int64_t first_row, row_step, rows;
    RowOrder order;
} ViewPart;

typedef struct {
    int64_t rows, cols;
    Facet facet;
    bool interleaved; // the parts take turns row by row, instead of following each other
    bool transposed;  // the arranged rows then become columns; `rows` and `cols` are after that
    float offset;     // added to every value
    int32_t part_count;
    ViewPart parts[VIEW_PART_LIMIT];
} View;

// The row that an order puts at `row`.
int64_t row_order_source(RowOrder order, int64_t row);

View view_of(const Weight *weight, int64_t matrix);

// The same values in the order of the file, for passes to which order does not matter.
View view_as_stored(const Weight *weight, int64_t matrix);

// Buffers for reading, for one thread at a time.
typedef struct Reader Reader;

Reader *reader_create(void);
void reader_destroy(Reader *reader);

// Decodes any rectangle inside the view, row after row. Memory beyond `values` stays bounded.
bool view_decode(Reader *reader, const View *view, Rect rect, float *values, Error *error);

// Traces each value of a small rectangle, row after row. Here FieldTrace.byte counts from the
// start of the file that holds weight->parts[home].
bool weight_trace(Reader *reader, const Weight *weight, int64_t matrix, Rect rect,
                  ValueTrace *traces, Error *error);

// The first value, as a flat index, that a byte of one of the weight's tensors takes part in, or
// -1. `offset` counts from the start of the file.
int64_t weight_index_of_byte(const Weight *weight, const Tensor *tensor, int64_t offset);
