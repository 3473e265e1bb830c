// Replays the fuzzers' corpus: the seeds, and the inputs that once found a fault.
#include <glob.h>

#include "model/container/names.h"
#include "model/container/shard.h"
#include "model/support/memory.h"
#include "tests/fuzz/harness/targets.h"
#include "tests/support/testing.h"

// A seed that no longer decodes would leave the fuzzer stuck at the parser.
static void replay(const FuzzTarget *target, const char *path) {
    Shard file;
    Error error;
    assert_true(shard_open(&file, path, &error));
    char *bytes = shard_text(&file, 0, file.size, &error);
    assert_non_null(bytes);
    if (target->run((Input){(const uint8_t *)bytes, (size_t)file.size, true}) == 0 &&
        !starts_with(file.name, "bad-"))
        fail_msg("nothing in %s decodes", path);
    free(bytes);
    shard_close(&file);
}

static void replay_all(const char *name) {
    char *pattern = memory_printf(CORPUS "/%s/*", name);
    glob_t found;
    assert_int_equal(glob(pattern, 0, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(fuzz_target(name), found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
}

TEST(safetensors_headers) {
    replay_all("safetensors");
}

TEST(indexes_and_configs) {
    replay_all("folder");
}

TEST(gguf_headers) {
    replay_all("gguf");
}

TEST(npy_headers) {
    replay_all("npy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(safetensors_headers),
        cmocka_unit_test(indexes_and_configs),
        cmocka_unit_test(gguf_headers),
        cmocka_unit_test(npy_headers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
