// DeepSeek: X.weight with X.scale, which multiplies. FP4 pairs are labelled I8 or U8. Block FP8 as
// the rest of the world stores it differs only in the scale's name.
#include "model/layout/layouts.h"

// weight_block_size covers the dense layers only: an E8M0 scale for each 1 x 32 is always in order,
// and so are scales that form no grid, as for a whole tensor.
static void add_block_scales(Draft *draft, const Tensor *scale) {
    Block blocks[3];
    int32_t count = 0;
    Shape declared;
    if (strstr(scale->name, "engram.embed") && holds_exponents(scale))
        blocks[count++] = MX_BLOCK;
    if (scale->shape.rank >= 2 &&
        json_shape(settings_get(draft->settings, "weight_block_size"), &declared) &&
        declared.rank == 2 && declared.dims[0] > 0 && declared.dims[1] > 0)
        blocks[count++] = (Block){declared.dims[0], declared.dims[1]};
    if (draft_fits_mx(draft, scale))
        blocks[count++] = MX_BLOCK;
    const Block block = draft_choose_block(draft, scale, blocks, count);
    draft_plane(draft, PLANE_SCALES, scale, plane_of_bytes(scale, block, ELEMENT_E8M0));
}

bool layout_deepseek(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Tensor *scale = draft_find(draft, "scale");
    if (scale && is_fp8(codes)) {
        draft_packed_rows(draft, codes->element, 8, ORDER_LOW_FIRST);
        add_block_scales(draft, scale);
        return true;
    }
    if (!holds_exponents(scale) || !holds_fp4(codes))
        return false;
    draft->weight.format = "mxfp4";
    draft_packed_rows(draft, ELEMENT_E2M1, 4, ORDER_LOW_FIRST);
    draft_mx_scales(draft, scale);
    return true;
}

// Despite its name the scale multiplies, except where GPTQModel says that it wrote an inverse.
bool layout_block_fp8(Draft *draft) {
    const Tensor *scale = draft_find(draft, "weight_scale_inv");
    scale = scale ? scale : draft_find(draft, "scale_inv");
    if (holds_exponents(scale) && holds_fp4(draft->codes)) {
        draft_packed_rows(draft, ELEMENT_E2M1, 4, ORDER_LOW_FIRST);
        draft_mx_scales(draft, scale);
        return true;
    }
    if (!scale || !is_fp8(draft->codes))
        return false;
    draft->weight.format = holds_exponents(scale) ? nullptr : "fp8";
    draft->scheme.scale_divides = same_text(
        json_text(settings_get(draft->settings, "weight_scale_semantics"), ""), "inverse");
    draft_packed_rows(draft, draft->codes->element, 8, ORDER_LOW_FIRST);
    add_block_scales(draft, scale);
    return true;
}
