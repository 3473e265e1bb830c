// What each key does, wherever the view has no use for it.
#include "tui/core/core.h"
#include "tui/views/views.h"

constexpr int32_t WHEEL_LINES = 3;

bool browser_pressed(const Browser *browser, const char *keys) {
    const char *name = strcmp(browser->key.name, " ") == 0 ? "Space" : browser->key.name;
    for (const char *key = keys; key && *key; key += strspn(key, " ")) {
        const size_t length = strcspn(key, " ");
        if (length == strlen(name) && strncmp(key, name, length) == 0)
            return true;
        key += length;
    }
    return false;
}

static void suggest(Browser *browser) {
    prompt_clear_suggestions(&browser->prompt);
    if (browser->question->suggest)
        browser->question->suggest(browser, &browser->prompt);
    browser->prompt.has_choice = browser->question->picks && browser->prompt.suggestion_count > 0;
}

void browser_ask(Browser *browser, const Question *question, const char *text) {
    browser->question = question;
    prompt_set(&browser->prompt, text);
    suggest(browser);
}

void suggest_paths(Browser *, Prompt *prompt) {
    prompt_suggest_paths(prompt);
}

static void answer(Browser *browser) {
    const Question *question = browser->question;
    const PromptEvent event =
        prompt_press(&browser->prompt, browser->key.name, browser->key.is_character);
    if (event == PROMPT_EDITED)
        suggest(browser);
    if (event == PROMPT_ACCEPTED || event == PROMPT_DISMISSED)
        browser->question = nullptr;
    if (event == PROMPT_DISMISSED && question->dismiss)
        question->dismiss(browser);
    if (event == PROMPT_ACCEPTED) {
        char text[PROMPT_LIMIT]; // the answer may lead to another question
        question->accept(browser, memcpy(text, browser->prompt.text, sizeof text));
    }
}

static void suggest_gauges(Browser *browser, Prompt *prompt) {
    if (browser->session->reference)
        prompt_offer(prompt, gauge_name(GAUGE_REFERENCE), browser->session->reference->name);
    for (int32_t i = 0; i < target_count(); i++)
        prompt_offer(prompt, target_at(i)->name, target_at(i)->summary);
    prompt_offer(prompt, gauge_name(GAUGE_NONE), "");
}

static void accept_gauge(Browser *browser, const char *name) {
    for (int32_t i = 0; i < target_count(); i++) {
        if (target_at(i) == target_named(name)) {
            browser->gauge = gauge_of_trial(i, browser->ties);
            return;
        }
    }
    if (strcmp(name, gauge_name(GAUGE_NONE)) == 0)
        browser->gauge = GAUGE_NONE;
    else if (strcmp(name, gauge_name(GAUGE_REFERENCE)) == 0 && browser->session->reference)
        browser->gauge = GAUGE_REFERENCE;
    else
        browser_say(browser, STYLE_ERROR, "there is no target called %s", name);
}

void browser_choose_gauge(Browser *browser) {
    static const Question question = {.label = "against",
                                      .hint = "the reference, or a trial of a target",
                                      .suggest = suggest_gauges,
                                      .picks = true,
                                      .accept = accept_gauge};
    browser_ask(browser, &question, "");
}

static void move(Browser *browser) {
    static const char *const keys[] = {[MOVE_UP] = "Up k WheelUp", [MOVE_DOWN] = "Down j WheelDown",
                                       [MOVE_LEFT] = "Left h",     [MOVE_RIGHT] = "Right l",
                                       [MOVE_PAGE_UP] = "PgUp ^B", [MOVE_PAGE_DOWN] = "PgDn ^F",
                                       [MOVE_FIRST] = "g Home",    [MOVE_LAST] = "G End"};
    const int32_t times = browser_pressed(browser, "WheelUp WheelDown") ? WHEEL_LINES : 1;
    for (int32_t movement = 0; movement < COUNT_OF(keys); movement++)
        for (int32_t i = 0; i < times && browser_pressed(browser, keys[movement]); i++)
            if (browser->view && browser->view->move)
                browser->view->move(browser, (Move)movement);
}

static void click(Browser *browser) {
    const BrowserView *tab = tab_at(browser, browser->key.y, browser->key.x);
    if (tab && browser->session)
        browser_show(browser, tab);
    else if (browser->view && browser->view->click)
        browser->view->click(browser, browser->key.y, browser->key.x);
}

static void next_view(Browser *browser) {
    const int32_t step = browser_pressed(browser, "Tab") ? 1 : tabbed_view_count - 1;
    int32_t at = 0;
    while (at < tabbed_view_count && tabbed_views[at] != browser->view)
        at++;
    browser_show(browser,
                 tabbed_views[at < tabbed_view_count ? (at + step) % tabbed_view_count : 0]);
}

// The tree has its own key for this, which is pressed again there.
static void filter(Browser *browser) {
    const Key key = browser->key;
    browser_show(browser, &tree_view);
    browser_press(browser, &key);
}

static void help(Browser *browser) {
    if (browser->view == &help_view)
        browser_back(browser);
    else
        browser_show(browser, &help_view);
}

static void open_another(Browser *browser) {
    picker_show(browser, nullptr);
}

static void quit(Browser *browser) {
    if (jobs_status(browser->jobs).writing)
        browser_say(browser, STYLE_WARNING, STILL_WRITING);
    else
        browser->is_quitting = true;
}

static void repaint(Browser *) {
    terminal_repaint();
}

static bool is_open(Browser *browser) {
    return browser->session && !browser->view->needs_no_session;
}

static bool is_outside_tree(Browser *browser) {
    return is_open(browser) && browser->view != &tree_view;
}

static bool has_weight(Browser *browser) {
    return is_open(browser) && browser->place.weight;
}

const Action browser_actions[] = {
    {"Up Down Left Right", nullptr, "move", move, nullptr, "k j h l"},
    {"PgUp PgDn", nullptr, "move by a page", move, nullptr, "^B ^F"},
    {"g G", nullptr, "go to the start, or the end", move, nullptr, "Home End"},
    {"Tab Shift-Tab", nullptr, "the next or previous view, at this place", next_view, is_open,
     nullptr},
    {"Esc", nullptr, "cancel the work in hand, or go back", browser_back, nullptr, "Backspace"},
    {"[ ]", nullptr, "the previous or next layer", browser_step_sibling, has_weight, nullptr},
    {"{ }", nullptr, "the previous or next expert", browser_step_sibling, has_weight, nullptr},
    {"/", nullptr, "filter the tree", filter, is_outside_tree, nullptr},
    {"v", "against", "set against the reference or a trial", browser_choose_gauge, is_open,
     nullptr},
    {"c", "compare", "choose a reference to compare with", browser_ask_reference, is_open, nullptr},
    {":", "go to", "go to a name, an index or a file offset", browser_ask_where, is_open, nullptr},
    {"A", nullptr, "read the weight, or subtree, another way", browser_ask_reading, has_weight,
     nullptr},
    {"r", nullptr, "read the files again", browser_reload, is_open, nullptr},
    {"O", nullptr, "open another checkpoint", open_another, is_open, nullptr},
    {"y Y", nullptr, "copy the name, or the command to come back", browser_copy, has_weight,
     nullptr},
    {"d", nullptr, "choose the device that measures", browser_ask_device, nullptr, nullptr},
    {"^L", nullptr, "redraw the screen", repaint, nullptr, nullptr},
    {"?", nullptr, "this help", help, nullptr, "F1"},
    {"q", nullptr, "quit", quit, nullptr, nullptr},
};

const int32_t browser_action_count = COUNT_OF(browser_actions);

bool action_applies(Browser *browser, const Action *action) {
    return !action->applies || action->applies(browser);
}

static bool run_action(Browser *browser, const Action *actions, int32_t count) {
    for (const Action *action = actions; count-- > 0; action++) {
        if ((browser_pressed(browser, action->keys) || browser_pressed(browser, action->aliases)) &&
            action_applies(browser, action)) {
            action->run(browser);
            return true;
        }
    }
    return false;
}

static bool interrupt(Browser *browser) {
    if (browser->opening)
        browser_stop_opening(browser);
    else if (!jobs_interrupt(browser->jobs))
        return false;
    browser_say(browser, STYLE_WARNING, "cancelled");
    return true;
}

static void dispatch(Browser *browser) {
    if (browser_pressed(browser, "Esc") && interrupt(browser))
        return;
    if (browser_pressed(browser, "Click")) {
        click(browser);
    } else if (browser_pressed(browser, "WheelUp WheelDown")) {
        move(browser);
    } else if (!run_action(browser, browser->view->actions, browser->view->action_count) &&
               !run_action(browser, browser_actions, browser_action_count) && browser->session) {
        browser_show_pressed(browser);
    }
}

// Keys typed while the first checkpoint opens are kept for it. A lone q or Esc acts at once.
static void type_ahead(Browser *browser) {
    if (browser->typed_ahead_count == 0 && browser_pressed(browser, "q Esc")) {
        browser->is_quitting = browser_pressed(browser, "q") || !browser->view;
        browser_stop_opening(browser);
    } else if (browser->typed_ahead_count < TYPE_AHEAD) {
        browser->typed_ahead[browser->typed_ahead_count++] = browser->key;
    }
}

void browser_press(Browser *browser, const Key *key) {
    browser->key = *key;
    browser->message.message[0] = '\0';
    if (browser->opening && !browser->session)
        type_ahead(browser);
    else if (browser->question)
        answer(browser);
    else if (browser->view)
        dispatch(browser);
    browser_notice_changes(browser);
}
