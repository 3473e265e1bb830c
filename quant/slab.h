// A slab is a rectangle of one matrix, in memory with all that decoding it needs. The functions
// here are the plain reference for SCHEME_SCALED: every kernel must agree with them.
#pragma once

#include "quant/scheme.h"

constexpr int32_t SLAB_ALIGNMENT = 64; // of each plane in a slab's bytes
constexpr int32_t SLAB_SLACK = 256; // bytes after each plane that a kernel may read and must ignore

// Where a plane's window lies in the slab. Its lines follow each other without gaps.
typedef struct {
    int64_t start;
    PlaneWindow window;
} SlabPlane;

typedef struct {
    Scheme scheme;
    Rect rect;       // as the weight is oriented
    Position origin; // of rect's first value, in the matrix that the pass measures
    SlabPlane planes[PLANE_COUNT];
    const uint8_t *bytes;
    int64_t size;
} Slab;

// Lays out the planes of a rectangle and sets `size`. The caller fills and sets `bytes`.
// The stored rectangle must start at a column that is a multiple of 32 (of `rotation`, if
// larger), and a trellis at a row and a column that are multiples of 128.
void slab_plan(Slab *slab, const Scheme *scheme, Rect rect);

// The same bytes, decoded as another facet.
Slab slab_facet(const Slab *slab, Facet facet);

// Whether the codes' window holds the codes of the slab's values and nothing else.
bool slab_codes_are_dense(const Slab *slab);

// Whether a value is just its code's element times its scale, with the codes in whole bytes along
// its row. Such a slab can be counted instead of decoded.
bool slab_is_countable(const Slab *slab);

// And whether those codes are E2M1, low nibble first, in whole blocks of 16 or 32.
bool slab_has_e2m1_cells(const Slab *slab);

// Whether it holds whole stored rows that run on in every plane, and so can be taken as one long
// row.
bool slab_rows_run_on(const Slab *slab);

// For a pass to which order does not matter: plain numbers as one long row, which is faster than
// many short ones. Anything else stays as it is.
Slab slab_flattened(const Slab *slab);

// A run of one-byte fields along a row: where they lie, or if they are swizzled, gathered into
// `spare`, which needs room for three more.
const uint8_t *slab_field_bytes(const Slab *slab, PlaneRole role, Position first, int64_t count,
                                uint8_t *spare);

// Of a scheme for which scheme_is_wide holds.
double slab_wide_value(const Slab *slab, Position stored);

SHARED Rect slab_stored_rect(const Slab *slab) {
    return slab->scheme.transposed ? rect_transposed(slab->rect) : slab->rect;
}

SHARED const uint8_t *slab_byte(const Slab *slab, PlaneRole role, BitPlace place) {
    const SlabPlane *held = &slab->planes[role];
    return slab->bytes + held->start + (place.line - held->window.line) * held->window.bytes +
           (place.byte - held->window.byte);
}

SHARED uint64_t slab_field(const Slab *slab, PlaneRole role, Position field) {
    const Plane *plane = &slab->scheme.planes[role];
    const int32_t bits = plane->bits;
    const BitPlace first = plane_locate(plane, field, 0);
    const uint8_t *bytes = slab_byte(slab, role, first);
    uint64_t code = 0;
    if (bits % 8 == 0) {
        for (int32_t byte = 0; byte < bits / 8; byte++)
            code |= (uint64_t)bytes[byte] << (8 * byte);
    } else if (first.shift + bits <= 8 && plane->order != ORDER_PLANAR) {
        code = (uint64_t)(*bytes >> first.shift & ((1 << bits) - 1));
    } else {
        for (int32_t bit = 0; bit < bits; bit++) {
            const BitPlace place = plane_locate(plane, field, bit);
            code |= (uint64_t)(*slab_byte(slab, role, place) >> place.shift & 1) << bit;
        }
    }
    return code;
}

// Which field of a plane serves a position of the stored matrix.
SHARED Position slab_field_for(const Slab *slab, PlaneRole role, Position stored) {
    const Plane *plane = &slab->scheme.planes[role];
    Position field = {quotient(stored.row, plane->block_rows),
                      quotient(stored.col, plane->block_cols)};
    if (plane->flat) {
        field.row = 0;
        field.col = (stored.row * slab->scheme.cols + stored.col) / plane->block_cols;
    } else if (plane->grouped) {
        const bool by_row = slab->scheme.planes[PLANE_GROUPS].block_cols == WHOLE_AXIS;
        const Position entry = {by_row ? stored.row : 0, by_row ? 0 : stored.col};
        *(by_row ? &field.row : &field.col) = (int64_t)slab_field(slab, PLANE_GROUPS, entry);
    }
    return field;
}

SHARED float slab_code_value(const Slab *slab, PlaneRole role, uint64_t code) {
    const Plane *plane = &slab->scheme.planes[role];
    if (plane->element != ELEMENT_TABLE)
        return element_value(plane->element, plane->bits, code);
    const Position entry = {0, (int64_t)code};
    const PlaneRole table = role == PLANE_CODES ? PLANE_CODE_TABLE : PLANE_SCALE_TABLE;
    return float_from_bits((uint32_t)slab_field(slab, table, entry));
}

SHARED float slab_plane_value(const Slab *slab, PlaneRole role, Position stored) {
    return slab_code_value(slab, role, slab_field(slab, role, slab_field_for(slab, role, stored)));
}

SHARED float slab_global(const Slab *slab) {
    const Position first = {0, 0};
    return scheme_has(&slab->scheme, PLANE_GLOBAL) ? slab_plane_value(slab, PLANE_GLOBAL, first)
                                                   : 1.0F;
}

// These two are macros so that vectors can use them too.
#define SCALE_WITH_GLOBAL(scheme, scale, global)                                                   \
    ((scheme)->global_divides ? (scale) / (global) : (scale) * (global))
#define APPLY_SCALE(scheme, element, scale)                                                        \
    ((scheme)->scale_divides ? (element) / (scale) : (element) * (scale))

SHARED float slab_scale(const Slab *slab, Position stored) {
    const Scheme *scheme = &slab->scheme;
    float scale =
        scheme_has(scheme, PLANE_SCALES) ? slab_plane_value(slab, PLANE_SCALES, stored) : 1.0F;
    if (scheme_has(scheme, PLANE_OUTER_SCALES))
        scale = scale * slab_plane_value(slab, PLANE_OUTER_SCALES, stored) + scheme->scale_offset;
    return SCALE_WITH_GLOBAL(scheme, scale, slab_global(slab));
}

// The zero point or offset; 0 when the scheme has none.
SHARED float slab_zero(const Slab *slab, Position stored) {
    const Scheme *scheme = &slab->scheme;
    if (!scheme_has(scheme, PLANE_ZEROS))
        return 0;
    if (scheme->zero_rule == ZERO_SUBTRACT || scheme->zero_rule == ZERO_IS_OFFSET)
        return slab_plane_value(slab, PLANE_ZEROS, stored);
    const int32_t bits = scheme->planes[PLANE_ZEROS].bits;
    Position field = slab_field_for(slab, PLANE_ZEROS, stored);
    const int64_t last = field.col;
    if (scheme->zero_rule == ZERO_PLUS_ONE_CARRIED)
        field.col = round_down(last, 32 / bits);
    uint64_t sum = 0;
    for (; field.col <= last; field.col++)
        sum = slab_field(slab, PLANE_ZEROS, field) + 1 + (sum >> bits);
    return (float)(sum & ((1U << bits) - 1));
}

SHARED float scheme_combine(const Scheme *scheme, float element, float zero, float scale) {
    const bool offset = scheme->zero_rule == ZERO_IS_OFFSET;
    float value = APPLY_SCALE(scheme, element - scheme->code_bias - (offset ? 0 : zero), scale);
    if (offset)
        value += zero;
    return scheme->gain != 0 ? value * scheme->gain : value;
}

SHARED float slab_unrotated_value(const Slab *slab, Position stored) {
    return scheme_combine(&slab->scheme, slab_plane_value(slab, PLANE_CODES, stored),
                          slab_zero(slab, stored), slab_scale(slab, stored));
}

// One output of a radix-4 step of convrot: its matrix is -1/2 on the antidiagonal, else 1/2.
#define ROTATE_FOUR(a, b, c, d, opposite) ((((a) + (b)) + ((c) + (d))) * 0.5F - (opposite))

// Rotates by steps of stride 1, 4, 16 and 64, keeping only the outputs that lead to this value.
SHARED float slab_rotated_value(const Slab *slab, Position stored) {
    float run[256] = {};
    const int32_t length = slab->scheme.rotation;
    int64_t wanted = stored.col % length;
    Position source = {stored.row, stored.col - wanted};
    for (int32_t i = 0; i < length; i++, source.col++)
        run[i] = slab_unrotated_value(slab, source);
    for (int32_t left = length / 4; left > 0; left /= 4, wanted /= 4) {
        for (int32_t i = 0; i < left; i++) {
            const float *four = &run[4 * i];
            run[i] = ROTATE_FOUR(four[0], four[1], four[2], four[3], four[3 - wanted % 4]);
        }
    }
    return run[0];
}

SHARED float slab_scaled_value(const Slab *slab, Position stored) {
    if (slab->scheme.facet == FACET_SCALES)
        return slab_scale(slab, stored);
    if (slab->scheme.facet == FACET_CODES)
        return (float)slab_field(slab, PLANE_CODES, slab_field_for(slab, PLANE_CODES, stored));
    return slab->scheme.rotation ? slab_rotated_value(slab, stored)
                                 : slab_unrotated_value(slab, stored);
}
