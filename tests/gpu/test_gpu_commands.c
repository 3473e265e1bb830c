// The commands on a card, which is the emulated one.
#include "tests/support/testing.h"

#include "tests/support/builder.h"
#include "tests/support/emulation.h"
#include "tests/support/program.h"

// Tall enough for several slabs of a trellis, the last of them short.
constexpr int32_t ROWS = 2176;
constexpr int32_t COLS = 1024;

static const char *plain, *trellis;

static int set_up(void **) {
    Builder file = {};
    builder_gaussian(&file, "up.weight", "F32", SHAPE(ROWS, COLS), 1, 1);
    plain = builder_write(&file, "plain.safetensors");
    uint16_t ones[ROWS];
    for (int32_t i = 0; i < ROWS; i++)
        ones[i] = 0x3c00;
    builder_random(&file, "up.trellis", "I16", SHAPE(COLS / 16, ROWS / 16, 48), 2);
    builder_add(&file, "up.suh", "F16", SHAPE(COLS), ones);
    builder_add(&file, "up.svh", "F16", SHAPE(ROWS), ones);
    trellis = builder_write(&file, "trellis.safetensors");
    return 0;
}

static void assert_alike(const cJSON *actual, const cJSON *expected) {
    if (cJSON_IsNumber(expected))
        assert_near(cJSON_GetNumberValue(actual), expected->valuedouble,
                    1e-6 * fmax(fabs(expected->valuedouble), 1));
    else if (!expected->child)
        assert_true(cJSON_Compare(actual, expected, true));
    assert_int_equal(cJSON_GetArraySize(actual), cJSON_GetArraySize(expected));
    actual = actual->child;
    for (expected = expected->child; expected; expected = expected->next, actual = actual->next)
        assert_alike(actual, expected);
}

static void assert_as_on_the_cpu(const char *command, const char *options) {
    emulate("cuda", "");
    const Outcome cpu = shell("quantscope %s %s %s --json --device cpu", command, trellis, options);
    const Outcome card =
        shell("quantscope %s %s %s --json --device cuda", command, trellis, options);
    assert_status(card, 0);
    assert_string_equal(card.err, "");
    assert_string_equal(text_at(card.json, "device"), "cuda:0 wave 32");
    assert_alike(json_at(card.json, "weights"), json_at(cpu.json, "weights"));
}

TEST(a_comparison_gives_the_figures_of_the_cpu) {
    assert_as_on_the_cpu("compare", plain);
}

TEST(trials_give_the_figures_of_the_cpu) {
    assert_as_on_the_cpu("transcode", "--to nvfp4,mxfp4:mse");
}

TEST(a_named_device_that_is_absent_is_an_error) {
    emulate("cuda", "driver=0");
    const Outcome outcome = quantscope("stats", plain, "--device", "cuda");
    assert_status(outcome, 2);
    assert_string_equal(outcome.out, "");
    assert_contains(outcome.err, "cuda is unavailable: no NVIDIA driver");
}

TEST(a_command_outlives_its_card_and_says_so) {
    emulate("cuda", "fail-launch=2");
    const Outcome outcome = quantscope("stats", plain, "--json", "--device", "cuda");
    assert_status(outcome, 0);
    assert_contains(outcome.err,
                    "the card failed (injected launch failure); continuing on the CPU");
    assert_string_equal(text_at(outcome.json, "device"), "cpu");
    assert_near(number_at(outcome.json, "weights/0/count"), ROWS * COLS, 0);
}

static const cJSON *listed(Outcome outcome, const char *name) {
    const cJSON *device = json_item_with(json_at(outcome.json, "devices"), "name", name);
    assert_non_null(device);
    return device;
}

TEST(devices_says_why_a_back_end_is_unavailable) {
    emulate("cuda", "driver=1");
    const Outcome outcome = quantscope("devices", "--json");
    assert_status(outcome, 0);
    assert_true(cJSON_IsTrue(json_at(listed(outcome, "cpu"), "available")));
    assert_contains(text_at(listed(outcome, "cuda"), "reason"), "driver is too old");
    assert_contains(text_at(listed(outcome, "hip"), "reason"), "no hip plug-in");
}

static Outcome self_test(const char *settings) {
    emulate("emulated", settings);
    return quantscope("devices", "--test", "--device", "emulated", "--json", "--match",
                      "verify nvfp4", "--match", "stats nvfp4");
}

TEST(the_self_test_passes_a_sound_card_and_times_it) {
    const Outcome outcome = self_test("");
    assert_status(outcome, 0);
    assert_string_equal(outcome.err, "");
    assert_true(cJSON_IsTrue(json_at(listed(outcome, "emulated"), "passed")));
    assert_string_equal(text_at(listed(outcome, "emulated"), "rates/0/name"), "stats nvfp4");
}

TEST(the_self_test_fails_a_card_that_computes_wrongly) {
    const Outcome outcome = self_test("drop-barrier=2");
    assert_status(outcome, 1);
    assert_contains(text_at(listed(outcome, "emulated"), "problem"), "range of nvfp4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_comparison_gives_the_figures_of_the_cpu),
        cmocka_unit_test(trials_give_the_figures_of_the_cpu),
        cmocka_unit_test(a_named_device_that_is_absent_is_an_error),
        cmocka_unit_test(a_command_outlives_its_card_and_says_so),
        cmocka_unit_test(devices_says_why_a_back_end_is_unavailable),
        cmocka_unit_test(the_self_test_passes_a_sound_card_and_times_it),
        cmocka_unit_test(the_self_test_fails_a_card_that_computes_wrongly),
    };
    return cmocka_run_group_tests(tests, set_up, nullptr);
}
