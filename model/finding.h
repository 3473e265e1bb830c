// Something wrong, or worth knowing, about a checkpoint.
#pragma once

#include "model/shape.h"
#include "model/support/memory.h"

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

// A text is nullptr, and a number's `has_` flag false, where it does not apply.
typedef struct {
    const char *kind;
    Severity severity;
    const char *message; // what was seen, what it does to a model, and the likely cause
    const char *weight, *tensor, *file, *reading;
    bool has_expert, has_offset, has_index, has_fitted;
    int64_t expert;
    int64_t offset; // of the first bad byte, in `file`
    Index index;    // of the first affected value
    int64_t count;  // 0 where it does not apply
    double fitted;
} Finding;

// Starts zeroed, and owns copies of its findings' texts.
typedef struct {
    Finding *items;
    int64_t count, capacity;
    Arena texts;
} Findings;

// Adds a copy of the finding with the given message.
[[gnu::format(printf, 3, 4)]] void findings_add(Findings *findings, Finding finding,
                                                const char *format, ...);
int64_t findings_count(const Findings *findings, Severity severity);
void findings_free(Findings *findings);
const char *severity_name(Severity severity);
