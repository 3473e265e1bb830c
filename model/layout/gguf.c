// GGUF's block types, and any other dtype that is opaque to us. The container knows the shape.
#include "model/layout/layouts.h"
#include "quant/super_block.h"

// Diffusion models are reshaped into whole blocks, and record what they were.
static Shape true_shape(Draft *draft, int64_t block_length) {
    const Tensor *codes = draft->codes;
    char *key = memory_printf("comfy.gguf.orig_shape.%s", codes->name);
    Shape shape;
    const bool stated =
        json_shape(settings_member(draft->settings, codes->shard->metadata, key), &shape);
    free(key);
    return stated && shape.rank > 0 && shape_size(&shape) == shape_size(&codes->shape) &&
                   shape_count(&shape) == shape_count(&codes->shape) &&
                   shape.dims[shape.rank - 1] % block_length == 0
               ? shape
               : codes->shape;
}

bool layout_gguf_fp8(Draft *draft) {
    const Tensor *scale = draft_find(draft, "scale");
    if (!draft->codes->shard->gguf || !is_fp8(draft->codes) || !scale)
        return false;
    draft_packed_rows(draft, draft->codes->element, 8, ORDER_LOW_FIRST);
    draft_implied_plane(draft, PLANE_SCALES, scale);
    return true;
}

// Plain numbers may have been reshaped too.
bool layout_gguf_reshaped(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Shape shape = codes->shard->gguf ? true_shape(draft, 1) : codes->shape;
    if (shape_equal(&shape, &codes->shape))
        return false;
    Tensor reshaped = *codes;
    reshaped.shape = shape;
    draft->weight = weight_of_tensor(&reshaped, &draft->scheme, &draft->checkpoint->arena);
    draft->weight.parts[PLANE_CODES] = codes;
    draft->weight.tensor_count = 1;
    return true;
}

bool layout_gguf(Draft *draft) {
    const Tensor *codes = draft->codes;
    const SuperBlockType *type = super_block_type(codes->block_type);
    if (codes->element != ELEMENT_OPAQUE)
        return false;
    if (!type) {
        draft->weight.layout = codes->shard->gguf ? "gguf" : "unknown";
        return draft_decline(draft, "its type, %s, is not known; it has %.3g bits a value",
                             codes->dtype, 8.0 * (double)codes->bytes / shape_size(&codes->shape));
    }
    const Scheme blocks = super_block_scheme(type, 1, type->length);
    Plane plane = blocks.planes[PLANE_CODES];
    plane.pitch = 0;
    draft->weight.format = type->name;
    draft->scheme.kind = blocks.kind;
    draft->scheme.variant = blocks.variant;
    draft_codes(draft, true_shape(draft, type->length), false, plane);
    if (type->id == GGML_NVFP4)
        draft_global(draft, draft_find(draft, "scale"));
    return true;
}
