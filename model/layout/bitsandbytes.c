// bitsandbytes. Its 4-bit codes index a stored table, high nibble first, and its blocks run over
// the flattened tensor. The shape and the block sizes are JSON in a tensor.
#include "model/layout/layouts.h"

static void add_flat(Draft *draft, PlaneRole role, const Tensor *tensor, int64_t block,
                     Element bytes_hold) {
    Plane plane = plane_of_bytes(tensor, (Block){1, block}, bytes_hold);
    plane.flat = true;
    draft_plane(draft, role, tensor, plane);
}

static void add_table(Draft *draft, PlaneRole role, const char *part) {
    draft_plane(draft, role, draft_need(draft, part), plane_of(nullptr, (Block){1, 1}));
}

static void add_planes(Draft *draft, const Tensor *described, const cJSON *state) {
    const int64_t block = json_integer(json_member(state, "blocksize"), 0);
    const Tensor *absmax = draft_need(draft, "weight.absmax");
    const bool nested = is_bytes(absmax);
    const int64_t outer = nested ? json_integer(json_member(state, "nested_blocksize"), 0) : 1;
    const cJSON *offset = json_member(state, "nested_offset");
    Shape shape;
    if (!json_shape(json_member(state, "shape"), &shape) || block < 1 || block > INT32_MAX ||
        outer < 1 || outer > INT16_MAX || (nested && !cJSON_IsNumber(offset))) {
        draft_mismatch(draft, described, "and lacks a usable shape, block size or offset");
        return;
    }
    // Experts can be read one by one only if no block spans two.
    draft->unstacked =
        shape.rank == 3 &&
        shape_count(&(Shape){2, {shape.dims[1], shape.dims[2]}}) % (block * outer) != 0;
    draft_codes(
        draft, shape, false,
        (Plane){.element = ELEMENT_TABLE, .bits = 4, .order = ORDER_HIGH_FIRST, .flat = true});
    add_table(draft, PLANE_CODE_TABLE, "weight.quant_map");
    add_flat(draft, PLANE_SCALES, absmax, block, ELEMENT_TABLE);
    if (!nested)
        return;
    add_table(draft, PLANE_SCALE_TABLE, "weight.nested_quant_map");
    add_flat(draft, PLANE_OUTER_SCALES, draft_need(draft, "weight.nested_absmax"), block * outer,
             ELEMENT_UINT);
    draft->scheme.scale_offset = (float)offset->valuedouble;
}

// The codes may be labelled as any dtype, for the sake of sharded training.
bool layout_bitsandbytes_4bit(Draft *draft) {
    const Tensor *fp4 = draft_find(draft, "weight.quant_state.bitsandbytes__fp4");
    const char *nf4 = "weight.quant_state.bitsandbytes__nf4";
    if (!fp4 && !draft_find(draft, nf4) && !draft_mentions(draft, "weight.absmax") &&
        !draft_find(draft, "weight.quant_map"))
        return false;
    const Tensor *described = fp4 ? fp4 : draft_need(draft, nf4);
    cJSON *state = described ? draft_read_json(draft, described) : nullptr;
    draft_claim(draft, described);
    draft->weight.format = fp4 ? "fp4" : described ? "nf4" : nullptr;
    if (state)
        add_planes(draft, described, state);
    cJSON_Delete(state);
    return true;
}

bool layout_bitsandbytes_int8(Draft *draft) {
    if (!is_bytes(draft->codes) ||
        !(draft_find(draft, "SCB") || draft_find(draft, "weight_format")))
        return false;
    const Tensor *tiling = draft_take(draft, "weight_format");
    const Tensor *scales = draft_need(draft, "SCB");
    int64_t format = 0;
    draft->weight.format = "int8";
    draft->scheme.gain = (float)(1.0 / 127);
    draft_packed_rows(draft, ELEMENT_INT, 8, ORDER_LOW_FIRST);
    draft_plane(draft, PLANE_SCALES, scales, plane_of(scales, WHOLE_ROW));
    if (draft_read(draft, tiling, 1, &format) && format != 0)
        draft_decline(draft, "its codes are in an obsolete tiling of bitsandbytes");
    return true;
}
