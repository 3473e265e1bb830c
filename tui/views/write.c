// Writes the converted checkpoint, in the background.
#include <stdio.h>

#include "model/session/survey.h"
#include "model/support/span.h"
#include "model/writer/spelling.h"
#include "model/writer/writer.h"
#include "tui/views/common.h"
#include "tui/views/views.h"
#include "tui/widgets/form.h"

enum {
    FIELD_TARGET,
    FIELD_WEIGHTS,
    FIELD_LAYOUT,
    FIELD_EXACT,
    FIELD_FOLDER,
    FIELD_START,
    FIELD_COUNT
};

static const Suggestion layouts[] = {
    {"usual", "the source's own, else ModelOpt's"},
    {"modelopt", "for TensorRT-LLM, vLLM and SGLang"},
    {"compressed-tensors", "for vLLM and transformers"},
};

typedef struct {
    int32_t target, layout;
    bool is_narrowed; // to the transcode view's scope
    bool exact;
    char folder[PROMPT_LIMIT]; // empty for the usual name
} Settings;

typedef struct {
    Browser *browser;
    Session *session;
    Selection selection;
    Settings settings;
    Ties ties;
} Order;

typedef struct {
    List form;
    Settings settings;
    Settings last;  // of the last order, and what came of it
    JobState state; // JOB_QUEUED before the first
    WriteReport report;
    Error error;
} Writer;

static Writer *state_of(Browser *browser) {
    return browser_state(browser, &write_view);
}

static bool run(Job *job) {
    const Order *order = job->request;
    const Settings *settings = &order->settings;
    const Selection selection = survey_worth_trying(order->session, order->selection);
    const WriteRequest request = {.source = order->session->checkpoint,
                                  .trial = {.ranges = order->session->ranges,
                                            .selection = &selection,
                                            .targets = {target_at(settings->target)},
                                            .target_count = 1,
                                            .ties = order->ties},
                                  .folder = settings->folder,
                                  .layout =
                                      settings->layout ? layouts[settings->layout].text : nullptr,
                                  .exact = settings->exact};
    const WriteOutcome outcome =
        checkpoint_write(&job->runner, &request, &(TrialSink){}, job->result, &job->error);
    free(selection.weights);
    return outcome == WRITE_DONE;
}

static void finish(Job *job) {
    const Order *order = job->request;
    Browser *browser = order->browser;
    Writer *view = state_of(browser);
    view->state = job->state;
    view->report = *(const WriteReport *)job->result;
    view->error = job->error;
    if (browser->view == &write_view)
        return;
    if (job->state == JOB_DONE)
        browser_say(browser, STYLE_GOOD, "✓ wrote %s", order->settings.folder);
    else
        browser_say(browser, STYLE_ERROR, "%s", job->error.message);
}

// In the current folder, after the checkpoint and the format.
static Settings full_settings(Browser *browser) {
    Settings settings = state_of(browser)->settings;
    const Span name =
        span_less(span_last(span_of(browser->session->checkpoint->name), '/'), ".safetensors");
    if (!settings.folder[0])
        snprintf(settings.folder, sizeof settings.folder, "%.*s-%s", (int)name.length, name.text,
                 target_at(settings.target)->format);
    return settings;
}

static void start(Browser *browser) {
    static const JobKind kind = {.title = "writing",
                                 .lane = LANE_BACKGROUND,
                                 .writes = true,
                                 .request_size = sizeof(Order),
                                 .result_size = sizeof(WriteReport),
                                 .run = run,
                                 .finish = finish};
    Writer *view = state_of(browser);
    if (browser->opening) {
        browser_say(browser, STYLE_WARNING, "wait until the checkpoint is open again");
        return;
    }
    view->last = full_settings(browser);
    view->state = JOB_RUNNING;
    const Order order = {browser, browser->session,
                         view->last.is_narrowed ? transcode_scope(browser).selection
                                                : browser->session->selection,
                         view->last, browser->ties};
    jobs_start(browser->jobs, &kind, &order);
}

static bool can_narrow(Browser *browser) {
    return transcode_scope(browser).selection.count < browser->session->selection.count;
}

static void draw_form(Browser *browser, Area *area) {
    const Settings settings = full_settings(browser);
    const Target *target = target_at(settings.target);
    const Scope scope = transcode_scope(browser);
    const char *all =
        browser->session->source.glob_count ? "those that match" : "all linear layers";
    const Field fields[FIELD_COUNT] = {
        {"target", target->name, target->summary, true},
        {"convert", settings.is_narrowed ? scope.name.text : all, "the rest is copied",
         can_narrow(browser)},
        {"layout", layouts[settings.layout].text, layouts[settings.layout].note, true},
        {"exact", settings.exact ? "yes" : "no", "write nothing unless it is lossless", true},
        {"folder", settings.folder, "must be new", false},
        {"", state_of(browser)->state == JOB_RUNNING ? "writing…" : "[ Write ]", "", false}};
    form_draw(&state_of(browser)->form, area, fields, FIELD_COUNT);
}

static void draw_report(Area area, const Writer *view) {
    const TrialSummary *summary = &view->report.summary;
    const ErrorFigures figures = error_figures(&summary->total.targets[0].error.tally);
    draw_paragraph(&area, STYLE_GOOD, "✓ Wrote %s: %s, in the %s layout", view->last.folder,
                   text_bytes(view->report.bytes).text, view->report.layout);
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_PLAIN, "%s converted", text_integer(summary->measured).text);
    if (summary->verdict == VERDICT_LOSSLESS)
        pen_fact(&pen, "", STYLE_GOOD, "lossless");
    else
        pen_error(&pen, &figures);
    area_take_top(&area, 1);
    draw_paragraph(&area, STYLE_MUTED, "Press o to open it.");
}

static void draw_outcome(Area area, const Writer *view) {
    if (view->state == JOB_DONE)
        draw_report(area, view);
    else if (view->state == JOB_FAILED)
        draw_paragraph(&area, STYLE_ERROR, "✗ %s", view->error.message);
    else if (view->state == JOB_CANCELLED)
        draw_paragraph(&area, STYLE_WARNING, "Cancelled. Nothing was left on disk.");
    else if (view->state == JOB_RUNNING)
        draw_paragraph(&area, STYLE_PLAIN,
                       "Writing %s… It goes on while you look at other views; Esc cancels it.",
                       view->last.folder);
    else
        draw_paragraph(&area, STYLE_MUTED,
                       "The folder appears complete or not at all, and the "
                       "source is only read. Nothing is calibrated, so the result is weight-only.");
}

static void draw(Browser *browser, Area area) {
    Pen title = pen_next(&area);
    pen_text(&title, STYLE_HEADING, "Write a converted copy of ");
    pen_name(&title, STYLE_STRONG, browser->session->checkpoint->name);
    if (browser->ties == TIES_ZERO)
        pen_fact(&title, "", STYLE_ACCENT, "ties to zero");
    area_take_top(&area, 1);
    draw_form(browser, &area);
    area_take_top(&area, 1);
    draw_outcome(area_inset(area, 0, 1), state_of(browser));
}

static bool is_writable(int32_t target) {
    return form_of_target(target_at(target)) != FORM_OTHER;
}

static void turn(Browser *browser, int32_t step) {
    Writer *view = state_of(browser);
    Settings *settings = &view->settings;
    switch (view->form.cursor) {
    case FIELD_TARGET:
        do
            settings->target = form_turn(settings->target, step, target_count());
        while (!is_writable(settings->target));
        break;
    case FIELD_WEIGHTS:
        settings->is_narrowed = !settings->is_narrowed && can_narrow(browser);
        break;
    case FIELD_LAYOUT:
        settings->layout = form_turn(settings->layout, step, COUNT_OF(layouts));
        break;
    case FIELD_EXACT: settings->exact ^= true; break;
    default: break;
    }
}

static void move(Browser *browser, Move movement) {
    if (movement == MOVE_LEFT || movement == MOVE_RIGHT)
        turn(browser, movement == MOVE_LEFT ? -1 : 1);
    else
        list_move(&state_of(browser)->form, movement, FIELD_COUNT);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    list_click(&state_of(browser)->form, y, x, FIELD_COUNT);
}

static void accept_folder(Browser *browser, const char *text) {
    Settings *settings = &state_of(browser)->settings;
    char *path = path_expanded(text);
    if (strlen(path) < sizeof settings->folder)
        memcpy(settings->folder, path, strlen(path) + 1);
    else
        browser_say(browser, STYLE_ERROR, "that path is too long");
    free(path);
}

static void change(Browser *browser) {
    static const Question question = {.label = "folder",
                                      .hint = "a new folder; Tab completes",
                                      .suggest = suggest_paths,
                                      .accept = accept_folder};
    if (state_of(browser)->form.cursor == FIELD_FOLDER)
        browser_ask(browser, &question, state_of(browser)->settings.folder);
    else
        turn(browser, 1);
}

static void open_result(Browser *browser) {
    const Source *source = &browser->session->source;
    browser_open(browser, state_of(browser)->last.folder,
                 source->path_count == 1 ? source->paths[0] : nullptr);
}

static void enter(Browser *browser) {
    Writer *view = state_of(browser);
    const int32_t target = gauge_target_index(transcode_gauge(browser));
    if (!browser_pressed(browser, "w") || view->state == JOB_RUNNING)
        return;
    view->form.cursor = FIELD_START;
    view->settings.is_narrowed = false;
    if (is_writable(target))
        view->settings.target = target;
    else
        browser_say(browser, STYLE_WARNING, "%s can be measured, but not written",
                    target_at(target)->name);
}

static void reset(Browser *browser) {
    *state_of(browser) = (Writer){.settings.target = state_of(browser)->settings.target};
}

static bool is_on_setting(Browser *browser) {
    return state_of(browser)->form.cursor != FIELD_START;
}

static bool can_start(Browser *browser) {
    return !is_on_setting(browser) && state_of(browser)->state != JOB_RUNNING;
}

static bool has_written(Browser *browser) {
    return state_of(browser)->state == JOB_DONE;
}

static const Action actions[] = {
    {"Enter", "write", "on the last line, write the checkpoint", start, can_start, nullptr},
    {"Enter", "change", "type the folder, or take the next choice", change, is_on_setting, nullptr},
    {"o", "open it", "open what was written, against its source", open_result, has_written,
     nullptr},
};

const BrowserView write_view = {.title = "Write",
                                .state_size = sizeof(Writer),
                                .enter = enter,
                                .draw = draw,
                                .move = move,
                                .click = click,
                                .reset = reset,
                                .actions = actions,
                                .action_count = COUNT_OF(actions)};
