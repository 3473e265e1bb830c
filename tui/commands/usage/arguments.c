#include "tui/commands/usage/arguments.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>

// What getopt_long returns.
constexpr int32_t OPERAND = 1;
constexpr int32_t FIRST_LONG_OPTION = 256;

typedef struct {
    struct option words[OPTION_COUNT + 1];
    char letters[2 * OPTION_COUNT + 3];
} Spellings;

static int code_of(OptionId id) {
    return grammar_options[id].letter ? grammar_options[id].letter : FIRST_LONG_OPTION + (int)id;
}

static void list_spellings(Spellings *spellings) {
    struct option *word = spellings->words;
    char *letter = stpcpy(spellings->letters, "-:"); // operands in order, and no messages
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &grammar_options[id];
        if (option_namesake(id) != id)
            continue;
        *word++ = (struct option){.name = option->name,
                                  .has_arg = option->value ? required_argument : no_argument,
                                  .val = code_of(id)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static void add_value(Arguments *arguments, int code, const char *value) {
    OptionId id = 0;
    while (code_of(id) != code)
        id++;
    Texts *values = &arguments->options[id];
    if (grammar_options[id].is_list && values->count)
        value = arena_printf(&arguments->arena, "%s,%s", values->items[0], value);
    if (!grammar_options[id].repeats)
        values->count = 0;
    values->items[values->count++] = value;
}

static void add_operand(Arguments *arguments, const char *word) {
    if (arguments->command == COMMAND_BROWSE && arguments->operands.count == 0) {
        for (CommandId id = COMMAND_BROWSE + 1; id < COMMAND_COUNT; id++) {
            if (strcmp(word, grammar_commands[id].name) == 0) {
                arguments->command = id;
                return;
            }
        }
    }
    arguments->operands.items[arguments->operands.count++] = word;
}

static bool read_words(Arguments *arguments, int32_t argc, char **argv, Error *error) {
    Spellings spellings = {};
    list_spellings(&spellings);
    optind = 0;
    for (int32_t next = 1;; next = optind) {
        const int code = getopt_long(argc, argv, spellings.letters, spellings.words, nullptr);
        if (code == -1)
            break;
        if (code == ':')
            return error_set(error, "%s needs a value", argv[next]);
        if (code == '?')
            return error_set(error, "%s is not an option; see quantscope --help", argv[next]);
        if (code == OPERAND)
            add_operand(arguments, optarg);
        else
            add_value(arguments, code, optarg ? optarg : "");
    }
    while (optind < argc) // after "--", even a command's name is a path
        arguments->operands.items[arguments->operands.count++] = argv[optind++];
    return true;
}

static bool operands_fit(Operands operands, int32_t count) {
    switch (operands) {
    case OPERANDS_NONE: return count == 0;
    case OPERANDS_ANY_PATHS: return true;
    case OPERANDS_FOLDER: return count <= 1;
    case OPERANDS_PATHS: return count >= 1;
    default: return count == 2;
    }
}

static bool fits_command(Arguments *arguments, Error *error) {
    const Command *command = &grammar_commands[arguments->command];
    const char *name = *command->name ? command->name : "the browser";
    const char *usage = command_synopsis(&arguments->arena, command);
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const OptionId first = option_namesake(id);
        if (first != id && command_takes(command, id)) {
            arguments->options[id] = arguments->options[first];
            arguments->options[first].count = 0;
        }
    }
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_given(arguments, id) && !command_takes(command, id))
            return error_set(error, "%s takes no --%s; usage: %s", name, grammar_options[id].name,
                             usage);
    if (!operands_fit(command->operands, arguments->operands.count))
        return error_set(error, "wrong number of arguments for %s; usage: %s", name, usage);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->required & OPTION_BIT(id) && !option_given(arguments, id))
            return error_set(error, "%s needs %s; usage: %s", name,
                             option_synopsis(&arguments->arena, id), usage);
    return true;
}

bool arguments_parse(Arguments *arguments, int32_t argc, char **argv, Error *error) {
    *arguments = (Arguments){.command = COMMAND_BROWSE};
    arguments->operands.items = ARENA_NEW(&arguments->arena, const char *, argc);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        arguments->options[id].items =
            ARENA_NEW(&arguments->arena, const char *, grammar_options[id].repeats ? argc : 1);
    if (!read_words(arguments, argc, argv, error))
        return false;
    return option_given(arguments, OPTION_HELP) || option_given(arguments, OPTION_VERSION) ||
           fits_command(arguments, error);
}

void arguments_free(Arguments *arguments) {
    arena_free(&arguments->arena);
}

bool parse_integer(const char *text, int64_t *integer) {
    char *end = nullptr;
    errno = 0;
    *integer = strtoll(text, &end, 10);
    return errno == 0 && end != text && end[strspn(end, " ")] == '\0';
}

bool option_integer(const Arguments *arguments, OptionId id, int64_t least, int64_t most,
                    int64_t *integer, Error *error) {
    const char *text = option_text(arguments, id);
    if (!text || (parse_integer(text, integer) && *integer >= least && *integer <= most))
        return true;
    return error_set(error, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                     grammar_options[id].name, least, most, text);
}

bool option_magnitude(const Arguments *arguments, OptionId id, double *magnitude, Error *error) {
    const char *text = option_text(arguments, id);
    if (!text)
        return true;
    char *end = nullptr;
    *magnitude = strtod(text, &end);
    if (end != text && !*end && isfinite(*magnitude) && *magnitude >= 0)
        return true;
    return error_set(error, "--%s takes a finite number that is not negative, not '%s'",
                     grammar_options[id].name, text);
}

// Brackets are allowed, as people paste an index from a table.
bool option_index(const Arguments *arguments, OptionId id, Index *index, Error *error) {
    const char *text = option_text(arguments, id);
    if (!text)
        return true;
    const size_t length = strlen(text);
    const int32_t brackets = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    char *copy = memory_printf("%.*s", (int32_t)length - 2 * brackets, text + brackets);
    bool valid = true;
    index->rank = 0;
    for (char *rest = *copy ? copy : nullptr; rest && valid;)
        valid = index->rank < RANK_LIMIT &&
                parse_integer(strsep(&rest, ","), &index->dims[index->rank++]);
    free(copy);
    return valid || error_set(error, "--%s takes an index such as 17,65, not '%s'",
                              grammar_options[id].name, text);
}

bool option_ties(const Arguments *arguments, Ties *ties, Error *error) {
    const char *text = option_text(arguments, OPTION_TIES);
    if (!text)
        return true;
    *ties = strcmp(text, "zero") == 0 ? TIES_ZERO : TIES_EVEN;
    return *ties == TIES_ZERO || strcmp(text, "even") == 0 ||
           error_set(error, "--ties takes even or zero, not '%s'", text);
}

bool parse_target(const char *name, const Target **target, Error *error) {
    *target = target_named(name);
    if (*target)
        return true;
    Arena arena = {};
    error_set(error, "'%s' is no target; the targets are %s", name,
              option_choices(&arena, OPTION_WEIGHTS));
    arena_free(&arena);
    return false;
}
