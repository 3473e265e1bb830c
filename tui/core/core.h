// What the parts of the browser's core ask of each other. Views do not need it.
#pragma once

#include "tui/core/state.h"

#define STILL_WRITING "a checkpoint is being written: wait, or press Esc to cancel it"

// actions.c
extern const Action browser_actions[];
extern const int32_t browser_action_count;
void browser_press(Browser *browser, const Key *key);
bool action_applies(Browser *browser, const Action *action);

// navigation.c
void browser_enter_view(Browser *browser);
void browser_reset_views(Browser *browser);
void browser_step_sibling(Browser *browser);

// copy.c
void browser_copy(Browser *browser);

// go_to.c
void browser_ask_where(Browser *browser);
bool browser_go_to(Browser *browser, const char *name, const char *at, Error *error);

// opening.c
void browser_open_options(Browser *browser);
void browser_reload(Browser *browser);
void browser_stop_opening(Browser *browser);
void browser_notice_changes(Browser *browser);
void browser_close_retired(Browser *browser);
void browser_close_sessions(Browser *browser);

// readings.c
void browser_ask_reading(Browser *browser);

// device_choice.c
bool browser_start_devices(Browser *browser);
void browser_ask_device(Browser *browser);
double browser_tend_device(Browser *browser); // seconds until it needs tending again; -1 for never
void browser_destroy_devices(Browser *browser);

// frame.c
void browser_draw(Browser *browser, Area screen);
const BrowserView *tab_at(const Browser *browser, int32_t y, int32_t x); // or nullptr
Label keys_shown(const char *keys);
