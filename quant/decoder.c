#include "quant/decoder.h"

Decoder decoder_for(const Slab *slab) {
    Decoder decoder = {
        .slab = slab, .global = slab_global(slab), .rows_run_on = slab_rows_run_on(slab)};
    for (int32_t role = 0; role < COUNT_OF(decoder.small_values); role++) {
        const Plane *plane = &slab->scheme.planes[role];
        if (!plane_exists(plane) || plane->bits > 4)
            continue;
        // Narrower codes repeat, so that a lookup may ignore the bits above them.
        for (uint32_t index = 0; index < 16; index++) {
            const uint32_t code = index & ((1U << plane->bits) - 1);
            const bool raw = role == PLANE_CODES && slab->scheme.facet == FACET_CODES;
            decoder.small_values[role][index] =
                raw ? (float)code : slab_code_value(slab, (PlaneRole)role, code);
        }
    }
    return decoder;
}
