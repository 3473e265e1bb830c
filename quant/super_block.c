// The reference decoder, and the trace of one value.
#include "quant/super_block_octet.h"

void super_block_decode(const Slab *slab, Rect stored, float *out, int64_t stride) {
    const float global = super_block_global(slab, (GgmlType)slab->scheme.variant);
    for (int64_t row = 0; row < stored.rows; row++) {
        for (int64_t col = 0; col < round_up(stored.cols, 32); col += OCTET) {
            const Octet octet =
                slab_octet(slab, (Position){stored.row + row, stored.col + col}, global);
            for (int32_t k = 0; k < OCTET; k++)
                out[row * stride + col + k] = octet_facet(&octet, k, slab->scheme.facet);
        }
    }
}

static FieldTrace traced(BlockField field, int64_t block_byte) {
    if (field.element == ELEMENT_NONE)
        return (FieldTrace){};
    return (FieldTrace){.element = field.element,
                        .bits = field.bits,
                        .code = field.code,
                        .value = field.value,
                        .home = PLANE_CODES,
                        .byte = block_byte + field.at / 8,
                        .shift = field.at % 8};
}

static BlockField code_field(const SuperBlockType *type, const Octet *octet, int32_t k) {
    Element element = type->code_bits == 8 ? ELEMENT_INT : ELEMENT_UINT;
    if (octet->levels.table)
        element = type->id == GGML_MXFP4 || type->id == GGML_NVFP4 ? ELEMENT_E2M1 : ELEMENT_TABLE;
    return field_make(element, octet->codes.at, type->code_bits, octet_code(octet, k),
                      octet_level(octet, k) * octet->levels.unit);
}

void super_block_trace(const Slab *slab, Position stored, ValueTrace *trace) {
    const SuperBlockType *type = super_block_type(slab->scheme.variant);
    const Octet octet = slab_octet(slab, stored, super_block_global(slab, type->id));
    const int32_t k = (int32_t)(stored.col % OCTET);
    const int64_t block = stored.row * slab->scheme.planes[PLANE_CODES].pitch +
                          stored.col / type->length * type->bytes;
    *trace = (ValueTrace){
        .fields = {[PLANE_CODES] = traced(code_field(type, &octet, k), block),
                   [PLANE_SCALES] = traced(octet.scale, block),
                   [PLANE_ZEROS] = traced(octet.minimum, block)},
        .zero = octet.minimum.value,
        .scale = octet_scale(&octet),
        .value = octet_value(&octet, k),
    };
    trace->fields[octet.scale.element ? PLANE_OUTER_SCALES : PLANE_SCALES] = traced(octet.d, block);
    if (scheme_has(&slab->scheme, PLANE_GLOBAL))
        slab_trace_field(slab, PLANE_GLOBAL, stored, trace);
}
