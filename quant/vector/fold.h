// Sums and maxima across lanes, always as a tree of neighbours.
#pragma once

#include "quant/real.h"

// FOLD_MAX is of magnitudes, and a NaN wins.
typedef enum { FOLD_MAX, FOLD_SUM } Fold;

RULE Reals fold_two(Reals a, Reals b, Fold fold) {
    return fold == FOLD_MAX ? magnitudes_max(a, b) : a + b;
}

// Combines neighbouring lanes: those of `a`, then those of `b`.
RULE Reals fold_pair(Reals a, Reals b, Fold fold) {
    return fold_two(reals_evens(a, b), reals_odds(a, b), fold);
}

RULE Reals fold_dealt(Reals a, Reals b, int32_t round, Fold fold) {
    return fold_two(reals_deal(a, b, round, false), reals_deal(a, b, round, true), fold);
}

// Folds `count` vectors, LANES or more, into one. Each lane gets count / LANES of them.
RULE Reals fold_vectors(Reals *vectors, int32_t count, Fold fold) {
#pragma GCC unroll 4
    for (int32_t round = 0, pairs = count / 2; pairs > 0; round++, pairs /= 2)
#pragma GCC unroll 8
        for (int32_t i = 0; i < pairs; i++)
            vectors[i] = 1 << round < LANES
                             ? fold_dealt(vectors[2 * i], vectors[2 * i + 1], round, fold)
                             : fold_pair(vectors[2 * i], vectors[2 * i + 1], fold);
    return vectors[0];
}
