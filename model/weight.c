#include "model/weight.h"

#include <ctype.h>

#include "model/container/limits.h"
#include "model/container/names.h"

void weight_set_shape(Weight *weight, Shape shape, bool stack) {
    const int64_t values = shape_count(&shape);
    weight->shape = shape;
    weight->matrices = stack && shape.rank == 3 && values ? shape.dims[0] : 1;
    weight->cols = values == 0 ? 0 : shape.rank ? shape.dims[shape.rank - 1] : 1;
    weight->rows = values ? values / weight->matrices / weight->cols : 0;
}

// Where the name does not say, size tells a stack of matrices from a convolution's kernels.
static bool looks_like_experts(const char *name, const Shape *shape) {
    if (shape->rank != 3 || shape->dims[0] > EXPERT_LIMIT || strstr(name, "conv"))
        return false;
    return contains_any(name, WORDS("expert", "_exps", "switch_mlp", "moe", "mlp1_", "mlp2_")) ||
           (shape->dims[1] >= 16 && shape->dims[2] >= 32 && !strstr(name, "emb"));
}

static const char *lower_case(const char *text, Arena *arena) {
    char *lower = arena_text(arena, text, strlen(text));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((uint8_t)*at);
    return lower;
}

Weight weight_of_tensor(const Tensor *tensor, Scheme *scheme, Arena *arena) {
    Weight weight = {.name = tensor->name,
                     .format = lower_case(tensor->dtype, arena),
                     .layout = "plain",
                     .scheme = scheme,
                     .parts[PLANE_CODES] = tensor};
    Shape shape = tensor->shape;
    Plane codes = {.element = tensor->element, .bits = tensor->bits};
    const bool complex = codes.element == ELEMENT_F32 && codes.bits == 64;
    if (codes.element == ELEMENT_OPAQUE) {
        const int64_t rows = shape.rank > 1 && shape_count(&shape)
                                 ? shape_count(&shape) / shape.dims[shape.rank - 1]
                                 : 0;
        if (rows && tensor->bytes % rows == 0)
            shape.dims[shape.rank - 1] = tensor->bytes / rows;
        else
            shape = (Shape){1, {tensor->bytes}};
        codes = (Plane){.element = ELEMENT_UINT, .bits = 8};
        weight.format = "u8";
    } else if (complex) {
        if (shape.rank < RANK_LIMIT)
            shape.dims[shape.rank++] = 1;
        shape.dims[shape.rank - 1] *= 2;
        codes.bits = 32;
    }
    weight_set_shape(&weight, shape, !complex && looks_like_experts(tensor->name, &shape));
    codes.flat = weight.cols * codes.bits % 8 != 0;
    if (codes.flat && weight.rows * weight.cols * codes.bits % 8 != 0)
        weight_set_shape(&weight, shape, false); // its matrices do not start on bytes
    *scheme = (Scheme){.rows = weight.rows, .cols = weight.cols};
    scheme_add_plane(scheme, PLANE_CODES, codes);
    if (tensor->lost)
        weight.problem = tensor_loss(tensor, arena);
    return weight;
}

const char *tensor_loss(const Tensor *tensor, Arena *arena) {
    return arena_printf(arena, "%s is unreadable, because %s %s", tensor->name, tensor->shard->name,
                        tensor->shard->shortfall ? "is truncated" : "has bad offsets");
}

const Tensor *weight_companion(const Weight *weight, const char *suffix) {
    for (int32_t i = 1; i < weight->tensor_count; i++)
        if (ends_with(weight->tensors[i]->name, suffix))
            return weight->tensors[i];
    return nullptr;
}
