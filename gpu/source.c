#include "gpu/source.h"

constexpr int32_t SHIFT_OF_WHOLE = 30;

static bool lies_in_rows(const Plane *plane) {
    return !plane->down_word && !plane->transposed && !plane->flat && !plane->grouped;
}

// The power of two that a block extent is, or -1. A block that covers the axis is as good as any.
static int32_t extent_shift(int64_t extent, int64_t axis) {
    if (extent >= axis)
        return SHIFT_OF_WHOLE;
    const int32_t shift = __builtin_ctzll((uint64_t)extent);
    return extent >> shift == 1 && shift < SHIFT_OF_WHOLE ? shift : -1;
}

static bool scales_are_direct(const Scheme *scheme) {
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    if (!plane_exists(scales))
        return true;
    return lies_in_rows(scales) && scales->order == ORDER_LOW_FIRST &&
           scales->element != ELEMENT_TABLE &&
           (scales->bits == 8 || scales->bits == 16 || scales->bits == 32) &&
           extent_shift(scales->block_rows, scheme->rows) >= 0 &&
           extent_shift(scales->block_cols, scheme->cols) >= __builtin_ctz(CELL);
}

static Form float_form(Element element) {
    switch (element) {
    case ELEMENT_F32: return FORM_F32;
    case ELEMENT_BF16: return FORM_BF16;
    case ELEMENT_F16: return FORM_F16;
    default: return FORM_NONE;
    }
}

static Form stored_form(const Scheme *scheme) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    if (scheme->kind != SCHEME_SCALED || scheme->facet != FACET_VALUES || scheme->transposed ||
        !lies_in_rows(codes))
        return FORM_NONE;
    if (codes->bits > 8)
        return scheme_is_plain(scheme) ? float_form(codes->element) : FORM_NONE;
    const bool is_one_product = !scheme_has(scheme, PLANE_ZEROS) &&
                                !scheme_has(scheme, PLANE_OUTER_SCALES) && !scheme->scale_divides &&
                                scheme->gain == 0 && !scheme->rotation;
    if (!is_one_product || !scales_are_direct(scheme))
        return FORM_NONE;
    if (codes->bits == 8 && codes->order == ORDER_LOW_FIRST)
        return FORM_BYTES;
    const bool in_order = codes->order == ORDER_LOW_FIRST || codes->order == ORDER_HIGH_FIRST;
    return codes->bits == 4 && in_order ? FORM_NIBBLES : FORM_NONE;
}

bool source_is_direct(const Scheme *scheme, int64_t width) {
    return width == scheme->cols && width % CELL == 0 && stored_form(scheme) != FORM_NONE;
}

static Fields fields_of(const Slab *slab, PlaneRole role, const uint8_t *on_card) {
    if (!scheme_has(&slab->scheme, role))
        return (Fields){};
    const Plane *plane = &slab->scheme.planes[role];
    const SlabPlane *held = &slab->planes[role];
    return (Fields){on_card + held->start, held->window.bytes, plane->element, plane->bits};
}

Source source_direct(const Slab *slab, const uint8_t *on_card, int64_t skipped) {
    const Scheme *scheme = &slab->scheme;
    Source source = {
        .form = stored_form(scheme),
        .codes = fields_of(slab, PLANE_CODES, on_card),
        .scales = fields_of(slab, PLANE_SCALES, on_card),
        .code_table = (const float *)fields_of(slab, PLANE_CODE_TABLE, on_card).bytes,
        .code_bias = scheme->code_bias,
        .global = slab_global(slab),
        .global_divides = scheme->global_divides,
        .high_first = scheme->planes[PLANE_CODES].order == ORDER_HIGH_FIRST,
    };
    source.codes.bytes += skipped * source.codes.pitch;
    if (!source.scales.bytes)
        return source;
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    source.row_shift = extent_shift(scales->block_rows, scheme->rows);
    source.cell_shift = extent_shift(scales->block_cols, scheme->cols) - __builtin_ctz(CELL);
    if (source.row_shift != SHIFT_OF_WHOLE)
        source.row_phase = (int32_t)(slab->rect.row % scales->block_rows + skipped);
    return source;
}

Source source_expanded(const float *values, int64_t pitch) {
    return (Source){
        .form = FORM_F32,
        .codes = {(const uint8_t *)values, pitch * (int64_t)sizeof(float), ELEMENT_F32, 32},
    };
}
