// Writes one JSON object as it goes, with each item of its lists on a line of its own.
// Each function takes the member's key, or NULL inside an array.
#pragma once

#include <stdio.h>

#include "model/shape.h"

enum { JSON_DEPTH_LIMIT = 8 };

typedef struct {
    char closer;
    bool filled, broken; // has a member; has its members on separate lines
} JsonLevel;

// Set `file` and zero the rest. Nothing is written until the first member.
typedef struct {
    FILE *file;
    int32_t depth;
    JsonLevel levels[JSON_DEPTH_LIMIT];
} Json;

void json_object(Json *json, const char *key);
void json_array(Json *json, const char *key);
void json_close(Json *json); // the innermost object or array

void json_null(Json *json, const char *key);
void json_bool(Json *json, const char *key, bool value);
void json_integer(Json *json, const char *key, int64_t value);
void json_unsigned(Json *json, const char *key, uint64_t value);
void json_number(Json *json, const char *key, double value);   // round-trips; null unless finite
void json_text(Json *json, const char *key, const char *text); // null for NULL; bad UTF-8 is U+FFFD
void json_text_if_any(Json *json, const char *key, const char *text); // no member for NULL
void json_shape(Json *json, const char *key, const Shape *shape);

bool json_started(const Json *json);

// Closes all that is open inside the document; json_finish then closes the document itself.
void json_unwind(Json *json);
void json_finish(Json *json);
