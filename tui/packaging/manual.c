// The manual page, in roff.
#include <stdio.h>

#include "quant/target.h"
#include "tui/packaging/generate.h"

// A line of text, which no first character can turn into a request.
static void print_roff(Arena *arena, const char *request, const char *text) {
    printf("%s\\&", request);
    for (const char *c = backslashed(arena, text, "\\-"); *c; c++)
        fputs(*c == '\'' ? "\\(aq" : *c == '^' ? "\\(ha" : (char[]){*c, '\0'}, stdout);
    putchar('\n');
}

static void print_item(Arena *arena, const char *term, const char *text) {
    print_roff(arena, ".TP\n.B ", term);
    print_roff(arena, "", text);
}

static void print_options(Arena *arena, const Command *command, bool common) {
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id) && option_is_common(id) == common)
            print_item(arena, option_heading(arena, id), grammar_options[id].help);
}

static void print_command(Arena *arena, const Command *command) {
    print_roff(arena, ".SS ", *command->name ? command->name : "The browser");
    print_roff(arena, "", arena_printf(arena, "%s. %s", command->summary, command->description));
    print_options(arena, command, false);
    print_roff(arena, ".TP\nExample\n.EX\n",
               arena_printf(arena, "quantscope %s", command->example));
    puts(".EE");
}

void print_manual(Arena *arena) {
    puts(".TH QUANTSCOPE 1 \"\" \"quantscope " QUANTSCOPE_VERSION "\"\n.nr HY 0\n.nh\n.ad l");
    puts(".SH NAME\nquantscope \\- inspect quantised model checkpoints\n.SH SYNOPSIS");
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        print_roff(arena, ".in +4\n.ti -4\n", command_synopsis(arena, &grammar_commands[id]));
        puts(".in -4");
    }
    print_roff(arena, ".SH DESCRIPTION\n", grammar_about);
    print_roff(arena, ".PP\n", grammar_paths);
    print_roff(arena, ".PP\n",
               "WEIGHT is a name as ls prints it, or that of a stored tensor. Inputs are only "
               "read. In the browser, ? lists the keys.");
    puts(".SH COMMANDS");
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        print_command(arena, &grammar_commands[id]);
    puts(".SH OPTIONS\nEvery command takes these, before or after its arguments.");
    print_options(arena, grammar_commands, true);
    print_roff(arena, ".PP\nREADING is a comma list of:\n", option_choices(arena, OPTION_READ_AS));
    puts(".SH TARGETS");
    for (int32_t i = 0; i < target_count(); i++)
        print_item(arena, target_at(i)->name, target_at(i)->summary);
    print_roff(arena, ".PP\n", "mxfp4 is short for mxfp4:mse.");
    print_roff(arena, ".SH EXIT STATUS\n", grammar_statuses);
    puts(".SH ENVIRONMENT");
    print_item(arena, "NO_COLOR", "Turns colour off.");
    print_item(arena, "HF_HOME, HF_HUB_CACHE", "Where org/model is looked for.");
    print_item(arena, "QUANTSCOPE_PLUGINS",
               "The folder of the GPU plug-ins, instead of lib/quantscope under the prefix.");
    print_roff(arena, ".SH SEE ALSO\n",
               "The full manual is installed in share/doc/quantscope, under the program's prefix.");
}
