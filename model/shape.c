#include "model/shape.h"

#include <string.h>

int64_t shape_count(const Shape *shape) {
    uint64_t count = 1; // unsigned, as huge extents may stand beside a zero
    for (int32_t axis = 0; axis < shape->rank; axis++)
        count *= (uint64_t)shape->dims[axis];
    return (int64_t)count;
}

bool shape_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

Index shape_index(const Shape *shape, int64_t flat) {
    Index index = {.rank = shape->rank};
    for (int32_t axis = shape->rank - 1; axis >= 0 && shape->dims[axis] > 0; axis--) {
        index.dims[axis] = flat % shape->dims[axis];
        flat /= shape->dims[axis];
    }
    return index;
}

int64_t shape_flatten(const Shape *shape, const Index *index) {
    if (index->rank != shape->rank || shape_count(shape) == 0)
        return -1;
    int64_t flat = 0;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        if (index->dims[axis] < 0 || index->dims[axis] >= shape->dims[axis])
            return -1;
        flat = flat * shape->dims[axis] + index->dims[axis];
    }
    return flat;
}
