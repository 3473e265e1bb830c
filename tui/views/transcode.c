// Every target tried on a weight, a subtree or the whole model, filled in as the weights are read.
#include "model/session/survey.h"
#include "tui/views/common.h"
#include "tui/views/views.h"
#include "tui/widgets/chart.h"

constexpr int32_t NAME_COLS = 20;
constexpr int32_t SIZE_FROM_COLS = 92;
constexpr int32_t SUMMARY_FROM_COLS = 47;
constexpr int32_t DETAIL_ROWS = 4;

typedef enum { REACH_WEIGHT, REACH_SUBTREE, REACH_MODEL } Reach;

typedef struct {
    Selection selection;
    uint32_t targets;
    Ties ties;
} Order;

typedef struct {
    List list;
    Reach reach;
    uint32_t only; // the bit of the one target to try, or 0 for all
    Order last;    // that was drawn
} Transcode;

static Transcode *state_of(Browser *browser) {
    return browser_state(browser, &transcode_view);
}

static bool has_subtree(const Browser *browser) {
    const int64_t count = browser->scope.selection.count;
    return count > 1 && count < browser->session->selection.count;
}

Scope transcode_scope(Browser *browser) {
    const Reach reach = state_of(browser)->reach;
    const Weight *weight = place_owner(&browser->place, browser->session);
    if (reach == REACH_SUBTREE && has_subtree(browser))
        return browser->scope;
    if (reach == REACH_WEIGHT && weight)
        return (Scope){label_printf("%s", weight->name),
                       session_select_one(browser->session, weight)};
    return (Scope){label_printf("%s", browser->session->checkpoint->name),
                   browser->session->selection};
}

Gauge transcode_gauge(Browser *browser) {
    return gauge_of_trial((int32_t)state_of(browser)->list.cursor, browser->ties);
}

static Job *want(Browser *browser, Order order) {
    return survey_want_targets(browser->jobs, browser->session, order.selection, order.targets,
                               order.ties);
}

// A trial that the user has replaced is dropped, but that of a subtree goes on beside a weight's.
static Job *current_trial(Browser *browser) {
    Transcode *view = state_of(browser);
    const Order order = {transcode_scope(browser).selection,
                         view->only ? view->only : (1U << target_count()) - 1, browser->ties};
    const Order last = view->last;
    Job *job = want(browser, order);
    if (last.targets &&
        (last.selection.count == 1 || last.selection.weights == order.selection.weights)) {
        Job *replaced = want(browser, last);
        if (replaced != job && job_is_active(replaced))
            job_forget(replaced);
    }
    view->last = order;
    return job;
}

static void draw_title(Browser *browser, Pen pen, const Job *job) {
    const Transcode *view = state_of(browser);
    const Survey *survey = job->result;
    const Scope scope = transcode_scope(browser);
    Pen reaches = pen_take_right(&pen, has_subtree(browser) ? 25 : 16);
    pen_skip(&reaches, 1);
    pen_choice(&reaches, "weight", view->reach == REACH_WEIGHT);
    if (has_subtree(browser))
        pen_choice(&reaches, "subtree", view->reach == REACH_SUBTREE);
    pen_choice(&reaches, "model", view->reach == REACH_MODEL);
    Pen name = pen_take(&pen, clamp_i32(text_width(scope.name.text), 0, pen_room(&pen) / 2));
    pen_name(&name, STYLE_STRONG, scope.name.text);
    if (job->state == JOB_CANCELLED)
        pen_fact(&pen, "", STYLE_WARNING, "cancelled: t restarts");
    if (survey->measured < survey->selected && survey->selected > 1)
        pen_fact(&pen, "", STYLE_WARNING, "%s of %s weights", text_integer(survey->measured).text,
                 text_integer(survey->selected).text);
    else if (scope.selection.count > 1)
        pen_fact(&pen, "", STYLE_PLAIN, "%s weights", text_integer(survey->measured).text);
    if (browser->ties == TIES_ZERO)
        pen_fact(&pen, "", STYLE_ACCENT, "ties to zero");
    if (survey->before.count)
        pen_fact(&pen, "error before", STYLE_COUNTERPART, "%s",
                 text_percent(error_figures(&survey->before).rel_rms).text);
    if (survey->values) {
        pen_fact(&pen, "", STYLE_PLAIN, "%s values", text_count(survey->values).text);
        pen_fact(&pen, "now", STYLE_PLAIN, "%s", text_bytes(survey->source_bytes).text);
    }
}

typedef struct {
    bool has_size, has_reference;
    int32_t bar_cols;
    double worst; // fills the bar
} Columns;

static Columns plan_columns(const Survey *survey, int32_t cols, bool has_reference) {
    Columns columns = {cols >= SIZE_FROM_COLS, has_reference, 0, 0};
    cols -= NAME_COLS + 42 + 10 * columns.has_size + 15 * has_reference;
    columns.bar_cols =
        clamp_i32(cols >= SUMMARY_FROM_COLS + 14 ? cols - SUMMARY_FROM_COLS - 2 : cols, 0, 44);
    for (int32_t i = 0; i < target_count(); i++)
        columns.worst =
            fmax(columns.worst, error_figures(&survey->totals[i].result.error.tally).rel_rms);
    return columns;
}

static void draw_head(Pen pen, const Columns *columns) {
    pen_left(&pen, NAME_COLS, STYLE_HEADING, " TARGET");
    pen_right(&pen, 6, STYLE_HEADING, "BITS");
    if (columns->has_size)
        pen_right(&pen, 10, STYLE_HEADING, "SIZE");
    pen_right(&pen, 10, STYLE_HEADING, "REL RMS");
    pen_skip(&pen, columns->bar_cols);
    pen_right(&pen, 9, STYLE_HEADING, "COSINE");
    pen_right(&pen, 8, STYLE_HEADING, "NORM");
    pen_right(&pen, 9, STYLE_HEADING, "SQNR");
    if (columns->has_reference) {
        pen_right(&pen, 7, STYLE_HEADING, "AFTER");
        pen_right(&pen, 8, STYLE_HEADING, "ADDED");
    }
}

static void draw_figures(Pen *pen, const Columns *columns, const Job *job, int32_t index) {
    const Survey *survey = job->result;
    const SurveyTotal *total = &survey->totals[index];
    const ErrorTally *tally = &total->result.error.tally;
    const ErrorFigures figures = error_figures(tally);
    const Style style = style_of_bits(target_at(index)->bits);
    const bool is_lossless =
        job->state == JOB_DONE && !survey->unreadable && tally->sums.mismatches == 0;
    pen_right(pen, 6, style, "%.2f", total->result.bits_per_weight);
    if (columns->has_size)
        pen_right(pen, 10, STYLE_PLAIN, "%s", text_bytes((int64_t)(total->bits / 8)).text);
    pen_right(pen, 10, is_lossless ? STYLE_GOOD : STYLE_STRONG, "%s",
              is_lossless ? "lossless" : text_percent(figures.rel_rms).text);
    Pen bar = pen_take(pen, columns->bar_cols);
    pen_skip(&bar, 1);
    pen_bar(&bar, columns->bar_cols - 1, style, figures.rel_rms / columns->worst);
    pen_right(pen, 9, STYLE_PLAIN, "%s", text_fixed(figures.cosine, 5).text);
    pen_right(pen, 8, STYLE_PLAIN, "%s", text_fixed(figures.norm_ratio, 4).text);
    pen_right(pen, 9, STYLE_PLAIN, "%s", text_decibels(figures.sqnr_db).text);
    if (columns->has_reference) {
        const double after = error_figures(&total->result.after).rel_rms;
        const double added = after / error_figures(&survey->before).rel_rms - 1;
        pen_right(pen, 7, STYLE_PLAIN, "%s", text_percent(after).text);
        pen_right(pen, 8, STYLE_PLAIN, "%s%s", added >= 1e-3 ? "+" : "",
                  text_percent(fabs(added) < 1e-3 ? 0 : added).text);
    }
}

static void draw_row(Pen pen, const Columns *columns, const Job *job, int32_t index) {
    const Survey *survey = job->result;
    const bool has_figures = survey->totals[index].result.error.tally.count > 0;
    pen_left(&pen, NAME_COLS, has_figures ? STYLE_PLAIN : STYLE_MUTED, " %s",
             target_at(index)->name);
    if (!has_figures)
        return;
    draw_figures(&pen, columns, job, index);
    if (pen_room(&pen) >= SUMMARY_FROM_COLS)
        pen_text(&pen, STYLE_MUTED, "  %s", target_at(index)->summary);
}

static void draw_worst(Area area, const SurveyTotal *total) {
    for (int32_t i = 0; i < total->worst_count && total->worst[i].rel_rms != 0; i++) {
        const Ranked *worst = &total->worst[i];
        Pen pen = pen_next(&area);
        pen_left(&pen, 8, STYLE_MUTED, i == 0 ? "worst" : " ");
        pen_left(&pen, 8, STYLE_STRONG, "%s", text_percent(worst->rel_rms).text);
        pen_name(&pen, STYLE_PLAIN, worst->weight->name);
        if (weight_is_stack(worst->weight))
            pen_fact(&pen, "expert", STYLE_PLAIN, "%lld", (long long)worst->matrix);
    }
}

static void draw_detail(Area area, Browser *browser, const Job *job) {
    const Gauge gauge = transcode_gauge(browser);
    const Survey *survey = job->result;
    const SurveyTotal *total = survey_total(job, gauge);
    const WeightError *error = &total->result.error;
    const ErrorFigures figures = error_figures(&error->tally);
    if (area.rows >= DETAIL_ROWS)
        draw_heading(&area, "%s: %s", gauge_name(gauge),
                     total->result.exact_route ? "the exact route from MXFP4"
                                               : gauge_target(gauge)->summary);
    if (survey->unreadable) {
        Pen pen = pen_next(&area);
        pen_text(&pen, STYLE_ERROR, "✗ %s not measured. %s", text_integer(survey->unreadable).text,
                 survey->problem.message);
    }
    if (total->worst_count == 0)
        return;
    Pen pen = pen_next(&area);
    pen_left(&pen, 6, STYLE_MUTED, "rows");
    pen_fact(&pen, "mean cosine", STYLE_PLAIN, "%s", text_fixed(figures.row_cosine_mean, 5).text);
    pen_fact(&pen, "lowest", STYLE_PLAIN, "%s", text_fixed(figures.row_cosine_min, 5).text);
    if (survey->selected == 1 && error->tally.rows)
        pen_fact(&pen, "in row", STYLE_PLAIN, "%s", text_integer(error->tally.worst_row).text);
    pen_fact(&pen, "mean error", STYLE_PLAIN, "%s", text_percent(figures.row_rel_mean).text);
    pen = pen_next(&area);
    pen_left(&pen, 6, STYLE_MUTED, "values");
    pen_fact(&pen, "changed", STYLE_PLAIN, "%s", text_integer(error->tally.sums.mismatches).text);
    pen_fact(&pen, "largest error", STYLE_PLAIN, "%s", text_number(figures.max_abs, 3).text);
    if (error->tally.sums.non_finite)
        pen_fact(&pen, "", STYLE_ERROR, "✗ %s non-finite left out",
                 text_integer(error->tally.sums.non_finite).text);
    if (survey->selected > 1 || weight_is_stack(total->worst[0].weight))
        draw_worst(area, total);
}

static void draw(Browser *browser, Area area) {
    Transcode *view = state_of(browser);
    const Job *job = current_trial(browser);
    const Survey *survey = job->result;
    draw_title(browser, pen_next(&area), job);
    const int32_t spare = area.rows - 1 - target_count();
    if (spare > DETAIL_ROWS + 1)
        pen_next(&area);
    const Columns columns = plan_columns(survey, area.cols, survey->before.count > 0);
    draw_head(pen_next(&area), &columns);
    const Area table =
        area_take_top(&area, clamp_i32(area.rows - (survey->unreadable > 0), 0, target_count()));
    const int64_t end = list_layout(&view->list, table, target_count());
    for (int64_t line = view->list.top; line < end; line++)
        draw_row(list_pen(&view->list, line), &columns, job, (int32_t)line);
    if (spare > DETAIL_ROWS)
        pen_next(&area);
    draw_detail(area, browser, job);
}

// Coming from the tree, it tries what the cursor was on. A cancelled trial starts again.
static void enter(Browser *browser) {
    Transcode *view = state_of(browser);
    if (gauge_target(browser->gauge))
        view->list.cursor = gauge_target_index(browser->gauge);
    Job *last = view->last.targets ? want(browser, view->last) : nullptr;
    if (last && (last->state == JOB_CANCELLED || last->state == JOB_QUEUED))
        job_forget(last);
    if (!browser_pressed(browser, "t 5 Click [ ] { }"))
        return;
    const bool from_group = browser_previous_view(browser) == &tree_view &&
                            browser->scope.selection.count > 1 &&
                            browser_pressed(browser, "t 5 Click");
    view->reach = !from_group ? REACH_WEIGHT : has_subtree(browser) ? REACH_SUBTREE : REACH_MODEL;
}

static void leave(Browser *browser) {
    if (browser->gauge == GAUGE_NONE)
        browser->gauge = transcode_gauge(browser);
}

static void reset(Browser *browser) {
    state_of(browser)->last = (Order){};
}

static void move(Browser *browser, Move movement) {
    list_move(&state_of(browser)->list, movement, target_count());
    browser->gauge = transcode_gauge(browser);
}

static void click(Browser *browser, int32_t y, int32_t x) {
    if (list_click(&state_of(browser)->list, y, x, target_count()))
        browser->gauge = transcode_gauge(browser);
}

static void open_worst(Browser *browser) {
    const SurveyTotal *total = survey_total(current_trial(browser), transcode_gauge(browser));
    const Weight *weight = total->worst_count ? total->worst[0].weight : browser->place.weight;
    if (!weight)
        return;
    browser->gauge = transcode_gauge(browser);
    const int64_t matrix = total->worst_count ? total->worst[0].matrix : -1;
    browser_search(browser, SOUGHT_WORST_BLOCK, weight, weight_matrices(weight, matrix),
                   weight_whole_rect(weight));
}

static void next_reach(Browser *browser) {
    Transcode *view = state_of(browser);
    view->reach = view->reach == REACH_MODEL                            ? REACH_WEIGHT
                  : view->reach == REACH_WEIGHT && has_subtree(browser) ? REACH_SUBTREE
                                                                        : REACH_MODEL;
}

static void toggle_only(Browser *browser) {
    Transcode *view = state_of(browser);
    const uint32_t bit = 1U << view->list.cursor;
    view->only = view->only == bit ? 0 : bit;
}

static void toggle_ties(Browser *browser) {
    browser->ties = browser->ties == TIES_EVEN ? TIES_ZERO : TIES_EVEN;
    if (gauge_target(browser->gauge))
        browser->gauge = gauge_of_trial(gauge_target_index(browser->gauge), browser->ties);
}

static void open_dialogue(Browser *browser) {
    browser_show(browser, browser_pressed(browser, "m") ? &probe_view : &write_view);
}

static const Action actions[] = {
    {"Enter", "worst block", "open this target's worst block", open_worst, nullptr, nullptr},
    {"a", "scope", "try the weight, the subtree or the model", next_reach, nullptr, nullptr},
    {"m", "matmul", "multiply by this matrix, as a kernel should", open_dialogue, nullptr, nullptr},
    {"w", "write", "write a checkpoint with this target", open_dialogue, nullptr, nullptr},
    {"o", "only this", "try only this target, which is faster", toggle_only, nullptr, nullptr},
    {"z", "ties", "round ties to even, or toward zero", toggle_ties, nullptr, nullptr},
};

const BrowserView transcode_view = {.title = "Transcode",
                                    .keys = "5 t",
                                    .state_size = sizeof(Transcode),
                                    .enter = enter,
                                    .leave = leave,
                                    .draw = draw,
                                    .move = move,
                                    .click = click,
                                    .reset = reset,
                                    .actions = actions,
                                    .action_count = COUNT_OF(actions)};
