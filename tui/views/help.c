// The keys of the view that help was asked from, and those that work everywhere.
#include "tui/core/core.h"
#include "tui/views/views.h"

constexpr int32_t LINE_LIMIT = 80;
constexpr int32_t KEY_COLS = 19;
constexpr int32_t COLUMN_COLS = 62;

typedef struct {
    const char *keys, *aliases; // a heading has no keys
    const char *text;
} Line;

typedef struct {
    Line lines[LINE_LIMIT];
    int32_t count;
    int64_t top, rows;
} Help;

static void add(Help *help, Line line) {
    if (help->count < LINE_LIMIT)
        help->lines[help->count++] = line;
}

static void add_actions(Help *help, const char *heading, const Action *actions, int32_t count) {
    add(help, (Line){.text = heading});
    for (int32_t i = 0; i < count; i++)
        add(help, (Line){actions[i].keys, actions[i].aliases, actions[i].help});
    add(help, (Line){.keys = "", .text = ""});
}

static void enter(Browser *browser) {
    Help *help = browser_state(browser, &help_view);
    const BrowserView *asker = browser_previous_view(browser);
    *help = (Help){};
    if (asker)
        add_actions(help, asker->title, asker->actions, asker->action_count);
    add(help, (Line){.text = "Views"});
    for (int32_t i = 0; i < tabbed_view_count; i++)
        add(help, (Line){.keys = tabbed_views[i]->keys, .text = tabbed_views[i]->title});
    add(help, (Line){.keys = "", .text = ""});
    add_actions(help, "Everywhere", browser_actions, browser_action_count);
    help->count--;
}

static void draw_line(Area *area, const Line *line) {
    if (!line->keys) {
        draw_heading(area, "%s", line->text);
        return;
    }
    Pen pen = pen_next(area);
    Pen keys = pen_take(&pen, KEY_COLS);
    pen_text(&keys, STYLE_KEY, "%s",
             strcmp(line->keys, "Enter") ? keys_shown(line->keys).text : "Enter");
    if (line->aliases)
        pen_fact(&keys, "", STYLE_MUTED, "%s", line->aliases);
    pen_text(&pen, STYLE_PLAIN, "%s", line->text);
}

// A wide window has the keys that work everywhere in a column of their own.
static void draw(Browser *browser, Area area) {
    Help *help = browser_state(browser, &help_view);
    int32_t split = help->count;
    Area second = {};
    if (area.cols >= 2 * COLUMN_COLS + 3) {
        split -= browser_action_count + 1;
        second = area_take_pane(&area, area.cols / 2);
    }
    help->rows = area.rows;
    const int64_t longest = max_i64(split, help->count - split);
    help->top = max_i64(0, min_i64(help->top, longest - area.rows));
    const bool has_more = help->top + area.rows < longest;
    Pen corner = pen_at(second.cols ? second : area, area.rows - 1);
    for (int64_t line = help->top; line < split; line++)
        draw_line(&area, &help->lines[line]);
    for (int64_t line = split + help->top; line < help->count; line++)
        draw_line(&second, &help->lines[line]);
    if (has_more) {
        corner = pen_take_right(&corner, 7);
        pen_text(&corner, STYLE_KEY, " ↓ more");
    }
}

static void move(Browser *browser, Move movement) {
    Help *help = browser_state(browser, &help_view);
    help->top = move_along(movement, help->top, help->count, help->rows - 1);
}

const BrowserView help_view = {.title = "Help",
                               .state_size = sizeof(Help),
                               .needs_no_session = true,
                               .enter = enter,
                               .draw = draw,
                               .move = move};
