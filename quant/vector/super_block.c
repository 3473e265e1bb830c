#include "quant/vector/super_block.h"

#include "quant/super_block_octet.h"
#include "quant/vector/super_block_unpack.h"

static void store_facet(const Unpacked *unpacked, Facet facet, int64_t first, int64_t end,
                        float *out) {
    for (int64_t i = first; i < end; i += LANES)
        reals_store(out + i - first, facet == FACET_CODES
                                         ? reals_from_ints(words_from_u8(unpacked->codes + i))
                                         : reals_of(unpacked->steps[quotient(i, unpacked->group)] /
                                                    unpacked->levels.unit));
}

void KERNEL(super_block_decode)(const Slab *slab, Rect stored, float *out, int64_t stride) {
    const GgmlType type = (GgmlType)slab->scheme.variant;
    const float global = super_block_global(slab, type);
    const int64_t first = stored.col % slab->scheme.planes[PLANE_CODES].block_cols;
    const int64_t end = first + round_up(stored.cols, WIDE_GROUP);
    const uint8_t *line = super_block_bytes(slab, (Position){stored.row, stored.col});
    const int64_t pitch = slab->planes[PLANE_CODES].window.bytes;
    for (int64_t row = 0; row < stored.rows; row++, line += pitch, out += stride) {
        Unpacked unpacked;
        KERNEL(super_block_unpack)(type, line, end, global, &unpacked);
        if (slab->scheme.facet == FACET_VALUES)
            KERNEL(unpacked_values)(&unpacked, first, end, out);
        else
            store_facet(&unpacked, slab->scheme.facet, first, end, out);
    }
}
