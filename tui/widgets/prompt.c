#include "tui/widgets/prompt.h"

#include <dirent.h>
#include <stdio.h>

#include "quant/basics.h"

constexpr int32_t SHOWN_SUGGESTIONS = 17;

void prompt_set(Prompt *prompt, const char *text) {
    snprintf(prompt->text, sizeof prompt->text, "%s", text);
    prompt->cursor = (int32_t)strlen(prompt->text);
}

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static int32_t step(const Prompt *prompt, int32_t direction) {
    int32_t at = prompt->cursor;
    if (direction < 0 ? at == 0 : !prompt->text[at])
        return at;
    do
        at += direction;
    while (at > 0 && continues_character(prompt->text[at]));
    return at;
}

static int32_t word_start(const Prompt *prompt) {
    int32_t at = step(prompt, -1);
    while (at > 0 && !strchr(" ./", prompt->text[at - 1]))
        at--;
    return at;
}

static PromptEvent replace(Prompt *prompt, int32_t start, int32_t end, const char *with) {
    const size_t length = strlen(with);
    const size_t tail = strlen(prompt->text + end) + 1;
    if ((size_t)start + length + tail > sizeof prompt->text)
        return PROMPT_SAME;
    memmove(prompt->text + start + length, prompt->text + end, tail);
    prompt->cursor = (int32_t)((char *)mempcpy(prompt->text + start, with, length) - prompt->text);
    return PROMPT_EDITED;
}

static void choose(Prompt *prompt, int32_t direction) {
    const int32_t count = prompt->suggestion_count;
    if (count == 0)
        return;
    const int64_t from = prompt->has_choice ? prompt->list.cursor : direction > 0 ? -1 : 0;
    prompt->list.cursor = (from + direction + count) % count;
    prompt->has_choice = true;
}

static void take_choice(Prompt *prompt) {
    if (prompt->has_choice)
        prompt_set(prompt, prompt->suggestions[prompt->list.cursor].text);
}

// Takes the chosen suggestion, or what all of them begin with, or else chooses the first.
static PromptEvent complete(Prompt *prompt) {
    if (prompt->has_choice) {
        take_choice(prompt);
        return PROMPT_EDITED;
    }
    const char *first = prompt->suggestion_count ? prompt->suggestions[0].text : "";
    size_t shared = strlen(first);
    for (int32_t i = 1; i < prompt->suggestion_count; i++)
        while (strncmp(first, prompt->suggestions[i].text, shared) != 0 ||
               (shared > 0 && continues_character(first[shared])))
            shared--;
    const size_t typed = strlen(prompt->text);
    if (shared <= typed || !memmem(first, shared, prompt->text, typed)) {
        choose(prompt, 1);
        return PROMPT_SAME;
    }
    prompt_set(prompt, arena_text(&prompt->arena, first, shared));
    return PROMPT_EDITED;
}

static void move_cursor(Prompt *prompt, const char *key) {
    if (strcmp(key, "Left") == 0 || strcmp(key, "Right") == 0)
        prompt->cursor = step(prompt, key[0] == 'L' ? -1 : 1);
    else if (strcmp(key, "Home") == 0 || strcmp(key, "^A") == 0)
        prompt->cursor = 0;
    else if (strcmp(key, "End") == 0 || strcmp(key, "^E") == 0)
        prompt->cursor = (int32_t)strlen(prompt->text);
    else if (strcmp(key, "Up") == 0 || strcmp(key, "Down") == 0)
        choose(prompt, key[0] == 'U' ? -1 : 1);
}

PromptEvent prompt_press(Prompt *prompt, const char *key, bool is_character) {
    const int32_t cursor = prompt->cursor;
    if (is_character)
        return replace(prompt, cursor, cursor, key);
    if (strcmp(key, "Enter") == 0) {
        take_choice(prompt);
        return PROMPT_ACCEPTED;
    }
    if (strcmp(key, "Esc") == 0)
        return PROMPT_DISMISSED;
    if (strcmp(key, "Tab") == 0)
        return complete(prompt);
    if (strcmp(key, "Backspace") == 0)
        return replace(prompt, step(prompt, -1), cursor, "");
    if (strcmp(key, "Delete") == 0)
        return replace(prompt, cursor, step(prompt, 1), "");
    if (strcmp(key, "^W") == 0)
        return replace(prompt, word_start(prompt), cursor, "");
    if (strcmp(key, "^U") == 0)
        return replace(prompt, 0, cursor, "");
    move_cursor(prompt, key);
    return PROMPT_SAME;
}

void prompt_clear_suggestions(Prompt *prompt) {
    arena_free(&prompt->arena);
    prompt->suggestion_count = 0;
    prompt->has_choice = false;
    prompt->list = (List){};
}

bool prompt_suggest(Prompt *prompt, const char *text, const char *note) {
    if (prompt->suggestion_count == SUGGESTION_LIMIT)
        return false;
    prompt->suggestions[prompt->suggestion_count++] =
        (Suggestion){arena_text(&prompt->arena, text, strlen(text)),
                     arena_text(&prompt->arena, note, strlen(note))};
    return true;
}

bool prompt_offer(Prompt *prompt, const char *text, const char *note) {
    return !strstr(text, prompt->text) || prompt_suggest(prompt, text, note);
}

char *path_expanded(const char *text) {
    const char *home = getenv("HOME");
    const bool from_home = home && text[0] == '~' && (text[1] == '/' || !text[1]);
    return memory_printf("%s%s", from_home ? home : "", text + from_home);
}

static int compare_suggestions(const void *a, const void *b) {
    return strverscmp(((const Suggestion *)a)->text, ((const Suggestion *)b)->text);
}

void prompt_suggest_paths(Prompt *prompt) {
    const char *slash = strrchr(prompt->text, '/');
    const char *stem = slash ? slash + 1 : prompt->text;
    const char *typed = arena_text(&prompt->arena, prompt->text, (size_t)(stem - prompt->text));
    char *path = path_expanded(*typed ? typed : ".");
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strncmp(name, stem, strlen(stem)) != 0 || (name[0] == '.' && stem[0] != '.'))
            continue;
        const char *end = entry->d_type == DT_DIR ? "/" : "";
        if (!prompt_suggest(prompt, arena_printf(&prompt->arena, "%s%s%s", typed, name, end), ""))
            break;
    }
    closedir(folder);
    qsort(prompt->suggestions, (size_t)prompt->suggestion_count, sizeof(Suggestion),
          compare_suggestions);
}

static void draw_suggestions(Prompt *prompt, Area above, int32_t indent) {
    int32_t cols = 0;
    for (int32_t i = 0; i < prompt->suggestion_count; i++)
        cols = (int32_t)max_i64(cols, text_width(prompt->suggestions[i].text));
    const Area area =
        area_take_bottom(&above, clamp_i32(prompt->suggestion_count, 0, SHOWN_SUGGESTIONS));
    const int64_t end = list_layout(&prompt->list, area, prompt->suggestion_count);
    for (int64_t line = prompt->list.top; line < end; line++) {
        const bool chosen = prompt->has_choice && line == prompt->list.cursor;
        Pen pen = pen_at(area, (int32_t)(line - prompt->list.top));
        pen_backdrop(&pen, chosen              ? BACKDROP_SELECTED
                           : theme_has_ramps() ? BACKDROP_BAND
                                               : BACKDROP_NONE);
        pen_right(&pen, indent, STYLE_KEY, chosen ? "▸ " : "  ");
        Pen name = pen_take(&pen, cols);
        pen_name(&name, chosen ? STYLE_STRONG : STYLE_PLAIN, prompt->suggestions[line].text);
        pen_skip(&pen, 3);
        pen_text(&pen, STYLE_MUTED, "%s", prompt->suggestions[line].note);
    }
}

void prompt_draw(Prompt *prompt, Pen line, Area above, const char *label, const char *hint) {
    pen_text(&line, STYLE_KEY, " %s ", label);
    draw_suggestions(prompt, above, line.x);
    const int32_t next = step(prompt, 1);
    char before[PROMPT_LIMIT] = "";
    memcpy(before, prompt->text, (size_t)prompt->cursor);
    Pen typed = pen_take(&line, clamp_i32(text_width(before), 0, pen_room(&line) - 2));
    pen_name(&typed, STYLE_PLAIN, before);
    pen_text(&line, STYLE_CURSOR, "%.*s", (int)max_i64(1, next - prompt->cursor),
             next > prompt->cursor ? prompt->text + prompt->cursor : " ");
    pen_text(&line, STYLE_PLAIN, "%s", prompt->text + next);
    if (hint && !prompt->text[0])
        pen_text(&line, STYLE_MUTED, " %s", hint);
}
