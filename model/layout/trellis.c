// EXL3 and Escha: I16 [in/16, out/16, 16K] tiles, with signed factors for each input and output.
#include "quant/trellis.h"

#include "model/layout/layouts.h"

enum { ESCHA_CODEBOOK = 3, ESCHA_STACK_IN = 5, ESCHA_STACK_OUT, ESCHA_STACK_FIELDS = 9 };

// `in` and `out` crop the padding, if they are sizes that it could have come from.
static void add_tiles(Draft *draft, Codebook codebook, int64_t in, int64_t out) {
    const Tensor *codes = draft->codes;
    const int32_t rank = codes->shape.rank;
    const int64_t ring_bits = 16 * axis_from_end(codes, 1);
    const int64_t stored_in = TRELLIS_TILE * axis_from_end(codes, 3);
    const int64_t stored_out = TRELLIS_TILE * axis_from_end(codes, 2);
    draft->weight.format = "trellis";
    if (rank < 3 || rank > 4 || codes->bits != 16 || !trellis_rate_exists(ring_bits) ||
        stored_in % TRELLIS_BLOCK != 0 || stored_out % TRELLIS_BLOCK != 0) {
        draft_mismatch(draft, codes, "which is not whole 128 x 128 blocks of trellis tiles");
        return;
    }
    Shape shape = {rank - 1, {codes->shape.dims[0]}};
    shape.dims[rank - 3] = stored_out;
    shape.dims[rank - 2] = stored_in;
    const Scheme tiles = trellis_scheme(codebook, (int32_t)ring_bits, stored_in, stored_out);
    draft_codes(draft, shape, true, tiles.planes[PLANE_CODES]);
    draft->scheme.kind = tiles.kind;
    draft->scheme.variant = tiles.variant;
    if (out > stored_out - TRELLIS_BLOCK && out < stored_out && out > 0)
        shape.dims[rank - 3] = out;
    if (in > stored_in - TRELLIS_BLOCK && in < stored_in && in > 0)
        shape.dims[rank - 2] = in;
    draft->cropped = shape;
}

// Integer factors are the old form: a sign in each bit.
static void add_factors(Draft *draft, PlaneRole role, const Tensor *factors) {
    const bool by_row = role == PLANE_ROW_FACTORS || role == PLANE_ROW_GAINS;
    Plane plane = plane_of(factors, by_row ? WHOLE_ROW : WHOLE_COLUMN);
    plane.transposed = by_row;
    if (factors && is_integer(factors)) {
        plane.element = ELEMENT_SIGN;
        plane.bits = 1;
    }
    draft_plane(draft, role, factors, plane);
}

static const Tensor *factors_or_signs(Draft *draft, const char *factors, const char *signs) {
    const Tensor *old = draft_take(draft, signs);
    return old && !draft_find(draft, factors) ? old : draft_need(draft, factors);
}

// EXL3 does not record what it padded, but the model's config may know.
bool layout_exl3(Draft *draft) {
    if (!is_integer(draft->codes) || draft->codes->shape.rank < 3)
        return false;
    const Tensor *mcg = draft_take(draft, "mcg");
    const Tensor *mul1 = draft_take(draft, "mul1");
    const LayerSize size = settings_layer_size(draft->settings, draft->module);
    add_tiles(draft, mcg ? CODEBOOK_MCG : mul1 ? CODEBOOK_MUL1 : CODEBOOK_3INST, size.in, size.out);
    add_factors(draft, PLANE_ROW_FACTORS, factors_or_signs(draft, "suh", "su"));
    add_factors(draft, PLANE_COL_FACTORS, factors_or_signs(draft, "svh", "sv"));
    return true;
}

bool layout_escha(Draft *draft) {
    const Tensor *config = draft_take(draft, "escha_config");
    int64_t fields[ESCHA_STACK_FIELDS] = {[ESCHA_CODEBOOK] = CODEBOOK_MCG};
    const bool stack = config && shape_count(&config->shape) >= ESCHA_STACK_FIELDS;
    draft_read(draft, config, stack ? ESCHA_STACK_FIELDS : ESCHA_STACK_OUT, fields);
    const int64_t codebook = fields[ESCHA_CODEBOOK];
    if (codebook < 0 || codebook >= CODEBOOK_COUNT)
        draft_decline(draft, "its trellis codebook, number %lld, is not known",
                      (long long)codebook);
    add_tiles(draft, draft->weight.problem ? CODEBOOK_MCG : (Codebook)codebook,
              fields[ESCHA_STACK_IN - !stack], fields[ESCHA_STACK_OUT - !stack]);
    add_factors(draft, PLANE_ROW_FACTORS, draft_need(draft, "escha_rin"));
    add_factors(draft, PLANE_COL_FACTORS, draft_need(draft, "escha_rout"));
    add_factors(draft, PLANE_ROW_GAINS, draft_find(draft, "escha_s_in"));
    add_factors(draft, PLANE_COL_GAINS, draft_find(draft, "escha_s_out"));
    return true;
}

// The matrices that Escha leaves uncoded.
bool layout_escha_int8(Draft *draft) {
    if (!is_bytes(draft->codes))
        return false;
    draft->weight.format = "int8";
    draft_packed_rows(draft, ELEMENT_INT, 8, ORDER_LOW_FIRST);
    draft_implied_plane(draft, PLANE_SCALES, draft_need(draft, "weight_scale"));
    return true;
}
