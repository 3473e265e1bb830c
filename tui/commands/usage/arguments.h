// The command line, parsed. Its texts are borrowed from argv.
#pragma once

#include <stddef.h>

#include "model/shape.h"
#include "model/support/error.h"
#include "model/support/memory.h"
#include "quant/target.h"
#include "tui/commands/usage/grammar.h"

typedef struct {
    const char **items;
    int32_t count;
} Texts;

typedef struct {
    CommandId command;
    Texts operands;
    Texts options[OPTION_COUNT]; // the values that count; "" for a flag
    Arena arena;
} Arguments;

// Call arguments_free afterwards, even if it fails.
bool arguments_parse(Arguments *arguments, int32_t argc, char **argv, Error *error);
void arguments_free(Arguments *arguments);

static inline bool option_given(const Arguments *arguments, OptionId id) {
    return arguments->options[id].count > 0;
}

// nullptr if it was not given.
static inline const char *option_text(const Arguments *arguments, OptionId id) {
    return option_given(arguments, id) ? arguments->options[id].items[0] : nullptr;
}

// These leave the result as it is if the option was not given.
bool option_integer(const Arguments *arguments, OptionId id, int64_t least, int64_t most,
                    int64_t *integer, Error *error);
bool option_magnitude(const Arguments *arguments, OptionId id, double *magnitude, Error *error);
bool option_index(const Arguments *arguments, OptionId id, Index *index, Error *error);
bool option_ties(const Arguments *arguments, Ties *ties, Error *error);

// Whether all of the text is one decimal integer.
bool parse_integer(const char *text, int64_t *integer);
bool parse_target(const char *name, const Target **target, Error *error);
