// Element formats and encoders as their specifications word them, by search and in double
// precision. Nothing here shares code with quant/.
#pragma once

#include "quant/pass.h"

// NaN for a code that has no number.
double oracle_value(Element element, int32_t bits, uint32_t code);

// The code of the nearest finite value. Zero is code 0, but in NF4.
uint32_t oracle_nearest(Element element, int32_t bits, double value, Ties ties);

// Encodes a whole matrix, with `scales` for each value.
void oracle_encode(const Target *target, Ties ties, const float *values, int64_t rows, int64_t cols,
                   const Encoded *encoded);
