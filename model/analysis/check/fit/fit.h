// How well a matrix fits its reference, and how well its format should.
#pragma once

#include "model/weight.h"
#include "quant/tally.h"

typedef struct {
    double error;    // relative RMS; infinite against a reference of zeros
    double gain;     // the values are about this many times the reference
    double residual; // the relative RMS that is left once that gain is allowed
} Fit;

Fit fit_of(const ErrorSums *sums);

// The relative RMS that a weight's format gives on trained weights.
double typical_error(const Weight *weight);

// The most that a sound matrix of such a format shows.
double error_limit(double typical);

// Whether one error is so much the smaller that it is no accident of the sample.
static inline bool is_far_better(double error, double other) {
    return error < 0.7 * other;
}

// The relative RMS that is left once each row and each column has a positive gain of its own;
// infinite if there are no such gains.
double residual_after_channel_gains(const float *values, const float *references, int64_t rows,
                                    int64_t cols);
