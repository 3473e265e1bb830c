#include "tests/support/oracle.h"

static double small_float(uint32_t code, int32_t exponent_bits, int32_t mantissa_bits,
                          int32_t bias) {
    const int32_t mantissa = (int32_t)code % (1 << mantissa_bits);
    const int32_t exponent = (int32_t)(code >> mantissa_bits) % (1 << exponent_bits);
    const double magnitude =
        exponent == 0 ? ldexp(mantissa, 1 - bias - mantissa_bits)
                      : ldexp((1 << mantissa_bits) + mantissa, exponent - bias - mantissa_bits);
    return code >> (exponent_bits + mantissa_bits) ? -magnitude : magnitude;
}

static double ieee_float(uint32_t code, int32_t exponent_bits, int32_t mantissa_bits) {
    const uint32_t all_ones = (1U << exponent_bits) - 1;
    const double value = small_float(code, exponent_bits, mantissa_bits, (int32_t)all_ones / 2);
    if ((code >> mantissa_bits & all_ones) != all_ones)
        return value;
    return code % (1U << mantissa_bits) ? NAN : copysign(INFINITY, value);
}

double oracle_value(Element element, int32_t bits, uint32_t code) {
    switch (element) {
    case ELEMENT_E2M1: return small_float(code, 2, 1, 1);
    case ELEMENT_E2M3: return small_float(code, 2, 3, 1);
    case ELEMENT_E3M2: return small_float(code, 3, 2, 3);
    case ELEMENT_E4M3: return code % 128 == 127 ? NAN : small_float(code, 4, 3, 7);
    case ELEMENT_E4M3FNUZ: return code == 128 ? NAN : small_float(code, 4, 3, 8);
    case ELEMENT_E5M2FNUZ: return code == 128 ? NAN : small_float(code, 5, 2, 16);
    case ELEMENT_E5M2: return ieee_float(code, 5, 2);
    case ELEMENT_F16: return ieee_float(code, 5, 10);
    case ELEMENT_BF16: return ieee_float(code, 8, 7);
    case ELEMENT_E8M0: return code == 255 ? NAN : ldexp(1, (int32_t)code - 127);
    case ELEMENT_INT: return code < 1U << (bits - 1) ? code : code - ldexp(1, bits);
    case ELEMENT_TABLE: return nf4_levels()[code];
    default: return code;
    }
}

static const double *values_of(Element element, int32_t bits) {
    static double tables[ELEMENT_OPAQUE][2][256];
    double *table = tables[element][bits == 8];
    if (table[1] == 0)
        for (uint32_t code = 0; code < 1U << bits; code++)
            table[code] = oracle_value(element, bits, code);
    if (element == ELEMENT_INT)
        table[1 << (bits - 1)] = NAN; // symmetric encoders leave the lowest integer out
    return table;
}

uint32_t oracle_nearest(Element element, int32_t bits, double value, Ties ties) {
    // BF16's codes are in order, so only the two around the value need trying.
    const bool wide = element == ELEMENT_BF16;
    const uint32_t first = wide ? float_bits((float)value) >> 16 : 0;
    const double *table = wide ? nullptr : values_of(element, bits);
    const double wanted = wide ? value : fmax(fmin(value, 1e6), -1e6);
    uint32_t best = first;
    double best_value = INFINITY;
    for (uint32_t code = first; code < (wide ? first + 2 : 1U << bits); code++) {
        const double candidate = wide ? oracle_value(element, bits, code) : table[code];
        const double gain = fabs(wanted - best_value) - fabs(wanted - candidate);
        const bool wins_tie = ties == TIES_EVEN ? code % 2 == 0 && candidate != best_value
                                                : fabs(candidate) < fabs(best_value);
        if (gain > 0 || (gain == 0 && wins_tie)) {
            best = code;
            best_value = candidate;
        }
    }
    return best;
}

typedef struct {
    const Target *target;
    Ties ties;
    const float *values;
    int64_t width;
    Rect rect;
    float global;
} Block;

static float amax_of(const Block *block) {
    float amax = 0;
    for (int64_t row = 0; row < block->rect.rows; row++)
        for (int64_t col = 0; col < block->rect.cols; col++)
            amax = fmaxf(
                amax,
                fabsf(
                    block->values[(block->rect.row + row) * block->width + block->rect.col + col]));
    return amax;
}

// Returns the squared error.
static double encode_block(const Block *block, float scale, const Encoded *encoded) {
    const Target *target = block->target;
    const float divisor = scale * block->global;
    double error = 0;
    for (int64_t i = 0; i < block->rect.rows * block->rect.cols; i++) {
        const int64_t at = (block->rect.row + i / block->rect.cols) * block->width +
                           block->rect.col + i % block->rect.cols;
        const uint32_t code =
            oracle_nearest(target->element, target->bits, block->values[at] / divisor, block->ties);
        encoded->values[at] = (float)oracle_value(target->element, target->bits, code) * divisor;
        encoded->codes[at] = (uint8_t)code;
        encoded->scales[at] = scale;
        error += pow((double)encoded->values[at] - block->values[at], 2);
    }
    return error;
}

static float largest_element(const Target *target) {
    return (float)oracle_value(target->element, target->bits,
                               oracle_nearest(target->element, target->bits, 1e6, TIES_EVEN));
}

static float power_of_two(const Block *block, int32_t less) {
    const float amax = amax_of(block);
    if (amax == 0)
        return 1;
    int exponent = 0;
    const double fraction = 2 * frexpf(amax, &exponent);
    exponent -= 1 + ilogbf(largest_element(block->target));
    exponent += block->target->rule != RULE_MX_OCP && fraction > 1.5;
    return ldexpf(1, (int)max_i64(exponent - less, -127));
}

static float e4m3_scale(const Block *block, float stretch) {
    const float ideal = amax_of(block) / (6 * block->global);
    const float wanted = fmaxf((ideal == 0 ? 1 : ideal) * stretch, 0x1p-9F);
    return (float)oracle_value(ELEMENT_E4M3, 8, oracle_nearest(ELEMENT_E4M3, 8, wanted, TIES_EVEN));
}

static float better_of(const Block *block, float first, float second, const Encoded *encoded) {
    const double first_error = encode_block(block, first, encoded);
    return encode_block(block, second, encoded) < first_error ? second : first;
}

static float scale_for(const Block *block, const Encoded *encoded) {
    const float ratio =
        block->target->rule == RULE_AMAX ? amax_of(block) / largest_element(block->target) : 0;
    switch (block->target->rule) {
    case RULE_MX_OCP:
    case RULE_MX_NOCLIP: return power_of_two(block, 0);
    case RULE_MX_MSE:
        return better_of(block, power_of_two(block, 0), power_of_two(block, 1), encoded);
    case RULE_NV: return e4m3_scale(block, 1);
    case RULE_NV_FOUR_SIX:
        return better_of(block, e4m3_scale(block, 1), e4m3_scale(block, 1.5F), encoded);
    default: return ratio == 0 ? 1 : ratio;
    }
}

void oracle_encode(const Target *target, Ties ties, const float *values, int64_t rows, int64_t cols,
                   const Encoded *encoded) {
    Block block = {target, ties, values, cols, {0, 0, rows, cols}, 1};
    if (target->global_top != 0 && amax_of(&block) / target->global_top != 0)
        block.global = amax_of(&block) / target->global_top;
    for (int64_t row = 0; row < rows; row += target->block_rows) {
        for (int64_t col = 0; col < cols; col += target->block_cols) {
            block.rect = (Rect){row, col, min_i64(target->block_rows, rows - row),
                                min_i64(target->block_cols, cols - col)};
            encode_block(&block, scale_for(&block, encoded), encoded);
        }
    }
}
