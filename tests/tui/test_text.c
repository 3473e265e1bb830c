#include "tests/support/testing.h"

#include <locale.h>

#include "tui/text.h"

static void assert_printable(const char *text, size_t size, const char *expected, int32_t width) {
    char printable[64];
    assert_int_equal(text_printable(text, printable, size), width);
    assert_string_equal(printable, expected);
}

TEST(sizes_and_counts_keep_three_digits) {
    assert_string_equal(text_bytes(1023).text, "1023 B");
    assert_string_equal(text_bytes(1536).text, "1.50 KiB");
    assert_string_equal(text_bytes((1 << 20) - 1).text, "1.00 MiB");
    assert_string_equal(text_bytes(INT64_MAX).text, "8.00 EiB");
    assert_string_equal(text_count(4096).text, "4,096");
    assert_string_equal(text_count(134515008).text, "135 M");
    assert_string_equal(text_count(20914757184).text, "20.9 B");
    assert_string_equal(text_integer(-123456).text, "-123,456");
    assert_string_equal(text_integer(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(text_number(NAN, 3).text, "-");
    assert_string_equal(text_number(-0.0, 3).text, "0");
}

TEST(the_largest_shape_fits) {
    Shape shape = {.rank = RANK_LIMIT};
    for (int32_t axis = 0; axis < RANK_LIMIT; axis++)
        shape.dims[axis] = INT64_MAX;
    assert_int_equal(strlen(text_shape(&shape).text), 8 * 19 + 7 * 2);
    assert_string_equal(text_shape(&(Shape){}).text, "scalar");
    assert_string_equal(text_index(&(Index){2, {17, 65}}).text, "[17,65]");
}

TEST(what_a_terminal_would_obey_is_escaped) {
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_printable("a\033[2J\n", 64, "a\\x1b[2J\\n", 10);
    assert_printable("\xc2\x9b", 64, "\\u009b", 6);
    assert_printable("\xe2\x80\xae.\xe2\x80\xac", 64, "\\u202e.\\u202c", 13);
    assert_printable("\xc0\xaf\xed\xa0\x80\xe4", 64, "\\xc0\\xaf\\xed\\xa0\\x80\\xe4", 24);
}

TEST(wide_characters_are_measured_and_never_cut) {
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_printable("权重×2", 64, "权重×2", 6);
    assert_printable("权重", 6, "权", 2);
}

TEST(other_locales_get_ascii) {
    assert_non_null(setlocale(LC_CTYPE, "C"));
    assert_printable("2×3 −1 权", 64, "2x3 -1 \\u6743", 13);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_counts_keep_three_digits),
        cmocka_unit_test(the_largest_shape_fits),
        cmocka_unit_test(what_a_terminal_would_obey_is_escaped),
        cmocka_unit_test(wide_characters_are_measured_and_never_cut),
        cmocka_unit_test(other_locales_get_ascii),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
