// Where fields lie, against places worked out by hand from each producer's description.
#include "tests/support/testing.h"

#include "quant/trace.h"
#include "tests/support/slabs.h"

static void assert_place(Plane plane, Position field, int32_t bit, BitPlace expected) {
    const BitPlace place = plane_locate(&plane, field, bit);
    assert_int_equal(place.line, expected.line);
    assert_int_equal(place.byte, expected.byte);
    assert_int_equal(place.shift, expected.shift);
}

TEST(each_order_places_its_fields) {
    assert_place((Plane){.bits = 4}, (Position){2, 5}, 0, (BitPlace){2, 2, 4});
    assert_place((Plane){.bits = 4, .order = ORDER_HIGH_FIRST}, (Position){2, 5}, 0,
                 (BitPlace){2, 2, 0});
    // Field 1 of an AWQ word is its nibble 4.
    assert_place((Plane){.bits = 4, .order = ORDER_AWQ}, (Position){0, 9}, 0, (BitPlace){0, 6, 0});
    // Ten 3-bit fields leave two bits of a word unused.
    assert_place((Plane){.bits = 3, .order = ORDER_WORD_PADDED}, (Position){0, 10}, 0,
                 (BitPlace){0, 4, 0});
    // The third bits of 32 planar fields follow two words of their first two.
    assert_place((Plane){.bits = 3, .order = ORDER_PLANAR}, (Position){0, 9}, 2,
                 (BitPlace){0, 9, 1});
    // GPTQ's 3-bit field 10 has two bits in one word and the third in the word below.
    assert_place((Plane){.bits = 3, .down_word = 4}, (Position){10, 7}, 0, (BitPlace){0, 31, 6});
    assert_place((Plane){.bits = 3, .down_word = 4}, (Position){10, 7}, 2, (BitPlace){1, 28, 0});
    assert_place((Plane){.bits = 8, .order = ORDER_SWIZZLED}, (Position){128 + 70, 6}, 0,
                 (BitPlace){1, 512 + 16 * 6 + 4 * 2 + 2, 0});
}

TEST(a_byte_leads_back_to_a_field_that_it_holds) {
    Random random = {1};
    for (int32_t i = 0; i < SAMPLE_SCHEME_COUNT * 100; i++) {
        const Scheme scheme = sample_scheme(i / 100, 256, 512);
        const Plane *plane =
            &scheme.planes[i % 2 && scheme_has(&scheme, PLANE_SCALES) ? PLANE_SCALES : PLANE_CODES];
        const int64_t byte = random_below(&random, plane->matrix_bytes);
        const Position field = plane_field_at(plane, byte);
        bool holds = false;
        for (int32_t bit = 0; bit < plane->bits; bit++) {
            const BitPlace place = plane_locate(plane, field, bit);
            holds |= place.line * plane->pitch + place.byte == byte;
        }
        assert_true(holds);
    }
}

TEST(a_plane_fits_only_a_tensor_that_holds_it) {
    const Scheme scheme = sample_scheme(SAMPLE_NVFP4, 10, 64);
    assert_true(scheme_plane_fits(&scheme, PLANE_SCALES, 3, 120));
    assert_false(scheme_plane_fits(&scheme, PLANE_SCALES, 3, 119));
    assert_false(scheme_plane_fits(&scheme, PLANE_CODES, INT64_MAX / 2, 1000));
}

TEST(the_arithmetic_is_spelled_out) {
    const Scheme scheme = sample_scheme(SAMPLE_NVFP4, 1, 16);
    Slab slab = sample_slab(&(Random){}, &scheme, (Rect){0, 0, 1, 16}, false);
    plane_bytes(&slab, PLANE_CODES)[0] = 0xa7;
    plane_bytes(&slab, PLANE_SCALES)[0] = 0x62;
    memcpy(plane_bytes(&slab, PLANE_GLOBAL), &(float){0.25F}, sizeof(float));
    ValueTrace trace;
    char text[200];
    slab_trace(&slab, (Position){0, 1}, &trace);
    trace_arithmetic(&scheme, &trace, text, sizeof text);
    assert_string_equal(text, "code a (1·01·0) −1 × scale 62 (0·1100·010) 40 × global 0.25 = −10");
    scheme_formula(&scheme, text, sizeof text);
    assert_string_equal(text, "value = e2m1(code) × e4m3(scale) × global");
    free_slab(&slab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_order_places_its_fields),
        cmocka_unit_test(a_byte_leads_back_to_a_field_that_it_holds),
        cmocka_unit_test(a_plane_fits_only_a_tensor_that_holds_it),
        cmocka_unit_test(the_arithmetic_is_spelled_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
