// What --help and --version print.
#pragma once

#include "tui/commands/usage/grammar.h"

void print_help(CommandId id);
void print_version(void);
