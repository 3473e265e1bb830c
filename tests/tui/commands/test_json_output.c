#include "tests/support/testing.h"

#include <float.h>
#include <stdlib.h>

#include "tui/commands/output/decimal.h"
#include "tui/commands/output/json.h"

static const char *decimal(double value) {
    static char text[DECIMAL_SIZE + 1];
    text[decimal_double(value, text)] = '\0';
    return text;
}

static void assert_round_trip(double value) {
    const double read = strtod(decimal(value), nullptr);
    assert_memory_equal(&read, &value, sizeof value);
}

TEST(short_numbers_stay_short) {
    assert_string_equal(decimal(0.1), "0.1");
    assert_string_equal(decimal(-4.25), "-4.25");
    assert_string_equal(decimal(1600), "1600");
    assert_string_equal(decimal(0.0000025), "0.0000025");
    assert_string_equal(decimal(0.1 + 0.2), "0.30000000000000004");
}

TEST(every_double_reads_back) {
    const double extremes[] = {0.0, -0.0, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 2e-8, 0x1p53};
    for (int32_t i = 0; i < COUNT_OF(extremes); i++)
        assert_round_trip(extremes[i]);
    for (int32_t power = -30; power <= 50; power++) {
        const double edges[] = {pow(10, power), ldexp(1, power)};
        for (int32_t i = 0; i < COUNT_OF(edges); i++) {
            double below = edges[i];
            double above = edges[i];
            for (int32_t step = 0; step < 50; step++) {
                assert_round_trip(below);
                assert_round_trip(above);
                below = nextafter(below, 0);
                above = nextafter(above, INFINITY);
            }
        }
    }
    Random random = {1};
    for (int32_t i = 0; i < 300000; i++) {
        const double value = ldexp(random_uniform(&random) - 0.5, i % 100 - 40);
        assert_round_trip(value);
        assert_round_trip((float)value);
    }
}

static void assert_document(void (*fill)(Emitter *json), const char *expected) {
    char text[1024];
    Emitter json = {.file = fmemopen(text, sizeof text, "w")};
    fill(&json);
    emit_finish(&json);
    fclose(json.file);
    assert_string_equal(text, expected);
}

static void fill_numbers(Emitter *json) {
    emit_array(json, "n");
    emit_integer(json, nullptr, INT64_MIN);
    emit_integer(json, nullptr, 9007199254740993);
    emit_unsigned(json, nullptr, UINT64_MAX);
    emit_number(json, nullptr, NAN);
    emit_number(json, nullptr, -INFINITY);
}

TEST(integers_are_exact_and_what_is_not_finite_is_null) {
    assert_document(fill_numbers, "{\n  \"n\": [-9223372036854775808, 9007199254740993, "
                                  "18446744073709551615, null, null]\n}\n");
}

static void fill_names(Emitter *json) {
    emit_array(json, "weights");
    const char *const names[] = {"a\"\\\033\x7f", "权\xff\xc2\x9b\xed\xa0\x80"};
    for (int32_t i = 0; i < COUNT_OF(names); i++) {
        emit_object(json, nullptr);
        emit_text(json, "name", names[i]);
        emit_close(json);
    }
}

TEST(any_name_gives_valid_utf8_on_a_line_of_its_own) {
    assert_document(fill_names, "{\n  \"weights\": [\n"
                                "    {\"name\": \"a\\\"\\\\\\u001b\\u007f\"},\n"
                                "    {\"name\": \"权\\ufffd\\u009b\\ufffd\\ufffd\\ufffd\"}\n"
                                "  ]\n}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_numbers_stay_short),
        cmocka_unit_test(every_double_reads_back),
        cmocka_unit_test(integers_are_exact_and_what_is_not_finite_is_null),
        cmocka_unit_test(any_name_gives_valid_utf8_on_a_line_of_its_own),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
