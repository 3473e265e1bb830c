// Shapes, and indices into them.
#pragma once

#include <stdint.h>

constexpr int32_t RANK_LIMIT = 8;

typedef struct {
    int32_t rank;
    int64_t dims[RANK_LIMIT];
} Shape;

// One coordinate for each axis of a shape.
typedef Shape Index;

int64_t shape_count(const Shape *shape);
bool shape_equal(const Shape *a, const Shape *b);

// Between an index and its place in C order. shape_flatten gives -1 for one that does not fit.
Index shape_index(const Shape *shape, int64_t flat);
int64_t shape_flatten(const Shape *shape, const Index *index);
