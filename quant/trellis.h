// Trellis weights (EXL3 and Escha). The stored matrix is [in, out], in tiles of 16 x 16:
//
//     ring of 256K bits -> 256 overlapping 16-bit states -> codebook values Q
//     value = (H Q H x (row factor / 128)) x column factor       for each 128 x 128 block
//
// H is the Hadamard matrix of ones and minus ones. Every back end applies it as butterflies
// (a, b) -> (a + b, a - b): first between columns 1, 2, 4 ... 64 apart, then between rows
// 1, 2, 4 ... 64 apart. That order, and the brackets above, make their results equal bit for bit.
#pragma once

#include "quant/rounding.h"
#include "quant/trace.h"

constexpr int32_t TRELLIS_TILE = 16;    // the side of a tile
constexpr int32_t TRELLIS_STATES = 256; // in a tile
constexpr int32_t TRELLIS_STATE_BITS = 16;
constexpr int32_t TRELLIS_BLOCK = 128; // the side of a block that is rotated as one
constexpr int32_t TRELLIS_RING_LIMIT = 8 * TRELLIS_STATES;

typedef enum { CODEBOOK_3INST, CODEBOOK_MCG, CODEBOOK_MUL1, CODEBOOK_COUNT } Codebook;

// One tile as the block view draws it.
typedef struct {
    int32_t ring_bits;
    uint8_t ring[TRELLIS_RING_LIMIT]; // a bit in each byte, in the order that states take them
    int32_t step;                     // the position's place in the tile's sequence of states
    int32_t window;                   // the ring bit where its state starts; it may wrap around
    int32_t fresh_bits;               // the last bits of the window, which the state before lacks
} TrellisTile;

const char *codebook_name(Codebook codebook);

// Whether a tile may have this many bits: 256K, where K is 1 to 8 in steps of a half.
bool trellis_rate_exists(int64_t ring_bits);

// A scheme with only its codes. `in` and `out` are multiples of 128.
Scheme trellis_scheme(Codebook codebook, int32_t ring_bits, int64_t in, int64_t out);

// The reference decoder. The rectangle is made of whole blocks. `out` is its transpose, so it
// is [out, in] as a weight is.
void trellis_decode(const Slab *slab, Rect stored, float *out, int64_t stride);

// Fills in the state, the factors, and their product as the scale; but not the value.
void trellis_trace(const Slab *slab, Position stored, ValueTrace *trace);
void trellis_tile(const Slab *slab, Position stored, TrellisTile *tile);

SHARED const uint8_t *trellis_tile_bytes(const Slab *slab, Position stored) {
    const Position tile = {stored.row / TRELLIS_TILE, stored.col / TRELLIS_TILE};
    return slab_byte(slab, PLANE_CODES, plane_locate(&slab->scheme.planes[PLANE_CODES], tile, 0));
}

//  step    t7 t6 t5 t4 t3 t2 t1 t0
//  row              4  2     8  1
//  column  4  2  1        8
SHARED int32_t trellis_step(int32_t row, int32_t col) {
    return (row & 1) | (row & 8) >> 2 | (col & 8) >> 1 | (row & 6) << 2 | (col & 7) << 5;
}

// A step's state is the 16 ring bits before this one: floor((step + 1) K).
SHARED int32_t trellis_window_end(int32_t ring_bits, int32_t step) {
    return (step + 1) * ring_bits / TRELLIS_STATES;
}

// The ring runs through little-endian 32-bit words from their highest bit, so its 16-bit halves
// are stored in swapped pairs. Half -1 is the last.
SHARED int32_t trellis_half_byte(int32_t ring_bits, int32_t half) {
    return 2 * ((half < 0 ? ring_bits / 16 - 1 : half) ^ 1);
}

SHARED uint16_t trellis_half(const uint8_t *tile, int32_t ring_bits, int32_t half) {
    uint16_t bits;
    __builtin_memcpy(&bits, tile + trellis_half_byte(ring_bits, half), sizeof bits);
    return bits;
}

SHARED uint32_t trellis_state(const uint8_t *tile, int32_t ring_bits, int32_t step) {
    const int32_t last = trellis_window_end(ring_bits, step) - 1;
    const uint32_t both = (uint32_t)trellis_half(tile, ring_bits, last / 16 - 1) << 16 |
                          trellis_half(tile, ring_bits, last / 16);
    return both >> (15 - last % 16) & 0xffff;
}

// Rounds to 11 significant bits, ties to even (Veltkamp's split, whose second product is exact).
// No codebook needs more of float16's rules: all their values are in range, and those that are
// subnormal are exact.
RULE Reals codebook_rounded(Reals values) {
    const Reals lever = values * 8193.0F;
    return reals_fma(values, reals_of(-8192), lever);
}

// The float16 (high half AND 0x8fff) XOR 0x3b60, widened.
RULE Reals codebook_half(Words hash) {
    return reals_from_bits(((Words)((Ints)hash >> 3) & 0x81ffe000) ^ 0x3f6c0000);
}

RULE Reals codebook_sum_of_halves(Words hash) {
    return codebook_half(hash) + codebook_half(hash << 16);
}

// (1024 + the sum of the four bytes) x 887/131072 - 10.3828125, of which every step is exact.
RULE Reals codebook_sum_of_bytes(Words hash) {
    const float step = 887.0F / 131072;
    return reals_fma(reals_from_ints(words_byte_sums(hash)), reals_of(step),
                     reals_of(1024 * step - 10.3828125F));
}

RULE Reals codebook_value(Codebook codebook, bool in_e4m3, Words states) {
    const Reals value = codebook_rounded(
        codebook == CODEBOOK_MUL1  ? codebook_sum_of_bytes(states * 0x83dcd12d)
        : codebook == CODEBOOK_MCG ? codebook_sum_of_halves(states * 0xcbac1fed)
                                   : codebook_sum_of_halves(states * 89226354 + 64248484));
    return in_e4m3 ? round_to_grid(value, grid_of(ELEMENT_E4M3, 8), TIES_EVEN) : value;
}

SHARED float trellis_factor(const Slab *slab, PlaneRole role, Position stored) {
    return scheme_has(&slab->scheme, role) ? slab_plane_value(slab, role, stored) : 1.0F;
}

SHARED float trellis_row_factor(const Slab *slab, Position stored) {
    return trellis_factor(slab, PLANE_ROW_FACTORS, stored) *
           trellis_factor(slab, PLANE_ROW_GAINS, stored);
}

SHARED float trellis_col_factor(const Slab *slab, Position stored) {
    return trellis_factor(slab, PLANE_COL_FACTORS, stored) *
           trellis_factor(slab, PLANE_COL_GAINS, stored);
}

RULE Reals trellis_scaled(Reals rotated, Reals row_factor, Reals col_factor) {
    return rotated * (row_factor / (float)TRELLIS_BLOCK) * col_factor;
}
