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
ErrorSums KERNEL(quantise)(const Encoder *encoder, const float *values, int64_t count,
                           const float *scales, float *results, uint8_t *codes);
ErrorSums KERNEL(compare)(const float *values, const float *references, int64_t count);
void KERNEL(add_counted)(const float *elements, float scale, const uint32_t *counts,
                         Moments *moments, uint32_t *keys);
void KERNEL(count_nibbles)(const uint8_t *bytes, int64_t count, uint64_t *counts);
double KERNEL(equal_cells)(const Decoder *a, Position in_a, const Decoder *b, Position in_b,
                           int64_t count);

// The scale of each cell in a run of up to CELL_RUN_VALUES, for equal_cells.
void KERNEL(cell_scales)(const Decoder *decoder, Position stored, int64_t count, float *out);
