// Writes one JSON object as it goes, with each item of its lists on a line of its own.
// Each function takes the member's key, or nullptr inside an array.
#pragma once

#include <stdio.h>

#include "model/finding.h"

constexpr int32_t EMITTER_DEPTH_LIMIT = 8;

typedef struct {
    char closer;
    bool filled, broken; // has a member; has its members on separate lines
} EmitterLevel;

// Set `file` and zero the rest. Nothing is written until the first member.
typedef struct {
    FILE *file;
    int32_t depth;
    EmitterLevel levels[EMITTER_DEPTH_LIMIT];
} Emitter;

void emit_object(Emitter *json, const char *key);
void emit_array(Emitter *json, const char *key);
void emit_close(Emitter *json); // the innermost object or array

void emit_null(Emitter *json, const char *key);
void emit_bool(Emitter *json, const char *key, bool value);
void emit_integer(Emitter *json, const char *key, int64_t value);
void emit_unsigned(Emitter *json, const char *key, uint64_t value);
void emit_number(Emitter *json, const char *key, double value); // round-trips; null unless finite
void emit_text(Emitter *json, const char *key,
               const char *text); // null for nullptr; bad UTF-8 is U+FFFD
void emit_text_if_any(Emitter *json, const char *key, const char *text); // no member for nullptr
void emit_shape(Emitter *json, const char *key, const Shape *shape);

// An item of a `findings` array.
void emit_finding(Emitter *json, const Finding *finding);

bool emit_started(const Emitter *json);

// Closes all that is open inside the document; emit_finish then closes the document itself.
void emit_unwind(Emitter *json);
void emit_finish(Emitter *json);
