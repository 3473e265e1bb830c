// A stranger's folder: it leads nowhere else, nothing in it blocks, and its texts stay texts.
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#define INDEX "model.safetensors.index.json"

static void write_shard(const char *name, const char *tensor) {
    Builder file = {};
    builder_gaussian(&file, tensor, "BF16", SHAPE(16, 32), 0.02F, 1);
    builder_write(&file, name);
}

static void write_index(const char *folder, const char *file_of_b) {
    write_text(text("%s/" INDEX, folder),
               text("{\"weight_map\": {\"a.weight\": \"a.safetensors\", \"b.weight\": \"%s\"}}",
                    file_of_b));
}

// A command that hangs ends with status 124.
static Outcome run_in(const char *folder, const char *preparation, const char *command) {
    return shell("cd %s && %s && timeout 60 quantscope %s", scratch_path(folder), preparation,
                 command);
}

TEST(an_index_stays_in_its_folder) {
    write_shard("secret.safetensors", "b.weight");
    write_shard("index/a.safetensors", "a.weight");
    write_shard("index/sub/b.safetensors", "b.weight");
    const char *const outside[] = {
        "../secret.safetensors", "./../secret.safetensors", "sub/../../secret.safetensors",
        "\\u002e\\u002e\\/secret.safetensors", scratch_path("secret.safetensors")};
    for (int32_t i = 0; i < COUNT_OF(outside); i++) {
        write_index("index", outside[i]);
        const Outcome outcome = quantscope("ls", scratch_path("index"), "--json");
        assert_status(outcome, 1);
        assert_contains(outcome.out, "outside its folder");
        assert_true(number_at(outcome.json, "parameters") == 16 * 32);
    }
    write_index("index", "sub/b.safetensors");
    assert_status(quantscope("ls", scratch_path("index")), 0);
}

// Whoever publishes a converted model must not publish what a link in the source pointed to.
TEST(links_of_the_hub_cache_work_and_others_are_not_copied) {
    write_shard("hub/models--o--m/blobs/1", "a.weight");
    write_shard("hub/models--o--m/blobs/2", "b.weight");
    write_index("hub/models--o--m/blobs", "b.safetensors");
    write_text("hub/models--o--m/blobs/3", "words");
    write_text("hub/models--o--m/refs/main", "c0ffee");
    write_text("hub/token", "secret");
    const Outcome outcome = shell(
        "set -e; export HF_HUB_CACHE=%s; mkdir -p $HF_HUB_CACHE/models--o--m/snapshots/c0ffee\n"
        "cd $_; ln -s ../../blobs/1 a.safetensors; ln -s ../../blobs/2 b.safetensors\n"
        "ln -s ../../blobs/3 vocab.txt; ln -s ../../blobs/" INDEX "; ln -s ../../../token\n"
        "cd $HF_HUB_CACHE; quantscope transcode o/m --to mxfp4 -o out >&2\n"
        "find out -type f \\( -name token -o -name vocab.txt \\) -exec cat {} +",
        scratch_path("hub"));
    assert_status(outcome, 0);
    assert_string_equal(outcome.out, "words");
}

TEST(special_files_do_not_block) {
    const char *const makers[] = {"mkfifo", "ln -s /dev/zero", "mkdir"};
    const char *const names[] = {"b.safetensors", INDEX, "config.json", "hf_quant_config.json"};
    for (int32_t i = 0; i < COUNT_OF(makers) * COUNT_OF(names); i++) {
        const char *folder = text("special%d", i);
        const char *name = names[i % COUNT_OF(names)];
        write_shard(text("%s/a.safetensors", folder), "a.weight");
        write_shard(text("%s/b.safetensors", folder), "b.weight");
        write_index(folder, "b.safetensors");
        const char *make = text("rm -rf %s && %s %s", name, makers[i / COUNT_OF(names)], name);
        const Outcome checked = run_in(folder, make, "check .");
        assert_status(checked, 1);
        assert_contains(checked.out, "not a regular file");
        if (i % COUNT_OF(names) != 0)
            continue;
        assert_contains(run_in(folder, ":", "ls b.safetensors").err, "b.safetensors");
        assert_contains(run_in(folder, ":", "matmul . a.weight --input b.safetensors").err,
                        "not a regular file");
    }
    write_shard("beside/model.safetensors", "a.weight");
    assert_status(run_in("beside", "mkfifo tokenizer.json", "transcode . --to fp8 -o ../fp8"), 0);
}

// ESC, BEL, a carriage return, C1's CSI and a right-to-left override.
#define HOSTILE "\033]0;x\a\r\"\\%n\xc2\x9b\xe2\x80\xae"

static void assert_inert(const char *output) {
    const char *const raw[] = {"\033", "\a", "\r", "\xc2\x9b", "\xe2\x80\xae", "\xff"};
    for (int32_t i = 0; i < COUNT_OF(raw); i++)
        if (strstr(output, raw[i]))
            fail_msg("raw sequence %d is in the output", i);
}

TEST(texts_stay_texts) {
    Builder file = {};
    builder_metadata(&file, HOSTILE, HOSTILE);
    builder_gaussian(&file, HOSTILE ".weight", "BF16", SHAPE(16, 32), 0.02F, 1);
    builder_random(&file, "opaque", "X8\033[2J", SHAPE(4), 1);
    builder_random(&file, HOSTILE "2.weight_packed", "U8", SHAPE(4, 16), 1);
    const char *path = builder_write(&file, "texts/" HOSTILE "\xff.safetensors");
    write_text("texts/config.json", "{\"model_type\": \"\\u001b[2J\", \"quantization_config\": "
                                    "{\"quant_method\": \"\\u001b[2J\"}}");
    const char *name = HOSTILE ".weight";
    const char *const commands[][6] = {{"ls", path},
                                       {"ls", path, "--stored"},
                                       {"stats", path},
                                       {"block", path, name, "--at", "0,0"},
                                       {"compare", path, path},
                                       {"transcode", path, "--to", "fp8"},
                                       {"matmul", path, name, "--input", "ones"},
                                       {"check", path}};
    for (int32_t i = 0; i < 2 * COUNT_OF(commands); i++) {
        const char *const *words = commands[i / 2];
        const Outcome outcome = quantscope(i % 2 ? "--json" : "--threads=1", words[0], words[1],
                                           words[2], words[3], words[4]);
        assert_in_range(outcome.status, 0, 1);
        assert_inert(outcome.out);
        assert_inert(outcome.err);
        assert_contains(outcome.out, i % 2 ? "\\u001b]0;x" : "\\x1b]0;x");
        assert_true(i % 2 == (outcome.json != nullptr));
    }
    const Outcome listed = quantscope("ls", path, "--json");
    assert_non_null(json_item_with(json_at(listed.json, "weights"), "name", name));
    assert_inert(quantscope("block", path, HOSTILE, "--at", "0").err);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_stays_in_its_folder),
        cmocka_unit_test(links_of_the_hub_cache_work_and_others_are_not_copied),
        cmocka_unit_test(special_files_do_not_block),
        cmocka_unit_test(texts_stay_texts),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
