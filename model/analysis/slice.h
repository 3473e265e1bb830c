// A part of a shape, as NumPy's indexing takes it.
#pragma once

#include "model/shape.h"
#include "model/support/error.h"

typedef struct {
    int64_t start, count, step;
    bool dropped; // a single index, whose axis the result lacks
} SliceAxis;

typedef struct {
    int32_t rank;
    SliceAxis axes[RANK_LIMIT];
} Slice;

Slice slice_whole(const Shape *shape);

// Narrows the axes from `first_axis` on by a text such as "3,0:128,-64:" or "::2".
bool slice_parse(Slice *slice, int32_t first_axis, const char *text, Error *error);

// The shape of the result.
Shape slice_shape(const Slice *slice);
