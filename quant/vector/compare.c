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
    // Two sets of sums take turns, so that no addition waits for the last.
    ErrorLanes even = {0};
    ErrorLanes odd = {0};
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        error_step(&even, reals_load(values + i), reals_load(references + i));
        error_step(&odd, reals_load(values + i + LANES), reals_load(references + i + LANES));
    }
    const ErrorLanes both = {even.aa + odd.aa, even.rr + odd.rr, even.dd + odd.dd,
                             reals_max(even.largest, odd.largest), even.matches + odd.matches};
    return error_finish(both, values, references, count);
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

double KERNEL(equal_cells)(const Decoder *a, Position in_a, const Decoder *b, Position in_b,
                           int64_t count) {
    static const float lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t *codes = codes_at(a, in_a);
    if (memcmp(codes, codes_at(b, in_b), (size_t)count / 2) != 0)
        return -1;
    float a_scales[CELL_RUN_VALUES / CELL + CELL], b_scales[CELL_RUN_VALUES / CELL + CELL];
    KERNEL(cell_scales)(a, in_a, count, a_scales);
    KERNEL(cell_scales)(b, in_b, count, b_scales);
    const int64_t cells = count / CELL;
    Reals sum = reals_of(0);
    Words doubts = words_of(0);
    Words used = words_of(0);
    for (int64_t cell = 0; cell < cells; cell += LANES, codes += 8 * LANES) {
        const Mask inside = mask_less(reals_load(lane_numbers), reals_of((float)(cells - cell)));
        const Reals sums = reals_evens(cell_squares(words_load(codes)),
                                       cell_squares(words_load(codes + 4 * LANES)));
        const Reals squares = reals_choose(inside, reals_from_ints(reals_bits(sums)), reals_of(0));
        const Reals scale = reals_choose(inside, reals_load(a_scales + cell), reals_of(0));
        const Reals other = reals_choose(inside, reals_load(b_scales + cell), reals_of(0));
        // Zero only if the scales are equal, or finite over a cell of zeros.
        doubts |= reals_bits((scale - other) * squares);
        used |= reals_bits(squares);
        sum = reals_fma(scale * squares, scale, sum);
    }
    const float total = reals_sum(sum);
    return !any_bit(doubts << 1) && (is_safe_square(total) || !any_bit(used)) ? total / 4 : -1;
}
