// The heatmap and the error map.
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

#define DOWN_PROJ "model.layers.1.mlp.down_proj.weight"

TEST(the_heatmap_leads_to_the_one_value_that_differs) {
    screen_start(130, 36, "quantscope %s --ref %s --weight " DOWN_PROJ, tiny_model(),
                 tiny_reference());
    screen_wait("[0,0] = ");
    screen_keys("4");
    screen_wait("4×32 in view  rms 3.43"); // the root of 1507 / 128
    screen_keys("f");
    screen_wait("in view  rms scale 1.17"); // of (7 x 1 + 4) / 8
    screen_keys("f");
    screen_wait("in view  rms error 0.0884  relative 2.57%"); // of 1 / 128, and of 1 / 1514
    screen_keys("w");
    screen_wait("[1, 5]  rms error 1  relative 25.0%");
    screen_keys("l j");
    screen_wait("[2, 6]  rms error 0");
    screen_keys("w Enter");
    screen_wait("[1,5] = code 5");
    screen_quit();
}

TEST(zooming_narrows_the_window_to_single_values_and_enter_finds_a_nan) {
    constexpr int32_t EDGE = 1024;
    Builder file = {};
    uint8_t *bytes = builder_add(&file, "w.weight", "F8_E4M3", SHAPE(EDGE, EDGE), nullptr);
    memset(bytes, 0x40, EDGE * EDGE); // 2
    bytes[700 * EDGE + 333] = 0x7f;
    screen_start(80, 24, "LC_ALL=C NO_COLOR=1 quantscope %s",
                 builder_write(&file, "nan.safetensors"));
    screen_wait("1 Tree");
    screen_keys("4");
    assert_contains(screen_wait("1024x1024 in view"), "x damaged");
    screen_wait("+++x+++");
    screen_keys("w Enter");
    screen_wait("[700,333] = ");
    screen_keys("4 +");
    screen_wait("512x512 in view");
    screen_keys("+ + + + + + + + + l");
    screen_wait("[700, 334]  rms 2");
    screen_keys("0");
    screen_wait("1024x1024 in view");
    screen_quit();
}

TEST(a_huge_matrix_fills_in_while_keys_act) {
    Builder file = {};
    builder_sparse(&file, "table.weight", "F8_E4M3", SHAPE(384000000, 256));
    screen_start(100, 30, "quantscope %s --threads 1", builder_write(&file, "huge.safetensors"));
    screen_wait("1 Tree");
    screen_keys("4");
    screen_wait("so far  rms 0");
    screen_keys("G");
    screen_wait("–383999999, 0–");
    screen_type("++++++++++++++++++++++++++++++");
    screen_wait("in view  rms 0");
    screen_wait("[383999999, 0]");
    screen_quit();
}

TEST(the_error_map_opens_on_the_worst_cell_and_enter_leads_to_its_worst_block) {
    screen_start(130, 36, "quantscope %s --ref %s", tiny_model(), tiny_reference());
    screen_wait("layers.{0..2,10}");
    screen_keys("e");
    screen_wait("reference  10 weights");
    screen_wait("2.57%  " DOWN_PROJ "  norm 0.9977"); // the roots of 1 / 1514 and 1507 / 1514
    assert_contains(screen_wait(" mlp.down_proj "), " 2.57 ");
    screen_keys("l l");
    screen_wait("exact  model.layers.10.mlp.down_proj.weight");
    screen_keys("w Enter");
    screen_wait("[1,5] = code 5");
    screen_keys("BSpace 4");
    screen_wait("in view  rms error 0.0884");
    screen_keys("e f");
    screen_wait("There are no experts to map");
    screen_quit();
}

TEST(without_a_reference_the_error_map_tries_a_target) {
    screen_start(130, 36, "quantscope %s", tiny_model());
    screen_wait("layers.{0..2,10}");
    screen_keys("e");
    screen_wait("nvfp4  8 weights");
    screen_type("vmxfp4:ocp\n");
    screen_wait("mxfp4:ocp  8 weights");
    // Under a scale of 2, row 2's 0.5 and 1.5 are each 0.5 off: the root of 4 x 0.25 / 1507.
    assert_contains(screen_wait(" mlp.down_proj "), "2.58");
    assert_null(strstr(screen_text(), "embed_tokens"));
    screen_quit();
}

// Every value is 1, but for one of the 16 in each of two experts.
static const char *stacked_model(const char *name, float in_layer_1, float in_layer_2) {
    Builder file = {};
    for (int32_t layer = 0; layer < 3; layer++) {
        float values[40 * 16];
        for (int32_t i = 0; i < COUNT_OF(values); i++)
            values[i] = 1;
        values[37 * 16 + 6] = layer == 1 ? in_layer_1 : 1;
        values[4 * 16 + 9] = layer == 2 ? in_layer_2 : 1;
        builder_floats(&file, text("layers.%d.mlp.experts.up_proj", layer), "F32", SHAPE(40, 4, 4),
                       values);
    }
    return builder_write(&file, name);
}

TEST(one_bad_expert_is_not_averaged_away) {
    screen_start(80, 24, "quantscope %s --ref %s", stacked_model("bad.safetensors", 3, NAN),
                 stacked_model("good.safetensors", 1, 1));
    screen_wait("1 Tree");
    screen_keys("e");
    screen_wait("3 weights");
    screen_wait("✗ non-finite  layers.2.mlp.experts.up_proj  expert 4  worst of 40");
    screen_keys("f");
    screen_wait("expert 4 ");
    screen_wait("LAYER");
    screen_keys("n");
    screen_wait("50.0%  layers.1.mlp.experts.up_proj  expert 37"); // the root of 2 x 2 / 16
    screen_keys("Enter");
    screen_wait("[37,1,2] = ");
    screen_quit();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heatmap_leads_to_the_one_value_that_differs),
        cmocka_unit_test(zooming_narrows_the_window_to_single_values_and_enter_finds_a_nan),
        cmocka_unit_test(a_huge_matrix_fills_in_while_keys_act),
        cmocka_unit_test(the_error_map_opens_on_the_worst_cell_and_enter_leads_to_its_worst_block),
        cmocka_unit_test(without_a_reference_the_error_map_tries_a_target),
        cmocka_unit_test(one_bad_expert_is_not_averaged_away),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
