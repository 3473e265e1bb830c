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
    slab->bytes = nullptr;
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

Slab slab_facet(const Slab *slab, Facet facet) {
    Slab other = *slab;
    other.scheme.facet = facet;
    return other;
}

bool slab_codes_are_dense(const Slab *slab) {
    const PlaneWindow *window = &slab->planes[PLANE_CODES].window;
    return slab->scheme.kind == SCHEME_SCALED &&
           window->lines * window->bytes * 8 ==
               slab->rect.rows * slab->rect.cols * slab->scheme.planes[PLANE_CODES].bits;
}

bool slab_is_countable(const Slab *slab) {
    const Scheme *scheme = &slab->scheme;
    const Plane *codes = &scheme->planes[PLANE_CODES];
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    return scheme_only_multiplies(scheme) && slab_codes_are_dense(slab) &&
           scheme->facet == FACET_VALUES && !scheme->transposed && !scheme->rotation &&
           !scales->flat && !scales->grouped && !scheme_has(scheme, PLANE_OUTER_SCALES) &&
           (codes->bits == 4 || codes->bits == 8) && codes->element != ELEMENT_TABLE &&
           !codes->down_word && !codes->flat && !codes->transposed &&
           codes->order <= ORDER_HIGH_FIRST;
}

bool slab_has_e2m1_cells(const Slab *slab) {
    const Plane *codes = &slab->scheme.planes[PLANE_CODES];
    const int64_t block = slab->scheme.planes[PLANE_SCALES].block_cols;
    return codes->element == ELEMENT_E2M1 && codes->order == ORDER_LOW_FIRST &&
           slab_is_countable(slab) && (block == 16 || block == 32) && slab->rect.cols % block == 0;
}

static bool plane_runs_on(const Slab *slab, PlaneRole role) {
    const Plane *plane = &slab->scheme.planes[role];
    const int64_t cols = slab->scheme.cols;
    return !plane_exists(plane) ||
           (plane->block_rows == 1 && cols % plane->block_cols == 0 && !plane->transposed &&
            !plane->down_word && !plane->flat && !plane->grouped &&
            plane->order == ORDER_LOW_FIRST &&
            slab->planes[role].window.bytes * 8 == cols / plane->block_cols * plane->bits);
}

bool slab_rows_run_on(const Slab *slab) {
    const Scheme *scheme = &slab->scheme;
    return slab_stored_rect(slab).cols == scheme->cols && !scheme_has(scheme, PLANE_ZEROS) &&
           !scheme_has(scheme, PLANE_OUTER_SCALES) && !scheme->rotation &&
           plane_runs_on(slab, PLANE_CODES) && plane_runs_on(slab, PLANE_SCALES);
}

Slab slab_flattened(const Slab *slab) {
    const Plane *codes = &slab->scheme.planes[PLANE_CODES];
    if (!scheme_is_plain(&slab->scheme) || !slab_codes_are_dense(slab) || codes->bits % 8 != 0)
        return *slab;
    const int64_t count = slab->rect.rows * slab->rect.cols;
    Scheme row = scheme_plain(codes->element, codes->bits, 1, count);
    row.facet = slab->scheme.facet;
    Slab flat;
    slab_plan(&flat, &row, (Rect){0, 0, 1, count});
    flat.bytes = slab->bytes;
    return flat;
}

const uint8_t *slab_field_bytes(const Slab *slab, PlaneRole role, Position first, int64_t count,
                                uint8_t *spare) {
    const Plane *plane = &slab->scheme.planes[role];
    if (plane->order != ORDER_SWIZZLED)
        return slab_byte(slab, role, (BitPlace){first.row, first.col, 0});
    for (int64_t i = 0; i < count;) {
        const Position field = {first.row, first.col + i};
        const uint8_t *bytes = slab_byte(slab, role, plane_locate(plane, field, 0));
        memcpy(spare + i, bytes, 4);
        i += 4 - field.col % 4;
    }
    return spare;
}

double slab_wide_value(const Slab *slab, Position stored) {
    const Plane *codes = &slab->scheme.planes[PLANE_CODES];
    return element_wide_value(codes->element, codes->bits, slab_field(slab, PLANE_CODES, stored));
}
