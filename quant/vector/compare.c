// The error sums of a run, and the proof that two runs of FP4 are equal.
#include "quant/vector/sums.h"

static bool is_summable(double squares, const float *values, int64_t count) {
    Words bits = words_of(0);
    for (int64_t i = 0; squares == 0 && i < count; i += LANES)
        bits |= reals_bits(reals_load(values + i));
    return squares == 0 ? !any_bit(bits << 1) : is_safe_square((float)squares);
}

ErrorSums KERNEL(unusual_sums)(ErrorSums sums, const float *values, const float *references,
                               int64_t count) {
    if (!is_summable(sums.aa, values, count) || !is_summable(sums.rr, references, count) ||
        (sums.mismatches && !is_safe_square((float)sums.dd)))
        return reference_kernels.compare(values, references, count);
    Reals products = reals_of(0);
    for (int64_t i = 0; sums.mismatches && i < count; i += LANES)
        products = reals_fma(reals_load(values + i), reals_load(references + i), products);
    sums.ar = reals_sum(products);
    return sums;
}

ErrorSums KERNEL(compare)(const float *values, const float *references, int64_t count) {
    ErrorLanes lanes = {};
    for (int64_t i = 0; i < count; i += ERROR_STEP)
        error_step(&lanes, values + i, references + i);
    return error_finish(lanes, values, references, count);
}

// Four times the sum of squares of each cell's elements, in the even words.
RULE Reals cell_squares(Words codes) {
    static const uint8_t squares[16] = {0, 1, 4, 9, 16, 36, 64, 144, 0, 1, 4, 9, 16, 36, 64, 144};
    const ByteLanes table = byte_lanes_table(squares);
    return reals_from_bits(
        byte_lanes_sums(byte_lanes_lookup(table, low_nibbles((ByteLanes)codes))) +
        byte_lanes_sums(byte_lanes_lookup(table, high_nibbles((ByteLanes)codes))));
}

static const uint8_t *codes_at(const Decoder *decoder, Position stored) {
    return slab_byte(decoder->slab, PLANE_CODES, (BitPlace){stored.row, stored.col / 2, 0});
}

typedef struct {
    Reals sum;
    Words doubts, used;
} CellSums;

// Of LANES cells, of which only the first `count` are real if the step `is_last`.
RULE void add_cells(CellSums *sums, const uint8_t *codes, const float *scales, const float *others,
                    int64_t count, bool is_last) {
    static const float lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Reals squares = reals_from_ints(reals_bits(
        reals_evens(cell_squares(words_load(codes)), cell_squares(words_load(codes + 4 * LANES)))));
    Reals scale = reals_load(scales);
    Reals other = reals_load(others);
    if (is_last) {
        const Mask inside = mask_less(reals_load(lane_numbers), reals_of((float)count));
        squares = reals_choose(inside, squares, reals_of(0));
        scale = reals_choose(inside, scale, reals_of(0));
        other = reals_choose(inside, other, reals_of(0));
    }
    // Zero only if the scales are equal, or finite over a cell of zeros.
    sums->doubts |= reals_bits((scale - other) * squares);
    sums->used |= reals_bits(squares);
    sums->sum = reals_fma(scale * squares, scale, sums->sum);
}

double KERNEL(equal_cells)(const Decoder *a, Position in_a, const Decoder *b, Position in_b,
                           int64_t count) {
    const uint8_t *codes = codes_at(a, in_a);
    if (memcmp(codes, codes_at(b, in_b), (size_t)count / 2) != 0)
        return -1;
    float a_scales[CELL_RUN_VALUES / CELL + CELL], b_scales[CELL_RUN_VALUES / CELL + CELL];
    KERNEL(cell_scales)(a, in_a, count, a_scales);
    KERNEL(cell_scales)(b, in_b, count, b_scales);
    const int64_t cells = count / CELL;
    CellSums sums = {};
    int64_t cell = 0;
    for (; cell + LANES <= cells; cell += LANES)
        add_cells(&sums, codes + 8 * cell, a_scales + cell, b_scales + cell, LANES, false);
    if (cell < cells)
        add_cells(&sums, codes + 8 * cell, a_scales + cell, b_scales + cell, cells - cell, true);
    const float total = reals_sum(sums.sum);
    const bool is_sure = is_safe_square(total) || !any_bit(sums.used);
    return is_sure && !any_bit(sums.doubts << 1) ? total / 4 : -1;
}
