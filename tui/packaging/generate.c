#include "tui/packaging/generate.h"

#include <stdio.h>

#include "quant/basics.h"

const char *backslashed(Arena *arena, const char *text, const char *special) {
    char *escaped = ARENA_NEW(arena, char, 2 * strlen(text) + 1);
    for (char *end = escaped; *text; *end++ = *text++)
        if (strchr(special, *text))
            *end++ = '\\';
    return escaped;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*print)(Arena *arena);
    } files[] = {{"quantscope.1", print_manual},
                 {"quantscope", print_bash_completion},
                 {"_quantscope", print_zsh_completion},
                 {"quantscope.fish", print_fish_completion}};
    for (int32_t i = 0; argc == 2 && i < COUNT_OF(files); i++) {
        if (strcmp(argv[1], files[i].name) != 0)
            continue;
        Arena arena = {};
        files[i].print(&arena);
        arena_free(&arena);
        return fflush(stdout) != 0 || ferror(stdout);
    }
    fputs("usage: generate quantscope.1|quantscope|_quantscope|quantscope.fish\n", stderr);
    return 2;
}
