// Readings, each on a weight whose values show what it did.
#include "tests/support/testing.h"

#include "model/reading.h"
#include "tests/support/opened.h"
#include "tests/support/program.h"

static Checkpoint *open_sample(void) {
    static const float rows[] = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7};
    Builder file = {};
    memset(builder_add(&file, "nv.weight", "U8", SHAPE(128, 32), nullptr), 0x42, 128L * 32);
    uint8_t *scales = builder_add(&file, "nv.weight_scale", "F8_E4M3", SHAPE(128, 4), nullptr);
    memset(scales, 0x38, 128L * 4);
    scales[16] = 0x40; // of row 4 if linear, and of row 1 if swizzled
    builder_floats(&file, "nv.weight_scale_2", "F32", SCALAR, (float[]){4});
    builder_add(&file, "fp8.weight", "F8_E4M3", SHAPE(2, 1), (uint8_t[]){0x38, 0x38});
    builder_floats(&file, "fp8.weight_scale_inv", "F32", SHAPE(2, 1), (float[]){2, 4});
    builder_list(&file, "gptq.qweight I32 1x8, gptq.qzeros I32 1x1");
    builder_floats(&file, "gptq.scales", "F32", SHAPE(1, 8), rows + 2);
    builder_list(&file, "exl.trellis I16 8x8x32, exl.su I16 8, exl.sv I16 8");
    builder_list(&file, "small.weight U8 4x32, small.weight_scale U8 4x2, lost.weight_scale F32");
    builder_floats(&file, "layers.0.mlp.gate_up_proj.weight", "F32", SHAPE(8, 2), rows);
    builder_floats(&file, "layers.0.self_attn.q_proj.weight", "F32", SHAPE(8, 2), rows);
    builder_floats(&file, "layers.0.self_attn.k_proj.weight", "F32", SHAPE(8, 2), rows);
    return open_built(&file, "reading", "{'num_attention_heads': 2, 'num_key_value_heads': 1}");
}

static float *values_under(const char *name, const char *reading) {
    Checkpoint *checkpoint = open_sample();
    const Weight *weight = weight_named(checkpoint, name);
    Error error;
    if (!checkpoint_read_as(checkpoint, weight, reading, &error))
        fail_msg("%s", error.message);
    float *values = decode_weight(weight);
    checkpoint_close(checkpoint);
    return values;
}

TEST(readings_change_values_and_combine) {
    static const struct {
        const char *weight, *reading;
        int32_t flat;
        float value;
    } cases[] = {
        {"nv.weight", "nibbles=low-first,scales=linear,global=multiply", 4 * 64, 8},
        {"nv.weight", "nibbles=high-first", 0, 8},
        {"nv.weight", "scales=swizzled", 64, 8},
        {"nv.weight", "scales=swizzled", 4 * 64, 4},
        {"nv.weight", "global=divide", 0, 0.25F},
        {"nv.weight", "transposed", 128 + 4, 16},
        {"nv.weight", "transposed,global=divide,nibbles=high-first,scales=swizzled", 1, 1},
        {"fp8.weight", "global=divide", 1, 0.25F},
        {"gptq.weight", "zeros=v1", 0, -1},
        {"gptq.weight", "zeros=v2", 0, 0},
        {"exl.weight", "codebook=mcg", 0, 128 * 0x1.d8p0F},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        float *values = values_under(cases[i].weight, cases[i].reading);
        assert_near(values[cases[i].flat], cases[i].value, 0);
        free(values);
    }
}

static void assert_rows(const char *name, const char *reading, const char *order) {
    float *values = values_under(name, reading);
    for (int64_t row = 0; order[row]; row++)
        assert_near(values[2 * row], order[row] - '0', 0);
    free(values);
}

TEST(rows_are_put_in_the_order_that_loaders_expect) {
    assert_rows("layers.0.mlp.gate_up_proj.weight", "gate-up=halves", "01234567");
    assert_rows("layers.0.mlp.gate_up_proj.weight", "gate-up=swapped", "45670123");
    assert_rows("layers.0.mlp.gate_up_proj.weight", "gate-up=interleaved", "02461357");
    assert_rows("layers.0.self_attn.q_proj.weight", "rope=halves", "01234567");
    assert_rows("layers.0.self_attn.q_proj.weight", "rope=interleaved", "02134657");
    assert_rows("layers.0.self_attn.k_proj.weight", "rope=interleaved", "02461357");
}

TEST(a_reading_that_cannot_apply_changes_nothing) {
    static const char *const cases[][3] = {
        {"fp8.weight", "transposed,nibbles=high-first", "not pairs of nibbles"},
        {"small.weight", "scales=swizzled", "do not fill tiles"},
        {"small.weight", "global=divide", "no global scale"},
        {"nv.weight", "gate-up=swapped", "no fused"},
        {"nv.weight", "rope=interleaved", "no Q or K"},
        {"nv.weight", "codebook=mul1", "no trellis"},
        {"nv.weight", "zeros=v2", "no GPTQ"},
        {"lost.weight", "transposed", "missing"},
    };
    Checkpoint *checkpoint = open_sample();
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        const Weight *weight = weight_named(checkpoint, cases[i][0]);
        const Weight before = *weight;
        Error error;
        assert_false(checkpoint_read_as(checkpoint, weight, cases[i][1], &error));
        assert_contains(error.message, cases[i][2]);
        assert_true(weight->scheme == before.scheme && shape_equal(&weight->shape, &before.shape));
    }
    checkpoint_close(checkpoint);
}

TEST(a_misspelt_reading_lists_the_choices) {
    Error error;
    assert_false(reading_valid("nibbles=high", &error));
    assert_contains(error.message, "nibbles=low-first|high-first");
    assert_false(reading_valid("zeros=v1,zeros=v2", &error));
    assert_contains(error.message, "two values");
    assert_false(reading_valid("transposed,", &error));
    assert_false(reading_valid("", &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readings_change_values_and_combine),
        cmocka_unit_test(rows_are_put_in_the_order_that_loaders_expect),
        cmocka_unit_test(a_reading_that_cannot_apply_changes_nothing),
        cmocka_unit_test(a_misspelt_reading_lists_the_choices),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
