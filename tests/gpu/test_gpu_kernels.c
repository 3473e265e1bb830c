// The real kernels and host code, on the emulated device, against the C reference.
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/proof/verify.h"
#include "tests/support/emulation.h"

// One barrier guards only the choice of a histogram's window, which decides speed and not results.
constexpr int32_t BARRIER_COUNT = 13;
constexpr int32_t WINDOW_BARRIER = 5;

static void assert_agrees(Device *device, int32_t format) {
    Verification verification = {};
    if (!verify_format(device, format, &verification))
        fail_msg("%s", verification.problem);
    assert_true(verification.passes > 0);
}

TEST(every_format_agrees_in_waves_of_32) {
    Device *device = emulated_start("wave=32");
    for (int32_t format = 0; format < sample_format_count(); format++)
        assert_agrees(device, format);
    device_destroy(device);
}

// The other formats differ from these only in what a thread does alone.
TEST(every_kernel_agrees_in_waves_of_64_run_backwards) {
    static const char *const formats[] = {"bf16",  "nvfp4",      "int8-rotated",
                                          "gptq4", "trellis3.5", "gguf-q4_k"};
    Device *device = emulated_start("wave=64,reverse=1");
    for (int32_t i = 0; i < COUNT_OF(formats); i++)
        assert_agrees(device, sample_format_index(formats[i]));
    device_destroy(device);
}

static void verify_large(const char *format, SampleShape shape) {
    Device *device = emulated_start("");
    Verification verification = {};
    if (!verify_shape(device, sample_format_index(format), shape, &verification))
        fail_msg("%s", verification.problem);
    device_destroy(device);
}

TEST(very_wide_rows_agree) {
    verify_large("nvfp4", (SampleShape){3, 130000, 2, FLAVOUR_DAMAGED});
}

TEST(teams_that_take_several_rows_agree) {
    verify_large("bf16", (SampleShape){8400, 2, 8400, FLAVOUR_AWKWARD});
}

TEST(a_slab_larger_than_the_scratch_agrees) {
    verify_large("e5m2", (SampleShape){270000, 1, 270000, FLAVOUR_ORDINARY});
}

TEST(slabs_that_fill_the_whole_stage_agree) {
    verify_large("f32", (SampleShape){33, 80000, 16, FLAVOUR_ORDINARY});
}

TEST(a_band_of_many_slabs_agrees) {
    verify_large("fp8-block", (SampleShape){700, 144, 128, FLAVOUR_AWKWARD});
}

// In a process of its own, as a sanitizer may well object to sums of garbage.
static bool agrees_without_barrier(int32_t barrier, bool reverse) {
    char settings[64];
    snprintf(settings, sizeof settings, "drop-barrier=%d,reverse=%d", barrier, reverse);
    emulate("emulated", settings);
    const pid_t child = fork();
    if (child == 0)
        _exit(verify_briefly(emulated_start(settings), &(Verification){}) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status == 0;
}

TEST(removing_any_barrier_is_caught) {
    for (int32_t barrier = 1; barrier <= BARRIER_COUNT; barrier++)
        if (barrier != WINDOW_BARRIER && agrees_without_barrier(barrier, false) &&
            agrees_without_barrier(barrier, true))
            fail_msg("nothing went wrong without barrier %d", barrier);
    assert_true(agrees_without_barrier(BARRIER_COUNT + 1, false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_agrees_in_waves_of_32),
        cmocka_unit_test(every_kernel_agrees_in_waves_of_64_run_backwards),
        cmocka_unit_test(very_wide_rows_agree),
        cmocka_unit_test(teams_that_take_several_rows_agree),
        cmocka_unit_test(a_slab_larger_than_the_scratch_agrees),
        cmocka_unit_test(slabs_that_fill_the_whole_stage_agree),
        cmocka_unit_test(a_band_of_many_slabs_agrees),
        cmocka_unit_test(removing_any_barrier_is_caught),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
