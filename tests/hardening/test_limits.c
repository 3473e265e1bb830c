// Past a limit comes a clear refusal, and within one a sparse file costs no more than it holds.
#include <unistd.h>

#include "model/container/limits.h"
#include "tests/support/models.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

// The sanitizers reserve terabytes of addresses, so under them it is resident memory that is
// capped.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CAPS "ulimit -t 60; export ASAN_OPTIONS=hard_rss_limit_mb=2000"
#else
#define CAPS "ulimit -t 10 -v 1000000"
#endif

static Outcome capped(const char *command) {
    return shell(CAPS "\ncd %s; quantscope %s --threads 2 --device cpu 2>&1 | tail -c 4000",
                 scratch_path(""), command);
}

static void expect(const char *command, int32_t status, const char *words) {
    const Outcome outcome = capped(command);
    assert_status(outcome, status);
    assert_contains(outcome.out, words);
}

static Arena arena;

static const char *repeated(const char *piece, int64_t count) {
    char *all = ARENA_NEW(&arena, char, (int64_t)strlen(piece) * count + 1);
    for (char *end = all; count > 0; count--)
        end = stpcpy(end, piece);
    return all;
}

// The file goes on as a hole up to `size`.
static void write_sparse(const char *name, const void *start, int64_t length, int64_t size) {
    assert_int_equal(truncate(write_bytes(name, start, length), max_i64(size, length)), 0);
}

static void write_header(const char *name, const char *json, uint64_t claimed, int64_t size) {
    char *bytes = memory_printf("12345678%s", json);
    memcpy(bytes, &claimed, sizeof claimed);
    write_sparse(name, bytes, 8 + (int64_t)strlen(json), size);
    free(bytes);
}

static void expect_of_header(const char *json, const char *words) {
    write_header("h.safetensors", json, strlen(json), 0);
    expect("ls h.safetensors", 1, words);
}

static const char *entry(const char *name, const char *shape) {
    return arena_printf(&arena, "{\"%s\":{\"dtype\":\"U8\",\"shape\":[%s],\"data_offsets\":[0,0]}}",
                        name, shape);
}

TEST(safetensors_headers) {
    write_header("h.safetensors", "{", HEADER_LIMIT + 1, (int64_t)1 << 40);
    expect("ls h.safetensors", 1, "over the limit of 100000000");
    expect_of_header(arena_printf(&arena, "{\"a\":%s", repeated("[", 1000000)),
                     "limit of 64 levels");
    expect_of_header(arena_printf(&arena, "{\"a\":[%s0]}", repeated("0,", JSON_VALUE_LIMIT)),
                     "2,000,000 values");
    expect_of_header(entry(repeated("n", NAME_LIMIT + 1), "0"), "limit of 4096 bytes");
    expect_of_header(entry("a", "0,1,1,1,1,1,1,1,1"), "limit of 8 axes");
    expect_of_header(entry("a", "4294967296,4294967296"), "limit of 2^42 values");
    expect_of_header(entry("a", "0,4398046511105"), "limit of 2^42 values");
}

static void expect_of_gguf(const uint64_t *words, int64_t count, const char *refusal) {
    write_sparse("h.gguf", words, 8 * count, (int64_t)1 << 40);
    expect("ls h.gguf", 1, refusal);
}

// A name of four zero bytes and the 32-bit number after it fill one word.
TEST(gguf_headers) {
    const uint64_t magic = 0x346554747;
    expect_of_gguf((uint64_t[]){magic, 1ULL << 60, 0}, 3, "limit of 4,000,000 tensors");
    expect_of_gguf((uint64_t[]){magic, 0, 1ULL << 60}, 3, "2,000,000 keys");
    expect_of_gguf((uint64_t[]){magic, 1, 0, 1ULL << 39}, 4, "too long");
    expect_of_gguf((uint64_t[]){magic, 1, 0, 4, 9ULL << 32}, 5, "limit of 8 axes");
    expect_of_gguf((uint64_t[]){magic, 0, 1, 4, 8ULL << 32, 1ULL << 39}, 6, "too long");
    expect_of_gguf((uint64_t[]){magic, 1, 0, 4, 1ULL << 32, 1ULL << 43}, 6, "limit of 2^42");
}

static void write_small(const char *name) {
    Builder file = {};
    builder_gaussian(&file, "a.weight", "F32", SHAPE(2, 16), 1, 1);
    builder_write(&file, name);
}

TEST(side_files) {
    write_small("side/model.safetensors");
    write_sparse("side/config.json", "{   \"padding\": 1", 16, (int64_t)1 << 40);
    expect("ls side", 1, "limit of 64 MiB");
    write_text("side/config.json", repeated("{\"a\":", 100000));
    expect("ls side", 1, "limit of 64 levels");
    write_sparse("side/model.safetensors.index.json", "{\"weight_map\": {", 16, (int64_t)1 << 40);
    expect("ls side", 1, "limit of 512 MiB");
}

TEST(npy_shapes) {
    write_small("a.safetensors");
    const char *const cases[][2] = {{"99999999999, 16", "limit of 268435456 values"},
                                    {"1, 1, 1, 1, 1, 1, 1, 1, 16", "more than 8 axes"}};
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        const char *start = text("\x93NUMPY\1\1\1\1{'descr': '<f4', 'fortran_order': False, "
                                 "'shape': (%s)}",
                                 cases[i][0]);
        write_sparse("x.npy", start, (int64_t)strlen(start), (int64_t)1 << 40);
        expect("matmul a.safetensors a.weight --input x.npy", 2, cases[i][1]);
    }
}

TEST(one_file_under_many_names) {
    write_header("linked/data", "{", HEADER_LIMIT, 8 + HEADER_LIMIT);
    shell("cd %s; for i in {1..200}; do ln -s data $i.safetensors; done", scratch_path("linked"));
    expect("ls linked", 2, "limit of 512 MiB or 4,000,000 entries");
    const char *json = arena_printf(&arena, "{\"__metadata__\":[%s0]}", repeated("0,", 1000000));
    write_header("linked/data", json, strlen(json), 0);
    expect("ls linked", 2, "limit of 512 MiB or 4,000,000 entries");
}

TEST(shard_numbers) {
    write_small("numbered/m-00001-of-99999999999.safetensors");
    expect("ls numbered", 0, "a.weight");
    for (int32_t i = 0; i < 100; i++)
        write_small(text("numbered/%c%c-00001-of-99999.safetensors", 'a' + i / 10, 'a' + i % 10));
    expect("ls numbered", 2, "limit of 100,000 files");
}

TEST(huge_tensors_in_a_sparse_file) {
    const int64_t huge = (int64_t)1 << 36;
    Builder file = {};
    builder_sparse(&file, "tall.weight", "BF16", SHAPE(huge, 1));
    builder_sparse(&file, "wide.weight", "U8", SHAPE(1, huge));
    builder_sparse(&file, "wide.scale", "F8_E8M0", SHAPE(1, huge / 16));
    builder_sparse(&file, "experts.up", "BF16", SHAPE(huge, 1, 1));
    builder_sparse(&file, "experts.down.weight", "F8_E4M3", SHAPE(huge, 1, 1));
    builder_sparse(&file, "experts.down.weight_scale", "F32", SCALAR);
    builder_sparse(&file, "mapped.qweight", "I32", SHAPE(huge / 64, 8));
    builder_sparse(&file, "mapped.qzeros", "I32", SHAPE(huge / 128, 1));
    builder_sparse(&file, "mapped.scales", "F16", SHAPE(huge / 128, 8));
    builder_sparse(&file, "mapped.g_idx", "I32", SHAPE(huge / 8));
    builder_sparse(&file, "odd", "F6_E2M3", SHAPE(4, INT32_MAX));
    builder_write(&file, "huge");
    expect("dump huge odd --slice :,-2: -o odd.npy", 0, "4×2");
    expect("transcode huge --match odd --to fp8:block", 1, "limit of 256 MiB");
    expect("block huge mapped.weight --at 0,0", 1, "limit of 1,048,576 inputs");
    expect("ls huge", 0, "limit of 65,536 matrices");
    expect("block huge tall.weight --at 68719476735,0", 0, "[68719476735,0]");
    expect("block huge wide.weight --at 0,137438953471", 0, "[0,137438953471]");
    expect("dump huge wide.weight --slice :,-4: -o tail.npy", 0, "1×4");
    expect("matmul huge wide.weight --input ones", 2, "at most 268435456 values");
    expect("check huge --ref huge --quick --match 'experts.*'", 0, "limit of 65,536 matrices");
}

TEST(matrices_in_all) {
    Builder file = {};
    for (int32_t i = 0; i < 1000; i++)
        builder_sparse(&file, text("experts.w%d", i), "BF16", SHAPE(EXPERT_LIMIT, 1, 1));
    builder_write(&file, "stacks");
    expect("compare stacks stacks", 2, "65536000 matrices, over the limit of 4,000,000");
}

TEST(costly_expressions_in_a_config) {
    const char *const expressions[] = {
        text("((((%s){9}){9}){9}){9}", repeated("(.*)*", 100)), repeated("(\\\\b|a*)", 60),
        repeated("([)]|^|a*)", 60), text("(%s)*", repeated("(|)", 60)),
        text("%s%s", repeated("(^|$)", 2), repeated("(||||||||)", 14))};
    Builder file = {};
    builder_random(&file, "q_proj.weight", "F8_E4M3", SHAPE(2, 2), 1);
    builder_floats(&file, "q_proj.weight_scale", "F32", SCALAR, (float[]){1e-3F});
    builder_write(&file, "regex/model.safetensors");
    for (int32_t i = 0; i < COUNT_OF(expressions); i++) {
        write_text("regex/config.json",
                   text("{\"quantization_config\": {\"quant_method\": \"compressed-tensors\", "
                        "\"config_groups\": {\"g\": {\"targets\": [\"Linear\"]}}, "
                        "\"ignore\": [\"re:%sx\"]}}",
                        expressions[i]));
        expect("check regex --quick", 0, "Tested");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(safetensors_headers),
        cmocka_unit_test(gguf_headers),
        cmocka_unit_test(side_files),
        cmocka_unit_test(npy_shapes),
        cmocka_unit_test(one_file_under_many_names),
        cmocka_unit_test(shard_numbers),
        cmocka_unit_test(huge_tensors_in_a_sparse_file),
        cmocka_unit_test(matrices_in_all),
        cmocka_unit_test(costly_expressions_in_a_config),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
