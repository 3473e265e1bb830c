// Writes safetensors files for tests.
//
//     Builder file = {};
//     builder_add(&file, "w.weight", "U8", SHAPE(2, 16), codes);
//     builder_add(&file, "w.scale", "F8_E8M0", SHAPE(2, 1), (uint8_t[]){127, 128});
//     Checkpoint *checkpoint = open_checkpoint(builder_write(&file, "w/model.safetensors"));
#pragma once

#include "model/checkpoint.h"

#define SHAPE(...) ((Shape){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define SCALAR ((Shape){})

// Starts zeroed. Tensors are stored in the order in which they are added.
typedef struct {
    cJSON *header;
    struct BuiltTensor *tensors;
    int64_t count, capacity, bytes;
} Builder;

// Copies the data, or starts from zeros if it is nullptr. Returns the copy, to change until
// written.
uint8_t *builder_add(Builder *builder, const char *name, const char *dtype, Shape shape,
                     const void *data);

// F32 or BF16 (rounded to nearest) from floats, and seeded Gaussian values in either.
void builder_floats(Builder *builder, const char *name, const char *dtype, Shape shape,
                    const float *values);
void builder_gaussian(Builder *builder, const char *name, const char *dtype, Shape shape,
                      float sigma, uint64_t seed);

// Seeded random bytes.
uint8_t *builder_random(Builder *builder, const char *name, const char *dtype, Shape shape,
                        uint64_t seed);

// Zeros of any size, which take no room on disk.
void builder_sparse(Builder *builder, const char *name, const char *dtype, Shape shape);

// Several of those: "m.weight U8 4x16, m.weight_scale F32", where a scalar has no extents.
void builder_list(Builder *builder, const char *list);

void builder_metadata(Builder *builder, const char *key, const char *value);

// These write to scratch_path(name), making its folders, and return that path.
// builder_write leaves the builder empty.
const char *builder_write(Builder *builder, const char *name);
const char *write_bytes(const char *name, const void *bytes, int64_t size);
const char *write_text(const char *name, const char *text);

// Fails the test if there is nothing to open.
Checkpoint *open_checkpoint(const char *path);
