// The portable half of lanes.h: four lanes in the compiler's own terms, so SSE2 or NEON.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#endif

typedef Ints Mask;

typedef struct {
    const float *entries;
} Table16;

RULE Mask mask_less(Reals a, Reals b) {
    return a < b;
}

RULE Mask mask_equal(Reals a, Reals b) {
    return a == b;
}

RULE Mask mask_no_bits(Reals values) {
    return (Ints)values == 0;
}

RULE uint32_t mask_bits(Mask mask) {
    const Words bits = (Words)mask & (Words){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}

RULE Words words_count(Words counts, Mask mask) {
    return counts - (Words)mask;
}

RULE Reals reals_choose(Mask mask, Reals yes, Reals no) {
    return (Reals)((mask & (Ints)yes) | (~mask & (Ints)no));
}

RULE Reals reals_min(Reals a, Reals b) {
    return reals_choose(a < b, a, b);
}

RULE Reals reals_max(Reals a, Reals b) {
    return reals_choose(a > b, a, b);
}

RULE Reals magnitudes_min(Reals a, Reals b) {
    return reals_choose((Ints)a < (Ints)b, a, b);
}

RULE Reals magnitudes_max(Reals a, Reals b) {
    return reals_choose((Ints)a > (Ints)b, a, b);
}

RULE Reals reals_fma(Reals a, Reals b, Reals c) {
    return a * b + c;
}

RULE Reals reals_evens(Reals a, Reals b) {
    return (Reals){a[0], a[2], b[0], b[2]};
}

RULE Reals reals_odds(Reals a, Reals b) {
    return (Reals){a[1], a[3], b[1], b[3]};
}

RULE Reals reals_deal(Reals a, Reals b, int32_t, bool odds) {
    return odds ? reals_odds(a, b) : reals_evens(a, b);
}

RULE float reals_sum(Reals values) {
    return (values[0] + values[2]) + (values[1] + values[3]);
}

RULE float reals_largest(Reals values) {
    const Reals pairs = reals_max(reals_evens(values, values), reals_odds(values, values));
    return pairs[0] > pairs[1] ? pairs[0] : pairs[1];
}

RULE Words words_from_u8(const uint8_t *from) {
    uint8_t bytes [[gnu::vector_size(4)]];
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, Words);
}

RULE Words words_from_i8(const uint8_t *from) {
    return (Words)((Ints)(words_from_u8(from) << 24) >> 24);
}

RULE Words words_from_u16(const uint8_t *from) {
    uint16_t halves [[gnu::vector_size(8)]];
    memcpy(&halves, from, sizeof halves);
    return __builtin_convertvector(halves, Words);
}

RULE void words_store_u8(uint8_t *to, Words words) {
    for (int32_t lane = 0; lane < LANES; lane++)
        to[lane] = (uint8_t)words[lane];
}

RULE Words words_of_eights(uint32_t first, uint32_t) {
    return words_of(first);
}

RULE Reals reals_from_f16(Words codes) {
    const Words aligned = (codes & 0x7fff) << 13;
    const Reals finite = (Reals)aligned * 0x1p112F;
    const Reals magnitude = reals_choose(finite < 65536.0F, finite, (Reals)(aligned | 0x7f800000));
    return (Reals)((Words)magnitude | (codes & 0x8000) << 16);
}

RULE Reals reals_from_halves(Halves halves) {
    return reals_from_f16(__builtin_convertvector(halves, Words));
}

RULE Halves halves_from_i8(const uint8_t *from) {
    return __builtin_convertvector(words_from_i8(from), Halves);
}

RULE ByteLanes byte_lanes_table(const uint8_t *entries) {
    return (ByteLanes)words_load(entries);
}

RULE Table16 table16_load(const float *entries) {
    return (Table16){entries};
}

RULE Reals table16_lookup(Table16 table, Words indices) {
    const Words at = indices & 15;
#ifdef __aarch64__
    const Words bytes = at * 0x04040404 + 0x03020100;
    return (Reals)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table.entries), (uint8x16_t)bytes);
#else
    const float *entries = table.entries;
    return (Reals){entries[at[0]], entries[at[1]], entries[at[2]], entries[at[3]]};
#endif
}

RULE Reals table16_lookup_mirrored(Table16 table, Words indices) {
    return table16_lookup(table, indices);
}

RULE ByteLanes byte_lanes_lookup(ByteLanes table, ByteLanes indices) {
#ifdef __aarch64__
    return vqtbl1q_u8(table, indices);
#else
    ByteLanes found;
    for (int32_t lane = 0; lane < 4 * LANES; lane++)
        found[lane] = table[indices[lane]];
    return found;
#endif
}

RULE Words byte_lanes_sums(ByteLanes bytes) {
    const Words pairs = ((Words)bytes & 0x00ff00ff) + ((Words)bytes >> 8 & 0x00ff00ff);
    const Words fours = (pairs & 0xffff) + (pairs >> 16);
    return (Words){fours[0] + fours[1], 0, fours[2] + fours[3], 0};
}
