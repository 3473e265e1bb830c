// The machine lets us down: memory, reads, writes and descriptors.
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

// Each runs in a folder that has the model as `m`, and may write `out` there.
static const char *const commands[] = {
    "ls m --json",
    "block m a.weight --at 1,1",
    "stats m",
    "compare m m",
    "check m --ref m",
    "dump m a.weight -o out",
    "matmul m a.weight --input ones --weights nvfp4 -o out",
    "transcode m --to nvfp4 -o out",
};

constexpr int32_t FIRST_WRITER = 5;

static int write_model(void **) {
    Builder file = {};
    builder_gaussian(&file, "a.weight", "BF16", SHAPE(512, 64), 0.02F, 1);
    builder_write(&file, "sound/one.safetensors");
    builder_gaussian(&file, "b.weight", "BF16", SHAPE(16, 64), 0.02F, 2);
    builder_write(&file, "sound/two.safetensors");
    write_text("sound/model.safetensors.index.json",
               "{\"weight_map\": {\"a.weight\": \"one.safetensors\", "
               "\"b.weight\": \"two.safetensors\"}}");
    write_text("sound/config.json", "{\"model_type\": \"toy\"}");
    write_text("sound/tokenizer.json", "{}");
    return 0;
}

// On a fresh copy. After the command's own output comes a checksum of each file that it left.
static Outcome run_with(const char *setting, const char *command) {
    return shell("cd %s && rm -rf work && mkdir work && cd work && cp -r ../sound m\n"
                 "(%s quantscope-faulty %s --threads 2 --device cpu); status=$?\n"
                 "find . -path ./m -prune -o -type f -printf 'left: ' -exec cksum {} \\; | sort\n"
                 "exit $status",
                 scratch_path(""), setting, command);
}

// Strikes at every early call, then more sparsely, until the command ends first. Either
// the fault makes no difference at all, or the command fails, names the cause, and leaves nothing.
static void sweep(const char *kind, const char *cause, int64_t every_until) {
    if (getenv("EVERY_FAULT"))
        every_until = INT64_MAX;
    for (int32_t i = 0; i < COUNT_OF(commands); i++) {
        const Outcome sound = run_with("", commands[i]);
        assert_status(sound, 0);
        int32_t failures = 0;
        for (int64_t call = 1;; call += call < every_until ? 1 : 7 + call / 2) {
            const char *fault = text("FAULT=%s:%ld", kind, (long)call);
            const Outcome struck = run_with(fault, commands[i]);
            if (!strstr(struck.err, "[fault]"))
                break;
            const bool unmoved = struck.status == 0 && strcmp(struck.out, sound.out) == 0;
            const bool told = strstr(struck.err, cause) || strstr(struck.out, cause);
            const bool failed = (struck.status == 1 || struck.status == 2) && told;
            if (!unmoved && (!failed || strstr(struck.out, "left: ./out")))
                fail_msg("%s %s: status %d\n%.400s%.400s", fault, commands[i], struck.status,
                         struck.out, struck.err);
            failures += failed;
        }
        assert_true(failures > 0);
    }
}

TEST(a_failed_allocation_is_named) {
    sweep("allocation", "out of memory", 1);
}

TEST(a_read_error_is_named) {
    sweep("read", "Input/output error", 20);
}

TEST(a_file_that_shrinks_is_named) {
    sweep("shrink", "shrunk", 20);
}

TEST(a_full_disk_fails_the_output) {
    for (int32_t i = 0; i < FIRST_WRITER; i++) {
        const Outcome outcome = run_with("exec >/dev/full;", commands[i]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, "cannot write to standard output: No space left");
    }
}

TEST(a_write_that_fails_leaves_no_file) {
    for (int32_t i = FIRST_WRITER; i < COUNT_OF(commands); i++) {
        const Outcome outcome = run_with("ulimit -f 1;", commands[i]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, "File too large");
        assert_null(strstr(outcome.out, "left: "));
    }
}

// Even where the parent ignores the signal, as Python does.
TEST(a_closed_pipe_ends_it_quietly) {
    for (int32_t i = 0; i < FIRST_WRITER; i++) {
        const Outcome outcome = run_with("trap '' PIPE; exec > >(:); wait $!;", commands[i]);
        assert_status(outcome, 141);
        assert_string_equal(outcome.err, "");
    }
}

TEST(shards_may_outnumber_descriptors) {
    constexpr int32_t SHARDS = 100;
    for (int32_t i = 1; i <= SHARDS; i++) {
        Builder file = {};
        builder_gaussian(&file, text("l%d.weight", i), "BF16", SHAPE(16, 32), 0.02F, (uint64_t)i);
        builder_write(&file, text("many/model-%05d-of-%05d.safetensors", i, SHARDS));
    }
    const Outcome outcome =
        shell("cd %s; ulimit -n 24\n"
              "quantscope transcode many --to mxfp4 -o many4 --threads 64 >&2 &&"
              "quantscope compare many4 many --threads 64 --json",
              scratch_path(""));
    assert_status(outcome, 0);
    assert_string_equal(text_at(outcome.json, "verdict"), "lossy");
    assert_int_equal(cJSON_GetArraySize(json_at(outcome.json, "weights")), SHARDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_named),
        cmocka_unit_test(a_read_error_is_named),
        cmocka_unit_test(a_file_that_shrinks_is_named),
        cmocka_unit_test(a_full_disk_fails_the_output),
        cmocka_unit_test(a_write_that_fails_leaves_no_file),
        cmocka_unit_test(a_closed_pipe_ends_it_quietly),
        cmocka_unit_test(shards_may_outnumber_descriptors),
    };
    return cmocka_run_group_tests(tests, write_model, nullptr);
}
