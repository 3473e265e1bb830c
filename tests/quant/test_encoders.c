// Every target against a search for the nearest value, and against published figures.
#include "tests/support/testing.h"

#include "model/support/memory.h"
#include "tests/support/oracle.h"
#include "tests/support/slabs.h"

constexpr int32_t ROWS = 131;
constexpr int32_t COLS = 150;
constexpr int32_t COUNT = ROWS * COLS;
constexpr int32_t CELLS = (COLS + CELL - 1) / CELL;

typedef struct {
    float values[COUNT], scales[COUNT];
    uint8_t codes[COUNT];
} Result;

static Pass trial_of(const char *name, Ties ties, const Slab *slab) {
    Tally *range = run_pass(kernels_best(), (Pass){.kind = PASS_RANGE}, slab, nullptr, nullptr);
    const Encoder encoder = target_encoder(target_named(name), ties, &slab->scheme, &range->range);
    free(range);
    return (Pass){.kind = PASS_TRIAL, .encoder_count = 1, .encoders = {encoder}};
}

static void check_target(const Target *target, Ties ties, const float *values) {
    static Result expected, actual;
    oracle_encode(target, ties, values, ROWS, COLS,
                  &(Encoded){expected.values, expected.codes, expected.scales});
    double squared_error = 0;
    for (int32_t i = 0; i < COUNT; i++)
        squared_error += pow((double)expected.values[i] - values[i], 2);
    Slab slab = slab_of_floats(values, ROWS, COLS);
    const Output output = {slab.rect, {actual.values, actual.codes, actual.scales}};
    for (int32_t table = 0; table < kernels_count(); table++) {
        memset(&actual, 0xff, sizeof actual);
        Tally *tally = run_pass(kernels_at(table), trial_of(target->name, ties, &slab), &slab,
                                nullptr, &output);
        assert_near(tally->trials[0].sums.dd, squared_error, 2e-6 * squared_error);
        free(tally);
        for (int32_t i = 0; i < COUNT; i++)
            if (actual.values[i] != expected.values[i] ||
                actual.scales[i / COLS * CELLS + i % COLS / CELL] != expected.scales[i] ||
                (target->bits <= 8 && actual.codes[i] != expected.codes[i]))
                fail_msg("%s, %s, ties %d: value %d, %a, became %a, not %a",
                         kernels_at(table)->name, target->name, ties, i, values[i],
                         actual.values[i], expected.values[i]);
    }
    free_slab(&slab);
}

static void check_all_targets(const float *values) {
    for (int32_t i = 0; i < 2 * target_count(); i++)
        check_target(target_at(i / 2), i % 2 ? TIES_ZERO : TIES_EVEN, values);
}

TEST(heavy_tails_encode_as_a_search_would) {
    static float values[COUNT];
    Random random = {1};
    for (int32_t i = 0; i < COUNT; i++)
        values[i] = 0.02F * random_gaussian(&random) * expf(random_gaussian(&random));
    check_all_targets(values);
}

// Multiples of a quarter under a power of two land on ties all the time.
TEST(ties_and_zeros_encode_as_a_search_would) {
    static float values[COUNT];
    Random random = {2};
    for (int32_t i = 0; i < COUNT; i++)
        values[i] = i / 100 % 5 == 0 ? -0.0F : (float)(random_below(&random, 49) - 24) / 4;
    values[150] = 6 * 448;
    check_all_targets(values);
}

TEST(extreme_exponents_encode_as_a_search_would) {
    static float values[COUNT];
    Random random = {3};
    for (int32_t i = 0; i < COUNT; i++)
        values[i] = ldexpf((float)(2 * random_uniform(&random) - 1), i / COLS * 2 - 135);
    check_all_targets(values);
}

static double trial_error(const char *name, const Slab *slab, const Slab *reference,
                          float *results) {
    Output output = {.rect = slab->rect};
    output.to.values = results;
    Tally *tally =
        run_pass(kernels_best(), trial_of(name, TIES_EVEN, slab), slab, reference, &output);
    const double error = error_figures(reference ? &tally->after[0] : &tally->trials[0]).rel_rms;
    free(tally);
    return error;
}

// The figures come from an independent numpy implementation of each recipe. The last depends on
// where amax puts NVFP4's grid (0.141 to 0.150 between samples), so amax is fixed.
TEST(gaussian_errors_are_the_known_ones) {
    constexpr int32_t SIDE = 2048;
    float *values = NEW(float, SIDE *SIDE);
    Random random = {4};
    for (int32_t i = 0; i < SIDE * SIDE; i++)
        values[i] = 0.02F * fmaxf(fminf(random_gaussian(&random), 4.82F), -4.82F);
    Slab slab = slab_of_floats(values, SIDE, SIDE);
    assert_near(trial_error("mxfp4:ocp", &slab, nullptr, nullptr), 0.1141, 0.0002);
    assert_near(trial_error("mxfp4:noclip", &slab, nullptr, nullptr), 0.1185, 0.0002);
    assert_near(trial_error("mxfp4:mse", &slab, nullptr, nullptr), 0.1114, 0.0002);
    assert_near(trial_error("nvfp4", &slab, nullptr, values), 0.0951, 0.0002);
    Slab nvfp4 = slab_of_floats(values, SIDE, SIDE);
    assert_near(trial_error("mxfp4:mse", &nvfp4, &slab, nullptr), 0.1410, 0.0003);
    free_slab(&nvfp4);
    free_slab(&slab);
    free(values);
}

// Four blocks of every code: at the top scale, `span` below it, and two of zeros at either extreme.
static int64_t exact_route_mismatches(const Kernels *kernels, int32_t span) {
    Scheme scheme = scheme_plain(ELEMENT_E2M1, 4, 1, 128);
    scheme_add_plane(&scheme, PLANE_SCALES,
                     (Plane){.element = ELEMENT_E8M0, .bits = 8, .block_cols = 32});
    Slab slab;
    slab_plan(&slab, &scheme, (Rect){0, 0, 1, 128});
    uint8_t *bytes = NEW(uint8_t, slab.size);
    for (int32_t i = 0; i < 32; i++)
        bytes[i] = (uint8_t)(i % 16 * 0x11);
    memcpy(bytes + slab.planes[PLANE_SCALES].start, (uint8_t[]){120, (uint8_t)(120 - span), 0, 254},
           4);
    slab.bytes = bytes;
    uint8_t codes[128];
    const Pass pass = trial_of("nvfp4", TIES_EVEN, &slab);
    assert_true(pass.encoders[0].global == 0x1p-15F);
    Tally *tally = run_pass(kernels, pass, &slab, nullptr, &(Output){slab.rect, {.codes = codes}});
    const int64_t mismatches = tally->trials[0].sums.mismatches;
    for (int32_t i = 0; i < 128 && mismatches == 0; i++)
        assert_int_equal(codes[i], bytes[i / 2] & 15);
    free(tally);
    free(bytes);
    return mismatches;
}

TEST(the_exact_route_holds_for_seventeen_binades) {
    for (int32_t table = 0; table < kernels_count(); table++) {
        assert_int_equal(exact_route_mismatches(kernels_at(table), 17), 0);
        assert_true(exact_route_mismatches(kernels_at(table), 18) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heavy_tails_encode_as_a_search_would),
        cmocka_unit_test(ties_and_zeros_encode_as_a_search_would),
        cmocka_unit_test(extreme_exponents_encode_as_a_search_would),
        cmocka_unit_test(gaussian_errors_are_the_known_ones),
        cmocka_unit_test(the_exact_route_holds_for_seventeen_binades),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
