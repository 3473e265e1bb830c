// What a view is: a small table of callbacks, and the list of actions that gives its keys, its
// footer and its help.
#pragma once

#include <stddef.h>

#include "tui/widgets/prompt.h"

typedef struct Browser Browser;

typedef struct {
    const char *keys;  // names as terminal.h gives them, between spaces; "Space" for a space
    const char *label; // in the footer; nullptr to leave it to the help
    const char *help;
    void (*run)(Browser *browser);
    bool (*applies)(Browser *browser); // nullptr if it always does
    const char *aliases;               // more keys, which the footer leaves out
} Action;

// Every callback but `draw` is optional.
typedef struct {
    const char *title;
    const char *keys; // that show it from anywhere; the first is its tab's digit
    size_t state_size;
    bool needs_no_session;
    bool shows_bytes; // it takes the offsets at which no value lives
    void (*enter)(Browser *browser);
    void (*leave)(Browser *browser);
    void (*draw)(Browser *browser, Area area);
    void (*move)(Browser *browser, Move movement); // arrows, pages and the wheel
    void (*click)(Browser *browser, int32_t y, int32_t x);
    // Frees what the state holds, and drops its pointers into the session, which is about to end.
    // If the view is showing, `enter` follows with the next session.
    void (*reset)(Browser *browser);
    const Action *actions; // these come before the browser's own
    int32_t action_count;
} BrowserView;

// Something to type. Every callback but `accept` is optional.
typedef struct {
    const char *label;
    const char *hint;                                  // shown while nothing is typed
    void (*suggest)(Browser *browser, Prompt *prompt); // at the start, and after each edit
    bool picks; // Enter takes the first suggestion unless another is chosen
    void (*accept)(Browser *browser, const char *text);
    void (*dismiss)(Browser *browser);
} Question;
