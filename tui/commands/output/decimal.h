// Numbers as decimal text that reads back to the same bits. Several times faster than printf,
// which would otherwise take most of the time of listing a million weights.
#pragma once

#include <stdint.h>

constexpr int32_t DECIMAL_SIZE = 32;

// Both return the length, and write no terminator. The double must be finite.
int32_t decimal_unsigned(uint64_t value, char text[DECIMAL_SIZE]);
int32_t decimal_double(double value, char text[DECIMAL_SIZE]);
