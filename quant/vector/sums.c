// Sums over a run, in float32 lanes. Where that could lose something (values that are not finite,
// or squares beyond float32's range) the reference takes the run instead, in double precision.
#include "quant/vector/declarations.h"

static bool all_zero(const float *values, int64_t count) {
    Words bits = words_of(0);
    for (int64_t i = 0; i < count; i += LANES)
        bits |= reals_bits(reals_load(values + i));
    return reals_largest(reals_from_ints(bits & 0x7fffffff)) == 0;
}

RULE bool is_safe_square(float sum) {
    return sum > 0x1p-80F && sum < 0x1p120F;
}

static double dot_product(const float *values, const float *references, int64_t count) {
    Reals sum = reals_of(0);
    for (int64_t i = 0; i < count; i += LANES)
        sum = reals_fma(reals_load(values + i), reals_load(references + i), sum);
    return reals_sum(sum);
}

// Two sets of these take turns, so that no addition waits for the last.
typedef struct {
    Reals aa, rr, dd, largest;
} ErrorLanes;

RULE void error_step(ErrorLanes *lanes, Words *matches, Reals value, Reals reference) {
    const Reals difference = value - reference;
    lanes->aa = reals_fma(value, value, lanes->aa);
    lanes->rr = reals_fma(reference, reference, lanes->rr);
    lanes->dd = reals_fma(difference, difference, lanes->dd);
    lanes->largest = reals_max(reals_abs(difference), lanes->largest);
    *matches = words_count(*matches, mask_equal(value, reference));
}

ErrorSums KERNEL(compare)(const float *values, const float *references, int64_t count) {
    ErrorLanes even = {0};
    ErrorLanes odd = {0};
    Words matches = words_of(0);
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        error_step(&even, &matches, reals_load(values + i), reals_load(references + i));
        error_step(&odd, &matches, reals_load(values + i + LANES),
                   reals_load(references + i + LANES));
    }
    const float aa = reals_sum(even.aa + odd.aa);
    const float rr = reals_sum(even.rr + odd.rr);
    const float dd = reals_sum(even.dd + odd.dd);
    const int64_t mismatches = count - words_sum(matches);
    if (!(is_safe_square(aa) || all_zero(values, count)) ||
        !(is_safe_square(rr) || all_zero(references, count)) ||
        !(is_safe_square(dd) || !mismatches))
        return reference_kernels.compare(values, references, count);
    // The law of cosines is the more exact way to a.r, until one side dwarfs the other.
    const bool alike = aa < 4 * rr && rr < 4 * aa;
    return (ErrorSums){
        .aa = aa,
        .rr = rr,
        .ar = alike ? ((double)aa + rr - dd) / 2 : dot_product(values, references, count),
        .dd = dd,
        .max_abs = reals_largest(reals_max(even.largest, odd.largest)),
        .mismatches = mismatches,
    };
}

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

// Fills in all but the spread; the mean is only as good as a float32 sum.
static Moments first_moments(const float *values, int64_t count) {
    Reals low[2] = {reals_of(INFINITY), reals_of(INFINITY)};
    Reals high[2] = {-low[0], -low[0]};
    Reals sum[2] = {0};
    Words zeros = words_of(0);
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        for (int32_t turn = 0; turn < 2; turn++) {
            const Reals value = reals_load(values + i + turn * LANES);
            low[turn] = reals_min(value, low[turn]);
            high[turn] = reals_max(value, high[turn]);
            sum[turn] += value;
            zeros = words_count(zeros, mask_equal(value, reals_of(0)));
        }
    }
    return (Moments){.finite = count,
                     .zeros = words_sum(zeros),
                     .min = -reals_largest(-reals_min(low[0], low[1])),
                     .max = reals_largest(reals_max(high[0], high[1])),
                     .mean = reals_sum(sum[0] + sum[1]) / (float)count};
}

// Sums about the rough mean lose nothing to a mean that is large. False if float32 will not do.
static bool refine_moments(const float *values, int64_t count, Moments *moments) {
    const Reals pivot = reals_of((float)moments->mean);
    Reals sum[2] = {0};
    Reals squares[2] = {0};
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        for (int32_t turn = 0; turn < 2; turn++) {
            const Reals distance = reals_load(values + i + turn * LANES) - pivot;
            sum[turn] += distance;
            squares[turn] = reals_fma(distance, distance, squares[turn]);
        }
    }
    const double drift = reals_sum(sum[0] + sum[1]);
    const float square_sum = reals_sum(squares[0] + squares[1]);
    moments->mean += drift / (double)count;
    moments->spread = fmax(square_sum - drift * drift / (double)count, 0);
    return is_safe_square(square_sum);
}

void KERNEL(moments)(const float *values, int64_t count, Moments *moments) {
    int64_t done = count / (2 * LANES) * (2 * LANES);
    Moments run = first_moments(values, done);
    if (run.min == run.max && fabs(run.mean) < INFINITY)
        moments_add(moments, run.min, done);
    else if (done > 0 && refine_moments(values, done, &run))
        moments_merge(moments, &run);
    else
        done = 0;
    reference_kernels.moments(values + done, count - done, moments);
}

void KERNEL(count_keys)(const float *values, int64_t count, uint32_t *keys) {
    const uint8_t *top_halves = (const uint8_t *)values + 2;
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        uint16_t key;
        memcpy(&key, top_halves + 4 * i, sizeof key);
        keys[key]++;
    }
}

int32_t KERNEL(next_count)(const uint32_t *counts, int32_t first, int32_t end) {
    for (; first + LANES <= end; first += LANES) {
        const Reals lanes = reals_from_ints(words_load((const uint8_t *)(counts + first)));
        const uint32_t used = ~mask_bits(mask_equal(lanes, reals_of(0))) & ((1U << LANES) - 1);
        if (used)
            return first + __builtin_ctz(used);
    }
    return reference_kernels.next_count(counts, first, end);
}
