#include "quant/target.h"

// clang-format off
static const Target targets[] = {
//   name                   format     summary
//       element        bits  rule              scale         block rows, columns     global top
    {"nvfp4",               "nvfp4",   "E4M3 scale per 16, under a global scale",
         ELEMENT_E2M1,  4,    RULE_NV,          ELEMENT_E4M3, 1, 16,                  6 * 448},
    {"nvfp4:four-over-six", "nvfp4",   "the better of two scales per block",
         ELEMENT_E2M1,  4,    RULE_NV_FOUR_SIX, ELEMENT_E4M3, 1, 16,                  6 * 256},
    {"nvfp4:no-global",     "nvfp4",   "E4M3 scale per 16, with a global scale of 1",
         ELEMENT_E2M1,  4,    RULE_NV,          ELEMENT_E4M3, 1, 16,                  0},
    {"mxfp4:mse",           "mxfp4",   "the better of two powers of two per 32",
         ELEMENT_E2M1,  4,    RULE_MX_MSE,      ELEMENT_E8M0, 1, 32,                  0},
    {"mxfp4:ocp",           "mxfp4",   "the OCP rule, which clips above 6",
         ELEMENT_E2M1,  4,    RULE_MX_OCP,      ELEMENT_E8M0, 1, 32,                  0},
    {"mxfp4:noclip",        "mxfp4",   "the least power of two that clips nothing",
         ELEMENT_E2M1,  4,    RULE_MX_NOCLIP,   ELEMENT_E8M0, 1, 32,                  0},
    {"int4",                "int4",    "-7 to 7, with a float32 scale per 128",
         ELEMENT_INT,   4,    RULE_AMAX,        ELEMENT_F32,  1, 128,                 0},
    {"nf4",                 "nf4",     "normal quantiles, with a float32 scale per 64",
         ELEMENT_TABLE, 4,    RULE_AMAX,        ELEMENT_F32,  1, 64,                  0},
    {"mxfp6",               "mxfp6",   "E2M3 under the OCP rule",
         ELEMENT_E2M3,  6,    RULE_MX_OCP,      ELEMENT_E8M0, 1, 32,                  0},
    {"fp8",                 "fp8",     "E4M3 with one scale per matrix",
         ELEMENT_E4M3,  8,    RULE_NONE,        ELEMENT_NONE, 1, 16,                  448},
    {"fp8:channel",         "fp8",     "E4M3 with a scale per row",
         ELEMENT_E4M3,  8,    RULE_AMAX,        ELEMENT_F32,  1, WHOLE_AXIS,          0},
    {"fp8:block",           "fp8",     "E4M3 with a scale per 128 x 128",
         ELEMENT_E4M3,  8,    RULE_AMAX,        ELEMENT_F32,  128, 128,               0},
    {"mxfp8",               "mxfp8",   "E4M3 under the OCP rule",
         ELEMENT_E4M3,  8,    RULE_MX_OCP,      ELEMENT_E8M0, 1, 32,                  0},
    {"int8",                "int8",    "-127 to 127, with a scale per row",
         ELEMENT_INT,   8,    RULE_AMAX,        ELEMENT_F32,  1, WHOLE_AXIS,          0},
    {"e4m3",                "f8_e4m3", "no scale; of a trellis, its codebook",
         ELEMENT_E4M3,  8,    RULE_NONE,        ELEMENT_NONE, 1, 16,                  0},
    {"bf16",                "bf16",    "no scale",
         ELEMENT_BF16,  16,   RULE_NONE,        ELEMENT_NONE, 1, 16,                  0},
};
// clang-format on

static_assert(COUNT_OF(targets) <= TARGET_LIMIT, "one trial can run every target");

int32_t target_count(void) {
    return COUNT_OF(targets);
}

const Target *target_at(int32_t index) {
    return &targets[index];
}

const Target *target_named(const char *name) {
    const char *full_name = strcmp(name, "mxfp4") == 0 ? "mxfp4:mse" : name;
    for (int32_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, full_name) == 0)
            return &targets[i];
    return nullptr;
}

bool target_needs_range(const Target *target) {
    return target->global_top != 0;
}

bool target_shares_range(const Target *target) {
    return target_needs_range(target) && target->scale_element == ELEMENT_E4M3;
}

Encoder target_encoder(const Target *target, Ties ties, const Scheme *source,
                       const RangeTally *range) {
    Encoder encoder = {
        .block_rows = target->block_rows,
        .block_cols = target->block_cols,
        .element = target->element,
        .bits = target->bits,
        .rule = target->rule,
        .ties = ties,
        .rounds_codebook = source->kind == SCHEME_TRELLIS && target == target_named("e4m3"),
    };
    if (target == target_named("nvfp4") && scheme_is_mxfp4(source)) {
        encoder.rule = RULE_NV_FROM_MXFP4;
        encoder.global = range->top_scale / 256;
    } else if (target_needs_range(target)) {
        encoder.global = range->amax / target->global_top;
    }
    if (encoder.global == 0)
        encoder.global = 1;
    return encoder;
}

double target_bits(const Target *target, int64_t rows, int64_t cols) {
    const int64_t blocks = ceil_div(rows, target->block_rows) * ceil_div(cols, target->block_cols);
    const ElementFields scale = element_fields(target->scale_element);
    return (double)(rows * cols) * target->bits +
           (double)blocks * (scale.sign + scale.exponent + scale.mantissa) +
           (target_needs_range(target) ? 32 : 0);
}

uint32_t target_scale_code(const Target *target, float scale) {
    if (target->scale_element == ELEMENT_E4M3)
        return element_code(scale, ELEMENT_E4M3, 8);
    return target->scale_element == ELEMENT_E8M0 ? float_bits(scale) >> 23 : float_bits(scale);
}
