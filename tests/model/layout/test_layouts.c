// Values worked out by hand, for the variants that test_producers.c has no producer's file of.
#include "tests/support/testing.h"

#include "tests/support/opened.h"

#define BYTES(...) ((const uint8_t[]){__VA_ARGS__})
#define WORDS32(...) ((const uint32_t[]){__VA_ARGS__})
#define FLOATS(...) ((const float[]){__VA_ARGS__})

constexpr int32_t FP8_ONE = 0x38;
constexpr int32_t FP8_TWO = 0x40;

typedef struct {
    int64_t flat;
    float value;
} Expected;

#define AT(...)                                                                                    \
    (const Expected[]) {                                                                           \
        __VA_ARGS__, {-1, 0}                                                                       \
    }

// Opens the file and holds some values of its first weight to what is expected.
static void assert_values(Builder *file, const char *settings, const Expected *expected) {
    char *config = settings ? memory_printf("{'quantization_config': {%s}}", settings) : nullptr;
    Checkpoint *checkpoint = open_built(file, "layout", config);
    float *values = decode_weight(checkpoint->weights);
    assert_int_equal(checkpoint->weight_count, 1);
    for (; expected->flat >= 0; expected++)
        assert_near(values[expected->flat], expected->value, 0);
    checkpoint_close(checkpoint);
    free(values);
    free(config);
}

static void add_filled(Builder *file, const char *name, const char *dtype, Shape shape,
                       uint8_t byte) {
    memset(builder_add(file, name, dtype, shape, nullptr), byte, (size_t)shape_count(&shape));
}

static void add_ones(Builder *file, const char *name, Shape shape) {
    uint8_t *data = builder_add(file, name, "F32", shape, nullptr);
    for (int64_t i = 0; i < shape_count(&shape); i++)
        memcpy(data + 4 * i, FLOATS(1), sizeof(float));
}

TEST(deepseek_experts_are_fp4_pairs_labelled_i8) {
    Builder file = {};
    add_filled(&file, "m.weight", "I8", SHAPE(1, 32), 0xf1); // 0.5, then -6
    builder_add(&file, "m.scale", "F8_E8M0", SHAPE(1, 2), BYTES(128, 0));
    assert_values(&file, nullptr, AT({0, 1}, {31, -12}, {32, 0x1p-128F}));
}

TEST(edge_blocks_are_short) {
    Builder file = {};
    add_filled(&file, "m.weight", "F8_E4M3", SHAPE(130, 129), FP8_ONE);
    builder_add(&file, "m.weight_scale_inv", "F32", SHAPE(2, 2), FLOATS(1, 2, 3, 4));
    assert_values(&file, nullptr,
                  AT({127, 1}, {128, 2}, {127 * 129L, 1}, {128 * 129L, 3}, {130 * 129 - 1, 4}));
}

TEST(an_inverse_scale_divides) {
    Builder file = {};
    add_filled(&file, "m.weight", "F8_E4M3", SHAPE(2, 4), FP8_TWO);
    builder_add(&file, "m.weight_scale_inv", "F32", SHAPE(2), FLOATS(3, 8));
    assert_values(&file, "'weight_scale_semantics': 'inverse'", AT({0, 2.0F / 3}, {4, 0.25F}));
}

TEST(stacked_fp8_experts_are_input_major) {
    static const struct {
        const char *scale, *settings;
        Shape shape;
    } forms[] = {{"e.up_weight_scale", nullptr, {2, {1, 2}}},
                 {"e.up_scale", "'quant_method': 'fbgemm_fp8'", {3, {1, 1, 2}}},
                 {"e.up_scale", "'quant_method': 'fbgemm_fp8'", {3, {1, 2, 1}}}};
    for (int32_t i = 0; i < COUNT_OF(forms); i++) {
        Builder file = {};
        builder_add(&file, "e.up", "F8_E4M3", SHAPE(1, 2, 2), BYTES(FP8_ONE, FP8_TWO, 0, FP8_ONE));
        builder_add(&file, forms[i].scale, "F32", forms[i].shape, FLOATS(3, 5));
        assert_values(&file, forms[i].settings, AT({0, 3}, {1, 0}, {2, 10}, {3, 5}));
    }
}

// Row 33, column 1 of the scales lies at byte 16 x 1 + 4 x 1 + 1.
static void add_swizzled_nvfp4(Builder *file) {
    add_filled(file, "m.weight", "U8", SHAPE(48, 16), 0x42); // 1 low, 2 high
    builder_add(file, "m.weight_scale", "F8_E4M3", SHAPE(128, 4), nullptr)[21] = FP8_TWO;
    builder_add(file, "m.weight_scale_2", "F32", SCALAR, FLOATS(3));
}

TEST(padding_or_a_marker_shows_swizzled_scales) {
    const int64_t at = 33 * 32 + 16;
    const char *layers = json_quoted("{'layers': {'m': {'format': 'nvfp4'}}}");
    Builder file = {};
    add_swizzled_nvfp4(&file);
    assert_values(&file, nullptr, AT({at, 6}, {at + 1, 12}, {at - 1, 0}));
    add_swizzled_nvfp4(&file);
    builder_list(&file, "m.comfy_quant U8 0");
    assert_values(&file, nullptr, AT({at, 12}, {at + 1, 6}));
    add_swizzled_nvfp4(&file);
    builder_metadata(&file, "_quantization_metadata", layers);
    assert_values(&file, nullptr, AT({at, 12}, {at + 1, 6}));
    add_swizzled_nvfp4(&file); // ModelOpt writes both keys, and keeps its own nibble order
    builder_metadata(&file, "_quantization_metadata", layers);
    builder_metadata(&file, "quantization_config", "{}");
    assert_values(&file, nullptr, AT({at, 6}, {at + 1, 12}));
}

// Eight outputs and eight inputs, whose codes are all 0: each value is minus its zero point.
static void add_gptq(Builder *file, uint32_t zeros) {
    builder_list(file, "m.qweight I32 1x8");
    builder_add(file, "m.qzeros", "I32", SHAPE(1, 1), &zeros);
    add_ones(file, "m.scales", SHAPE(1, 8));
}

TEST(gptq_zero_points_follow_the_version_and_the_writer) {
    Builder file = {};
    add_gptq(&file, 0x77777777);
    assert_values(&file, nullptr, AT({0, -8}));
    add_gptq(&file, 0x88888888);
    assert_values(&file, nullptr, AT({0, -8}));
    add_gptq(&file, 0x88888888);
    assert_values(&file, "'quant_method': 'gptq'", AT({0, -9}));
    add_gptq(&file, 0x3f);
    assert_values(&file, "'checkpoint_format': 'gptq_v2'", AT({0, -15}, {8, -3}));
    add_gptq(&file, 0x3f);
    assert_values(&file, "'quant_method': 'gptq'", AT({0, 0}, {8, -4}));
    add_gptq(&file, 0x3f);
    assert_values(&file, "'meta': {'quantizer': ['gptqmodel:2.0']}", AT({0, 0}, {8, -5}, {16, -1}));
}

TEST(symmetric_3_bit_zero_points_show_their_version) {
    Builder file = {};
    builder_list(&file, "m.qweight I32 3x32");
    builder_add(&file, "m.qzeros", "I32", SHAPE(1, 3), WORDS32(0x24924924, 0x49249249, 0x92492492));
    add_ones(&file, "m.scales", SHAPE(1, 32));
    assert_values(&file, nullptr, AT({0, -4}, {10 * 32L, -4}, {21 * 32L, -4}));
}

TEST(planar_gptq_keeps_the_low_bits_first) {
    Builder file = {};
    uint8_t *codes = builder_add(&file, "m.qweight", "I32", SHAPE(5, 32), nullptr);
    codes[128] = 0x30;      // word 1 of output 0: input 9 has the low bits 3
    codes[4 * 128 + 1] = 2; // word 4: its fifth bit is set
    builder_add(&file, "m.qzeros", "I32", SHAPE(1, 5), WORDS32(0, 0, 0, 0, 2));
    add_ones(&file, "m.scales", SHAPE(1, 32));
    assert_values(&file, "'bits': 5, 'format': 'gptq_p'", AT({8, 0}, {9, 19}, {32, -16}));
}

TEST(gptq_words_may_be_short) {
    Builder file = {};
    builder_add(&file, "m.qweight", "I8", SHAPE(2, 2), BYTES(0x21, 0x65, 0x43, 0x87));
    builder_add(&file, "m.qzeros", "I8", SHAPE(1, 1), BYTES(0x10));
    add_ones(&file, "m.scales", SHAPE(1, 2));
    assert_values(&file, "'format': 'gptq_v2'", AT({0, 1}, {1, 2}, {3, 4}, {4, 4}, {7, 7}));
}

// 3-bit codes, ten to a word as before they could straddle; 4 stands for 0.
TEST(older_packed_integers_pad_their_words) {
    Builder file = {};
    builder_add(&file, "m.weight_packed", "I32", SHAPE(1, 4), WORDS32(7, 6, 0, 5 << 3));
    builder_add(&file, "m.weight_shape", "I32", SHAPE(2), WORDS32(1, 32));
    builder_add(&file, "m.weight_scale", "F32", SHAPE(1), FLOATS(2));
    builder_add(&file, "m.weight_zero_point", "I8", SHAPE(1), BYTES(0xff));
    assert_values(&file,
                  "'quant_method': 'compressed-tensors', 'config_groups': {'g': {'weights': "
                  "{'num_bits': 3}}}",
                  AT({0, 8}, {1, -6}, {10, 6}, {31, 4}));
}

TEST(a_group_map_counts_unless_it_is_unfilled) {
    for (int32_t filled = 0; filled < 2; filled++) {
        Builder file = {};
        builder_add(&file, "m.weight_packed", "I32", SHAPE(1, 1), WORDS32(0x81818181));
        builder_add(&file, "m.weight_shape", "I64", SHAPE(2), (int64_t[]){1, 4});
        builder_add(&file, "m.weight_scale", "F32", SHAPE(1, 2), FLOATS(2, 3));
        builder_add(&file, "m.weight_g_idx", "I32", SHAPE(4),
                    (int32_t[]){1, 0, 0, filled ? 1 : -1});
        assert_values(&file, nullptr, AT({0, filled ? 3 : 2}, {2, filled ? 2 : 3}));
    }
}

#define QUARK_INT4(packing)                                                                        \
    "'quant_method': 'quark', 'export': {'pack_method': '" packing "'}, 'global_quant_config': "   \
    "{'weight': {'dtype': 'int4', 'qscheme': 'per_group', 'group_size': 1}}"

TEST(quark_has_two_nibble_orders_two_namings_and_older_scales) {
    static const float scales[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    Builder file = {};
    builder_add(&file, "m.weight", "I32", SHAPE(2, 1), WORDS32(0xf0, 0));
    builder_add(&file, "m.weight_scale", "F32", SHAPE(8, 2), scales);
    assert_values(&file, QUARK_INT4("order"), AT({2, -3}, {4, 0}));
    builder_add(&file, "m.qweight", "I32", SHAPE(2, 1), WORDS32(0xf0, 0));
    builder_add(&file, "m.scales", "F32", SHAPE(2, 8), scales);
    builder_add(&file, "m.qzeros", "I32", SHAPE(2, 1), WORDS32(0, 1));
    assert_values(&file, QUARK_INT4("reorder"), AT({1, -9}, {2, 0}, {4, -3}));
}

TEST(torchao_int4_adds_its_zero_point) {
    Builder file = {};
    builder_add(&file, "m._weight_qdata", "I8", SHAPE(2, 2), BYTES(0xf1, 0x32, 0x08, 0));
    builder_add(&file, "m._weight_scale", "F32", SHAPE(2, 2), FLOATS(1, 2, 3, 4));
    builder_add(&file, "m._weight_zero_point", "F32", SHAPE(2, 2), FLOATS(10, 20, 30, 40));
    builder_metadata(&file, "m.weight",
                     json_quoted("{'_type': 'Int4Tensor', '_data': {'block_size': [1, 2]}}"));
    assert_values(&file, nullptr, AT({0, 11}, {1, 9}, {2, 36}, {4, 4}, {7, 40}));
}

TEST(an_mlx_global_scale_is_the_largest_magnitude) {
    Builder file = {};
    builder_add(&file, "m.weight", "U32", SHAPE(2, 1, 2), WORDS32(7, 0, 7, 0));
    add_filled(&file, "m.scales", "U8", SHAPE(2, 1, 1), 0x7e); // 448, under the code of 6
    builder_add(&file, "m.global_scale", "F32", SHAPE(2), FLOATS(0.25F, 4));
    assert_values(&file, nullptr, AT({0, 0.25F}, {16, 4}));
}

// A stream of zeros is state 0 throughout, which the rotation gathers in the first value.
TEST(trellis_markers_choose_the_codebook) {
    static const struct {
        const char *marker;
        float first_entry;
    } codebooks[] = {{nullptr, 0x1.894p-1F}, {"m.mcg I32", 0x1.d8p0F}, {"m.mul1 I32", -0x1.bap1F}};
    for (int32_t i = 0; i < COUNT_OF(codebooks); i++) {
        Builder file = {};
        builder_list(&file, "m.trellis I16 8x8x32, m.sv I16 8");
        builder_add(&file, "m.su", "I16", SHAPE(8), nullptr)[0] = 1;
        if (codebooks[i].marker)
            builder_list(&file, codebooks[i].marker);
        assert_values(&file, nullptr, AT({0, -128 * codebooks[i].first_entry}, {1, 0}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deepseek_experts_are_fp4_pairs_labelled_i8),
        cmocka_unit_test(edge_blocks_are_short),
        cmocka_unit_test(an_inverse_scale_divides),
        cmocka_unit_test(stacked_fp8_experts_are_input_major),
        cmocka_unit_test(padding_or_a_marker_shows_swizzled_scales),
        cmocka_unit_test(gptq_zero_points_follow_the_version_and_the_writer),
        cmocka_unit_test(symmetric_3_bit_zero_points_show_their_version),
        cmocka_unit_test(planar_gptq_keeps_the_low_bits_first),
        cmocka_unit_test(gptq_words_may_be_short),
        cmocka_unit_test(older_packed_integers_pad_their_words),
        cmocka_unit_test(a_group_map_counts_unless_it_is_unfilled),
        cmocka_unit_test(quark_has_two_nibble_orders_two_namings_and_older_scales),
        cmocka_unit_test(torchao_int4_adds_its_zero_point),
        cmocka_unit_test(an_mlx_global_scale_is_the_largest_magnitude),
        cmocka_unit_test(trellis_markers_choose_the_codebook),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
