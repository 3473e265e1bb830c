#include "tests/support/builder.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

#define DOWN_PROJ "model.layers.1.mlp.down_proj.weight"

static Arena texts;

// Where a tensor starts, from the file's own header.
static long long offset_of(const char *tensor) {
    const Outcome header = shell("f=%s/model.safetensors; n=$(od -An -N8 -tu8 $f); "
                                 "head -c $((8 + n)) $f | tail -c +9",
                                 tiny_model());
    const cJSON *entry = cJSON_GetObjectItemCaseSensitive(header.json, tensor);
    return 8 + (long long)strlen(header.out) + (long long)number_at(entry, "data_offsets/0");
}

static void open_block(const char *path, const char *options) {
    screen_start(130, 36, "quantscope %s %s", path, options);
    screen_wait("] = ");
}

TEST(one_cursor_joins_byte_code_scale_and_value) {
    const long long codes = offset_of(DOWN_PROJ);
    const long long scales = offset_of(DOWN_PROJ "_scale");
    open_block(tiny_model(), "--weight " DOWN_PROJ " --at 2,27");
    screen_wait("[2,27] = code b (1·01·1) −1.5 × scale 48 (0·1001·000) 4 × global 0.5 = −3");
    screen_wait(arena_printf(&texts, "byte 0x%llx = [1011]1010, high nibble  scale at 0x%llx",
                             codes + 45, scales + 5));
    screen_wait("Row 2 of 4, block 1 of 2");
    assert_contains(screen_wait("▸2"), "48 4      0 1 2 3 4 5 6 7 8 9 a b c d e f");
    screen_keys("h k H");
    screen_wait("[1,10] = code a (1·01·0) −1 × scale 40");
    screen_wait(arena_printf(&texts, "byte 0x%llx = 1011[1010], low nibble", codes + 21));
    screen_keys("f");
    screen_wait("VALUES 8..");
    screen_quit();
}

TEST(the_prompt_goes_to_names_indices_and_offsets) {
    const long long codes = offset_of(DOWN_PROJ);
    const long long scales = offset_of(DOWN_PROJ "_scale");
    open_block(tiny_model(), "--weight model.norm.weight");
    screen_type(":10.mlp[3, 7]\n");
    screen_wait("[3,7] = code 7");
    screen_wait("model.layers.10.mlp.down_proj.weight");
    screen_type(":4,0\n");
    screen_wait("[4,0] is outside");
    screen_type(arena_printf(&texts, ":0x%llx\n", codes + 19));
    screen_wait("[1,6] = code 6");
    screen_wait(DOWN_PROJ);
    screen_type(arena_printf(&texts, ":model.safetensors:%lld\n", scales + 5));
    screen_wait("[2,16] = code 0");
    screen_type(":" DOWN_PROJ "_scale[2,1]\n");
    screen_wait("[2,1] = code 48");
    screen_quit();
}

TEST(searches_find_the_largest_value_and_the_worst_block) {
    open_block(tiny_model(),
               arena_printf(&texts, "--ref %s --weight " DOWN_PROJ, tiny_reference()));
    screen_keys("m");
    screen_wait("[2,23] = code 7");
    screen_keys("n");
    screen_wait("every value is finite");
    screen_keys("w");
    screen_wait("its RMS error is 0.25"); // the root of 1 / 16
    screen_wait("[1,5] = code 5");
    assert_contains(screen_wait("ref code"), "4000   4080   4080"); // 2, 4 and 4 in BF16
    assert_contains(screen_wait(" error "), "0     -1      0");
    assert_contains(screen_wait("rel rms"), "8.33%"); // the root of 1 / 144
    screen_quit();
}

TEST(a_trial_shows_its_codes_beneath) {
    open_block(tiny_reference(), "--weight " DOWN_PROJ " --at 2,0");
    screen_keys("v mxfp4:ocp Enter");
    assert_contains(screen_wait("trial scale"), "80 = 2"); // the row's largest is 12
    assert_contains(screen_wait("mxfp4 code"),
                    "0      0      1      2      2      3      4      5");
    screen_wait("Block of 1×32");
    screen_quit();
}

TEST(another_reading_changes_the_values) {
    open_block(tiny_model(), "--weight " DOWN_PROJ " --at 0,6");
    screen_keys("A low-first Enter");
    screen_wait("read as nibbles=low-first");
    screen_keys("A high-first Enter");
    screen_wait("[0,6] = code 7");
    screen_keys("A global=div Enter");
    screen_wait("= 24");
    screen_keys("Y");
    screen_wait("copied");
    assert_contains(screen_tmux("show-buffer"), "--read-as nibbles=high-first,global=divide");
    screen_keys("A declared Enter");
    screen_wait("[0,6] = code 6");
    screen_quit();
}

static void add_packed_formats(Builder *file) {
    builder_add(file, "mx_blocks", "U8", SHAPE(2, 1, 1, 16), nullptr)[16] = 0x0d;
    builder_add(file, "mx_scales", "U8", SHAPE(2, 1, 1), (const uint8_t[]){127, 125});
    builder_add(file, "fp8.weight", "F8_E4M3", SHAPE(2, 2), (const uint8_t[]){0, 0, 0, 0xc4});
    builder_floats(file, "fp8.weight_scale", "F32", SCALAR, (const float[]){0.25F});
    builder_add(file, "strange.codes_packed", "U8", SHAPE(1, 2), (const uint8_t[]){0x21, 0x43});
    builder_add(file, "strange.lut", "F16", SHAPE(3), nullptr);
}

// Every state is 0, whose codebook value is two halves of 0x3b60. Rotating a constant block gathers
// 128 times that in its first value.
static void add_trellis(Builder *file) {
    uint16_t ones[128];
    for (int32_t i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 0x3c00;
    builder_add(file, "tile.trellis", "I16", SHAPE(8, 8, 48), nullptr);
    builder_add(file, "tile.mcg", "I32", SCALAR, (const uint32_t[]){0xcbac1fed});
    builder_add(file, "tile.suh", "F16", SHAPE(128), ones);
    builder_add(file, "tile.svh", "F16", SHAPE(128), ones);
}

TEST(every_kind_of_weight_has_something_to_show) {
    static const char *const sights[][2] = {
        {"mx[1,0,0]", "code d (1·10·1) −3 × scale 7d 2^−2 = −0.75"},
        {"fp8.weight[1,1]", "code c4 (1·1000·100) −3 × scale 0.25 = −0.75"},
        {"tile.weight[0,0]", "state 0000  mcg 1.844  rotated 236"},
        {"single[0]", "code 3f800000 (0·01111111·00000000000000000000000) 1"},
        {"strange", "shown as raw nibbles"},
        {"lone", "bfc0"},
        {"empty", "empty has no values"},
    };
    Builder file = {};
    add_packed_formats(&file);
    add_trellis(&file);
    builder_floats(&file, "single", "F32", SHAPE(5), (const float[]){1, 2, NAN, 4, -INFINITY});
    builder_floats(&file, "lone", "BF16", SCALAR, (const float[]){-1.5F});
    builder_add(&file, "empty", "F32", SHAPE(0, 4), nullptr);
    open_block(builder_write(&file, "kinds/model.safetensors"), "--weight single");
    screen_resize(80, 24);
    screen_keys("n");
    screen_wait("[2] = ");
    screen_keys("n");
    screen_wait("[4] = ");
    screen_keys("n");
    screen_wait("[2] = ");
    for (int32_t i = 0; i < COUNT_OF(sights); i++) {
        screen_type(arena_printf(&texts, ":%s\n", sights[i][0]));
        screen_wait(sights[i][1]);
    }
    screen_quit();
}

TEST(the_last_value_of_a_huge_tensor_opens_like_any_other) {
    Builder file = {};
    builder_sparse(&file, "huge", "BF16", SHAPE(200000, 250000));
    open_block(builder_write(&file, "huge/model.safetensors"), "--weight huge");
    screen_keys("G");
    screen_wait("[199999,249999] = code 0000");
    screen_quit();
}

TEST(keys_that_come_before_a_views_first_frame_act_on_its_layout) {
    Builder file = {};
    builder_add(&file, "tall", "BF16", SHAPE(1000, 8), nullptr);
    screen_start(80, 24, "quantscope %s", builder_write(&file, "tall/model.safetensors"));
    screen_wait("FORMAT");
    screen_keys("2 NPage");
    screen_wait("Row 10 of 1,000"); // the grid has ten rows
    screen_quit();
}

TEST(a_place_that_does_not_exist_is_refused) {
    screen_start(130, 24, "quantscope %s --weight " DOWN_PROJ " --at 9,9", tiny_model());
    screen_wait("status=2");
    screen_wait("quantscope: [9,9] is outside " DOWN_PROJ);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_cursor_joins_byte_code_scale_and_value),
        cmocka_unit_test(the_prompt_goes_to_names_indices_and_offsets),
        cmocka_unit_test(searches_find_the_largest_value_and_the_worst_block),
        cmocka_unit_test(a_trial_shows_its_codes_beneath),
        cmocka_unit_test(another_reading_changes_the_values),
        cmocka_unit_test(every_kind_of_weight_has_something_to_show),
        cmocka_unit_test(the_last_value_of_a_huge_tensor_opens_like_any_other),
        cmocka_unit_test(keys_that_come_before_a_views_first_frame_act_on_its_layout),
        cmocka_unit_test(a_place_that_does_not_exist_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
