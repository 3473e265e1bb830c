#include "model/analysis/check/config/patterns.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "model/support/span.h"

constexpr int32_t REGEX_TEXT = 4096;
constexpr int32_t REGEX_COUNT_LIMIT = 4096;
constexpr int32_t COPY_LIMIT = 4;    // counts and inner anchors in an expression
constexpr int32_t CHOICE_LIMIT = 16; // groups and optional parts in each of its alternatives
constexpr int32_t REGEX_EFFORT = 20;
constexpr int32_t EFFORT_LIMIT = 40000000;

static bool has_digit(const char *text) {
    for (; *text; text++) {
        if (strncmp(text, "[0-9]", 5) == 0)
            text += 4;
        else if (isdigit((unsigned char)*text))
            return true;
    }
    return false;
}

// A path from the list that counts its layers onward: "layers.3.mlp". Wrappers change the rest.
static const char *tail_of(const char *path) {
    const char *previous = path;
    for (Span part = span_until(path, '.'); span_number(part) < 0;) {
        if (!*span_end(part))
            return path;
        previous = part.text;
        part = span_until(span_end(part) + 1, '.');
    }
    return previous;
}

static int64_t add_item(Patterns *patterns, Pattern pattern) {
    RESERVE(patterns->items, patterns->count, patterns->capacity);
    patterns->items[patterns->count] = pattern;
    return patterns->count++;
}

static void add_to_try(Patterns *patterns, Pattern pattern) {
    PatternList *list = has_digit(pattern.text) ? &patterns->numbered : &patterns->unnumbered;
    RESERVE(list->items, list->count, list->capacity);
    list->items[list->count++] = add_item(patterns, pattern);
}

void patterns_add(Patterns *patterns, const char *text, int32_t value) {
    const Pattern pattern = {text, nullptr, value};
    const size_t literal = strcspn(text, "*?[");
    if (!*text || strlen(text) >= MODULE_TEXT)
        return;
    if (!has_digit(text) || (text[literal] && strcmp(text + literal, "*") != 0)) {
        add_to_try(patterns, pattern);
        return;
    }
    const int64_t index = add_item(patterns, pattern);
    char *stem = arena_text(&patterns->arena, text, literal);
    name_table_add(text[literal] ? &patterns->prefixes : &patterns->names, stem, index);
    patterns->prefix_lengths[literal] |= text[literal] != '\0';
    const Span tail = span_less(span_of(tail_of(stem)), ".");
    name_table_add(&patterns->tails, arena_text(&patterns->arena, tail.text, tail.length), index);
}

// The bracket that closes a POSIX set; nullptr if none does, or if it has a class inside.
static const char *set_end(const char *open) {
    const char *first = open + 1 + (open[1] == '^');
    const char *end = strpbrk(first + (*first == ']'), "[]");
    return end && *end == ']' ? end : nullptr;
}

// regcomp copies what a count repeats and what follows an anchor, and is exponential in a loop
// around choices. A config's real expressions are far simpler than any that this turns away.
static bool is_cheap_regex(const char *posix) {
    int32_t depth = 0; // the whole of it is in one group
    int32_t copies = 0;
    int32_t choices = 0;
    for (const char *at = posix + 1; *at; at++) {
        if (*at == '[' && !(at = set_end(at)))
            return false;
        if (*at == '\\') {
            copies += at[1] == 'b';
            at += at[1] != '\0';
            continue;
        }
        const bool loops = strchr(")*+?}", *at) && at[1] && strchr("*+{", at[1]);
        if (loops || (strchr("{,", *at) && strspn(at + 1, "0123456789") > 1))
            return false;
        depth += (*at == '(') - (*at == ')');
        const bool starts = *at == '^' && strchr("(|", at[-1]);
        const bool ends = *at == '$' && strchr("|)", at[1]);
        copies += strchr("{^$", *at) && !(depth == 1 && (starts || ends));
        choices = *at == '|' && depth == 1 ? 0 : choices + (strchr("(*?", *at) != nullptr);
        if (copies > COPY_LIMIT || choices > CHOICE_LIMIT || (depth < 1 && at[1]))
            return false;
    }
    return true;
}

// Python's syntax as POSIX's, anchored at the start as re.match is. False for what POSIX lacks.
static bool translate_regex(const char *python, char posix[REGEX_TEXT]) {
    bool in_set = false;
    char *out = stpcpy(posix, "^(");
    for (const char *at = python; *at; at++) {
        if (out + 16 > posix + REGEX_TEXT)
            return false;
        if (at[0] == '\\' && at[1] == 'd') {
            out = stpcpy(out, in_set ? "0-9" : "[0-9]");
            at++;
        } else if (at[0] == '\\') {
            if (!*++at || (isalnum((unsigned char)*at) && (in_set || !strchr("wb", *at))))
                return false;
            out = stpcpy(out, in_set ? "" : "\\");
            *out++ = *at;
        } else if (at[0] == '(' && at[1] == '?') {
            if (at[2] != ':')
                return false;
            *out++ = '(';
            at += 2;
        } else if (at[0] != '?' || at == python || !strchr("*+", at[-1])) { // lazy is as greedy
            in_set = *at == '[' || (in_set && *at != ']');
            *out++ = *at;
        }
    }
    stpcpy(out, ")");
    return true;
}

void patterns_add_regex(Patterns *patterns, const char *text, int32_t value) {
    char posix[REGEX_TEXT];
    regex_t *regex = ARENA_NEW(&patterns->arena, regex_t, 1);
    if (patterns->numbered.count + patterns->unnumbered.count < REGEX_COUNT_LIMIT &&
        translate_regex(text, posix) && is_cheap_regex(posix) &&
        regcomp(regex, posix, REG_EXTENDED | REG_NOSUB) == 0)
        add_to_try(patterns, (Pattern){text, regex, value});
    else
        patterns->unsure = true;
}

static bool glob_matches(const char *before, const char *glob, const char *after,
                         const char *module) {
    char whole[MODULE_TEXT + 8];
    stpcpy(stpcpy(stpcpy(whole, before), glob), after);
    return fnmatch(whole, module, 0) == 0;
}

static Match try_pattern(const Pattern *pattern, Reach reach, const char *module) {
    const char *text = pattern->text;
    if (pattern->regex) {
        const bool matches = regexec(pattern->regex, module, 0, nullptr, 0) == 0;
        return (Match){matches ? pattern : nullptr, matches};
    }
    if (!glob_matches("*", tail_of(text), "*", module))
        return (Match){};
    const bool sure = glob_matches("", text, "", module) ||
                      (reach >= REACH_CHILDREN && glob_matches("", text, ".*", module)) ||
                      (reach == REACH_ANYWHERE && (glob_matches("*.", text, "", module) ||
                                                   glob_matches("*.", text, ".*", module)));
    // "mlp.gate" names a router, whatever a search for substrings makes of "mlp.gate_proj".
    const bool whole_words = glob_matches("*", tail_of(text), "", module) ||
                             glob_matches("*", tail_of(text), ".*", module);
    return (Match){sure || whole_words || reach == REACH_ANYWHERE ? pattern : nullptr, sure};
}

static Match better(Match first, Match second) {
    return first.sure || (first.pattern && !second.sure) ? first : second;
}

static Match try_list(Patterns *patterns, const PatternList *list, const char *module) {
    Match best = {};
    for (int64_t i = 0; i < list->count && !best.sure && !patterns->unsure; i++) {
        const Pattern *pattern = &patterns->items[list->items[i]];
        best = better(best, try_pattern(pattern, patterns->reach, module));
        patterns->effort += pattern->regex ? REGEX_EFFORT : 1;
        patterns->unsure = patterns->effort > EFFORT_LIMIT;
    }
    return best;
}

static Match try_unnumbered(Patterns *patterns, const char *module) {
    if (patterns->unnumbered.count == 0)
        return (Match){};
    char key[MODULE_TEXT];
    const size_t length = strlen(module);
    for (size_t i = 0; i <= length; i++)
        key[i] = (char)(module[i] >= '0' && module[i] <= '9' ? '0' : module[i]);
    // Kept as 0 for no match, else 2 x (1 + the pattern's index) + whether it is sure.
    int64_t kept = name_table_find(&patterns->tried, key);
    if (kept < 0) {
        const Match match = try_list(patterns, &patterns->unnumbered, module);
        kept = match.pattern ? 2 * (1 + match.pattern - patterns->items) + match.sure : 0;
        name_table_add(&patterns->tried, arena_text(&patterns->arena, key, length), kept);
    }
    return (Match){kept ? &patterns->items[kept / 2 - 1] : nullptr, kept % 2};
}

// The longest start of the path that the table holds: any start whose length is marked, or
// without `lengths` one that ends where a segment does.
static const Pattern *find_start(const Patterns *patterns, const NameTable *table, const char *path,
                                 const bool *lengths) {
    char start[MODULE_TEXT];
    for (size_t length = (size_t)(stpcpy(start, path) - start); table->count && length; length--) {
        start[length] = '\0';
        const bool may_end = lengths ? lengths[length] : !path[length] || path[length] == '.';
        const int64_t index = may_end ? name_table_find(table, start) : -1;
        if (index >= 0)
            return &patterns->items[index];
    }
    return nullptr;
}

static Match look_up(const Patterns *patterns, const char *module, bool loosely) {
    const Pattern *name = find_start(patterns, &patterns->names, module, nullptr);
    const Pattern *prefix =
        find_start(patterns, &patterns->prefixes, module, patterns->prefix_lengths);
    Match best = {name, name && (patterns->reach != REACH_EXACT || !strcmp(name->text, module))};
    best = better(best, (Match){prefix, prefix != nullptr});
    if (best.pattern || !loosely)
        return best;
    best.pattern = find_start(patterns, &patterns->tails, tail_of(module), nullptr);
    for (const char *dot = module; !best.pattern && (dot = strchr(dot, '.'));)
        best.pattern = find_start(patterns, &patterns->names, ++dot, nullptr);
    return best;
}

Match patterns_match(Patterns *patterns, const char *module, bool loosely) {
    Match best = look_up(patterns, module, loosely);
    if (!best.sure)
        best = better(best, try_list(patterns, &patterns->numbered, module));
    return best.sure ? best : better(best, try_unnumbered(patterns, module));
}

void patterns_free(Patterns *patterns) {
    for (int64_t i = 0; i < patterns->count; i++)
        if (patterns->items[i].regex)
            regfree(patterns->items[i].regex);
    name_table_free(&patterns->names);
    name_table_free(&patterns->tails);
    name_table_free(&patterns->prefixes);
    name_table_free(&patterns->tried);
    free(patterns->numbered.items);
    free(patterns->unnumbered.items);
    free(patterns->items);
    arena_free(&patterns->arena);
}
