// What surrounds every view: the header, the tabs, the status line and the footer.
#include "gpu/device.h"
#include "tui/core/core.h"
#include "tui/views/common.h"
#include "tui/views/views.h"
#include "tui/widgets/chart.h"

constexpr int32_t SHOWN_FORMATS = 3;
constexpr int32_t PROGRESS_COLS = 20;
constexpr int32_t ROOMY_COLS = 100;

static Label device_name(const Browser *browser) {
    Label name;
    device_label(browser->device->device, name.text, sizeof name.text);
    return name;
}

static void pen_last(Pen *line, Style style, const char *text) {
    Pen pen = pen_take_right(line, clamp_i32(text_width(text) + 3, 0, pen_room(line) / 2));
    pen_text(&pen, style, "  %s", text);
}

static void draw_health(const Browser *browser, Pen *pen) {
    const Session *session = browser->session;
    const int64_t count = session->errors ? session->errors : session->warnings;
    if (browser->is_stale)
        pen_last(pen, STYLE_WARNING, "! changed: r reloads");
    else if (count)
        pen_last(pen, session->errors ? STYLE_ERROR : STYLE_WARNING,
                 label_printf(session->errors ? "✗ %s error%s" : "! %s warning%s",
                              text_integer(count).text, count == 1 ? "" : "s")
                     .text);
    else
        pen_last(pen, STYLE_GOOD, session->checked ? "✓ checked" : "✓ headers");
}

static void draw_header(const Browser *browser, Pen pen) {
    const Session *session = browser->session;
    const bool is_roomy = pen_room(&pen) >= ROOMY_COLS;
    pen_backdrop(&pen, BACKDROP_BAND);
    pen_last(&pen, STYLE_MUTED, device_name(browser).text);
    if (session)
        draw_health(browser, &pen);
    pen_text(&pen, STYLE_STRONG, " %s", session ? session->checkpoint->name : "quantscope");
    if (!session)
        return;
    const int64_t shards = session->checkpoint->shard_count;
    pen_fact(&pen, "", STYLE_PLAIN, "%s %s", text_count(session->values).text,
             is_roomy ? "parameters" : "params");
    pen_fact(&pen, "", STYLE_PLAIN, "%s", text_bytes(session->bytes).text);
    if (shards > 1)
        pen_fact(&pen, "", STYLE_PLAIN, "%s shards", text_integer(shards).text);
    for (int32_t i = 0; i < session->format_count && i < SHOWN_FORMATS && session->values; i++) {
        const double percent = 100 * (double)session->formats[i].values / (double)session->values;
        if (percent >= 0.5)
            pen_fact(&pen, "", STYLE_ACCENT, "%s %.0f%%", session->formats[i].format, percent);
    }
}

// In a narrow window only the current tab keeps its title.
static Label tab_title(const Browser *browser, const BrowserView *view) {
    int32_t needed = 0;
    for (int32_t i = 0; i < tabbed_view_count; i++)
        needed += 3 + text_width(tabbed_views[i]->title);
    const bool fits = needed <= browser->tabs.cols || view == browser->view;
    return fits ? label_printf(" %s", view->title) : (Label){};
}

static int32_t tab_cols(const Browser *browser, const BrowserView *view) {
    return 1 + text_width(tab_title(browser, view).text) +
           (browser->tabs.cols < ROOMY_COLS ? 1 : 3);
}

const BrowserView *tab_at(const Browser *browser, int32_t y, int32_t x) {
    for (int32_t i = 0; i < tabbed_view_count && area_contains(browser->tabs, y, 0); i++) {
        x -= tab_cols(browser, tabbed_views[i]);
        if (x < 0)
            return tabbed_views[i];
    }
    return nullptr;
}

// At the right of the line. False if it does not fit.
static bool draw_gauge(const Browser *browser, Pen line) {
    const Label against = gauge_label(browser->session, browser->gauge);
    const int32_t cols = text_width(against.text) + 10;
    if (cols > pen_room(&line))
        return false;
    Pen pen = pen_take_right(&line, cols);
    pen_text(&pen, STYLE_MUTED, " against ");
    pen_text(&pen, STYLE_COUNTERPART, "%s ", against.text);
    return true;
}

// The rule beneath the tabs is heavier under the current one. Where the tabs fill their line, the
// gauge goes on the rule, to one side of that mark.
static void draw_tabs(Browser *browser, Area area) {
    browser->tabs = area;
    Pen pen = pen_at(area, 0);
    Pen before = pen_at(area, 1);
    Pen after = before;
    pen_repeat(&before, STYLE_FAINT, "─", area.cols);
    pen_skip(&pen, 1);
    for (int32_t i = 0; i < tabbed_view_count; i++) {
        const BrowserView *view = tabbed_views[i];
        const bool is_current = view == browser->view;
        Pen tab = pen_take(&pen, tab_cols(browser, view));
        const int32_t start = tab.x;
        pen_text(&tab, is_current ? STYLE_KEY : STYLE_FAINT, "%c", view->keys[0]);
        pen_text(&tab, is_current ? STYLE_STRONG : STYLE_MUTED, "%s",
                 tab_title(browser, view).text);
        if (is_current) {
            before = pen_take(&after, start - after.x);
            pen_repeat(&after, STYLE_ACCENT, "━", tab.x - start);
        }
    }
    if (browser->gauge != GAUGE_NONE && !draw_gauge(browser, pen) && !draw_gauge(browser, after))
        draw_gauge(browser, before);
}

static void draw_progress(const Browser *browser, Pen *pen, const Job *job) {
    const Progress *progress = job->runner.progress;
    const double share = job_share(job);
    pen_text(pen, STYLE_STRONG, " %s ", job->kind->title);
    if (!isnan(share)) {
        const int32_t filled = (int32_t)(share * PROGRESS_COLS);
        pen_repeat(pen, STYLE_ACCENT, "━", filled);
        pen_repeat(pen, STYLE_FAINT, "─", PROGRESS_COLS - filled);
        pen_text(pen, STYLE_PLAIN, " %2.0f%%", floor(100 * share));
        pen_fact(pen, "", STYLE_PLAIN, "%s/s",
                 text_bytes((int64_t)((double)progress->bytes / job_seconds(job))).text);
        pen_fact(pen, "on", STYLE_PLAIN, "%s",
                 progress->used_gpu ? device_name(browser).text : "cpu");
    }
    if (job->kind->lane != LANE_CHORE)
        pen_fact(pen, "", STYLE_MUTED, "Esc cancels");
    pen_skip(pen, 1);
}

// A long message takes the lines above too.
static void draw_status(const Browser *browser, Area *body) {
    const char *message = browser->message.message;
    const Job *job = jobs_status(browser->jobs).foremost;
    Pen pen = pen_at(area_take_bottom(body, 1), 0);
    pen_text(&pen, STYLE_FAINT, "─");
    if (*message && text_width(message) + 3 > pen_room(&pen)) {
        Area lines =
            area_take_bottom(body, clamp_i32(paragraph_rows(message, body->cols - 2), 1, 4));
        lines = area_inset(lines, 0, 1);
        draw_paragraph(&lines, browser->message_style, "%s", message);
    } else if (*message) {
        pen_text(&pen, browser->message_style, " %s ", message);
    }
    if (job && pen_room(&pen) > 2 * PROGRESS_COLS)
        draw_progress(browser, &pen, job);
    pen_repeat(&pen, STYLE_FAINT, "─", pen_room(&pen));
}

Label keys_shown(const char *keys) {
    if (theme_has_unicode() && strcmp(keys, "Enter") == 0)
        return (Label){"⏎"};
    if (theme_has_unicode() && strcmp(keys, "Up Down Left Right") == 0)
        return (Label){"↑ ↓ ← →"};
    return label_printf("%s", keys);
}

static void pen_key(Pen *pen, const char *keys, const char *label) {
    const Label shown = keys_shown(keys);
    if (text_width(shown.text) + text_width(label) + 3 > pen_room(pen))
        return;
    pen_text(pen, STYLE_KEY, " %s", shown.text);
    pen_text(pen, STYLE_MUTED, " %s ", label);
}

static bool is_overridden(Browser *browser, const Action *action) {
    const BrowserView *view = browser->view;
    for (int32_t i = 0; i < view->action_count && &view->actions[i] != action; i++)
        if (strcmp(view->actions[i].keys, action->keys) == 0 &&
            action_applies(browser, &view->actions[i]))
            return true;
    return false;
}

static void pen_actions(Browser *browser, Pen *pen, const Action *actions, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (actions[i].label && action_applies(browser, &actions[i]) &&
            !is_overridden(browser, &actions[i]))
            pen_key(pen, actions[i].keys, actions[i].label);
}

static void draw_footer(Browser *browser, Pen pen) {
    Pen always = pen_take_right(&pen, 16);
    pen_key(&always, "?", "help");
    pen_key(&always, "q", "quit");
    if (!browser->view)
        return;
    pen_actions(browser, &pen, browser->view->actions, browser->view->action_count);
    pen_actions(browser, &pen, browser_actions, browser_action_count);
    if (browser_previous_view(browser))
        pen_key(&pen, "Esc", "back");
}

void browser_draw(Browser *browser, Area screen) {
    draw_header(browser, pen_next(&screen));
    const Pen footer = pen_at(area_take_bottom(&screen, 1), 0);
    if (browser->session)
        draw_tabs(browser, area_take_top(&screen, screen.rows > 12 ? 2 : 1));
    draw_status(browser, &screen);
    browser->drawn = browser->view;
    if (browser->view)
        browser->view->draw(browser, area_inset(screen, 0, 1));
    if (browser->question)
        prompt_draw(&browser->prompt, footer, screen, browser->question->label,
                    browser->question->hint);
    else
        draw_footer(browser, footer);
}
