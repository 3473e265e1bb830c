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

// NULL for an id that is plain, retired or unknown.
const SuperBlockType *super_block_type(int64_t id);

// A stored matrix of blocks. `cols` is a multiple of the block length.
Scheme super_block_scheme(const SuperBlockType *type, int64_t rows, int64_t cols);
