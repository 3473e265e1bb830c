#include "model/analysis/slice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "quant/basics.h"

Slice slice_whole(const Shape *shape) {
    Slice slice = {.rank = shape->rank};
    for (int32_t axis = 0; axis < shape->rank; axis++)
        slice.axes[axis] = (SliceAxis){.count = shape->dims[axis], .step = 1};
    return slice;
}

// Reads a number if one is there, and moves past it and the spaces around it.
static bool take_number(const char **text, int64_t *number) {
    char *end = nullptr;
    const int64_t read = strtoll(*text, &end, 10);
    const bool found = end != *text;
    if (found)
        *number = read;
    *text = end + strspn(end, " ");
    return found;
}

static bool take(const char **text, char wanted) {
    const bool found = **text == wanted;
    *text += found;
    return found;
}

static int64_t clamped(int64_t index, int64_t extent) {
    return index < 0 ? max_i64(index + extent, 0) : min_i64(index, extent);
}

static bool take_axis(const char **text, SliceAxis *axis, Error *error) {
    const int64_t extent = axis->count;
    int64_t start = 0;
    int64_t stop = extent;
    int64_t step = 1;
    const bool has_start = take_number(text, &start);
    if (!take(text, ':')) {
        if (!has_start)
            return error_set(error, "each axis takes an index, or start:stop:step");
        *axis = (SliceAxis){clamped(start, extent), 1, 1, true};
        return (start >= -extent && start < extent) ||
               error_set(error, "%" PRId64 " is outside an axis of %" PRId64, start, extent);
    }
    take_number(text, &stop);
    if (take(text, ':'))
        take_number(text, &step);
    if (step < 1)
        return error_set(error, "a step must be positive");
    start = clamped(start, extent);
    stop = clamped(stop, extent);
    const int64_t count = stop > start ? 1 + (stop - start - 1) / step : 0;
    *axis = (SliceAxis){start, count, count > 1 ? step : 1, false};
    return count > 0 || extent == 0 ||
           error_set(error, "it takes nothing from an axis of %" PRId64, extent);
}

bool slice_parse(Slice *slice, int32_t first_axis, const char *text, Error *error) {
    const bool bracketed = take(&text, '[');
    int32_t axis = first_axis;
    do {
        if (axis == slice->rank)
            return error_set(error, "it has too many axes");
        if (!take_axis(&text, &slice->axes[axis++], error))
            return false;
    } while (take(&text, ','));
    return strcmp(text, bracketed ? "]" : "") == 0 ||
           error_set(error, "each axis takes an index, or start:stop:step");
}

Shape slice_shape(const Slice *slice) {
    Shape shape = {};
    for (int32_t axis = 0; axis < slice->rank; axis++)
        if (!slice->axes[axis].dropped)
            shape.dims[shape.rank++] = slice->axes[axis].count;
    return shape;
}
