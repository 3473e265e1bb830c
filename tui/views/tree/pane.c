// The side pane, which explains and measures whatever the cursor rests on. In a narrow window it is
// a few lines beneath the tree.
#include "model/session/survey.h"
#include "tui/views/common.h"
#include "tui/views/distribution.h"
#include "tui/views/tree/tree.h"

enum { PANE_FROM_COLS = 108, STRIP_ROWS = 4, LISTED_TENSORS = 6, LISTED_FORMATS = 6 };

static void draw_gap(Area *pane) {
    if (pane->rows > 8)
        pen_next(pane);
}

static void pen_pair(Pen *pen, int32_t cols, const char *label, Style style, const char *text) {
    pen_text(pen, STYLE_MUTED, "%s", label);
    pen_right(pen, cols - text_width(label), style, "%s", text);
    pen_skip(pen, 3);
}

static void draw_error_figures(Area *pane, const ErrorFigures *figures) {
    const int32_t cols = (pane->cols - 3) / 2;
    const Style style = style_of_error(figures->rel_rms);
    Pen pen = pen_next(pane);
    pen_pair(&pen, cols, "rel rms", style == STYLE_PLAIN ? STYLE_STRONG : style,
             text_percent(figures->rel_rms).text);
    pen_pair(&pen, cols, "sqnr", STYLE_PLAIN, text_decibels(figures->sqnr_db).text);
    pen = pen_next(pane);
    pen_pair(&pen, cols, "cosine", STYLE_PLAIN, text_fixed(figures->cosine, 5).text);
    pen_pair(&pen, cols, "norm", STYLE_PLAIN, text_fixed(figures->norm_ratio, 4).text);
}

static ErrorFigures figures_of(const Totals *totals) {
    return error_figures(&(ErrorTally){.sums = {.aa = totals->aa,
                                                .rr = totals->rr,
                                                .dd = totals->dd,
                                                .ar = (totals->aa + totals->rr - totals->dd) / 2},
                                       .count = totals->values});
}

static void draw_findings(Area *pane, const Session *session, const Weight *weight) {
    Area room = *pane;
    room.rows = clamp_i32(pane->rows / 3, 0, 6);
    const int32_t rows = room.rows;
    for (int64_t i = 0; i < session->findings.count && room.rows > 0; i++) {
        const Finding *finding = &session->findings.items[i];
        if (finding->severity != SEVERITY_NOTE &&
            (!weight || (finding->weight && strcmp(finding->weight, weight->name) == 0)))
            draw_paragraph(&room, finding->severity == SEVERITY_ERROR ? STYLE_ERROR : STYLE_WARNING,
                           "%s: %s", finding->kind, finding->message);
    }
    area_take_top(pane, rows - room.rows);
}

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
    chart_of_summary(&chart, summary, NULL, axis, area.cols, false);
    draw_axis(area_take_bottom(&area, 1), axis);
    draw_columns(area, chart.columns);
}

// Returns the finished survey's total; or NULL, with `status` saying why there is none.
static const SurveyTotal *want_error(Browser *browser, const Weight *weight, const char **status) {
    *status = session_obstacle(browser->session, weight, browser->gauge);
    if (*status)
        return NULL;
    const Job *job = survey_glance(browser->jobs, browser->session, weight, browser->gauge);
    const Survey *survey = job->result;
    *status = survey->unreadable   ? survey->problem.message
              : job_is_active(job) ? "measuring…"
                                   : "not measured";
    return job->state == JOB_DONE && survey->measured ? survey_total(job, browser->gauge) : NULL;
}

static void draw_weight_error(Area *pane, Browser *browser, const Weight *weight) {
    const char *status = NULL;
    const SurveyTotal *total = want_error(browser, weight, &status);
    draw_heading(pane, "Against %s", gauge_label(browser->session, browser->gauge).text);
    if (!total) {
        draw_paragraph(pane, STYLE_MUTED, "%s", status);
        return;
    }
    const WeightError *error = &total->result.error;
    const ErrorFigures figures = error_figures(&error->tally);
    draw_error_figures(pane, &figures);
    const Pair *pair =
        browser->gauge == GAUGE_REFERENCE ? session_pair(browser->session, weight) : NULL;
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

static void draw_weight(Area pane, Browser *browser, const Weight *weight) {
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
    if (session_mark(browser->session, weight) != MARK_NONE && !obstacle)
        draw_findings(&pane, browser->session, weight);
    draw_gap(&pane);
    draw_tensors(&pane, weight);
    draw_gap(&pane);
    if (!obstacle)
        draw_values(&pane, browser, weight, pane.rows - (has_error ? 5 : 0));
    if (has_error) {
        area_take_top(&pane, pane.rows > 3);
        draw_weight_error(&pane, browser, weight);
    }
}

static void draw_formats(Area *pane, const Tree *tree, int32_t group) {
    const Outline *outline = tree->outline;
    const OutlineNode *top = &outline->nodes[group];
    Totals formats[LISTED_FORMATS] = {0};
    for (int32_t node = group; node < outline->node_count; node++) {
        const OutlineNode *leaf = &outline->nodes[node];
        const Totals *totals = &tree->branches[node].totals;
        if (!leaf->is_leaf || !totals->format || leaf->first < top->first ||
            leaf->first >= top->first + top->count)
            continue;
        Totals *share = formats;
        while (share < formats + LISTED_FORMATS && share->format &&
               strcmp(share->format, totals->format) != 0)
            share++;
        if (share < formats + LISTED_FORMATS)
            *share = (Totals){.format = totals->format,
                              .values = sum_saturating(share->values, totals->values),
                              .bytes = sum_saturating(share->bytes, totals->bytes)};
    }
    draw_heading(pane, "Formats");
    for (const Totals *share = formats; share < formats + LISTED_FORMATS && share->format;
         share++) {
        const double part = (double)share->values / (double)tree->branches[group].totals.values;
        Pen pen = pen_next(pane);
        pen_left(&pen, 8, style_of_bits(totals_bits(share)), "%s", share->format);
        pen_right(&pen, 7, STYLE_PLAIN, "%s ", text_percent(part).text);
        pen_bar(&pen, pen_room(&pen) - 10, style_of_bits(totals_bits(share)), part);
        pen_right(&pen, 10, STYLE_MUTED, "%s", text_bytes(share->bytes).text);
    }
}

static void draw_model(Area *pane, const Session *session) {
    static const char *const settings[][2] = {
        {"layers", "num_hidden_layers"},  {"hidden size", "hidden_size"},
        {"heads", "num_attention_heads"}, {"experts", "num_local_experts"},
        {"experts", "n_routed_experts"},  {"experts", "num_experts"},
        {"vocabulary", "vocab_size"}};
    const Checkpoint *checkpoint = session->checkpoint;
    const char *architecture = checkpoint_architecture(checkpoint);
    draw_heading(pane, "Model");
    Pen pen;
    if (*architecture) {
        pen = pen_next(pane);
        pen_pair(&pen, pane->cols, "architecture", STYLE_PLAIN, architecture);
    }
    for (int32_t i = 0; i < COUNT_OF(settings); i++) {
        const int64_t value = checkpoint_setting(checkpoint, settings[i][1], 0);
        if (value > 0) {
            pen = pen_next(pane);
            pen_pair(&pen, pane->cols, settings[i][0], STYLE_PLAIN, text_integer(value).text);
        }
    }
    pen = pen_next(pane);
    pen_pair(&pen, pane->cols, "stored tensors", STYLE_PLAIN,
             text_integer(checkpoint->tensor_count).text);
}

static void draw_group_error(Area *pane, const Tree *tree, const Totals *totals) {
    draw_heading(pane, "Against %s", gauge_label(tree->session, tree->gauge).text);
    if (totals->measured) {
        const ErrorFigures figures = figures_of(totals);
        draw_error_figures(pane, &figures);
        Pen pen = pen_next(pane);
        pen_text(&pen, STYLE_MUTED, "worst ");
        pen_text(&pen, STYLE_PLAIN, "%s ", text_percent(totals->worst_rel_rms).text);
        pen_name(&pen, STYLE_MUTED, tree->outline->items[totals->worst].name);
    }
    if (totals->measured < totals->count)
        draw_paragraph(pane, STYLE_MUTED, "%s of %s weights measured",
                       text_integer(totals->measured).text, text_integer(totals->count).text);
}

static void pen_group(Pen *pen, const Tree *tree, const Totals *totals) {
    pen_text(pen, STYLE_PLAIN, "%s %s", text_integer(totals->count).text,
             tree->is_stored ? "tensors" : "weights");
    pen_fact(pen, "", STYLE_PLAIN, "%s values", text_count(totals->values).text);
    pen_fact(pen, "", STYLE_PLAIN, "%s", text_bytes(totals->bytes).text);
}

static void draw_group(Area pane, Tree *tree, int32_t node) {
    const Totals *totals = &tree->branches[node].totals;
    draw_paragraph(&pane, STYLE_STRONG, "%s", tree_path(tree, 0, node).text);
    Pen pen = pen_next(&pane);
    pen_group(&pen, tree, totals);
    if (node == 0)
        draw_findings(&pane, tree->session, NULL);
    draw_gap(&pane);
    draw_formats(&pane, tree, node);
    draw_gap(&pane);
    if (tree->gauge != GAUGE_NONE && !tree->is_stored) {
        draw_group_error(&pane, tree, totals);
        draw_gap(&pane);
    }
    if (node == 0)
        draw_model(&pane, tree->session);
}

static void draw_weight_strip(Area strip, Browser *browser, const Weight *weight) {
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
        total ? error_figures(&total->result.error.tally) : (ErrorFigures){0};
    if (total)
        pen_error(&pen, &figures);
    else
        pen_text(&pen, STYLE_MUTED, "  %s", status);
}

static void draw_group_strip(Area strip, Tree *tree, int32_t node) {
    const Totals *totals = &tree->branches[node].totals;
    draw_heading(&strip, "%s", tree_path(tree, 0, node).text);
    Pen pen = pen_next(&strip);
    pen_group(&pen, tree, totals);
    if (!totals->measured)
        return;
    if (totals->measured < totals->count)
        pen_fact(&pen, "", STYLE_MUTED, "%s measured", text_integer(totals->measured).text);
    const ErrorFigures figures = figures_of(totals);
    pen = pen_next(&strip);
    pen_text(&pen, STYLE_COUNTERPART, "%s", gauge_name(tree->gauge));
    pen_error(&pen, &figures);
}

void tree_draw_pane(Tree *tree, Browser *browser, Area *area) {
    const Row *row = tree_cursor(tree);
    if (!row)
        return;
    const bool is_group = row->item < 0 && !tree->outline->nodes[row->node].is_leaf;
    const Weight *weight = is_group ? NULL : browser->place.weight;
    if (area->cols >= PANE_FROM_COLS) {
        const Area pane = area_take_pane(area, clamp_i32(area->cols / 3, 39, 61));
        weight ? draw_weight(pane, browser, weight) : draw_group(pane, tree, row->node);
    } else if (area->rows >= 3 * STRIP_ROWS) {
        const Area strip = area_take_bottom(area, STRIP_ROWS - (browser->gauge == GAUGE_NONE));
        weight ? draw_weight_strip(strip, browser, weight)
               : draw_group_strip(strip, tree, row->node);
    }
}
