// The histogram of a weight's values, codes or scales.
#include "tui/views/common.h"
#include "tui/views/distribution.h"
#include "tui/views/views.h"

constexpr int32_t PANE_FROM_COLS = 104;
constexpr int32_t PANE_COLS = 33;
constexpr int32_t SCALE_COLS = 8;
constexpr int32_t ZOOM_LIMIT = 1 << 12;

typedef struct {
    Facet facet;
    bool log_counts, log_values, whole_stack;
    double zoom;   // 0 for the fitted range; each step of 1 halves it
    double centre; // of what shows, in widths of the fitted range from its middle
    double cursor; // from -0.5 at the left edge to 0.5 at the right
    Area plot;
    int32_t steps; // that the cursor takes across the plot
} HistogramView;

typedef struct {
    uint32_t code;
    double value;
} Code;

static HistogramView *state_of(Browser *browser) {
    return browser_state(browser, &histogram_view);
}

static int32_t cursor_step(const HistogramView *view, int32_t steps) {
    return clamp_i32((int64_t)floor((view->cursor + 0.5) * steps), 0, steps - 1);
}

static Label share_of(double count, const Moments *moments) {
    return text_percent(count / (double)(moments->finite + moments->non_finite));
}

static void draw_counts_scale(Area area, const Chart *chart, const Moments *moments, bool is_log) {
    for (int32_t row = 0; row + 2 < area.rows; row += (int32_t)max_i64(3, area.rows / 4)) {
        const double height = 1 - (double)row / area.rows;
        const double count = is_log ? expm1(height * log1p(chart->top)) : height * chart->top;
        Pen pen = pen_at(area, row);
        pen_right(&pen, SCALE_COLS - 1, STYLE_MUTED, "%s", share_of(count, moments).text);
    }
}

static Area take_plot(HistogramView *view, Area *area) {
    Area plot = area_take_top(area, area->rows - 3);
    area_take_left(&plot, SCALE_COLS);
    area_take_left(area, SCALE_COLS);
    plot.cols = clamp_i32(plot.cols, 0, CHART_COLS_LIMIT);
    plot.cols -= plot.cols > 0 && plot.cols % 2 == 0; // so that zero is in the middle of a column
    area->cols = plot.cols;
    return view->plot = plot;
}

static void draw_chart(const HistogramView *view, const Chart *chart, const Moments *moments) {
    const Area plot = view->plot;
    draw_counts_scale((Area){plot.y, plot.x - SCALE_COLS, plot.rows, plot.cols ? SCALE_COLS : 0},
                      chart, moments, view->log_counts);
    draw_columns(plot, chart->columns);
}

static Axis shown_axis(const HistogramView *view, const Summary *summary, bool logarithmic) {
    const Axis fitted = axis_fitting(summary, logarithmic);
    const double span = fitted.high - fitted.low;
    const double middle = fitted.low + span * (0.5 + view->centre);
    const double half = span * exp2(-view->zoom) / 2;
    return (Axis){middle - half, middle + half, logarithmic};
}

static void draw_values(HistogramView *view, Area area, const Summary *summary,
                        const Summary *overlay, bool logarithmic) {
    const Axis axis = shown_axis(view, summary, logarithmic);
    const Area plot = take_plot(view, &area);
    if (plot.cols == 0)
        return;
    Chart chart;
    chart_of_summary(&chart, summary, overlay, axis, plot.cols, view->log_counts);
    view->steps = plot.cols;
    const int32_t bin = cursor_step(view, plot.cols);
    if (view->cursor != 0)
        chart.columns[bin].style = STYLE_CURSOR;
    draw_chart(view, &chart, &summary->moments);
    Pen marker = pen_at(area, 0);
    draw_axis(area_take_top(&area, 2), axis);
    pen_skip(&marker, bin);
    pen_text(&marker, STYLE_KEY, "▲");
    double outside = (double)summary->moments.finite;
    for (int32_t i = 0; i < chart.count; i++)
        outside -= chart.counts[i];
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_KEY, "▲ ");
    pen_text(&pen, STYLE_PLAIN, "%.3g to %.3g", axis_value(&axis, (double)bin / plot.cols),
             axis_value(&axis, (bin + 1.0) / plot.cols));
    pen_fact(&pen, "", STYLE_STRONG, "%s", share_of(chart.counts[bin], &summary->moments).text);
    if (overlay)
        pen_fact(&pen, "against", STYLE_COUNTERPART, "%s %s", chart_fills_overlays() ? "■" : "o",
                 share_of(chart.overlay[bin], &summary->moments).text);
    if (outside >= 0.5)
        pen_fact(&pen, logarithmic ? " zero or off the chart" : " off the chart", STYLE_MUTED, "%s",
                 text_count(llround(outside)).text);
}

static int compare_codes(const void *left, const void *right) {
    const Code *a = left;
    const Code *b = right;
    const double first = isnan(a->value) ? INFINITY : a->value;
    const double second = isnan(b->value) ? INFINITY : b->value;
    return first != second ? (first > second) - (first < second)
                           : (a->code < b->code) - (a->code > b->code);
}

// In order of value. A code that has no value without its block or table keeps its place.
static int32_t list_codes(const Scheme *scheme, Code codes[256]) {
    const int32_t bits = scheme_code_bits(scheme);
    const Element element = scheme->planes[PLANE_CODES].element;
    for (uint32_t code = 0; code < 1U << bits; code++)
        codes[code] = (Code){code, element_value(element, bits, code) - scheme->code_bias};
    qsort(codes, 1U << bits, sizeof *codes, compare_codes);
    return 1 << bits;
}

static void label_codes(Area area, const Code *codes, int32_t count, int32_t width, int32_t each) {
    Pen hex = pen_at(area, 0);
    Pen values = pen_at(area, 1);
    const int32_t stride = (int32_t)ceil_div(count <= 16 ? 4 : 8, width);
    for (int32_t i = 0; i < count; i += stride * each) {
        const int32_t lead = stride == 1 ? (width - 2) / 2 : 0;
        pen_left(&hex, stride * width, STYLE_MUTED, "%*s%x", lead, "", codes[i].code);
        const Label value = text_fitting(codes[i].value, stride * width - 1);
        const int32_t spare = stride * width - 1 - text_width(value.text);
        pen_left(&values, stride * width, style_of_sign(codes[i].value), "%*s%s",
                 clamp_i32(lead - (codes[i].value < 0), 0, spare), "", spare < 0 ? "" : value.text);
    }
}

// With more codes than columns, a column sums several; the cursor still reads out one.
static void draw_codes(HistogramView *view, Area area, const Summary *summary,
                       const Scheme *scheme) {
    Code codes[256];
    const int32_t count = view->steps = list_codes(scheme, codes);
    const Area plot = take_plot(view, &area);
    if (plot.cols == 0)
        return;
    const int32_t width = clamp_i32(plot.cols / count, 1, 12);
    const int32_t each = (int32_t)ceil_div(count, plot.cols);
    const int32_t chosen = cursor_step(view, count);
    Chart chart = {.count = plot.cols};
    for (int32_t i = 0; i < count; i++) {
        for (int32_t col = i / each * width, end = col + width - (width > 2); col < end; col++) {
            chart.counts[col] += (double)summary->codes[codes[i].code];
            chart.top = fmax(chart.top, chart.counts[col]);
            chart.columns[col].style =
                i / each == chosen / each ? STYLE_CURSOR : style_of_sign(codes[i].value);
        }
    }
    chart_scale(&chart, view->log_counts);
    draw_chart(view, &chart, &summary->moments);
    view->plot.cols = (int32_t)ceil_div(count, each) * width;
    Area labels = area_take_top(&area, 2);
    label_codes(area_take_left(&labels, view->plot.cols), codes, count, width, each);
    const uint64_t uses = summary->codes[codes[chosen].code];
    Pen pen = pen_next(&area);
    pen_text(&pen, STYLE_PLAIN, "code %x = %.4g", codes[chosen].code, codes[chosen].value);
    pen_fact(&pen, "", STYLE_STRONG, "%s", share_of((double)uses, &summary->moments).text);
    pen_fact(&pen, "", STYLE_MUTED, "%s values", text_integer((int64_t)uses).text);
}

static const double percentiles[] = {0.1, 1, 10, 25, 50, 75, 90, 99, 99.9};

static void draw_figures_pane(Area pane, const Summary *summary, const Summary *overlay) {
    draw_heading(&pane, summary->is_sample ? "Statistics of a sample" : "Statistics");
    for (int32_t i = 0; i < STATISTIC_COUNT; i++) {
        Pen pen = pen_next(&pane);
        pen_statistic(&pen, 11, 11, &summary->moments, (Statistic)i);
        if (overlay)
            pen_right(&pen, 11, STYLE_COUNTERPART, "%s",
                      statistic_text(&overlay->moments, (Statistic)i).text);
    }
    pen_next(&pane);
    draw_heading(&pane, "Percentiles");
    for (int32_t i = 0; i < COUNT_OF(percentiles); i++) {
        Pen pen = pen_next(&pane);
        pen_left(&pen, 11, STYLE_MUTED, "%g%%", percentiles[i]);
        pen_right(&pen, 11, STYLE_PLAIN, "%s",
                  text_number(summary_quantile(summary, percentiles[i] / 100), 3).text);
        if (overlay)
            pen_right(&pen, 11, STYLE_COUNTERPART, "%s",
                      text_number(summary_quantile(overlay, percentiles[i] / 100), 3).text);
    }
}

static void draw_figures(Area *area, const Summary *summary, const Summary *overlay) {
    if (area->cols >= PANE_FROM_COLS) {
        draw_figures_pane(area_take_pane(area, PANE_COLS), summary, overlay);
        return;
    }
    Area lines = area_take_bottom(area, 2);
    Pen pen = pen_next(&lines);
    pen_statistics(&pen, summary);
    pen = pen_next(&lines);
    pen_text(&pen, STYLE_MUTED, "percentiles");
    static const double few[] = {1, 25, 50, 75, 99};
    for (int32_t i = 0; i < COUNT_OF(few); i++)
        pen_fact(&pen, label_printf("%g:", few[i]).text, STYLE_PLAIN, "%s",
                 text_number(summary_quantile(summary, few[i] / 100), 2).text);
}

static void draw_title(const HistogramView *view, const Browser *browser, Area *area) {
    Pen pen = pen_next(area);
    Pen facets = pen_take_right(&pen, 23);
    pen_choice(&facets, "values", view->facet == FACET_VALUES);
    pen_choice(&facets, "codes", view->facet == FACET_CODES);
    pen_choice(&facets, "scales", view->facet == FACET_SCALES);
    Place place = browser->place;
    place.matrix = view->whole_stack ? -1 : place.matrix;
    pen_place(&pen, &place);
    if (view->log_counts)
        pen_fact(&pen, "", STYLE_ACCENT, "log counts");
    pen_next(area);
}

static void draw(Browser *browser, Area area) {
    HistogramView *view = state_of(browser);
    if (!browser_can_show(browser, area, GAUGE_NONE))
        return;
    draw_title(view, browser, &area);
    const Weight *weight = browser->place.weight;
    if (view->facet == FACET_SCALES && scheme_is_plain(weight->scheme)) {
        draw_notice(area, STYLE_MUTED, "%s has no scales.", weight->format);
        return;
    }
    const int64_t matrix = view->whole_stack ? -1 : browser->place.matrix;
    const Facet facet = view->facet == FACET_SCALES ? FACET_SCALES : FACET_VALUES;
    const Job *job =
        summary_want(browser->jobs, browser->session, weight, matrix, facet, GAUGE_NONE);
    const Summary *summary = summary_of(job);
    const bool by_code = view->facet == FACET_CODES && scheme_code_bits(weight->scheme) <= 8;
    if (!summary || (by_code && summary->is_sample)) {
        job_can_show(job, area);
        return;
    }
    const Summary *overlay = nullptr;
    if (facet == FACET_VALUES && !by_code && browser->gauge != GAUGE_NONE && !summary->is_sample &&
        !session_obstacle(browser->session, weight, browser->gauge))
        overlay = summary_of(
            summary_want(browser->jobs, browser->session, weight, matrix, facet, browser->gauge));
    draw_figures(&area, summary, overlay);
    // Codes that are too many to list show as their exponents.
    if (by_code)
        draw_codes(view, area, summary, weight->scheme);
    else
        draw_values(view, area, summary, overlay,
                    view->log_values != (view->facet != FACET_VALUES));
}

// At the edge of the plot, the plot moves instead of the cursor.
static void move(Browser *browser, Move movement) {
    HistogramView *view = state_of(browser);
    const int32_t steps = (int32_t)max_i64(1, view->steps);
    const int32_t from = cursor_step(view, steps);
    const int32_t direction = (movement == MOVE_RIGHT) - (movement == MOVE_LEFT);
    const int64_t to = direction ? clamp_i32(from + direction, 0, steps - 1)
                                 : move_along(movement, from, steps, steps / 8);
    if (direction && to == from && view->facet != FACET_CODES)
        view->centre += direction * exp2(-view->zoom) / 8;
    view->cursor = ((double)to + 0.5) / steps - 0.5;
}

static void click(Browser *browser, int32_t y, int32_t x) {
    HistogramView *view = state_of(browser);
    if (area_contains(view->plot, y, x))
        view->cursor = (x - view->plot.x + 0.5) / view->plot.cols - 0.5;
}

// The value under the cursor stays there.
static void zoom(Browser *browser) {
    HistogramView *view = state_of(browser);
    const double before = exp2(-view->zoom);
    view->zoom += browser_pressed(browser, "+ =") ? 1 : -1;
    view->zoom = fmax(-log2(ZOOM_LIMIT), fmin(log2(ZOOM_LIMIT), view->zoom));
    view->centre += view->cursor * (before - exp2(-view->zoom));
}

static void fit(Browser *browser) {
    HistogramView *view = state_of(browser);
    view->zoom = view->centre = view->cursor = 0;
}

static void next_facet(Browser *browser) {
    static const Facet next[] = {
        [FACET_VALUES] = FACET_CODES, [FACET_CODES] = FACET_SCALES, [FACET_SCALES] = FACET_VALUES};
    state_of(browser)->facet = next[state_of(browser)->facet];
    state_of(browser)->log_values = false;
    fit(browser);
}

static void toggle_log_counts(Browser *browser) {
    state_of(browser)->log_counts ^= true;
}

static void toggle_log_values(Browser *browser) {
    state_of(browser)->log_values ^= true;
    fit(browser);
}

static void toggle_stack(Browser *browser) {
    state_of(browser)->whole_stack ^= true;
}

static bool is_stack(Browser *browser) {
    return browser->place.weight && weight_is_stack(browser->place.weight);
}

static const Action actions[] = {
    {"f", "facet", "show values, codes or scales", next_facet, nullptr, nullptr},
    {"L", "log", "logarithmic counts", toggle_log_counts, nullptr, nullptr},
    {"+ -", "zoom", "zoom in or out at the cursor", zoom, nullptr, "= _"},
    {"a", "all experts", "one expert, or the whole stack", toggle_stack, is_stack, nullptr},
    {"x", "magnitudes", "a linear axis, or one of magnitudes", toggle_log_values, nullptr, nullptr},
    {"0", nullptr, "fit the range again", fit, nullptr, nullptr},
};

const BrowserView histogram_view = {.title = "Histogram",
                                    .keys = "3",
                                    .state_size = sizeof(HistogramView),
                                    .draw = draw,
                                    .move = move,
                                    .click = click,
                                    .actions = actions,
                                    .action_count = COUNT_OF(actions)};
