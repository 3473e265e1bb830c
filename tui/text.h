// Words and numbers as the tables and the browser both show them. All text is UTF-8.
#pragma once

#include <stddef.h>

#include "model/shape.h"

// Short enough to return by value: printf("%s", text_bytes(size).text).
typedef struct {
    char text[192];
} Label;

Label text_bytes(int64_t bytes);                 // 12.8 GiB
Label text_count(int64_t count);                 // 20.9 B, 135 M, 4,096
Label text_integer(int64_t number);              // 1,234,567
Label text_number(double value, int32_t digits); // significant digits; "-" for NaN
Label text_shape(const Shape *shape);            // 32×5760×2880, or "scalar"
Label text_index(const Index *index);            // [17,65]

// Text as the terminal may safely be given it: control characters, direction overrides and invalid
// UTF-8 are escaped. Outside a UTF-8 locale our own symbols become ASCII and the rest is escaped.
// Truncates to fit, and returns the width in columns.
int32_t text_printable(const char *text, char *printable, size_t size);

// The length of the UTF-8 character at the start of `text`; 0, with its first byte, if invalid.
int32_t text_decode(const char *text, uint32_t *character);

// Whether a terminal would act on the character, or hide it, instead of drawing it.
bool text_is_control(uint32_t character);
