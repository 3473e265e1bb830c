#include "model/support/memory.h"
#include "model/writer/json_edit.h"
#include "tests/support/testing.h"

TEST(a_member_is_removed_wherever_it_stands) {
    static const char *const cases[][3] = {
        {"{\"k\": 1}", nullptr, "{}"},
        {"{\"k\": {\"a\": [1, {}]}, \"b\": 2.0}", nullptr, "{ \"b\": 2.0}"},
        {"{\"a\": \"\\\"k\\\": },\", \"k\": \"}\\\\\"\n}", nullptr, "{\"a\": \"\\\"k\\\": },\"\n}"},
        {"{\"a\": 1, \"k\": NaN, \"b\": 2}", nullptr, "{\"a\": 1, \"b\": 2}"},
        {"{\"a\": {\"k\": 1}, \"kk\": 2}", nullptr, "{\"a\": {\"k\": 1}, \"kk\": 2}"},
        {"{\"k\": 0, \"a\": {\"k\": 1}}", "a", "{\"k\": 0, \"a\": {}}"},
        {"{\"a\": null, \"k\": 1}", "a", "{\"a\": null, \"k\": 1}"},
        {"{\"k", nullptr, "{\"k"},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        char *document = memory_printf("%s", cases[i][0]);
        json_remove(document, cases[i][1], "k");
        assert_string_equal(document, cases[i][2]);
        free(document);
    }
}

TEST(a_member_is_appended) {
    static const char *const cases[][2] = {
        {"{ }", "{\n  \"k\": 1\n}\n"},
        {"{\"a\": {\"b\": \"}\"}\r\n}\r\n", "{\"a\": {\"b\": \"}\"},\n  \"k\": 1\n}\n"},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        char *document = json_append(cases[i][0], "k", "1");
        assert_string_equal(document, cases[i][1]);
        free(document);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_is_removed_wherever_it_stands),
        cmocka_unit_test(a_member_is_appended),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
