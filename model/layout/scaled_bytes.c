// One FP8 or I8 code a byte in .weight, with .weight_scale: ModelOpt, compressed-tensors, Quark
// and others all write this. The scale's shape says what shares it.
#include "model/layout/layouts.h"

static bool is_declared_fp8(const Draft *draft) {
    return is_any(draft->settings->method,
                  WORDS("fp8", "fbgemm_fp8", "modelopt", "compressed-tensors", "quark"));
}

static bool is_input_major(const Draft *draft, const Tensor *scale) {
    const bool by_rows = scale->shape.rank == 3 && axis_from_end(scale, 2) > 1 &&
                         axis_from_end(scale, 2) == axis_from_end(draft->codes, 2);
    return modelopt_is_input_major(draft) && !by_rows;
}

bool layout_scaled_bytes(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Tensor *scale = draft_find(draft, "weight_scale");
    scale = scale ? scale : draft_find(draft, "qscale_weight"); // in Mistral's own releases
    const bool integers = codes->element == ELEMENT_INT && codes->bits == 8;
    if (!scale || !(is_fp8(codes) || (integers && is_wide_float(scale))))
        return false;
    const char *method = draft->settings->method;
    if (is_any(method, WORDS("compressed-tensors", "quark")))
        draft->weight.layout = same_text(method, "quark") ? "quark" : "compressed-tensors";
    const int64_t *dims = codes->shape.dims;
    const bool transposed = is_input_major(draft, scale);
    draft_codes(draft, transposed ? (Shape){3, {dims[0], dims[2], dims[1]}} : codes->shape,
                transposed, plane_of(codes, (Block){1, 1}));
    if (integers)
        draft->weight.format = integer_format(compressed_bits(draft, 8));
    if (draft_fits_mx(draft, scale))
        draft_mx_scales(draft, scale);
    else
        compressed_scales(draft, scale);
    return true;
}

// FBGEMM keeps Llama 4's experts as [E, K, N], with a scale for each output whatever its shape.
bool layout_fbgemm_experts(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Tensor *scale = draft_find(draft, "scale");
    if (!scale || !is_fp8(codes) || !same_text(draft->settings->method, "fbgemm_fp8") ||
        !modelopt_is_input_major(draft))
        return false;
    draft_codes(draft, matrix_shape(codes, axis_from_end(codes, 1), axis_from_end(codes, 2)), true,
                plane_of(codes, (Block){1, 1}));
    draft_plane(draft, PLANE_SCALES, scale, plane_of(scale, WHOLE_COLUMN));
    return true;
}

// Codes with no scale at all are plain numbers only if nothing says that they should have one.
bool layout_unscaled(Draft *draft) {
    const Tensor *codes = draft->codes;
    const bool packed = is_bytes(codes) || is_words(codes);
    if (codes->shape.rank < 2 || !(packed || is_fp8(codes)) || codes->shard->gguf)
        return false;
    bool promised = false;
    for (int64_t i = 0; i < draft->part_count; i++) {
        const ModulePart *other = &draft->parts[i];
        if (other->tensor && other->tensor != codes && !same_text(other->part, "bias") &&
            !part_is_passive(other->part) && !same_text(other->part, "comfy_quant"))
            return false;
        promised |= !other->tensor && part_enters_weight(other->part);
    }
    const bool declared = packed ? draft->settings->scaled || *draft->settings->method
                                 : is_declared_fp8(draft) && !strstr(draft->module, "embed");
    if (!declared && !promised && !(draft->unlisted && draft->settings->scaled))
        return false;
    draft->weight.format = packed ? nullptr : "fp8";
    draft_need(draft, "scale");
    return true;
}
