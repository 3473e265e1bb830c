// The kernels in plain C, a value at a time. Every other table is tested against these, and falls
// back on them for values that float32 sums cannot hold.
#include "quant/block_encoder.h"
#include "quant/kernels.h"
#include "quant/super_block.h"
#include "quant/trellis.h"

static void decode_scaled(const Decoder *decoder, Rect stored, float *out, int64_t stride) {
    for (int64_t row = 0; row < stored.rows; row++)
        for (int64_t col = 0; col < stored.cols; col++)
            out[row * stride + col] =
                slab_scaled_value(decoder->slab, (Position){stored.row + row, stored.col + col});
}

static void transpose(const float *from, int64_t from_stride, int64_t rows, int64_t cols, float *to,
                      int64_t to_stride) {
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            to[col * to_stride + row] = from[row * from_stride + col];
}

static void range(const float *values, int64_t count, RangeTally *tally) {
    for (int64_t i = 0; i < count; i++) {
        tally->amax = fmaxf(tally->amax, reals_finite_abs(values[i]));
        tally->non_finite += !float_is_finite(values[i]);
    }
}

static void range_of_halves(const uint8_t *bytes, int64_t count, Element element,
                            RangeTally *tally) {
    for (int64_t i = 0; i < count; i++) {
        const float value = element_value(element, 16, bytes[2 * i] + 256U * bytes[2 * i + 1]);
        range(&value, 1, tally);
    }
}

static void moments(const float *values, int64_t count, Moments *tally) {
    for (int64_t i = 0; i < count; i++)
        moments_add(tally, values[i], 1);
}

static void count_keys(const float *values, int64_t count, uint32_t *keys) {
    for (int64_t i = 0; i < count; i++)
        keys[float_bits(values[i]) >> 16]++;
}

static void add_counted(const float *elements, float scale, const uint32_t *counts, Moments *tally,
                        uint32_t *keys) {
    for (int32_t code = 0; code < 256; code++) {
        moments_add(tally, elements[code] * scale, counts[code]);
        keys[float_bits(elements[code] * scale) >> 16] += counts[code];
    }
}

static void count_nibbles(const uint8_t *bytes, int64_t count, uint64_t *counts) {
    for (int64_t i = 0; i < count; i++) {
        counts[bytes[i] & 15]++;
        counts[bytes[i] >> 4]++;
    }
}

static int32_t next_count(const uint32_t *counts, int32_t first, int32_t end) {
    while (first < end && counts[first] == 0)
        first++;
    return first;
}

static void cell_amax(const float *values, int64_t count, float *amax) {
    for (int64_t cell = 0; cell < count / CELL; cell++) {
        RangeTally tally = {};
        range(values + cell * CELL, CELL, &tally);
        amax[cell] = tally.amax;
    }
}

static void choose_scales(const Encoder *encoder, const float *values, int64_t count,
                          const float *basis, float *scales) {
    const int64_t run = encoder_run(encoder);
    for (int64_t first = 0; first < count; first += run) {
        RangeTally tally = {};
        range(basis + first / CELL, run / CELL, &tally);
        scales[first / run] = choose_scale(encoder, values + first, tally.amax);
    }
}

static ErrorSums compare(const float *values, const float *references, int64_t count) {
    ErrorSums sums = {};
    for (int64_t i = 0; i < count; i++)
        error_sums_add_pair(&sums, values[i], references[i], i);
    return sums;
}

static ErrorSums quantise(const Encoder *encoder, const float *values, int64_t count,
                          const float *scales, float *results, uint8_t *codes) {
    for (int64_t i = 0; i < count; i++) {
        const float divisor = scales[i / encoder_run(encoder)] * encoder->global;
        const float rounded = encoder_round(encoder, values[i], divisor);
        results[i] = rounded * divisor;
        if (codes)
            codes[i] = (uint8_t)encoder_code(encoder, rounded);
    }
    return compare(results, values, count);
}

static double equal_cells(const Decoder *a, Position in_a, const Decoder *b, Position in_b,
                          int64_t count) {
    ErrorSums sums = {};
    for (int64_t i = 0; i < count && !sums.mismatches; i++, in_a.col++, in_b.col++)
        error_sums_add_pair(&sums, slab_scaled_value(a->slab, in_a),
                            slab_scaled_value(b->slab, in_b), i);
    return sums.mismatches || sums.non_finite ? -1 : sums.rr;
}

const Kernels reference_kernels = {
    .name = "reference",
    .counts_byte_pairs = true,
    .decode_scaled = decode_scaled,
    .decode_trellis = trellis_decode,
    .decode_super_block = super_block_decode,
    .transpose = transpose,
    .range = range,
    .range_of_halves = range_of_halves,
    .moments = moments,
    .count_keys = count_keys,
    .add_counted = add_counted,
    .count_nibbles = count_nibbles,
    .next_count = next_count,
    .cell_amax = cell_amax,
    .choose_scales = choose_scales,
    .quantise = quantise,
    .compare = compare,
    .equal_cells = equal_cells,
    .panel_product = panel_product,
};
