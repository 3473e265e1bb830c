// Passes over files: however a matrix is divided among slabs and threads, the result is the same.
#include "tests/support/testing.h"

#include <unistd.h>

#include "model/analysis/measure.h"
#include "model/analysis/transcode.h"
#include "tests/support/builder.h"
#include "tests/support/oracle.h"
#include "tests/support/slabs.h"

static float *gaussian_values(int64_t count, uint64_t seed) {
    float *values = NEW(float, count);
    Random random = {seed};
    for (int64_t i = 0; i < count; i++)
        values[i] = 0.02F * random_gaussian(&random);
    return values;
}

static Checkpoint *checkpoint_of(const char *name, const float *values, int64_t rows,
                                 int64_t cols) {
    Builder file = {};
    builder_floats(&file, "w", "F32", SHAPE(rows, cols), values);
    return open_checkpoint(builder_write(&file, name));
}

static Encoder encoder_for(const char *name, const Weight *weight) {
    return target_encoder(target_named(name), TIES_EVEN, weight->scheme,
                          &(RangeTally){.amax = 0.1F});
}

static Tally *measured(const Measurement *measurement, int32_t threads) {
    Tally *tally = NEW(Tally, 1);
    Progress progress = {};
    Error error;
    assert_true(measure_one(&(Runner){threads, nullptr, &progress}, measurement, tally, &error));
    assert_int_equal(progress.done, progress.total);
    return tally;
}

static void check_against_one_slab(const float *values, const Measurement *measurement,
                                   const Tally *actual) {
    Slab slab = slab_of_floats(values, measurement->subject.rows, measurement->subject.cols);
    Tally *whole = run_pass(kernels_best(), measurement->pass, &slab, nullptr, nullptr);
    for (int32_t i = 0; i < measurement->pass.encoder_count; i++) {
        const ErrorTally *expected = &whole->trials[i];
        const ErrorTally *trial = &actual->trials[i];
        assert_int_equal(trial->count, expected->count);
        assert_int_equal(trial->sums.mismatches, expected->sums.mismatches);
        assert_int_equal(trial->worst_row, expected->worst_row);
        assert_int_equal(trial->max_abs_row, expected->max_abs_row);
        assert_near(trial->sums.dd, expected->sums.dd, 1e-6 * expected->sums.dd);
        assert_near(trial->row_rel_sum, expected->row_rel_sum, 1e-6 * expected->row_rel_sum);
    }
    free(whole);
    free_slab(&slab);
}

static void check_division(int64_t rows, int64_t cols, const char *second_target) {
    float *values = gaussian_values(rows * cols, 1);
    Checkpoint *checkpoint = checkpoint_of("divided.safetensors", values, rows, cols);
    const Weight *weight = checkpoint->weights;
    const Measurement measurement = {.subject = view_of(weight, 0),
                                     .pass = {.kind = PASS_TRIAL,
                                              .encoder_count = 2,
                                              .encoders = {encoder_for("fp8:channel", weight),
                                                           encoder_for(second_target, weight)}}};
    Tally *single = measured(&measurement, 1);
    Tally *several = measured(&measurement, 7);
    assert_memory_equal(single->trials, several->trials, sizeof single->trials);
    check_against_one_slab(values, &measurement, single);
    free(single);
    free(several);
    checkpoint_close(checkpoint);
    free(values);
}

TEST(many_bands_merge_in_order) {
    check_division(9000, 400, "nvfp4");
}

TEST(rows_wider_than_a_slab_stay_whole) {
    check_division(3, 300007, "mxfp4");
    check_division(131, 14001, "fp8:block");
}

TEST(any_window_encodes_as_the_whole_matrix_does) {
    constexpr int32_t ROWS = 140;
    constexpr int32_t COLS = 600;
    static float expected[ROWS * COLS], scales[ROWS * COLS], actual[ROWS * COLS];
    static uint8_t codes[ROWS * COLS];
    float *values = gaussian_values(ROWS * COLS, 2);
    Checkpoint *checkpoint = checkpoint_of("window.safetensors", values, ROWS, COLS);
    const View view = view_of(checkpoint->weights, 0);
    Reader *reader = reader_create();
    const char *const names[] = {"mxfp4", "fp8:channel", "fp8:block", "int4"};
    const Rect rect = {120, 272, 15, 41};
    Error error;
    for (int32_t i = 0; i < COUNT_OF(names); i++) {
        oracle_encode(target_named(names[i]), TIES_EVEN, values, ROWS, COLS,
                      &(Encoded){expected, codes, scales});
        const Encoder encoder = encoder_for(names[i], checkpoint->weights);
        assert_true(view_encode(reader, &view, &encoder, rect, &(Encoded){.values = actual},
                                nullptr, &error));
        for (int64_t at = 0; at < rect.rows * rect.cols; at++)
            assert_true(actual[at] ==
                        expected[(rect.row + at / rect.cols) * COLS + rect.col + at % rect.cols]);
    }
    reader_destroy(reader);
    checkpoint_close(checkpoint);
    free(values);
}

TEST(fused_projections_share_a_global_scale) {
    Builder file = {};
    builder_floats(&file, "layers.0.mlp.gate_proj.weight", "F32", SHAPE(1, 2), (float[]){1, -8});
    builder_floats(&file, "layers.0.mlp.up_proj.weight", "F32", SHAPE(1, 2), (float[]){2, 1});
    Checkpoint *checkpoint = open_checkpoint(builder_write(&file, "fused.safetensors"));
    const Weight *up = checkpoint_weight(checkpoint, "layers.0.mlp.up_proj.weight");
    const Target *targets[] = {target_named("nvfp4"), target_named("fp8")};
    Ranges *ranges = ranges_create(checkpoint);
    Encoder encoder;
    Error error;
    assert_false(ranges_encoder(ranges, up, 0, targets[0], TIES_EVEN, &encoder, &error));
    assert_true(ranges_measure(ranges, &(Runner){2, nullptr, &(Progress){}},
                               &(Selection){&up, 1, -1}, targets, 2));
    assert_true(ranges_encoder(ranges, up, 0, targets[0], TIES_EVEN, &encoder, &error));
    assert_true(encoder.global == 8.0F / 2688);
    assert_true(ranges_encoder(ranges, up, 0, targets[1], TIES_EVEN, &encoder, &error));
    assert_true(encoder.global == 2.0F / 448);
    ranges_destroy(ranges);
    checkpoint_close(checkpoint);
}

TEST(a_file_that_shrinks_is_an_error_and_so_is_cancelling) {
    Builder file = {};
    builder_sparse(&file, "w", "BF16", SHAPE(4096, 4096));
    const char *path = builder_write(&file, "shrinking.safetensors");
    Checkpoint *checkpoint = open_checkpoint(path);
    const Measurement measurement = {.subject = view_of(checkpoint->weights, 0),
                                     .pass = {.kind = PASS_STATS}};
    Tally *tally = NEW(Tally, 1);
    Error error;
    assert_false(measure_one(&(Runner){3, nullptr, &(Progress){.cancelled = true}}, &measurement,
                             tally, &error));
    assert_int_equal(truncate(path, 20 << 20), 0);
    assert_false(measure_one(&(Runner){3, nullptr, &(Progress){}}, &measurement, tally, &error));
    assert_non_null(strstr(error.message, "shrinking.safetensors"));
    free(tally);
    checkpoint_close(checkpoint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_bands_merge_in_order),
        cmocka_unit_test(rows_wider_than_a_slab_stay_whole),
        cmocka_unit_test(any_window_encodes_as_the_whole_matrix_does),
        cmocka_unit_test(fused_projections_share_a_global_scale),
        cmocka_unit_test(a_file_that_shrinks_is_an_error_and_so_is_cancelling),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
