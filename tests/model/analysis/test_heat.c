// The grid behind the heatmap, against sums taken value by value.
#include "model/analysis/heat.h"

#include <pthread.h>

#include "tests/support/models.h"
#include "tests/support/testing.h"

constexpr int32_t ROWS = 300;
constexpr int32_t COLS = 2500;
constexpr int32_t CELL_ROWS = 7;
constexpr int32_t CELL_COLS = 11;

static float values[ROWS * COLS], references[ROWS * COLS];
static HeatCell grid[CELL_ROWS][CELL_COLS];

static void add(void *context, Position first, const HeatCell *cells, int64_t count) {
    pthread_mutex_lock(context);
    for (int64_t i = 0; i < count; i++)
        heat_cell_merge(&grid[first.row][first.col + i], &cells[i]);
    pthread_mutex_unlock(context);
}

static Checkpoint *model_of(const float *floats, const char *folder) {
    Builder file = {};
    builder_floats(&file, "w.weight", "F32", SHAPE(ROWS, COLS), floats);
    return open_model(&file, folder, nullptr);
}

static void fill_grid(Subject subject, Partition rows, Partition cols) {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Progress progress = {};
    Error error;
    memset(grid, 0, sizeof grid);
    const Heat heat = {
        .subject = subject, .rows = rows, .cols = cols, .add = add, .context = &lock};
    assert_true(heat_run(&(Runner){.threads = 3, .progress = &progress}, &heat, &error));
}

// Whole numbers, whose sums are exact in any order.
TEST(a_window_that_cuts_across_tiles_counts_each_value_once) {
    Random random = {5};
    for (int32_t i = 0; i < ROWS * COLS; i++) {
        references[i] = (float)random_below(&random, 200) - 100;
        values[i] = references[i] + (float)random_below(&random, 5);
    }
    Checkpoint *subject = model_of(values, "subject");
    Checkpoint *reference = model_of(references, "reference");
    const Pair pair = {.weight = subject->weights,
                       .views = (View[]){view_of(reference->weights, 0)}};
    fill_grid((Subject){.weight = subject->weights, .pair = &pair}, (Partition){61, 230, CELL_ROWS},
              (Partition){130, 2301, CELL_COLS});
    for (int64_t y = 0; y < CELL_ROWS; y++) {
        for (int64_t x = 0; x < CELL_COLS; x++) {
            HeatCell sum = {};
            for (int64_t row = 61 + 230 * y / 7; row < 61 + 230 * (y + 1) / 7; row++) {
                for (int64_t col = 130 + 2301 * x / 11; col < 130 + 2301 * (x + 1) / 11; col++) {
                    const double wanted = references[row * COLS + col];
                    sum.rr += pow(wanted, 2);
                    sum.dd += pow(values[row * COLS + col] - wanted, 2);
                    sum.count++;
                }
            }
            assert_memory_equal(&grid[y][x], &sum, sizeof sum);
        }
    }
    checkpoint_close(subject);
    checkpoint_close(reference);
}

TEST(a_nan_spoils_only_its_cell_and_the_largest_floats_spoil_none) {
    for (int32_t i = 0; i < ROWS * COLS; i++)
        values[i] = 3e38F;
    values[ROWS * COLS - 1] = NAN;
    Checkpoint *model = model_of(values, "nan");
    fill_grid((Subject){.weight = model->weights}, (Partition){0, ROWS, CELL_ROWS},
              (Partition){0, COLS, CELL_COLS});
    for (int32_t y = 0; y < CELL_ROWS; y++)
        for (int32_t x = 0; x < CELL_COLS; x++)
            assert_int_equal(!isfinite(grid[y][x].rr), y == CELL_ROWS - 1 && x == CELL_COLS - 1);
    checkpoint_close(model);
}

TEST(the_longest_stretch_is_divided_without_overflow) {
    const Partition partition = {0, INT64_MAX, 400};
    assert_int_equal(partition_edge(partition, 200), INT64_MAX / 2);
    assert_int_equal(partition_edge(partition, 400), INT64_MAX);
    assert_int_equal(partition_cell(partition, INT64_MAX / 2), 200);
    assert_int_equal(partition_cell(partition, INT64_MAX / 2 - 1), 199);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_that_cuts_across_tiles_counts_each_value_once),
        cmocka_unit_test(a_nan_spoils_only_its_cell_and_the_largest_floats_spoil_none),
        cmocka_unit_test(the_longest_stretch_is_divided_without_overflow),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
