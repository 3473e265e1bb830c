// Getting from view to view, and from weight to weight.
#include <stdarg.h>
#include <stdio.h>

#include "tui/core/core.h"
#include "tui/views/views.h"

void *browser_state(Browser *browser, const BrowserView *view) {
    ViewState *held = browser->states;
    while (held->view && held->view != view)
        held++;
    if (!held->view)
        *held = (ViewState){view, NEW(char, view->state_size)};
    return held->state;
}

void browser_say(Browser *browser, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(browser->message.message, sizeof browser->message.message, format, arguments);
    va_end(arguments);
    browser->message_style = style;
}

void browser_enter_view(Browser *browser) {
    if (browser->view->enter)
        browser->view->enter(browser);
}

// A view that is already on the way back cuts the way short there.
void browser_show(Browser *browser, const BrowserView *view) {
    const BrowserView *left = browser->view;
    if (left && left->leave)
        left->leave(browser);
    int32_t length = 0;
    while (length < browser->trail_length && browser->trail[length] != view)
        length++;
    if (length == browser->trail_length && left && left != view && left != &help_view)
        browser->trail[length++] = left;
    browser->trail_length = length;
    browser->view = view;
    browser_enter_view(browser);
}

void browser_show_pressed(Browser *browser) {
    for (int32_t i = 0; i < tabbed_view_count; i++)
        if (browser_pressed(browser, tabbed_views[i]->keys))
            browser_show(browser, tabbed_views[i]);
}

const BrowserView *browser_previous_view(const Browser *browser) {
    return browser->trail_length ? browser->trail[browser->trail_length - 1] : nullptr;
}

void browser_back(Browser *browser) {
    if (browser->trail_length)
        browser_show(browser, browser_previous_view(browser));
}

void browser_reset_views(Browser *browser) {
    browser->drawn = nullptr;
    for (const ViewState *held = browser->states; held->view; held++)
        if (held->view->reset)
            held->view->reset(browser);
}

void browser_show_byte(Browser *browser, const Shard *shard, int64_t offset) {
    const bool has_value = place_go_to_byte(&browser->place, browser->session, shard, offset);
    const BrowserView *view = &block_view;
    for (int32_t i = 0; i < tabbed_view_count; i++)
        if (tabbed_views[i]->shows_bytes && (!has_value || browser->view == tabbed_views[i]))
            view = tabbed_views[i];
    browser_show(browser, view);
}

typedef struct {
    Browser *browser;
    Search search;
} SearchRequest;

static bool run_search(Job *job) {
    const SearchRequest *request = job->request;
    return search_run(&job->runner, &request->search, job->result, &job->error);
}

static void finish_search(Job *job) {
    const SearchRequest *request = job->request;
    const Found *found = job->result;
    Browser *browser = request->browser;
    const Sought sought = request->search.sought;
    if (job->state == JOB_FAILED)
        browser_say(browser, STYLE_ERROR, "%s", job->error.message);
    if (job->state != JOB_DONE || browser->place.weight != request->search.subject.weight)
        return;
    if (found->index < 0) {
        browser_say(browser, STYLE_GOOD,
                    sought == SOUGHT_NON_FINITE ? "✓ every value is finite"
                    : sought == SOUGHT_LARGEST  ? "there is no finite value"
                                                : "✓ no value differs");
        return;
    }
    browser->place = place_of_index(browser->place.weight, found->index);
    if (sought == SOUGHT_LARGEST)
        browser_say(browser, STYLE_PLAIN, "the largest magnitude: %.6g", found->size);
    else if (sought == SOUGHT_WORST_BLOCK)
        browser_say(browser, STYLE_PLAIN, "the worst block against %s: its RMS error is %.3g",
                    gauge_name(browser->gauge), found->size);
}

void browser_search(Browser *browser, Sought sought, const Weight *weight, MatrixRange matrices,
                    Rect rect) {
    static const JobKind kind = {.title = "searching",
                                 .lane = LANE_BACKGROUND,
                                 .request_size = sizeof(SearchRequest),
                                 .result_size = sizeof(Found),
                                 .run = run_search,
                                 .finish = finish_search};
    const Gauge gauge = sought == SOUGHT_WORST_BLOCK ? browser->gauge : GAUGE_NONE;
    const char *obstacle = sought == SOUGHT_WORST_BLOCK && gauge == GAUGE_NONE
                               ? "there is nothing to set it against: press v or c"
                               : session_obstacle(browser->session, weight, gauge);
    if (obstacle) {
        browser_say(browser, STYLE_WARNING, "%s", obstacle);
        return;
    }
    Place *place = &browser->place;
    if (place->weight != weight || place->matrix < matrices.first || place->matrix >= matrices.end)
        *place = place_at(weight, matrices.first, rect.row, rect.col);
    const SearchRequest request = {browser,
                                   {.sought = sought,
                                    .subject = session_subject(browser->session, weight, gauge),
                                    .matrices = matrices,
                                    .rect = rect,
                                    .after = place_flat(place)}};
    jobs_forget_kind(browser->jobs, &kind);
    jobs_start(browser->jobs, &kind, &request);
    browser_show(browser, &block_view);
}

// Names are in natural order, so the nearest that differs in only this number is the neighbour.
static const Weight *sibling(const Checkpoint *checkpoint, const Weight *weight, int32_t fold,
                             int64_t step) {
    const char *number = name_number_text(weight->name, fold);
    if (!number)
        return nullptr;
    const size_t before = (size_t)(number - weight->name);
    const char *after = strchrnul(number, '.');
    for (int64_t i = weight - checkpoint->weights + step; i >= 0 && i < checkpoint->weight_count;
         i += step) {
        const char *name = checkpoint->weights[i].name;
        if (strncmp(name, weight->name, before) != 0)
            break;
        if (strcmp(strchrnul(name + before, '.'), after) == 0)
            return &checkpoint->weights[i];
    }
    return nullptr;
}

void browser_step_sibling(Browser *browser) {
    const Place from = browser->place;
    const int64_t step = browser_pressed(browser, "] }") ? 1 : -1;
    const bool by_expert = browser_pressed(browser, "{ }");
    const Weight *weight = place_owner(&from, browser->session);
    int64_t matrix = from.matrix;
    if (weight && by_expert && weight_is_stack(weight))
        matrix += step;
    else if (weight)
        weight = sibling(browser->session->checkpoint, weight, by_expert, step);
    if (!weight || (by_expert && (matrix < 0 || matrix >= weight->matrices))) {
        browser_say(browser, STYLE_MUTED, "there is no %s %s", step > 0 ? "later" : "earlier",
                    by_expert ? "expert" : "layer");
        return;
    }
    browser->place = place_at(weight, matrix, from.row, from.col);
    browser_enter_view(browser);
}
