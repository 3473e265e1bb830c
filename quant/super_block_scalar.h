// The GGUF types that store a code for each value. A decoder gives the octet that holds value i.
// A diagram shows a block's fields in file order with their sizes in bytes; d, m and dmin are F16.
#pragma once

#include "quant/super_block_fields.h"

// A byte of q holds values j + 16 and j.
SHARED OctetCodes nibble_codes(const uint8_t *block, int32_t byte, int32_t i) {
    return codes_striped(block, byte, 16, 4, i);
}

//  d 2 | q 16                     (q - 8) x d
SHARED Octet q4_0_octet(const uint8_t *block, int32_t i) {
    return octet_make(nibble_codes(block, 2, i), levels_less(8), field_f16(block, 0));
}

//  d 2 | m 2 | q 16               q x d + m
SHARED Octet q4_1_octet(const uint8_t *block, int32_t i) {
    return with_minimum(octet_make(nibble_codes(block, 4, i), levels_less(0), field_f16(block, 0)),
                        field_f16(block, 2));
}

// Bit i of h is the fifth bit of code i.
SHARED OctetCodes five_bit_codes(const uint8_t *block, int32_t byte, int32_t i) {
    return codes_joined(nibble_codes(block, byte + 4, i), 4, codes_of_one_bit(block, byte, i));
}

//  d 2 | h 4 | q 16               (hq - 16) x d
SHARED Octet q5_0_octet(const uint8_t *block, int32_t i) {
    return octet_make(five_bit_codes(block, 2, i), levels_less(16), field_f16(block, 0));
}

//  d 2 | m 2 | h 4 | q 16         hq x d + m
SHARED Octet q5_1_octet(const uint8_t *block, int32_t i) {
    const OctetCodes codes = five_bit_codes(block, 4, i);
    return with_minimum(octet_make(codes, levels_less(0), field_f16(block, 0)),
                        field_f16(block, 2));
}

SHARED Octet int8_octet(const uint8_t *block, int32_t byte, int32_t i, BlockField d) {
    return octet_make(codes_striped(block, byte, 32, 8, i), levels_less(0), d);
}

//  d 2 | q 32                     int8(q) x d
SHARED Octet q8_0_octet(const uint8_t *block, int32_t i) {
    return int8_octet(block, 2, i, field_f16(block, 0));
}

//  d 2 | sum 2 | q 32             int8(q) x d
SHARED Octet q8_1_octet(const uint8_t *block, int32_t i) {
    return int8_octet(block, 4, i, field_f16(block, 0));
}

//  d 4 (F32) | q 256 | sums 32    int8(q) x d
SHARED Octet q8_k_octet(const uint8_t *block, int32_t i) {
    const uint32_t d = (uint32_t)eight_bytes(block);
    return int8_octet(block, 4, i, field_make(ELEMENT_F32, 0, 32, d, float_from_bits(d)));
}

// A byte of q holds values j + 96, j + 64, j + 32 and j.
SHARED OctetCodes two_bit_codes(const uint8_t *block, int32_t byte, int32_t i) {
    return codes_striped(block, byte, 32, 2, i);
}

// Bit k of a byte belongs to value j + 32k.
SHARED OctetCodes bit_plane_codes(const uint8_t *block, int32_t byte, int32_t i) {
    return codes_striped(block, byte, 32, 1, i);
}

SHARED BlockField minimum_times(BlockField minimum, BlockField dmin) {
    return field_worth(minimum, -dmin.value * minimum.value);
}

//  S 16 | q 64 | d 2 | dmin 2     q x (d x s) - dmin x m      a byte of S is mmmmssss, for 16
//  values
SHARED Octet q2_k_octet(const uint8_t *block, int32_t i) {
    const Octet octet =
        octet_make(two_bit_codes(block, 16, i), levels_less(0), field_f16(block, 80));
    const BlockField minimum = field_uint(block, i / 16 * 8 + 4, 4);
    return with_minimum(with_scale(octet, field_uint(block, i / 16 * 8, 4)),
                        minimum_times(minimum, field_f16(block, 82)));
}

// A 6-bit scale, stored as 4 bits and 2, less 32.
SHARED BlockField centred_scale(const uint8_t *block, int32_t low_at, int32_t high_at) {
    const BlockField scale =
        field_joined(field_uint(block, low_at, 4), field_uint(block, high_at, 2));
    return field_worth(scale, (float)((int32_t)scale.code - 32));
}

//  h 32 | q 64 | S 12 | d 2       (hq - 4) x (d x (s - 32))
//  S, for scales A to P of 16 values:  IIIIAAAA ... PPPPHHHH  MMIIEEAA ... PPLLHHDD
SHARED Octet q3_k_octet(const uint8_t *block, int32_t i) {
    const OctetCodes codes =
        codes_joined(two_bit_codes(block, 32, i), 2, bit_plane_codes(block, 0, i));
    return with_scale(
        octet_make(codes, levels_less(4), field_f16(block, 108)),
        centred_scale(block, striped_at(96, 8, 4, i / 16), striped_at(104, 4, 2, i / 16)));
}

//  S, for scales A to H and minimums a to h of 32 values:
//  EEAAAAAA ... HHDDDDDD   eeaaaaaa ... hhdddddd   eeeeEEEE ... hhhhHHHH
SHARED BlockField six_bit_field(const uint8_t *block, int32_t group, bool minimum) {
    const int32_t at = 8 * (4 + 4 * minimum + group % 4);
    if (group < 4)
        return field_uint(block, at, 6);
    return field_joined(field_uint(block, 8 * (12 + group % 4) + 4 * minimum, 4),
                        field_uint(block, at + 6, 2));
}

SHARED Octet six_bit_scaled_octet(const uint8_t *block, int32_t i, OctetCodes codes) {
    const Octet octet = with_scale(octet_make(codes, levels_less(0), field_f16(block, 0)),
                                   six_bit_field(block, i / 32, false));
    return with_minimum(octet,
                        minimum_times(six_bit_field(block, i / 32, true), field_f16(block, 2)));
}

//  d 2 | dmin 2 | S 12 | q 128    q x (d x s) - dmin x m      a byte of q holds j + 32 and j
SHARED Octet q4_k_octet(const uint8_t *block, int32_t i) {
    return six_bit_scaled_octet(block, i, codes_striped(block, 16, 32, 4, i));
}

//  d 2 | dmin 2 | S 12 | h 32 | q 128      hq x (d x s) - dmin x m
SHARED Octet q5_k_octet(const uint8_t *block, int32_t i) {
    return six_bit_scaled_octet(
        block, i,
        codes_joined(codes_striped(block, 48, 32, 4, i), 4, bit_plane_codes(block, 16, i)));
}

//  q 128 | h 64 | S 16 | d 2      (hq - 32) x (d x int8(s))   a byte of q holds j + 64 and j
SHARED Octet q6_k_octet(const uint8_t *block, int32_t i) {
    const OctetCodes codes =
        codes_joined(codes_striped(block, 0, 64, 4, i), 4, two_bit_codes(block, 128, i));
    const int32_t byte = 192 + i / 16;
    return with_scale(
        octet_make(codes, levels_less(32), field_f16(block, 208)),
        field_make(ELEMENT_INT, 8 * byte, 8, block[byte], (float)(int8_t)block[byte]));
}

SHARED Levels non_linear_levels(void) {
    static const int8_t table[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                     1,    13,   25,  38,  53,  69,  89,  113};
    return levels_from(table, 1);
}

//  d 2 | q 16                     table(q) x d
SHARED Octet iq4_nl_octet(const uint8_t *block, int32_t i) {
    return octet_make(nibble_codes(block, 2, i), non_linear_levels(), field_f16(block, 0));
}

//  d 2 | H 2 | L 4 | q 128        table(q) x (d x (HL - 32))  2 bits of H and 4 of L for 32 values
SHARED Octet iq4_xs_octet(const uint8_t *block, int32_t i) {
    return with_scale(
        octet_make(nibble_codes(block, 8, i), non_linear_levels(), field_f16(block, 0)),
        centred_scale(block, 32 + i / 32 * 4, 16 + i / 32 * 2));
}

// A byte is a fraction of 256 in base 3. These are the digits at one place, of the even bytes.
SHARED uint64_t even_trits(uint64_t bytes, int32_t place) {
    const uint64_t even = 0x00ff00ff00ff00ff;
    const uint64_t power = 0x511b090301ULL >> 8 * place & 0xff; // 1, 3, 9, 27, 81
    return ((bytes & even) * power & even) * 3 >> 8 & even;
}

SHARED uint64_t trits(uint64_t bytes, int32_t place) {
    return even_trits(bytes, place) | even_trits(bytes >> 8, place) << 8;
}

//  q 32 | q 16 | h 4 | d 2        (trit - 1) x d
//  Each field has its first values at place 0 of its bytes, and so on: 5 places in q, 4 in h.
SHARED Octet tq1_0_octet(const uint8_t *block, int32_t i) {
    const int32_t byte = i < 160 ? i % 32 : i < 240 ? 32 + i % 16 : 48 + i % 4;
    const int32_t place = i < 160 ? i / 32 : i < 240 ? (i - 160) / 16 : (i - 240) / OCTET * 2;
    const uint64_t bytes = eight_bytes(block + (byte & -OCTET));
    const uint64_t codes = i < 240 ? trits(bytes, place)
                                   : (uint32_t)trits(bytes, place) | trits(bytes, place + 1) << 32;
    return octet_make(codes_make(codes, 8 * byte), levels_less(1), field_f16(block, 52));
}

//  q 64 | d 2                     (q - 1) x d
SHARED Octet tq2_0_octet(const uint8_t *block, int32_t i) {
    return octet_make(two_bit_codes(block, 0, i), levels_less(1), field_f16(block, 64));
}

SHARED Levels e2m1_levels(void) {
    static const int8_t doubled[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
    return levels_from(doubled, 0.5F);
}

//  e 1 | q 16                     e2m1(q) x 2^(e - 127)       to ggml, 255 is an exponent too
SHARED Octet mxfp4_octet(const uint8_t *block, int32_t i) {
    const uint32_t code = block[0];
    const float half = float_from_bits(code < 2 ? 0x00200000U << code : (code - 1) << 23);
    Octet octet = octet_make(nibble_codes(block, 1, i), e2m1_levels(),
                             field_make(ELEMENT_E8M0, 0, 8, code, 2 * half));
    octet.step = half;
    return octet;
}

//  S 4 | q 32                     e2m1(q) x e4m3(s)           a byte of q holds j + 8 and j
//  ggml ignores the sign of a scale, and reads 0x7f as 0.
SHARED Octet nvfp4_octet(const uint8_t *block, int32_t i) {
    const uint32_t code = block[i / 16];
    const float scale = code == 0x7f ? 0 : minifloat_value(code & 0x7f, 4, 3, 7);
    return octet_make(codes_striped(block, 4, 8, 4, i), e2m1_levels(),
                      field_make(ELEMENT_E4M3, i / 16 * 8, 8, code, scale));
}

//  d 2 | q 16                     d where bit i of q is set, else -d
SHARED Octet q1_0_octet(const uint8_t *block, int32_t i) {
    static const int8_t table[16] = {-1, 1};
    return octet_make(codes_of_one_bit(block, 2, i), levels_from(table, 1), field_f16(block, 0));
}

//  d 2 | q 16                     (q - 1) x d                 a byte of q holds four neighbours
SHARED Octet q2_0_octet(const uint8_t *block, int32_t i) {
    const uint64_t sixteen = bits_at(block, 16 + i / OCTET * 16, 16);
    const uint64_t halves = (sixteen | sixteen << 24) & 0xff000000ff;
    const uint64_t quarters = halves | halves << 12;
    const OctetCodes codes = codes_make((quarters | quarters << 6) & EACH_BYTE * 3, 16 + 2 * i);
    return octet_make(codes, levels_less(1), field_f16(block, 0));
}
