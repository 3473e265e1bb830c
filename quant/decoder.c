#include "quant/decoder.h"

static bool plane_runs_on(const Slab *slab, PlaneRole role) {
    const Plane *plane = &slab->scheme.planes[role];
    const int64_t cols = slab->scheme.cols;
    return !plane_exists(plane) ||
           (plane->block_rows == 1 && cols % plane->block_cols == 0 && !plane->transposed &&
            !plane->down_word && !plane->flat && !plane->grouped &&
            plane->order == ORDER_LOW_FIRST &&
            slab->planes[role].window.bytes * 8 == cols / plane->block_cols * plane->bits);
}

static bool rows_run_on(const Slab *slab) {
    const Scheme *scheme = &slab->scheme;
    return !scheme_has(scheme, PLANE_ZEROS) && !scheme_has(scheme, PLANE_OUTER_SCALES) &&
           !scheme->rotation && plane_runs_on(slab, PLANE_CODES) &&
           plane_runs_on(slab, PLANE_SCALES);
}

Decoder decoder_for(const Slab *slab) {
    Decoder decoder = {.slab = slab, .global = slab_global(slab), .rows_run_on = rows_run_on(slab)};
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
