// The inner loops of every pass, as a table: the plain C reference, or one instruction set's.
#pragma once

#include "quant/decoder.h"
#include "quant/product.h"
#include "quant/scale_rule.h"

// The most that a kernel takes from one row at once, so that it stays in L1.
constexpr int32_t RUN_VALUES = 2048;
constexpr int32_t CELL_RUN_VALUES = 8 * RUN_VALUES; // or, where it only looks at codes and scales
// Counts of floats are multiples of this, and of a block; pad with zeros.
constexpr int32_t RUN_UNIT = 32;
constexpr int32_t RUN_SLACK = 512; // floats after any buffer that a kernel may read or overwrite

typedef struct {
    const char *name;
    bool counts_byte_pairs; // pays only with the large L1 cache that comes with AVX-512

    // Each decodes a rectangle of the stored matrix, at most RUN_VALUES wide. Its start is aligned
    // as a slab's is, and each row may be overwritten up to the next such boundary. A trellis comes
    // out transposed.
    void (*decode_scaled)(const Decoder *decoder, Rect stored, float *out, int64_t stride);
    void (*decode_trellis)(const Slab *slab, Rect stored, float *out, int64_t stride);
    void (*decode_super_block)(const Slab *slab, Rect stored, float *out, int64_t stride);

    // `rows` and `cols`, of the source, are rounded up to multiples of 16.
    void (*transpose)(const float *from, int64_t from_stride, int64_t rows, int64_t cols, float *to,
                      int64_t to_stride);

    // Adds to amax and non_finite.
    void (*range)(const float *values, int64_t count, RangeTally *range);

    // These three take any count. The first two add to their tally; `keys` counts top 16 bits.
    void (*range_of_halves)(const uint8_t *bytes, int64_t count, Element element,
                            RangeTally *range);
    void (*moments)(const float *values, int64_t count, Moments *moments);
    void (*count_keys)(const float *values, int64_t count, uint32_t *keys);

    // Adds each of 256 elements times `scale`, as many times as `counts` says.
    void (*add_counted)(const float *elements, float scale, const uint32_t *counts,
                        Moments *moments, uint32_t *keys);

    // Adds the moments, keys and codes of a slab of whole GGUF blocks. The reference has none, and
    // decodes them like anything else.
    void (*add_super_blocks)(const Slab *slab, StatsTally *stats, uint32_t *keys);

    // Adds both nibbles of each byte to 16 counts.
    void (*count_nibbles)(const uint8_t *bytes, int64_t count, uint64_t *counts);

    // The index of the first count that is not zero, from `first` on, or else `end`.
    int32_t (*next_count)(const uint32_t *counts, int32_t first, int32_t end);

    // The largest finite magnitude in each cell.
    void (*cell_amax)(const float *values, int64_t count, float *amax);

    // From a basis for each cell to a scale for each run of encoder_run() values.
    void (*choose_scales)(const Encoder *encoder, const float *values, int64_t count,
                          const float *basis, float *scales);

    // Returns what `compare` would, of the results against the values. `codes` may be nullptr.
    ErrorSums (*quantise)(const Encoder *encoder, const float *values, int64_t count,
                          const float *scales, float *results, uint8_t *codes);

    // Without first_mismatch.
    ErrorSums (*compare)(const float *values, const float *references, int64_t count);

    // Shows without decoding them that two runs of E2M1 cells, the same in codes and in scales, are
    // equal, and gives their sum of squares. Negative if it cannot. See slab_has_e2m1_cells.
    double (*equal_cells)(const Decoder *a, Position in_a, const Decoder *b, Position in_b,
                          int64_t count);

    // See product.h.
    void (*panel_product)(const Panel *panel, Operand x, double *sums);
} Kernels;

extern const Kernels reference_kernels;

// The tables that this processor can run, fastest first and the reference last.
int32_t kernels_count(void);
const Kernels *kernels_at(int32_t index);

// The fastest, unless QUANTSCOPE_KERNELS in the environment names another of those.
const Kernels *kernels_best(void);

static inline int64_t first_mismatch(const ErrorSums *sums, const float *values,
                                     const float *references) {
    int64_t first = 0;
    while (sums->mismatches && values[first] == references[first])
        first++;
    return first;
}

// `compare` for any count up to RUN_VALUES, with its first mismatch.
static inline ErrorSums kernels_compare(const Kernels *kernels, const float *values,
                                        const float *references, int64_t count) {
    const int64_t whole = round_down(count, RUN_UNIT);
    ErrorSums sums = kernels->compare(values, references, whole);
    for (int64_t i = whole; i < count; i++)
        error_sums_add_pair(&sums, values[i], references[i], i);
    sums.first_mismatch = first_mismatch(&sums, values, references);
    return sums;
}

// The values of a row that kernels give one scale. A wider block repeats its scale.
static inline int64_t encoder_run(const Encoder *encoder) {
    return encoder->rule == RULE_NONE ? RUN_UNIT : min_i64(encoder->block_cols, 128);
}
