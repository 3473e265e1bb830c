// One line of typing, with suggestions above it.
#pragma once

#include "model/support/memory.h"
#include "tui/widgets/list.h"

constexpr int32_t PROMPT_LIMIT = 1024;
constexpr int32_t SUGGESTION_LIMIT = 200;

typedef struct {
    const char *text, *note;
} Suggestion;

typedef struct Prompt Prompt;

struct Prompt {
    char text[PROMPT_LIMIT];
    int32_t cursor; // in bytes
    Suggestion suggestions[SUGGESTION_LIMIT];
    int32_t suggestion_count;
    bool has_choice; // the list's cursor is on a suggestion
    List list;
    Arena arena;
};

typedef enum { PROMPT_SAME, PROMPT_EDITED, PROMPT_ACCEPTED, PROMPT_DISMISSED } PromptEvent;

void prompt_set(Prompt *prompt, const char *text);

// `key` is a key's name, or the character typed. Enter accepts the chosen suggestion, if any.
PromptEvent prompt_press(Prompt *prompt, const char *key, bool is_character);

void prompt_clear_suggestions(Prompt *prompt);

// Copies both texts. False once the list is full.
bool prompt_suggest(Prompt *prompt, const char *text, const char *note);

// Suggests it only if it contains what was typed.
bool prompt_offer(Prompt *prompt, const char *text, const char *note);

// Suggests the files and folders that complete what was typed.
void prompt_suggest_paths(Prompt *prompt);

// What was typed as a path, with a leading ~ expanded. Free it afterwards.
char *path_expanded(const char *text);

// Draws the suggestions over the bottom of `above`.
void prompt_draw(Prompt *prompt, Pen line, Area above, const char *label, const char *hint);
