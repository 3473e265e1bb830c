// Floats as they are stored, surveyed by their bits at the speed of memory, without decoding.
#pragma once

#include "quant/element.h"

typedef struct {
    const uint8_t *bytes;
    int64_t count;
    Element element;
    int32_t width;          // in bytes: 1, 2, 4 or 8
    int64_t offset, stride; // of the first in its file, and from each to the next
} Fields;

// Magnitudes, over the fields that are not zero. Starts zeroed.
typedef struct {
    double largest;
    double log_sum, log_count; // of log2, from a sample that stands for log_count fields
} Magnitudes;

// Whether fields of this element and width can be surveyed.
bool fields_are_floats(Element element, int32_t bits);

static inline uint64_t fields_code(const Fields *fields, int64_t index) {
    const uint8_t *at = fields->bytes + index * fields->width;
    uint64_t code = 0;
    switch (fields->width) {
    case 1: return *at;
    case 2: memcpy(&code, at, 2); return code;
    case 4: memcpy(&code, at, 4); return code;
    default: memcpy(&code, at, 8); return code;
    }
}

static inline double fields_value(const Fields *fields, int64_t index) {
    return element_wide_value(fields->element, 8 * fields->width, fields_code(fields, index));
}

// The bits of a code that are not its sign. E8M0's lowest code counts as zero.
uint64_t fields_magnitude_mask(const Fields *fields);

// `largest` is not finite if some field is not. With `inverse`, of the fields' reciprocals.
Magnitudes fields_magnitudes(const Fields *fields, bool inverse);
bool fields_any_zero(const Fields *fields);
bool fields_any_negative(const Fields *fields);

void magnitudes_merge(Magnitudes *into, const Magnitudes *from);

// The geometric mean; 0 if the sample held only zeros.
double magnitudes_typical(const Magnitudes *magnitudes);
