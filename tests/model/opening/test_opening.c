// Which files make up a checkpoint, and what is said when they and the index disagree.
#include "tests/support/testing.h"

#include <stdio.h>
#include <unistd.h>

#include "tests/support/opened.h"
#include "tests/support/program.h"

#define FIRST "model-00001-of-00003.safetensors"
#define SECOND "model-00002-of-00003.safetensors"
#define THIRD "model-00003-of-00003.safetensors"
#define INDEX "model.safetensors.index.json"
#define ALL "a.weight fp8, b.weight bf16, c.weight bf16"

static const char *folder; // of the running test

static const char *inside(const char *name) {
    static Arena names;
    return arena_printf(&names, "%s/%s", folder, name);
}

static const char *path_of(const char *name) {
    return scratch_path(inside(name));
}

static void write_shard(const char *name, const char *tensors) {
    Builder file = {};
    builder_list(&file, tensors);
    builder_write(&file, inside(name));
}

// `more` are further entries.
static void write_index(const char *more) {
    char *text = memory_printf("{'metadata': {'total_size': 1}, 'weight_map': {'a.weight': '" FIRST
                               "', 'a.weight_scale': '" SECOND "', 'b.weight': './" SECOND "'%s}}",
                               more);
    write_text(inside(INDEX), json_quoted(text));
    free(text);
}

static void write_model(const char *name) {
    folder = name;
    write_shard(FIRST, "a.weight F8_E4M3 4x8");
    write_shard(SECOND, "a.weight_scale F32, b.weight BF16 4");
    write_shard(THIRD, "c.weight BF16 4");
    write_index(", 'c.weight': '" THIRD "'");
}

static void assert_opens(const char *name, const char *weights, const char *findings) {
    Checkpoint *checkpoint = open_checkpoint(path_of(name));
    assert_weights(checkpoint, weights);
    assert_findings(checkpoint, findings);
    checkpoint_close(checkpoint);
}

TEST(a_folder_its_index_and_its_config_open_alike) {
    write_model("whole");
    write_text(inside("config.json"), "{}");
    write_text(inside("._" FIRST), "a resource fork");
    assert_opens("", ALL, "");
    assert_opens(INDEX, ALL, "");
    assert_opens("config.json", ALL, "");
    remove(path_of(INDEX));
    assert_opens("", ALL, "");
}

TEST(one_shard_shows_the_weights_that_have_a_tensor_in_it) {
    write_model("single");
    assert_opens(FIRST, "a.weight fp8", "");
    assert_opens(SECOND, "a.weight fp8, b.weight bf16", "");
    remove(path_of(THIRD));
    assert_opens(FIRST, "a.weight fp8", "");
    remove(path_of(SECOND));
    assert_opens(FIRST, "a.weight fp8!", "missing-shard");
}

TEST(several_files_open_as_one) {
    write_model("several");
    const char *paths[] = {path_of(THIRD), path_of(FIRST), path_of(FIRST), path_of(SECOND)};
    Error error;
    Checkpoint *some = checkpoint_open(paths, 3, 1, &error);
    Checkpoint *all = checkpoint_open(paths, 4, 7, &error);
    assert_weights(some, "a.weight fp8, c.weight bf16");
    assert_weights(all, ALL);
    assert_true(some->partial && !all->partial);
    assert_findings(all, "");
    checkpoint_close(some);
    checkpoint_close(all);
}

TEST(a_lost_shard_is_the_only_finding) {
    write_model("lost");
    assert_int_equal(truncate(path_of(SECOND), 0), 0);
    assert_opens("", "a.weight fp8!, c.weight bf16", "bad-header");
    remove(path_of(SECOND));
    assert_opens("", "a.weight fp8!, c.weight bf16", "missing-shard");
    remove(path_of(INDEX)); // the numbering tells as much
    write_text(inside("config.json"),
               json_quoted("{'quantization_config': {'quant_method': 'fp8'}}"));
    assert_opens("", "a.weight fp8!, c.weight bf16", "missing-shard");
}

TEST(scales_whose_codes_are_lost_are_no_weights) {
    write_model("codes");
    write_shard(THIRD, "e.up_scales U8 2x4x2, n.weight BF16 16x1");
    write_index(", 'e.up_scales': '" THIRD "', 'n.weight': '" THIRD "', "
                "'e.up_blocks': 'gone.safetensors', 'n.weight.absmax': 'gone.safetensors'");
    assert_opens("", "a.weight fp8, b.weight bf16, e.up unknown!, n.weight unknown!",
                 "missing-shard");
}

TEST(numbering_may_start_at_zero) {
    folder = "zero";
    write_shard("model-00000-of-00001.safetensors", "a F32");
    write_shard("model-00001-of-00001.safetensors", "b F32");
    assert_opens("", "a f32, b f32", "");
}

static void assert_mismatch(Severity severity, const char *words) {
    Checkpoint *checkpoint = open_checkpoint(path_of(""));
    assert_findings(checkpoint, "index-mismatch");
    assert_int_equal(checkpoint->findings.items->severity, severity);
    assert_contains(checkpoint->findings.items->message, words);
    checkpoint_close(checkpoint);
}

TEST(the_index_is_held_against_the_shards) {
    write_model("mismatch");
    write_index(", 'c.weight': '" THIRD "', 'd.weight': '" THIRD "'");
    assert_mismatch(SEVERITY_ERROR, "d.weight in " THIRD ", but it is in no shard");
    write_index(", 'c.weight': '" THIRD "', 'd.weight': '../whole/" THIRD "'");
    assert_mismatch(SEVERITY_ERROR, "outside its folder");
    write_index("");
    assert_mismatch(SEVERITY_NOTE, THIRD " lies beside");
    write_model("mismatch");
    write_shard(THIRD, "c.weight BF16 4, d.weight BF16 4");
    assert_mismatch(SEVERITY_WARNING, "d.weight is stored in " THIRD);
}

TEST(the_index_selects_among_copies) {
    write_model("twice");
    write_shard(THIRD, "b.weight F32 4, c.weight BF16 4");
    assert_opens("", ALL, "duplicate-tensor");
    remove(path_of(INDEX));
    assert_opens("", "a.weight fp8, b.weight f32, c.weight bf16", "duplicate-tensor");
}

TEST(a_broken_side_file_hides_no_weights) {
    write_model("broken");
    write_text(inside("config.json"), "{\"a\": 1,\r\n  \"b\": True}");
    write_text(inside(INDEX), "{\"weight_map\": {\"a.weight\": ");
    assert_opens("", ALL, "bad-header, bad-header");
    Checkpoint *checkpoint = open_checkpoint(path_of(FIRST));
    assert_contains(finding_of_kind(checkpoint, "bad-header")->message, "line 2, column 8");
    checkpoint_close(checkpoint);
}

TEST(a_stored_name_selects_its_weight_or_plain_numbers) {
    Builder file = {};
    builder_list(&file, "m.up_blocks U8 2x4x2x16, m.up_scales U8 2x4x2, m.norm.weight F32 4");
    Checkpoint *checkpoint = open_built(&file, "names", nullptr);
    Error error;
    assert_string_equal(checkpoint_resolve(checkpoint, "m.up_blocks", &error)->name, "m.up");
    assert_string_equal(checkpoint_resolve(checkpoint, "m.up_scales", &error)->format, "u8");
    assert_string_equal(checkpoint_resolve(checkpoint, "m.norm", &error)->name, "m.norm.weight");
    assert_null(checkpoint_resolve(checkpoint, "norm", &error));
    assert_contains(error.message, "did you mean m.norm.weight?");
    checkpoint_close(checkpoint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_its_index_and_its_config_open_alike),
        cmocka_unit_test(one_shard_shows_the_weights_that_have_a_tensor_in_it),
        cmocka_unit_test(several_files_open_as_one),
        cmocka_unit_test(a_lost_shard_is_the_only_finding),
        cmocka_unit_test(scales_whose_codes_are_lost_are_no_weights),
        cmocka_unit_test(numbering_may_start_at_zero),
        cmocka_unit_test(the_index_is_held_against_the_shards),
        cmocka_unit_test(the_index_selects_among_copies),
        cmocka_unit_test(a_broken_side_file_hides_no_weights),
        cmocka_unit_test(a_stored_name_selects_its_weight_or_plain_numbers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
