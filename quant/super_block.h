// GGUF's block types, each of which keeps its scales and its codes together.
#pragma once

#include "quant/trace.h"

// The ids of ggml. Its plain types (F32, I8 and so on) are SCHEME_SCALED.
typedef enum {
    GGML_Q4_0 = 2,
    GGML_Q4_1 = 3,
    GGML_Q5_0 = 6,
    GGML_Q5_1 = 7,
    GGML_Q8_0 = 8,
    GGML_Q8_1 = 9,
    GGML_Q2_K = 10,
    GGML_Q3_K = 11,
    GGML_Q4_K = 12,
    GGML_Q5_K = 13,
    GGML_Q6_K = 14,
    GGML_Q8_K = 15,
    GGML_IQ2_XXS = 16,
    GGML_IQ2_XS = 17,
    GGML_IQ3_XXS = 18,
    GGML_IQ1_S = 19,
    GGML_IQ4_NL = 20,
    GGML_IQ3_S = 21,
    GGML_IQ2_S = 22,
    GGML_IQ4_XS = 23,
    GGML_IQ1_M = 29,
    GGML_TQ1_0 = 34,
    GGML_TQ2_0 = 35,
    GGML_MXFP4 = 39,
    GGML_NVFP4 = 40,
    GGML_Q1_0 = 41,
    GGML_Q2_0 = 42,
    GGML_ID_LIMIT,
} GgmlType;

typedef struct {
    GgmlType id;
    const char *name;  // in lower case
    int32_t length;    // values in a block
    int32_t bytes;     // of a block
    int32_t code_bits; // of one value; for a grid type, of its level and sign
    int32_t run;       // values that share a scale
    const char *formula;
} SuperBlockType;

// The rows of SuperBlockType. The decoder of each is its name with `_octet`.
// clang-format off
//       id            name  length bytes bits run  formula
#define SUPER_BLOCK_TYPES(TYPE) \
    TYPE(GGML_Q4_0,    q4_0,     32,  18, 4,  32, "(code − 8) × d") \
    TYPE(GGML_Q4_1,    q4_1,     32,  20, 4,  32, "code × d + m") \
    TYPE(GGML_Q5_0,    q5_0,     32,  22, 5,  32, "(code − 16) × d") \
    TYPE(GGML_Q5_1,    q5_1,     32,  24, 5,  32, "code × d + m") \
    TYPE(GGML_Q8_0,    q8_0,     32,  34, 8,  32, "int8(code) × d") \
    TYPE(GGML_Q8_1,    q8_1,     32,  36, 8,  32, "int8(code) × d") \
    TYPE(GGML_Q2_K,    q2_k,    256,  84, 2,  16, "code × scale × d − min × dmin") \
    TYPE(GGML_Q3_K,    q3_k,    256, 110, 3,  16, "(code − 4) × (scale − 32) × d") \
    TYPE(GGML_Q4_K,    q4_k,    256, 144, 4,  32, "code × scale × d − min × dmin") \
    TYPE(GGML_Q5_K,    q5_k,    256, 176, 5,  32, "code × scale × d − min × dmin") \
    TYPE(GGML_Q6_K,    q6_k,    256, 210, 6,  16, "(code − 32) × int8(scale) × d") \
    TYPE(GGML_Q8_K,    q8_k,    256, 292, 8, 256, "int8(code) × d") \
    TYPE(GGML_IQ2_XXS, iq2_xxs, 256,  66, 3,  32, "±grid × (scale + ½) / 4 × d") \
    TYPE(GGML_IQ2_XS,  iq2_xs,  256,  74, 3,  16, "±grid × (scale + ½) / 4 × d") \
    TYPE(GGML_IQ2_S,   iq2_s,   256,  82, 3,  16, "±grid × (scale + ½) / 4 × d") \
    TYPE(GGML_IQ3_XXS, iq3_xxs, 256,  98, 4,  32, "±grid × (scale + ½) / 2 × d") \
    TYPE(GGML_IQ3_S,   iq3_s,   256, 110, 4,  32, "±grid × (2 scale + 1) × d") \
    TYPE(GGML_IQ1_S,   iq1_s,   256,  50, 3,  32, "(grid ± ⅛) × (2 scale + 1) × d") \
    TYPE(GGML_IQ1_M,   iq1_m,   256,  56, 3,  16, "(grid ± ⅛) × (2 scale + 1) × d") \
    TYPE(GGML_IQ4_NL,  iq4_nl,   32,  18, 4,  32, "table(code) × d") \
    TYPE(GGML_IQ4_XS,  iq4_xs,  256, 136, 4,  32, "table(code) × (scale − 32) × d") \
    TYPE(GGML_TQ1_0,   tq1_0,   256,  54, 2, 256, "(trit − 1) × d") \
    TYPE(GGML_TQ2_0,   tq2_0,   256,  66, 2, 256, "(code − 1) × d") \
    TYPE(GGML_MXFP4,   mxfp4,    32,  17, 4,  32, "e2m1(code) × 2^(scale − 127)") \
    TYPE(GGML_NVFP4,   nvfp4,    64,  36, 4,  16, "e2m1(code) × e4m3(scale)") \
    TYPE(GGML_Q1_0,    q1_0,    128,  18, 1, 128, "(2 code − 1) × d") \
    TYPE(GGML_Q2_0,    q2_0,     64,  18, 2,  64, "(code − 1) × d")
// clang-format on

// nullptr for an id that is plain, retired or unknown.
const SuperBlockType *super_block_type(int64_t id);

// A stored matrix of blocks. `cols` is a multiple of the block length.
Scheme super_block_scheme(const SuperBlockType *type, int64_t rows, int64_t cols);

// Where a block keeps its floats, which follow each other: d and any m or dmin, or NVFP4's four
// scales. IQ1_M's only starts there: see iq1_m_factor.
typedef struct {
    Element element;
    int32_t offset, count;
} BlockFloats;

BlockFloats super_block_floats(const SuperBlockType *type);

// The reference decoder. The rectangle starts at a multiple of 32 columns, and each row of `out`
// is written up to the next.
void super_block_decode(const Slab *slab, Rect stored, float *out, int64_t stride);

// PLANE_SCALES is the scale nearest to the code: the sub-scale, with `d` as PLANE_OUTER_SCALES, or
// else `d` itself. PLANE_ZEROS is the minimum, whose value is what gets added (dmin included).
void super_block_trace(const Slab *slab, Position stored, ValueTrace *trace);
