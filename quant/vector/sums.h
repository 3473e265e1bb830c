// Sums over a run, in float32 lanes. Where that could lose something (values that are not finite,
// or squares beyond float32's range) the reference takes the run instead, in double precision.
#pragma once

#include "quant/vector/declarations.h"
#include "quant/vector/fold.h"

RULE bool is_safe_square(float sum) {
    return sum > 0x1p-80F && sum < 0x1p120F;
}

RULE bool any_bit(Words words) {
    return mask_bits(mask_equal(reals_from_ints(words), reals_of(0))) != ALL_LANES;
}

constexpr int32_t ERROR_STEP = 2 * LANES;

// Two sets of sums take turns, so that no addition waits for the last.
typedef struct {
    Reals aa[2], rr[2], dd[2], largest;
    Words matches;
} ErrorLanes;

RULE void error_step(ErrorLanes *lanes, const float *values, const float *references) {
    for (int32_t turn = 0; turn < 2; turn++) {
        const Reals value = reals_load(values + turn * LANES);
        const Reals reference = reals_load(references + turn * LANES);
        const Reals distance = reals_abs(value - reference);
        lanes->aa[turn] = reals_fma(value, value, lanes->aa[turn]);
        lanes->rr[turn] = reals_fma(reference, reference, lanes->rr[turn]);
        lanes->dd[turn] = reals_fma(distance, distance, lanes->dd[turn]);
        lanes->largest = magnitudes_max(distance, lanes->largest);
        lanes->matches = words_count(lanes->matches, mask_no_bits(distance));
    }
}

// Completes the sums of a run that is not the usual kind: tiny, huge, or unlike its reference.
ErrorSums KERNEL(unusual_sums)(ErrorSums sums, const float *values, const float *references,
                               int64_t count);

RULE ErrorSums error_finish(ErrorLanes lanes, const float *values, const float *references,
                            int64_t count) {
    // One tree adds all four across their lanes.
    const Reals squares =
        fold_dealt(lanes.aa[0] + lanes.aa[1], lanes.rr[0] + lanes.rr[1], 0, FOLD_SUM);
    const Reals others =
        fold_dealt(lanes.dd[0] + lanes.dd[1], reals_from_ints(lanes.matches), 0, FOLD_SUM);
    Reals all = fold_dealt(squares, others, 1, FOLD_SUM);
    for (int32_t round = 2; 1 << round < LANES; round++)
        all = fold_dealt(all, all, round, FOLD_SUM);
    const float aa = all[0], rr = all[1], dd = all[2];
    // The law of cosines is the more exact way to a.r, until one side dwarfs the other.
    const ErrorSums sums = {.aa = aa,
                            .rr = rr,
                            .dd = dd,
                            .ar = ((double)aa + rr - dd) / 2,
                            .max_abs = reals_largest(lanes.largest),
                            .mismatches = count - (int64_t)all[3]};
    if (is_safe_square(rr) && aa < 4 * rr && rr < 4 * aa &&
        (is_safe_square(dd) || !sums.mismatches))
        return sums;
    return KERNEL(unusual_sums)(sums, values, references, count);
}
