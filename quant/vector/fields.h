// Turns a run of one plane's fields into floats. Codes, scales and zero points all come this way.
#pragma once

#include "quant/kernels.h"

// A factor for each block of 2^shift values, the first of which starts `lead` values early.
typedef struct {
    const float *values;
    int32_t shift;
    int64_t lead;
} BlockFactors;

RULE Reals block_factor(const BlockFactors *factors, int64_t index) {
    return reals_of(factors->values[(factors->lead + index) >> factors->shift]);
}

// Loads `count` fields along a row of fields, each times its factor unless `factors` is nullptr.
// Overwrites `out` up to the next multiple of CELL.
void KERNEL(load_fields)(const Decoder *decoder, PlaneRole role, Position first, int64_t count,
                         const BlockFactors *factors, float *out);
