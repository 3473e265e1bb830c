// Files that are made from the option table when the program is built. Each prints to stdout.
#pragma once

#include "tui/commands/usage/grammar.h"

void print_manual(Arena *arena);
void print_bash_completion(Arena *arena);
void print_zsh_completion(Arena *arena);
void print_fish_completion(Arena *arena);

// With a backslash before each of the special characters.
const char *backslashed(Arena *arena, const char *text, const char *special);
