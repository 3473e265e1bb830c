// The histogram and transcode views, and the passes behind them.
#include "tests/support/builder.h"
#include "tests/support/emulation.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

#define DOWN_PROJ "model.layers.1.mlp.down_proj.weight"

TEST(histograms_count_values_codes_and_scales) {
    screen_start(130, 36, "quantscope %s --ref %s --weight " DOWN_PROJ, tiny_model(),
                 tiny_reference());
    screen_wait("[0,0] = ");
    screen_keys("3");
    screen_wait("3.431      3.439");              // the roots of 1507 / 128 and 1514 / 128
    assert_contains(screen_wait("▲ -"), "12.5%"); // the cursor starts on the zeros
    screen_keys("f G");
    screen_wait("code 7 = 6  6.25%  8 values");
    screen_keys("f");
    screen_wait("1.173"); // the root of (7 x 1 + 4) / 8
    screen_type(":norm\n");
    screen_wait("bf16 has no scales");
    screen_quit();
}

TEST(a_trial_fills_in_every_target_and_opens_its_worst_block) {
    screen_start(130, 36, "quantscope %s --weight " DOWN_PROJ, tiny_model());
    screen_wait("[0,0] = ");
    screen_keys("t");
    assert_contains(screen_wait("lossless"), "nvfp4");
    // Under a scale of 2, row 2's 0.5 and 1.5 are each 0.5 off: the root of 4 x 0.25 / 1507.
    assert_contains(screen_wait(" mxfp4:ocp"), "2.58%");
    screen_keys("j j j j Enter");
    screen_wait("[2,1] = code 1");
    screen_wait("against trial mxfp4:ocp");
    screen_quit();
}

TEST(a_trial_reaches_from_the_row_of_the_tree) {
    screen_start(130, 36, "quantscope %s --ref %s", tiny_model(), tiny_reference());
    screen_wait("layers.{0..2,10}");
    screen_keys("t");
    screen_wait("tiny  8 weights"); // the linear layers
    screen_keys("1 j j j j t");
    screen_wait("mlp.down_proj  4 weights  error before 1.29%");
    screen_keys("a a");
    screen_wait("down_proj.weight  error before 0%");
    screen_quit();
}

TEST(keys_act_while_a_pass_runs_and_escape_cancels_it) {
    Builder file = {};
    builder_sparse(&file, "layers.0.mlp.up_proj.weight", "BF16", SHAPE(1 << 21, 1 << 17));
    screen_start(130, 36, "quantscope %s --device cpu --threads 1",
                 builder_write(&file, "huge/model.safetensors"));
    screen_wait("up_proj");
    screen_keys("t");
    assert_contains(screen_wait("Esc cancels"), "/s  on cpu");
    screen_keys("?");
    screen_wait("Everywhere");
    screen_wait("Esc cancels");
    screen_keys("? Escape");
    screen_wait("cancelled: t restarts");
    screen_wait_gone("Esc cancels");
    screen_keys("t");
    screen_wait("Esc cancels");
    screen_quit();
}

TEST(the_header_names_the_device_and_follows_a_switch) {
    emulate("cuda", "");
    screen_start(130, 36, "quantscope %s --weight " DOWN_PROJ, tiny_model());
    screen_wait("[0,0] = ");
    screen_wait("auto (");
    screen_keys("d hip:99 Enter");
    screen_wait("hip:99 is not available");
    screen_keys("d cuda Enter");
    screen_wait("headers   cuda");
    screen_keys("t");
    assert_contains(screen_wait("2.58%"), "mxfp4");
    screen_keys("d cpu Enter");
    screen_wait("headers   cpu");
    screen_quit();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(histograms_count_values_codes_and_scales),
        cmocka_unit_test(a_trial_fills_in_every_target_and_opens_its_worst_block),
        cmocka_unit_test(a_trial_reaches_from_the_row_of_the_tree),
        cmocka_unit_test(keys_act_while_a_pass_runs_and_escape_cancels_it),
        cmocka_unit_test(the_header_names_the_device_and_follows_a_switch),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
