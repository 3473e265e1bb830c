// The one table of commands and options, which yields the parser, --help, the manual page and the
// shell completions.
#pragma once

#include <stdint.h>

#include "model/support/memory.h"

typedef enum {
    OPTION_STORED,
    OPTION_WEIGHT,
    OPTION_AT,
    OPTION_TO,
    OPTION_INPUT,
    OPTION_WEIGHTS,
    OPTION_ACTIVATIONS,
    OPTION_INPUT_SCALE,
    OPTION_AGAINST,
    OPTION_TIES,
    OPTION_REF,
    OPTION_RENAME,
    OPTION_EXACT,
    OPTION_MAX_REL_RMS,
    OPTION_OUTPUT_FILE,
    OPTION_OUTPUT_FOLDER,
    OPTION_LAYOUT,
    OPTION_SLICE,
    OPTION_QUICK,
    OPTION_STRICT,
    OPTION_TEST,
    OPTION_NO_MOUSE,
    OPTION_JSON, // every command takes this one and those that follow
    OPTION_MATCH,
    OPTION_EXPERT,
    OPTION_READ_AS,
    OPTION_DEVICE,
    OPTION_THREADS,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

#define OPTION_BIT(id) ((uint64_t)1 << (id))

typedef struct {
    const char *name;
    const char *value; // what stands for its value in a synopsis; nullptr for a flag
    const char *help;
    const char *choices; // for completion, between spaces
    char letter;
    bool takes_path, takes_target;
    bool repeats; // every value counts; otherwise the last does
    bool is_list; // of values between commas, which a repeat extends
} Option;

// What follows the command's name, and so what is opened before it runs.
typedef enum {
    OPERANDS_NONE,
    OPERANDS_ANY_PATHS, // none or more, which the command opens itself
    OPERANDS_FOLDER,    // optional, and not opened
    OPERANDS_PATHS,
    OPERANDS_PATH_WEIGHT,
    OPERANDS_PATH_REFERENCE,
} Operands;

typedef enum {
    COMMAND_BROWSE, // has no name
    COMMAND_DEMO,
    COMMAND_LS,
    COMMAND_BLOCK,
    COMMAND_STATS,
    COMMAND_DUMP,
    COMMAND_COMPARE,
    COMMAND_TRANSCODE,
    COMMAND_MATMUL,
    COMMAND_CHECK,
    COMMAND_DEVICES,
    COMMAND_COUNT,
} CommandId;

typedef struct {
    const char *name;
    Operands operands;
    uint64_t required, optional; // OPTION_BITs, beyond those of every command
    const char *summary, *description;
    const char *example;
} Command;

extern const Option grammar_options[OPTION_COUNT];
extern const Command grammar_commands[COMMAND_COUNT];

bool option_is_common(OptionId id);
bool command_takes(const Command *command, OptionId id);

// The first option of the same name: -o is two options, which the command tells apart.
OptionId option_namesake(OptionId id);

const char *option_synopsis(Arena *arena, OptionId id); // "-o FILE.npy"
const char *option_heading(Arena *arena, OptionId id);  // "-o, --output FILE.npy"
const char *option_choices(Arena *arena, OptionId id);  // between spaces; may be empty

// "quantscope dump PATH WEIGHT -o FILE.npy [--slice RANGES]"
const char *command_synopsis(Arena *arena, const Command *command);

// Paragraphs that --help and the manual page share.
extern const char grammar_about[], grammar_paths[], grammar_statuses[];
