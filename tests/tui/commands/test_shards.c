// One model, measured whole on any number of threads, and shard by shard as the manual shows.
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#define DOCS FIXTURES "/../../docs"

// A layer's k and v lie in the shard after its q, and a weight's scale in the one after its codes.
static void write_model(const char *folder, bool quantised) {
    Builder file = {};
    builder_gaussian(&file, "embed_tokens.weight", "BF16", SHAPE(50, 64), 1, 1);
    builder_write(&file, text("%s/0.safetensors", folder));
    for (int32_t layer = 9; layer <= 10; layer++)
        builder_gaussian(&file, text("layers.%d.q_proj.weight", layer), "BF16", SHAPE(700, 1000),
                         0.02F, (uint64_t)layer + quantised);
    builder_add(&file, "layers.2.up.weight", quantised ? "F8_E4M3" : "F32", SHAPE(8, 32),
                nullptr)[3] = 0x38;
    builder_write(&file, text("%s/1.safetensors", folder));
    builder_gaussian(&file, "layers.9.k_proj.weight", "BF16", SHAPE(90, 1000), 0.07F, 20);
    builder_gaussian(&file, "layers.9.v_proj.weight", "F32", SHAPE(90, 1000), 0.01F,
                     21 + quantised);
    if (quantised)
        builder_floats(&file, "layers.2.up.weight_scale", "F32", SCALAR, &(float){0.3F});
    builder_write(&file, text("%s/2.safetensors", folder));
    write_text(text("%s/model.safetensors.index.json", folder),
               text("{\"weight_map\": {\"embed_tokens.weight\": \"0.safetensors\", "
                    "\"layers.9.q_proj.weight\": \"1.safetensors\", "
                    "\"layers.10.q_proj.weight\": \"1.safetensors\", "
                    "\"layers.2.up.weight\": \"1.safetensors\", %s"
                    "\"layers.9.k_proj.weight\": \"2.safetensors\", "
                    "\"layers.9.v_proj.weight\": \"2.safetensors\"}}",
                    quantised ? "\"layers.2.up.weight_scale\": \"2.safetensors\", " : ""));
}

// Under the names that the manual uses.
static int prepare(void **) {
    write_model("moe-nvfp4", true);
    write_model("moe-bf16", false);
    return shell("cp '%s/merge-shards.jq' '%s'", DOCS, scratch_path("")).status;
}

#define in_scratch(format, ...) shell("cd '%s' && " format, scratch_path(""), __VA_ARGS__)

static const char *const error_figures_merged[] = {
    "count",   "mismatches", "non_finite",      "rel_rms",        "cosine",       "norm_ratio",
    "sqnr_db", "max_abs",    "row_cosine_mean", "row_cosine_min", "row_rel_mean", nullptr};

static void assert_figures(const cJSON *merged, const cJSON *whole, const char *const *keys,
                           double tolerance) {
    for (; *keys; keys++)
        assert_near(number_at(merged, *keys), number_at(whole, *keys),
                    tolerance * fabs(number_at(whole, *keys)));
}

static void assert_each_weight_once(const cJSON *merged, const cJSON *whole) {
    const int32_t count = cJSON_GetArraySize(json_at(whole, "weights"));
    assert_int_equal(cJSON_GetArraySize(json_at(merged, "weights")), count);
    for (int32_t i = 0; i < count; i++)
        assert_string_equal(text_at(merged, text("weights/%d/name", i)),
                            text_at(whole, text("weights/%d/name", i)));
}

TEST(the_manuals_recipe_gives_the_totals_of_a_whole_run) {
    const Outcome merged =
        in_scratch("sed -n '/^mkdir results/,/^jq/p' '%s/recipes.md' | HOME=$PWD bash && "
                   "cat merged.json",
                   DOCS);
    assert_status(merged, 0);
    const cJSON *whole = in_scratch("%s", "quantscope compare moe-nvfp4 moe-bf16 --json").json;
    assert_int_equal(number_at(whole, "total/count"), 3200 + 1400000 + 256 + 180000);
    assert_each_weight_once(merged.json, whole);
    assert_string_equal(text_at(merged.json, "verdict"), "lossy");
    assert_figures(json_at(merged.json, "total"), json_at(whole, "total"), error_figures_merged, 0);

    const Outcome short_of_one = in_scratch("%s", "jq -s -f merge-shards.jq results/[12].json");
    assert_int_not_equal(short_of_one.status, 0);
    assert_contains(short_of_one.err, "one result for each shard");
}

static const cJSON *merged_run(const char *command) {
    const Outcome outcome = in_scratch("for shard in moe-nvfp4/*.safetensors; do quantscope %s "
                                       "$shard --json || :; done | jq -s -f merge-shards.jq",
                                       command);
    assert_status(outcome, 0);
    return outcome.json;
}

TEST(trials_merge_with_global_scales_shared_across_shards) {
    const char *command = "transcode --to nvfp4,mxfp4 --ref moe-bf16 --match '*_proj.*'";
    const cJSON *merged = merged_run(command);
    const cJSON *whole = in_scratch("quantscope %s moe-nvfp4 --json", command).json;
    assert_each_weight_once(merged, whole);
    assert_string_equal(text_at(merged, "verdict"), "lossy");
    for (int32_t i = 0; i < 2; i++) {
        const cJSON *ours = json_at(merged, text("total/results/%d", i));
        const cJSON *theirs = json_at(whole, text("total/results/%d", i));
        assert_figures(ours, theirs, error_figures_merged, 0);
        assert_figures(ours, theirs, (const char *[]){"before", "after", "added", nullptr}, 0);
    }
}

TEST(statistics_merge) {
    const cJSON *merged = merged_run("stats");
    const cJSON *whole = in_scratch("%s", "quantscope stats moe-nvfp4 --json").json;
    assert_each_weight_once(merged, whole);
    assert_figures(json_at(merged, "total"), json_at(whole, "total"),
                   (const char *[]){"count", "zeros", "min", "max", "mean", "std", nullptr}, 1e-12);
}

TEST(a_weight_without_a_partner_makes_the_merge_incomplete) {
    const Outcome outcome = in_scratch(
        "%s", "for shard in moe-nvfp4/*.safetensors; do quantscope compare $shard moe-bf16 "
              "--rename embed=other --json || :; done | jq -s -f merge-shards.jq");
    assert_string_equal(text_at(outcome.json, "verdict"), "incomplete");
}

TEST(results_are_identical_on_1_2_and_7_threads) {
    static const char *const commands[] = {
        "stats moe-nvfp4",
        "compare moe-nvfp4 moe-bf16",
        "transcode moe-nvfp4 --to nvfp4:four-over-six,mxfp4,fp8:block --ref moe-bf16",
        "transcode moe-bf16 --to fp8:block -o out && cat out/* | cksum",
        "dump moe-bf16 layers.9.q_proj.weight -o out && cksum out",
        "matmul moe-bf16 layers.9.q_proj.weight --input gaussian --weights nvfp4 --activations fp8",
    };
    for (int32_t i = 0; i < COUNT_OF(commands); i++) {
        const char *first = nullptr;
        for (const char *threads = "127"; *threads; threads++) {
            const Outcome outcome = in_scratch("rm -rf out && quantscope --json --threads %c %s",
                                               *threads, commands[i]);
            assert_status(outcome, 0);
            first = first ? first : outcome.out;
            assert_string_equal(outcome.out, first);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_recipe_gives_the_totals_of_a_whole_run),
        cmocka_unit_test(trials_merge_with_global_scales_shared_across_shards),
        cmocka_unit_test(statistics_merge),
        cmocka_unit_test(a_weight_without_a_partner_makes_the_merge_incomplete),
        cmocka_unit_test(results_are_identical_on_1_2_and_7_threads),
    };
    return cmocka_run_group_tests(tests, prepare, nullptr);
}
