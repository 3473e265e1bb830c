// The commands that read and write NumPy files: dump and matmul.
#include <stdio.h>
#include <unistd.h>

#include "model/container/npy.h"
#include "tests/support/models.h"
#include "tests/support/oracle.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

// Past one patch of the product in each direction, and ragged against every block.
constexpr int32_t OUTPUTS = 131;
constexpr int32_t INPUTS = 2090;
constexpr int32_t WIDE = (1 << 21) + 5;

static float weights[OUTPUTS * INPUTS];

static void write_npy(const char *name, const char *descr, bool fortran, const char *shape,
                      const void *data, size_t size) {
    FILE *file = fopen(name, "wb");
    assert_non_null(file);
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, file);
    fprintf(file, "%-117s\n",
            text("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr,
                 fortran ? "True" : "False", shape));
    fwrite(data, 1, size, file);
    assert_int_equal(fclose(file), 0);
}

static void add_counting(Builder *file, const char *name, Shape shape) {
    float *values = NEW(float, shape_count(&shape));
    for (int64_t i = 0; i < shape_count(&shape); i++)
        values[i] = (float)i;
    builder_floats(file, name, "F32", shape, values);
    free(values);
}

// Every code is 1.0 but the second of each row, which is -6; the scales are 2 and then 0.5.
static void add_fp4(Builder *file, const char *module, const char *const names[3], float global,
                    float input_scale) {
    uint8_t *codes =
        builder_add(file, text("%s.%s", module, names[0]), "U8", SHAPE(1, 16), nullptr);
    memset(codes, 0x22, 16);
    codes[0] = 0xf2;
    builder_add(file, text("%s.weight_scale", module), "F8_E4M3", SHAPE(1, 2),
                (uint8_t[]){0x40, 0x30});
    builder_floats(file, text("%s.%s", module, names[1]), "F32", SHAPE(1), &global);
    builder_floats(file, text("%s.%s", module, names[2]), "F32", SHAPE(1), &input_scale);
}

static int prepare(void **) {
    Random random = {1};
    for (int32_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = 0.02F * random_gaussian(&random);
    Builder file = {};
    builder_floats(&file, "w", "F32", SHAPE(OUTPUTS, INPUTS), weights);
    add_counting(&file, "mlp.experts.up_proj", SHAPE(3, 4, 5));
    add_counting(&file, "wide", SHAPE(2, WIDE));
    add_counting(&file, "vector", SHAPE(3));
    add_fp4(&file, "a", (const char *[]){"weight", "weight_scale_2", "input_scale"}, 0.25F,
            0x1p-12F);
    add_fp4(&file, "b",
            (const char *[]){"weight_packed", "weight_global_scale", "input_global_scale"}, 4,
            0x1p12F);
    builder_write(&file, "m/model.safetensors");
    return chdir(scratch_path(""));
}

static Array output_of(const char *arguments) {
    assert_status(shell("rm -f out.npy && quantscope %s -o out.npy", arguments), 0);
    Array array;
    Error error;
    if (!npy_read("out.npy", &array, &error))
        fail_msg("%s", error.message);
    return array;
}

static void assert_output(const char *arguments, Shape shape, const float *expected) {
    const Array array = output_of(arguments);
    assert_true(shape_equal(&array.shape, &shape));
    for (int64_t i = 0; i < shape_count(&shape); i++)
        assert_near(array.values[i], expected[i], 0);
    free(array.values);
}

static void assert_refused(const char *arguments, const char *words) {
    const Outcome outcome = shell("quantscope %s", arguments);
    assert_contains(outcome.err, words);
    assert_status(outcome, 2);
}

TEST(a_dump_has_the_bytes_that_numpy_saves) {
    write_npy("expected.npy", "<f4", false, "3,", (float[]){0, 1, 2}, 12);
    assert_status(shell("quantscope dump m vector -o new.npy && cmp new.npy expected.npy"), 0);
    assert_refused("dump m w -o new.npy", "exists already");
    assert_status(shell("cmp new.npy expected.npy"), 0);
    assert_refused("dump m w -o absent/new.npy", "cannot write in absent");
}

#define DUMP_STACK "dump m mlp.experts.up_proj "

TEST(slices_are_numpys) {
    assert_output(DUMP_STACK "--slice -1,1:3,::2", SHAPE(2, 3), (float[]){45, 47, 49, 50, 52, 54});
    assert_output(DUMP_STACK "--slice '[:, 3, -2:99]'", SHAPE(3, 2),
                  (float[]){18, 19, 38, 39, 58, 59});
    assert_output(DUMP_STACK "--slice 1,2,3", SCALAR, (float[]){33});
    assert_output(DUMP_STACK "--expert 1 --slice ::3,4", SHAPE(2), (float[]){24, 39});
    assert_output("dump m a.weight --slice 0,:18:17", SHAPE(2), (float[]){0.5F, 0.125F});
    assert_output("dump m b.weight_packed --slice 0,1", SCALAR, (float[]){-3});
    assert_output("dump m b.weight_scale", SHAPE(1, 2), (float[]){2, 0.5F});
    assert_refused(DUMP_STACK "-o no.npy --slice 3", "3 is outside an axis of 3");
    assert_refused(DUMP_STACK "-o no.npy --slice 0,0,0,0", "too many axes");
    assert_refused(DUMP_STACK "-o no.npy --slice ::0", "step must be positive");
    assert_refused(DUMP_STACK "-o no.npy --slice 2:1", "takes nothing");
    assert_refused(DUMP_STACK "-o no.npy --slice 1x", "start:stop:step");
}

TEST(rows_wider_than_a_piece_are_dumped_in_order) {
    const Array array = output_of("dump m wide --slice :,1::2");
    assert_true(shape_equal(&array.shape, &SHAPE(2, WIDE / 2)));
    int64_t wrong = 0;
    for (int64_t i = 0; i < WIDE - 1; i++) {
        const int64_t source = i / (WIDE / 2) * WIDE + 1 + i % (WIDE / 2) * 2;
        wrong += array.values[i] != (float)source;
    }
    assert_int_equal(wrong, 0);
    free(array.values);
}

#define TIMES_EXPERT "matmul m mlp.experts.up_proj --expert 2 --input "

TEST(generated_inputs_sum_a_row_or_pick_a_column) {
    assert_output(TIMES_EXPERT "ones", SHAPE(1, 4), (float[]){210, 235, 260, 285});
    assert_output(TIMES_EXPERT "one-hot:3", SHAPE(1, 4), (float[]){43, 48, 53, 58});
    assert_refused(TIMES_EXPERT "one-hot:5", "they are 0 to 4");
    assert_refused(TIMES_EXPERT "gausian", "ones, one-hot:K and gaussian");
    assert_refused("matmul m mlp.experts.up_proj --input ones", "choose one with --expert");
    assert_refused("matmul m vector --input ones", "no matrix");
}

TEST(an_input_is_read_however_numpy_saved_it) {
    const float first_and_last[] = {40, 45, 50, 55, -88, -98, -108, -118};
    write_npy("f8.npy", "<f8", true, "2, 5", (double[10]){1, [9] = -2}, 80);
    assert_output(TIMES_EXPERT "f8.npy", SHAPE(2, 4), first_and_last);
    write_npy("f2.npy", ">f2", false, "2, 1, 5", (uint8_t[20]){0x3c, [18] = 0xc0}, 20);
    assert_output(TIMES_EXPERT "f2.npy", SHAPE(2, 1, 4), first_and_last);
    write_npy("i1.npy", "|i1", false, "5,", (int8_t[5]){[4] = -2}, 5);
    assert_output(TIMES_EXPERT "i1.npy", SHAPE(4), first_and_last + 4);
    assert_refused("matmul m w --input i1.npy", "has 5 values, but w takes 2090");
    assert_refused(TIMES_EXPERT "i1.npy --against i1.npy", "rows of 5");
    write_npy("short.npy", "<f4", false, "5,", first_and_last, 19);
    assert_refused(TIMES_EXPERT "short.npy", "ends before its last value");
    write_npy("objects.npy", "|O", false, "5,", "", 0);
    assert_refused(TIMES_EXPERT "objects.npy", "save it as float32");
    assert_refused(TIMES_EXPERT "m/model.safetensors", "not a .npy file");
}

static const cJSON *product_of(const char *arguments) {
    const Outcome outcome = shell("quantscope matmul m %s --json", arguments);
    assert_status(outcome, 0);
    return outcome.json;
}

TEST(the_stored_input_scale_is_used_as_a_runtime_would) {
    // The row adds up to (15 - 6) x 2/4 + 16 x 0.5/4. The stored scale clips 1 to 2688 / 4096.
    for (int32_t i = 0; i < 2; i++) {
        const char *ones = text("%c.weight --input ones --activations nvfp4", "ab"[i]);
        const cJSON *stored = product_of(ones);
        assert_true(cJSON_IsTrue(json_at(stored, "packed")));
        assert_near(number_at(stored, "input_scale"), 0x1p-12, 0);
        assert_near(number_at(stored, "head/0"), 6.5 * 2688 / 4096, 0);
        assert_near(number_at(stored, "unquantised_head/0"), 6.5, 0);
        assert_near(number_at(stored, "vs_unquantised/rel_rms"), 1 - 2688.0 / 4096, 1e-9);
        const cJSON *dynamic = product_of(text("%s --input-scale dynamic", ones));
        assert_near(number_at(dynamic, "input_scale"), 1.0F / 2688, 0);
        assert_near(number_at(dynamic, "head/0"), 6.5, 1e-6);
        assert_near(number_at(product_of(text("%s --input-scale 1", ones)), "head/0"),
                    6.5 * 1.03125, 0);
    }
    assert_refused("matmul m w --input ones --activations nvfp4 --input-scale stored",
                   "no stored input scale");
    assert_refused("matmul m w --input ones --input-scale 2", "needs activations");
}

static float *through(const char *target, const float *values, int64_t rows, int64_t cols) {
    const Encoded encoded = {NEW(float, rows *cols), NEW(uint8_t, rows *cols),
                             NEW(float, rows *cols)};
    oracle_encode(target_named(target), TIES_EVEN, values, rows, cols, &encoded);
    free(encoded.codes);
    free(encoded.scales);
    return encoded.values;
}

static void write_product(const char *name, const float *x, int64_t rows, const float *w) {
    float *y = NEW(float, rows *OUTPUTS);
    for (int64_t i = 0; i < rows * OUTPUTS; i++) {
        double sum = 0;
        for (int64_t k = 0; k < INPUTS; k++)
            sum += (double)x[i / OUTPUTS * INPUTS + k] * w[i % OUTPUTS * INPUTS + k];
        y[i] = (float)sum;
    }
    write_npy(name, "<f4", false, text("%d, %d", (int)rows, OUTPUTS), y,
              (size_t)rows * OUTPUTS * sizeof *y);
    free(y);
}

TEST(products_equal_those_of_operands_encoded_by_search) {
    constexpr int32_t ROWS = 7;
    static const char *const targets[][2] = {
        {"nvfp4", "nvfp4"}, {"mxfp4:ocp", "nvfp4"}, {"mxfp4:noclip", "mxfp4:ocp"}, {"int8", "fp8"}};
    static float x[ROWS * INPUTS];
    Random random = {2};
    for (int32_t i = 0; i < COUNT_OF(x); i++)
        x[i] = random_gaussian(&random);
    write_npy("x.npy", "<f4", false, text("%d, %d", ROWS, INPUTS), x, sizeof x);
    for (int32_t i = 0; i < COUNT_OF(targets); i++) {
        float *w = through(targets[i][0], weights, OUTPUTS, INPUTS);
        float *activations = through(targets[i][1], x, ROWS, INPUTS);
        write_product("y.npy", activations, ROWS, w);
        free(activations);
        free(w);
        const cJSON *json =
            product_of(text("w --input x.npy --weights %s --activations %s --against y.npy",
                            targets[i][0], targets[i][1]));
        assert_int_equal(cJSON_IsTrue(json_at(json, "packed")), i < 3);
        assert_near(number_at(json, "against/rel_rms"), 0, 1e-6);
        assert_near(number_at(json, "vs_dequantised/rel_rms"), 0, 1e-6);
    }
    // The errors of two NVFP4 operands, 0.095 each, add in quadrature.
    write_product("y.npy", x, ROWS, weights);
    const cJSON *json =
        product_of("w --input x.npy --weights nvfp4 --activations nvfp4 --against y.npy");
    assert_near(number_at(json, "against/rel_rms"), 0.095 * sqrt(2), 0.015);
    assert_near(number_at(json, "vs_unquantised/sums/dd"), number_at(json, "against/sums/dd"),
                1e-3);
}

TEST(many_rows_keep_their_places) {
    constexpr int32_t ROWS = 1100;
    static float x[ROWS][5];
    static float y[ROWS][4];
    for (int32_t row = 0; row < ROWS; row++) {
        x[row][row % 5] = (float)row;
        for (int32_t output = 0; output < 4; output++)
            y[row][output] = (float)(row * (40 + 5 * output + row % 5));
    }
    y[1030][2] += 1;
    write_npy("x.npy", "<f4", false, "1100, 5", x, sizeof x);
    write_npy("y.npy", "<f4", false, "1100, 4", y, sizeof y);
    const cJSON *json = product_of("mlp.experts.up_proj --expert 2 --input x.npy --against y.npy");
    assert_int_equal(number_at(json, "against/mismatches"), 1);
    assert_int_equal(number_at(json, "against/first_mismatch/0"), 1030);
    assert_int_equal(number_at(json, "against/first_mismatch/1"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dump_has_the_bytes_that_numpy_saves),
        cmocka_unit_test(slices_are_numpys),
        cmocka_unit_test(rows_wider_than_a_piece_are_dumped_in_order),
        cmocka_unit_test(generated_inputs_sum_a_row_or_pick_a_column),
        cmocka_unit_test(an_input_is_read_however_numpy_saved_it),
        cmocka_unit_test(the_stored_input_scale_is_used_as_a_runtime_would),
        cmocka_unit_test(products_equal_those_of_operands_encoded_by_search),
        cmocka_unit_test(many_rows_keep_their_places),
    };
    return cmocka_run_group_tests(tests, prepare, nullptr);
}
