// Sums over a run, in float32 lanes. Where that could lose something (values that are not finite,
// or squares beyond float32's range) the reference takes the run instead, in double precision.
#pragma once

#include "quant/vector/declarations.h"

RULE bool is_safe_square(float sum) {
    return sum > 0x1p-80F && sum < 0x1p120F;
}

RULE bool any_bit(Words words) {
    return mask_bits(mask_equal(reals_from_ints(words), reals_of(0))) != (1U << LANES) - 1;
}

typedef struct {
    Reals aa, rr, dd, largest;
    Words matches;
} ErrorLanes;

RULE void error_step(ErrorLanes *lanes, Reals value, Reals reference) {
    const Reals difference = value - reference;
    lanes->aa = reals_fma(value, value, lanes->aa);
    lanes->rr = reals_fma(reference, reference, lanes->rr);
    lanes->dd = reals_fma(difference, difference, lanes->dd);
    lanes->largest = reals_max(reals_abs(difference), lanes->largest);
    lanes->matches = words_count(lanes->matches, mask_equal(value, reference));
}

// Completes the sums of a run that is not the usual kind: tiny, huge, or unlike its reference.
ErrorSums KERNEL(unusual_sums)(ErrorSums sums, const float *values, const float *references,
                               int64_t count);

RULE ErrorSums error_finish(ErrorLanes lanes, const float *values, const float *references,
                            int64_t count) {
    // One tree adds all four across their lanes.
    const Reals matches = reals_from_ints(lanes.matches);
    const Reals squares = reals_evens(lanes.aa, lanes.rr) + reals_odds(lanes.aa, lanes.rr);
    const Reals others = reals_evens(lanes.dd, matches) + reals_odds(lanes.dd, matches);
    Reals all = reals_evens(squares, others) + reals_odds(squares, others);
    for (int32_t left = LANES; left > 4; left /= 2)
        all = reals_evens(all, all) + reals_odds(all, all);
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
