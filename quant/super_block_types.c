#include "quant/super_block_octet.h"

#define ROW(id, name, ...) [id] = {id, #name, __VA_ARGS__},
static const SuperBlockType TYPES[GGML_ID_LIMIT] = {SUPER_BLOCK_TYPES(ROW)};

const SuperBlockType *super_block_type(int64_t id) {
    return id >= 0 && id < GGML_ID_LIMIT && TYPES[id].name ? &TYPES[id] : nullptr;
}

Scheme super_block_scheme(const SuperBlockType *type, int64_t rows, int64_t cols) {
    Scheme scheme = {
        .rows = rows, .cols = cols, .kind = SCHEME_SUPER_BLOCK, .variant = (int32_t)type->id};
    scheme_add_plane(
        &scheme, PLANE_CODES,
        (Plane){.block_cols = type->length, .element = ELEMENT_OPAQUE, .bits = 8 * type->bytes});
    return scheme;
}

BlockFloats super_block_floats(const SuperBlockType *type) {
    const uint8_t blank[512] = {};
    const Octet octet = super_block_octet(type->id, blank, 0);
    const int32_t count = octet.minimum.element ? 2 : 1;
    return (BlockFloats){octet.d.element, octet.d.at / 8,
                         type->id == GGML_NVFP4 ? type->length / type->run : count};
}
