// Counting: histogram keys and nibbles.
#include "quant/vector/count.h"

void KERNEL(count_keys)(const float *values, int64_t count, uint32_t *keys) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        keys[top_half(values + i)]++;
}

int32_t KERNEL(next_count)(const uint32_t *counts, int32_t first, int32_t end) {
    for (; first + LANES <= end; first += LANES) {
        const Reals lanes = reals_from_ints(words_load((const uint8_t *)(counts + first)));
        const uint32_t used = ~mask_bits(mask_equal(lanes, reals_of(0))) & ALL_LANES;
        if (used)
            return first + __builtin_ctz(used);
    }
    return reference_kernels.next_count(counts, first, end);
}

// Each byte of a sum holds the counts of two codes, a nibble each, so 14 additions fit.
constexpr int32_t CODE_PAIRS = 8;
constexpr int32_t VECTORS_PER_SUM = 7;
constexpr int32_t SUM_BYTES = VECTORS_PER_SUM * 4 * LANES;

RULE void add_nibbles(const uint8_t *bytes, Words *totals) {
    ByteLanes sums[CODE_PAIRS] = {};
#pragma GCC unroll 1
    for (int32_t i = 0; i < SUM_BYTES; i += 4 * LANES) {
        const ByteLanes codes = (ByteLanes)words_load(bytes + i);
        for (int32_t pair = 0; pair < CODE_PAIRS; pair++) {
            const ByteLanes marks = pair_marks(pair);
            sums[pair] += byte_lanes_lookup(marks, low_nibbles(codes)) +
                          byte_lanes_lookup(marks, high_nibbles(codes));
        }
    }
    for (int32_t pair = 0; pair < CODE_PAIRS; pair++)
        totals[pair] += byte_lanes_sums(low_nibbles(sums[pair])) +
                        (byte_lanes_sums(high_nibbles(sums[pair])) << 16);
}

void KERNEL(count_nibbles)(const uint8_t *bytes, int64_t count, uint64_t *counts) {
    // Likewise each word of a total holds two counts, of 16 bits even when added across lanes.
    constexpr int32_t TOTAL_BYTES = 64 * SUM_BYTES;
    const int64_t whole = round_down(count, SUM_BYTES);
    for (int64_t first = 0; first < whole; first += TOTAL_BYTES) {
        Words totals[CODE_PAIRS] = {};
        for (int64_t at = first; at < min_i64(whole, first + TOTAL_BYTES); at += SUM_BYTES)
            add_nibbles(bytes + at, totals);
        for (int32_t pair = 0; pair < CODE_PAIRS; pair++) {
            const uint32_t both = words_sum(totals[pair]);
            counts[2 * pair] += both & 0xffff;
            counts[2 * pair + 1] += both >> 16;
        }
    }
    reference_kernels.count_nibbles(bytes + whole, count - whole, counts);
}
