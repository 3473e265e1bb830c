// What the kernels that count share.
#pragma once

#include "quant/vector/declarations.h"

// Loaded on its own, which is cheaper than a shift.
RULE uint16_t top_half(const float *value) {
    uint16_t half;
    memcpy(&half, (const uint8_t *)value + 2, sizeof half);
    return half;
}

// A table that is 1 at code 2 x pair and 16 at the next, so that a byte can count both.
RULE ByteLanes pair_marks(int32_t pair) {
    static const uint8_t marks[30] = {[14] = 1, [15] = 16};
    return byte_lanes_table(marks + 14 - 2 * pair);
}
