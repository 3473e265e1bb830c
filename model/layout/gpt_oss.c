// gpt-oss: X_blocks U8 [E, N, K/32, 16] with X_scales U8 [E, N, K/32]; or X.blocks and X.scales.
#include "model/layout/layouts.h"

bool layout_gpt_oss(Draft *draft) {
    const Tensor *blocks = draft->codes;
    if (!is_bytes(blocks) || blocks->shape.rank < 2 || axis_from_end(blocks, 1) != 16)
        return false;
    Shape shape = blocks->shape;
    shape.dims[--shape.rank] = 0;
    shape.dims[shape.rank - 1] *= 32;
    draft->weight.name = draft->module;
    draft->weight.format = "mxfp4";
    draft_codes(
        draft, shape, false,
        (Plane){.element = ELEMENT_E2M1, .bits = 4, .pitch = shape.dims[shape.rank - 1] / 2});
    draft_mx_scales(draft, draft_need(draft, "scales"));
    return true;
}
