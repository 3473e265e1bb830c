// Small questions about names and paths.
#pragma once

#include <string.h>

#include "model/support/span.h"

static inline bool same_text(const char *a, const char *b) {
    return *a == *b && strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

// What follows the last separator, or all of the text.
static inline const char *after_last(const char *text, char separator) {
    const char *last = strrchr(text, separator);
    return last ? last + 1 : text;
}

static inline bool is_any(const char *text, const char *const *words) {
    while (*words && !same_text(text, *words))
        words++;
    return *words != nullptr;
}

static inline bool contains_any(const char *text, const char *const *words) {
    while (*words && !strstr(text, *words))
        words++;
    return *words != nullptr;
}
