// Slabs of random bytes, in every arrangement that a scheme can describe.
#pragma once

#include "quant/random.h"
#include "quant/workspace.h"

constexpr int32_t SAMPLE_MXFP4 = 12;
constexpr int32_t SAMPLE_NVFP4 = 13;
constexpr int32_t SAMPLE_SCHEME_COUNT = 44;

// `cols` may be rounded up to what the arrangement needs.
Scheme sample_scheme(int32_t index, int64_t rows, int64_t cols);

// Release with free_slab. Floats are tame (finite, and near 1) unless `wild`.
Slab sample_slab(Random *random, const Scheme *scheme, Rect rect, bool wild);
Slab slab_of_floats(const float *values, int64_t rows, int64_t cols);
uint8_t *plane_bytes(const Slab *slab, PlaneRole role);
void free_slab(Slab *slab);

// By the definition in slab.h, as the weight is oriented, counted from the slab's first value.
float defined_value(const Slab *slab, int64_t row, int64_t col);

// Runs a pass over one slab. Free the result.
Tally *run_pass(const Kernels *kernels, Pass pass, const Slab *subject, const Slab *reference,
                const Output *output);
