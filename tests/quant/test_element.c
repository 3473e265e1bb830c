// Every code of every element format, and every rounding midpoint, in every table of kernels.
#include "tests/support/testing.h"

#include "model/support/memory.h"
#include "tests/support/oracle.h"
#include "tests/support/slabs.h"

typedef struct {
    Element element;
    int32_t bits;
    double largest; // as the format's specification gives it
} Format;

static const Format formats[] = {
    {ELEMENT_E2M1, 4, 6},           {ELEMENT_E2M3, 6, 7.5},     {ELEMENT_E3M2, 6, 28},
    {ELEMENT_E4M3, 8, 448},         {ELEMENT_E5M2, 8, 57344},   {ELEMENT_E4M3FNUZ, 8, 240},
    {ELEMENT_E5M2FNUZ, 8, 57344},   {ELEMENT_E8M0, 8, 0x1p127}, {ELEMENT_F16, 16, 65504},
    {ELEMENT_BF16, 16, 0x1.fep127}, {ELEMENT_INT, 4, 7},        {ELEMENT_INT, 8, 127},
    {ELEMENT_INT, 16, 32767},       {ELEMENT_UINT, 2, 3},       {ELEMENT_UINT, 8, 255},
};

static Slab slab_of_every_code(Format format) {
    const int64_t count = 1 << format.bits;
    const Scheme scheme = scheme_plain(format.element, format.bits, 1, count);
    Slab slab;
    slab_plan(&slab, &scheme, (Rect){0, 0, 1, count});
    uint8_t *bytes = NEW(uint8_t, slab.size);
    for (int64_t bit = 0; bit < count * format.bits; bit++)
        bytes[bit / 8] |= (uint8_t)((bit / format.bits >> bit % format.bits & 1) << bit % 8);
    slab.bytes = bytes;
    return slab;
}

static void check_every_code(const Kernels *kernels, Format format) {
    static Tile tile;
    Slab slab = slab_of_every_code(format);
    double largest = 0;
    for (TileWalk walk = tile_walk(&slab); tile_walk_next(&walk);) {
        tile_decode(&tile, kernels, &walk.decoder, walk.rect, walk.shape.stride, nullptr);
        for (int64_t i = 0; i < walk.rect.cols; i++) {
            const uint32_t code = (uint32_t)(walk.rect.col + i);
            if (!same_value(tile.values[i], oracle_value(format.element, format.bits, code)))
                fail_msg("%s: %s code %x", kernels->name, element_name(format.element), code);
            largest = isfinite(tile.values[i]) ? fmax(largest, tile.values[i]) : largest;
        }
    }
    assert_true(largest == format.largest);
    free_slab(&slab);
}

TEST(every_code_decodes_as_specified) {
    for (int32_t table = 0; table < kernels_count(); table++)
        for (int32_t i = 0; i < COUNT_OF(formats); i++)
            check_every_code(kernels_at(table), formats[i]);
}

TEST(e2m1_midpoints_follow_the_tie_rule) {
    const float midpoints[] = {0.25F, 0.75F, 1.25F, 1.75F, 2.5F, 3.5F, 5};
    const float to_even[] = {0, 1, 1, 2, 2, 4, 4};
    const float to_zero[] = {0, 0.5F, 1, 1.5F, 2, 3, 4};
    const Grid grid = grid_of(ELEMENT_E2M1, 4);
    for (int32_t i = 0; i < COUNT_OF(midpoints); i++) {
        assert_true(round_to_grid(midpoints[i], grid, TIES_EVEN) == to_even[i]);
        assert_true(round_to_grid(-midpoints[i], grid, TIES_ZERO) == -to_zero[i]);
    }
}

static void check_rounding(const Encoder *encoder, float point) {
    const float neighbours[] = {point, nextafterf(point, INFINITY), nextafterf(point, -INFINITY)};
    static float values[RUN_UNIT + RUN_SLACK], results[RUN_UNIT + RUN_SLACK];
    static const float scales[RUN_SLACK] = {1};
    static uint8_t codes[RUN_UNIT + RUN_SLACK];
    memcpy(values, neighbours, sizeof neighbours);
    for (int32_t table = 0; table < kernels_count(); table++) {
        kernels_at(table)->quantise(encoder, values, RUN_UNIT, scales, results,
                                    encoder->bits <= 8 ? codes : nullptr);
        for (int32_t i = 0; i < COUNT_OF(neighbours); i++) {
            const uint32_t code =
                oracle_nearest(encoder->element, encoder->bits, values[i], encoder->ties);
            if (results[i] != oracle_value(encoder->element, encoder->bits, code) ||
                (encoder->bits <= 8 && codes[i] != code))
                fail_msg("%s: %a as %s", kernels_at(table)->name, values[i],
                         element_name(encoder->element));
        }
    }
}

// Each value, its midpoint with the next code's, and one far beyond the range.
static void check_midpoints(const Encoder *encoder) {
    const uint32_t count = 1U << encoder->bits;
    for (uint32_t code = 0; code < count; code++) {
        const double value = oracle_value(encoder->element, encoder->bits, code);
        const double next = oracle_value(encoder->element, encoder->bits, (code + 1) % count);
        if (isfinite(value))
            check_rounding(encoder, (float)value);
        if (isfinite(value + next))
            check_rounding(encoder, (float)((value + next) / 2));
    }
    check_rounding(encoder, 0x1.fffffcp127F);
    check_rounding(encoder, -0x1.fffffcp127F);
}

TEST(every_midpoint_rounds_as_a_search_would) {
    const char *const names[] = {"mxfp4", "mxfp6", "e4m3", "int4", "int8", "nf4", "bf16"};
    for (int32_t i = 0; i < 2 * COUNT_OF(names); i++) {
        const Target *target = target_named(names[i / 2]);
        check_midpoints(&(Encoder){.element = target->element,
                                   .bits = target->bits,
                                   .ties = i % 2 ? TIES_ZERO : TIES_EVEN,
                                   .global = 1});
    }
}

TEST(scale_codes_invert_their_values) {
    for (uint32_t code = 0; code < 255; code++) {
        const float power = (float)oracle_value(ELEMENT_E8M0, 8, code);
        assert_int_equal(target_scale_code(target_named("mxfp4"), power), code);
        const float scale = (float)oracle_value(ELEMENT_E4M3, 8, code % 127);
        assert_int_equal(target_scale_code(target_named("nvfp4"), scale), code % 127);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_decodes_as_specified),
        cmocka_unit_test(e2m1_midpoints_follow_the_tie_rule),
        cmocka_unit_test(every_midpoint_rounds_as_a_search_would),
        cmocka_unit_test(scale_codes_invert_their_values),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
