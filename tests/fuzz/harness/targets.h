// One fuzz target for each parser. Its name is also that of its folder in corpus/.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool passes; // whether to go on to statistics, a trial, the check or a product
} Input;

typedef struct {
    const char *name;
    // Returns how many weights or arrays of the input could be decoded.
    int64_t (*run)(Input input);
} FuzzTarget;

// nullptr if there is none.
const FuzzTarget *fuzz_target(const char *name);
