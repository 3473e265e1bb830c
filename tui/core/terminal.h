// The terminal: taken over for curses, and given back however the program ends. Meanwhile whatever
// is written to stderr is held back.
#pragma once

#include "model/support/error.h"
#include "tui/widgets/canvas.h"

// A character as itself, or a name: Enter, Esc, Tab, Shift-Tab, Backspace, Delete, Up, Down, Left,
// Right, PgUp, PgDn, Home, End, F1, ^A to ^Z, Click, WheelUp, WheelDown.
typedef struct {
    char name[16];
    bool is_character;
    int32_t y, x; // of the mouse
} Key;

bool terminal_start(bool mouse, Error *error);
void terminal_stop(void);

// Ends the process by the signal that asked it to stop, if one did.
void terminal_obey_signal(void);

Area terminal_begin_frame(void);

// Shows the frame, then sleeps until there is input, `alarm` is readable, or the time is up (-1 for
// never). False if the program should end.
bool terminal_show_and_wait(int32_t alarm, int32_t milliseconds);

// Never waits. False if there is no key.
bool terminal_read_key(Key *key);

void terminal_repaint(void);
void terminal_copy(const char *text); // to the clipboard
