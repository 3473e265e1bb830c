// The side pane for one weight: its layout, its values and its error.
#include "model/session/survey.h"
#include "tui/views/common.h"
#include "tui/views/distribution.h"
#include "tui/views/tree/pane.h"

constexpr int32_t LISTED_TENSORS = 6;

static void draw_tensors(Area *pane, const Weight *weight) {
    draw_heading(pane, "In %s", weight->tensor_count ? weight->tensors[0]->shard->name : "");
    for (int32_t i = 0; i < weight->tensor_count && i < LISTED_TENSORS; i++) {
        const Tensor *tensor = weight->tensors[i];
        const char *dot = strrchr(tensor->name, '.');
        const Label shape = text_shape(&tensor->shape);
        Pen pen = pen_next(pane);
        const int32_t dtype_cols = clamp_i32(1 + text_width(tensor->dtype), 9, 13);
        Pen right =
            pen_take_right(&pen, dtype_cols + (int32_t)max_i64(13, text_width(shape.text) + 1));
        pen_name(&pen, tensor->lost ? STYLE_ERROR : STYLE_PLAIN, dot ? dot + 1 : tensor->name);
        pen_left(&right, dtype_cols, STYLE_MUTED, " %s", tensor->dtype);
        pen_right(&right, pen_room(&right), STYLE_MUTED, "%s", shape.text);
    }
}

static Job *want_values(Browser *browser, const Weight *weight) {
    return summary_want(browser->jobs, browser->session, weight, browser->session->source.expert,
                        FACET_VALUES, GAUGE_NONE);
}

static void draw_values(Area *pane, Browser *browser, const Weight *weight, int32_t rows) {
    const Job *job = want_values(browser, weight);
    const Summary *summary = summary_of(job);
    draw_heading(pane, summary && summary->is_sample ? "Values, from a sample" : "Values");
    Area area = area_take_top(pane, clamp_i32(rows - 1, 3, 19));
    if (!summary) {
        job_can_show(job, area);
        return;
    }
    Area figures = area_take_bottom(&area, 3);
    for (int32_t i = 0; i < 6; i += 2) {
        Pen pen = pen_next(&figures);
        pen_statistic(&pen, 0, (area.cols - 3) / 2, &summary->moments, (Statistic)i);
        pen_skip(&pen, 3);
        pen_statistic(&pen, 0, (area.cols - 3) / 2, &summary->moments, (Statistic)(i + 1));
    }
    if (area.rows < 2)
        return;
    const Axis axis = axis_fitting(summary, false);
    Chart chart;
    area.cols -= area.cols % 2 == 0; // so that zero is in the middle of a column
    chart_of_summary(&chart, summary, nullptr, axis, area.cols, false);
    draw_axis(area_take_bottom(&area, 1), axis);
    draw_columns(area, chart.columns);
}

// Returns the finished survey's total; or nullptr, with `status` saying why there is none.
static const SurveyTotal *want_error(Browser *browser, const Weight *weight, const char **status) {
    *status = session_obstacle(browser->session, weight, browser->gauge);
    if (*status)
        return nullptr;
    const Job *job = survey_glance(browser->jobs, browser->session, weight, browser->gauge);
    const Survey *survey = job->result;
    *status = survey->unreadable   ? survey->problem.message
              : job_is_active(job) ? "measuring…"
                                   : "not measured";
    return job->state == JOB_DONE && survey->measured ? survey_total(job, browser->gauge) : nullptr;
}

static void draw_weight_error(Area *pane, Browser *browser, const Weight *weight) {
    const char *status = nullptr;
    const SurveyTotal *total = want_error(browser, weight, &status);
    draw_heading(pane, "Against %s", gauge_label(browser->session, browser->gauge).text);
    if (!total) {
        draw_paragraph(pane, STYLE_MUTED, "%s", status);
        return;
    }
    const WeightError *error = &total->result.error;
    const ErrorFigures figures = error_figures(&error->tally);
    pane_error_figures(pane, &figures);
    const Pair *pair =
        browser->gauge == GAUGE_REFERENCE ? session_pair(browser->session, weight) : nullptr;
    if (error->tally.sums.non_finite)
        draw_paragraph(pane, STYLE_ERROR, "✗ %s non-finite values left out",
                       text_integer(error->tally.sums.non_finite).text);
    else if (error->tally.sums.mismatches == 0)
        draw_paragraph(pane, STYLE_GOOD, "✓ every value is equal");
    else if (weight_is_stack(weight))
        draw_paragraph(pane, STYLE_MUTED, "expert %lld is the worst, at %s",
                       (long long)total->worst[0].matrix,
                       text_percent(total->worst[0].rel_rms).text);
    if (pair && pair->convention)
        draw_paragraph(pane, STYLE_MUTED, "paired with %s: %s", pair->reference, pair->convention);
}

static Label formula_of(const Weight *weight) {
    Label formula;
    scheme_formula(weight->scheme, formula.text, sizeof formula.text);
    return formula;
}

void pane_draw_weight(Area pane, Browser *browser, const Weight *weight) {
    const char *obstacle = session_obstacle(browser->session, weight, GAUGE_NONE);
    const bool has_error = browser->gauge != GAUGE_NONE && !obstacle;
    draw_paragraph(&pane, STYLE_STRONG, "%s", weight->name);
    Pen pen = pen_next(&pane);
    pen_text(&pen, style_of_weight(weight), "%s", weight->format);
    if (strcmp(weight->layout, "plain") != 0)
        pen_fact(&pen, "", STYLE_MUTED, "%s", weight->layout);
    pen_fact(&pen, "", STYLE_MUTED, "%s", text_shape(&weight->shape).text);
    pen_fact(&pen, "", STYLE_MUTED, "%s", text_bytes(weight_bytes(weight)).text);
    if (obstacle)
        draw_paragraph(&pane, STYLE_WARNING, "%s", obstacle);
    else
        draw_paragraph(&pane, STYLE_ACCENT, "%s", formula_of(weight).text);
    const Finding *finding = session_worst_finding(browser->session, weight);
    if (finding && !obstacle)
        pane_findings(&pane, finding, 1);
    pane_gap(&pane);
    draw_tensors(&pane, weight);
    pane_gap(&pane);
    if (!obstacle)
        draw_values(&pane, browser, weight, pane.rows - (has_error ? 5 : 0));
    if (has_error) {
        area_take_top(&pane, pane.rows > 3);
        draw_weight_error(&pane, browser, weight);
    }
}

void strip_draw_weight(Area strip, Browser *browser, const Weight *weight) {
    const char *status = session_obstacle(browser->session, weight, GAUGE_NONE);
    draw_heading(&strip, "%s", weight->name);
    if (status) {
        draw_paragraph(&strip, STYLE_WARNING, "%s", status);
        return;
    }
    Pen pen = pen_next(&strip);
    pen_text(&pen, STYLE_ACCENT, "%s", formula_of(weight).text);
    const Job *job = want_values(browser, weight);
    pen = pen_next(&strip);
    if (summary_of(job))
        pen_statistics(&pen, summary_of(job));
    else
        pen_text(&pen, job->state == JOB_FAILED ? STYLE_ERROR : STYLE_MUTED, "%s",
                 job_is_active(job) ? "counting…" : job->error.message);
    if (browser->gauge == GAUGE_NONE)
        return;
    const SurveyTotal *total = want_error(browser, weight, &status);
    pen = pen_next(&strip);
    pen_text(&pen, STYLE_COUNTERPART, "%s", gauge_name(browser->gauge));
    const ErrorFigures figures =
        total ? error_figures(&total->result.error.tally) : (ErrorFigures){};
    if (total)
        pen_error(&pen, &figures);
    else
        pen_text(&pen, STYLE_MUTED, "  %s", status);
}
