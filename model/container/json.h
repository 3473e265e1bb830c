// JSON from files that cannot be trusted, read with cJSON and without its surprises: keys match
// exactly, integers are exact or absent, \u0000 becomes U+2400, and size and depth are bounded.
#pragma once

#include <cJSON.h>

#include "model/shape.h"
#include "model/support/error.h"
#include "model/support/memory.h"

// Reads a large object one member at a time, so that no tree of it is ever held. It may rewrite
// the text, which must end in a NUL. After a failure every call does nothing.
typedef struct {
    char *text, *at, *end;
    bool first;          // no member of the innermost object has been read yet
    bool python;         // accept NaN and Infinity, as values that are no numbers
    const char *failure; // why reading stopped at `at`, or nullptr
    const char *lax;     // the first raw control character or invalid UTF-8 in a string, or nullptr
} JsonWalk;

JsonWalk json_walk(char *text, int64_t length);
bool json_enter(JsonWalk *walk);           // the opening brace
const char *json_next_key(JsonWalk *walk); // nullptr at the closing brace
const char *json_string(JsonWalk *walk);   // like a key, it lies in the text
cJSON *json_value(JsonWalk *walk);         // the caller deletes it
bool json_finish(JsonWalk *walk);          // whether all went well, and only blanks are left

// Why and where a walk failed.
void json_explain(const JsonWalk *walk, Error *error);

// Whether the next value starts with this character, such as a brace or a quote.
bool json_next_is(JsonWalk *walk, char first);

// Reads any value, and answers as json_shape would.
bool json_next_shape(JsonWalk *walk, Shape *shape);

// A whole document, as Python may have written it. nullptr, with the reason, if it is not JSON.
cJSON *json_parse(const char *text, int64_t length, Error *error);

// Each takes nullptr, or a value of another type, as absent. Of duplicate keys the last counts.
const cJSON *json_member(const cJSON *object, const char *key);
const char *json_text(const cJSON *value, const char *absent);
int64_t json_integer(const cJSON *value, int64_t absent);

// False unless the value is a list of at most RANK_LIMIT whole numbers.
bool json_shape(const cJSON *value, Shape *shape);
