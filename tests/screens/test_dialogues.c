// The picker, the matmul probe and writing a checkpoint.
#include <signal.h>

#include "model/container/npy.h"
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/screen.h"
#include "tests/support/testing.h"
#include "tests/support/tiny_model.h"

#define DOWN_PROJ "model.layers.1.mlp.down_proj.weight"

// A folder with two checkpoints, which is also a cache with one.
static const char *shelf(void) {
    assert_status(shell("cd %s && mkdir -p shelf/models--org--cached/snapshots && cd shelf && "
                        "cp -rT %s unet && cp -rT %s vae && cp -r unet *cached/snapshots",
                        scratch_path(""), tiny_model(), tiny_reference()),
                  0);
    return scratch_path("shelf");
}

TEST(with_no_argument_it_offers_the_folder_the_cache_and_the_demo) {
    screen_start(80, 24, "cd %s; HF_HUB_CACHE=$PWD quantscope", shelf());
    screen_wait("  unet ");
    screen_wait("  vae ");
    screen_wait("moe-nvfp4-damaged");
    screen_keys("j j Enter");
    assert_contains(screen_wait("params"), "org/cached");
    screen_keys("O");
    screen_wait("Choose a checkpoint");
    screen_type("/VA\n");
    screen_wait_gone("  unet ");
    screen_wait("  vae ");
    screen_keys("Enter");
    screen_wait(" vae  ");
    screen_wait("layers.{0..2,10}");
    screen_keys("O");
    screen_wait("Demo");
    screen_keys("G Enter");
    assert_contains(screen_wait("4 shards"), "moe-bf16");
    screen_quit();
}

TEST(a_folder_of_several_lists_them_and_keeps_the_options) {
    screen_start(100, 30, "cd %s; quantscope . --ref vae --weight " DOWN_PROJ, shelf());
    screen_wait("holds several checkpoints");
    screen_wait("  unet ");
    screen_type("onowhere\n");
    screen_wait("cannot open nowhere");
    screen_keys("Enter");
    screen_wait("against vae");
    screen_wait("[0,0] = ");
    screen_quit();
}

static const char *npy_file(const char *name, Shape shape, const float *values) {
    Error error;
    NpyWriter *writer = npy_create(scratch_path(name), &shape, &error);
    assert_true(writer && npy_put(writer, 0, values, shape_count(&shape), &error) &&
                npy_publish(writer, &error));
    return scratch_path(name);
}

TEST(the_probe_multiplies_and_judges_a_kernel) {
    screen_start(130, 36, "quantscope %s --weight " DOWN_PROJ, tiny_model());
    screen_wait("[0,0] = ");
    screen_keys("t m");
    screen_wait("block by block");
    screen_type("\none-hot:21\n"); // code 5 of each row's second block
    screen_wait("[0,2]                   6                6");
    screen_wait("[0,3]                   3                3");
    screen_type(text("G\n%s\n", npy_file("y.npy", SHAPE(1, 4), (const float[]){3, 3, 6, 4})));
    assert_contains(screen_wait("against vs product"), "rel rms 12.6%"); // the root of 1 / 63
    screen_keys("g Left");
    screen_wait("◂ ones ▸");
    screen_wait("[0,2]                   0                0");
    screen_type(text("\n%s\n", npy_file("x.npy", SHAPE(3), (const float[]){1, 2, 3})));
    screen_wait("the input's last axis has 3 values");
    screen_quit();
}

TEST(it_writes_the_same_bytes_as_the_command) {
    screen_start(130, 36, "cd %s; quantscope %s", scratch_path(""), tiny_reference());
    screen_wait("✓ headers");
    screen_keys("t w k k k Right Right G");
    screen_wait("compressed-tensors");
    screen_keys("Enter");
    screen_wait("✓ Wrote tiny-reference-nvfp4");
    assert_status(shell("cd %s && quantscope transcode tiny-reference --to nvfp4 -o same --layout "
                        "compressed-tensors && diff -r same tiny-reference-nvfp4",
                        scratch_path("")),
                  0);
    screen_keys("o");
    screen_wait("against tiny-reference");
    screen_quit();
}

TEST(a_refused_or_cancelled_write_leaves_nothing) {
    Builder file = {};
    builder_sparse(&file, "layers.0.mlp.down_proj.weight", "F32", SHAPE(1 << 16, 1 << 14));
    builder_write(&file, "work/big/model.safetensors");
    screen_start(130, 36, "cd %s; quantscope big --threads 1 --device cpu", scratch_path("work"));
    screen_wait("✓ headers");
    screen_type("twk\nbig\nj\n");
    screen_wait("✗ big exists already");
    screen_type("k\n2\nj\n1q");
    screen_wait("a checkpoint is being written");
    screen_keys("Escape t w");
    screen_wait("Cancelled. Nothing was left on disk");
    assert_string_equal(shell("ls -A %s", scratch_path("work")).out, "big\n");
    screen_keys("Enter");
    screen_wait("Writing big2");
    assert_int_equal(kill(screen_process(), SIGTERM), 0);
    screen_wait("status=143");
    assert_string_equal(shell("ls -A %s", scratch_path("work")).out, "big\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_argument_it_offers_the_folder_the_cache_and_the_demo),
        cmocka_unit_test(a_folder_of_several_lists_them_and_keeps_the_options),
        cmocka_unit_test(the_probe_multiplies_and_judges_a_kernel),
        cmocka_unit_test(it_writes_the_same_bytes_as_the_command),
        cmocka_unit_test(a_refused_or_cancelled_write_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
