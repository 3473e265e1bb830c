#include <stdio.h>

#include "gpu/proof/sample.h"
#include "quant/super_block.h"
#include "quant/trellis.h"

typedef struct {
    const char *name;
    Scheme scheme; // without its shape, and with planes as scheme_add_plane takes them
} Pattern;

#define FIELDS(kind, width, ...) {.element = ELEMENT_##kind, .bits = (width), __VA_ARGS__}
#define CODES(...) .planes[PLANE_CODES] = FIELDS(__VA_ARGS__)
#define SCALES(...) .planes[PLANE_SCALES] = FIELDS(__VA_ARGS__)
#define ZEROS(...) .planes[PLANE_ZEROS] = FIELDS(__VA_ARGS__)
#define WHOLE .block_rows = WHOLE_AXIS, .block_cols = WHOLE_AXIS
#define GLOBAL .planes[PLANE_GLOBAL] = FIELDS(F32, 32, WHOLE)
#define TABLE(role) .planes[role] = FIELDS(F32, 32)
#define TRELLIS(book, ring_bits)                                                                   \
    .kind = SCHEME_TRELLIS, .variant = (book),                                                     \
    CODES(OPAQUE, ring_bits, .block_rows = TRELLIS_TILE, .block_cols = TRELLIS_TILE)
#define FACTORS(rows, cols, ...)                                                                   \
    .planes[rows] = FIELDS(__VA_ARGS__, .block_cols = WHOLE_AXIS, .transposed = true),             \
    .planes[cols] = FIELDS(__VA_ARGS__, .block_rows = WHOLE_AXIS)

// clang-format off
static const Pattern patterns[] = {
    {"bf16",           {CODES(BF16, 16)}},
    {"f16",            {CODES(F16, 16)}},
    {"f32",            {CODES(F32, 32)}},
    {"bf16-transposed", {CODES(BF16, 16), .transposed = true}},
    {"i16",            {CODES(INT, 16)}},
    {"e5m2",           {CODES(E5M2, 8)}},
    {"fp8",            {CODES(E4M3, 8), GLOBAL}},
    {"fp8-block",      {CODES(E4M3, 8), SCALES(F32, 32, .block_rows = 128, .block_cols = 128)}},
    {"fp8-odd-block",  {CODES(E4M3, 8), SCALES(F32, 32, .block_rows = 3, .block_cols = 24)}},
    {"int8-channel",   {CODES(INT, 8), SCALES(BF16, 16, .block_cols = WHOLE_AXIS)}},
    {"int8-divided",   {CODES(INT, 8), SCALES(F32, 32, .block_cols = WHOLE_AXIS),
                        .scale_divides = true, .gain = 1.0F / 127}},
    {"int8-rotated",   {CODES(INT, 8), SCALES(F32, 32, .block_cols = WHOLE_AXIS), .rotation = 16}},
    {"mxfp8",          {CODES(E4M3, 8), SCALES(E8M0, 8, .block_cols = 32)}},
    {"mxfp6",          {CODES(E2M3, 6), SCALES(E8M0, 8, .block_cols = 32)}},
    {"mxfp4",          {CODES(E2M1, 4), SCALES(E8M0, 8, .block_cols = 32)}},
    {"mxfp4-swizzled", {CODES(E2M1, 4), SCALES(E8M0, 8, .block_cols = 32, .order = ORDER_SWIZZLED)}},
    {"nvfp4",          {CODES(E2M1, 4), SCALES(E4M3, 8, .block_cols = 16), GLOBAL}},
    {"nvfp4-high",     {CODES(E2M1, 4, .order = ORDER_HIGH_FIRST), SCALES(E4M3, 8, .block_cols = 16),
                        GLOBAL, .global_divides = true}},
    {"int4",           {CODES(UINT, 4), SCALES(F16, 16, .block_cols = 128), .code_bias = 8}},
    {"table4",         {CODES(TABLE, 4), TABLE(PLANE_CODE_TABLE), SCALES(F32, 32, .block_cols = 64)}},
    {"nf4-nested",     {CODES(TABLE, 4, .order = ORDER_HIGH_FIRST, .flat = true), TABLE(PLANE_CODE_TABLE),
                        SCALES(TABLE, 8, .block_cols = 64, .flat = true), TABLE(PLANE_SCALE_TABLE),
                        .planes[PLANE_OUTER_SCALES] = FIELDS(F32, 32, .block_cols = 16384, .flat = true),
                        .scale_offset = 0.01F}},
    {"affine5",        {CODES(UINT, 5), SCALES(BF16, 16, .block_cols = 64), ZEROS(BF16, 16, .block_cols = 64),
                        .zero_rule = ZERO_IS_OFFSET}},
    {"gptq4",          {CODES(UINT, 4, .down_word = 4), SCALES(F16, 16, .block_rows = 128),
                        ZEROS(UINT, 4, .block_rows = 128), .zero_rule = ZERO_PLUS_ONE, .transposed = true}},
    {"gptq3-reordered", {CODES(UINT, 3, .down_word = 4), SCALES(F16, 16, .block_rows = 32, .grouped = true),
                        ZEROS(UINT, 3, .block_rows = 32, .grouped = true), .transposed = true,
                        .planes[PLANE_GROUPS] = FIELDS(INT, 32, .block_cols = WHOLE_AXIS, .transposed = true)}},
    {"awq",            {CODES(UINT, 4, .order = ORDER_AWQ), SCALES(F16, 16, .block_rows = 128),
                        ZEROS(UINT, 4, .block_rows = 128, .order = ORDER_AWQ), .transposed = true}},
    {"trellis2",       {TRELLIS(CODEBOOK_MCG, 512), FACTORS(PLANE_ROW_FACTORS, PLANE_COL_FACTORS, F16, 16),
                        FACTORS(PLANE_ROW_GAINS, PLANE_COL_GAINS, F32, 32), .transposed = true}},
    {"trellis3.5",     {TRELLIS(CODEBOOK_MUL1, 896), FACTORS(PLANE_ROW_FACTORS, PLANE_COL_FACTORS, F16, 16),
                        .transposed = true}},
    {"trellis5",       {TRELLIS(CODEBOOK_3INST, 1280), FACTORS(PLANE_ROW_FACTORS, PLANE_COL_FACTORS, SIGN, 1)}},
};

#define TYPE_ID(id, ...) id,
static const GgmlType block_types[] = {SUPER_BLOCK_TYPES(TYPE_ID)};
// clang-format on

int32_t sample_format_count(void) {
    return COUNT_OF(patterns) + COUNT_OF(block_types);
}

static SampleFormat block_format(const SuperBlockType *type, int64_t rows, int64_t cols) {
    SampleFormat format = {.scheme = super_block_scheme(type, rows, round_up(cols, type->length))};
    format.cols = format.scheme.cols;
    snprintf(format.name, sizeof format.name, "gguf-%s", type->name);
    return format;
}

SampleFormat sample_format(int32_t index, int64_t rows, int64_t cols) {
    if (index >= COUNT_OF(patterns))
        return block_format(super_block_type(block_types[index - COUNT_OF(patterns)]), rows, cols);
    const Scheme *pattern = &patterns[index].scheme;
    const bool trellis = pattern->kind == SCHEME_TRELLIS;
    SampleFormat format = {.scheme = *pattern};
    snprintf(format.name, sizeof format.name, "%s", patterns[index].name);
    const Rect shape = {0, 0, round_up(rows, trellis ? TRELLIS_BLOCK : 1),
                        round_up(cols, trellis ? TRELLIS_BLOCK : max_i64(pattern->rotation, 1))};
    const Rect stored = pattern->transposed ? rect_transposed(shape) : shape;
    format.cols = shape.cols;
    format.scheme.rows = stored.rows;
    format.scheme.cols = stored.cols;
    for (PlaneRole role = 0; role < PLANE_COUNT; role++)
        if (scheme_has(pattern, role))
            scheme_add_plane(&format.scheme, role, pattern->planes[role]);
    return format;
}

int32_t sample_format_index(const char *name) {
    for (int32_t index = 0; index < sample_format_count(); index++)
        if (strcmp(sample_format(index, 1, 1).name, name) == 0)
            return index;
    return -1;
}
