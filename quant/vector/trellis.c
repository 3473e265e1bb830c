#include "quant/vector/trellis.h"

enum {
    TILES_ACROSS = TRELLIS_BLOCK / TRELLIS_TILE,
    ARCS = 8, // the ring is cut into arcs of 32 steps, which are a tile's columns c and c + 8
    ARC_STEPS = TRELLIS_STATES / ARCS,
    ARC_HALVES_LIMIT = TRELLIS_RING_LIMIT / ARCS / 16,
    ROW_VECTORS = TRELLIS_BLOCK / LANES,
};

// Sixteen bits from the same place in each arc of a tile.
typedef uint16_t Arcs __attribute__((vector_size(2 * ARCS)));

// The states of a band: a block's row of tiles.
typedef struct {
    _Alignas(64) uint16_t rows[TRELLIS_TILE][TRELLIS_BLOCK];
} States;

// Every arc is a whole number of halves, so a step has the same shift in all of them.
RULE void unpack_states(const uint8_t *tiles, int32_t ring_bits, States *states) {
    const int32_t arc_halves = ring_bits / ARCS / 16;
    Arcs halves[1 + ARC_HALVES_LIMIT][TILES_ACROSS];
    for (int32_t half = -1; half < arc_halves; half++) {
        for (int32_t tile = 0; tile < TILES_ACROSS; tile++) {
            Arcs arcs;
#pragma GCC unroll 8
            for (int32_t arc = 0; arc < ARCS; arc++)
                arcs[arc] =
                    trellis_half(tiles + tile * ring_bits / 8, ring_bits, arc * arc_halves + half);
            halves[1 + half][tile] = arcs;
        }
    }
    for (int32_t row = 0; row < TRELLIS_TILE; row++) {
        for (int32_t col = 0; col < TRELLIS_TILE; col += ARCS) {
            const int32_t last = trellis_window_end(ring_bits, trellis_step(row, col)) - 1;
            for (int32_t tile = 0; tile < TILES_ACROSS; tile++) {
                const Arcs arcs = halves[last / 16][tile] << 1 << last % 16 |
                                  halves[last / 16 + 1][tile] >> (15 - last % 16);
                memcpy(&states->rows[row][tile * TRELLIS_TILE + col], &arcs, sizeof arcs);
            }
        }
    }
}

RULE Words load_states(const uint16_t *states) {
    return words_from_u16((const uint8_t *)states);
}

// The butterflies between the lanes of one vector. Multiplying by 1 or -1 is exact, fused or not.
RULE Reals hadamard_within(Reals values) {
    static const uint32_t lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const Words numbers = words_load((const uint8_t *)lanes);
#pragma GCC unroll 4
    for (int32_t bit = 0; bit < __builtin_ctz(LANES); bit++) {
        Reals partners;
#pragma GCC unroll 16
        for (int32_t lane = 0; lane < LANES; lane++)
            partners[lane] = values[lane ^ 1 << bit];
        const Reals signs = reals_with_sign_of(reals_of(1), (Reals)(numbers << (31 - bit)));
        values = reals_fma(values, signs, partners);
    }
    return values;
}

RULE void hadamard_between(Reals *vectors, int32_t count) {
#pragma GCC unroll 5
    for (int32_t apart = 1; apart < count; apart *= 2) {
#pragma GCC unroll 32
        for (int32_t i = 0; i < count; i++) {
            if (i & apart)
                continue;
            const Reals a = vectors[i];
            const Reals b = vectors[i + apart];
            vectors[i] = a + b;
            vectors[i + apart] = a - b;
        }
    }
}

RULE void rotate_rows_as(Codebook codebook, bool in_e4m3, const States *states, float *out,
                         int64_t stride) {
    for (int32_t row = 0; row < TRELLIS_TILE; row++) {
        Reals vectors[ROW_VECTORS];
#pragma GCC unroll 8
        for (int32_t i = 0; i < ROW_VECTORS; i++)
            vectors[i] = hadamard_within(
                codebook_value(codebook, in_e4m3, load_states(&states->rows[row][i * LANES])));
        hadamard_between(vectors, ROW_VECTORS);
#pragma GCC unroll 32
        for (int32_t i = 0; i < ROW_VECTORS; i++)
            reals_store(out + row * stride + i * LANES, vectors[i]);
    }
}

// A band's codebook values, times H.
static void rotate_rows(const Scheme *scheme, const States *states, float *out, int64_t stride) {
    const bool in_e4m3 = scheme->codebook_in_e4m3;
    if (scheme->variant == CODEBOOK_MUL1)
        rotate_rows_as(CODEBOOK_MUL1, in_e4m3, states, out, stride);
    else if (scheme->variant == CODEBOOK_MCG)
        rotate_rows_as(CODEBOOK_MCG, in_e4m3, states, out, stride);
    else
        rotate_rows_as(CODEBOOK_3INST, in_e4m3, states, out, stride);
}

// Loads a vector from each of `count` rows and applies the butterflies between them.
RULE void rotate_down(Reals *vectors, int32_t count, const float *from, int64_t stride) {
#pragma GCC unroll 16
    for (int32_t i = 0; i < count; i++)
        vectors[i] = reals_load(from + i * stride);
    hadamard_between(vectors, count);
}

// The butterflies between rows 1 to 8 apart, while the band is still in the cache.
static void rotate_band(float *out, int64_t stride) {
    for (int32_t col = 0; col < TRELLIS_BLOCK; col += LANES) {
        Reals vectors[TRELLIS_TILE];
        rotate_down(vectors, TRELLIS_TILE, out + col, stride);
#pragma GCC unroll 16
        for (int32_t row = 0; row < TRELLIS_TILE; row++)
            reals_store(out + row * stride + col, vectors[row]);
    }
}

typedef struct {
    float rows[TRELLIS_BLOCK], cols[TRELLIS_BLOCK];
} Factors;

// The butterflies between rows 16 to 64 apart, and the factors.
static void finish_block(const Factors *restrict factors, float *restrict out, int64_t stride) {
    enum { BANDS = TRELLIS_BLOCK / TRELLIS_TILE };
    for (int32_t first = 0; first < TRELLIS_TILE; first++) {
        for (int32_t col = 0; col < TRELLIS_BLOCK; col += LANES) {
            Reals vectors[BANDS];
            rotate_down(vectors, BANDS, out + first * stride + col, TRELLIS_TILE * stride);
#pragma GCC unroll 8
            for (int32_t band = 0; band < BANDS; band++) {
                const int32_t row = first + band * TRELLIS_TILE;
                reals_store(out + row * stride + col,
                            trellis_scaled(vectors[band], factors->rows[row],
                                           reals_load(factors->cols + col)));
            }
        }
    }
}

// Multiplies by a block's 128 entries of one plane of factors.
static void apply_plane(const Slab *slab, PlaneRole role, Position first, float *factors) {
    const Plane *plane = &slab->scheme.planes[role];
    if (!plane_exists(plane))
        return;
    if (plane->element == ELEMENT_F16 || plane->element == ELEMENT_F32) {
        const uint8_t *bytes =
            slab_byte(slab, role, plane_locate(plane, slab_field_for(slab, role, first), 0));
        for (int32_t i = 0; i < TRELLIS_BLOCK; i += LANES) {
            const Reals entries = plane->element == ELEMENT_F16 ? reals_load_f16(bytes + 2 * i)
                                                                : (Reals)words_load(bytes + 4 * i);
            reals_store(factors + i, reals_load(factors + i) * entries);
        }
        return;
    }
    for (int32_t i = 0; i < TRELLIS_BLOCK; i++)
        factors[i] *= slab_plane_value(slab, role, (Position){first.row + i, first.col + i});
}

static void load_factors(const Slab *slab, Position first, Factors *factors) {
    for (int32_t i = 0; i < TRELLIS_BLOCK; i++)
        factors->rows[i] = factors->cols[i] = 1;
    apply_plane(slab, PLANE_ROW_FACTORS, first, factors->rows);
    apply_plane(slab, PLANE_ROW_GAINS, first, factors->rows);
    apply_plane(slab, PLANE_COL_FACTORS, first, factors->cols);
    apply_plane(slab, PLANE_COL_GAINS, first, factors->cols);
}

static void store_states(const States *states, float *out, int64_t stride) {
    for (int32_t row = 0; row < TRELLIS_TILE; row++)
        for (int32_t col = 0; col < TRELLIS_BLOCK; col++)
            out[row * stride + col] = states->rows[row][col];
}

static void store_scales(const Factors *factors, float *out, int64_t stride) {
    for (int32_t row = 0; row < TRELLIS_BLOCK; row++)
        for (int32_t col = 0; col < TRELLIS_BLOCK; col += LANES)
            reals_store(out + row * stride + col,
                        factors->rows[row] * reals_load(factors->cols + col));
}

static void decode_block(const Slab *slab, Position first, float *out, int64_t stride) {
    const Scheme *scheme = &slab->scheme;
    Factors factors;
    load_factors(slab, first, &factors);
    if (scheme->facet == FACET_SCALES) {
        store_scales(&factors, out, stride);
        return;
    }
    for (int32_t row = 0; row < TRELLIS_BLOCK; row += TRELLIS_TILE) {
        States states;
        unpack_states(trellis_tile_bytes(slab, (Position){first.row + row, first.col}),
                      scheme->planes[PLANE_CODES].bits, &states);
        if (scheme->facet == FACET_CODES) {
            store_states(&states, out + row * stride, stride);
        } else {
            rotate_rows(scheme, &states, out + row * stride, stride);
            rotate_band(out + row * stride, stride);
        }
    }
    if (scheme->facet == FACET_VALUES)
        finish_block(&factors, out, stride);
}

void KERNEL(trellis_decode)(const Slab *slab, Rect stored, float *out, int64_t stride) {
    for (int64_t row = 0; row < stored.rows; row += TRELLIS_BLOCK)
        for (int64_t col = 0; col < stored.cols; col += TRELLIS_BLOCK)
            decode_block(slab, (Position){stored.row + row, stored.col + col},
                         out + row * stride + col, stride);
}
