// The scale of one block, a value at a time: for the reference and for GPU threads.
#pragma once

#include "quant/scale_rule.h"

SHARED float cell_error(const float *values, float divisor, float unit, Ties ties) {
    float sums[CELL];
    for (int32_t i = 0; i < CELL; i++)
        sums[i] = search_error(values[i], divisor, unit, ties);
    for (int32_t count = CELL / 2; count > 0; count /= 2)
        for (int32_t i = 0; i < count; i++)
            sums[i] = sums[2 * i] + sums[2 * i + 1];
    return sums[0];
}

SHARED float block_error(const Encoder *encoder, const float *values, float scale, float unit) {
    const float divisor = scale * encoder->global;
    const float first = cell_error(values, divisor, unit, encoder->ties);
    if (encoder->block_cols == CELL)
        return first;
    return first + cell_error(values + CELL, divisor, unit, encoder->ties);
}

// `values`, the block padded with zeros, is read only by a rule that searches.
SHARED float choose_scale(const Encoder *encoder, const float *values, float basis) {
    const float scale = block_scale(encoder, basis);
    if (!rule_searches(encoder->rule))
        return scale;
    const float rival = rival_scale(encoder, basis, scale);
    const float unit = error_unit(scale * encoder->global);
    const bool rival_wins =
        block_error(encoder, values, rival, unit) < block_error(encoder, values, scale, unit);
    return rival_wins ? rival : scale;
}

SHARED float encoder_round(const Encoder *encoder, float value, float divisor) {
    const Grid grid = grid_of(encoder->element, encoder->bits);
    return round_to_element(value / divisor, encoder->element, grid, encoder->ties);
}
