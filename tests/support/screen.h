// Drives the real program in a terminal (tmux), from an interactive shell, as a user would.
//
//     screen_start(100, 30, "quantscope %s", path);
//     screen_wait("layers.{0..3}");
//     screen_keys("j Enter");
//     screen_wait("high nibble");
//     screen_quit();
#pragma once

#include <stdint.h>
#include <sys/types.h>

// Replaces any earlier terminal. When the command ends, the shell prints "status=N".
[[gnu::format(printf, 3, 4)]] void screen_start(int32_t cols, int32_t rows, const char *format,
                                                ...);

// tmux's names between spaces: "j Enter Escape Tab BTab BSpace NPage Space C-c".
void screen_keys(const char *keys);
void screen_type(const char *text);
void screen_resize(int32_t cols, int32_t rows);

// Rows and columns count from 0, and must be below 94.
typedef enum { MOUSE_CLICK = 0, MOUSE_WHEEL_UP = 64, MOUSE_WHEEL_DOWN } MouseButton;
void screen_mouse(MouseButton button, int32_t y, int32_t x);

// What is on screen now, without or with its escape sequences. Valid until the test program ends.
const char *screen_text(void);
const char *screen_colours(void);

// The first line on screen that contains the text, once there is one.
#define screen_wait(text) screen_wait_at(text, true, __FILE__, __LINE__)
#define screen_wait_gone(text) screen_wait_at(text, false, __FILE__, __LINE__)
const char *screen_wait_at(const char *text, bool present, const char *file, int32_t line);

// Presses q, and fails unless the program ends with status 0.
void screen_quit(void);

// Runs a tmux command on the terminal, such as "display -p '#{alternate_on}'", for its output.
[[gnu::format(printf, 1, 2)]] const char *screen_tmux(const char *format, ...);

// The program's process.
pid_t screen_process(void);
