// What headers and configs alone make of a module: its weights, or the reason for having none.
#include "tests/support/testing.h"

#include <stdio.h>

#include "tests/support/opened.h"
#include "tests/support/program.h"

typedef struct {
    const char *tensors;
    const char *weights;  // as weight_list gives them
    const char *findings; // nullptr for none
    const char *settings; // the members of quantization_config, or nullptr for no config
} Case;

static Checkpoint *open_case(const char *tensors, const char *settings) {
    Builder file = {};
    builder_list(&file, tensors);
    char *config = settings ? memory_printf("{'quantization_config': {%s}}", settings) : nullptr;
    Checkpoint *checkpoint = open_built(&file, "case", config);
    free(config);
    return checkpoint;
}

static void run_cases(const Case *cases, int32_t count) {
    for (const Case *at = cases; at < cases + count; at++) {
        Checkpoint *checkpoint = open_case(at->tensors, at->settings);
        if (strcmp(weight_list(checkpoint), at->weights) != 0 ||
            strcmp(finding_kinds(checkpoint), at->findings ? at->findings : "") != 0)
            fail_msg("%s gives \"%s\" and \"%s\"", at->tensors, weight_list(checkpoint),
                     finding_kinds(checkpoint));
        checkpoint_close(checkpoint);
    }
}

#define SOUND(tensors, weights, settings) {tensors, weights, nullptr, settings}
#define MISSING(tensors, weights, settings) {tensors, weights, "missing-companion", settings}
#define MISFIT(tensors, weights, settings) {tensors, weights, "shape-mismatch", settings}
#define UNKNOWN(tensors, settings) {tensors, "m.weight unknown!", "unsupported", settings}

#define BLOCKS_OF_128 "'quant_method': 'fp8', 'weight_block_size': [128, 128]"
#define COMPRESSED(weights)                                                                        \
    "'quant_method': 'compressed-tensors', 'config_groups': {'g': {'weights': {" weights "}}}"
#define QUARK(weight) "'quant_method': 'quark', 'global_quant_config': {'weight': " weight "}"
#define NVFP4 "m.weight U8 4x32, m.weight_scale_2 F32, "

TEST(sound_modules_are_one_weight) {
    static const Case cases[] = {
        SOUND("m.weight I8 4x32, m.scale F8_E8M0 4x2", "m.weight mxfp4", BLOCKS_OF_128),
        SOUND("m.weight F4 4x64, m.weight_scale F8_E8M0 4x2", "m.weight mxfp4", nullptr),
        SOUND("m.weight F8_E4M3 300x256, m.scale F8_E8M0 300x8", "m.weight mxfp8", BLOCKS_OF_128),
        SOUND("m.weight F8_E4M3 64x96, m.scale F8_E8M0 2x3", "m.weight fp8", nullptr),
        SOUND("m.weight F8_E4M3 576x130, m.weight_scale_inv F16 5x2", "m.weight fp8", nullptr),
        SOUND("m.weight F8_E4M3 256x256, m.weight_scale_inv F32, m.activation_scale F32",
              "m.weight fp8", BLOCKS_OF_128),
        SOUND("m.weight F8_E4M3 256x384, m.weight_scale F32 2x1x3x1", "m.weight fp8", nullptr),
        SOUND("m.weight F8_E4M3FNUZ 4x8, m.weight_scale F32 4, m.input_scale F32", "m.weight fp8",
              nullptr),
        SOUND("m.weight F8_E4M3 8x4x3x3, m.weight_scale F32 8x1x1x1", "m.weight fp8", nullptr),
        SOUND("m.weight I8 4x96, m.weight_scale F16 4x4", "m.weight int8", nullptr),
        SOUND(NVFP4 "m.weight_scale BF16 4x4", "m.weight nvfp4", nullptr),
        SOUND("m.weight F8_E4M3 4x8, m.qscale_weight BF16, m.qscale_act BF16", "m.weight fp8",
              nullptr),
        SOUND("m.weight F8_E4M3 4x8", "m.weight f8_e4m3", nullptr),
        SOUND("m.weight F8_E5M2 4x8, m.scale_weight F32, m.scale_input F32, scaled_fp8 F8_E4M3 0",
              "m.weight fp8", nullptr),
        SOUND(NVFP4 "m.weight_scale F8_E4M3 4x4, m.pre_quant_scale BF16 64, m.bias BF16 4",
              "m.bias bf16, m.weight nvfp4", nullptr),
        SOUND(NVFP4 "m.weight_scale F8_E4M3 4x2", "m.weight nvfp4",
              "'quant_algo': 'w4a8_nvfp4_fp8'"),
        SOUND(NVFP4 "m.weight_scale F8_E4M3 4x2", "m.weight nvfp4",
              "'quant_algo': 'MIXED_PRECISION', 'quantized_layers': {'m': {'group_size': 32}}"),
        SOUND(NVFP4 "m.weight_scale F8_E4M3 4x4, m.input_scale_2 BF16", "m.weight nvfp4",
              QUARK("[{'dtype': 'fp4'}, {'dtype': 'fp8_e4m3'}]")),
        SOUND("e.up F8_E4M3 2x8x4, e.up_weight_scale F32, e.up_input_scale F32, e.up_bias F32 2x4",
              "e.up fp8, e.up_bias f32", nullptr),
        SOUND("a.in_proj_weight F8_E4M3 4x8, a.in_proj_weight_scale F32, a.in_proj_input_scale F32",
              "a.in_proj_weight fp8", nullptr),
        SOUND("m.weight_packed I32 4x8, m.weight_scale F16 4x2", "m.weight int4",
              COMPRESSED("'num_bits': 4, 'group_size': 32")),
        SOUND("m.weight BF16 4x64, m.weight_scale F16 4x2, m.weight_zero_point I8 4x2",
              "m.weight bf16", COMPRESSED("'num_bits': 4")),
        SOUND("m.qweight I32 8x16, m.qzeros I32 1x2, m.scales F16 1x16", "m.weight int4",
              "'bits': 4, 'group_size': -1, 'desc_act': false"),
        SOUND("m.qweight I32 16x16, m.qzeros I32 2x4, m.scales F16 2x16, m.g_idx I32 64",
              "m.weight int8",
              "'quant_method': 'gptq', 'bits': 4, 'dynamic': {'+:m': {'bits': 8}}"),
        SOUND("m.qweight I32 64x2, m.qzeros I32 2x2, m.scales F16 2x16", "m.weight int4",
              "'w_bit': 4, 'q_group_size': 32, 'version': 'GEMM'"),
        SOUND("m.weight U32 4x20, m.scales F16 4x2, m.biases F16 4x2", "m.weight int5", nullptr),
        SOUND("m.weight U32 4x8, m.scales U8 4x4", "m.weight nvfp4", nullptr),
        SOUND("m.trellis I16 8x8x40, m.su I16 8, m.sv I16 8, m.mul1 I32", "m.weight trellis",
              nullptr),
        SOUND("m.weight_int8 I8 4x8, m.weight_scale F16 4", "m.weight int8", nullptr),
    };
    run_cases(cases, COUNT_OF(cases));
}

TEST(plain_tensors_stay_plain) {
    static const Case cases[] = {
        SOUND("a.bias U8 1x1x8x8, a.masked_bias F32, a.scale F32",
              "a.bias u8, a.masked_bias f32, a.scale f32", nullptr),
        SOUND("gate.weight BF16 4x8, gate.tid2eid I32 9x2", "gate.tid2eid i32, gate.weight bf16",
              BLOCKS_OF_128),
        SOUND("l.10.w F32 2, l.2.w F32 2, l.hc_scale F32 3",
              "l.2.w f32, l.10.w f32, l.hc_scale f32", nullptr),
        SOUND("a.k_proj.weight BF16 4x8, a.v_proj.weight BF16 4x8, a.k_scale F32, a.v_scale F32",
              "a.k_proj.weight bf16, a.v_proj.weight bf16", nullptr),
    };
    run_cases(cases, COUNT_OF(cases));
}

TEST(a_missing_companion_is_named) {
    static const Case cases[] = {
        MISSING("m.weight U8 4x32, m.weight_scale F8_E4M3 4x4", "m.weight nvfp4!", nullptr),
        MISSING("m.weight U8 4x32, m.weight_scale_2 F32", "m.weight nvfp4!", nullptr),
        MISSING("m.weight_packed U8 4x32, m.weight_scale F8_E4M3 4x4", "m.weight nvfp4!", nullptr),
        MISSING("m.weight F8_E4M3 4x8", "m.weight fp8!", BLOCKS_OF_128),
        MISSING("m.weight U8 4x8", "m.weight unknown!", "'quant_algo': 'NVFP4'"),
        MISSING("m.weight_scale F32", "m.weight unknown!", nullptr),
        MISSING("e.up_blocks U8 2x4x2x16", "e.up mxfp4!", nullptr),
        MISSING("m.qweight I32 8x16, m.scales F16 2x16", "m.weight int4!", "'desc_act': false"),
        MISSING("m.weight U32 4x8, m.scales F16 4x2", "m.weight int4!",
                "'bits': 4, 'group_size': 32"),
        MISSING("m.weight BF16 16x1, m.weight.quant_map F32 16", "m.weight unknown!", nullptr),
        MISSING("m.weight_packed I32 4x8, m.weight_scale F16 4x2", "m.weight int4!",
                COMPRESSED("'num_bits': 4, 'group_size': 32, 'symmetric': false")),
        MISSING("m.trellis I16 8x8x32, m.suh F16 128", "m.weight trellis!", nullptr),
    };
    run_cases(cases, COUNT_OF(cases));
}

TEST(scales_must_fit_the_declared_block) {
    static const Case cases[] = {
        MISFIT(NVFP4 "m.weight_scale F8_E4M3 4x2", "m.weight nvfp4!", "'quant_algo': 'NVFP4'"),
        MISFIT(NVFP4 "m.weight_scale F8_E4M3 2x4", "m.weight nvfp4!", nullptr),
        MISFIT("m.weight F8_E4M3 256x384, m.weight_scale_inv F32 3x2", "m.weight fp8!",
               BLOCKS_OF_128),
        MISFIT("m.weight F8_E4M3 256x256, m.weight_scale_inv F32 4x4", "m.weight fp8!",
               BLOCKS_OF_128),
        MISFIT("m.weight F8_E4M3 576x256, m.weight_scale_inv F32 4x2", "m.weight fp8!", nullptr),
        MISFIT("m.weight F8_E4M3 4x512, m.weight_scale F32 4x3", "m.weight unknown!", nullptr),
        MISFIT("e.up_blocks U8 2x4x2x16, e.up_scales U8 2x4x1", "e.up mxfp4!", nullptr),
        MISFIT("m.weight_packed U8 4x48, m.weight_scale U8 4x2", "m.weight mxfp4!",
               COMPRESSED("'num_bits': 4, 'type': 'float'")),
        MISFIT("m.qweight I32 8x16, m.qzeros I32 2x2, m.scales F16 2x16", "m.weight int4!",
               "'quant_method': 'gptq', 'bits': 4, 'group_size': 16"),
        MISFIT("m.trellis I16 8x7x32, m.suh F16 128, m.svh F16 112", "m.weight trellis!", nullptr),
    };
    run_cases(cases, COUNT_OF(cases));
}

TEST(an_unknown_layout_is_never_plain_numbers) {
    static const Case cases[] = {
        UNKNOWN("m.weight U8 4x32, m.weight_sf F16 4x2", nullptr),
        UNKNOWN("m.weight I8 4x32, m.d F16 4", nullptr),
        UNKNOWN("m.w_codes U8 4x32, m.w_scales F16 4x2", nullptr),
        UNKNOWN("m.weight U8 4x32, m.weight_scale BF16 1", "'quant_method': 'bitnet'"),
        UNKNOWN("m.codes I16 4x2x1, m.codebooks F16 1x256x1x8, m.scales F16 4x1x1x1", nullptr),
        UNKNOWN("m.q_weight I32 8x16, m.q_scale I32 2x2, m.q_scale_max F16 2, m.q_groups I16 4",
                "'quant_method': 'exl2'"),
        UNKNOWN("m.W_q U8 2x64, m.scale F16 4x1, m.zero F16 4x1, m.nbits I32", nullptr),
        UNKNOWN("m.weight._data I8 4x8, m.weight._scale F16 4x1", nullptr),
        UNKNOWN("m.B I32 4x32, m.s F16 1x16", "'quant_method': 'gptq', 'format': 'marlin'"),
        UNKNOWN("m.qweight I32 16x8, m.qzeros I32 16x1, m.scales F16 16x8",
                "'quant_method': 'awq', 'version': 'gemv'"),
        UNKNOWN("m.weight_packed I32 2x32, m.scale_packed F16 1x16, m.meta I16 16x2", nullptr),
        UNKNOWN("m.weight_packed U8 4x24, m.weight_scale U8 4x2, m.weight_codebook F8_E4M3 8",
                nullptr),
        UNKNOWN("m.compressed BF16 4x16, m.bitmask U8 4x4, m.shape I64 2x1", nullptr),
        UNKNOWN("m.quantized_weight_values U8 4x32, m.quantized_weight_scale_factors F8_E4M3 16",
                nullptr),
        UNKNOWN("m.weight U8 4x34", QUARK("{'dtype': 'mx'}")),
        UNKNOWN("m.weight U8 4x48, m.weight_scale U8 4x2", nullptr),               // E2M3 or E3M2
        UNKNOWN("m.weight I32 64x2, m.weight_scale F16 2x16", nullptr),            // signed or not
        UNKNOWN("m.weight U32 4x16, m.scales F16 4x2, m.biases F16 4x2", nullptr), // 4 or 8 bits
        UNKNOWN("m._weight_qdata I32 1x1x32x4, m._weight_scale_and_zero BF16 1x8x2", nullptr),
        UNKNOWN("m.weight F3_E1M1 4x8", nullptr),
    };
    run_cases(cases, COUNT_OF(cases));
}

TEST(an_unknown_layout_says_what_its_shapes_suggest) {
    Checkpoint *checkpoint = open_case("m.qweight U8 4x32, m.wscales F16 4x2", nullptr);
    const char *problem = weight_named(checkpoint, "m.weight")->problem;
    assert_contains(problem, "wscales (F16) looks like its scale");
    assert_contains(problem, "32 at 4 bits");
    Error error;
    assert_ptr_equal(checkpoint_resolve(checkpoint, "m.qweight", &error), checkpoint->weights);
    const Weight *bytes = checkpoint_stored_weight(checkpoint, checkpoint->weights->tensors[0]);
    assert_string_equal(bytes->format, "u8");
    checkpoint_close(checkpoint);
}

static void assert_shape(const char *tensors, const char *config, Shape shape) {
    Builder file = {};
    builder_list(&file, tensors);
    Checkpoint *checkpoint = open_built(&file, "shape", config);
    assert_null(checkpoint->weights->problem);
    assert_true(shape_equal(&checkpoint->weights->shape, &shape));
    checkpoint_close(checkpoint);
}

TEST(shapes_are_logical) {
    assert_shape("e.up U8 2x16x6, e.up_weight_scale F8_E4M3 2x2x6, e.up_weight_scale_2 F32 2",
                 nullptr, SHAPE(2, 6, 32));
    assert_shape("m.weight U8 2x64, m.weight_scale F32 4x2", nullptr, SHAPE(4, 64));
    assert_shape("m.qweight I32 6x32, m.qzeros I32 1x3, m.scales F16 1x32", nullptr, SHAPE(32, 64));
    assert_shape("o_proj.weight U32 4x16, o_proj.scales F16 4x2, o_proj.biases F16 4x2",
                 "{'hidden_size': 64, 'head_dim': 32, 'num_attention_heads': 4}", SHAPE(4, 128));
    assert_shape("m.escha_code I16 3x8x16x32, m.escha_rin F16 3x128, m.escha_rout F16 3x256",
                 nullptr, SHAPE(3, 256, 128));
    assert_shape("lm_head.trellis I16 8x16x32, lm_head.suh F16 128, lm_head.svh F16 256",
                 "{'text_config': {'hidden_size': 100, 'vocab_size': 130}}", SHAPE(130, 100));
}

// One scale for 64 values fits only if the settings were found.
TEST(settings_are_found_wherever_producers_put_them) {
    static const char *const places[][2] = {
        {"config.json", "{'text_config': {'quantization_config': {%s}}}"},
        {"config.json",
         "\xef\xbb\xbf{'limit': [-Infinity, NaN],\r\n'quantization_config': {%s}}\r\n"},
        {"hf_quant_config.json", "{'quantization': {%s}}"},
        {"quantize_config.json", "{%s}"},
        {"quant_config.json", "{%s}"},
        {nullptr, "{%s}"},
    };
    for (int32_t i = 0; i < COUNT_OF(places); i++) {
        const char *around = json_quoted(places[i][1]);
        const char *hole = strstr(around, "%s");
        char *text =
            memory_printf("%.*s\"group_size\": 64%s", (int)(hole - around), around, hole + 2);
        Builder file = {};
        builder_list(&file, NVFP4 "m.weight_scale F8_E4M3 4x1");
        const char *side = places[i][0] ? write_text(places[i][0], text) : nullptr;
        if (!side)
            builder_metadata(&file, "quantization_config", text);
        Checkpoint *checkpoint = open_checkpoint(builder_write(&file, "model.safetensors"));
        assert_weights(checkpoint, "m.weight nvfp4");
        checkpoint_close(checkpoint);
        assert_true(!side || remove(side) == 0);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_modules_are_one_weight),
        cmocka_unit_test(plain_tensors_stay_plain),
        cmocka_unit_test(a_missing_companion_is_named),
        cmocka_unit_test(scales_must_fit_the_declared_block),
        cmocka_unit_test(an_unknown_layout_is_never_plain_numbers),
        cmocka_unit_test(an_unknown_layout_says_what_its_shapes_suggest),
        cmocka_unit_test(shapes_are_logical),
        cmocka_unit_test(settings_are_found_wherever_producers_put_them),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
