#include "tui/views/distribution.h"

static const double OUTLYING_SHARE = 0.004;
constexpr int32_t TICK_COLS = 11;

static Axis magnitudes_axis(const Summary *summary) {
    Axis axis = {INFINITY, -INFINITY, true};
    for (int32_t i = 0; i < summary->entry_count; i++) {
        if (summary->entries[i].value != 0) {
            const double power = floor(log2(fabs((double)summary->entries[i].value)));
            axis.low = fmin(axis.low, power - 0.5);
            axis.high = fmax(axis.high, power + 1);
        }
    }
    return axis.low < axis.high ? axis : (Axis){-1, 1, true};
}

Axis axis_fitting(const Summary *summary, bool logarithmic) {
    if (logarithmic)
        return magnitudes_axis(summary);
    if (summary->entry_count == 0)
        return (Axis){-1, 1, false};
    double low = summary_quantile(summary, OUTLYING_SHARE);
    double high = summary_quantile(summary, 1 - OUTLYING_SHARE);
    if (low < 0 && high > 0) {
        high = fmax(high, -low);
        low = -high;
    }
    const double margin = fmax(0.04 * (high - low), 0.02 * fmax(fabs(low), fabs(high)));
    return margin > 0 ? (Axis){low - margin, high + margin, false} : (Axis){-1, 1, false};
}

double axis_value(const Axis *axis, double share) {
    const double along = axis->low + share * (axis->high - axis->low);
    return axis->logarithmic ? exp2(along) : along;
}

void chart_scale(Chart *chart, bool log_counts) {
    const double top = log_counts ? log1p(chart->top) : chart->top;
    for (int32_t i = 0; i < chart->count && top > 0; i++) {
        chart->columns[i].height = (log_counts ? log1p(chart->counts[i]) : chart->counts[i]) / top;
        chart->columns[i].overlay =
            fmin(1, (log_counts ? log1p(chart->overlay[i]) : chart->overlay[i]) / top);
    }
}

void chart_of_summary(Chart *chart, const Summary *summary, const Summary *overlay, Axis axis,
                      int32_t cols, bool log_counts) {
    *chart = (Chart){.count = clamp_i32(cols, 0, CHART_COLS_LIMIT)};
    summary_bins(summary, axis.low, axis.high, axis.logarithmic, chart->counts, chart->count);
    if (overlay)
        summary_bins(overlay, axis.low, axis.high, axis.logarithmic, chart->overlay, chart->count);
    const double zero_at =
        axis.logarithmic ? -1 : floor((0 - axis.low) * (chart->count / (axis.high - axis.low)));
    double tallest = 0;
    for (int32_t i = 0; i < chart->count; i++) {
        const double count = fmax(chart->counts[i], chart->overlay[i]);
        tallest = fmax(tallest, count);
        chart->top = fmax(chart->top, i == zero_at ? 0 : count);
        chart->columns[i].has_overlay = overlay != nullptr;
        chart->columns[i].style = axis.logarithmic ? STYLE_SCALE
                                  : i == zero_at   ? STYLE_MUTED
                                  : i < zero_at    ? STYLE_NEGATIVE
                                                   : STYLE_POSITIVE;
    }
    // Four-bit formats round so much to zero that its bin would flatten the rest, so it is cut off.
    chart->top = log_counts || chart->top == 0 ? tallest : fmin(tallest, 1.15 * chart->top);
    chart_scale(chart, log_counts);
}

static double round_step(double least) {
    const double unit = pow(10, floor(log10(least)));
    return unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
}

void draw_axis(Area area, Axis axis) {
    Pen labels = pen_at(area_take_bottom(&area, 1), 0);
    Pen rule = pen_at(area, 0);
    const double span = axis.high - axis.low;
    double step = round_step(span * fmin(0.18, (double)TICK_COLS / area.cols));
    step = axis.logarithmic ? fmax(1, step) : step;
    for (int32_t i = 0; i < area.cols; i++) {
        const double value = (ceil(axis.low / step) + i) * step;
        if (!(value < axis.high))
            break;
        const int32_t x = area.x + (int32_t)((value - axis.low) * (area.cols / span));
        const Label text =
            axis.logarithmic ? label_printf("2^%.0f", value + 0.0) : text_number(value, 6);
        const int32_t start =
            x - (text_width(text.text) - 1) / 2 - (value < 0 && !axis.logarithmic);
        pen_repeat(&rule, STYLE_FAINT, "─", x - rule.x);
        pen_text(&rule, STYLE_FAINT, "┬");
        if (start >= labels.x && start + text_width(text.text) <= labels.end) {
            pen_skip(&labels, start - labels.x);
            pen_text(&labels, STYLE_MUTED, "%s", text.text);
            pen_skip(&labels, 1);
        }
    }
    pen_repeat(&rule, STYLE_FAINT, "─", pen_room(&rule));
}
