// A thin layer over vector instructions. Arithmetic, shifts and bit operations are the compiler's
// own operators; each instruction set's header supplies the same few things that they lack:
//
//   reals_min, reals_max     the second argument where the first is NaN
//   magnitudes_min, _max     of values without a sign; a NaN counts as the largest
//   reals_fma                a x b + c, fused where that is free: for sums, or where a x b is exact
//   mask_less, mask_equal    false for NaN
//   mask_no_bits             true for +0 alone
//   mask_bits                a bit for each lane
//   words_count              adds one in each lane that a mask has
//   reals_choose
//   reals_evens, reals_odds  every other lane of a, then of b
//   reals_deal               the same but cheaper, if a whole square is dealt round after round:
//                            the first two keep to groups of four lanes, the rest move groups
//   reals_sum, reals_largest across the lanes
//   words_from_u8, _i8, _u16 load and widen
//   words_store_u8           narrow and store
//   words_byte_sums          of the four bytes of each word (the portable one is in real.h)
//   words_of_eights          the first word in lanes 0 to 7, the second in any others
//   reals_from_f16           the low half of each word
//   reals_from_halves        float16
//   halves_from_i8           load and widen
//   byte_lanes_table, _lookup     16 bytes, by indices below 16
//   byte_lanes_sums               of each eight bytes, in the even words
//   table16_load, _lookup    by the low four bits of each word
//   table16_lookup_mirrored  where the second half is the first, negated
#pragma once

#include "quant/basics.h"

#ifdef __OPTIMIZE__
#define RULE [[gnu::always_inline]] static inline
#else
#define RULE static inline
#endif

// The name of a kernel in this instruction set.
#define KERNEL(name) KERNEL_IN(name, INSTRUCTION_SET)
#define KERNEL_IN(name, set) KERNEL_JOINED(name, set)
#define KERNEL_JOINED(name, set) name##_##set

typedef float Reals [[gnu::vector_size(4 * LANES)]];
typedef uint32_t Words [[gnu::vector_size(4 * LANES)]];
typedef int32_t Ints [[gnu::vector_size(4 * LANES)]];
typedef uint16_t Halves [[gnu::vector_size(2 * LANES)]];
typedef uint8_t ByteLanes [[gnu::vector_size(4 * LANES)]];

constexpr int32_t ALL_LANES = (1 << LANES) - 1; // as mask_bits gives them

RULE Reals reals_of(float value) {
    return value - (Reals){};
}

RULE Words words_of(uint32_t value) {
    return value + (Words){};
}

RULE float reals_first(Reals values) {
    return values[0];
}

RULE Words reals_bits(Reals values) {
    return (Words)values;
}

RULE Reals reals_from_bits(Words bits) {
    return (Reals)bits;
}

RULE Words reals_truncated(Reals values) {
    return (Words) __builtin_convertvector(values, Ints);
}

// Reads the words as signed.
RULE Reals reals_from_ints(Words values) {
    return __builtin_convertvector((Ints)values, Reals);
}

RULE Reals reals_load(const float *from) {
    Reals values;
    memcpy(&values, from, sizeof values);
    return values;
}

RULE void reals_store(float *to, Reals values) {
    typedef Reals Unaligned __attribute__((aligned(4)));
    *(Unaligned *)to = values;
}

RULE Words words_load(const uint8_t *from) {
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

RULE uint32_t words_sum(Words words) {
    uint32_t sum = 0;
    for (int32_t lane = 0; lane < LANES; lane++)
        sum += words[lane];
    return sum;
}

RULE uint32_t load_u32(const uint8_t *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

RULE uint64_t load_u64(const uint8_t *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

#if LANES == 16
#include "quant/vector/lanes_avx512.h"
#elif LANES == 8
#include "quant/vector/lanes_avx2.h"
#else
#include "quant/vector/lanes_portable.h"
#endif

RULE Reals reals_load_f16(const uint8_t *from) {
    Halves halves;
    memcpy(&halves, from, sizeof halves);
    return reals_from_halves(halves);
}

RULE ByteLanes low_nibbles(ByteLanes bytes) {
    return bytes & 15;
}

RULE ByteLanes high_nibbles(ByteLanes bytes) {
    return (ByteLanes)((Words)bytes >> 4) & 15;
}
