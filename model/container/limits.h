// What a file may ask of us. Each is above any real model's need; docs/limits.md lists them.
#pragma once

#include "model/shape.h"

constexpr int32_t HEADER_LIMIT = 100000000;      // bytes; the reference reader's own
constexpr int32_t ALL_HEADERS_LIMIT = 512 << 20; // bytes, in all the files of a checkpoint
constexpr int32_t INDEX_LIMIT = 512 << 20;       // bytes
constexpr int32_t CONFIG_LIMIT = 64 << 20;       // bytes
constexpr int32_t SLAB_LIMIT = 256 << 20;        // bytes
constexpr int32_t NESTING_LIMIT = 64;
constexpr int32_t JSON_VALUE_LIMIT = 2000000; // in one tree held in memory
constexpr int32_t NAME_LIMIT = 4096;          // bytes in a tensor's name
constexpr int32_t TENSOR_LIMIT = 4000000; // in a checkpoint; each value of metadata counts as one
constexpr int32_t SHARD_LIMIT = 100000;
constexpr int32_t EXPERT_LIMIT = 1 << 16; // matrices in a stack
constexpr int32_t MATRIX_LIMIT = 4000000; // in a checkpoint; passes keep something for each
// Inputs; any slab under a map needs the scales of all its groups.
constexpr int32_t GROUP_MAP_LIMIT = 1 << 20;
constexpr int32_t GGUF_ARRAY_KEPT = 256; // entries; the rest of an array is skipped

#define TENSOR_VALUE_LIMIT ((int64_t)1 << 42)

// The values in a shape that cannot be trusted yet. An extent of 0 counts as 1, so that it cannot
// hide huge neighbours; a negative one makes it infinite.
static inline double shape_size(const Shape *shape) {
    double size = 1;
    for (int32_t axis = 0; axis < shape->rank; axis++)
        size *= shape->dims[axis] < 0 ? __builtin_inf()
                                      : (double)(shape->dims[axis] + !shape->dims[axis]);
    return size;
}
