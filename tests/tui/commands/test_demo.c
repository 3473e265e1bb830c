#include <unistd.h>

#include "tests/support/program.h"
#include "tests/support/testing.h"

static int prepare(void **) {
    return chdir(scratch_path("")) || quantscope("demo", "d", "--threads", "1").status;
}

TEST(every_run_gives_the_same_bytes_and_replaces_nothing) {
    assert_status(shell("quantscope demo again --threads 7 && diff -r d again"), 0);
    const Outcome outcome = shell("rm -r again/moe-bf16 && quantscope demo again");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "moe-mxfp4 exists already");
    assert_string_equal(shell("ls -A again").out, "moe-mxfp4\nmoe-nvfp4\nmoe-nvfp4-damaged\n");
}

TEST(the_quantised_forms_err_as_their_formats_do) {
    const char *experts = "--match '*.experts.*' --max-rel-rms 0.2 --json";
    const Outcome nvfp4 = shell("quantscope compare d/moe-nvfp4 d/moe-bf16 %s", experts);
    const Outcome mxfp4 = shell("quantscope compare d/moe-mxfp4 d/moe-bf16 %s", experts);
    assert_status(nvfp4, 0);
    assert_status(mxfp4, 0);
    assert_near(number_at(nvfp4.json, "total/rel_rms"), 0.095, 0.005);
    assert_near(number_at(mxfp4.json, "total/rel_rms"), 0.125, 0.015);
    assert_status(shell("quantscope compare d/moe-nvfp4-damaged d/moe-bf16 %s", experts), 1);
}

TEST(the_manuals_lossless_conversion_is_proved) {
    const Outcome outcome =
        shell("cd d && sed -n '/^quantscope .* moe-exact/p' '%s/../../docs/recipes.md' | bash -e",
              FIXTURES);
    assert_status(outcome, 0);
    assert_contains(outcome.out, "lossless: 0 of 8,211,712 values");
}

TEST(without_a_terminal_it_lists_and_cleans_up) {
    const Outcome outcome = shell("mkdir t && TMPDIR=t quantscope demo --json && rmdir t");
    assert_status(outcome, 0);
    assert_non_null(json_item_with(json_at(outcome.json, "weights"), "format", "nvfp4"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_run_gives_the_same_bytes_and_replaces_nothing),
        cmocka_unit_test(the_quantised_forms_err_as_their_formats_do),
        cmocka_unit_test(the_manuals_lossless_conversion_is_proved),
        cmocka_unit_test(without_a_terminal_it_lists_and_cleans_up),
    };
    return cmocka_run_group_tests(tests, prepare, nullptr);
}
