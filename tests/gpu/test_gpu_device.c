// Choosing a device, and what happens when it is absent, full or fails.
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/proof/agreement.h"
#include "gpu/queue.h"
#include "model/analysis/measure.h"
#include "model/support/memory.h"
#include "tests/support/builder.h"
#include "tests/support/emulation.h"

// Two of a card's bands, and a bit.
constexpr int32_t ROWS = 4200;
constexpr int32_t COLS = 4096;

// So much work that `auto` wants a card.
#define HUGE_WORKLOAD ((int64_t)1 << 50)

static Checkpoint *checkpoint;
static Measurement measurement;
static Tally *expected;

static Progress run_on(Device *device, int64_t further_values, Tally *tally) {
    Progress progress = {.total = further_values};
    Error error;
    assert_true(measure_one(&(Runner){2, device, &progress}, &measurement, tally, &error));
    return progress;
}

static int set_up(void **) {
    Builder file = {};
    builder_random(&file, "w", "F16", SHAPE(ROWS, COLS), 1);
    checkpoint = open_checkpoint(builder_write(&file, "w.safetensors"));
    measurement =
        (Measurement){.subject = view_of(&checkpoint->weights[0], 0), .pass.kind = PASS_STATS};
    expected = NEW(Tally, 1);
    run_on(nullptr, 0, expected);
    return 0;
}

static int tear_down(void **) {
    checkpoint_close(checkpoint);
    free(expected);
    return 0;
}

// Returns whether the card took part.
static bool gives_the_right_answer(Device *device, int64_t further_values) {
    Tally *actual = NEW(Tally, 1);
    const Progress progress = run_on(device, further_values, actual);
    char problem[256];
    if (!tallies_agree(&measurement.pass, actual, expected, problem, sizeof problem))
        fail_msg("%s", problem);
    assert_int_equal(actual->stats.moments.finite + actual->stats.moments.non_finite, ROWS * COLS);
    free(actual);
    return progress.used_gpu;
}

static void assert_label(Device *device, const char *start) {
    char label[128];
    device_label(device, label, sizeof label);
    label[strlen(start)] = '\0';
    assert_string_equal(label, start);
}

// nullptr for none. A notice is given once.
static void assert_notice(Device *device, const char *wanted) {
    char notice[400];
    if (wanted) {
        assert_true(device_take_notice(device, notice, sizeof notice));
        assert_string_equal(notice, wanted);
    }
    assert_false(device_take_notice(device, notice, sizeof notice));
}

// With the emulated device posing as an NVIDIA card, and `auto` done deciding about it.
static Device *settled_auto(const char *settings) {
    emulate("cuda", settings);
    Device *device = device_create("auto");
    gives_the_right_answer(device, HUGE_WORKLOAD);
    device_settle(device);
    return device;
}

TEST(only_known_choices_are_accepted) {
    static const char *const good[] = {"auto", "cpu",    "cuda",    "cuda:3",
                                       "hip",  "hip:12", "emulated"};
    static const char *const bad[] = {"",        "gpu",   "cuda:", "cuda:-1",
                                      "cuda:1x", "cudax", "cpu:0", "hip:99999999999"};
    for (int32_t i = 0; i < COUNT_OF(good); i++) {
        Device *device = device_create(good[i]);
        assert_non_null(device);
        device_destroy(device);
    }
    for (int32_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(device_create(bad[i]));
}

static void assert_refused(const char *choice, const char *settings, const char *wanted) {
    emulate("cuda", settings);
    Device *device = device_create(choice);
    char reason[256];
    assert_false(device_start(device, reason, sizeof reason));
    reason[strlen(wanted)] = '\0';
    assert_string_equal(reason, wanted);
    device_destroy(device);
}

TEST(a_named_device_that_is_unavailable_says_why) {
    assert_refused("cuda", "driver=0", "no NVIDIA driver");
    assert_refused("cuda", "driver=1", "the NVIDIA driver is too old");
    assert_refused("cuda", "free=20", "the card's memory is nearly full (20 of 4096 MiB free)");
    assert_refused("cuda:1", "", "no such card; the last is cuda:0");
    assert_refused("hip", "", "this build has no hip plug-in");
}

TEST(a_file_that_is_no_plugin_is_refused) {
    emulate("cuda", "");
    const char *path = write_text("cuda/quantscope-hip.so", "not a library");
    assert_refused("hip", "", "the AMD runtime cannot be loaded");
    remove(path);
}

static int64_t free_mib(const Device *device) {
    CardFacts facts;
    device_card(device)->backend->enter_card(0, &facts);
    return facts.free_bytes >> 20;
}

TEST(a_card_is_used_and_then_freed) {
    Device *device = emulated_start("");
    assert_true(gives_the_right_answer(device, 0));
    assert_label(device, "emulated wave 32");
    assert_notice(device, nullptr);
    assert_true(free_mib(device) < 4096);
    device_rest(device);
    assert_int_equal(free_mib(device), 4096);
    assert_label(device, "emulated wave 32");
    assert_true(gives_the_right_answer(device, 0));
    device_destroy(device);
}

TEST(a_resting_device_leaves_the_card_to_another_that_uses_it) {
    Device *busy = emulated_start("");
    Device *idle = emulated_start("");
    assert_true(gives_the_right_answer(busy, 0));
    device_destroy(idle);
    assert_true(gives_the_right_answer(busy, 0));
    device_destroy(busy);
}

TEST(threads_share_the_one_lane_that_a_crowded_card_has_room_for) {
    Device *device = emulated_start("free=120");
    assert_true(gives_the_right_answer(device, 0));
    assert_in_range(free_mib(device), 60, 119);
    assert_notice(device, nullptr);
    device_destroy(device);
}

TEST(the_cpu_finishes_after_a_failure_at_any_point) {
    for (int32_t launch = 1; launch <= 13; launch += 6) {
        char settings[32];
        snprintf(settings, sizeof settings, "fail-launch=%d", launch);
        Device *device = emulated_start(settings);
        gives_the_right_answer(device, 0);
        assert_notice(device,
                      "emulated: the card failed (injected launch failure); continuing on the CPU");
        assert_label(device, "cpu");
        assert_int_equal(free_mib(device), 4096);
        assert_false(gives_the_right_answer(device, 0));
        device_destroy(device);
    }
}

TEST(the_cpu_finishes_when_the_card_fills_up) {
    Device *device = emulated_start("fail-allocation=1");
    gives_the_right_answer(device, 0);
    assert_notice(device, "emulated: the card's memory is full; continuing on the CPU");
    device_destroy(device);
}

TEST(auto_starts_a_card_only_for_enough_work) {
    emulate("cuda", "");
    Device *device = device_create("auto");
    assert_false(gives_the_right_answer(device, 0));
    device_settle(device);
    assert_label(device, "auto (cpu");
    device_destroy(device);

    device = settled_auto("");
    assert_true(gives_the_right_answer(device, HUGE_WORKLOAD));
    assert_label(device, "auto (cuda:0 wave 32)");
    device_rest(device);
    assert_int_equal(free_mib(device), 4096);
    assert_false(gives_the_right_answer(device, 0));
    device_destroy(device);
}

TEST(auto_never_chooses_the_emulated_device) {
    emulate("emulated", "");
    Device *device = device_create("auto");
    gives_the_right_answer(device, HUGE_WORKLOAD);
    device_settle(device);
    assert_false(gives_the_right_answer(device, HUGE_WORKLOAD));
    device_destroy(device);
}

static void assert_auto_falls_back(const char *settings, const char *notice) {
    Device *device = settled_auto(settings);
    assert_false(gives_the_right_answer(device, HUGE_WORKLOAD));
    assert_notice(device, notice);
    assert_label(device, "auto (cpu");
    device_destroy(device);
}

TEST(auto_falls_back_and_speaks_only_if_there_was_a_card) {
    assert_auto_falls_back("driver=0", nullptr);
    assert_auto_falls_back("driver=1", "GPU: the NVIDIA driver is too old for this build; update "
                                       "it, or build with an older toolkit; continuing on the CPU");
    assert_auto_falls_back(
        "free=900",
        "GPU: the card's memory is nearly full (900 of 4096 MiB free); continuing on the CPU");
    const char *unproven = "GPU: cuda:0 failed a test of its kernels, so see `quantscope devices "
                           "--test`; continuing on the CPU";
    assert_auto_falls_back("fail-launch=1", unproven);
    assert_auto_falls_back("drop-barrier=1", unproven);
}

// The failure comes later and later, until it falls after the card has proved itself.
TEST(auto_hands_over_when_a_proven_card_fails) {
    char notice[400];
    Device *device = nullptr;
    for (int32_t launch = 64; !device || device_take_notice(device, notice, sizeof notice);
         launch += launch / 2) {
        assert_true(launch < 4096);
        char settings[32];
        snprintf(settings, sizeof settings, "fail-launch=%d", launch);
        device_destroy(device);
        device = settled_auto(settings);
    }
    assert_label(device, "auto (cuda:0");
    for (int32_t passes = 0; gives_the_right_answer(device, HUGE_WORKLOAD); passes++)
        assert_true(passes < 4096);
    assert_notice(device,
                  "cuda:0: the card failed (injected launch failure); continuing on the CPU");
    assert_label(device, "auto (cpu");
    device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_known_choices_are_accepted),
        cmocka_unit_test(a_named_device_that_is_unavailable_says_why),
        cmocka_unit_test(a_file_that_is_no_plugin_is_refused),
        cmocka_unit_test(a_card_is_used_and_then_freed),
        cmocka_unit_test(a_resting_device_leaves_the_card_to_another_that_uses_it),
        cmocka_unit_test(threads_share_the_one_lane_that_a_crowded_card_has_room_for),
        cmocka_unit_test(the_cpu_finishes_after_a_failure_at_any_point),
        cmocka_unit_test(the_cpu_finishes_when_the_card_fills_up),
        cmocka_unit_test(auto_starts_a_card_only_for_enough_work),
        cmocka_unit_test(auto_never_chooses_the_emulated_device),
        cmocka_unit_test(auto_falls_back_and_speaks_only_if_there_was_a_card),
        cmocka_unit_test(auto_hands_over_when_a_proven_card_fails),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
