#include "model/analysis/check/fold.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "model/support/name_table.h"
#include "model/support/span.h"

constexpr int32_t KEY_TEXT = 512;
constexpr int32_t NUMBER_LIMIT = 6;

static const char digits[] = "0123456789";

const char *finding_subject(const Finding *finding) {
    if (finding->weight)
        return finding->weight;
    return finding->tensor ? finding->tensor : finding->file ? finding->file : "";
}

// The length of the word at `text` if it is a number or a name, which alike messages differ in.
static size_t particular_length(const char *text) {
    const Span word = span_until(text, ' ');
    for (size_t i = 0; i < word.length; i++)
        if (isdigit((unsigned char)text[i]) || text[i] == '_' ||
            (text[i] == '.' && i + 1 < word.length))
            return word.length;
    return 0;
}

// Findings are alike if they differ only in their places, and in their messages' particulars.
static void write_key(const Finding *finding, char key[KEY_TEXT]) {
    size_t length = (size_t)snprintf(key, KEY_TEXT, "%.64s %d %.128s ", finding->kind,
                                     finding->severity, finding->reading ? finding->reading : "");
    const char *text = finding->message;
    for (bool starts_word = true; *text && length + 1 < KEY_TEXT;) {
        const size_t skipped = starts_word ? particular_length(text) : 0;
        starts_word = *text == ' ';
        if (skipped == 0)
            key[length++] = *text++;
        text += skipped;
    }
    key[length] = '\0';
}

// The numbers that stand at one place in the names of a group.
typedef struct {
    int32_t least, most;
} NumberRange;

// Widens the ranges, one for each run of digits; false if the names differ in anything else.
static bool widen_ranges(const char *first, const char *name, NumberRange ranges[NUMBER_LIMIT]) {
    for (int32_t place = 0;; place++) {
        const size_t letters = strcspn(first, digits);
        if (letters != strcspn(name, digits) || strncmp(first, name, letters) != 0)
            return false;
        first += letters;
        name += letters;
        if (!*first || !*name)
            return *first == *name;
        const Span number = {name, strspn(name, digits)};
        const int32_t value = span_number(number);
        if (place == NUMBER_LIMIT || value < 0)
            return false;
        ranges[place].least = value < ranges[place].least ? value : ranges[place].least;
        ranges[place].most = value > ranges[place].most ? value : ranges[place].most;
        first += strspn(first, digits);
        name = span_end(number);
    }
}

static const char *name_with_ranges(Arena *arena, const char *name, const NumberRange *ranges) {
    const char *subject = "";
    for (; *name; ranges++) {
        const int32_t letters = (int32_t)strcspn(name, digits);
        const int32_t length = letters + (int32_t)strspn(name + letters, digits);
        if (length == letters || ranges->least == ranges->most)
            subject = arena_printf(arena, "%s%.*s", subject, length, name);
        else
            subject = arena_printf(arena, "%s%.*s{%" PRId32 "..%" PRId32 "}", subject, letters,
                                   name, ranges->least, ranges->most);
        name += length;
    }
    return subject;
}

// A range stands for the names only if they fill it.
static const char *subject_of(Arena *arena, const Findings *findings, const FindingGroup *group) {
    const char *first = finding_subject(&findings->items[group->members[0]]);
    NumberRange ranges[NUMBER_LIMIT];
    for (int32_t place = 0; place < NUMBER_LIMIT; place++)
        ranges[place] = (NumberRange){INT32_MAX, 0};
    bool alike = true;
    for (int64_t i = 0; alike && i < group->count; i++)
        alike = widen_ranges(first, finding_subject(&findings->items[group->members[i]]), ranges);
    double names = 1;
    for (int32_t place = 0; place < NUMBER_LIMIT; place++)
        if (ranges[place].least < ranges[place].most)
            names *= ranges[place].most - ranges[place].least + 1;
    if (alike && (names == (double)group->count || names == 1))
        return name_with_ranges(arena, first, ranges);
    if (group->count == 1)
        return arena_printf(arena, "%s", first);
    return arena_printf(arena, "%s and %" PRId64 " more", first, group->count - 1);
}

// Numbers the groups, worst first, and gives each finding its group's number.
static int64_t assign_groups(const Findings *findings, int64_t *group_of) {
    NameTable known = {};
    Arena keys = {};
    char key[KEY_TEXT];
    for (int32_t severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        for (int64_t i = 0; i < findings->count; i++) {
            if (findings->items[i].severity != (Severity)severity)
                continue;
            write_key(&findings->items[i], key);
            group_of[i] = name_table_find(&known, key);
            if (group_of[i] < 0)
                group_of[i] =
                    name_table_add(&known, arena_text(&keys, key, strlen(key)), known.count);
        }
    }
    const int64_t count = known.count;
    name_table_free(&known);
    arena_free(&keys);
    return count;
}

FindingGroups findings_fold(const Findings *findings) {
    int64_t *group_of = NEW(int64_t, findings->count);
    FindingGroups groups = {.count = assign_groups(findings, group_of)};
    groups.items = ARENA_NEW(&groups.arena, FindingGroup, groups.count);
    int64_t *members = ARENA_NEW(&groups.arena, int64_t, findings->count);
    int64_t *next = NEW(int64_t, groups.count);
    for (int64_t i = 0; i < findings->count; i++)
        groups.items[group_of[i]].count++;
    for (int64_t group = 0, start = 0; group < groups.count; start += groups.items[group++].count) {
        groups.items[group].members = members + start;
        next[group] = start;
    }
    for (int64_t i = 0; i < findings->count; i++)
        members[next[group_of[i]]++] = i;
    for (int64_t group = 0; group < groups.count; group++)
        groups.items[group].subject = subject_of(&groups.arena, findings, &groups.items[group]);
    free(next);
    free(group_of);
    return groups;
}

void finding_groups_free(FindingGroups *groups) {
    arena_free(&groups->arena);
    *groups = (FindingGroups){};
}
