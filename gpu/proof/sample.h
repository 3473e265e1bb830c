// Made-up slabs in every kind of scheme, for testing and timing kernels.
#pragma once

#include "quant/slab.h"

typedef enum {
    FLAVOUR_ORDINARY, // like a weight
    FLAVOUR_AWKWARD,  // with rows of zeros, of ties, of a large mean and of extreme exponents
    FLAVOUR_DAMAGED,  // and with infinities and NaNs
} Flavour;

typedef struct {
    char name[24];
    Scheme scheme;
    int64_t cols; // of the weight
} SampleFormat;

int32_t sample_format_count(void);

// For a weight of at least this shape.
SampleFormat sample_format(int32_t index, int64_t rows, int64_t cols);
int32_t sample_format_index(const char *name); // -1 if there is none

// Fills a planned slab's bytes, the same for the same arguments.
void sample_fill(const Slab *slab, Flavour flavour, uint8_t *bytes);
