// Builds a line of text in a buffer of the caller's, cutting it short if it must.
#pragma once

#include "quant/trace.h"

typedef struct {
    char *text;
    size_t size, length;
} Phrase;

Phrase phrase_in(char *text, size_t size);
[[gnu::format(printf, 2, 3)]] void phrase_add(Phrase *phrase, const char *format, ...);

// To six digits, with a true minus sign.
void phrase_add_number(Phrase *phrase, double value);

// "scale 62 (0·1100·010) 40": the code in hex, a small float's bits, and the value.
void phrase_add_field(Phrase *phrase, const char *name, const FieldTrace *field);
