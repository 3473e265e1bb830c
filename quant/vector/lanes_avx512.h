// The AVX-512 half of lanes.h.
#pragma once

#include <immintrin.h>

typedef __mmask16 Mask;
typedef Reals Table16;

RULE Reals reals_min(Reals a, Reals b) {
    return _mm512_min_ps(a, b);
}

RULE Reals reals_max(Reals a, Reals b) {
    return _mm512_max_ps(a, b);
}

RULE Reals magnitudes_min(Reals a, Reals b) {
    return (Reals)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

RULE Reals magnitudes_max(Reals a, Reals b) {
    return (Reals)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

RULE Reals reals_fma(Reals a, Reals b, Reals c) {
    return _mm512_fmadd_ps(a, b, c);
}

RULE Mask mask_less(Reals a, Reals b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

RULE Mask mask_equal(Reals a, Reals b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

RULE Mask mask_no_bits(Reals values) {
    return _mm512_testn_epi32_mask((__m512i)values, (__m512i)values);
}

RULE uint32_t mask_bits(Mask mask) {
    return mask;
}

RULE Words words_count(Words counts, Mask mask) {
    return (Words)_mm512_mask_add_epi32((__m512i)counts, mask, (__m512i)counts,
                                        (__m512i)words_of(1));
}

RULE Reals reals_choose(Mask mask, Reals yes, Reals no) {
    return _mm512_mask_blend_ps(mask, no, yes);
}

RULE Reals reals_evens(Reals a, Reals b) {
    const Words lanes = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return _mm512_permutex2var_ps(a, (__m512i)lanes, b);
}

RULE Reals reals_odds(Reals a, Reals b) {
    const Words lanes = {1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31};
    return _mm512_permutex2var_ps(a, (__m512i)lanes, b);
}

RULE Reals reals_deal(Reals a, Reals b, int32_t round, bool odds) {
    if (round < 2)
        return odds ? _mm512_shuffle_ps(a, b, 0xdd) : _mm512_shuffle_ps(a, b, 0x88);
    return odds ? _mm512_shuffle_f32x4(a, b, 0xdd) : _mm512_shuffle_f32x4(a, b, 0x88);
}

RULE float reals_sum(Reals values) {
    return _mm512_reduce_add_ps(values);
}

RULE float reals_largest(Reals values) {
    return _mm512_reduce_max_ps(values);
}

RULE Words words_from_u8(const uint8_t *from) {
    return (Words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i_u *)from));
}

RULE Words words_from_i8(const uint8_t *from) {
    return (Words)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i_u *)from));
}

RULE Words words_from_u16(const uint8_t *from) {
    return (Words)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i_u *)from));
}

RULE void words_store_u8(uint8_t *to, Words words) {
    _mm_storeu_si128((__m128i_u *)to, _mm512_cvtepi32_epi8((__m512i)words));
}

RULE Words words_byte_sums(Words words) {
    const __m512i pairs = _mm512_maddubs_epi16((__m512i)words, _mm512_set1_epi8(1));
    return (Words)_mm512_madd_epi16(pairs, _mm512_set1_epi16(1));
}

RULE Words words_of_eights(uint32_t first, uint32_t second) {
    return (Words)_mm512_mask_blend_epi32(0xff00, (__m512i)words_of(first),
                                          (__m512i)words_of(second));
}

RULE Reals reals_from_f16(Words codes) {
    return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)codes));
}

RULE Reals reals_from_halves(Halves halves) {
    return _mm512_cvtph_ps((__m256i)halves);
}

RULE Halves halves_from_i8(const uint8_t *from) {
    return (Halves)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i_u *)from));
}

RULE ByteLanes byte_lanes_table(const uint8_t *entries) {
    return (ByteLanes)_mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i_u *)entries));
}

RULE ByteLanes byte_lanes_lookup(ByteLanes table, ByteLanes indices) {
    return (ByteLanes)_mm512_shuffle_epi8((__m512i)table, (__m512i)indices);
}

RULE Words byte_lanes_sums(ByteLanes bytes) {
    return (Words)_mm512_sad_epu8((__m512i)bytes, _mm512_setzero_si512());
}

RULE Table16 table16_load(const float *entries) {
    return reals_load(entries);
}

RULE Reals table16_lookup(Table16 table, Words indices) {
    return _mm512_permutexvar_ps((__m512i)indices, table);
}

RULE Reals table16_lookup_mirrored(Table16 table, Words indices) {
    return table16_lookup(table, indices);
}
