// Something to open: what the current folder holds, the cached models and the demo.
#include "model/demo/demo.h"
#include "model/discover.h"
#include "tui/views/common.h"
#include "tui/views/views.h"

constexpr int32_t LEAST_NAME_COLS = 20;
constexpr int32_t SIZE_COLS = 11;

typedef enum { SHELF_FOLDER, SHELF_CACHE, SHELF_DEMO, SHELF_COUNT } Shelf;

static const Suggestion demos[] = {
    {DEMO_NVFP4, "a small mixture of experts"},
    {DEMO_MXFP4, "the same in MXFP4"},
    {DEMO_DAMAGED, "with faults to find"},
    {DEMO_BF16, "their original"},
};

typedef struct {
    const char *folder; // nullptr for the current one, and the cache
    int64_t visit;      // each one looks afresh
} Request;

typedef struct {
    Candidates shelves[SHELF_DEMO];
} Stock;

typedef struct {
    Shelf shelf;
    const char *label; // nullptr for a heading or a blank line, which the cursor passes over
    const char *path;
    Label note;
} Line;

typedef struct {
    Request request;
    char filter[PROMPT_LIMIT];
    List list;
} Picker;

typedef struct {
    Line *items; // to be freed
    int64_t count, capacity;
} Lines;

static Picker *state_of(Browser *browser) {
    return browser_state(browser, &picker_view);
}

static bool look(Job *job) {
    const Request *request = job->request;
    Stock *stock = job->result;
    if (request->folder) {
        discover_choices(request->folder, &stock->shelves[SHELF_FOLDER]);
    } else {
        discover_in_folder(".", &stock->shelves[SHELF_FOLDER]);
        discover_cached(&stock->shelves[SHELF_CACHE]);
    }
    return true;
}

static void release(Job *job) {
    for (int32_t shelf = 0; shelf < SHELF_DEMO; shelf++)
        candidates_free(&((Stock *)job->result)->shelves[shelf]);
}

static const Job *want_stock(Browser *browser) {
    static const JobKind kind = {.title = "looking for checkpoints",
                                 .lane = LANE_SCREEN,
                                 .request_size = sizeof(Request),
                                 .result_size = sizeof(Stock),
                                 .run = look,
                                 .release = release};
    return jobs_want(browser->jobs, &kind, &state_of(browser)->request);
}

static void append(Lines *lines, Line line) {
    RESERVE(lines->items, lines->count, lines->capacity);
    lines->items[lines->count++] = line;
}

static void offer(Lines *lines, const Picker *picker, Line line) {
    static const char *const headings[SHELF_COUNT] = {"In this folder", "Hugging Face cache",
                                                      "Demo"};
    if (!strcasestr(line.label, picker->filter))
        return;
    if (lines->count == 0 || lines->items[lines->count - 1].shelf != line.shelf) {
        if (lines->count > 0)
            append(lines, (Line){});
        append(lines, (Line){.note = label_printf("%s", headings[line.shelf])});
    }
    append(lines, line);
}

static Line line_of(const Candidate *candidate, Shelf shelf) {
    return (Line){shelf, strcmp(candidate->label, ".") ? candidate->label : "the folder itself",
                  candidate->path,
                  label_printf("%*s", SIZE_COLS - 2, text_bytes(candidate->bytes).text)};
}

// The cursor is on something to open, if there is anything.
static Lines current_lines(Browser *browser) {
    Picker *picker = state_of(browser);
    const Job *job = want_stock(browser);
    Lines lines = {};
    if (job_is_active(job))
        return lines;
    for (int32_t shelf = 0; shelf < SHELF_DEMO; shelf++) {
        const Candidates *found = &((const Stock *)job->result)->shelves[shelf];
        for (int64_t i = 0; i < found->count; i++)
            offer(&lines, picker, line_of(&found->items[i], (Shelf)shelf));
    }
    for (int32_t i = 0; i < COUNT_OF(demos) && !picker->request.folder; i++)
        offer(&lines, picker,
              (Line){SHELF_DEMO, demos[i].text, nullptr, label_printf("%s", demos[i].note)});
    int64_t *cursor = &picker->list.cursor;
    *cursor = max_i64(0, min_i64(*cursor, lines.count - 1));
    while (*cursor < lines.count && !lines.items[*cursor].label)
        ++*cursor;
    return lines;
}

static void draw_title(const Picker *picker, Pen pen) {
    if (picker->request.folder) {
        pen_name(&pen, STYLE_STRONG, picker->request.folder);
        pen_text(&pen, STYLE_PLAIN, " holds several checkpoints");
    } else {
        pen_text(&pen, STYLE_STRONG, "Choose a checkpoint");
    }
    if (picker->filter[0])
        pen_fact(&pen, "", STYLE_ACCENT, "/%s", picker->filter);
}

static void draw_line(Pen pen, const Line *line, int32_t name_cols) {
    if (!line->label && line->note.text[0]) {
        pen_text(&pen, STYLE_HEADING, "%s ", line->note.text);
        pen_repeat(&pen, STYLE_FAINT, "─", pen_room(&pen));
    } else if (line->label) {
        pen_skip(&pen, 2);
        Pen name = pen_take(&pen, name_cols);
        pen_name(&name, STYLE_PLAIN, line->label);
        pen_text(&pen, STYLE_MUTED, "  %s", line->note.text);
    }
}

static void draw(Browser *browser, Area area) {
    Picker *picker = state_of(browser);
    area_take_top(&area, !browser->session && area.rows > 8);
    draw_title(picker, pen_next(&area));
    area_take_top(&area, area.rows > 8);
    const Lines lines = current_lines(browser);
    int32_t name_cols = LEAST_NAME_COLS;
    for (int64_t i = 0; i < lines.count; i++)
        if (lines.items[i].label)
            name_cols =
                clamp_i32(text_width(lines.items[i].label), name_cols, area.cols - SIZE_COLS - 2);
    if (lines.count) {
        const int64_t end = list_layout(&picker->list, area, lines.count);
        for (int64_t i = picker->list.top; i < end; i++)
            draw_line(list_pen(&picker->list, i), &lines.items[i], name_cols);
    } else if (job_can_show(want_stock(browser), area)) {
        draw_notice(area, STYLE_MUTED, "Nothing matches. Esc clears the filter.");
    }
    free(lines.items);
}

static void move(Browser *browser, Move movement) {
    List *list = &state_of(browser)->list;
    const Lines lines = current_lines(browser);
    list_move(list, movement, lines.count);
    while (movement == MOVE_UP && list->cursor > 0 && !lines.items[list->cursor].label)
        list->cursor--;
    free(lines.items);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    list_click(&state_of(browser)->list, y, x, INT64_MAX);
}

static void open_chosen(Browser *browser) {
    const Lines lines = current_lines(browser);
    const Line *line = lines.count ? &lines.items[state_of(browser)->list.cursor] : nullptr;
    if (line && line->path)
        browser_open(browser, line->path, nullptr);
    else if (line)
        browser_open_demo(browser, line->label);
    free(lines.items);
}

static void set_filter(Browser *browser, const char *text) {
    Picker *picker = state_of(browser);
    memcpy(picker->filter, text, strlen(text) + 1);
    picker->list.cursor = 0;
}

static void filter_as_typed(Browser *browser, Prompt *prompt) {
    set_filter(browser, prompt->text);
}

static void clear_filter(Browser *browser) {
    set_filter(browser, "");
}

static void ask_filter(Browser *browser) {
    static const Question question = {.label = "filter",
                                      .suggest = filter_as_typed,
                                      .accept = set_filter,
                                      .dismiss = clear_filter};
    browser_ask(browser, &question, state_of(browser)->filter);
}

static void accept_path(Browser *browser, const char *text) {
    char *path = path_expanded(text);
    if (*path)
        browser_open(browser, path, nullptr);
    free(path);
}

static void ask_path(Browser *browser) {
    static const Question question = {.label = "open",
                                      .hint = "a path or org/model; Tab completes",
                                      .suggest = suggest_paths,
                                      .accept = accept_path};
    browser_ask(browser, &question, "");
}

void picker_show(Browser *browser, const char *folder) {
    Picker *picker = state_of(browser);
    *picker = (Picker){.request = {folder, picker->request.visit + 1}};
    browser_show(browser, &picker_view);
}

static void look_again(Browser *browser) {
    state_of(browser)->request.visit++;
}

static void widen(Browser *browser) {
    if (state_of(browser)->filter[0])
        clear_filter(browser);
    else
        picker_show(browser, nullptr);
}

static bool is_narrowed(Browser *browser) {
    return state_of(browser)->filter[0] || state_of(browser)->request.folder;
}

static const Action actions[] = {
    {"Enter", "open", "open this checkpoint", open_chosen, nullptr, nullptr},
    {"/", "filter", "filter the list", ask_filter, nullptr, nullptr},
    {"o", "type a path", "open a path, or a cached org/model", ask_path, nullptr, ":"},
    {"r", nullptr, "look again", look_again, nullptr, nullptr},
    {"Esc", nullptr, "show everything that there is to choose", widen, is_narrowed, nullptr},
};

const BrowserView picker_view = {.title = "Open",
                                 .state_size = sizeof(Picker),
                                 .needs_no_session = true,
                                 .draw = draw,
                                 .move = move,
                                 .click = click,
                                 .actions = actions,
                                 .action_count = COUNT_OF(actions)};
