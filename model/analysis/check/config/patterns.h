// A config's list of modules: names, globs and Python regular expressions. Loaders differ in how
// freely they match, so a match is sure only where the producer's own loader makes it.
#pragma once

#include <regex.h>

#include "model/support/memory.h"
#include "model/support/name_table.h"

constexpr int32_t MODULE_TEXT = 256;

typedef enum {
    REACH_EXACT,    // a name stands for that module alone
    REACH_CHILDREN, // and for all inside it
    REACH_ANYWHERE, // and a name without numbers, for any module that has it in its path
} Reach;

typedef struct {
    const char *text;
    regex_t *regex; // nullptr for a name or a glob
    int32_t value;
} Pattern;

typedef struct {
    const Pattern *pattern; // nullptr if none matches
    bool sure;
} Match;

typedef struct {
    int64_t *items;
    int64_t count, capacity;
} PatternList;

// Starts zeroed, but for `reach`. Lists and checkpoints can both be long, so entries with numbers
// are found by hashing, and the others are tried once for all names that differ only in numbers.
typedef struct {
    Reach reach;
    bool unsure; // an entry was not understood, or there were too many: no match can be ruled out
    Pattern *items;
    int64_t count, capacity;
    NameTable names, tails, prefixes;
    bool prefix_lengths[MODULE_TEXT];
    PatternList numbered, unnumbered;
    NameTable tried; // from a module with its digits zeroed, to the best of the unnumbered
    int64_t effort;
    Arena arena;
} Patterns;

// These borrow the text. Add every entry before the first match.
void patterns_add(Patterns *patterns, const char *text, int32_t value);
void patterns_add_regex(Patterns *patterns, const char *text, int32_t value);

// `module` is shorter than MODULE_TEXT. Without `loosely`, matches that are not sure may be missed.
Match patterns_match(Patterns *patterns, const char *module, bool loosely);
void patterns_free(Patterns *patterns);
