// This instruction set's kernels. kernels.h says what each does.
#pragma once

#include "quant/kernels.h"

void KERNEL(decode_scaled)(const Decoder *decoder, Rect stored, float *out, int64_t stride);
void KERNEL(transpose)(const float *from, int64_t from_stride, int64_t rows, int64_t cols,
                       float *to, int64_t to_stride);
void KERNEL(range)(const float *values, int64_t count, RangeTally *range);
void KERNEL(range_of_halves)(const uint8_t *bytes, int64_t count, Element element,
                             RangeTally *range);
void KERNEL(moments)(const float *values, int64_t count, Moments *moments);
void KERNEL(count_keys)(const float *values, int64_t count, uint32_t *keys);
int32_t KERNEL(next_count)(const uint32_t *counts, int32_t first, int32_t end);
void KERNEL(cell_amax)(const float *values, int64_t count, float *amax);
void KERNEL(choose_scales)(const Encoder *encoder, const float *values, int64_t count,
                           const float *basis, float *scales);
void KERNEL(quantise)(const Encoder *encoder, const float *values, int64_t count,
                      const float *scales, float *results, uint8_t *codes);
ErrorSums KERNEL(compare)(const float *values, const float *references, int64_t count);
