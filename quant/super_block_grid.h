// The GGUF types that store, for 8 or 4 values, an index into a grid. A value's code is the rank
// of its level in the grid's entry, with its sign bit above that. Diagrams are as in
// super_block_scalar.h, and those of single words have the highest bit on the left.
#pragma once

#include "quant/iq_grids.h"
#include "quant/super_block_fields.h"

// Seven signs are stored; the eighth makes the number of minus signs even.
SHARED uint32_t with_eighth_sign(uint32_t seven) {
    return seven | (0x6996U >> ((seven ^ seven >> 4) & 15) & 1) << 7;
}

SHARED OctetCodes signed_codes(uint64_t ranks, int32_t rank_bits, uint32_t signs, int32_t at) {
    return codes_make(ranks | spread_bits(signs) << rank_bits, at);
}

SHARED BlockField half_past_scale(const uint8_t *block, int32_t at, float unit) {
    const BlockField scale = field_uint(block, at, 4);
    return field_worth(scale, (scale.value + 0.5F) * unit);
}

SHARED BlockField odd_scale(const uint8_t *block, int32_t at, int32_t bits) {
    const BlockField scale = field_uint(block, at, bits);
    return field_worth(scale, (float)(int32_t)(2 * scale.code + 1));
}

SHARED Octet iq2_octet(const uint8_t *block, OctetCodes codes, int32_t scale_at) {
    static const int8_t table[16] = {8, 25, 43, 0, -8, -25, -43};
    return with_scale(octet_make(codes, levels_from(table, 1), field_f16(block, 0)),
                      half_past_scale(block, scale_at, 0.25F));
}

//  d 2 | 8 x (index 4 | word 4)                   +-grid x d x (s + 1/2) / 4
//  word: s 4 bits, then 7 signs for each of four octets
SHARED Octet iq2_xxs_octet(const uint8_t *block, int32_t i) {
    const int32_t byte = 2 + i / 32 * 8 + i % 32 / OCTET;
    const int32_t word = 8 * (6 + i / 32 * 8);
    const uint32_t signs = with_eighth_sign(bits_at(block, word + i % 32 / OCTET * 7, 7));
    return iq2_octet(block, signed_codes(iq2_xxs_grid(block[byte]), 2, signs, 8 * byte), word + 28);
}

//  d 2 | 32 x word 2 | S 8                        +-grid x d x (s + 1/2) / 4
//  word: 7 signs, 9 bits of index. A nibble of S serves 16 values.
SHARED Octet iq2_xs_octet(const uint8_t *block, int32_t i) {
    const int32_t at = 16 + i / OCTET * 16;
    const uint32_t signs = with_eighth_sign(bits_at(block, at + 9, 7));
    return iq2_octet(block, signed_codes(iq2_xs_grid(bits_at(block, at, 9)), 2, signs, at),
                     8 * 66 + i / 16 * 4);
}

//  d 2 | index 32 | signs 32 | h 8 | S 8          +-grid x d x (s + 1/2) / 4
//  h has two more bits for each index. A nibble of S serves 16 values.
SHARED Octet iq2_s_octet(const uint8_t *block, int32_t i) {
    const int32_t n = i / OCTET;
    const uint32_t index = block[2 + n] | bits_at(block, 8 * 66 + 2 * n, 2) << 8;
    return iq2_octet(block, signed_codes(iq2_s_grid(index), 2, block[34 + n], 8 * (2 + n)),
                     8 * 74 + i / 16 * 4);
}

//  d 2 | index 64 | 8 x word 4                    +-grid x d x (s + 1/2) / 2
//  An index serves 4 values. word: s 4 bits, then 7 signs for each of four octets
SHARED Octet iq3_xxs_octet(const uint8_t *block, int32_t i) {
    static const int8_t table[16] = {4,  12,  20,  28,  36,  44,  52,  62,
                                     -4, -12, -20, -28, -36, -44, -52, -62};
    const uint8_t *pair = block + 2 + i / OCTET * 2;
    const uint64_t ranks = iq3_xxs_grid(pair[0]) | (uint64_t)iq3_xxs_grid(pair[1]) << 32;
    const int32_t word = 8 * (66 + i / 32 * 4);
    const uint32_t signs = with_eighth_sign(bits_at(block, word + i % 32 / OCTET * 7, 7));
    const OctetCodes codes = signed_codes(ranks, 3, signs, 8 * (2 + i / 4));
    return with_scale(octet_make(codes, levels_from(table, 1), field_f16(block, 0)),
                      half_past_scale(block, word + 28, 0.5F));
}

SHARED uint64_t iq3_s_entry(const uint8_t *block, int32_t n) {
    return iq3_s_grid(block[2 + n] | bits_at(block, 8 * 66 + n, 1) << 8);
}

//  d 2 | index 64 | h 8 | signs 32 | S 4          +-grid x d x (2s + 1)
//  An index serves 4 values and has one more bit in h. A nibble of S serves 32 values.
SHARED Octet iq3_s_octet(const uint8_t *block, int32_t i) {
    static const int8_t table[16] = {1, 3, 5, 7, 9, 11, 13, 15, -1, -3, -5, -7, -9, -11, -13, -15};
    const int32_t n = i / OCTET;
    const uint64_t ranks = iq3_s_entry(block, 2 * n) | iq3_s_entry(block, 2 * n + 1) << 32;
    const OctetCodes codes = signed_codes(ranks, 3, block[74 + n], 8 * (2 + i / 4));
    return with_scale(octet_make(codes, levels_from(table, 1), field_f16(block, 0)),
                      odd_scale(block, 8 * 106 + i / 32 * 4, 4));
}

// An index is a byte and three more bits. The sign is that of the 1/8 added to -1, 0 or 1.
SHARED Octet iq1_octet(const uint8_t *block, int32_t byte, int32_t high_at, int32_t sign_at,
                       BlockField d) {
    static const int8_t eighths[16] = {-7, 1, 9, 0, -9, -1, 7};
    const uint64_t ranks = iq1_grid(block[byte] | bits_at(block, high_at, 3) << 8);
    const OctetCodes codes =
        codes_make(ranks | bits_at(block, sign_at, 1) * EACH_BYTE << 2, 8 * byte);
    return octet_make(codes, levels_from(eighths, 0.125F), d);
}

//  d 2 | index 32 | 8 x word 2                    (grid +- 1/8) x d x (2s + 1)
//  word: the sign, s 3 bits, then 3 more index bits for each of four octets
SHARED Octet iq1_s_octet(const uint8_t *block, int32_t i) {
    const int32_t word = 8 * 34 + i / 32 * 16;
    return with_scale(
        iq1_octet(block, 2 + i / OCTET, word + i % 32 / OCTET * 3, word + 15, field_f16(block, 0)),
        odd_scale(block, word + 12, 3));
}

// The bits of d, from the top nibbles of the four words.
SHARED uint32_t iq1_m_factor(const uint8_t *block) {
    const uint64_t words = eight_bytes(block + 48);
    return (uint32_t)((words >> 12 & 0xf) | (words >> 24 & 0xf0) | (words >> 36 & 0xf00) |
                      (words >> 48 & 0xf000));
}

//  index 32 | h 16 | 4 x word 2                   (grid +- 1/8) x d x (2s + 1)
//  A nibble of h is an octet's sign and 3 more index bits. word: 4 bits of d, then four s of 3 bits
SHARED Octet iq1_m_octet(const uint8_t *block, int32_t i) {
    const uint32_t d = iq1_m_factor(block);
    const int32_t nibble = 8 * 32 + i / OCTET * 4;
    return with_scale(iq1_octet(block, i / OCTET, nibble, nibble + 3,
                                field_make(ELEMENT_F16, 8 * 48 + 12, 16, d, f16_value(d))),
                      odd_scale(block, 8 * 48 + i / 64 * 16 + i % 64 / 16 * 3, 3));
}
