// Views, over matrices whose every value names its own place.
#include "tests/support/testing.h"

#include "model/reader.h"
#include "tests/support/builder.h"

constexpr int32_t ROWS = 300;
constexpr int32_t COLS = 520;

static Checkpoint *checkpoint;
static Reader *reader;
static const Weight *stack;

static float label(int64_t matrix, int64_t row, int64_t col) {
    return (float)(matrix * 1000000 + row * 1000 + col);
}

static int open_fixture(void **) {
    static float values[2 * ROWS * COLS];
    for (int64_t i = 0; i < COUNT_OF(values); i++)
        values[i] = label(i / COLS / ROWS, i / COLS % ROWS, i % COLS);
    Builder file = {};
    builder_floats(&file, "experts.w", "F32", SHAPE(2, ROWS, COLS), values);
    builder_random(&file, "experts.q_blocks", "U8", SHAPE(2, 5, 10, 16), 1);
    builder_random(&file, "experts.q_scales", "U8", SHAPE(2, 5, 10), 2);
    checkpoint = open_checkpoint(builder_write(&file, "view.safetensors"));
    stack = checkpoint_weight(checkpoint, "experts.w");
    reader = reader_create();
    return 0;
}

static int close_fixture(void **) {
    reader_destroy(reader);
    checkpoint_close(checkpoint);
    return 0;
}

static void check_view(const View *view, float (*expected)(int64_t row, int64_t col)) {
    static float values[2 * ROWS * COLS];
    Random random = {3};
    Error error;
    for (int32_t round = 0; round < 12; round++) {
        Rect rect = {0, 0, view->rows, view->cols};
        if (round > 0) {
            rect =
                (Rect){random_below(&random, view->rows), random_below(&random, view->cols), 0, 0};
            rect.rows = 1 + random_below(&random, view->rows - rect.row);
            rect.cols = 1 + random_below(&random, view->cols - rect.col);
        }
        assert_true(view_decode(reader, view, rect, values, &error));
        for (int64_t i = 0; i < rect.rows * rect.cols; i++)
            assert_true(values[i] == expected(rect.row + i / rect.cols, rect.col + i % rect.cols));
    }
}

static ViewPart rows_of(int64_t matrix, int64_t first, int64_t step, int64_t rows) {
    return (ViewPart){
        .weight = stack, .matrix = matrix, .first_row = first, .row_step = step, .rows = rows};
}

static float second_matrix(int64_t row, int64_t col) {
    return label(1, row, col);
}

TEST(a_matrix_reads_as_stored) {
    const View view = view_of(stack, 1);
    check_view(&view, second_matrix);
}

static float odd_columns(int64_t row, int64_t col) {
    return label(0, col, 2 * row + 1);
}

TEST(a_transposed_part_takes_every_other_row) {
    View view = {
        .rows = COLS / 2, .cols = ROWS, .part_count = 1, .parts = {rows_of(0, 1, 2, COLS / 2)}};
    view.parts[0].transposed = true;
    check_view(&view, odd_columns);
}

static float stacked(int64_t row, int64_t col) {
    return row < 100 ? label(1, 7 + row, col) : label(0, row - 100, col);
}

TEST(parts_follow_each_other) {
    const View view = {.rows = 350,
                       .cols = COLS,
                       .part_count = 2,
                       .parts = {rows_of(1, 7, 1, 100), rows_of(0, 0, 1, 250)}};
    check_view(&view, stacked);
}

static float interleaved_then_turned(int64_t row, int64_t col) {
    return label(col % 2, col / 2, row) + 0.5F;
}

TEST(parts_interleave_turn_and_shift) {
    const View view = {.rows = COLS,
                       .cols = 2 * ROWS,
                       .interleaved = true,
                       .transposed = true,
                       .offset = 0.5F,
                       .part_count = 2,
                       .parts = {rows_of(0, 0, 1, ROWS), rows_of(1, 0, 1, ROWS)}};
    check_view(&view, interleaved_then_turned);
}

static float rope_rows(int64_t row, int64_t col) {
    const int64_t from[] = {0, 3, 1, 4, 2, 5};
    return label(0, row / 6 * 6 + from[row % 6], col);
}

static float halves_swapped(int64_t row, int64_t col) {
    return label(0, (row + ROWS / 2) % ROWS, col);
}

TEST(row_orders_apply) {
    View view = view_of(stack, 0);
    view.parts[0].order = (RowOrder){ROWS_INTERLEAVED, 6};
    check_view(&view, rope_rows);
    for (int64_t row = 0; row < 12; row++)
        assert_int_equal(row_order_source((RowOrder){ROWS_SEPARATED, 6},
                                          row_order_source(view.parts[0].order, row)),
                         row);
    Weight swapped = *stack;
    swapped.row_order = (RowOrder){ROWS_SWAPPED, ROWS};
    view = view_of(&swapped, 0);
    check_view(&view, halves_swapped);
}

TEST(a_trace_leads_to_the_bytes_and_back) {
    const Weight *weight = checkpoint_weight(checkpoint, "experts.q");
    const Tensor *blocks = checkpoint_tensor(checkpoint, "experts.q_blocks");
    const Tensor *scales = checkpoint_tensor(checkpoint, "experts.q_scales");
    ValueTrace trace;
    Error error;
    assert_true(weight_trace(reader, weight, 1, (Rect){3, 291, 1, 1}, &trace, &error));
    const int64_t flat = (5 + 3) * 320 + 291;
    assert_int_equal(trace.fields[PLANE_CODES].byte, blocks->offset + flat / 2);
    assert_int_equal(trace.fields[PLANE_SCALES].byte, scales->offset + flat / 32);
    uint8_t byte = 0;
    assert_true(shard_read(blocks->shard, blocks->offset + flat / 2, 1, &byte, &error));
    assert_int_equal(trace.fields[PLANE_CODES].code, byte >> 4);
    assert_int_equal(weight_index_of_byte(weight, blocks, blocks->offset + flat / 2), flat - 1);
    assert_int_equal(weight_index_of_byte(weight, scales, scales->offset + flat / 32), flat - 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_reads_as_stored),
        cmocka_unit_test(a_transposed_part_takes_every_other_row),
        cmocka_unit_test(parts_follow_each_other),
        cmocka_unit_test(parts_interleave_turn_and_shift),
        cmocka_unit_test(row_orders_apply),
        cmocka_unit_test(a_trace_leads_to_the_bytes_and_back),
    };
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
