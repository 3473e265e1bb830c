// The encoders: a basis for each cell, a scale for each block, then the elements.
#include "quant/vector/sums.h"

constexpr int32_t VECTORS_PER_CELL = CELL / LANES;
constexpr int32_t RUN_CELLS = RUN_VALUES / CELL;

// Of LANES cells. Only values that are not finite need `careful`.
RULE Reals amax_of_cells(const float *values, bool careful) {
    Reals cells[LANES];
#pragma GCC unroll 16
    for (int32_t cell = 0; cell < LANES; cell++) {
        for (int32_t lane = 0; lane < CELL; lane += LANES) {
            const Reals value = reals_load(values + cell * CELL + lane);
            const Reals magnitude = careful ? reals_finite_abs(value) : reals_abs(value);
            cells[cell] = lane ? magnitudes_max(magnitude, cells[cell]) : magnitude;
        }
    }
    return fold_vectors(cells, LANES, FOLD_MAX);
}

void KERNEL(cell_amax)(const float *values, int64_t count, float *amax) {
    Reals top = reals_of(0);
    for (int64_t first = 0; first < count; first += LANES * CELL) {
        const Reals largest = amax_of_cells(values + first, false);
        top = magnitudes_max(largest, top);
        reals_store(amax + first / CELL, largest);
    }
    if (mask_bits(mask_less(top, reals_of(INFINITY))) == ALL_LANES)
        return;
    for (int64_t first = 0; first < count; first += LANES * CELL)
        reals_store(amax + first / CELL, amax_of_cells(values + first, true));
}

// Halves a list by combining neighbours. It may work in place.
RULE void fold_list(const float *from, int64_t count, Fold fold, float *to) {
    for (int64_t i = 0; i < count; i += 2 * LANES)
        reals_store(to + i / 2,
                    fold_pair(reals_load(from + i), reals_load(from + i + LANES), fold));
}

RULE void cell_errors(const float *values, int64_t count, const float *divisors, const float *units,
                      int32_t shift, Ties ties, float *errors) {
    for (int64_t first = 0; first < count / CELL; first += LANES) {
        Reals parts[CELL];
#pragma GCC unroll 16
        for (int32_t part = 0; part < CELL; part++) {
            const int64_t block = (first + part / VECTORS_PER_CELL) >> shift;
            parts[part] = search_error(reals_load(values + first * CELL + part * LANES),
                                       reals_of(divisors[block]), reals_of(units[block]), ties);
        }
        reals_store(errors + first, fold_vectors(parts, CELL, FOLD_SUM));
    }
}

// Each block's error under the given scales, in the units that `first_scales` set.
static void block_errors(const Encoder *encoder, const float *values, int64_t count,
                         const float *scales, const float *first_scales, float *errors) {
    float divisors[RUN_CELLS + LANES] = {};
    float units[RUN_CELLS + LANES] = {};
    for (int64_t i = 0; i < count / encoder->block_cols; i += LANES) {
        reals_store(divisors + i, reals_load(scales + i) * encoder->global);
        reals_store(units + i, error_unit(reals_load(first_scales + i) * encoder->global));
    }
    const int32_t shift = encoder->block_cols == CELL ? 0 : 1;
    if (encoder->ties == TIES_EVEN)
        cell_errors(values, count, divisors, units, shift, TIES_EVEN, errors);
    else
        cell_errors(values, count, divisors, units, shift, TIES_ZERO, errors);
    if (shift)
        fold_list(errors, count / CELL, FOLD_SUM, errors);
}

static void try_rivals(const Encoder *encoder, const float *values, int64_t count,
                       const float *amax, float *scales) {
    float rivals[RUN_CELLS + 2 * LANES] = {};
    float errors[RUN_CELLS + 2 * LANES] = {};
    float rival_errors[RUN_CELLS + 2 * LANES] = {};
    const int64_t blocks = count / encoder->block_cols;
    for (int64_t i = 0; i < blocks; i += LANES)
        reals_store(rivals + i, rival_scale(encoder, reals_load(amax + i), reals_load(scales + i)));
    block_errors(encoder, values, count, scales, scales, errors);
    block_errors(encoder, values, count, rivals, scales, rival_errors);
    for (int64_t i = 0; i < blocks; i += LANES) {
        const Mask wins = mask_less(reals_load(rival_errors + i), reals_load(errors + i));
        reals_store(scales + i, reals_choose(wins, reals_load(rivals + i), reals_load(scales + i)));
    }
}

void KERNEL(choose_scales)(const Encoder *encoder, const float *values, int64_t count,
                           const float *basis, float *scales) {
    float folded[RUN_CELLS / 2 + 2 * LANES];
    const Encoder fixed = *encoder;
    const int64_t run = encoder_run(encoder);
    for (int64_t width = CELL; width < run && fixed.rule != RULE_NONE; width *= 2) {
        fold_list(basis, quotient(count, width), FOLD_MAX, folded);
        basis = folded;
    }
    const int64_t blocks = quotient(count, run);
    for (int64_t i = 0; i < blocks; i += LANES)
        reals_store(scales + i, block_scale(&fixed, reals_load(basis + i)));
    if (rule_searches(fixed.rule))
        try_rivals(encoder, values, count, basis, scales);
}

typedef struct {
    const Encoder *encoder;
    const float *values, *divisors;
    const float *inverses; // of the divisors if they are exact, to spare the division; or nullptr
    int64_t count;
    float *results;
    uint8_t *codes;
} Quantising;

RULE void quantise_step(Quantising job, const Encoder *encoder, Element element, Ties ties,
                        int64_t first) {
    const int32_t shift = __builtin_ctzll((uint64_t)encoder_run(encoder));
    const Grid grid = grid_of(element, encoder->bits);
#pragma GCC unroll 2
    for (int32_t lane = 0; lane < ERROR_STEP; lane += LANES) {
        const int64_t i = first + lane;
        const int64_t block = (first + lane / CELL * CELL) >> shift;
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every block has a divisor
        const Reals divisor = reals_of(job.divisors[block]);
        const Reals value = reals_load(job.values + i);
        const Reals scaled = job.inverses ? value * job.inverses[block] : value / divisor;
        const Reals rounded = round_to_element(scaled, element, grid, ties);
        reals_store(job.results + i, rounded * divisor);
        if (job.codes)
            words_store_u8(job.codes + i, encoder_code(encoder, rounded));
    }
}

// The sums run some steps behind, as one chain would be too long for the processor to overlap.
RULE ErrorLanes quantise_as(Quantising job, Element element, Ties ties) {
    const int64_t lag = min_i64(8 * CELL, job.count);
    const Encoder encoder = *job.encoder;
    ErrorLanes lanes = {};
    int64_t at = 0;
    for (; at < lag; at += ERROR_STEP)
        quantise_step(job, &encoder, element, ties, at);
    for (; at < job.count; at += ERROR_STEP) {
        error_step(&lanes, job.results + at - lag, job.values + at - lag);
        quantise_step(job, &encoder, element, ties, at);
    }
    for (at -= lag; at < job.count; at += ERROR_STEP)
        error_step(&lanes, job.results + at, job.values + at);
    return lanes;
}

ErrorSums KERNEL(quantise)(const Encoder *encoder, const float *values, int64_t count,
                           const float *scales, float *results, uint8_t *codes) {
    float divisors[RUN_CELLS + LANES];
    float inverses[RUN_CELLS + LANES];
    const int64_t blocks = quotient(count, encoder_run(encoder));
    for (int64_t i = 0; i < blocks; i += LANES)
        reals_store(divisors + i, reals_load(scales + i) * encoder->global);
    Quantising job = {.encoder = encoder, .values = values, .divisors = divisors, .count = count};
    job.results = results;
    const Element element = encoder->element;
    ErrorLanes lanes;
    // The commonest cases get loops in which all this is constant.
    if (codes) {
        job.codes = codes;
        lanes = quantise_as(job, element, encoder->ties);
    } else if (encoder->ties == TIES_EVEN && element == ELEMENT_E2M1 && rule_is_mx(encoder->rule)) {
        for (int64_t i = 0; i < blocks; i += LANES)
            reals_store(inverses + i, 1.0F / reals_load(divisors + i));
        job.inverses = inverses;
        lanes = quantise_as(job, ELEMENT_E2M1, TIES_EVEN);
    } else if (encoder->ties == TIES_EVEN && element == ELEMENT_E2M1) {
        lanes = quantise_as(job, ELEMENT_E2M1, TIES_EVEN);
    } else if (encoder->ties == TIES_EVEN && element == ELEMENT_E4M3) {
        lanes = quantise_as(job, ELEMENT_E4M3, TIES_EVEN);
    } else if (encoder->ties == TIES_EVEN && element == ELEMENT_INT) {
        lanes = quantise_as(job, ELEMENT_INT, TIES_EVEN);
    } else {
        lanes = quantise_as(job, element, encoder->ties);
    }
    return error_finish(lanes, results, values, count);
}
