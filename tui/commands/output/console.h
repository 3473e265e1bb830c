// Lines for people. All text is escaped on its way out, a newline included, and is coloured only
// on a terminal without NO_COLOR. Thread-safe.
#pragma once

#include <stdint.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
} Style;

bool console_is_terminal(void);

// The width of the terminal that is standard output; INT32_MAX if it is none.
int32_t console_width(void);

// To standard output: part of a line, the rest of one, and just its end.
void print_text(Style style, const char *text);
[[gnu::format(printf, 2, 3)]] void print_part(Style style, const char *format, ...);
[[gnu::format(printf, 2, 3)]] void print_line(Style style, const char *format, ...);
void print_newline(void);

// Pads the line with spaces up to a column, counted from 0.
void print_pad(int32_t column);

// The rest of a line. On a terminal it breaks at spaces outside square brackets, and goes on at
// column `indent`.
[[gnu::format(printf, 3, 4)]] void print_wrapped(Style style, int32_t indent, const char *format,
                                                 ...);

// A line of a conclusion: its topic, and beside that a text that wraps.
[[gnu::format(printf, 2, 3)]] void print_fact(const char *topic, const char *format, ...);

// "quantscope: ..." on standard error.
[[gnu::format(printf, 1, 2)]] void print_notice(const char *format, ...);

// A passing line on standard error, which the next one or any other output replaces. "" clears it.
void print_status(const char *text);
