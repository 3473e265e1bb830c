#include "quant/super_block.h"

#define TYPE(id, ...) [id] = {id, __VA_ARGS__}

// clang-format off
static const SuperBlockType TYPES[GGML_ID_LIMIT] = {
    //                  name    length bytes bits run
    TYPE(GGML_Q4_0,    "q4_0",     32,  18, 4,  32, "(code − 8) × d"),
    TYPE(GGML_Q4_1,    "q4_1",     32,  20, 4,  32, "code × d + m"),
    TYPE(GGML_Q5_0,    "q5_0",     32,  22, 5,  32, "(code − 16) × d"),
    TYPE(GGML_Q5_1,    "q5_1",     32,  24, 5,  32, "code × d + m"),
    TYPE(GGML_Q8_0,    "q8_0",     32,  34, 8,  32, "int8(code) × d"),
    TYPE(GGML_Q8_1,    "q8_1",     32,  36, 8,  32, "int8(code) × d"),
    TYPE(GGML_Q2_K,    "q2_k",    256,  84, 2,  16, "code × scale × d − min × dmin"),
    TYPE(GGML_Q3_K,    "q3_k",    256, 110, 3,  16, "(code − 4) × (scale − 32) × d"),
    TYPE(GGML_Q4_K,    "q4_k",    256, 144, 4,  32, "code × scale × d − min × dmin"),
    TYPE(GGML_Q5_K,    "q5_k",    256, 176, 5,  32, "code × scale × d − min × dmin"),
    TYPE(GGML_Q6_K,    "q6_k",    256, 210, 6,  16, "(code − 32) × int8(scale) × d"),
    TYPE(GGML_Q8_K,    "q8_k",    256, 292, 8, 256, "int8(code) × d"),
    TYPE(GGML_IQ2_XXS, "iq2_xxs", 256,  66, 3,  32, "±grid × (scale + ½) / 4 × d"),
    TYPE(GGML_IQ2_XS,  "iq2_xs",  256,  74, 3,  16, "±grid × (scale + ½) / 4 × d"),
    TYPE(GGML_IQ2_S,   "iq2_s",   256,  82, 3,  16, "±grid × (scale + ½) / 4 × d"),
    TYPE(GGML_IQ3_XXS, "iq3_xxs", 256,  98, 4,  32, "±grid × (scale + ½) / 2 × d"),
    TYPE(GGML_IQ3_S,   "iq3_s",   256, 110, 4,  32, "±grid × (2 scale + 1) × d"),
    TYPE(GGML_IQ1_S,   "iq1_s",   256,  50, 3,  32, "(grid ± ⅛) × (2 scale + 1) × d"),
    TYPE(GGML_IQ1_M,   "iq1_m",   256,  56, 3,  16, "(grid ± ⅛) × (2 scale + 1) × d"),
    TYPE(GGML_IQ4_NL,  "iq4_nl",   32,  18, 4,  32, "table(code) × d"),
    TYPE(GGML_IQ4_XS,  "iq4_xs",  256, 136, 4,  32, "table(code) × (scale − 32) × d"),
    TYPE(GGML_TQ1_0,   "tq1_0",   256,  54, 2, 256, "(trit − 1) × d"),
    TYPE(GGML_TQ2_0,   "tq2_0",   256,  66, 2, 256, "(code − 1) × d"),
    TYPE(GGML_MXFP4,   "mxfp4",    32,  17, 4,  32, "e2m1(code) × 2^(scale − 127)"),
    TYPE(GGML_NVFP4,   "nvfp4",    64,  36, 4,  16, "e2m1(code) × e4m3(scale)"),
    TYPE(GGML_Q1_0,    "q1_0",    128,  18, 1, 128, "(2 code − 1) × d"),
    TYPE(GGML_Q2_0,    "q2_0",     64,  18, 2,  64, "(code − 1) × d"),
};
// clang-format on

const SuperBlockType *super_block_type(int64_t id) {
    return id >= 0 && id < GGML_ID_LIMIT && TYPES[id].name ? &TYPES[id] : NULL;
}

Scheme super_block_scheme(const SuperBlockType *type, int64_t rows, int64_t cols) {
    Scheme scheme = {
        .rows = rows, .cols = cols, .kind = SCHEME_SUPER_BLOCK, .variant = (int32_t)type->id};
    scheme_add_plane(
        &scheme, PLANE_CODES,
        (Plane){.block_cols = type->length, .element = ELEMENT_OPAQUE, .bits = 8 * type->bytes});
    return scheme;
}
