#include "tests/support/slabs.h"

#include "model/support/memory.h"

typedef struct {
    Plane codes, scales, zeros;
    ZeroRule zero_rule;
    float code_bias, gain;
    int32_t rotation;
    bool transposed, global, global_divides, scale_divides, nested, by_row, by_col;
} Sample;

#define FIELD(kind, width) .element = ELEMENT_##kind, .bits = (width)
#define BLOCK(rows, cols) .block_rows = (rows), .block_cols = (cols)
#define GROUPED(rows, cols) BLOCK(rows, cols), .grouped = true

// clang-format off
static const Sample samples[SAMPLE_SCHEME_COUNT] = {
    {.codes = {FIELD(BF16, 16)}},
    {.codes = {FIELD(F16, 16)}},
    {.codes = {FIELD(F32, 32)}},
    {.codes = {FIELD(BF16, 16)}, .transposed = true},
    {.codes = {FIELD(E4M3, 8)}},
    {.codes = {FIELD(E5M2, 8)}},
    {.codes = {FIELD(E4M3FNUZ, 8)}},
    {.codes = {FIELD(E5M2FNUZ, 8)}},
    {.codes = {FIELD(E8M0, 8)}},
    {.codes = {FIELD(INT, 16)}},
    {.codes = {FIELD(UINT, 16)}},
    {.codes = {FIELD(E2M1, 4), .flat = true}},
    {.codes = {FIELD(E2M1, 4)}, .scales = {FIELD(E8M0, 8), BLOCK(1, 32)}},
    {.codes = {FIELD(E2M1, 4)}, .scales = {FIELD(E4M3, 8), BLOCK(1, 16)}, .global = true},
    {.codes = {FIELD(E2M1, 4)}, .scales = {FIELD(E4M3, 8), BLOCK(1, 16)}, .global = true, .global_divides = true},
    {.codes = {FIELD(E2M1, 4), .order = ORDER_HIGH_FIRST}, .scales = {FIELD(E4M3, 8), BLOCK(1, 16), .order = ORDER_SWIZZLED}, .global = true},
    {.codes = {FIELD(E2M1, 4), .down_word = 1}, .scales = {FIELD(E4M3, 8), BLOCK(16, 1)}, .global = true, .transposed = true},
    {.codes = {FIELD(E2M3, 6)}, .scales = {FIELD(E8M0, 8), BLOCK(1, 32)}},
    {.codes = {FIELD(E3M2, 6)}, .scales = {FIELD(E8M0, 8), BLOCK(1, 32)}},
    {.codes = {FIELD(E4M3, 8)}, .scales = {FIELD(E8M0, 8), BLOCK(1, 32)}},
    {.codes = {FIELD(E4M3, 8)}, .scales = {FIELD(E8M0, 8), BLOCK(32, 32)}},
    {.codes = {FIELD(E4M3, 8)}, .scales = {FIELD(F32, 32), BLOCK(128, 128)}},
    {.codes = {FIELD(E4M3, 8)}, .scales = {FIELD(F16, 16), BLOCK(24, 40)}, .scale_divides = true},
    {.codes = {FIELD(E4M3, 8)}, .scales = {FIELD(BF16, 16), BLOCK(1, WHOLE_AXIS)}},
    {.codes = {FIELD(E4M3, 8)}, .scales = {FIELD(F32, 32), BLOCK(WHOLE_AXIS, WHOLE_AXIS)}},
    {.codes = {FIELD(E4M3, 8)}, .global = true},
    {.codes = {FIELD(INT, 8)}, .scales = {FIELD(F32, 32), BLOCK(1, WHOLE_AXIS)}, .gain = 1.0F / 127},
    {.codes = {FIELD(INT, 8)}, .scales = {FIELD(F32, 32), BLOCK(1, WHOLE_AXIS)}, .rotation = 256},
    {.codes = {FIELD(INT, 4)}, .scales = {FIELD(F32, 32), BLOCK(1, WHOLE_AXIS)}, .rotation = 16},
    {.codes = {FIELD(UINT, 4)}, .scales = {FIELD(BF16, 16), BLOCK(1, 128)}, .code_bias = 8},
    {.codes = {FIELD(UINT, 4)}, .scales = {FIELD(F32, 32), GROUPED(1, 32)}, .zeros = {FIELD(UINT, 4), GROUPED(1, 32), .down_word = 4}, .by_col = true},
    {.codes = {FIELD(UINT, 3), .order = ORDER_WORD_PADDED}, .scales = {FIELD(F32, 32), BLOCK(1, 64)}, .code_bias = 4},
    {.codes = {FIELD(UINT, 4), .down_word = 4}, .scales = {FIELD(F16, 16), GROUPED(32, 1)}, .zeros = {FIELD(UINT, 4), GROUPED(32, 1)}, .zero_rule = ZERO_PLUS_ONE, .transposed = true, .by_row = true},
    {.codes = {FIELD(UINT, 3), .down_word = 4}, .scales = {FIELD(F16, 16), BLOCK(64, 1)}, .zeros = {FIELD(UINT, 3), BLOCK(64, 1)}, .transposed = true},
    {.codes = {FIELD(UINT, 8), .down_word = 4}, .scales = {FIELD(F16, 16), BLOCK(128, 1)}, .zeros = {FIELD(UINT, 8), BLOCK(128, 1)}, .zero_rule = ZERO_PLUS_ONE_CARRIED, .transposed = true},
    {.codes = {FIELD(UINT, 5), .down_word = 4, .order = ORDER_PLANAR}, .scales = {FIELD(F16, 16), BLOCK(32, 1)}, .transposed = true},
    {.codes = {FIELD(UINT, 4), .order = ORDER_AWQ}, .scales = {FIELD(F16, 16), BLOCK(64, 1)}, .zeros = {FIELD(UINT, 4), BLOCK(64, 1), .order = ORDER_AWQ}, .transposed = true},
    {.codes = {FIELD(INT, 4), .down_word = 1}, .scales = {FIELD(F32, 32), BLOCK(1, 128)}},
    {.codes = {FIELD(INT, 4)}, .scales = {FIELD(BF16, 16), BLOCK(1, 32), .transposed = true}, .zeros = {FIELD(BF16, 16), BLOCK(1, 32), .transposed = true}, .zero_rule = ZERO_IS_OFFSET},
    {.codes = {FIELD(UINT, 2)}, .scales = {FIELD(F16, 16), BLOCK(1, 64)}, .zeros = {FIELD(F16, 16), BLOCK(1, 64)}, .zero_rule = ZERO_IS_OFFSET},
    {.codes = {FIELD(UINT, 3)}, .scales = {FIELD(F16, 16), BLOCK(1, 32)}, .zeros = {FIELD(F16, 16), BLOCK(1, 32)}, .zero_rule = ZERO_IS_OFFSET},
    {.codes = {FIELD(UINT, 5)}, .scales = {FIELD(F32, 32), BLOCK(1, 96)}, .zeros = {FIELD(F32, 32), BLOCK(1, 96)}, .zero_rule = ZERO_IS_OFFSET},
    {.codes = {FIELD(TABLE, 4), .order = ORDER_HIGH_FIRST, .flat = true}, .scales = {FIELD(F32, 32), BLOCK(1, 64), .flat = true}},
    {.codes = {FIELD(TABLE, 4), .order = ORDER_HIGH_FIRST}, .scales = {FIELD(TABLE, 8), BLOCK(1, 64), .flat = true}, .nested = true},
};
// clang-format on

static void add_extras(Scheme *scheme, const Sample *sample) {
    const Plane floats = {FIELD(F32, 32)};
    if (sample->global)
        scheme_add_plane(scheme, PLANE_GLOBAL,
                         (Plane){FIELD(F32, 32), BLOCK(WHOLE_AXIS, WHOLE_AXIS)});
    if (sample->nested)
        scheme_add_plane(scheme, PLANE_OUTER_SCALES,
                         (Plane){FIELD(F32, 32), BLOCK(1, 256), .flat = true});
    if (sample->codes.element == ELEMENT_TABLE)
        scheme_add_plane(scheme, PLANE_CODE_TABLE, floats);
    if (sample->scales.element == ELEMENT_TABLE)
        scheme_add_plane(scheme, PLANE_SCALE_TABLE, floats);
}

Scheme sample_scheme(int32_t index, int64_t rows, int64_t cols) {
    const Sample *sample = &samples[index];
    cols = round_up(cols, max_i64(sample->rotation, 1));
    Scheme scheme = {
        .rows = sample->transposed ? cols : rows,
        .cols = sample->transposed ? rows : cols,
        .zero_rule = sample->zero_rule,
        .code_bias = sample->code_bias,
        .scale_offset = sample->nested ? 0.25F : 0,
        .gain = sample->gain,
        .rotation = sample->rotation,
        .transposed = sample->transposed,
        .scale_divides = sample->scale_divides,
        .global_divides = sample->global_divides,
    };
    if (sample->by_row)
        scheme_add_plane(&scheme, PLANE_GROUPS,
                         (Plane){FIELD(INT, 32), BLOCK(1, WHOLE_AXIS), .transposed = true});
    if (sample->by_col)
        scheme_add_plane(&scheme, PLANE_GROUPS, (Plane){FIELD(INT, 32), BLOCK(WHOLE_AXIS, 1)});
    scheme_add_plane(&scheme, PLANE_CODES, sample->codes);
    if (plane_exists(&sample->scales))
        scheme_add_plane(&scheme, PLANE_SCALES, sample->scales);
    if (plane_exists(&sample->zeros))
        scheme_add_plane(&scheme, PLANE_ZEROS, sample->zeros);
    add_extras(&scheme, sample);
    return scheme;
}

static uint32_t random_field(Random *random, const Plane *plane, bool wild) {
    for (;;) {
        const uint32_t code = (uint32_t)(random_bits(random) >> (64 - plane->bits));
        const float magnitude = fabsf(element_value(plane->element, plane->bits, code));
        if (wild || !element_fields(plane->element).exponent ||
            (magnitude > 0.01F && magnitude < 100))
            return code;
    }
}

static void fill_plane(Random *random, const Slab *slab, PlaneRole role, bool wild,
                       uint8_t *bytes) {
    const Scheme *scheme = &slab->scheme;
    Plane plane = scheme->planes[role];
    if (plane.bits % 8 != 0 || plane.element == ELEMENT_OPAQUE)
        plane = (Plane){FIELD(UINT, 8)};
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    const PlaneWindow window = slab->planes[role].window;
    for (int64_t at = 0; at < window.lines * window.bytes; at += plane.bits / 8) {
        uint32_t code = random_field(random, &plane, wild);
        if (role == PLANE_GROUPS)
            code %= (uint32_t)(plane.transposed ? ceil_div(scheme->rows, scales->block_rows)
                                                : ceil_div(scheme->cols, scales->block_cols));
        memcpy(bytes + at, &code, (size_t)plane.bits / 8);
    }
}

Slab sample_slab(Random *random, const Scheme *scheme, Rect rect, bool wild) {
    Slab slab;
    slab_plan(&slab, scheme, rect);
    slab.origin = (Position){0, 0};
    uint8_t *bytes = memset(memory_aligned((size_t)slab.size), 0xff, (size_t)slab.size);
    for (int32_t role = 0; role < PLANE_COUNT; role++)
        fill_plane(random, &slab, (PlaneRole)role, wild, bytes + slab.planes[role].start);
    slab.bytes = bytes;
    return slab;
}

Slab slab_of_floats(const float *values, int64_t rows, int64_t cols) {
    const Scheme scheme = scheme_plain(ELEMENT_F32, 32, rows, cols);
    Slab slab;
    slab_plan(&slab, &scheme, (Rect){0, 0, rows, cols});
    slab.bytes = memcpy(NEW(uint8_t, slab.size), values, (size_t)(rows * cols) * sizeof *values);
    return slab;
}

uint8_t *plane_bytes(const Slab *slab, PlaneRole role) {
    uint8_t *bytes;
    memcpy(&bytes, &slab->bytes, sizeof bytes);
    return bytes + slab->planes[role].start;
}

void free_slab(Slab *slab) {
    free(plane_bytes(slab, PLANE_CODES));
}

float defined_value(const Slab *slab, int64_t row, int64_t col) {
    const Position at = {slab->rect.row + row, slab->rect.col + col};
    return slab_scaled_value(slab, slab->scheme.transposed ? (Position){at.col, at.row} : at);
}

Tally *run_pass(const Kernels *kernels, Pass pass, const Slab *subject, const Slab *reference,
                const Output *output) {
    static Workspace workspace;
    Tally *tally = NEW(Tally, 1);
    workspace.kernels = kernels;
    pass.width = subject->rect.cols;
    pass.has_reference = reference != nullptr;
    pass_add_slab(&workspace, &pass, subject, reference, output, tally);
    pass_end_band(&workspace, tally);
    return tally;
}
