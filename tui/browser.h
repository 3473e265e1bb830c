// The browser: the full-screen face of the program.
#pragma once

#include <stdint.h>

// The options as they were typed. A text is nullptr when it was not given.
typedef struct {
    const char *const *paths; // with none, the browser offers a choice
    int32_t path_count;
    bool demo;             // opens generated checkpoints instead of `paths`
    const char *reference; // --ref
    const char *weight;    // --weight
    const char *at;        // --at
    const char *reading;   // --read-as
    const char *const *globs;
    int32_t glob_count;
    int64_t expert;     // -1 for all
    const char *device; // nullptr is auto
    int32_t threads;    // at least 1
    bool no_mouse;
} BrowserOptions;

// Needs the locale set, and a terminal on stdout. Returns the exit status: 0, or 2 after it has
// said on stderr why it could not run.
int32_t browser_run(const BrowserOptions *options);
