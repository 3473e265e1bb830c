// Transcode targets, and the encoder that a target becomes once a matrix's range is known.
#pragma once

#include "quant/rounding.h"
#include "quant/scheme.h"
#include "quant/tally.h"

constexpr int32_t TARGET_LIMIT = 16;

typedef enum {
    RULE_NONE,          // no scale
    RULE_AMAX,          // float32: amax / the element's largest value
    RULE_MX_OCP,        // a power of two, from amax's exponent alone
    RULE_MX_NOCLIP,     // the least power of two that clips nothing
    RULE_MX_MSE,        // that or half of it, whichever errs less
    RULE_NV,            // E4M3 under a global scale
    RULE_NV_FOUR_SIX,   // the same, with amax landing on 6 or on 4, whichever errs less
    RULE_NV_FROM_MXFP4, // the source's own power of two, under a global power of two
} ScaleRule;

typedef struct {
    const char *name;
    const char *format; // what the result would be listed as
    const char *summary;
    Element element; // ELEMENT_TABLE is NF4
    int32_t bits;
    ScaleRule rule;
    Element scale_element;
    int64_t block_rows, block_cols;
    float global_top; // the global scale is the matrix's amax over this; 0 for no global scale
} Target;

// Plain data, so that a GPU can take it as it is.
typedef struct {
    int64_t block_rows, block_cols;
    Element element;
    int32_t bits;
    ScaleRule rule;
    Ties ties;
    float global;         // 1 for none. For `fp8`, whose block is the matrix, this is its one scale
    bool rounds_codebook; // the result is the source trellis, decoded with codebook_in_e4m3
} Encoder;

int32_t target_count(void);
const Target *target_at(int32_t index);
const Target *target_named(const char *name); // nullptr if there is none

// Whether target_encoder reads the range, and whether fused projections share it.
bool target_needs_range(const Target *target);
bool target_shares_range(const Target *target);

Encoder target_encoder(const Target *target, Ties ties, const Scheme *source,
                       const RangeTally *range);

// Codes and scales of one matrix, in bits.
double target_bits(const Target *target, int64_t rows, int64_t cols);

// The code of a scale that an encoder chose: a byte for E8M0 and E4M3, else float32 bits.
uint32_t target_scale_code(const Target *target, float scale);
