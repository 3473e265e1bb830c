// The range and the moments of a run.
#include "quant/vector/sums.h"

void KERNEL(range)(const float *values, int64_t count, RangeTally *range) {
    // As integers, magnitudes keep their order and all that is not finite sorts above them.
    int32_t top = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t magnitude = (int32_t)(float_bits(values[i]) & 0x7fffffff);
        top = magnitude > top ? magnitude : top;
    }
    const float amax = float_from_bits((uint32_t)top);
    if (!float_is_finite(amax))
        reference_kernels.range(values, count, range);
    else if (amax > range->amax)
        range->amax = amax;
}

void KERNEL(range_of_halves)(const uint8_t *bytes, int64_t count, Element element,
                             RangeTally *range) {
    int16_t top = 0;
    for (int64_t i = 0; i < count; i++) {
        int16_t code;
        memcpy(&code, bytes + 2 * i, sizeof code);
        code &= 0x7fff;
        top = (int16_t)(code > top ? code : top);
    }
    const float amax = element_value(element, 16, (uint64_t)top);
    if (!float_is_finite(amax))
        reference_kernels.range_of_halves(bytes, count, element, range);
    else if (amax > range->amax)
        range->amax = amax;
}

// How many times each lane's value occurs: once, without `counts`.
RULE Reals weights_at(const uint32_t *counts, int64_t index) {
    return counts ? reals_from_ints(words_load((const uint8_t *)(counts + index))) : reals_of(1);
}

// Fills in all but the spread; the mean is only as good as a float32 sum.
RULE Moments first_moments(const float *values, const uint32_t *counts, int64_t count) {
    Reals low[2] = {reals_of(INFINITY), reals_of(INFINITY)};
    Reals high[2] = {-low[0], -low[0]};
    Reals sum[2] = {};
    Words zeros = words_of(0);
    Words total = words_of(0);
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        for (int32_t turn = 0; turn < 2; turn++) {
            const Reals value = reals_load(values + i + turn * LANES);
            const Reals weight = weights_at(counts, i + turn * LANES);
            const Mask is_zero = mask_equal(value, reals_of(0));
            low[turn] = reals_min(value, low[turn]);
            high[turn] = reals_max(value, high[turn]);
            sum[turn] += value * weight;
            total += reals_truncated(weight);
            zeros = counts ? zeros + reals_truncated(reals_choose(is_zero, weight, reals_of(0)))
                           : words_count(zeros, is_zero);
        }
    }
    const int64_t finite = counts ? words_sum(total) : count;
    return (Moments){.finite = finite,
                     .zeros = words_sum(zeros),
                     .min = -reals_largest(-reals_min(low[0], low[1])),
                     .max = reals_largest(reals_max(high[0], high[1])),
                     .mean = reals_sum(sum[0] + sum[1]) / (float)finite};
}

// Sums about the rough mean lose nothing to a mean that is large. False if float32 will not do.
RULE bool add_moments(const float *values, const uint32_t *counts, int64_t count,
                      Moments *moments) {
    Moments run = first_moments(values, counts, count);
    if (run.min == run.max && fabs(run.mean) < INFINITY) {
        moments_add(moments, run.min, run.finite);
        return true;
    }
    const Reals pivot = reals_of((float)run.mean);
    Reals sum[2] = {};
    Reals squares[2] = {};
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        for (int32_t turn = 0; turn < 2; turn++) {
            const Reals distance = reals_load(values + i + turn * LANES) - pivot;
            const Reals weighted = distance * weights_at(counts, i + turn * LANES);
            sum[turn] += weighted;
            squares[turn] = reals_fma(weighted, distance, squares[turn]);
        }
    }
    const double drift = reals_sum(sum[0] + sum[1]);
    const float square_sum = reals_sum(squares[0] + squares[1]);
    if (!is_safe_square(square_sum))
        return false;
    run.mean += drift / (double)run.finite;
    run.spread = square_sum - drift * drift / (double)run.finite;
    moments_merge(moments, &run);
    return true;
}

void KERNEL(moments)(const float *values, int64_t count, Moments *moments) {
    const int64_t whole = round_down(count, 2 * LANES);
    const int64_t done = add_moments(values, nullptr, whole, moments) ? whole : 0;
    reference_kernels.moments(values + done, count - done, moments);
}

void KERNEL(add_counted)(const float *elements, float scale, const uint32_t *counts,
                         Moments *moments, uint32_t *keys) {
    // A code that does not occur takes the value of one that does, so it cannot be an extreme.
    const Reals stand_in = reals_of(elements[KERNEL(next_count)(counts, 0, 255)]);
    float values[256];
    for (int32_t i = 0; i < 256; i += LANES) {
        const Mask unused = mask_equal(weights_at(counts, i), reals_of(0));
        reals_store(values + i, reals_choose(unused, stand_in, reals_load(elements + i)) * scale);
    }
    if (!add_moments(values, counts, 256, moments)) {
        reference_kernels.add_counted(elements, scale, counts, moments, keys);
        return;
    }
    for (int32_t code = 0; code < 256; code++)
        if (counts[code])
            keys[float_bits(values[code]) >> 16] += counts[code];
}
