#include "tests/support/builder.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

static void open_tiny(const char *options) {
    screen_start(130, 36, "quantscope %s %s", tiny_model(), options);
    screen_wait("layers.{0..2,10}");
}

static void assert_above(const char *upper, const char *lower) {
    const char *screen = screen_text();
    assert_contains(screen, upper);
    assert_contains(strstr(screen, upper), lower);
}

TEST(layers_fold_and_the_odd_one_stands_out) {
    open_tiny("");
    assert_contains(screen_wait("parameters"), "6,688 parameters");
    assert_contains(screen_wait("mlp.down_proj"), "nvfp4");
    assert_contains(screen_wait("mlp.down_proj"), "4×32  4.75"); // (64 + 8 + 4) x 8 / 128
    assert_contains(screen_wait("q_proj in 2"), "≠");
    assert_contains(screen_wait("q_proj in 0,1,10"), "bf16");
    screen_keys("j j j Left");
    screen_wait_gone("down_proj");
    screen_keys("Right j Space");
    screen_wait("layers.10");
    assert_above("layers.2 ", "layers.10 ");
    screen_quit();
}

TEST(the_pane_explains_and_measures_the_weight_under_the_cursor) {
    open_tiny("");
    screen_keys("j j j j");
    screen_wait("value = e2m1(code) × e4m3(scale) × global");
    assert_contains(screen_wait("weight_scale "), "F8_E4M3");
    assert_contains(screen_wait("rms "), "3.431"); // the root of 1507 / 128
    assert_contains(screen_wait("zeros "), "12.5%");
    screen_resize(80, 24);
    screen_wait("128 values  rms 3.431  min -12  max 12");
    screen_quit();
}

TEST(the_filter_takes_words_globs_and_formats) {
    open_tiny("");
    screen_keys("/ DoWn_");
    screen_wait("4 of 10");
    screen_wait_gone("q_proj");
    screen_keys("Space s.1*w");
    screen_wait("2 of 10");
    screen_keys("C-u f32");
    screen_wait("1 of 10");
    screen_keys("x");
    screen_wait("Nothing matches");
    screen_keys("Escape");
    screen_wait("embed_tokens");
    screen_keys("/ down_ Enter n n n");
    screen_wait("│ model.layers.10.mlp.down_proj.weight");
    screen_keys("N");
    screen_wait("│ model.layers.2.mlp.down_proj.weight");
    screen_quit();
}

TEST(a_flat_list_sorts_and_shows_the_stored_tensors) {
    open_tiny("");
    screen_keys("f");
    screen_wait("model.layers.10.self_attn.q_proj.weight");
    assert_above("layers.0.mlp", "layers.2.self_attn");
    assert_above("layers.2.self_attn", "layers.10.mlp");
    screen_keys("s s");
    screen_wait("▾BITS");
    assert_above("layers.2.self_attn", "embed_tokens");
    assert_above("model.norm", "layers.0.mlp");
    screen_keys("T");
    assert_contains(screen_wait("layers.1.mlp.down_proj.weight_scale "), "F8_E4M3");
    screen_quit();
}

TEST(a_reference_is_chosen_by_completing_its_path) {
    tiny_reference();
    screen_start(130, 36, "cd %s; quantscope tiny", scratch_path(""));
    screen_wait("layers.{0..2,10}");
    screen_keys("c no-such Enter");
    screen_wait("cannot open no-such");
    screen_keys("c tiny- Tab");
    screen_wait("reference tiny-reference/");
    screen_keys("Enter");
    screen_wait("against tiny-reference");
    assert_contains(screen_wait("worst 2.57%"), "1.mlp.down_proj"); // the root of 1 / 1514
    screen_wait_gone("weights measured");
    assert_contains(screen_wait("▸ mlp.down_proj"), "1.29%"); // the root of 1 / 6035
    screen_keys("c Enter");
    screen_wait_gone("ERROR");
    screen_quit();
}

TEST(enter_leads_to_the_block_and_escape_leads_back) {
    open_tiny("");
    screen_keys("Enter Enter Enter");
    screen_wait("[0,0] = code 0");
    screen_keys("] ] ]");
    screen_wait("model.layers.10.mlp.down_proj.weight");
    screen_keys("]");
    screen_wait("there is no later layer");
    screen_keys("BSpace");
    screen_wait("│ model.layers.10.mlp.down_proj.weight");
    screen_keys("?");
    screen_wait("filter as you type");
    screen_keys("Escape");
    screen_wait("FORMAT");
    screen_quit();
}

TEST(the_mouse_selects_scrolls_and_changes_the_view) {
    open_tiny("");
    screen_mouse(MOUSE_CLICK, 6, 12);
    screen_wait("│ model.embed_tokens.weight");
    screen_mouse(MOUSE_WHEEL_DOWN, 6, 12); // three rows
    screen_wait("│ model.layers.{0..2,10}.self_attn");
    screen_mouse(MOUSE_CLICK, 1, 13);
    screen_wait("[0,0] = code");
    screen_quit();
    open_tiny("--no-mouse");
    assert_string_equal(screen_tmux("display -p '#{mouse_any_flag}'"), "0\n");
    screen_quit();
}

static const char *write_one(const char *name) {
    Builder file = {};
    builder_gaussian(&file, name, "F32", SHAPE(8, 8), 1, 1);
    return builder_write(&file, "changing/model.safetensors");
}

TEST(a_file_that_has_changed_is_read_again) {
    screen_start(100, 30, "quantscope %s", write_one("before"));
    screen_wait("before");
    write_one("afterwards");
    screen_keys("r");
    screen_wait("afterwards");
    screen_quit();
}

TEST(a_damaged_shard_is_named_and_the_sound_one_opens) {
    write_one("sound");
    write_text("changing/other.safetensors", "<html>Not found</html>");
    screen_start(130, 30, "quantscope %s", scratch_path("changing"));
    screen_wait("✗ 1 error");
    screen_wait("other.safetensors");
    assert_contains(screen_wait("  sound"), "f32");
    screen_quit();
}

TEST(thousands_of_experts_read_as_one_row) {
    Builder file = {};
    Arena names = {};
    for (int32_t i = 0; i < 40 * 256; i++)
        builder_add(&file, arena_printf(&names, "layers.%d.experts.%d.w.weight", i / 256, i % 256),
                    "F32", SHAPE(1, 1), nullptr);
    screen_start(100, 30, "quantscope %s", builder_write(&file, "many/model.safetensors"));
    arena_free(&names);
    screen_wait("layers.{0..39}.experts.{0..255}.w");
    screen_keys("j Space G");
    screen_wait("layers.39 experts.255");
    screen_quit();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_fold_and_the_odd_one_stands_out),
        cmocka_unit_test(the_pane_explains_and_measures_the_weight_under_the_cursor),
        cmocka_unit_test(the_filter_takes_words_globs_and_formats),
        cmocka_unit_test(a_flat_list_sorts_and_shows_the_stored_tensors),
        cmocka_unit_test(a_reference_is_chosen_by_completing_its_path),
        cmocka_unit_test(enter_leads_to_the_block_and_escape_leads_back),
        cmocka_unit_test(the_mouse_selects_scrolls_and_changes_the_view),
        cmocka_unit_test(a_file_that_has_changed_is_read_again),
        cmocka_unit_test(a_damaged_shard_is_named_and_the_sound_one_opens),
        cmocka_unit_test(thousands_of_experts_read_as_one_row),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
