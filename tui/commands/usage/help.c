#include "tui/commands/usage/help.h"

#include "gpu/device.h"
#include "quant/target.h"
#include "tui/commands/output/console.h"

constexpr int32_t INDENT = 2;
constexpr int32_t HELP_COLUMN = 26;

static void print_section(const char *title) {
    print_newline();
    print_line(STYLE_STRONG, "%s", title);
}

static void print_entry(const char *term, const char *help) {
    print_pad(INDENT);
    print_text(STYLE_ACCENT, term);
    if (INDENT + strlen(term) + 2 > HELP_COLUMN)
        print_newline();
    print_pad(HELP_COLUMN);
    print_wrapped(STYLE_PLAIN, HELP_COLUMN, "%s", help);
}

static void print_paragraph(const char *text) {
    print_newline();
    print_wrapped(STYLE_PLAIN, 0, "%s", text);
}

static void print_options(Arena *arena, const Command *command, bool common) {
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id) && option_is_common(id) == common)
            print_entry(option_heading(arena, id), grammar_options[id].help);
}

static void print_targets(const Command *command) {
    bool wanted = false;
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        wanted |= command_takes(command, id) && grammar_options[id].takes_target;
    if (wanted)
        print_section("Targets");
    for (int32_t i = 0; wanted && i < target_count(); i++)
        print_entry(target_at(i)->name, target_at(i)->summary);
}

static void print_commands(void) {
    print_pad(sizeof "Usage:");
    print_line(STYLE_PLAIN, "quantscope COMMAND [--help]");
    print_paragraph(grammar_about);
    print_section("Commands");
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        const Command *command = &grammar_commands[id];
        print_entry(*command->name ? command->name : "(none)", command->summary);
    }
}

void print_help(CommandId id) {
    const Command *command = &grammar_commands[id];
    Arena arena = {};
    print_text(STYLE_STRONG, "Usage: ");
    print_wrapped(STYLE_PLAIN, sizeof "Usage: quantscope", "%s", command_synopsis(&arena, command));
    if (id == COMMAND_BROWSE)
        print_commands();
    else
        print_paragraph(arena_printf(&arena, "%s. %s", command->summary, command->description));
    if (command->required | command->optional)
        print_section(id == COMMAND_BROWSE ? "Options of the browser" : "Options");
    print_options(&arena, command, false);
    print_section("Options of every command");
    print_options(&arena, command, true);
    print_targets(command);
    print_section("Example");
    print_pad(INDENT);
    print_line(STYLE_PLAIN, "quantscope %s", command->example);
    if (command->operands != OPERANDS_NONE && command->operands != OPERANDS_FOLDER)
        print_paragraph(grammar_paths);
    print_paragraph(arena_printf(&arena, "%s The manual is: man quantscope", grammar_statuses));
    arena_free(&arena);
}

void print_version(void) {
    char back_ends[256];
    device_back_ends(back_ends, sizeof back_ends);
    print_line(STYLE_PLAIN, "quantscope %s", QUANTSCOPE_VERSION);
    print_line(STYLE_PLAIN, "back ends: %s", back_ends);
}
