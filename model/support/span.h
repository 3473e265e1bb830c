// A stretch of a name, such as one of the segments between its dots.
#pragma once

#include <stdint.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t length;
} Span;

static inline Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

// From `text` up to the next separator or the end.
static inline Span span_until(const char *text, char separator) {
    return (Span){text, (size_t)(strchrnul(text, separator) - text)};
}

static inline const char *span_end(Span span) {
    return span.text + span.length;
}

static inline bool span_is(Span span, const char *word) {
    return (span.length == 0 || *word == *span.text) &&
           strncmp(word, span.text, span.length) == 0 && word[span.length] == '\0';
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

// `words` ends with nullptr.
static inline bool span_among(Span span, const char *const *words) {
    for (; *words; words++)
        if (span_is(span, *words))
            return true;
    return false;
}

static inline bool span_contains(Span span, const char *word) {
    return memmem(span.text, span.length, word, strlen(word)) != nullptr;
}

static inline bool span_ends_with(Span span, const char *word) {
    const size_t length = strlen(word);
    return span.length >= length && memcmp(span_end(span) - length, word, length) == 0;
}

// Without the suffix, if it has it.
static inline Span span_less(Span span, const char *suffix) {
    return (Span){span.text, span.length - (span_ends_with(span, suffix) ? strlen(suffix) : 0)};
}

// What follows the last separator, or all of it.
static inline Span span_last(Span span, char separator) {
    const char *found = memrchr(span.text, separator, span.length);
    return found ? (Span){found + 1, (size_t)(span_end(span) - found - 1)} : span;
}

// What precedes the last separator, or nothing.
static inline Span span_parent(Span span, char separator) {
    const char *found = memrchr(span.text, separator, span.length);
    return (Span){span.text, found ? (size_t)(found - span.text) : 0};
}

// The value of up to nine digits, else -1.
static inline int32_t span_number(Span span) {
    int32_t number = 0;
    if (span.length == 0 || span.length > 9)
        return -1;
    for (size_t i = 0; i < span.length; i++) {
        if (span.text[i] < '0' || span.text[i] > '9')
            return -1;
        number = 10 * number + (span.text[i] - '0');
    }
    return number;
}
