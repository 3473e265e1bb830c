// The findings and files views.
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

#define SCALES "model.layers.1.mlp.down_proj.weight_scale"

// A copy of the tiny model. Returns its one file.
static const char *copy_of_tiny(const char *folder) {
    assert_status(shell("cp -r %s %s", tiny_model(), scratch_path(folder)), 0);
    return scratch_path(text("%s/model.safetensors", folder));
}

// Sets a byte of a tensor, and returns its offset in the file.
static long long spoil(const char *path, const char *tensor, int64_t byte, const char *octal) {
    Checkpoint *checkpoint = open_checkpoint(path);
    const long long offset = checkpoint_tensor(checkpoint, tensor)->offset + byte;
    checkpoint_close(checkpoint);
    assert_status(
        shell("printf '\\%s' | dd of=%s bs=1 seek=%lld conv=notrunc", octal, path, offset), 0);
    return offset;
}

TEST(a_nan_scale_is_two_keys_from_the_start) {
    const char *path = copy_of_tiny("nan");
    const long long offset = spoil(path, SCALES, 5, "177");
    screen_start(80, 24, "quantscope %s", path);
    screen_wait("✓ headers");
    screen_keys("!");
    screen_wait("Checked  1 error");
    screen_wait("✗ 1 error");
    screen_wait(text("byte 0x%llx", offset));
    screen_keys("Enter");
    screen_wait("[2,16] = code 0");
    screen_wait(text("scale at 0x%llx", offset));
    screen_keys("8 f");
    screen_wait(SCALES "  F8_E4M3  4×2  byte 5 of 8");
    screen_wait("✗ bad-scale");
    screen_quit();
}

TEST(only_its_key_begins_the_check_and_a_clean_result_says_what_was_not_tested) {
    screen_start(100, 30, "quantscope %s", tiny_model());
    screen_wait("✓ headers");
    screen_keys("BTab BTab");
    screen_wait("Headers only");
    screen_keys("!");
    screen_wait("✓ checked");
    screen_wait("Not tested");
    screen_quit();
}

TEST(one_key_applies_a_reading_and_the_figures_follow) {
    assert_status(quantscope("demo", scratch_path("demo")), 0);
    screen_start(130, 36, "cd %s; quantscope moe-nvfp4-damaged --ref moe-bf16 --match '*.3.*.6.*'",
                 scratch_path("demo"));
    screen_wait("✓ headers");
    screen_keys("e");
    screen_wait("3 weights  rel rms 14"); // unrelated values differ by the root of 2
    screen_keys("!");
    screen_wait("Checked  3 errors");
    screen_keys("n");
    screen_wait("misread, 2 of 3");
    screen_wait("nibbles=high-first  press a");
    screen_keys("a");
    screen_wait("found nothing wrong");
    screen_keys("e");
    screen_wait("3 weights  rel rms 9."); // as NVFP4 gives
    screen_keys("7 u");
    screen_wait("Checked  3 errors");
    screen_quit();
}

TEST(a_check_can_be_cancelled_and_is_then_not_called_clean) {
    Builder file = {};
    builder_sparse(&file, "table.weight", "BF16", SHAPE(1 << 21, 1 << 17));
    screen_start(100, 30, "quantscope %s --threads 1", builder_write(&file, "huge.safetensors"));
    screen_wait("✓ headers");
    screen_keys("!");
    screen_wait("Esc cancels");
    screen_keys("Escape");
    screen_wait("Checked in part");
    assert_null(strstr(screen_text(), "✓ checked"));
    screen_keys("!");
    screen_wait("Checking…");
    screen_quit();
}

TEST(a_shard_that_is_still_downloading_is_read_again) {
    const char *path = copy_of_tiny("partial");
    assert_status(shell("truncate -s -100 %s", path), 0);
    screen_start(100, 30, "quantscope %s", path);
    screen_wait("✗ 1 error");
    screen_keys("7");
    screen_wait("✗ truncated");
    screen_keys("Enter");
    screen_wait("the last byte");
    screen_wait("model.embed_tokens.weight  BF16  64×32  byte 4,059 of 4,096"); // the norm has 64
    screen_keys("F");
    assert_contains(screen_wait("KiB  ✗ truncated"), "model.safetensors");
    assert_status(shell("tail -c 100 %s/model.safetensors >>%s", tiny_model(), path), 0);
    screen_keys("r");
    screen_wait("KiB  ✓ header");
    screen_quit();
}

TEST(a_file_too_broken_to_parse_shows_its_bytes) {
    screen_start(80, 24, "quantscope %s",
                 write_text("page/model.safetensors", "<html><title>403 Forbidden\033[2J</title>"));
    screen_wait("✗ 1 error");
    screen_keys("8");
    screen_wait("✗ bad header");
    screen_keys("Enter");
    screen_wait("3c 68 74 6d 6c 3e 3c 74  69 74 6c 65 3e 34 30 33  <html><title>403");
    screen_wait("Forbidden.[2J</");
    screen_keys("Escape");
    screen_wait("STATUS");
    screen_quit();
}

TEST(an_offset_leads_to_the_tensor_and_the_value_that_live_there) {
    const long long offset = spoil(copy_of_tiny("sound"), SCALES, 5, "110");
    screen_start(130, 36, "quantscope %s", tiny_model());
    screen_wait("✓ headers");
    screen_type(":@3\n");
    screen_wait("The length of the header");
    screen_type(text(":%lld\n", offset - 5 - 64 + 19)); // the codes lie before the scales
    screen_wait("down_proj.weight  U8  4×16  byte 19 of 64");
    screen_wait("[1,6] = 4");
    screen_keys("n l l l l l");
    screen_wait(SCALES "  F8_E4M3  4×2  byte 5 of 8");
    screen_keys("Enter");
    screen_wait("[2,16] = code 0");
    screen_quit();
}

TEST(metadata_and_the_config_stay_text) {
    Builder file = {};
    builder_gaussian(&file, "w.weight", "F32", SHAPE(4, 4), 1, 1);
    builder_metadata(&file, "note", "first line\nsecond \033[2J 100%s");
    write_text("notes/config.json",
               "{\"rope\": {\"theta\": 10000.5, \"sizes\": [1, 2]}, \"tied\": true, \"none\": {}}");
    screen_start(80, 24, "quantscope %s", builder_write(&file, "notes/model.safetensors"));
    screen_wait("1 Tree");
    screen_keys("8 f f");
    assert_contains(screen_wait("first line"), "note");
    screen_wait("second \\x1b[2J 100%s");
    screen_keys("f");
    assert_contains(screen_wait("    theta"), "10000.5");
    assert_contains(screen_wait("sizes"), "[1, 2]");
    assert_contains(screen_wait("tied"), "true");
    screen_quit();
}

TEST(gguf_metadata_shows_its_keys_and_floats) {
    static const char bytes[64] = "GGUF\3\0\0\0"
                                  "\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"   // no tensors, one key
                                  "\11\0\0\0\0\0\0\0llama.eps\6\0\0\0" // a float32
                                  "\xac\xc5\x27\x37";
    screen_start(80, 24, "quantscope %s", write_bytes("keys.gguf", bytes, sizeof bytes));
    screen_wait("1 Tree");
    screen_keys("8 f f");
    assert_contains(screen_wait("llama.eps"), " 1e-05");
    screen_quit();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nan_scale_is_two_keys_from_the_start),
        cmocka_unit_test(only_its_key_begins_the_check_and_a_clean_result_says_what_was_not_tested),
        cmocka_unit_test(one_key_applies_a_reading_and_the_figures_follow),
        cmocka_unit_test(a_check_can_be_cancelled_and_is_then_not_called_clean),
        cmocka_unit_test(a_shard_that_is_still_downloading_is_read_again),
        cmocka_unit_test(a_file_too_broken_to_parse_shows_its_bytes),
        cmocka_unit_test(an_offset_leads_to_the_tensor_and_the_value_that_live_there),
        cmocka_unit_test(metadata_and_the_config_stay_text),
        cmocka_unit_test(gguf_metadata_shows_its_keys_and_floats),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
