// Decoding and every pass, for each arrangement and each table of kernels, against sums taken one
// value at a time in extended precision.
#include "tests/support/testing.h"

#include "model/support/memory.h"
#include "tests/support/slabs.h"

typedef void (*SlabCheck)(const Kernels *kernels, const Slab *slab, const float *values);

static float *defined_values(const Slab *slab) {
    float *values = NEW(float, slab->rect.rows * slab->rect.cols);
    for (int64_t i = 0; i < slab->rect.rows * slab->rect.cols; i++)
        values[i] = defined_value(slab, i / slab->rect.cols, i % slab->rect.cols);
    return values;
}

static void for_each_slab(uint64_t seed, Facet facet, SlabCheck check) {
    // Ragged, tiny, longer than a run, several rows to a run, and a window in a larger matrix.
    const Rect rects[] = {
        {0, 0, 134, 75}, {0, 0, 1, 3}, {0, 0, 4, 2304}, {0, 0, 11, 256}, {128, 256, 40, 256}};
    Random random = {seed};
    for (int32_t i = 0; i < SAMPLE_SCHEME_COUNT * COUNT_OF(rects) * 2; i++) {
        Rect rect = rects[i / 2 % COUNT_OF(rects)];
        Scheme scheme = sample_scheme(i / 2 / COUNT_OF(rects), 2 * rect.row + rect.rows,
                                      2 * rect.col + rect.cols);
        scheme.facet = facet;
        if (facet == FACET_CODES && scheme_code_bits(&scheme) > 8)
            continue;
        rect.cols = scheme.rotation == 256 ? min_i64(rect.cols, 256) : rect.cols;
        Slab slab = sample_slab(&random, &scheme, rect, i % 2);
        float *values = defined_values(&slab);
        for (int32_t table = 0; table < kernels_count() - (scheme.rotation == 256); table++)
            check(kernels_at(table), &slab, values);
        free(values);
        free_slab(&slab);
    }
}

static void check_tiles(const Kernels *kernels, const Slab *slab, const float *values) {
    static Tile tile, scratch;
    for (TileWalk walk = tile_walk(slab); tile_walk_next(&walk);) {
        tile_decode(&tile, kernels, &walk.decoder, walk.rect, walk.shape.stride, &scratch);
        const float *first = values + (walk.rect.row - slab->rect.row) * slab->rect.cols +
                             (walk.rect.col - slab->rect.col);
        for (int64_t i = 0; i < walk.rect.rows * tile.stride; i++) {
            const int64_t col = i % tile.stride;
            const float expected =
                col < walk.rect.cols ? first[i / tile.stride * slab->rect.cols + col] : 0;
            if (!same_value(tile.values[i], expected))
                fail_msg("%s: %d-bit %s, value %lld is %a, not %a", kernels->name,
                         scheme_code_bits(&slab->scheme),
                         element_name(slab->scheme.planes[0].element), (long long)i, tile.values[i],
                         expected);
        }
    }
}

TEST(tiles_equal_the_definition) {
    for_each_slab(1, FACET_VALUES, check_tiles);
    for_each_slab(2, FACET_SCALES, check_tiles);
    for_each_slab(3, FACET_CODES, check_tiles);
}

static void check_counts(const Slab *slab, const float *values, StatsTally *stats) {
    const Slab codes = slab_facet(slab, FACET_CODES);
    for (int64_t i = 0; i < slab->rect.rows * slab->rect.cols; i++) {
        if (isfinite(values[i]))
            stats->values.counts[histogram_key(values[i])]--;
        if (scheme_code_bits(&slab->scheme) <= 8)
            stats
                ->codes[(int32_t)defined_value(&codes, i / slab->rect.cols, i % slab->rect.cols)]--;
    }
    static const uint64_t nothing[HISTOGRAM_KEYS];
    assert_true(memcmp(stats->values.counts, nothing, sizeof nothing) == 0);
    assert_true(memcmp(stats->codes, nothing, sizeof stats->codes) == 0);
}

static void check_stats(const Kernels *kernels, const Slab *slab, const float *values) {
    const int64_t count = slab->rect.rows * slab->rect.cols;
    Moments expected = {.min = INFINITY, .max = -INFINITY};
    long double sum = 0, spread = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        expected.finite++;
        expected.zeros += values[i] == 0;
        expected.min = fmin(expected.min, values[i]);
        expected.max = fmax(expected.max, values[i]);
        sum += values[i];
    }
    for (int64_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            spread += (values[i] - sum / expected.finite) * (values[i] - sum / expected.finite);
    Tally *tally = run_pass(kernels, (Pass){.kind = PASS_STATS}, slab, nullptr, nullptr);
    Tally *range = run_pass(kernels, (Pass){.kind = PASS_RANGE}, slab, nullptr, nullptr);
    const Moments *actual = &tally->stats.moments;
    assert_int_equal(actual->finite, expected.finite);
    assert_int_equal(actual->zeros, expected.zeros);
    assert_int_equal(actual->non_finite, count - expected.finite);
    assert_int_equal(range->range.non_finite, count - expected.finite);
    if (expected.finite > 0) {
        const double std = sqrt((double)spread / (double)expected.finite);
        assert_true(actual->min == expected.min && actual->max == expected.max);
        assert_true(range->range.amax == fmax(-expected.min, expected.max));
        assert_near(actual->mean, (double)(sum / expected.finite), 1e-6 * std);
        assert_near(moments_std(actual), std, 3e-6 * std);
    }
    check_counts(slab, values, &tally->stats);
    free(tally);
    free(range);
}

TEST(statistics_equal_plain_sums) {
    for_each_slab(4, FACET_VALUES, check_stats);
}

// Scales that change only every 16 rows fill their buckets, and blocks share their counts.
TEST(statistics_are_right_where_scales_repeat) {
    Random random = {6};
    for (int32_t index = 0; index < SAMPLE_SCHEME_COUNT; index++) {
        const Scheme scheme = sample_scheme(index, 40, 2144);
        Slab slab = sample_slab(&random, &scheme, (Rect){0, 0, 40, 2144}, false);
        const PlaneWindow scales = slab.planes[PLANE_SCALES].window;
        if (slab_is_countable(&slab) && scales.lines > 0) {
            uint8_t *bytes = plane_bytes(&slab, PLANE_SCALES);
            for (int64_t i = 0; i < scales.lines * scales.bytes; i++)
                bytes[i] = bytes[i / scales.bytes / 16 * 16 * scales.bytes + i % 4];
            float *values = defined_values(&slab);
            for (int32_t table = 0; table < kernels_count(); table++)
                check_stats(kernels_at(table), &slab, values);
            free(values);
        }
        free_slab(&slab);
    }
}

static void check_floats(const float *values, int64_t rows, int64_t cols, SlabCheck check) {
    Slab slab = slab_of_floats(values, rows, cols);
    for (int32_t table = 0; table < kernels_count(); table++)
        check(kernels_at(table), &slab, values);
    free_slab(&slab);
}

TEST(statistics_survive_a_large_mean_and_extreme_exponents) {
    static float values[20000];
    const float means[] = {1000, 0, 0, 5};
    const float deviations[] = {0.01F, 0x1p124F, 0x1p-140F, 0};
    Random random = {5};
    for (int32_t kind = 0; kind < COUNT_OF(means); kind++) {
        for (int32_t i = 0; i < COUNT_OF(values); i++)
            values[i] = means[kind] + deviations[kind] * random_gaussian(&random);
        check_floats(values, 4, COUNT_OF(values) / 4, check_stats);
    }
}

static void check_error(const ErrorTally *actual, const float *values, const float *references,
                        Rect rect) {
    ErrorSums total = {};
    double lowest_cosine = 1;
    for (int64_t row = 0; row < rect.rows; row++) {
        ErrorSums sums = {};
        for (int64_t i = row * rect.cols; i < (row + 1) * rect.cols; i++) {
            error_sums_add_pair(&sums, values[i], references[i], i);
            error_sums_add_pair(&total, values[i], references[i], i);
        }
        if (sums.rr > 0)
            lowest_cosine =
                fmin(lowest_cosine, sums.aa > 0 ? sums.ar / sqrt(sums.aa) / sqrt(sums.rr) : 0);
    }
    assert_int_equal(actual->count, rect.rows * rect.cols);
    assert_int_equal(actual->sums.mismatches, total.mismatches);
    assert_int_equal(actual->sums.non_finite, total.non_finite);
    assert_true(!total.mismatches || actual->sums.first_mismatch == total.first_mismatch);
    assert_near(actual->sums.aa, total.aa, 2e-6 * total.aa);
    assert_near(actual->sums.rr, total.rr, 2e-6 * total.rr);
    assert_near(actual->sums.dd, total.dd, 2e-6 * total.dd);
    assert_near(actual->sums.ar, total.ar, 4e-6 * sqrt(total.aa) * sqrt(total.rr));
    assert_near(actual->sums.max_abs, total.max_abs, 1e-7 * total.max_abs);
    assert_true(actual->rows == 0 || fabs(actual->row_cosine_min - lowest_cosine) < 4e-6);
}

// The reference is the subject, but for rows that are scaled, noisy, zero or not finite.
static void check_comparison(const Kernels *kernels, const Slab *slab, const float *values) {
    const Rect rect = slab->rect;
    float *references = NEW(float, rect.rows *rect.cols);
    Random random = {6};
    for (int64_t i = 0; i < rect.rows * rect.cols; i++) {
        const float gains[] = {1, 1 + 0.1F * random_gaussian(&random), 1e-9F, 0, i % 50 ? 1 : NAN};
        references[i] = values[i] * gains[i / rect.cols % COUNT_OF(gains)];
    }
    Slab reference = slab_of_floats(references, rect.rows, rect.cols);
    Tally *tally = run_pass(kernels, (Pass){.kind = PASS_COMPARE}, slab, &reference, nullptr);
    check_error(&tally->error, values, references, rect);
    free(tally);
    free_slab(&reference);
    free(references);
}

TEST(errors_equal_plain_sums) {
    for_each_slab(7, FACET_VALUES, check_comparison);
}

// The same values as MXFP4 and as NVFP4, under scales of 2^-7 and 2^-6.
static void make_twins(Random *random, Rect rect, Slab *mxfp4, Slab *nvfp4) {
    const Scheme mx = sample_scheme(SAMPLE_MXFP4, rect.rows, rect.cols);
    const Scheme nv = sample_scheme(SAMPLE_NVFP4, rect.rows, rect.cols);
    *mxfp4 = sample_slab(random, &mx, rect, false);
    *nvfp4 = sample_slab(random, &nv, rect, false);
    memcpy(plane_bytes(nvfp4, PLANE_CODES), mxfp4->bytes, (size_t)(rect.rows * rect.cols / 2));
    memcpy(plane_bytes(nvfp4, PLANE_GLOBAL), &(float){0x1p-7F}, sizeof(float));
    for (int64_t block = 0; block < rect.rows * rect.cols / 32; block++) {
        const bool doubled = random_below(random, 2);
        plane_bytes(mxfp4, PLANE_SCALES)[block] = doubled ? 121 : 120;
        memset(plane_bytes(nvfp4, PLANE_SCALES) + 2 * block, doubled ? 0x40 : 0x38, 2);
    }
}

TEST(the_shortcut_for_equal_fp4_misses_no_difference) {
    Random random = {9};
    for (int32_t round = 0; round < 60; round++) {
        const Rect rect = {0, 0, 3, 32 * (1 + random_below(&random, round % 10 ? 40 : 700))};
        Slab mxfp4, nvfp4;
        make_twins(&random, rect, &mxfp4, &nvfp4);
        const PlaneRole spoiled = round % 3 == 1 ? PLANE_CODES : PLANE_SCALES;
        const int64_t size = rect.rows * nvfp4.planes[spoiled].window.bytes;
        if (round % 3)
            plane_bytes(&nvfp4, spoiled)[round % 2 ? size - 1 : random_below(&random, size)] ^= 1;
        float *values = defined_values(&nvfp4);
        float *references = defined_values(&mxfp4);
        for (int32_t table = 0; table < kernels_count(); table++) {
            Tally *tally =
                run_pass(kernels_at(table), (Pass){.kind = PASS_COMPARE}, &nvfp4, &mxfp4, nullptr);
            assert_int_equal(tally->error.sums.mismatches > 0, round % 3 != 0);
            check_error(&tally->error, values, references, rect);
            free(tally);
        }
        free(values);
        free(references);
        free_slab(&mxfp4);
        free_slab(&nvfp4);
    }
}

// Few scales and many blocks, so that the buckets of nibbles fill.
TEST(long_runs_under_one_scale_are_counted) {
    Random random = {10};
    Slab twins[2];
    make_twins(&random, (Rect){0, 0, 50, 4000}, &twins[0], &twins[1]);
    for (int32_t i = 0; i < 2; i++) {
        float *values = defined_values(&twins[i]);
        for (int32_t table = 0; table < kernels_count(); table++)
            check_stats(kernels_at(table), &twins[i], values);
        free(values);
        free_slab(&twins[i]);
    }
}

TEST(integers_beyond_double_precision_still_differ) {
    const Scheme scheme = scheme_plain(ELEMENT_INT, 64, 1, 3);
    static const int64_t first[64] = {16777217, (int64_t)1 << 60, 5};
    static const int64_t second[64] = {16777216, ((int64_t)1 << 60) + 1, 5};
    Slab a, b;
    slab_plan(&a, &scheme, (Rect){0, 0, 1, 3});
    slab_plan(&b, &scheme, (Rect){0, 0, 1, 3});
    a.bytes = (const uint8_t *)first;
    b.bytes = (const uint8_t *)second;
    Tally *tally = run_pass(kernels_best(), (Pass){.kind = PASS_COMPARE}, &a, &b, nullptr);
    assert_int_equal(tally->error.sums.mismatches, 2);
    free(tally);
}

TEST(bins_count_exactly) {
    static Histogram histogram;
    static float values[5000];
    Random random = {8};
    for (int32_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = random_gaussian(&random);
        histogram_add(&histogram, histogram_key(values[i]), 1);
    }
    Bins bins = histogram_bins(&histogram);
    for (int32_t i = 0; i < COUNT_OF(values); i++)
        bins.counts[(int32_t)floor((values[i] - bins.first_edge) / bins.width)]--;
    for (int32_t bin = 0; bin < BIN_LIMIT; bin++)
        assert_int_equal(bins.counts[bin], 0);
    assert_in_range(bins.count, BIN_LIMIT / 2, BIN_LIMIT);
    assert_near(histogram_magnitude_quantile(&histogram, 0.5, false), 0.6745, 0.03);
}

TEST(a_deviation_whose_square_leaves_double_precision_is_undefined) {
    const Scheme scheme = scheme_plain(ELEMENT_F64, 64, 1, 2);
    const double sizes[] = {1e300, 1e-200};
    for (int32_t i = 0; i < COUNT_OF(sizes); i++) {
        const double values[] = {sizes[i], -sizes[i]};
        Slab slab;
        slab_plan(&slab, &scheme, (Rect){0, 0, 1, 2});
        slab.bytes = (const uint8_t *)values;
        Tally *tally =
            run_pass(kernels_best(), (Pass){.kind = PASS_STATS}, &slab, nullptr, nullptr);
        assert_false(moments_std(&tally->stats.moments) < INFINITY);
        free(tally);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_equal_the_definition),
        cmocka_unit_test(statistics_equal_plain_sums),
        cmocka_unit_test(statistics_are_right_where_scales_repeat),
        cmocka_unit_test(statistics_survive_a_large_mean_and_extreme_exponents),
        cmocka_unit_test(errors_equal_plain_sums),
        cmocka_unit_test(the_shortcut_for_equal_fp4_misses_no_difference),
        cmocka_unit_test(long_runs_under_one_scale_are_counted),
        cmocka_unit_test(integers_beyond_double_precision_still_differ),
        cmocka_unit_test(bins_count_exactly),
        cmocka_unit_test(a_deviation_whose_square_leaves_double_precision_is_undefined),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
