// Small things that C, CUDA and HIP code all share.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

// Marks a function that GPU kernels call too. Such code must also be valid C++.
#if defined(__CUDACC__) || defined(__HIP__)
#define SHARED __attribute__((host)) __attribute__((device)) static inline
#else
#define SHARED static inline
#endif

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))

typedef struct {
    int64_t row, col;
} Position;

typedef struct {
    int64_t row, col, rows, cols;
} Rect;

SHARED int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

SHARED int64_t max_i64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

SHARED int64_t ceil_div(int64_t count, int64_t unit) {
    return (count + unit - 1) / unit;
}

// For a count that is not negative. Units are mostly powers of two, which need no division.
SHARED int64_t quotient(int64_t count, int64_t unit) {
    return unit & (unit - 1) ? count / unit : count >> __builtin_ctzll((uint64_t)unit);
}

SHARED int64_t round_up(int64_t count, int64_t unit) {
    return ceil_div(count, unit) * unit;
}

SHARED int64_t round_down(int64_t count, int64_t unit) {
    return count / unit * unit;
}

SHARED Rect rect_transposed(Rect rect) {
    const Rect flipped = {rect.col, rect.row, rect.cols, rect.rows};
    return flipped;
}

SHARED uint32_t float_bits(float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED float float_from_bits(uint32_t bits) {
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

SHARED bool float_is_finite(float value) {
    return (float_bits(value) & 0x7f800000) != 0x7f800000;
}
