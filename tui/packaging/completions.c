// Completions for bash, zsh and fish. Each takes the first command name on the line as the command.
#include <stdio.h>
#include <string.h>

#include "tui/packaging/generate.h"

static const char *command_names(Arena *arena, const char *between) {
    const char *names = grammar_commands[COMMAND_BROWSE + 1].name;
    for (CommandId id = COMMAND_BROWSE + 2; id < COMMAND_COUNT; id++)
        names = arena_printf(arena, "%s%s%s", names, between, grammar_commands[id].name);
    return names;
}

// Bash splits words at : and =, which our values hold, so the line is split again at spaces.
static const char bash_start[] =
    "_quantscope() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} words word command='' choices='' paths=''\n"
    "    read -ra words <<<\"$line\"\n"
    "    [[ $line == *' ' ]] && words+=('')\n"
    "    local current=${words[-1]} previous=${words[-2]}\n"
    "    [[ $current == --*=* ]] && previous=${current%%=*} current=${current#*=}\n"
    "    for word in \"${words[@]:1:${#words[@]}-2}\"; do\n";

static const char bash_end[] =
    "        esac\n"
    "        ;;\n"
    "    esac\n"
    "    local last=${current##*,} kept=${current%\"${current##*[:=]}\"}\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"${current%\"$last\"}\" -W \"$choices\" -- "
    "\"$last\")\n"
    "    COMPREPLY=(\"${COMPREPLY[@]#\"$kept\"}\")\n"
    "    if [[ $paths && ${#COMPREPLY[@]} == 0 ]]; then\n"
    "        compopt -o default\n"
    "    elif [[ $paths ]]; then\n"
    "        compopt -o filenames\n"
    "        mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -f -- \"$current\")\n"
    "    fi\n"
    "}\n"
    "complete -F _quantscope quantscope\n";

static void print_bash_values(Arena *arena) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &grammar_options[id];
        if (!option->value || option_namesake(id) != id)
            continue;
        printf("    --%s%s) choices='%s'%s ;;\n", option->name,
               option->letter ? arena_printf(arena, " | -%c", option->letter) : "",
               option_choices(arena, id), option->takes_path ? " paths=yes" : "");
    }
}

void print_bash_completion(Arena *arena) {
    fputs(bash_start, stdout);
    printf("        case $word in %s) command=${command:-$word} ;; esac\n"
           "    done\n"
           "    case $previous in\n",
           command_names(arena, " | "));
    print_bash_values(arena);
    puts("    *)\n        case $command/$current in");
    for (const Command *command = grammar_commands; command < grammar_commands + COMMAND_COUNT;
         command++) {
        printf("        %s/-*) choices='", command->name);
        for (OptionId id = 0; id < OPTION_COUNT; id++)
            if (command_takes(command, id))
                printf(" --%s", grammar_options[id].name);
        puts("' ;;");
    }
    printf("        /*) choices='%s' paths=yes ;;\n"
           "        *) paths=yes ;;\n",
           command_names(arena, " "));
    fputs(bash_end, stdout);
}

static void print_zsh_option(Arena *arena, OptionId id) {
    const Option *option = &grammar_options[id];
    const char *takes = option->value ? "=" : "";
    printf("        \"%s\"", option->repeats || option->is_list ? "*" : "");
    if (option->letter)
        printf("{-%c%s,--%s%s}", option->letter, option->value ? "+" : "", option->name, takes);
    else
        printf("--%s%s", option->name, takes);
    printf("\"[%s]", backslashed(arena, option->help, "[]:"));
    const char *choices = backslashed(arena, option_choices(arena, id), ":");
    if (option->value)
        printf(":%s:", backslashed(arena, option->value, ":"));
    if (option->is_list)
        printf("_sequence compadd - %s", choices);
    else if (option->takes_path)
        printf("{compadd -- %s; _files}", choices);
    else if (option->value)
        printf("(%s)", choices);
    puts("\"");
}

void print_zsh_completion(Arena *arena) {
    printf("#compdef quantscope\n"
           "local -a options commands\n"
           "case ${${words[2,CURRENT-1]}[(r)(%s)]} in\n",
           command_names(arena, "|"));
    for (const Command *command = grammar_commands; command < grammar_commands + COMMAND_COUNT;
         command++) {
        printf("'%s')\n    options=(\n", command->name);
        for (OptionId id = 0; id < OPTION_COUNT; id++)
            if (command_takes(command, id))
                print_zsh_option(arena, id);
        puts("    )");
        for (CommandId id = COMMAND_BROWSE + 1; !*command->name && id < COMMAND_COUNT; id++)
            printf("    commands+=(\"%s:%s\")\n", grammar_commands[id].name,
                   grammar_commands[id].summary);
        puts("    ;;");
    }
    puts("esac\n_arguments $options '*:path:{_describe command commands; _files}'");
}

static void print_fish_option(Arena *arena, const char *condition, OptionId id) {
    const Option *option = &grammar_options[id];
    const char *choices = option_choices(arena, id);
    printf("complete -c quantscope%s -l %s -d \"%s\"", condition, option->name, option->help);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (option->value)
        printf(option->takes_path ? " -r" : " -x");
    if (option->is_list)
        printf(" -a '(__fish_append , %s)'", choices);
    else if (*choices)
        printf(" -a '%s'", choices);
    putchar('\n');
}

void print_fish_completion(Arena *arena) {
    const char *none =
        arena_printf(arena, " -n 'not __fish_seen_subcommand_from %s'", command_names(arena, " "));
    for (const Command *command = grammar_commands; command < grammar_commands + COMMAND_COUNT;
         command++) {
        const char *condition = none;
        if (*command->name) {
            printf("complete -c quantscope%s -a %s -d \"%s\"\n", none, command->name,
                   command->summary);
            condition = arena_printf(arena, " -n '__fish_seen_subcommand_from %s'", command->name);
        }
        for (OptionId id = 0; id < OPTION_COUNT; id++)
            if (command_takes(command, id) && !option_is_common(id))
                print_fish_option(arena, condition, id);
    }
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_is_common(id))
            print_fish_option(arena, "", id);
}
