#include "tui/commands/output/console.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "model/support/memory.h"
#include "tui/text.h"

constexpr int32_t ESCAPE_GROWTH = 4; // a byte becomes at most \xNN
constexpr int32_t FACT_COLUMN = 16;

static const char *const style_codes[] = {
    [STYLE_FAINT] = "\033[2m", [STYLE_STRONG] = "\033[1m",   [STYLE_ACCENT] = "\033[36m",
    [STYLE_GOOD] = "\033[32m", [STYLE_WARNING] = "\033[33m", [STYLE_BAD] = "\033[1;31m",
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // of the two below, and of both streams
static int32_t cursor;                                   // the column of standard output
static int32_t status_width;

static bool coloured;

bool console_is_terminal(void) {
    return isatty(STDOUT_FILENO);
}

static void decide_colour(void) {
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    coloured = console_is_terminal() && !(refusal && *refusal) && terminal &&
               strcmp(terminal, "dumb") != 0;
}

static int32_t terminal_width(int descriptor) {
    struct winsize size = {};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : INT32_MAX;
}

int32_t console_width(void) {
    return terminal_width(STDOUT_FILENO);
}

static void erase_status(void) {
    if (status_width)
        fprintf(stderr, "\r%*s\r", status_width, "");
    status_width = 0;
}

typedef struct {
    char *text;
    int32_t width;
} Printable;

static Printable printable_of(const char *text) {
    const size_t size = ESCAPE_GROWTH * strlen(text) + 1;
    Printable printable = {.text = memory_granted(malloc(size))};
    printable.width = text_printable(text, printable.text, size);
    return printable;
}

static char *formatted(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(nullptr, 0, format, again) + 1;
    va_end(again);
    char *text = NEW(char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

#define FORMAT_INTO(text, format)                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *const text = formatted(format, arguments);                                               \
    va_end(arguments)

static void put(Style style, Printable printable) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, decide_colour);
    pthread_mutex_lock(&lock);
    erase_status();
    if (coloured && style != STYLE_PLAIN)
        printf("%s%s\033[0m", style_codes[style], printable.text);
    else
        fputs_unlocked(printable.text, stdout);
    cursor += printable.width;
    pthread_mutex_unlock(&lock);
    free(printable.text);
}

void print_text(Style style, const char *text) {
    put(style, printable_of(text));
}

void print_part(Style style, const char *format, ...) {
    FORMAT_INTO(text, format);
    print_text(style, text);
    free(text);
}

void print_line(Style style, const char *format, ...) {
    FORMAT_INTO(text, format);
    print_text(style, text);
    print_newline();
    free(text);
}

void print_newline(void) {
    pthread_mutex_lock(&lock);
    erase_status();
    putchar('\n');
    cursor = 0;
    pthread_mutex_unlock(&lock);
}

void print_pad(int32_t column) {
    pthread_mutex_lock(&lock);
    erase_status();
    for (; cursor < column; cursor++)
        putchar_unlocked(' ');
    pthread_mutex_unlock(&lock);
}

// As strsep, but an option in brackets is one word with its value.
static char *next_word(char **rest) {
    char *word = *rest;
    const char *closing = *word == '[' ? strchr(word, ']') : nullptr;
    *rest += closing ? closing - word : 0;
    strsep(rest, " ");
    return word;
}

void print_wrapped(Style style, int32_t indent, const char *format, ...) {
    FORMAT_INTO(text, format);
    const int32_t width = console_width();
    for (char *rest = text; rest;) {
        const bool first = rest == text;
        const Printable word = printable_of(next_word(&rest));
        if (!first && cursor + 1 + word.width > width) {
            print_newline();
            print_pad(indent);
        } else if (!first) {
            print_pad(cursor + 1);
        }
        put(style, word);
    }
    print_newline();
    free(text);
}

void print_fact(const char *topic, const char *format, ...) {
    FORMAT_INTO(text, format);
    print_text(STYLE_FAINT, topic);
    print_pad(FACT_COLUMN);
    print_wrapped(STYLE_PLAIN, FACT_COLUMN, "%s", text);
    free(text);
}

void print_notice(const char *format, ...) {
    FORMAT_INTO(text, format);
    const Printable printable = printable_of(text);
    pthread_mutex_lock(&lock);
    erase_status();
    fprintf(stderr, "quantscope: %s\n", printable.text);
    pthread_mutex_unlock(&lock);
    free(printable.text);
    free(text);
}

void print_status(const char *text) {
    const Printable printable = printable_of(text);
    pthread_mutex_lock(&lock);
    // A line that wrapped could not be erased, and half a line of output must not be.
    if (printable.width == 0 || printable.width >= terminal_width(STDERR_FILENO) || cursor > 0) {
        erase_status();
    } else {
        const int32_t leftover =
            status_width > printable.width ? status_width - printable.width : 0;
        fprintf(stderr, "\r%s%*s", printable.text, leftover, "");
        status_width = printable.width;
    }
    pthread_mutex_unlock(&lock);
    free(printable.text);
}
