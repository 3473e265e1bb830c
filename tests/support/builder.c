#include "tests/support/builder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/testing.h"

typedef struct BuiltTensor {
    int64_t offset, bytes;
    uint8_t *data; // nullptr for a hole
} BuiltTensor;

// Every dtype but BOOL has its width as the first number in its name.
static int64_t dtype_bits(const char *dtype) {
    const int64_t bits = strtoll(dtype + strcspn(dtype, "0123456789"), nullptr, 10);
    return bits ? bits : 8;
}

static cJSON *header_of(Builder *builder) {
    if (!builder->header)
        builder->header = cJSON_CreateObject();
    return builder->header;
}

static void add_numbers(cJSON *entry, const char *key, const int64_t *numbers, int32_t count) {
    cJSON *list = cJSON_AddArrayToObject(entry, key);
    for (int32_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)numbers[i]));
}

void builder_sparse(Builder *builder, const char *name, const char *dtype, Shape shape) {
    const int64_t bytes = shape_count(&shape) * dtype_bits(dtype) / 8;
    cJSON *entry = cJSON_AddObjectToObject(header_of(builder), name);
    cJSON_AddStringToObject(entry, "dtype", dtype);
    add_numbers(entry, "shape", shape.dims, shape.rank);
    add_numbers(entry, "data_offsets", (int64_t[]){builder->bytes, builder->bytes + bytes}, 2);
    RESERVE(builder->tensors, builder->count, builder->capacity);
    builder->tensors[builder->count++] = (BuiltTensor){builder->bytes, bytes, nullptr};
    builder->bytes += bytes;
}

void builder_list(Builder *builder, const char *list) {
    char *copy = memory_printf("%s", list);
    for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
        item += *item == ' ';
        const char *name = strsep(&item, " ");
        const char *dtype = strsep(&item, " ");
        Shape shape = {};
        assert_non_null(dtype);
        while (item)
            shape.dims[shape.rank++] = strtoll(strsep(&item, "x"), nullptr, 10);
        builder_sparse(builder, name, dtype, shape);
    }
    free(copy);
}

uint8_t *builder_add(Builder *builder, const char *name, const char *dtype, Shape shape,
                     const void *data) {
    builder_sparse(builder, name, dtype, shape);
    BuiltTensor *tensor = &builder->tensors[builder->count - 1];
    tensor->data = NEW(uint8_t, tensor->bytes);
    return data ? memcpy(tensor->data, data, (size_t)tensor->bytes) : tensor->data;
}

void builder_floats(Builder *builder, const char *name, const char *dtype, Shape shape,
                    const float *values) {
    if (strcmp(dtype, "F32") == 0) {
        builder_add(builder, name, dtype, shape, values);
        return;
    }
    assert_string_equal(dtype, "BF16");
    uint8_t *data = builder_add(builder, name, dtype, shape, nullptr);
    for (int64_t i = 0, count = shape_count(&shape); i < count; i++) {
        const uint32_t bits = float_bits(values[i]);
        const uint16_t code = (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
        memcpy(data + 2 * i, &code, sizeof code);
    }
}

void builder_gaussian(Builder *builder, const char *name, const char *dtype, Shape shape,
                      float sigma, uint64_t seed) {
    Random random = {seed};
    const int64_t count = shape_count(&shape);
    float *values = NEW(float, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = sigma * random_gaussian(&random);
    builder_floats(builder, name, dtype, shape, values);
    free(values);
}

uint8_t *builder_random(Builder *builder, const char *name, const char *dtype, Shape shape,
                        uint64_t seed) {
    Random random = {seed};
    uint8_t *data = builder_add(builder, name, dtype, shape, nullptr);
    for (int64_t i = 0; i < builder->tensors[builder->count - 1].bytes; i++)
        data[i] = (uint8_t)random_bits(&random);
    return data;
}

void builder_metadata(Builder *builder, const char *key, const char *value) {
    cJSON *metadata = cJSON_GetObjectItemCaseSensitive(header_of(builder), "__metadata__");
    if (!metadata)
        metadata = cJSON_AddObjectToObject(builder->header, "__metadata__");
    cJSON_AddStringToObject(metadata, key, value);
}

static int create(const char *path) {
    char *folder = memory_printf("%s", path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, 0777);
    }
    free(folder);
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    assert_true(file >= 0);
    return file;
}

static void put(int file, int64_t offset, const void *bytes, int64_t size) {
    assert_int_equal(pwrite(file, bytes, (size_t)size, offset), size);
}

const char *builder_write(Builder *builder, const char *name) {
    const char *path = scratch_path(name);
    const int file = create(path);
    char *text = cJSON_PrintUnformatted(header_of(builder));
    const int64_t length = (int64_t)strlen(text);
    const int64_t padded = round_up(length, 8);
    put(file, 0, &padded, 8);
    put(file, 8, text, length);
    put(file, 8 + length, "        ", padded - length);
    for (const BuiltTensor *at = builder->tensors; at < builder->tensors + builder->count; at++) {
        if (at->data)
            put(file, 8 + padded + at->offset, at->data, at->bytes);
        free(at->data);
    }
    assert_int_equal(ftruncate(file, 8 + padded + builder->bytes), 0);
    close(file);
    cJSON_free(text);
    cJSON_Delete(builder->header);
    free(builder->tensors);
    *builder = (Builder){};
    return path;
}

const char *write_bytes(const char *name, const void *bytes, int64_t size) {
    const char *path = scratch_path(name);
    const int file = create(path);
    put(file, 0, bytes, size);
    close(file);
    return path;
}

const char *write_text(const char *name, const char *text) {
    return write_bytes(name, text, (int64_t)strlen(text));
}

Checkpoint *open_checkpoint(const char *path) {
    Error error;
    Checkpoint *checkpoint = checkpoint_open(&path, 1, 2, &error);
    if (!checkpoint)
        fail_msg("%s", error.message);
    return checkpoint;
}
