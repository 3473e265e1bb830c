// GGUF files, written field by field.
#include "tests/support/testing.h"

#include "model/container/json.h"
#include "tests/support/opened.h"
#include "tests/support/program.h"

enum { VALUE_U16 = 2, VALUE_U32 = 4, VALUE_I32 = 5, VALUE_STRING = 8, VALUE_ARRAY, VALUE_U64 };
constexpr int32_t TYPE_F32 = 0;
constexpr int32_t TYPE_Q8_0 = 8;
constexpr int32_t TYPE_NVFP4 = 40;
constexpr int32_t TYPE_FP8 = 43;
constexpr int32_t TYPE_OF_A_FORK = 140;

typedef struct {
    uint8_t bytes[8192];
    int64_t size;
} File;

static void put(File *file, uint64_t value, int32_t bytes) {
    memcpy(file->bytes + file->size, &value, (size_t)bytes);
    file->size += bytes;
}

static void put_text(File *file, const char *text) {
    put(file, strlen(text), 8);
    while (*text)
        put(file, (uint8_t)*text++, 1);
}

static File start(uint32_t version, uint64_t tensors, uint64_t keys) {
    File file = {"GGUF", 4};
    put(&file, version, 4);
    put(&file, tensors, 8);
    put(&file, keys, 8);
    return file;
}

static void put_key(File *file, const char *key, uint32_t type, uint64_t value, int32_t bytes) {
    put_text(file, key);
    put(file, type, 4);
    put(file, value, bytes);
}

static void put_shape_key(File *file, const char *key, Shape shape) {
    put_key(file, key, VALUE_ARRAY, VALUE_I32, 4);
    put(file, (uint64_t)shape.rank, 8);
    for (int32_t axis = 0; axis < shape.rank; axis++)
        put(file, (uint64_t)shape.dims[axis], 4);
}

static void put_tensor(File *file, const char *name, Shape shape, uint32_t type, uint64_t offset) {
    put_text(file, name);
    put(file, (uint64_t)shape.rank, 4);
    for (int32_t axis = shape.rank - 1; axis >= 0; axis--)
        put(file, (uint64_t)shape.dims[axis], 8);
    put(file, type, 4);
    put(file, offset, 8);
}

static uint8_t *put_data(File *file, int64_t alignment, int64_t bytes) {
    file->size = round_up(file->size, alignment) + bytes;
    return file->bytes + file->size - bytes;
}

static Checkpoint *open_file(const File *file, const char *name) {
    return open_checkpoint(write_bytes(name, file->bytes, file->size));
}

static void assert_damage(const File *file, const char *kind, const char *words) {
    Checkpoint *checkpoint = open_file(file, "damaged.gguf");
    assert_findings(checkpoint, kind);
    assert_contains(checkpoint->findings.items->message, words);
    checkpoint_close(checkpoint);
}

static File aligned_sample(void) {
    File file = start(2, 2, 1);
    put_key(&file, "general.alignment", VALUE_U32, 256, 4);
    put_tensor(&file, "a", SHAPE(3), TYPE_F32, 0);
    put_tensor(&file, "b", SHAPE(2, 32), TYPE_Q8_0, 256);
    memcpy(put_data(&file, 256, 256 + 68) + 256 + 34, "\x00\x40\xfd", 3); // 2 x -3
    return file;
}

TEST(data_follows_the_alignment_under_any_file_name) {
    const File file = aligned_sample();
    Checkpoint *checkpoint = open_file(&file, "sha256-0123");
    assert_findings(checkpoint, "");
    assert_weights(checkpoint, "a f32, b q8_0");
    float *values = decode_weight(weight_named(checkpoint, "b"));
    assert_near(values[32], -6, 0);
    checkpoint_close(checkpoint);
    free(values);
}

TEST(a_file_cut_anywhere_is_truncated) {
    for (File file = aligned_sample(); (file.size -= 7) >= 4;)
        assert_damage(&file, "truncated", "bytes short");
}

TEST(headers_that_cannot_be_read_say_why) {
    File file = start(1, 0, 0);
    assert_damage(&file, "bad-header", "version");
    file = start(3U << 24, 0, 0);
    assert_damage(&file, "bad-header", "big-endian");
    file = start(3, 0, 1);
    put_key(&file, "general.alignment", VALUE_U32, 48, 4);
    assert_damage(&file, "bad-header", "power of two");
    file = start(3, 1, 0);
    put_tensor(&file, "a", SHAPE(32, 33), TYPE_Q8_0, 0);
    assert_damage(&file, "bad-header", "whole number of blocks");
}

TEST(metadata_is_exact_and_long_arrays_are_cut) {
    File file = start(3, 0, 3);
    put_key(&file, "tokens", VALUE_ARRAY, VALUE_STRING, 4);
    put(&file, 300, 8);
    for (int32_t i = 0; i < 300; i++)
        put_text(&file, "ab");
    put_key(&file, "seed", VALUE_U64, UINT64_MAX, 8);
    put_key(&file, "shift", VALUE_I32, (uint64_t)-5, 4);
    Checkpoint *checkpoint = open_file(&file, "vocabulary.gguf");
    const cJSON *metadata = checkpoint->shards->metadata;
    assert_findings(checkpoint, "");
    assert_string_equal(text_at(metadata, "tokens/256"), "(300 in all)");
    assert_string_equal(text_at(metadata, "seed"), "18446744073709551615");
    assert_int_equal(json_integer(json_member(metadata, "shift"), 0), -5);
    checkpoint_close(checkpoint);
}

TEST(an_unknown_type_is_sized_by_the_offsets) {
    File file = start(3, 2, 0);
    put_tensor(&file, "a.weight", SHAPE(2, 128), TYPE_OF_A_FORK, 0);
    put_tensor(&file, "b", SHAPE(8), TYPE_F32, 96);
    put_data(&file, 32, 128);
    assert_damage(&file, "unsupported", "3 bits a value");
}

TEST(nvfp4_takes_a_scale_for_each_expert) {
    File file = start(3, 3, 0);
    put_tensor(&file, "up_exps.weight", SHAPE(2, 1, 64), TYPE_NVFP4, 0);
    put_tensor(&file, "up_exps.scale", SHAPE(2), TYPE_F32, 96);
    put_tensor(&file, "up_exps.input_scale", SHAPE(2), TYPE_F32, 128);
    uint8_t *data = put_data(&file, 32, 160);
    data[0] = data[36] = 0x40; // scales of 2
    data[4] = data[40] = 0x31; // 0.5 first, and 1.5 ninth
    memcpy(data + 96, (float[]){3, 5}, 8);
    Checkpoint *checkpoint = open_file(&file, "nvfp4.gguf");
    assert_weights(checkpoint, "up_exps.weight nvfp4");
    float *values = decode_weight(checkpoint->weights);
    assert_near(values[0], 3, 0);
    assert_near(values[64 + 8], 15, 0);
    checkpoint_close(checkpoint);
    free(values);
}

TEST(fp8_takes_its_scale) {
    File file = start(3, 2, 0);
    put_tensor(&file, "up.weight", SHAPE(2, 16), TYPE_FP8, 0);
    put_tensor(&file, "up.scale", SHAPE(1), TYPE_F32, 32);
    uint8_t *data = put_data(&file, 32, 64);
    data[31] = 0xc0; // -2
    memcpy(data + 32, (float[]){3}, 4);
    Checkpoint *checkpoint = open_file(&file, "fp8.gguf");
    assert_weights(checkpoint, "up.weight fp8");
    float *values = decode_weight(checkpoint->weights);
    assert_near(values[31], -6, 0);
    checkpoint_close(checkpoint);
    free(values);
}

TEST(diffusion_weights_get_their_shapes_back) {
    File file = start(3, 2, 2);
    put_shape_key(&file, "comfy.gguf.orig_shape.a.weight", SHAPE(4, 64));
    put_shape_key(&file, "comfy.gguf.orig_shape.b.weight", SHAPE(16, 4, 2, 2));
    put_tensor(&file, "a.weight", SHAPE(1, 256), TYPE_Q8_0, 0);
    put_tensor(&file, "b.weight", SHAPE(1, 256), TYPE_F32, 288);
    memcpy(put_data(&file, 32, 288 + 1024) + 288 + 1020, (float[]){7}, 4);
    Checkpoint *checkpoint = open_file(&file, "diffusion.gguf");
    assert_true(shape_equal(&checkpoint->weights[0].shape, &SHAPE(4, 64)));
    assert_true(shape_equal(&checkpoint->weights[1].shape, &SHAPE(16, 4, 2, 2)));
    float *values = decode_weight(&checkpoint->weights[1]);
    assert_near(values[255], 7, 0);
    checkpoint_close(checkpoint);
    free(values);
}

TEST(a_split_misses_its_siblings_by_name_or_by_count) {
    static const char *const names[] = {"a/m-00001-of-00002.gguf", "b/renamed.gguf"};
    for (int32_t i = 0; i < COUNT_OF(names); i++) {
        File file = start(3, 0, 1);
        put_key(&file, "split.count", VALUE_U16, 2, 2);
        Checkpoint *checkpoint = open_file(&file, names[i]);
        assert_findings(checkpoint, "missing-shard");
        assert_true(checkpoint->incomplete);
        checkpoint_close(checkpoint);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_follows_the_alignment_under_any_file_name),
        cmocka_unit_test(a_file_cut_anywhere_is_truncated),
        cmocka_unit_test(headers_that_cannot_be_read_say_why),
        cmocka_unit_test(metadata_is_exact_and_long_arrays_are_cut),
        cmocka_unit_test(an_unknown_type_is_sized_by_the_offsets),
        cmocka_unit_test(nvfp4_takes_a_scale_for_each_expert),
        cmocka_unit_test(fp8_takes_its_scale),
        cmocka_unit_test(diffusion_weights_get_their_shapes_back),
        cmocka_unit_test(a_split_misses_its_siblings_by_name_or_by_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
