// The browser as its views see it.
#pragma once

#include "model/analysis/search.h"
#include "model/job.h"
#include "tui/browser.h"
#include "tui/core/place.h"
#include "tui/core/terminal.h"
#include "tui/core/view.h"

constexpr int32_t VIEW_LIMIT = 24;
constexpr int32_t TYPE_AHEAD = 256;
constexpr int32_t DEVICE_CHOICES = 16;

// The weights under the tree's cursor when it was last left. They last as long as the session.
typedef struct {
    Label name;
    Selection selection;
} Scope;

typedef struct {
    const BrowserView *view;
    void *state;
} ViewState;

typedef struct {
    struct Device *device;
    char choice[32];
} ChosenDevice;

struct Browser {
    // For views to read and to set.
    Jobs *jobs;
    Session *session; // nullptr until something is open
    Place place;
    Scope scope;
    Gauge gauge; // what every view sets weights against
    Ties ties;
    Key key;     // the last one pressed
    Arena arena; // for texts that must last as long as the program

    // The core's own.
    const BrowserOptions *options;
    const BrowserView *view;
    const BrowserView *drawn;             // the one that was last laid out
    const BrowserView *trail[VIEW_LIMIT]; // the way back
    int32_t trail_length;
    ViewState states[VIEW_LIMIT];
    const Question *question; // nullptr unless the prompt is open
    Prompt prompt;
    Error message;
    Style message_style;
    Area tabs;

    Job *opening;
    Key typed_ahead[TYPE_AHEAD]; // while there is no session yet
    int32_t typed_ahead_count;
    struct Retired *retired;
    double shards_checked; // when
    bool is_stale;         // a shard has changed since it was read

    ChosenDevice devices[DEVICE_CHOICES];
    const ChosenDevice *device;
    Job *starting_device;
    double last_rested;

    bool is_quitting;
    Error failure; // why the program cannot go on
};

// A view's own state, which starts zeroed and lasts as long as the program.
void *browser_state(Browser *browser, const BrowserView *view);

void browser_show(Browser *browser, const BrowserView *view);
void browser_show_pressed(Browser *browser); // the view whose key was pressed, if any
void browser_back(Browser *browser);
const BrowserView *browser_previous_view(const Browser *browser); // nullptr if there is none

// Goes to a byte: in the block view if a value lives there, else in the hex view.
void browser_show_byte(Browser *browser, const Shard *shard, int64_t offset);

// Shows the block view, and moves there to what a search of these matrices finds.
void browser_search(Browser *browser, Sought sought, const Weight *weight, MatrixRange matrices,
                    Rect rect);

// For an action that has several keys.
bool browser_pressed(const Browser *browser, const char *keys);

// Shows a message until the next key.
[[gnu::format(printf, 3, 4)]] void browser_say(Browser *browser, Style style, const char *format,
                                               ...);

// Opens the prompt with this text in it.
void browser_ask(Browser *browser, const Question *question, const char *text);
void suggest_paths(Browser *browser, Prompt *prompt);

// Asks what to set weights against: the reference, a target or nothing.
void browser_choose_gauge(Browser *browser);

void browser_ask_reference(Browser *browser);

// Each opens a new session in the background, and copies what it is given.
void browser_open(Browser *browser, const char *path, const char *reference); // that may be nullptr
void browser_open_demo(Browser *browser, const char *form); // one of the folders of demo.h
void browser_read_as(Browser *browser, const char *reading, const char *const *weights,
                     int64_t weight_count);
void browser_forget_readings(Browser *browser);
