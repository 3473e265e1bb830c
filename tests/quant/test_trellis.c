// Takes the path of another file of known answers as an optional argument.
#include <stdio.h>
#include <stdlib.h>

#include "quant/trellis.h"
#include "tests/support/codecs.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

constexpr int32_t SIDE_LIMIT = 256;

static const cJSON *answers;

static void hex_at(const cJSON *json, const char *path, void *into) {
    const char *hex = text_at(json, path);
    for (uint8_t *byte = into; *hex; hex += 2)
        *byte++ = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, nullptr, 16);
}

static void halves_at(const cJSON *json, const char *path, double *values) {
    uint16_t codes[SIDE_LIMIT] = {};
    hex_at(json, path, codes);
    for (int32_t i = 0; i < SIDE_LIMIT; i++)
        values[i] = f16_value(codes[i]);
}

static Codebook codebook_named(const char *name) {
    Codebook codebook = CODEBOOK_3INST;
    while (strcmp(codebook_name(codebook), name) != 0)
        codebook++;
    return codebook;
}

// Fails unless float16 holds the value exactly.
static uint32_t f16_code(float value) {
    const uint32_t bits = float_bits(value * 0x1p-112F);
    const uint32_t code = (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
    assert_true(f16_value(code) == value);
    return code;
}

static void assert_crc(uint32_t crc, const cJSON *json, const char *path) {
    assert_int_equal(crc, strtoul(text_at(json, path), nullptr, 16));
}

TEST(codebooks_are_those_of_exllamav3) {
    assert_int_equal(cJSON_GetArraySize(json_at(answers, "codebooks")), CODEBOOK_COUNT);
    for (const cJSON *known = json_at(answers, "codebooks/0"); known; known = known->next) {
        const Codebook codebook = codebook_named(text_at(known, "codebook"));
        uint32_t crc = 0;
        for (uint32_t code = 0; code < 1 << 16; code++)
            crc = crc32_add(crc, f16_code(codebook_value(codebook, false, code)), 2);
        assert_crc(crc, known, "table_f16/crc32");
    }
}

TEST(a_codebook_rounds_to_the_nearest_e4m3_with_ties_to_even) {
    for (Codebook codebook = 0; codebook < CODEBOOK_COUNT; codebook++) {
        for (uint32_t code = 0; code < 1 << 16; code++) {
            const float value = codebook_value(codebook, false, code);
            uint32_t above = 1;
            while (e4m3_value(above) < fabsf(value))
                above++;
            const float middle = (e4m3_value(above - 1) + e4m3_value(above)) / 2;
            const bool up = fabsf(value) == middle ? above % 2 == 0 : fabsf(value) > middle;
            assert_true(codebook_value(codebook, true, code) ==
                        copysignf(e4m3_value(up ? above : above - 1), value));
        }
    }
}

TEST(tiles_are_those_of_exllamav3) {
    for (const cJSON *known = json_at(answers, "tiles/0"); known; known = known->next) {
        const int32_t ring_bits = (int32_t)(number_at(known, "K") * TRELLIS_STATES);
        uint8_t tile[TRELLIS_RING_LIMIT / 8];
        uint16_t expected[TRELLIS_STATES] = {};
        hex_at(known, "packed", tile);
        hex_at(known, "states_u16", expected);
        for (int32_t step = 0; step < TRELLIS_STATES; step++)
            assert_int_equal(trellis_state(tile, ring_bits, step), expected[step]);
        const cJSON *tables = json_at(known, "tile_f16");
        for (const cJSON *table = tables->child; table; table = table->next) {
            hex_at(tables, table->string, expected);
            for (int32_t i = 0; i < TRELLIS_STATES; i++) {
                const uint32_t code = trellis_state(tile, ring_bits, trellis_step(i / 16, i % 16));
                assert_int_equal(
                    f16_code(codebook_value(codebook_named(table->string), false, code)),
                    expected[i]);
            }
        }
    }
}

static void add_factors(Scheme *scheme, PlaneRole role, Element element, int32_t bits) {
    const bool rows = role == PLANE_ROW_FACTORS || role == PLANE_ROW_GAINS;
    scheme_add_plane(scheme, role,
                     (Plane){.block_rows = rows ? 1 : WHOLE_AXIS,
                             .block_cols = rows ? WHOLE_AXIS : 1,
                             .element = element,
                             .bits = bits,
                             .transposed = rows});
}

static uint8_t *known_layer(Slab *slab, const cJSON *known, bool with_gains) {
    Scheme scheme =
        trellis_scheme(codebook_named(text_at(known, "codebook")),
                       (int32_t)(number_at(known, "K") * TRELLIS_STATES),
                       (int64_t)number_at(known, "in"), (int64_t)number_at(known, "out"));
    add_factors(&scheme, PLANE_ROW_FACTORS, ELEMENT_F16, 16);
    add_factors(&scheme, PLANE_COL_FACTORS, ELEMENT_F16, 16);
    if (with_gains) {
        add_factors(&scheme, PLANE_ROW_GAINS, ELEMENT_F32, 32);
        add_factors(&scheme, PLANE_COL_GAINS, ELEMENT_F32, 32);
    }
    uint8_t *bytes = random_slab(slab, &scheme, 0);
    const char *const paths[PLANE_COUNT] = {[PLANE_CODES] = "packed",
                                            [PLANE_ROW_FACTORS] = "rin_f16",
                                            [PLANE_COL_FACTORS] = "rout_f16",
                                            [PLANE_ROW_GAINS] = "escha/s_in_f32",
                                            [PLANE_COL_GAINS] = "escha/s_out_f32"};
    for (PlaneRole role = 0; role < PLANE_COUNT; role++)
        if (scheme_has(&scheme, role))
            hex_at(known, paths[role], bytes + slab->planes[role].start);
    return bytes;
}

static double relative_error(const float *values, int64_t stride, const double *expected,
                             int64_t count) {
    double error = 0;
    double norm = 0;
    for (int64_t i = 0; i < count; i++) {
        error += pow(values[i * stride] - expected[i], 2);
        norm += pow(expected[i], 2);
    }
    return sqrt(error / norm);
}

// The bounds allow for the producers' own rounding to float16, or their lack of it.
static void check_line(const cJSON *known, const char *axis, const float *values, int64_t stride,
                       int64_t count) {
    double expected[SIDE_LIMIT];
    halves_at(json_at(known, "kernel_w_f16"), axis, expected);
    assert_near(relative_error(values, stride, expected, count), 0, 2e-3);
    hex_at(json_at(known, "ref_w_f64"), axis, expected);
    assert_near(relative_error(values, stride, expected, count), 0, 5e-4);
}

TEST(layers_are_those_of_exllamav3) {
    for (const cJSON *known = json_at(answers, "layers/0"); known; known = known->next) {
        Slab slab;
        uint8_t *bytes = known_layer(&slab, known, false);
        const Rect all = slab_stored_rect(&slab);
        float *values = decoded_by(&reference_kernels, &slab, all);
        check_line(known, "row", values + (int64_t)number_at(known, "row"), all.rows, all.cols);
        check_line(known, "col", values + (int64_t)number_at(known, "col") * all.rows, 1, all.rows);
        slab.scheme.facet = FACET_CODES;
        float *codes = decoded_by(&reference_kernels, &slab, all);
        uint32_t crc = 0;
        for (int64_t i = 0; i < all.rows * all.cols; i++) {
            const uint32_t code = (uint32_t)codes[i % all.cols * all.rows + i / all.cols];
            const float value = codebook_value((Codebook)slab.scheme.variant, false, code);
            crc = crc32_add(crc, f16_code(value), 2);
        }
        assert_crc(crc, known, "inner_f16/crc32");
        free(codes);
        free(values);
        free(bytes);
    }
}

TEST(a_layer_with_gains_gives_the_output_of_escha) {
    for (const cJSON *known = json_at(answers, "layers/0"); known; known = known->next) {
        if (!cJSON_HasObjectItem(known, "escha"))
            continue;
        Slab slab;
        uint8_t *bytes = known_layer(&slab, known, true);
        const Rect all = slab_stored_rect(&slab);
        float *weights = decoded_by(&reference_kernels, &slab, all);
        double x[SIDE_LIMIT];
        double bias[SIDE_LIMIT];
        double expected[SIDE_LIMIT];
        halves_at(known, "escha/x_f16", x);
        halves_at(known, "escha/bias_f16", bias);
        halves_at(known, "escha/y_f16", expected);
        float y[TRELLIS_BLOCK];
        for (int32_t col = 0; col < TRELLIS_BLOCK; col++) {
            for (int64_t row = 0; row < all.rows; row++)
                bias[col] += x[row] * weights[col * all.rows + row];
            y[col] = (float)bias[col];
        }
        assert_near(relative_error(y, 1, expected, TRELLIS_BLOCK), 0, 2e-3);
        free(weights);
        free(bytes);
    }
}

// Each rate meets another codebook and another set of factors, which are random bits too.
static void for_each_rate(void (*check)(Slab *slab, uint8_t *bytes)) {
    for (int32_t halves = 2; halves <= 16; halves++) {
        Scheme scheme = trellis_scheme((Codebook)(halves % CODEBOOK_COUNT), halves * 128, 256, 384);
        scheme.codebook_in_e4m3 = halves % 2 == 1;
        if (halves % 4 != 0) {
            const bool signs = halves % 4 == 1;
            add_factors(&scheme, PLANE_ROW_FACTORS, signs ? ELEMENT_SIGN : ELEMENT_F16,
                        signs ? 1 : 16);
            add_factors(&scheme, PLANE_COL_FACTORS, signs ? ELEMENT_SIGN : ELEMENT_F16,
                        signs ? 1 : 16);
        }
        if (halves % 5 == 0) {
            add_factors(&scheme, PLANE_ROW_GAINS, ELEMENT_F32, 32);
            add_factors(&scheme, PLANE_COL_GAINS, ELEMENT_F32, 32);
        }
        Slab slab;
        uint8_t *bytes = random_slab(&slab, &scheme, (uint64_t)halves);
        check(&slab, bytes);
        free(bytes);
    }
}

static void check_kernels(Slab *slab, uint8_t *bytes) {
    assert_kernels_agree(slab, (Rect){0, 128, 256, 256});
    // Tiles that are nearly constant make the largest sums, where the order of additions shows.
    for (int64_t i = 0; i < slab->scheme.planes[PLANE_CODES].matrix_bytes; i++)
        bytes[i] = i % 61 ? 0 : bytes[i];
    assert_kernels_agree(slab, (Rect){128, 0, 128, 128});
}

TEST(vector_kernels_agree_with_the_reference) {
    for_each_rate(check_kernels);
}

static void check_window(const Slab *slab, Position stored, uint64_t code) {
    TrellisTile tile;
    trellis_tile(slab, stored, &tile);
    uint64_t window = 0;
    for (int32_t bit = 0; bit < TRELLIS_STATE_BITS; bit++)
        window = window << 1 | tile.ring[(tile.window + bit) % tile.ring_bits];
    assert_int_equal(window, code);
    assert_int_equal(tile.fresh_bits, (tile.ring_bits + tile.step % 2 * 128) / 256);
}

static void check_traces(Slab *slab, uint8_t *bytes) {
    const Position places[] = {{0, 0}, {1, 0}, {8, 16}, {137, 299}, {255, 383}};
    for (int32_t i = 0; i < COUNT_OF(places); i++) {
        const Position at = places[i];
        ValueTrace trace;
        slab_trace(slab, (Position){at.col, at.row}, &trace);
        const FieldTrace field = trace.fields[PLANE_CODES];
        check_window(slab, at, field.code);
        bytes[field.byte] ^= (uint8_t)(1 << field.shift);
        check_window(slab, at, field.code ^ 1);
        bytes[field.byte] ^= (uint8_t)(1 << field.shift);
    }
}

TEST(a_trace_points_to_its_window) {
    for_each_rate(check_traces);
}

TEST(rates_are_halves_from_one_to_eight) {
    assert_true(trellis_rate_exists(256) && trellis_rate_exists(640) && trellis_rate_exists(2048));
    assert_false(trellis_rate_exists(0) || trellis_rate_exists(128) || trellis_rate_exists(272) ||
                 trellis_rate_exists(2176));
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : FIXTURES "/trellis/known_answers.json";
    answers = program_run((const char *const[]){"cat", path, nullptr}).json;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codebooks_are_those_of_exllamav3),
        cmocka_unit_test(a_codebook_rounds_to_the_nearest_e4m3_with_ties_to_even),
        cmocka_unit_test(tiles_are_those_of_exllamav3),
        cmocka_unit_test(layers_are_those_of_exllamav3),
        cmocka_unit_test(a_layer_with_gains_gives_the_output_of_escha),
        cmocka_unit_test(vector_kernels_agree_with_the_reference),
        cmocka_unit_test(a_trace_points_to_its_window),
        cmocka_unit_test(rates_are_halves_from_one_to_eight),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
