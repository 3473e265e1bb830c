// NumPy's .npy files: any array of real numbers in, float32 out.
#pragma once

#include <stddef.h>

#include "model/shape.h"
#include "model/support/error.h"
#include "quant/element.h"

constexpr int32_t ARRAY_VALUE_LIMIT = 1 << 28; // of an array that is held in memory

typedef struct {
    Shape shape;
    float *values; // in C order; release with free
} Array;

typedef struct {
    Shape shape;
    Element element;
    int32_t item_bytes;
    bool big_endian, fortran_order;
    int64_t data_start;
} NpyHeader;

// From the first bytes of a file, of format version 1, 2 or 3.
bool npy_parse_header(const uint8_t *bytes, size_t size, NpyHeader *header, Error *error);

bool npy_read(const char *path, Array *array, Error *error);

// A new file, which appears complete or not at all and never replaces anything.
typedef struct NpyWriter NpyWriter;

NpyWriter *npy_create(const char *path, const Shape *shape, Error *error); // nullptr if it fails

// Writes values from a flat index on. Thread-safe.
bool npy_put(NpyWriter *writer, int64_t first, const float *values, int64_t count, Error *error);

// Each ends the writer.
bool npy_publish(NpyWriter *writer, Error *error);
void npy_discard(NpyWriter *writer);
