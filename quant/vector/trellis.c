// A vector holds values of one stored column, from rows DEPTH apart. Its lanes then find their
// states at the same place in their rings, and the butterflies need no shuffles until the last
// few, whose shuffles also put the column in order.
#include "quant/vector/trellis.h"

constexpr int32_t TILES_ACROSS = TRELLIS_BLOCK / TRELLIS_TILE;
constexpr int32_t DEPTH = TRELLIS_BLOCK / LANES;
// A lane's rows in one tile.
constexpr int32_t RING_DEPTH = DEPTH < TRELLIS_TILE ? DEPTH : TRELLIS_TILE;
constexpr int32_t HAND = DEPTH < LANES ? DEPTH : LANES; // the vectors that are dealt together
constexpr int32_t HALF_TILE = TRELLIS_TILE / 2;
constexpr int32_t RING_TURNS = DEPTH < TRELLIS_TILE; // whether two lanes share a tile

// For each 16-bit half of a ring, the 32 bits that end with it.
typedef struct {
    Words windows[TRELLIS_RING_LIMIT / 16];
} Rings;

// One stored column of a block.
typedef struct {
    Reals rows[DEPTH];
} Column;

typedef struct {
    Column columns[TILES_ACROSS][TRELLIS_TILE + 1]; // the spare one keeps tiles from aliasing
} Block;

typedef struct {
    float rows[TRELLIS_BLOCK], cols[TRELLIS_BLOCK];
} Factors;

// The same word of the ring in each lane's tile. `pitch` leads to the tile below.
RULE Words ring_words(const uint8_t *top, int64_t pitch, int32_t index) {
    Words words;
#pragma GCC unroll 16
    for (int32_t lane = 0; lane < LANES; lane++)
        words[lane] = load_u32(top + lane * DEPTH / TRELLIS_TILE * pitch + 4 * index);
    return words;
}

RULE Words turned(Words words, Words next, Words turns) {
    return RING_TURNS ? words << turns | next >> 1 >> (31 - turns) : words;
}

// A lane's ring is turned so that its first row stands in for the tile's.
static void load_rings(const Slab *slab, Position first, Rings *restrict rings) {
    const int32_t ring_bits = slab->scheme.planes[PLANE_CODES].bits;
    const int32_t count = ring_bits / 32;
    const uint8_t *top = trellis_tile_bytes(slab, first);
    const int64_t pitch = slab->planes[PLANE_CODES].window.bytes;
    Words turns;
    for (int32_t lane = 0; lane < LANES; lane++)
        turns[lane] = (uint32_t)trellis_window_end(
            ring_bits, trellis_step(lane * DEPTH % TRELLIS_TILE, 0) - 1);
    Words words = ring_words(top, pitch, 0);
    Words before = turned(ring_words(top, pitch, count - 1), words, turns);
    for (int32_t i = 0; i < count; i++) {
        const Words next = ring_words(top, pitch, i + 1 < count ? i + 1 : 0);
        const Words here = turned(words, next, turns);
        rings->windows[2 * i] = before << 16 | here >> 16;
        rings->windows[2 * i + 1] = before = here;
        words = next;
    }
}

// The states of one row in a tile's columns from `col` on, which is 0 or HALF_TILE. Neighbouring
// columns are a whole number of halves apart, so they have the same shift.
RULE void load_states(const Rings *rings, int32_t ring_bits, int32_t row, int32_t col,
                      Words *states) {
    const uint32_t last = (uint32_t)trellis_window_end(ring_bits, trellis_step(row, col)) - 1;
    const int64_t apart = (uint32_t)ring_bits / HALF_TILE / 16;
    const Words *window = rings->windows + last / 16;
#pragma GCC unroll 8
    for (int32_t i = 0; i < HALF_TILE; i++)
        states[i] = window[i * apart] >> (15 - last % 16) & 0xffff;
}

// Multiplying by -1 is exact, and gives half of the work to the units that multiply.
RULE void butterfly(Reals a, Reals b, Reals *sum, Reals *difference) {
    *sum = a + b;
    *difference = reals_fma(b, reals_of(-1), a);
}

// Depth first, which keeps the most in registers.
RULE void hadamard_between(Reals *vectors, int32_t count) {
#pragma GCC unroll 16
    for (int32_t end = 2; end <= count; end += 2) {
#pragma GCC unroll 5
        for (int32_t apart = 1; apart < count; apart *= 2) {
            if (end % (2 * apart))
                continue;
#pragma GCC unroll 16
            for (int32_t i = end - apart; i < end; i++)
                butterfly(vectors[i - apart], vectors[i], &vectors[i - apart], &vectors[i]);
        }
    }
}

// The codebook values of one ring in each lane, after the butterflies between a tile's columns.
RULE void rotate_rings_as(Codebook codebook, bool in_e4m3, const Rings *restrict rings,
                          int32_t ring_bits, int32_t first, Column *restrict columns) {
    for (int32_t row = 0; row < RING_DEPTH; row++) {
        Reals vectors[TRELLIS_TILE];
#pragma GCC unroll 2
        for (int32_t col = 0; col < TRELLIS_TILE; col += HALF_TILE) {
            Words states[HALF_TILE];
            load_states(rings, ring_bits, row, col, states);
#pragma GCC unroll 8
            for (int32_t i = 0; i < HALF_TILE; i++)
                vectors[col + i] = codebook_value(codebook, in_e4m3, states[i]);
        }
        hadamard_between(vectors, TRELLIS_TILE);
#pragma GCC unroll 16
        for (int32_t col = 0; col < TRELLIS_TILE; col++)
            columns[col].rows[first + row] = vectors[col];
    }
}

static void rotate_rings(const Scheme *scheme, const Rings *rings, int32_t first, Column *columns) {
    const int32_t ring_bits = scheme->planes[PLANE_CODES].bits;
    if (scheme->codebook_in_e4m3)
        rotate_rings_as((Codebook)scheme->variant, true, rings, ring_bits, first, columns);
    else if (scheme->variant == CODEBOOK_MUL1)
        rotate_rings_as(CODEBOOK_MUL1, false, rings, ring_bits, first, columns);
    else if (scheme->variant == CODEBOOK_MCG)
        rotate_rings_as(CODEBOOK_MCG, false, rings, ring_bits, first, columns);
    else
        rotate_rings_as(CODEBOOK_3INST, false, rings, ring_bits, first, columns);
}

// The butterflies between the same column of each tile.
static void rotate_across(Block *block, int32_t col) {
    for (int32_t row = 0; row < DEPTH; row++) {
        Reals vectors[TILES_ACROSS];
#pragma GCC unroll 8
        for (int32_t tile = 0; tile < TILES_ACROSS; tile++)
            vectors[tile] = block->columns[tile][col].rows[row];
        hadamard_between(vectors, TILES_ACROSS);
#pragma GCC unroll 8
        for (int32_t tile = 0; tile < TILES_ACROSS; tile++)
            block->columns[tile][col].rows[row] = vectors[tile];
    }
}

// A round of dealing brings the lanes that are to meet into two vectors, and all the rounds
// together are a transposition.
RULE void hadamard_within(Reals *vectors) {
#pragma GCC unroll 4
    for (int32_t round = 0; round < __builtin_ctz(LANES); round++) {
        Reals dealt[HAND];
#pragma GCC unroll 4
        for (int32_t pair = 0; pair < HAND / 2; pair++) {
            const Reals a = vectors[2 * pair], b = vectors[2 * pair + 1];
            butterfly(reals_deal(a, b, round, false), reals_deal(a, b, round, true), &dealt[pair],
                      &dealt[pair + HAND / 2]);
        }
#pragma GCC unroll 8
        for (int32_t i = 0; i < HAND; i++)
            vectors[i] = dealt[i];
    }
}

// The butterflies between rows, and the factors.
static void finish_column(const Column *restrict column, const float *restrict row_factors,
                          float col_factor, float *restrict out) {
    Reals vectors[DEPTH];
#pragma GCC unroll 32
    for (int32_t row = 0; row < DEPTH; row++)
        vectors[row] = column->rows[row];
    hadamard_between(vectors, DEPTH);
#pragma GCC unroll 8
    for (int32_t first = 0; first < DEPTH; first += HAND) {
        hadamard_within(vectors + first);
#pragma GCC unroll 8
        for (int32_t i = 0; i < HAND; i++) {
            const int32_t row = i * TRELLIS_BLOCK / HAND + first;
            reals_store(out + row, trellis_scaled(vectors[first + i], reals_load(row_factors + row),
                                                  reals_of(col_factor)));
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

static void store_values(const Slab *slab, Position first, float *out, int64_t stride) {
    Block block;
    for (int32_t tile = 0; tile < TILES_ACROSS; tile++) {
        for (int32_t row = 0; row < DEPTH; row += RING_DEPTH) {
            Rings rings;
            load_rings(slab, (Position){first.row + row, first.col + tile * TRELLIS_TILE}, &rings);
            rotate_rings(&slab->scheme, &rings, row, block.columns[tile]);
        }
    }
    Factors factors;
    load_factors(slab, first, &factors);
    for (int32_t within = 0; within < TRELLIS_TILE; within++) {
        rotate_across(&block, within);
        for (int32_t tile = 0; tile < TILES_ACROSS; tile++) {
            const int32_t col = tile * TRELLIS_TILE + within;
            finish_column(&block.columns[tile][within], factors.rows, factors.cols[col],
                          out + col * stride);
        }
    }
}

static void store_ring_states(const Slab *slab, Position first, float *out, int64_t stride) {
    Rings rings;
    load_rings(slab, first, &rings);
    for (int32_t row = 0; row < RING_DEPTH; row++) {
        Words states[TRELLIS_TILE];
        for (int32_t col = 0; col < TRELLIS_TILE; col += HALF_TILE)
            load_states(&rings, slab->scheme.planes[PLANE_CODES].bits, row, col, states + col);
        for (int32_t col = 0; col < TRELLIS_TILE; col++)
            for (int32_t lane = 0; lane < LANES; lane++)
                out[col * stride + lane * DEPTH + row] = (float)states[col][lane];
    }
}

static void store_states(const Slab *slab, Position first, float *out, int64_t stride) {
    for (int32_t col = 0; col < TRELLIS_BLOCK; col += TRELLIS_TILE)
        for (int32_t row = 0; row < DEPTH; row += RING_DEPTH)
            store_ring_states(slab, (Position){first.row + row, first.col + col},
                              out + col * stride + row, stride);
}

static void store_scales(const Slab *slab, Position first, float *out, int64_t stride) {
    Factors factors;
    load_factors(slab, first, &factors);
    for (int32_t col = 0; col < TRELLIS_BLOCK; col++)
        for (int32_t row = 0; row < TRELLIS_BLOCK; row += LANES)
            reals_store(out + col * stride + row,
                        reals_load(factors.rows + row) * factors.cols[col]);
}

void KERNEL(trellis_decode)(const Slab *slab, Rect stored, float *out, int64_t stride) {
    static void (*const stores[])(const Slab *, Position, float *, int64_t) = {
        [FACET_VALUES] = store_values, [FACET_SCALES] = store_scales, [FACET_CODES] = store_states};
    for (int64_t row = 0; row < stored.rows; row += TRELLIS_BLOCK)
        for (int64_t col = 0; col < stored.cols; col += TRELLIS_BLOCK)
            stores[slab->scheme.facet](slab, (Position){stored.row + row, stored.col + col},
                                       out + col * stride + row, stride);
}
