// Random matrices with the habits of trained ones.
#pragma once

#include <stdint.h>

typedef struct {
    float mean, sigma;
    float tails;        // 0 is Gaussian; at 1 a few values are ten times the rest
    float row_spread;   // of the logarithm of each row's own gain
    float col_spread;   // and each column's
    float outlier_rows; // the extra gain of the few channels that the whole model leans on
    float outlier_cols;
    float low_rank;    // the weight of a pattern that rows and columns share
    float diagonal;    // of each channel passing straight through
    int32_t head_rows; // if not 0, gains sweep through each run of this many rows
    int32_t head_cols; // and each run of this many columns has a gain of its own
} Texture;

// Fills a matrix with BF16 values.
void texture_fill(const Texture *texture, uint64_t seed, int64_t rows, int64_t cols,
                  uint16_t *values);
