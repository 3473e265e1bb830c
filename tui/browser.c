#include <stdio.h>

#include "tui/core/core.h"

// How often progress is redrawn, and how long a burst of keys may put off a frame.
static const double FRAME_SECONDS = 0.05;

// Keys act on what a view has laid out, so a view is drawn before it gets any.
static void press(Browser *browser, const Key *key) {
    if (browser->view != browser->drawn)
        browser_draw(browser, terminal_begin_frame());
    browser_press(browser, key);
}

// False if more keys may be waiting.
static bool take_keys(Browser *browser) {
    if (!browser->opening) {
        for (int32_t i = 0; i < browser->typed_ahead_count && browser->session; i++)
            press(browser, &browser->typed_ahead[i]);
        browser->typed_ahead_count = 0;
    }
    const double deadline = seconds_now() + FRAME_SECONDS;
    for (Key key; !browser->is_quitting && terminal_read_key(&key);) {
        if (key.name[0])
            press(browser, &key);
        if (seconds_now() > deadline)
            return false;
    }
    return true;
}

static void run_frames(Browser *browser) {
    for (;;) {
        jobs_collect(browser->jobs);
        const bool caught_up = take_keys(browser);
        if (browser->is_quitting)
            return;
        const double device_due = browser_tend_device(browser);
        browser_draw(browser, terminal_begin_frame());
        browser_close_retired(browser);
        jobs_dispatch(browser->jobs);
        const double pause = !caught_up                          ? 0
                             : jobs_status(browser->jobs).active ? FRAME_SECONDS
                                                                 : device_due;
        const bool goes_on = terminal_show_and_wait(jobs_sleep(browser->jobs),
                                                    pause < 0 ? -1 : (int32_t)ceil(pause * 1000));
        jobs_wake(browser->jobs);
        if (!goes_on)
            return;
    }
}

static void destroy(Browser *browser) {
    browser_reset_views(browser);
    jobs_destroy(browser->jobs);
    browser_close_sessions(browser);
    browser_destroy_devices(browser);
    for (int32_t i = 0; i < VIEW_LIMIT; i++)
        free(browser->states[i].state);
    prompt_clear_suggestions(&browser->prompt);
    arena_free(&browser->arena);
    free(browser);
}

int32_t browser_run(const BrowserOptions *options) {
    Browser *browser = NEW(Browser, 1);
    browser->options = options;
    browser->jobs = jobs_create(options->threads);
    if (terminal_start(!options->no_mouse, &browser->failure)) {
        if (browser_start_devices(browser)) {
            browser_open_options(browser);
            run_frames(browser);
        }
        terminal_stop();
    }
    char failure[2 * sizeof(Error)];
    text_printable(browser->failure.message, failure, sizeof failure);
    if (*failure)
        fprintf(stderr, "quantscope: %s\n", failure);
    destroy(browser);
    terminal_obey_signal();
    return *failure ? 2 : 0;
}
