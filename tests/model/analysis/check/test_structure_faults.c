// Plants faults of files, names, shapes and configuration, at seeded random places.
#include "tests/support/testing.h"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/examination.h"
#include "tests/support/models.h"
#include "tests/support/program.h"

static Random chance = {31415};

#define EACH_LAYOUT(kind, first) for (SpecimenKind kind = first; (kind) < AS_COUNT; (kind)++)

static int64_t size_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

TEST(damaged_files) {
    // Each script works on the file $f, and $n is a random number.
    static const char *const damages[][2] = {
        {"truncated", "truncate -s -$n $f"},
        {"trailing-bytes", "truncate -s +$n $f"},
        {"missing-shard", "rm $f"},
        {"lfs-pointer", "printf 'version https://git-lfs.github.com/spec/v1\\nsize %s\\n' $n >$f"},
        {"bad-header", "dd if=/dev/zero of=$f bs=4096 count=1 conv=notrunc"},
        {"bad-header", "echo '<html>Not found</html>' >$f"},
        {"bad-offsets", "LC_ALL=C sed -i '1s/offsets\":\\[0,/offsets\":[8,/' $f"},
    };
    for (int32_t i = 0; i < 4 * COUNT_OF(damages); i++) {
        const char *const *damage = damages[i % COUNT_OF(damages)];
        const Specimen *specimen = specimen_make((SpecimenKind)random_below(&chance, AS_COUNT));
        const char *folder = specimen_write(specimen);
        const char *file = text("part%d.safetensors", (int)random_below(&chance, SPECIMEN_SHARDS));
        assert_status(shell("f='%s/%s' n=%d; %s", folder, file,
                            1 + (int)random_below(&chance, 20000), damage[1]),
                      0);
        assert_string_equal(
            sole_finding(examine_path(specimen, folder), damage[0], SEVERITY_ERROR)->file, file);
    }
}

TEST(an_index_that_disagrees_with_the_shards) {
    Specimen *specimen = specimen_make(AS_BF16);
    const char *name = specimen_weight(specimen, specimen_module(specimen, &chance));
    const char *folder = specimen_write(specimen);
    assert_status(shell("sed -i 's/\"%s\":[^,]*,//' '%s'/*.index.json", name, folder), 0);
    assert_string_equal(
        sole_finding(examine_path(specimen, folder), "index-mismatch", SEVERITY_WARNING)->tensor,
        name);
    specimen_add(specimen, "model.embed_tokens", specimen->layout->parts);
    assert_status(
        shell("sed -i 's/\"model.embed[^,]*,//' '%s'/*.index.json", specimen_write(specimen)), 0);
    assert_string_equal(
        sole_finding(examine_path(specimen, folder), "duplicate-tensor", SEVERITY_WARNING)->tensor,
        "model.embed_tokens.weight");
}

TEST(a_blob_of_the_hub_cache_must_match_its_name) {
    const Specimen *specimen = specimen_make(AS_COMPRESSED_MXFP4);
    const char *folder = text("%s-cached", specimen_write(specimen));
    assert_status(shell("cp -r '%s' '%s' && cd \"$_\" && mkdir blobs && for f in *.safetensors; do "
                        "b=blobs/$(sha256sum $f | cut -c1-64); mv $f $b; ln -s $b $f; done",
                        scratch_path("specimen"), folder),
                  0);
    const Examination *seen = examine_path(specimen, folder);
    assert_silent(seen);
    assert_contains(seen->summary.tested, "SHA-256 of 3 files");
    const Tensor *codes = checkpoint_tensor(
        seen->checkpoint, text("%s.weight_packed", specimen_module(specimen, &chance)));
    const char *file = text("%s", codes->shard->name);
    assert_status(shell("printf damaged | dd of='%s' bs=1 seek=%d conv=notrunc", codes->shard->path,
                        (int)(codes->offset + random_below(&chance, 30000))),
                  0);
    assert_string_equal(
        sole_finding(examine_path(specimen, folder), "checksum-mismatch", SEVERITY_ERROR)->file,
        file);
}

TEST(missing_layers) {
    EACH_LAYOUT (kind, AS_BF16) {
        Specimen *specimen = specimen_make(kind);
        const char *layer = text("model.layers.%d", (int)random_below(&chance, 2));
        specimen_drop(specimen, layer);
        assert_contains(sole_finding(examine(specimen), "missing-layer", SEVERITY_ERROR)->message,
                        layer);
    }
    Specimen *specimen = specimen_make(AS_BLOCK_FP8);
    specimen->config = ", 'num_nextn_predict_layers': 1";
    sole_finding(examine(specimen), "missing-layer", SEVERITY_WARNING);
}

TEST(missing_experts) {
    static const char *const lost[] = {"1.mlp.experts.2.", "0.mlp.experts.2.w2", "1.mlp.experts."};
    for (int32_t i = 0; i < COUNT_OF(lost); i++) {
        Specimen *specimen = specimen_make(AS_BF16);
        const PartPlan small = {".weight", "BF16", SHAPE(4, 8), FILL_GAUSSIAN, 0.02};
        for (int32_t at = 0; at < 16; at++)
            specimen_add(specimen,
                         text("model.layers.%d.mlp.experts.%d.w%d", at / 8, at / 2 % 4, 1 + at % 2),
                         &small);
        specimen_add(specimen, "model.layers.1.mlp.gate", &small);
        specimen->config = ", 'num_experts': 4";
        assert_silent(examine(specimen));
        specimen_drop(specimen, lost[i]);
        assert_int_equal(sole_finding(examine(specimen), "missing-layer", SEVERITY_ERROR)->expert,
                         i < 2 ? 2 : 0);
    }
}

TEST(missing_companions) {
    EACH_LAYOUT (kind, AS_MODELOPT_NVFP4) {
        const PartPlan *parts = specimen_layouts[kind].parts;
        for (int32_t part = 0; part < 4 && parts[part].suffix; part++) {
            if (!strcmp(parts[part].suffix, ".mcg"))
                continue; // optional
            Specimen *specimen = specimen_make(kind);
            const char *module = specimen_module(specimen, &chance);
            specimen_piece(specimen, module, parts[part].suffix)->name = nullptr;
            assert_contains(
                sole_finding(examine(specimen), "missing-companion", SEVERITY_ERROR)->weight,
                module);
        }
    }
}

TEST(shapes_that_do_not_fit) {
    EACH_LAYOUT (kind, AS_MODELOPT_NVFP4) {
        Specimen *specimen = specimen_make(kind);
        if (kind == AS_TENSOR_FP8)
            continue;
        const char *module = specimen_module(specimen, &chance);
        Shape *shape = &specimen_scales(specimen, module)->shape;
        shape->dims[random_below(&chance, shape->rank)] /= 2;
        assert_string_equal(
            sole_finding(examine(specimen), "shape-mismatch", SEVERITY_ERROR)->weight,
            specimen_weight(specimen, module));
    }
    Specimen *specimen = specimen_make(AS_BF16);
    Piece *emptied = specimen_codes(specimen, specimen_module(specimen, &chance));
    emptied->shape = SHAPE(0);
    assert_string_equal(sole_finding(examine(specimen), "shape-mismatch", SEVERITY_ERROR)->weight,
                        emptied->name);
    specimen = specimen_make(AS_AWQ);
    specimen->config = ", 'vocab_size': 257";
    assert_string_equal(sole_finding(examine(specimen), "shape-mismatch", SEVERITY_ERROR)->weight,
                        "model.embed_tokens.weight");
}

TEST(layers_that_are_not_stored_as_declared) {
    EACH_LAYOUT (kind, AS_MODELOPT_NVFP4) {
        Specimen *specimen = specimen_make(kind);
        if (!specimen->layout->exclusion_key)
            continue;
        const char *module = specimen_module(specimen, &chance);
        const char *weight = specimen_weight(specimen, module);
        specimen->excluded = module;
        assert_string_equal(
            sole_finding(examine(specimen), "config-mismatch", SEVERITY_ERROR)->weight, weight);
        specimen_drop(specimen, module);
        specimen_add(specimen, module, specimen_layouts[AS_BF16].parts);
        assert_silent(examine(specimen));
        specimen->excluded = nullptr;
        assert_string_equal(
            sole_finding(examine(specimen), "config-mismatch", SEVERITY_ERROR)->weight, weight);
    }
}

TEST(exclusions_may_be_globs_and_regular_expressions) {
    static const struct {
        SpecimenKind kind;
        const char *entry;
        int64_t errors;
    } cases[] = {
        {AS_MODELOPT_NVFP4, "model.layers.1.mlp*", 2},
        {AS_MODELOPT_NVFP4, "*.down_proj", 2},
        {AS_MODELOPT_NVFP4, "model.layers.0.self_attn", 2},
        {AS_COMPRESSED_NVFP4, "re:.*\\\\.\\\\d+\\\\.self_attn\\\\.(?:q|k)_proj$", 4},
        {AS_COMPRESSED_NVFP4, "re:.*mlp.gate$", 0},
        {AS_BLOCK_FP8, "mlp.gate", 0},
        {AS_BLOCK_FP8, "model.layers.10.mlp", 0},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        Specimen *specimen = specimen_make(cases[i].kind);
        specimen->excluded = cases[i].entry;
        assert_int_equal(examine(specimen)->summary.errors, cases[i].errors);
    }
}

TEST(a_config_that_is_wrong_throughout_gives_one_finding) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    specimen_drop(specimen, "input_scale");
    assert_int_equal(sole_finding(examine(specimen), "config-mismatch", SEVERITY_ERROR)->count, 8);
    specimen = specimen_make(AS_BF16);
    specimen->config = ", 'quantization_config': {'quant_method': 'fp8'}";
    assert_int_equal(sole_finding(examine(specimen), "config-mismatch", SEVERITY_ERROR)->count, 8);
}

TEST(a_tied_head_must_copy_the_embedding) {
    Specimen *specimen = specimen_make(AS_GPTQ);
    specimen->config = ", 'tie_word_embeddings': true";
    assert_string_equal(
        sole_finding(examine(specimen), "config-mismatch", SEVERITY_WARNING)->weight,
        "lm_head.weight");
    Piece *head = specimen_piece(specimen, "lm_head", ".weight");
    memcpy(head->bytes, specimen_piece(specimen, "model.embed_tokens", ".weight")->bytes,
           (size_t)head->size);
    assert_silent(examine(specimen));
    head->name = nullptr;
    assert_silent(examine(specimen));
}

TEST(an_unknown_layout_is_not_passed_as_clean) {
    Specimen *specimen = specimen_make(AS_BF16);
    const char *module = specimen_module(specimen, &chance);
    specimen_drop(specimen, module);
    specimen_add(specimen, module, &(PartPlan){".qweight", "I16", SHAPE(64, 256), FILL_BYTES, 0});
    specimen_add(specimen, module, &(PartPlan){".scales", "F16", SHAPE(8, 256), FILL_SCALES, 1});
    const Examination *seen = examine(specimen);
    assert_contains(sole_finding(seen, "unsupported", SEVERITY_WARNING)->weight, module);
    assert_contains(seen->summary.untested, "1 weight that could not be read");
}

typedef struct {
    const char *victim;
    Findings findings;
} Shrinker;

// The first finding, which the header alone gives, is the cue to cut the file.
static void shrink_and_keep(void *context, const Finding *finding) {
    Shrinker *shrinker = context;
    if (shrinker->findings.count == 0)
        assert_int_equal(truncate(shrinker->victim, size_of(shrinker->victim) / 2), 0);
    findings_add(&shrinker->findings, *finding, "%s", finding->message);
}

TEST(a_file_that_shrinks_during_a_check_is_one_error) {
    EACH_LAYOUT (kind, AS_BF16) {
        Specimen *specimen = specimen_make(kind);
        specimen->config = ", 'num_nextn_predict_layers': 1";
        Checkpoint *checkpoint = open_checkpoint(specimen_write(specimen));
        const Shard *shard = &checkpoint->shards[random_below(&chance, SPECIMEN_SHARDS)];
        Shrinker shrinker = {.victim = shard->path};
        Selection selection = checkpoint_select(checkpoint, nullptr, 0, -1);
        CheckSummary summary;
        assert_true(check_run(&(Runner){.threads = 3, .progress = &(Progress){}},
                              &(CheckRequest){checkpoint, .selection = &selection}, shrink_and_keep,
                              &shrinker, &summary));
        assert_int_equal(shrinker.findings.count, 2);
        assert_int_equal(summary.errors, 1);
        assert_string_equal(shrinker.findings.items[1].kind, "unreadable");
        assert_string_equal(shrinker.findings.items[1].file, shard->name);
        assert_true(summary.unchecked > 0);
        findings_free(&shrinker.findings);
        free(selection.weights);
        checkpoint_close(checkpoint);
    }
}

TEST(half_of_the_nvfp4_scales_without_a_config) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    static SpecimenLayout undeclared;
    undeclared = *specimen->layout;
    undeclared.settings = nullptr;
    specimen->layout = &undeclared;
    const char *module = specimen_module(specimen, &chance);
    specimen_scales(specimen, module)->shape.dims[1] /= 2;
    const Outcome outcome = shell("quantscope check %s", specimen_write(specimen));
    assert_status(outcome, 1);
    assert_contains(outcome.out, text("error shape-mismatch  %s", module));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_files),
        cmocka_unit_test(an_index_that_disagrees_with_the_shards),
        cmocka_unit_test(a_blob_of_the_hub_cache_must_match_its_name),
        cmocka_unit_test(missing_layers),
        cmocka_unit_test(missing_experts),
        cmocka_unit_test(missing_companions),
        cmocka_unit_test(shapes_that_do_not_fit),
        cmocka_unit_test(layers_that_are_not_stored_as_declared),
        cmocka_unit_test(exclusions_may_be_globs_and_regular_expressions),
        cmocka_unit_test(a_config_that_is_wrong_throughout_gives_one_finding),
        cmocka_unit_test(a_tied_head_must_copy_the_embedding),
        cmocka_unit_test(an_unknown_layout_is_not_passed_as_clean),
        cmocka_unit_test(a_file_that_shrinks_during_a_check_is_one_error),
        cmocka_unit_test(half_of_the_nvfp4_scales_without_a_config),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
