// Which work a card can take, which it should, and how much memory it may use for it.
#include "tests/support/testing.h"

#include "gpu/policy.h"
#include "gpu/proof/sample.h"
#include "gpu/queue.h"

static Slab slab_of(int32_t format, int64_t cols) {
    const SampleFormat sample = sample_format(format, TILE, cols);
    Slab slab;
    slab_plan(&slab, &sample.scheme, (Rect){0, 0, TILE, sample.cols});
    return slab;
}

static Pass trial_of_every_target(const Slab *subject) {
    Pass pass = {.kind = PASS_TRIAL, .width = subject->rect.cols, .encoder_count = target_count()};
    for (int32_t i = 0; i < target_count(); i++)
        pass.encoders[i] = target_encoder(target_at(i), TIES_EVEN, &subject->scheme,
                                          &(RangeTally){.amax = 1, .top_scale = 1});
    return pass;
}

TEST(every_pass_on_every_format_fits_a_lane_at_the_width_of_a_70b_model) {
    const int64_t width = 28672;
    const Slab reference = slab_of(sample_format_index("bf16"), width);
    for (int32_t format = 0; format < sample_format_count(); format++) {
        const Slab subject = slab_of(format, width);
        const Pass trial = trial_of_every_target(&subject);
        const Pass compare = {.kind = PASS_COMPARE, .width = width, .has_reference = true};
        assert_true(lane_fits(&(Pass){.kind = PASS_RANGE, .width = width}, &subject, nullptr));
        assert_true(lane_fits(&(Pass){.kind = PASS_STATS, .width = width}, &subject, nullptr));
        assert_true(lane_fits(&trial, &subject, nullptr));
        if (format != sample_format_index("f32"))
            assert_true(lane_fits(&compare, &subject, &reference));
    }
}

TEST(a_slab_larger_than_the_stage_stays_on_the_cpu) {
    const Slab subject = slab_of(sample_format_index("bf16"), 1 << 17);
    assert_false(lane_fits(&(Pass){.kind = PASS_STATS, .width = 1 << 17}, &subject, nullptr));
}

TEST(the_lanes_leave_half_of_a_gibibyte_to_the_runtime) {
    assert_true(LANE_LIMIT * queue_least_room() / 2 <= 512 << 20);
}

TEST(auto_wants_a_card_for_heavy_work_on_large_matrices) {
    const Slab bf16 = slab_of(sample_format_index("bf16"), 4096);
    const Pass stats = {.kind = PASS_STATS};
    const Pass trial = trial_of_every_target(&bf16);
    const Workload model = {.values = 8000000000, .matrix_values = 1 << 24, .threads = 16};
    const Workload crumbs = {.values = model.values, .matrix_values = 1 << 12, .threads = 16};
    assert_true(policy_seconds_saved(&trial, &bf16.scheme, nullptr, model) > POLICY_START_SECONDS);
    assert_true(policy_seconds_saved(&stats, &bf16.scheme, nullptr, model) < 0);
    assert_true(policy_seconds_saved(&trial, &bf16.scheme, nullptr, crumbs) < 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pass_on_every_format_fits_a_lane_at_the_width_of_a_70b_model),
        cmocka_unit_test(a_slab_larger_than_the_stage_stays_on_the_cpu),
        cmocka_unit_test(the_lanes_leave_half_of_a_gibibyte_to_the_runtime),
        cmocka_unit_test(auto_wants_a_card_for_heavy_work_on_large_matrices),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
