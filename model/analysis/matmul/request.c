// Whether the parts of a request fit together.
#include <inttypes.h>

#include "model/analysis/matmul.h"
#include "quant/kernels.h"

static int64_t last_extent(const Shape *shape) {
    return shape->rank ? shape->dims[shape->rank - 1] : 1;
}

static bool is_one_matrix(const Weight *weight, int64_t expert, Error *error) {
    if (weight->matrices > 1 && (expert < 0 || expert >= weight->matrices))
        return error_set(error, "%s is a stack of %" PRId64 " experts; choose one with --expert",
                         weight->name, weight->matrices);
    if (weight->shape.rank != 2 && !weight_is_stack(weight))
        return error_set(error, "%s is no matrix: it has %d axes", weight->name,
                         weight->shape.rank);
    return weight_values(weight) > 0 || error_set(error, "%s is empty", weight->name);
}

static bool output_fits(const MatmulRequest *request, int64_t rows, Error *error) {
    const int64_t width = request->weight->rows;
    if (width > (request->keep_output ? ARRAY_VALUE_LIMIT : INT64_MAX) / rows)
        return error_set(error, "the output would pass the limit of %d values; give fewer rows",
                         ARRAY_VALUE_LIMIT);
    const Shape *against = request->against ? &request->against->shape : nullptr;
    return !against || (last_extent(against) == width && shape_count(against) == rows * width) ||
           error_set(error,
                     "the product has %" PRId64 " rows of %" PRId64 ", but the output to compare "
                     "has %" PRId64 " values in rows of %" PRId64,
                     rows, width, shape_count(against), last_extent(against));
}

bool matmul_shape(const MatmulRequest *request, Shape *shape, Error *error) {
    const Weight *weight = request->weight;
    if (!is_one_matrix(weight, request->expert, error))
        return false;
    *shape = request->input->shape;
    if (last_extent(shape) != weight->cols || shape->rank == 0)
        return error_set(error,
                         "the input's last axis has %" PRId64 " values, but %s takes %" PRId64,
                         last_extent(shape), weight->name, weight->cols);
    const int64_t rows = shape_count(shape) / weight->cols;
    if (rows == 0)
        return error_set(error, "the input has no rows");
    if (rows * round_up(weight->cols, RUN_UNIT) > ARRAY_VALUE_LIMIT)
        return error_set(error, "padded to blocks, the input would pass the limit of %d values",
                         ARRAY_VALUE_LIMIT);
    if (request->input_scale != INPUT_SCALE_USUAL &&
        !(request->activations && target_needs_range(request->activations)))
        return error_set(error, "an input scale needs activations with a global scale: "
                                "nvfp4, nvfp4:four-over-six or fp8");
    shape->dims[shape->rank - 1] = weight->rows;
    return output_fits(request, rows, error);
}
