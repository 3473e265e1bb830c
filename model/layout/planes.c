// A draft's geometry: its shape, its planes, and whether the tensors fit them.
#include <inttypes.h>

#include "model/layout/draft.h"

constexpr int32_t USUAL_BLOCK = 128;

// The bits in a line of the tensor, looking past axes of 1 as in [R, 1, C, 1].
static int64_t line_bits(const Tensor *tensor) {
    int32_t axis = 1;
    while (axis < tensor->shape.rank && axis_from_end(tensor, axis) == 1)
        axis++;
    return axis_from_end(tensor, axis) * tensor->bits;
}

void draft_codes(Draft *draft, Shape shape, bool transposed, Plane codes) {
    Weight *weight = &draft->weight;
    const Tensor *tensor = draft->codes;
    const bool fits = shape_size(&shape) <= 8.0 * (double)tensor->bytes || tensor->lost;
    if (shape_size(&shape) > 32.0 * (double)TENSOR_VALUE_LIMIT ||
        (!fits && shape_count(&shape) != 0)) {
        draft_mismatch(draft, tensor, "too small for the shape that is declared for it");
        return;
    }
    weight_set_shape(weight, shape, !draft->unstacked && !strstr(draft->module, "conv"));
    if (weight->matrices > EXPERT_LIMIT) {
        weight_set_shape(weight, shape, false);
        draft_decline(draft, "it is a stack of more than the limit of 65,536 matrices");
        return;
    }
    draft->scheme.transposed = transposed;
    draft->scheme.rows = transposed ? weight->cols : weight->rows;
    draft->scheme.cols = transposed ? weight->rows : weight->cols;
    if (!codes.pitch && !codes.flat && codes.element != ELEMENT_OPAQUE)
        codes.pitch = axis_from_end(tensor, 1) * tensor->bits / 8;
    draft_plane(draft, PLANE_CODES, tensor, codes);
}

void draft_packed_rows(Draft *draft, Element element, int32_t bits, FieldOrder order) {
    Shape shape = draft->codes->shape;
    const int64_t row_bits = axis_from_end(draft->codes, 1) * draft->codes->bits;
    if (shape.rank == 0 || row_bits % bits != 0 || row_bits % 8 != 0) {
        draft_mismatch(draft, draft->codes, "which is no whole number of %d-bit codes a row", bits);
        return;
    }
    shape.dims[shape.rank - 1] = row_bits / bits;
    draft_codes(draft, shape, false, (Plane){.element = element, .bits = bits, .order = order});
}

Plane plane_of(const Tensor *tensor, Block block) {
    return (Plane){.element = tensor ? tensor->element : ELEMENT_F32,
                   .bits = tensor ? tensor->bits : 32,
                   .block_rows = block.rows,
                   .block_cols = block.cols};
}

Plane plane_of_bytes(const Tensor *tensor, Block block, Element bytes_hold) {
    Plane plane = plane_of(tensor, block);
    if (is_bytes(tensor))
        plane.element = bytes_hold;
    return plane;
}

// Adds the plane to `scheme`, and says whether the tensor has exactly its size and its lines.
static bool add_exactly(Scheme *scheme, int64_t matrices, PlaneRole role, const Tensor *tensor,
                        Plane plane) {
    scheme_add_plane(scheme, role, plane);
    Plane *added = &scheme->planes[role];
    if (scheme->rows == 0 || scheme->cols == 0)
        return true;
    const bool shareable = added->matrix_bytes * 8 == plane.bits || role == PLANE_CODE_TABLE ||
                           role == PLANE_SCALE_TABLE;
    if (shareable && tensor->bytes == added->matrix_bytes && matrices > 1) {
        added->matrix_bytes = 0;
        return true;
    }
    const bool grid = role != PLANE_CODES && plane.order != ORDER_SWIZZLED &&
                      added->matrix_bytes > added->pitch && added->pitch * 8 > tensor->bits;
    return tensor->bytes % matrices == 0 && tensor->bytes / matrices == added->matrix_bytes &&
           scheme_plane_fits(scheme, role, matrices, tensor->bytes) &&
           (!grid || line_bits(tensor) == added->pitch * 8);
}

bool draft_fits(const Draft *draft, const Tensor *tensor, Plane plane) {
    Scheme trial = {.rows = draft->scheme.rows, .cols = draft->scheme.cols};
    return tensor && !draft->weight.problem &&
           add_exactly(&trial, draft->weight.matrices, PLANE_SCALES, tensor, plane);
}

static bool is_usable_type(const Tensor *tensor, PlaneRole role, const Plane *plane) {
    const bool factor = role != PLANE_CODES && role != PLANE_ZEROS && role != PLANE_GROUPS;
    const bool integer = plane->element == ELEMENT_INT || plane->element == ELEMENT_UINT;
    if (role == PLANE_GROUPS)
        return integer;
    return role == PLANE_CODES || (tensor->element != ELEMENT_OPAQUE && !(factor && integer) &&
                                   !(plane->element == ELEMENT_F32 && plane->bits != 32));
}

void draft_plane(Draft *draft, PlaneRole role, const Tensor *tensor, Plane plane) {
    draft_claim(draft, tensor);
    if (!tensor || draft->weight.problem)
        return;
    Scheme *scheme = &draft->scheme;
    draft->weight.parts[role] = tensor;
    if (!is_usable_type(tensor, role, &plane)) {
        draft_decline(draft, "%.100s is %s, which is not known in that role",
                      after_last(tensor->name, '.'), tensor->dtype);
    } else if (role == PLANE_GROUPS && draft->weight.cols > GROUP_MAP_LIMIT) {
        draft_decline(draft, "its group map is over the limit of 1,048,576 inputs");
    } else if (!add_exactly(scheme, draft->weight.matrices, role, tensor, plane)) {
        const int64_t rows = min_i64(scheme->planes[role].block_rows, scheme->rows);
        const int64_t cols = plane.flat ? scheme->planes[role].block_cols
                                        : min_i64(scheme->planes[role].block_cols, scheme->cols);
        draft_mismatch(draft, tensor,
                       "which does not fit %" PRId64 " x %" PRId64 " values with one %d-bit field "
                       "for each %" PRId64 " x %" PRId64,
                       draft->weight.rows, draft->weight.cols, plane.bits,
                       scheme->transposed ? cols : rows, scheme->transposed ? rows : cols);
    }
}

void draft_global(Draft *draft, const Tensor *tensor) {
    draft_plane(draft, PLANE_GLOBAL, tensor, plane_of(tensor, WHOLE_MATRIX));
}

bool draft_fits_mx(const Draft *draft, const Tensor *scale) {
    return holds_exponents(scale) && draft_fits(draft, scale, plane_of(scale, MX_BLOCK));
}

void draft_mx_scales(Draft *draft, const Tensor *scale) {
    draft_plane(draft, PLANE_SCALES, scale, plane_of_bytes(scale, MX_BLOCK, ELEMENT_E8M0));
}

void draft_implied_plane(Draft *draft, PlaneRole role, const Tensor *tensor) {
    draft_plane(draft, role, tensor, plane_of(tensor, draft_implied_block(draft, tensor)));
}

void draft_offset_groups(Draft *draft, const Tensor *scales, const Tensor *offsets, int64_t group) {
    const Tensor *tensors[] = {scales, offsets};
    for (int32_t i = 0; i < COUNT_OF(tensors); i++) {
        Plane plane = plane_of(tensors[i], (Block){1, group});
        plane.transposed = true;
        draft_plane(draft, i ? PLANE_ZEROS : PLANE_SCALES, tensors[i], plane);
    }
    draft->scheme.zero_rule = ZERO_IS_OFFSET;
}

Shape matrix_shape(const Tensor *codes, int64_t rows, int64_t cols) {
    Shape shape = codes->shape;
    shape.dims[shape.rank - 2] = rows;
    shape.dims[shape.rank - 1] = cols;
    return shape;
}

// A power of two comes first: 576 rows under 5 scales are blocks of 128, the last one short.
int64_t implied_extent(int64_t values, int64_t fields) {
    if (fields <= 1 || values < fields)
        return WHOLE_AXIS;
    const int64_t even = ceil_div(values, fields);
    int64_t power = 1;
    while (power < even)
        power *= 2;
    return ceil_div(values, power) == fields ? power : even;
}

// A group in one line may be any divisor of it, but a block's sides are powers of two. Any other
// extent comes of a wrong count of scales, which will not fit the usual one.
static int64_t believable(int64_t extent, int64_t other_extent, int64_t values) {
    const bool group = other_extent == 1 && values % extent == 0;
    return group || (extent & (extent - 1)) == 0 ? extent : USUAL_BLOCK;
}

Block draft_implied_block(const Draft *draft, const Tensor *scale) {
    const Scheme *scheme = &draft->scheme;
    const int64_t fields =
        scale ? shape_count(&scale->shape) / max_i64(draft->weight.matrices, 1) : 0;
    const int32_t rank = scale ? scale->shape.rank - weight_is_stack(&draft->weight) : 0;
    if (fields <= 1)
        return WHOLE_MATRIX;
    if (rank == 1 && scheme->transposed)
        return WHOLE_COLUMN;
    const bool unit_axes = rank == 4 && draft->weight.shape.rank < 4; // [R, 1, C, 1]
    const int64_t cols = rank == 1 ? 1 : axis_from_end(scale, unit_axes ? 2 : 1);
    const int64_t rows = fields / cols;
    if (draft->weight.shape.rank > 2 && cols == 1 && rows == draft->weight.shape.dims[0] &&
        !weight_is_stack(&draft->weight))
        return (Block){scheme->rows / rows, WHOLE_AXIS}; // a convolution's output channels
    if (rank == 1)
        return WHOLE_ROW;
    const Block block = {implied_extent(scheme->rows, rows), implied_extent(scheme->cols, cols)};
    return (Block){believable(block.rows, block.cols, scheme->rows),
                   believable(block.cols, block.rows, scheme->cols)};
}

Block draft_choose_block(const Draft *draft, const Tensor *scale, const Block *blocks,
                         int32_t count) {
    for (int32_t i = 1; i < count; i++)
        if (!draft_fits(draft, scale, plane_of(scale, blocks[0])) &&
            draft_fits(draft, scale, plane_of(scale, blocks[i])))
            return blocks[i];
    return count ? blocks[0] : draft_implied_block(draft, scale);
}
