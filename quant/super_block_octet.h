// Any GGUF block type's decoder, by its id.
#pragma once

#include "quant/super_block.h"
#include "quant/super_block_grid.h"
#include "quant/super_block_scalar.h"

// `i` counts values from the start of the block. May read 8 bytes past the block's end.
SHARED Octet super_block_octet(GgmlType type, const uint8_t *block, int32_t i) {
    switch (type) {
#define OCTET_CASE(id, name, ...)                                                                  \
    case id: return name##_octet(block, i);
        SUPER_BLOCK_TYPES(OCTET_CASE)
#undef OCTET_CASE
    default: __builtin_unreachable();
    }
}

SHARED const uint8_t *super_block_bytes(const Slab *slab, Position stored) {
    const Plane *plane = &slab->scheme.planes[PLANE_CODES];
    const BitPlace place = {stored.row, stored.col / plane->block_cols * (plane->bits / 8), 0};
    return slab_byte(slab, PLANE_CODES, place);
}

// Only NVFP4 has a global scale.
SHARED float super_block_global(const Slab *slab, GgmlType type) {
    return type == GGML_NVFP4 ? slab_global(slab) : 1.0F;
}

// The octet that holds a position. `global` is super_block_global's.
SHARED Octet slab_octet(const Slab *slab, Position stored, float global) {
    const int32_t i = (int32_t)(stored.col % slab->scheme.planes[PLANE_CODES].block_cols);
    return with_global(
        super_block_octet((GgmlType)slab->scheme.variant, super_block_bytes(slab, stored), i),
        global);
}

// What decoding yields for value k of the eight.
SHARED float octet_facet(const Octet *octet, int32_t k, Facet facet) {
    if (facet == FACET_CODES)
        return (float)octet_code(octet, k);
    return facet == FACET_SCALES ? octet_scale(octet) : octet_value(octet, k);
}
