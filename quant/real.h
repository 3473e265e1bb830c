// Lets a rule be written once for one value and for a vector of them. Vector kernels are compiled
// with LANES set; everywhere else, GPU kernels included, `Reals` is a single float.
#pragma once

#include "quant/basics.h"

#ifdef LANES
#include "quant/vector/lanes.h"
#else

#define RULE SHARED

typedef float Reals;
typedef uint32_t Words;
typedef int32_t Ints;
typedef bool Mask;

typedef struct {
    const float *entries;
} Table16;

RULE Reals reals_of(float value) {
    return value;
}

RULE float reals_first(Reals values) {
    return values;
}

RULE Words reals_bits(Reals values) {
    return float_bits(values);
}

RULE Reals reals_from_bits(Words bits) {
    return float_from_bits(bits);
}

RULE Words reals_truncated(Reals values) {
    return (Words)(int32_t)values;
}

RULE Reals reals_from_ints(Words values) {
    return (float)(Ints)values;
}

RULE Reals reals_fma(Reals a, Reals b, Reals c) {
    return a * b + c;
}

// Both give `b` where `a` is NaN. `b` must not be.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define reals_min fminf
#define reals_max fmaxf
#else
RULE Reals reals_min(Reals a, Reals b) {
    return a < b ? a : b;
}

RULE Reals reals_max(Reals a, Reals b) {
    return a > b ? a : b;
}
#endif

// The rules give these no NaN, but as the first argument of the minimum.
#define magnitudes_min reals_min
#define magnitudes_max reals_max

RULE Mask mask_less(Reals a, Reals b) {
    return a < b;
}

RULE Mask mask_equal(Reals a, Reals b) {
    return a == b;
}

RULE Reals reals_choose(Mask mask, Reals yes, Reals no) {
    return mask ? yes : no;
}

RULE Table16 table16_load(const float *entries) {
    const Table16 table = {entries};
    return table;
}

RULE Reals table16_lookup(Table16 table, Words indices) {
    return table.entries[indices & 15];
}

#endif

#if !defined(LANES) || LANES == 4
RULE Words words_byte_sums(Words words) {
    const Words pairs = (words & 0x00ff00ff) + (words >> 8 & 0x00ff00ff);
    return (pairs + (pairs << 16)) >> 16;
}
#endif

RULE Reals reals_abs(Reals values) {
    return reals_from_bits(reals_bits(values) & 0x7fffffff);
}

RULE Reals reals_with_sign_of(Reals magnitudes, Reals signs) {
    return reals_from_bits(reals_bits(magnitudes) | (reals_bits(signs) & 0x80000000));
}

// The power of two at or below each magnitude; 0 for a subnormal.
RULE Reals reals_binade(Reals values) {
    return reals_from_bits(reals_bits(values) & 0x7f800000);
}

// What a value contributes to an amax: nothing if it is infinite or NaN.
RULE Reals reals_finite_abs(Reals values) {
    const Reals magnitudes = reals_abs(values);
    return reals_choose(mask_less(magnitudes, reals_of(INFINITY)), magnitudes, reals_of(0));
}
