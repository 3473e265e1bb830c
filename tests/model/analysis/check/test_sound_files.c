// What is odd but sound raises nothing, and a clean result claims only what was tested.
#include "tests/support/testing.h"

#include "model/analysis/check/fold.h"
#include "tests/support/examination.h"
#include "tests/support/models.h"
#include "tests/support/program.h"

static const char module[] = "model.layers.1.mlp.down_proj";

TEST(every_layout_whole_and_shard_by_shard) {
    for (SpecimenKind kind = AS_BF16; kind < AS_COUNT; kind++) {
        Specimen *specimen = specimen_make(kind);
        const Examination *seen = examine(specimen);
        assert_silent(seen);
        int64_t bytes = 0;
        for (int32_t i = 0; i < specimen->count; i++)
            bytes += specimen->pieces[i].size;
        assert_int_equal(seen->summary.bytes_scanned, bytes);
        assert_string_equal(seen->summary.untested,
                            "the order of nibbles, scales and rows (needs a reference)");
        for (int32_t shard = 0; shard < SPECIMEN_SHARDS; shard++) {
            seen = examine_path(specimen, scratch_path(text("specimen/part%d.safetensors", shard)));
            assert_silent(seen);
            assert_contains(seen->summary.untested, "the other shards");
        }
    }
}

TEST(what_is_left_out_is_said_to_be_untested) {
    Specimen *specimen = specimen_make(AS_BLOCK_FP8);
    piece_set(specimen_codes(specimen, module), 9, NAN);
    specimen->quick = true;
    const Examination *seen = examine(specimen);
    assert_silent(seen);
    assert_int_equal(seen->summary.bytes_scanned, 8 * 64 * sizeof(float));
    assert_contains(seen->summary.untested, "values and checksums (--quick)");
    specimen->quick = false;
    specimen->glob = "*layers.0.*";
    seen = examine(specimen);
    assert_silent(seen);
    assert_contains(seen->summary.untested, "7 weights not selected");
}

TEST(nvfp4_without_input_scales_that_is_weight_only_or_undeclared) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    specimen_drop(specimen, "input_scale");
    specimen->config =
        ", 'quantization_config': {'quant_method': 'modelopt', 'quant_algo': 'W4A16_NVFP4'}";
    assert_silent(examine(specimen));
    specimen->config = ", 'quantization_config': null";
    sole_finding(examine(specimen), "config-mismatch", SEVERITY_NOTE);
}

TEST(roles_that_are_plain_or_absent_by_design) {
    Specimen *specimen = specimen_make(AS_BLOCK_FP8);
    specimen->config =
        ", 'quantization_config': {'quant_method': 'fp8', 'weight_block_size': [32, 32]}";
    const PartPlan *plain = specimen_layouts[AS_BF16].parts;
    specimen_add(specimen, "model.layers.1.eh_proj", plain);
    specimen_add(specimen, "model.layers.1.mlp.gate", plain);
    specimen_drop(specimen, "layers.0.self_attn");
    // DeepSeek's block size is that of its dense layers.
    specimen_add(specimen, "model.layers.1.mlp.experts.0.w1",
                 &(PartPlan){".weight", "I8", SHAPE(64, 32), FILL_BYTES, 0});
    specimen_add(specimen, "model.layers.1.mlp.experts.0.w1",
                 &(PartPlan){".scale", "F8_E8M0", SHAPE(64, 2), FILL_SCALES, 0.01});
    assert_silent(examine(specimen));
}

TEST(a_zero_scale_over_a_block_of_zeros) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    piece_set(specimen_scales(specimen, module), 33, 0);
    memset(specimen_codes(specimen, module)->bytes + 33 * 8, 0x80, 8);
    assert_silent(examine(specimen));
    specimen = specimen_make(AS_GPTQ);
    piece_set(specimen_scales(specimen, module), 2 * SIDE + 5, 0); // group 2 of row 5
    uint8_t *words = specimen_codes(specimen, module)->bytes;
    for (int64_t col = 0; col < SIDE; col++) {
        uint8_t *byte = words + 4 * (col / 8 * SIDE + 5) + col % 8 / 2;
        if (scattered_group(col) == 2)
            *byte = col % 2 ? (*byte & 0x0f) | 0x80 : (*byte & 0xf0) | 0x08;
    }
    assert_silent(examine(specimen));
}

TEST(padded_embeddings_masks_and_ordinary_outliers) {
    Specimen *specimen = specimen_make(AS_BF16);
    specimen->config = ", 'vocab_size': 200";
    memset(specimen_piece(specimen, "model.embed_tokens", ".weight")->bytes + 400 * SIDE, 0,
           112 * SIDE);
    memset(specimen_piece(specimen, "lm_head", ".weight")->bytes + 400 * SIDE, 0, 112 * SIDE);
    specimen_add(specimen, "model.layers.0.attn",
                 &(PartPlan){".bias", "F32", SHAPE(1, 1, 64, 64), FILL_CONSTANT, 0});
    specimen_add(specimen, "model",
                 &(PartPlan){".causal_mask", "F32", SHAPE(64, 64), FILL_CONSTANT, -INFINITY});
    piece_set(specimen_codes(specimen, module), 77, 40); // 800 times the 99th percentile
    assert_silent(examine(specimen));
}

TEST(findings_that_are_alike_fold_into_one_line) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    piece_set(specimen_scales(specimen, "model.layers.0.self_attn.q_proj"), 1, 0);
    piece_set(specimen_scales(specimen, "model.layers.0.mlp.down_proj"), 2, NAN);
    piece_set(specimen_scales(specimen, module), 3, NAN);
    FindingGroups groups = findings_fold(&examine(specimen)->findings);
    assert_int_equal(groups.count, 2);
    assert_string_equal(groups.items[0].subject, "model.layers.{0..1}.mlp.down_proj.weight");
    assert_string_equal(groups.items[1].subject, "model.layers.0.self_attn.q_proj.weight");
    finding_groups_free(&groups);
}

TEST(warnings_fail_the_command_only_under_strict) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    assert_status(quantscope("check", specimen_write(specimen), "--strict"), 0);
    piece_set(specimen_scales(specimen, module), 1, 0);
    const char *folder = specimen_write(specimen);
    const Outcome warned = quantscope("check", folder);
    assert_status(warned, 0);
    assert_contains(warned.out, "down_proj.weight [0,16] (weight_scale) in part2.safetensors");
    assert_status(quantscope("check", folder, "--strict"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_whole_and_shard_by_shard),
        cmocka_unit_test(what_is_left_out_is_said_to_be_untested),
        cmocka_unit_test(nvfp4_without_input_scales_that_is_weight_only_or_undeclared),
        cmocka_unit_test(roles_that_are_plain_or_absent_by_design),
        cmocka_unit_test(a_zero_scale_over_a_block_of_zeros),
        cmocka_unit_test(padded_embeddings_masks_and_ordinary_outliers),
        cmocka_unit_test(findings_that_are_alike_fold_into_one_line),
        cmocka_unit_test(warnings_fail_the_command_only_under_strict),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
