// The AVX2 half of lanes.h.
#pragma once

#include <immintrin.h>

typedef Reals Mask;

typedef struct {
    Reals low, high;
} Table16;

RULE Reals reals_min(Reals a, Reals b) {
    return _mm256_min_ps(a, b);
}

RULE Reals reals_max(Reals a, Reals b) {
    return _mm256_max_ps(a, b);
}

// As integers, which more of the processor's units can take.
RULE Reals magnitudes_min(Reals a, Reals b) {
    return (Reals)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

RULE Reals magnitudes_max(Reals a, Reals b) {
    return (Reals)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

RULE Reals reals_fma(Reals a, Reals b, Reals c) {
    return _mm256_fmadd_ps(a, b, c);
}

RULE Mask mask_less(Reals a, Reals b) {
    return _mm256_cmp_ps(a, b, _CMP_LT_OQ);
}

RULE Mask mask_equal(Reals a, Reals b) {
    return _mm256_cmp_ps(a, b, _CMP_EQ_OQ);
}

RULE Mask mask_no_bits(Reals values) {
    return (Mask)((Ints)values == 0);
}

RULE uint32_t mask_bits(Mask mask) {
    return (uint32_t)_mm256_movemask_ps(mask);
}

RULE Words words_count(Words counts, Mask mask) {
    return counts - (Words)mask;
}

RULE Reals reals_choose(Mask mask, Reals yes, Reals no) {
    return _mm256_blendv_ps(no, yes, mask);
}

// Shuffles work within each half, which leaves the middle two quarters swapped.
RULE Reals quarters_in_order(Reals values) {
    return (Reals)_mm256_permute4x64_pd((__m256d)values, 0xd8);
}

RULE Reals reals_evens(Reals a, Reals b) {
    return quarters_in_order(_mm256_shuffle_ps(a, b, 0x88));
}

RULE Reals reals_odds(Reals a, Reals b) {
    return quarters_in_order(_mm256_shuffle_ps(a, b, 0xdd));
}

RULE Reals reals_deal(Reals a, Reals b, int32_t round, bool odds) {
    if (round < 2)
        return odds ? _mm256_shuffle_ps(a, b, 0xdd) : _mm256_shuffle_ps(a, b, 0x88);
    return odds ? _mm256_permute2f128_ps(a, b, 0x31) : _mm256_permute2f128_ps(a, b, 0x20);
}

RULE float reals_sum(Reals values) {
    __m128 half = _mm256_castps256_ps128(values) + _mm256_extractf128_ps(values, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

RULE float reals_largest(Reals values) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_max_ps(half, _mm_movehdup_ps(half))[0];
}

RULE Words words_from_u8(const uint8_t *from) {
    return (Words)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

RULE Words words_from_i8(const uint8_t *from) {
    return (Words)_mm256_cvtepi8_epi32(_mm_loadu_si64(from));
}

RULE Words words_from_u16(const uint8_t *from) {
    return (Words)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i_u *)from));
}

RULE __m128i words_narrowed(Words words) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)words),
                            _mm256_extracti128_si256((__m256i)words, 1));
}

RULE void words_store_u8(uint8_t *to, Words words) {
    const __m128i halves = words_narrowed(words & 0xff);
    _mm_storeu_si64(to, _mm_packus_epi16(halves, halves));
}

RULE Words words_byte_sums(Words words) {
    const __m256i pairs = _mm256_maddubs_epi16((__m256i)words, _mm256_set1_epi8(1));
    return (Words)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

RULE Words words_of_eights(uint32_t first, uint32_t) {
    return words_of(first);
}

RULE Reals reals_from_f16(Words codes) {
    return _mm256_cvtph_ps(words_narrowed(codes & 0xffff));
}

RULE Reals reals_from_halves(Halves halves) {
    return _mm256_cvtph_ps((__m128i)halves);
}

RULE Halves halves_from_i8(const uint8_t *from) {
    return (Halves)_mm_cvtepi8_epi16(_mm_loadu_si64(from));
}

RULE ByteLanes byte_lanes_table(const uint8_t *entries) {
    return (ByteLanes)_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)entries));
}

RULE ByteLanes byte_lanes_lookup(ByteLanes table, ByteLanes indices) {
    return (ByteLanes)_mm256_shuffle_epi8((__m256i)table, (__m256i)indices);
}

RULE Words byte_lanes_sums(ByteLanes bytes) {
    return (Words)_mm256_sad_epu8((__m256i)bytes, _mm256_setzero_si256());
}

RULE Table16 table16_load(const float *entries) {
    return (Table16){reals_load(entries), reals_load(entries + 8)};
}

RULE Reals table16_lookup(Table16 table, Words indices) {
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(table.low, (__m256i)indices),
                            _mm256_permutevar8x32_ps(table.high, (__m256i)indices),
                            (Reals)(indices << 28));
}

// The shifted index brings the sign, and three more bits that the entries have been made to cancel.
RULE Reals table16_lookup_mirrored(Table16 table, Words indices) {
    const Words entries = (Words)table.low ^ (Words){0, 1, 2, 3, 4, 5, 6, 7} << 28;
    return (Reals)((Words)_mm256_permutevar8x32_ps((Reals)entries, (__m256i)indices) ^ indices
                                                                                           << 28);
}
