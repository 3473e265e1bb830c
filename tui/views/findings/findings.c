// What is wrong with the checkpoint: from its headers at once, and from the full check as it runs.
#include "model/analysis/check/fold.h"
#include "model/session/checkup.h"
#include "tui/views/common.h"
#include "tui/views/findings/detail.h"
#include "tui/views/views.h"

constexpr int32_t PANE_FROM_COLS = 180;
constexpr int32_t SUBJECT_COLS = 58;
constexpr int32_t DETAIL_ROWS = 11;

typedef struct {
    FindingGroups groups;
    int64_t version; // of the findings that were folded; 0 for none
    List list;
    int64_t member;     // of the cursor's group
    bool is_placed;     // until then the cursor stays on top, while graver findings come in
    bool was_checked;   // in this session, or begun to be
    bool checks_afresh; // with the next session, which replaces one that was checked
} FindingsView;

static FindingsView *state_of(Browser *browser) {
    return browser_state(browser, &findings_view);
}

static void refold(FindingsView *view, const Session *session) {
    const bool keeps_place = view->is_placed && view->list.cursor < view->groups.count;
    const int64_t first = keeps_place ? view->groups.items[view->list.cursor].members[0] : -1;
    finding_groups_free(&view->groups);
    view->groups = findings_fold(&session->findings);
    view->version = session->findings_version;
    view->list.cursor = 0;
    for (int64_t i = 0; i < view->groups.count; i++)
        if (view->groups.items[i].members[0] == first)
            view->list.cursor = i;
}

// nullptr if there are no findings.
static const FindingGroup *current_group(Browser *browser) {
    FindingsView *view = state_of(browser);
    if (view->version != browser->session->findings_version)
        refold(view, browser->session);
    return view->groups.count ? &view->groups.items[view->list.cursor] : nullptr;
}

static const Finding *current_finding(Browser *browser) {
    const FindingGroup *group = current_group(browser);
    FindingsView *view = state_of(browser);
    if (!group)
        return nullptr;
    view->member = min_i64(view->member, group->count - 1);
    return &browser->session->findings.items[group->members[view->member]];
}

static Style style_of_severity(Severity severity) {
    return severity == SEVERITY_ERROR     ? STYLE_ERROR
           : severity == SEVERITY_WARNING ? STYLE_WARNING
                                          : STYLE_MUTED;
}

static void pen_count(Pen *pen, int64_t count, Severity severity) {
    if (count)
        pen_fact(pen, "", style_of_severity(severity), "%s %s%s", text_integer(count).text,
                 severity_name(severity), count == 1 ? "" : "s");
}

static void draw_title(Browser *browser, const Job *job, Pen pen) {
    const Session *session = browser->session;
    const bool is_running = job && job_is_active(job);
    pen_text(&pen, job && job->state == JOB_CANCELLED ? STYLE_WARNING : STYLE_STRONG,
             is_running                       ? "Checking…"
             : session->checked               ? "Checked"
             : state_of(browser)->was_checked ? "Checked in part"
                                              : "Headers only");
    pen_count(&pen, session->errors, SEVERITY_ERROR);
    pen_count(&pen, session->warnings, SEVERITY_WARNING);
    pen_count(&pen, session->findings.count - session->errors - session->warnings, SEVERITY_NOTE);
    if (job && job->state == JOB_DONE) {
        const CheckSummary *summary = job->result;
        pen_fact(&pen, "", STYLE_MUTED, "%s weights", text_integer(summary->weights).text);
        if (summary->unchecked)
            pen_fact(&pen, "", STYLE_WARNING, "%s unread", text_integer(summary->unchecked).text);
        pen_fact(&pen, "", STYLE_MUTED, "%s read", text_bytes(summary->bytes_scanned).text);
    } else if (!is_running) {
        pen_fact(&pen, "", STYLE_ACCENT, "press ! to check every byte");
    }
    if (session->source.readings)
        pen_fact(&pen, "read as", STYLE_ACCENT, "%s", session->source.readings->reading);
}

// A message's first sentence says what was seen.
static Label headline(const Finding *finding) {
    const char *stop = strstr(finding->message, ". ");
    return label_printf("%.*s", stop ? (int)(stop - finding->message) : INT32_MAX,
                        finding->message);
}

static void draw_row(Pen pen, const FindingGroup *group, const Finding *first, int32_t kind_cols) {
    const Style style = style_of_severity(first->severity);
    pen_skip(&pen, 1);
    pen_mark(&pen, mark_of_severity(first->severity));
    pen_left(&pen, kind_cols + 2, style, "%s", first->kind);
    const Label count =
        label_printf(group->count > 1 ? "  ×%s " : " ", text_count(group->count).text);
    Pen last = pen_take_right(&pen, text_width(count.text));
    pen_text(&last, STYLE_MUTED, "%s", count.text);
    Pen subject = pen_take(&pen, pen_room(&pen) >= SUBJECT_COLS + 30 ? SUBJECT_COLS : INT32_MAX);
    pen_name(&subject, STYLE_PLAIN, *group->subject ? group->subject : "the checkpoint");
    pen_text(&pen, STYLE_MUTED, "  %s", headline(first).text);
}

static void draw_list(FindingsView *view, const Findings *findings, Area area) {
    const FindingGroup *groups = view->groups.items;
    const int64_t end = list_layout(&view->list, area, view->groups.count);
    int32_t kind_cols = 0;
    for (int64_t line = view->list.top; line < end; line++)
        kind_cols = clamp_i32(text_width(findings->items[groups[line].members[0]].kind), kind_cols,
                              INT32_MAX);
    for (int64_t line = view->list.top; line < end; line++)
        draw_row(list_pen(&view->list, line), &groups[line],
                 &findings->items[groups[line].members[0]], kind_cols);
}

static void draw_detail(Browser *browser, Area area) {
    const Finding *finding = current_finding(browser);
    const int64_t count = current_group(browser)->count;
    if (count > 1)
        draw_heading(&area, "%s, %s of %s", finding->kind,
                     text_integer(state_of(browser)->member + 1).text, text_integer(count).text);
    else
        draw_heading(&area, "%s", finding->kind);
    detail_draw(area, browser->session, finding);
}

static void draw(Browser *browser, Area area) {
    FindingsView *view = state_of(browser);
    const Session *session = browser->session;
    const Job *job = checkup_find(browser->jobs, browser->session);
    draw_title(browser, job, pen_next(&area));
    area_take_top(&area, area.rows > 2 * DETAIL_ROWS);
    if (!current_group(browser)) {
        detail_draw_coverage(&area, job, 1);
        draw_notice(area, session->checked ? STYLE_GOOD : STYLE_MUTED,
                    session->checked    ? "✓ The check found nothing wrong."
                    : view->was_checked ? "Nothing wrong has been found so far."
                                        : "The headers are sound.");
        return;
    }
    const int64_t count = view->groups.count;
    Area detail = area;
    if (area.cols >= PANE_FROM_COLS)
        detail = area_take_pane(&area, area.cols * 9 / 20);
    else
        area = area_take_top(
            &detail, clamp_i32(count + 1, 0,
                               clamp_i32(area.rows - DETAIL_ROWS, area.rows / 3, area.rows / 2)));
    detail_draw_coverage(&detail, job, DETAIL_ROWS + 5);
    draw_list(view, &session->findings, area);
    draw_detail(browser, detail);
}

// As exactly as the finding tells. True if that is a value that the block view can show.
static bool go_to_finding(Browser *browser, const Finding *finding) {
    const Session *session = browser->session;
    const Weight *weight = session_blamed(session, finding);
    const Shard *shard = blamed_shard(session, finding);
    const int64_t flat =
        weight && finding->has_index ? shape_flatten(&weight->shape, &finding->index) : -1;
    Place *place = &browser->place;
    bool is_value = weight != nullptr;
    if (weight)
        *place = place_at(weight, finding->has_expert ? finding->expert : 0, 0, 0);
    if (shard && (finding->has_offset || !weight))
        is_value &=
            place_go_to_byte(place, session, shard, finding->has_offset ? finding->offset : 0);
    if (flat >= 0 && is_value) {
        const Place byte = *place;
        *place = place_of_index(weight, flat);
        place->shard = byte.shard;
        place->offset = byte.offset;
    }
    return is_value && !weight->problem;
}

static void open_finding(Browser *browser) {
    const Finding *finding = current_finding(browser);
    const bool names_nothing = !finding->file && !finding->weight && !finding->tensor;
    const bool has_byte = session_blamed(browser->session, finding) ||
                          (finding->has_offset && blamed_shard(browser->session, finding));
    state_of(browser)->is_placed = true;
    if (go_to_finding(browser, finding))
        browser_show(browser, &block_view);
    else if (names_nothing || (finding->file && strstr(finding->file, "config.json")))
        files_show(browser, PAGE_CONFIG);
    else
        files_show(browser, has_byte ? PAGE_HEX : PAGE_SHARDS);
    browser_say(browser, style_of_severity(finding->severity), "%s: %s", finding->kind,
                headline(finding).text);
}

// The other views follow the cursor.
static void settle(Browser *browser, int64_t member) {
    FindingsView *view = state_of(browser);
    view->member = member;
    view->is_placed = true;
    go_to_finding(browser, current_finding(browser));
}

static void move(Browser *browser, Move movement) {
    FindingsView *view = state_of(browser);
    const FindingGroup *group = current_group(browser);
    const int32_t step = (movement == MOVE_RIGHT) - (movement == MOVE_LEFT);
    if (!group)
        return;
    list_move(&view->list, movement, view->groups.count);
    settle(browser, step ? (view->member + step + group->count) % group->count : 0);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    FindingsView *view = state_of(browser);
    if (current_group(browser) && list_click(&view->list, y, x, view->groups.count))
        settle(browser, 0);
}

static void step_member(Browser *browser) {
    move(browser, browser_pressed(browser, "n") ? MOVE_RIGHT : MOVE_LEFT);
}

// To every weight for which the check suggests it.
static void apply_reading(Browser *browser) {
    const Findings *findings = &browser->session->findings;
    const char *reading = current_finding(browser)->reading;
    const char **names = NEW(const char *, findings->count);
    int64_t count = 0;
    for (const Finding *other = findings->items; other < findings->items + findings->count; other++)
        if (other->weight && other->reading && strcmp(other->reading, reading) == 0)
            names[count++] = other->weight;
    go_to_finding(browser, current_finding(browser));
    browser_read_as(browser, reading, names, count);
    free(names);
}

static void check(Browser *browser) {
    state_of(browser)->was_checked = true;
    checkup_start(browser->jobs, browser->session);
}

static void enter(Browser *browser) {
    FindingsView *view = state_of(browser);
    if (view->checks_afresh || (browser_pressed(browser, "7 !") && !browser->session->checked))
        check(browser);
    view->checks_afresh = false;
}

static void reset(Browser *browser) {
    FindingsView *view = state_of(browser);
    finding_groups_free(&view->groups);
    *view = (FindingsView){.checks_afresh = browser->view == &findings_view && view->was_checked};
}

static bool has_finding(Browser *browser) {
    return current_group(browser) != nullptr;
}

static bool has_alike(Browser *browser) {
    return has_finding(browser) && current_group(browser)->count > 1;
}

static bool has_reading(Browser *browser) {
    const Finding *finding = current_finding(browser);
    return finding && finding->weight && finding_has_reading(finding);
}

static bool has_applied(Browser *browser) {
    return browser->session->source.readings != nullptr;
}

static const Action actions[] = {
    {"Enter", "go there", "open the offending byte", open_finding, has_finding, nullptr},
    {"a", "apply", "apply the suggested reading", apply_reading, has_reading, nullptr},
    {"n N", "next alike", "step through the findings of this line", step_member, has_alike,
     nullptr},
    {"u", "undo", "read the files as they declare again", browser_forget_readings, has_applied,
     nullptr},
    {"!", "check", "run the full check again", check, nullptr, nullptr},
};

const BrowserView findings_view = {.title = "Findings",
                                   .keys = "7 !",
                                   .state_size = sizeof(FindingsView),
                                   .enter = enter,
                                   .draw = draw,
                                   .move = move,
                                   .click = click,
                                   .reset = reset,
                                   .actions = actions,
                                   .action_count = COUNT_OF(actions)};
