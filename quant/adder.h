// Adds values that occur many times each to statistics. It sums about the first value in double
// precision, which has bits to spare for that.
#pragma once

#include <float.h>

#include "quant/tally.h"

typedef struct {
    StatsTally *stats;
    Moments moments;
    double pivot, sum, squares;
} Adder;

static inline void adder_add(Adder *adder, double value, uint64_t count) {
    Moments *moments = &adder->moments;
    if (count == 0 || !(fabs(value) < INFINITY)) {
        moments->non_finite += (int64_t)count;
        return;
    }
    if (moments->finite == 0)
        adder->pivot = moments->min = moments->max = value;
    const double distance = value - adder->pivot;
    adder->sum += distance * (double)count;
    adder->squares += distance * distance * (double)count;
    moments->finite += (int64_t)count;
    moments->zeros += value == 0 ? (int64_t)count : 0;
    moments->min = value < moments->min ? value : moments->min;
    moments->max = value > moments->max ? value : moments->max;
    const double held = value > FLT_MAX ? FLT_MAX : value < -FLT_MAX ? -FLT_MAX : value;
    histogram_add(&adder->stats->values, histogram_key((float)held), count);
}

static inline void adder_finish(Adder *adder) {
    Moments *moments = &adder->moments;
    const double drift = moments->finite ? adder->sum / (double)moments->finite : 0;
    moments->mean = adder->pivot + drift;
    moments->spread =
        isinf(adder->squares) ? INFINITY : fmax(adder->squares - drift * adder->sum, 0);
    moments_merge(&adder->stats->moments, moments);
}
