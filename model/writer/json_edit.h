// Edits a JSON object as text. Parsing and printing it would turn 1.0 into 1, which strict
// loaders refuse, and would lose Python's Infinity.
#pragma once

// Removes a member from the document, or from its member `within` if that is not nullptr.
void json_remove(char *text, const char *within, const char *key);

// A copy of the document with one more member, whose value is JSON text. Free it.
char *json_append(const char *text, const char *key, const char *value);
