// Element formats: what one stored field means.
#pragma once

#include "quant/basics.h"

typedef enum {
    ELEMENT_NONE,
    ELEMENT_E2M1,
    ELEMENT_E2M3,
    ELEMENT_E3M2,
    ELEMENT_E4M3,
    ELEMENT_E5M2,
    ELEMENT_E4M3FNUZ,
    ELEMENT_E5M2FNUZ,
    ELEMENT_E8M0,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_UINT,   // of any width
    ELEMENT_INT,    // two's complement, of any width
    ELEMENT_SIGN,   // one bit: set is -1, clear is +1
    ELEMENT_TABLE,  // an index into a stored table of floats
    ELEMENT_OPAQUE, // a trellis tile or a GGUF super-block, which has its own decoder
} Element;

// How a float's code divides into bits. All zero for what is no float.
typedef struct {
    int32_t sign, exponent, mantissa;
} ElementFields;

const char *element_name(Element element);
ElementFields element_fields(Element element);

//  s | e..e | m..m      (-1)^s x 1.m x 2^(e - bias), or 0.m x 2^(1 - bias) when e is 0
SHARED float minifloat_value(uint32_t code, int32_t exponent_bits, int32_t mantissa_bits,
                             int32_t bias) {
    const int32_t width = exponent_bits + mantissa_bits;
    const uint32_t sign = (code >> width & 1) << 31;
    const uint32_t aligned = (code & ((1U << width) - 1)) << (23 - mantissa_bits);
    // Read as a float32, the fields are right but for the bias; that holds for subnormals too.
    return float_from_bits(sign | aligned) * float_from_bits((uint32_t)(254 - bias) << 23);
}

SHARED float f16_value(uint32_t code) {
    if ((code & 0x7c00) == 0x7c00)
        return float_from_bits((code & 0x8000) << 16 | 0x7f800000 | (code & 0x3ff) << 13);
    return minifloat_value(code, 5, 10, 15);
}

SHARED float e4m3_value(uint32_t code) {
    return (code & 0x7f) == 0x7f ? NAN : minifloat_value(code, 4, 3, 7);
}

//  e..e      2^(e - 127). Code 0 is a float32 subnormal, and 255 is NaN.
SHARED float e8m0_value(uint32_t code) {
    return code == 255 ? NAN : float_from_bits(code == 0 ? 0x00400000 : code << 23);
}

SHARED int64_t sign_extended(uint64_t code, int32_t bits) {
    return (int64_t)(code << (64 - bits)) >> (64 - bits);
}

SHARED double f64_value(uint64_t code) {
    double value;
    __builtin_memcpy(&value, &code, sizeof value);
    return value;
}

// A table index decodes to itself.
SHARED float element_value(Element element, int32_t bits, uint64_t code) {
    const uint32_t low = (uint32_t)code;
    switch (element) {
    case ELEMENT_E2M1: return minifloat_value(low, 2, 1, 1);
    case ELEMENT_E2M3: return minifloat_value(low, 2, 3, 1);
    case ELEMENT_E3M2: return minifloat_value(low, 3, 2, 3);
    case ELEMENT_E4M3: return e4m3_value(low);
    case ELEMENT_E5M2: return f16_value(low << 8);
    case ELEMENT_E4M3FNUZ: return low == 0x80 ? NAN : minifloat_value(low, 4, 3, 8);
    case ELEMENT_E5M2FNUZ: return low == 0x80 ? NAN : minifloat_value(low, 5, 2, 16);
    case ELEMENT_E8M0: return e8m0_value(low);
    case ELEMENT_F16: return f16_value(low);
    case ELEMENT_BF16: return float_from_bits(low << 16);
    case ELEMENT_F32: return float_from_bits(low);
    case ELEMENT_F64: return (float)f64_value(code);
    case ELEMENT_INT: return (float)sign_extended(code, bits);
    case ELEMENT_SIGN: return low ? -1.0F : 1.0F;
    default: return (float)code;
    }
}

// Whether float32 cannot hold every value. Such elements are measured in double precision.
SHARED bool element_is_wide(Element element, int32_t bits) {
    return element == ELEMENT_F64 ||
           ((element == ELEMENT_INT || element == ELEMENT_UINT) && bits > 24);
}

SHARED double element_wide_value(Element element, int32_t bits, uint64_t code) {
    switch (element) {
    case ELEMENT_F64: return f64_value(code);
    case ELEMENT_INT: return (double)sign_extended(code, bits);
    case ELEMENT_UINT: return (double)code;
    default: return element_value(element, bits, code);
    }
}
