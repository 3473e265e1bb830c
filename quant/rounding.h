// Rounding to an element format, and the code of the result. Everything saturates.
#pragma once

#include "quant/element.h"
#include "quant/real.h"

typedef enum { TIES_EVEN, TIES_ZERO } Ties;

// The magnitudes of a format: steps of least_normal x 2^-mantissa_bits, which double with each
// power of two above least_normal. An integer format never gets that far.
typedef struct {
    float largest, least_normal;
    int32_t mantissa_bits;
} Grid;

SHARED Grid grid_make(float largest, float least_normal, int32_t mantissa_bits) {
    const Grid grid = {largest, least_normal, mantissa_bits};
    return grid;
}

SHARED Grid grid_of(Element element, int32_t bits) {
    switch (element) {
    case ELEMENT_E2M1: return grid_make(6, 1, 1);
    case ELEMENT_E2M3: return grid_make(7.5F, 1, 3);
    case ELEMENT_E4M3: return grid_make(448, 0x1p-6F, 3);
    case ELEMENT_BF16: return grid_make(0x1.fep127F, 0x1p-126F, 7);
    case ELEMENT_INT: return grid_make((float)((1 << (bits - 1)) - 1), 128, 7);
    default: return grid_make(1, 1, 0); // NF4, of which only `largest` is used
    }
}

// Adding a power of two whose last place is one step makes the hardware round, ties to even.
RULE Reals round_to_grid(Reals values, Grid grid, Ties ties) {
    const Reals magnitude = magnitudes_min(reals_abs(values), reals_of(grid.largest));
    const Reals binade = magnitudes_max(reals_binade(magnitude), reals_of(grid.least_normal));
    const Reals lever =
        reals_from_bits(reals_bits(binade) + ((23U - (uint32_t)grid.mantissa_bits) << 23));
    Reals rounded = (magnitude + lever) - lever;
    if (ties == TIES_ZERO) {
        const Reals step = lever * 0x1p-23F;
        rounded =
            reals_choose(mask_equal(rounded - magnitude, step * 0.5F), rounded - step, rounded);
    }
    return reals_with_sign_of(rounded, values);
}

SHARED float round_to_e4m3(float value) {
    return reals_first(round_to_grid(reals_of(value), grid_of(ELEMENT_E4M3, 8), TIES_EVEN));
}

// BF16 reaches too high for a lever, but its bits round as an integer does.
RULE Reals round_to_bf16(Reals values, Ties ties) {
    const Words bits = reals_bits(reals_min(reals_abs(values), reals_of(0x1.fep127F)));
    const Words rounded = bits + 0x7fff + (bits >> 16 & (ties == TIES_EVEN ? 1U : 0U));
    return reals_with_sign_of(reals_from_bits(rounded & 0xffff0000), values);
}

// The quantiles of a normal distribution that QLoRA (Dettmers et al., 2023) defines.
SHARED const float *nf4_levels(void) {
    static const float levels[16] = {-1.0F,
                                     -0.6961928009986877F,
                                     -0.5250730514526367F,
                                     -0.39491748809814453F,
                                     -0.28444138169288635F,
                                     -0.18477343022823334F,
                                     -0.09105003625154495F,
                                     0.0F,
                                     0.07958029955625534F,
                                     0.16093020141124725F,
                                     0.24611230194568634F,
                                     0.33791524171829224F,
                                     0.44070982933044434F,
                                     0.5626170039176941F,
                                     0.7229568362236023F,
                                     1.0F};
    return levels;
}

// Finds the level below by bisection, then takes the nearer of it and the next.
RULE Words nf4_code(Reals values, Ties ties) {
    const Table16 levels = table16_load(nf4_levels());
    Reals below = reals_of(0);
    for (int32_t step = 8; step > 0; step /= 2) {
        const Reals probe = reals_min(below + (float)step, reals_of(14));
        const Mask short_of = mask_less(values, table16_lookup(levels, reals_truncated(probe)));
        below = reals_choose(short_of, below, probe);
    }
    const Words code = reals_truncated(below);
    const Reals down = values - table16_lookup(levels, code);
    const Reals up = table16_lookup(levels, code + 1) - values;
    const Words tied = ties == TIES_EVEN ? (code + 1) & ~1U : code + (reals_bits(values) >> 31);
    const Reals nearer = reals_choose(mask_less(up, down), below + 1.0F, below);
    return reals_bits(reals_choose(mask_equal(up, down), reals_from_bits(tied),
                                   reals_from_bits(reals_truncated(nearer))));
}

RULE Reals round_to_element(Reals values, Element element, Grid grid, Ties ties) {
    if (element == ELEMENT_BF16)
        return round_to_bf16(values, ties);
    if (element == ELEMENT_TABLE)
        return table16_lookup(table16_load(nf4_levels()), nf4_code(values, ties));
    return round_to_grid(values, grid, ties);
}

// The code of an already rounded element of 8 bits or fewer. -0 keeps its sign.
RULE Words element_code(Reals rounded, Element element, int32_t bits) {
    if (element == ELEMENT_TABLE)
        return nf4_code(rounded, TIES_EVEN);
    if (element == ELEMENT_INT)
        return reals_truncated(rounded) & ((1U << bits) - 1);
    const Grid grid = grid_of(element, bits);
    const Reals magnitude = reals_abs(rounded);
    const Reals least = reals_of(grid.least_normal);
    // Above `least`, subnormals have the spacing of the first binade, one exponent too high.
    const Reals lifted = reals_from_bits(reals_bits(magnitude + least) - (1U << 23));
    const Words fields = reals_bits(reals_choose(mask_less(magnitude, least), lifted, magnitude));
    const Words code = (fields - reals_bits(least * 0.5F)) >> (23 - grid.mantissa_bits);
    return code | (reals_bits(rounded) >> 31) << (bits - 1);
}
