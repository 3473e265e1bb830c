// A weight is what the user thinks in: a name, a logical shape, and how to read its tensors.
#pragma once

#include "model/container/shard.h"
#include "model/support/memory.h"
#include "quant/scheme.h"

typedef enum {
    ROWS_AS_STORED,
    ROWS_INTERLEAVED, // row 2j + p of each period comes from row p x period/2 + j
    ROWS_SEPARATED,   // the inverse: even rows first, then odd rows
    ROWS_SWAPPED,     // the second half of each period first
} RowShuffle;

typedef struct {
    RowShuffle shuffle;
    int64_t period;
} RowOrder;

typedef struct {
    const char *name;
    const char *format;
    const char *layout;  // the producer's convention ("modelopt"), or "plain"
    const char *problem; // why it cannot be decoded, or nullptr
    const Shard *awaits; // the missing or unreadable shard that is the problem, or nullptr
    Shape shape;
    // The shape as passes see it. Only a stack of experts has several matrices; any other weight
    // has one, whose rows are all its axes but the last. Padding may make the scheme's larger.
    int64_t matrices, rows, cols;
    const Scheme *scheme;             // shared between weights; nullptr if the layout is not known
    const Tensor *parts[PLANE_COUNT]; // the tensor behind each plane of the scheme
    const Tensor **tensors;           // those and every other companion, the codes first
    int32_t tensor_count;
    RowOrder row_order; // set by a reading
} Weight;

typedef struct {
    const Weight **weights;
    int64_t count;
    int64_t expert; // narrows each stack to this matrix; -1 for all
} Selection;

// The matrices of a weight that a selection's `expert` leaves: `first` up to, not including, `end`.
typedef struct {
    int64_t first, end;
} MatrixRange;

static inline bool weight_is_stack(const Weight *weight) {
    return weight->matrices > 1 ||
           (weight->shape.rank == 3 && weight->matrices == weight->shape.dims[0]);
}

// A quantised weight has scales or the like. One whose layout is unknown is neither.
static inline bool weight_is_plain(const Weight *weight) {
    return weight->scheme && scheme_is_plain(weight->scheme);
}

static inline bool weight_is_quantised(const Weight *weight) {
    return weight->scheme && !scheme_is_plain(weight->scheme);
}

static inline MatrixRange weight_matrices(const Weight *weight, int64_t expert) {
    if (expert < 0 || !weight_is_stack(weight))
        return (MatrixRange){0, weight->matrices};
    return (MatrixRange){expert, expert < weight->matrices ? expert + 1 : expert};
}

static inline int64_t weight_values(const Weight *weight) {
    return weight->matrices * weight->rows * weight->cols;
}

static inline int64_t weight_bytes(const Weight *weight) {
    int64_t bytes = 0;
    for (int32_t i = 0; i < weight->tensor_count; i++)
        bytes += weight->tensors[i]->bytes;
    return bytes;
}

// The tensor as plain numbers, without `tensors`. It points to `scheme`, which it fills.
Weight weight_of_tensor(const Tensor *tensor, Scheme *scheme, Arena *arena);

// Sets the shape, and from it `matrices`, `rows` and `cols`.
void weight_set_shape(Weight *weight, Shape shape, bool stack);

// The companion whose name ends so, or nullptr.
const Tensor *weight_companion(const Weight *weight, const char *suffix);

// Why a lost tensor cannot be read.
const char *tensor_loss(const Tensor *tensor, Arena *arena);
