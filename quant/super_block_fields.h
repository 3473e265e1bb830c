// The pieces that GGUF's block types are made of. A decoder yields an octet: eight neighbouring
// values as codes, with the fields that scale them. Kernels inline it and keep only what they use.
#pragma once

#include "quant/element.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

constexpr int32_t OCTET = 8;

constexpr uint64_t EACH_BYTE = 0x0101'0101'0101'0101;

// A number in a block. `at` is its lowest bit, counted from the block's start.
typedef struct {
    Element element; // ELEMENT_NONE when the type has no such field
    int32_t at, bits;
    uint32_t code;
    float value;
} BlockField;

// The same bits of 16 or more bytes in a row, for as many values. `at` is the first value's.
typedef struct {
    int32_t at, bits;
} Stripe;

typedef struct {
    uint64_t bytes;   // a code in each, the first value's lowest
    int32_t at;       // the lowest bit of the code that was asked for, or of its grid index
    Stripe low, high; // if stripes alone make up the codes, so that a vector can load them; else 0
} OctetCodes;

// How a code becomes a small integer, its level: through a table, or else less a bias.
typedef struct {
    const int8_t *table; // 16 entries, or nullptr
    int32_t bias;
    float unit; // the element is level x unit
} Levels;

//     value = level x step + minimum.value
typedef struct {
    OctetCodes codes;
    Levels levels;
    BlockField d, scale, minimum;
    float step; // d x scale x unit
} Octet;

// Up to 25 bits of a little-endian bit string.
SHARED uint32_t bits_at(const uint8_t *block, int32_t at, int32_t bits) {
    uint32_t word = 0;
    if (at % 8 + bits <= 8)
        word = block[at / 8];
    else
        __builtin_memcpy(&word, block + at / 8, sizeof word);
    return word >> at % 8 & ((1U << bits) - 1);
}

SHARED BlockField field_make(Element element, int32_t at, int32_t bits, uint32_t code,
                             float value) {
    const BlockField field = {element, at, bits, code, value};
    return field;
}

SHARED BlockField field_uint(const uint8_t *block, int32_t at, int32_t bits) {
    const uint32_t code = bits_at(block, at, bits);
    return field_make(ELEMENT_UINT, at, bits, code, (float)(int32_t)code);
}

// A field whose higher bits are stored apart from the lower.
SHARED BlockField field_joined(BlockField low, BlockField high) {
    const uint32_t code = low.code | high.code << low.bits;
    return field_make(ELEMENT_UINT, low.at, low.bits + high.bits, code, (float)(int32_t)code);
}

SHARED BlockField field_worth(BlockField field, float value) {
    field.value = value;
    return field;
}

SHARED BlockField field_f16(const uint8_t *block, int32_t byte) {
    uint16_t code;
    __builtin_memcpy(&code, block + byte, sizeof code);
#ifdef __F16C__
    return field_make(ELEMENT_F16, 8 * byte, 16, code, _cvtsh_ss(code));
#else
    return field_make(ELEMENT_F16, 8 * byte, 16, code, f16_value(code));
#endif
}

// Where field i lies when fields are striped: `stripe` bytes take a field each in their lowest
// bits, then a field each above those, until they are full and the next `stripe` bytes begin.
SHARED int32_t striped_at(int32_t byte, int32_t stripe, int32_t bits, int32_t i) {
    const int32_t layers = 8 / bits;
    return 8 * (byte + i / (stripe * layers) * stripe + i % stripe) + i / stripe % layers * bits;
}

SHARED OctetCodes codes_make(uint64_t bytes, int32_t at) {
    const OctetCodes codes = {bytes, at, {0, 0}, {0, 0}};
    return codes;
}

SHARED uint64_t eight_bytes(const uint8_t *from) {
    uint64_t bytes;
    __builtin_memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

// `stripe` is a multiple of 8.
SHARED OctetCodes codes_striped(const uint8_t *block, int32_t byte, int32_t stripe, int32_t bits,
                                int32_t i) {
    const int32_t first = striped_at(byte, stripe, bits, i & -OCTET);
    const uint64_t bytes =
        eight_bytes(block + first / 8) >> first % 8 & EACH_BYTE * ((1U << bits) - 1);
    const OctetCodes codes = {
        bytes, first + i % OCTET * 8, {first, stripe < 16 ? 0 : bits}, {0, 0}};
    return codes;
}

// Bit k of eight goes to the bottom of byte k.
SHARED uint64_t spread_bits(uint32_t bits) {
#define SPREAD_2(n) (n), (n) | 1, (n) | 0x100, (n) | 0x101
#define SPREAD_4(n)                                                                                \
    SPREAD_2(n), SPREAD_2((n) | 1 << 16), SPREAD_2((n) | 1 << 24), SPREAD_2((n) | 0x101 << 16)
#define SPREAD_6(n)                                                                                \
    SPREAD_4(n), SPREAD_4((n) | 1ULL << 32), SPREAD_4((n) | 1ULL << 40),                           \
        SPREAD_4((n) | 0x101ULL << 32)
    static const uint64_t spread[256] = {SPREAD_6(0), SPREAD_6(1ULL << 48), SPREAD_6(1ULL << 56),
                                         SPREAD_6(0x101ULL << 48)};
    return spread[bits];
}

SHARED OctetCodes codes_of_one_bit(const uint8_t *block, int32_t byte, int32_t i) {
    return codes_make(spread_bits(block[byte + i / OCTET]), 8 * byte + i);
}

SHARED OctetCodes codes_joined(OctetCodes low, int32_t low_bits, OctetCodes high) {
    const OctetCodes codes = {low.bytes | high.bytes << low_bits, low.at,
                              high.low.bits ? low.low : high.low, high.low};
    return codes;
}

SHARED Levels levels_less(int32_t bias) {
    const Levels levels = {nullptr, bias, 1};
    return levels;
}

SHARED Levels levels_from(const int8_t *table, float unit) {
    const Levels levels = {table, 0, unit};
    return levels;
}

SHARED Octet octet_make(OctetCodes codes, Levels levels, BlockField d) {
    const BlockField none = field_make(ELEMENT_NONE, 0, 0, 0, 0);
    const Octet octet = {codes, levels, d, none, none, d.value * levels.unit};
    return octet;
}

SHARED Octet with_scale(Octet octet, BlockField scale) {
    octet.scale = scale;
    octet.step *= scale.value;
    return octet;
}

SHARED Octet with_minimum(Octet octet, BlockField minimum) {
    octet.minimum = minimum;
    return octet;
}

// The global scale joins the block's before it meets the element, as in NVFP4's other containers.
SHARED Octet with_global(Octet octet, float global) {
    octet.step *= global;
    return octet;
}

SHARED uint32_t octet_code(const Octet *octet, int32_t k) {
    return (uint32_t)(octet->codes.bytes >> 8 * k) & 0xff;
}

SHARED float level_of(Levels levels, int32_t code) {
    return (float)(levels.table ? levels.table[code] : (int8_t)(code - levels.bias));
}

SHARED float octet_level(const Octet *octet, int32_t k) {
    return level_of(octet->levels, (int32_t)octet_code(octet, k));
}

SHARED float octet_scale(const Octet *octet) {
    return octet->step / octet->levels.unit;
}

SHARED float octet_value(const Octet *octet, int32_t k) {
    const float scaled = octet_level(octet, k) * octet->step;
    return octet->minimum.element ? scaled + octet->minimum.value : scaled;
}
