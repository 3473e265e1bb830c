// What a file may ask of us. Each is above any real model's need; docs/formats.md lists them.
#pragma once

#include <stdint.h>

enum {
    HEADER_LIMIT = 100000000, // bytes; the reference reader's own
    INDEX_LIMIT = 512 << 20,  // bytes
    CONFIG_LIMIT = 64 << 20,  // bytes
    NESTING_LIMIT = 64,
    JSON_VALUE_LIMIT = 2000000, // in one tree held in memory
    NAME_LIMIT = 4096,          // bytes in a tensor's name
    TENSOR_LIMIT = 4000000,
    SHARD_LIMIT = 100000,
};

#define TENSOR_VALUE_LIMIT ((int64_t)1 << 42)
