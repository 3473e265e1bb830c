// The `y` and `Y` keys, which copy the weight's name or the command that reopens this place.
#include <stdio.h>
#include <unistd.h>

#include "model/support/span.h"
#include "tui/core/core.h"

// An escape is at most four times as long as the bytes that it stands for.
static char *printable_copy(const char *text) {
    const size_t size = 4 * strlen(text) + 1;
    char *printable = NEW(char, size);
    text_printable(text, printable, size);
    return printable;
}

static bool is_ordinary(char character) {
    return strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@",
                  character) != nullptr;
}

// As one word of a shell, with no control character in it. Shells disagree about a backslash
// between single quotes, so that is spelled in hex too.
static void put_word(FILE *command, const char *word) {
    char *printable = printable_copy(word);
    const bool needs_hex = strcmp(word, printable) != 0 || strchr(word, '\\');
    free(printable);
    bool is_bare = *word != '\0';
    for (const char *at = word; *at; at++)
        is_bare &= is_ordinary(*at) || (*at == '=' && at > word);
    fputs(is_bare ? " " : needs_hex ? " $'" : " '", command);
    for (; *word; word++) {
        if (needs_hex && !is_ordinary(*word))
            fprintf(command, "\\x%02x", (uint8_t)*word);
        else if (*word == '\'')
            fputs("'\\''", command);
        else
            fputc(*word, command);
    }
    fputs(is_bare ? "" : "'", command);
}

// From the root, so that it works in any folder. Links stay: a cached model's files are links.
static void put_path(FILE *command, const char *path) {
    char *folder = path[0] != '/' && access(path, F_OK) == 0 ? getcwd(nullptr, 0) : nullptr;
    char *whole = folder ? memory_printf("%s/%s", folder, path) : nullptr;
    put_word(command, whole ? whole : path);
    free(whole);
    free(folder);
}

static bool covers(const AppliedReading *applied, const char *name) {
    for (int64_t i = 0; i < applied->weight_count; i++)
        if (strcmp(applied->weights[i], name) == 0)
            return true;
    return applied->weight_count == 0;
}

static bool has_key(const char *readings, Span item) {
    const size_t length = strcspn(item.text, "=,");
    for (const char *at = readings; (at = strchr(at, ',')); at++)
        if (strncmp(at + 1, item.text, length) == 0)
            return true;
    return false;
}

// The readings of a weight, each after a comma. A later one hides an earlier one of its kind.
static const char *readings_of(const AppliedReading *applied, const char *name, Arena *arena) {
    const char *readings = "";
    for (; applied; applied = applied->earlier) {
        for (const char *rest = covers(applied, name) ? applied->reading : ""; *rest;) {
            const Span item = span_until(rest, ',');
            if (!has_key(readings, item))
                readings = arena_printf(arena, ",%.*s%s", (int)item.length, item.text, readings);
            rest = span_end(item) + (*span_end(item) == ',');
        }
    }
    return readings;
}

static void put_command(FILE *command, const Browser *browser) {
    const Source *source = &browser->session->source;
    const Weight *weight = browser->place.weight;
    fputs("quantscope", command);
    for (int32_t i = 0; i < source->path_count; i++)
        put_path(command, source->paths[i]);
    if (source->reference) {
        fputs(" --ref", command);
        put_path(command, source->reference);
    }
    Arena texts = {};
    const char *readings = readings_of(source->readings, weight->name, &texts);
    if (*readings) {
        fputs(" --read-as", command);
        put_word(command, readings + 1);
    }
    arena_free(&texts);
    fputs(" --weight", command);
    put_word(command, weight->name);
    const Index index = place_index(&browser->place);
    // A stored tensor's name may lead to its weight, whose indices are others.
    if (weight_values(weight) > 0 && weight_number(browser->session->checkpoint, weight) >= 0)
        for (int32_t axis = 0; axis < index.rank; axis++)
            fprintf(command, "%s%lld", axis ? "," : " --at ", (long long)index.dims[axis]);
}

static char *command_text(const Browser *browser) {
    char *text = nullptr;
    size_t size = 0;
    FILE *command = memory_granted(open_memstream(&text, &size));
    put_command(command, browser);
    fclose(command);
    return memory_granted(text);
}

void browser_copy(Browser *browser) {
    char *text = browser_pressed(browser, "Y") ? command_text(browser)
                                               : printable_copy(browser->place.weight->name);
    terminal_copy(text);
    browser_say(browser, STYLE_PLAIN, "copied %s", text);
    free(text);
}
