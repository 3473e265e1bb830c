#include "quant/slab.h"

// Trellis blocks and rotated runs decode only as wholes.
static Rect decodable_cover(const Scheme *scheme, Rect stored) {
    if (scheme->kind == SCHEME_TRELLIS) {
        stored.rows = round_up(stored.rows, 128);
        stored.cols = round_up(stored.cols, 128);
    } else if (scheme->rotation) {
        stored.cols = round_up(stored.cols, scheme->rotation);
    }
    return stored;
}

void slab_plan(Slab *slab, const Scheme *scheme, Rect rect) {
    slab->scheme = *scheme;
    slab->rect = rect;
    slab->origin = (Position){rect.row, rect.col};
    slab->bytes = NULL;
    slab->size = 0;
    const Rect stored = decodable_cover(scheme, slab_stored_rect(slab));
    for (int32_t role = 0; role < PLANE_COUNT; role++) {
        SlabPlane *held = &slab->planes[role];
        *held = (SlabPlane){.start = slab->size};
        if (!scheme_has(scheme, (PlaneRole)role))
            continue;
        held->window = scheme_window(scheme, (PlaneRole)role, stored);
        slab->size +=
            round_up(held->window.lines * held->window.bytes + SLAB_SLACK, SLAB_ALIGNMENT);
    }
}
