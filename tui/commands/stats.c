#include "model/analysis/stats.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"
#include "tui/commands/output/figures.h"

constexpr int32_t SPARK_CELLS = 16;
constexpr int32_t CHART_ROWS = 24;
constexpr int32_t BAR_CELLS = 44;

typedef struct {
    Invocation *invocation;
    Table *table;
    Moments total;
    int64_t unreadable;
    Bins last_bins; // of the last weight that could be read
    uint64_t last_codes[256];
} Report;

// 0 where codes are too wide to be counted.
static int32_t code_count(const Weight *weight) {
    const int32_t bits = scheme_code_bits(weight->scheme);
    return bits <= 8 ? 1 << bits : 0;
}

static double if_any(const Moments *moments, double figure) {
    return moments->finite ? figure : NAN;
}

static void emit_moments(Emitter *json, const Moments *moments) {
    emit_integer(json, "count", moments->finite + moments->non_finite);
    emit_integer(json, "non_finite", moments->non_finite);
    emit_integer(json, "zeros", moments->zeros);
    emit_number(json, "min", if_any(moments, moments->min));
    emit_number(json, "max", if_any(moments, moments->max));
    emit_number(json, "mean", if_any(moments, moments->mean));
    emit_number(json, "std", moments_std(moments));
    emit_number(json, "rms", moments_rms(moments));
    emit_number(json, "spread", moments->spread);
}

static void emit_counts(Emitter *json, const char *key, const uint64_t *counts, int32_t count) {
    emit_array(json, key);
    for (int32_t i = 0; i < count; i++)
        emit_unsigned(json, nullptr, counts[i]);
    emit_close(json);
}

static void emit_stats(Emitter *json, const Weight *weight, const StatsTally *stats,
                       const Bins *bins) {
    emit_moments(json, &stats->moments);
    emit_object(json, "histogram");
    emit_number(json, "first_edge", bins->first_edge);
    emit_number(json, "width", bins->width);
    emit_counts(json, "counts", bins->counts, bins->count);
    emit_close(json);
    if (code_count(weight))
        emit_counts(json, "codes", stats->codes, code_count(weight));
}

// Joins neighbours until there are at most `most` bins.
static Bins coarser(const Bins *bins, int32_t most) {
    const int32_t joined = (int32_t)max_i64(ceil_div(bins->count, most), 1);
    Bins coarse = {.first_edge = bins->first_edge,
                   .width = bins->width * joined,
                   .count = (int32_t)ceil_div(bins->count, joined)};
    for (int32_t i = 0; i < bins->count; i++)
        coarse.counts[i / joined] += bins->counts[i];
    return coarse;
}

static double peak_of(const uint64_t *counts, int32_t count) {
    uint64_t peak = 1;
    for (int32_t i = 0; i < count; i++)
        peak = counts[i] > peak ? counts[i] : peak;
    return (double)peak;
}

static Label sparkline(const Bins *bins) {
    static const char *const heights[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const Bins cells = coarser(bins, SPARK_CELLS);
    const double peak = peak_of(cells.counts, cells.count);
    Label label = {};
    char *end = label.text;
    for (int32_t i = 0; i < cells.count; i++)
        end = stpcpy(end, heights[(int32_t)ceil(8 * (double)cells.counts[i] / peak)]);
    return label;
}

static void moment_cells(Table *table, Style style, const Moments *moments) {
    const int64_t count = moments->finite + moments->non_finite;
    table_cell(table, style, text_count(count).text);
    table_cell(table, style, text_number(if_any(moments, moments->min), 4).text);
    table_cell(table, style, text_number(if_any(moments, moments->max), 4).text);
    table_cell(table, style, text_number(moments_rms(moments), 4).text);
    table_cell(table, STYLE_BAD, moments->non_finite ? text_integer(moments->non_finite).text : "");
    table_cell(table, style, label_percent((double)moments->zeros / (double)count).text);
    table_cell(table, style, text_number(if_any(moments, moments->mean), 3).text);
    table_cell(table, style, text_number(moments_std(moments), 4).text);
}

// A single weight has a title above its figures, and full charts below.
static void add_row(const Report *report, const Weight *weight, const StatsTally *stats,
                    const char *problem) {
    const bool alone = stats && report->invocation->selection.count == 1;
    if (alone) {
        print_weight_title(weight);
        print_newline();
    }
    table_cell(report->table, STYLE_PLAIN, alone ? "" : weight->name);
    table_cell(report->table, STYLE_ACCENT, alone ? "" : weight->format);
    if (!stats) {
        table_remark(report->table, STYLE_BAD, problem);
        return;
    }
    moment_cells(report->table, STYLE_PLAIN, &stats->moments);
    table_cell(report->table, STYLE_ACCENT, alone ? "" : sparkline(&report->last_bins).text);
    table_end_row(report->table);
}

static void add_weight(void *context, const Weight *weight, const StatsTally *stats,
                       const char *problem) {
    Report *report = context;
    Emitter *json = report->invocation->json;
    report->unreadable += !stats;
    if (stats) {
        moments_merge(&report->total, &stats->moments);
        report->last_bins = histogram_bins(&stats->values);
        memcpy(report->last_codes, stats->codes, sizeof stats->codes);
    }
    if (json) {
        emit_weight(json, report->invocation->checkpoint, weight);
        emit_text(json, "format", weight->format);
        emit_text_if_any(json, "problem", problem);
        if (stats)
            emit_stats(json, weight, stats, &report->last_bins);
        emit_close(json);
        return;
    }
    add_row(report, weight, stats, problem);
}

static void end_with_bar(Table *table, uint64_t count, double peak) {
    char bar[BAR_CELLS * sizeof "█"] = "";
    char *end = bar;
    const int32_t cells = (int32_t)(BAR_CELLS * (double)count / peak);
    for (int32_t i = 0; i < cells; i++)
        end = stpcpy(end, "█");
    table_cell(table, STYLE_PLAIN, text_integer((int64_t)count).text);
    table_cell(table, STYLE_ACCENT, count && !cells ? "▏" : bar);
    table_end_row(table);
}

static void print_histogram(const Bins *fine) {
    static const Column columns[] = {
        {"FROM", true, 0}, {"TO", true, 0}, {"COUNT", true, 0}, {"", false, 1}};
    const Bins bins = coarser(fine, CHART_ROWS);
    Table *table = table_create(columns, COUNT_OF(columns));
    for (int32_t i = 0; i < bins.count; i++) {
        table_cell(table, STYLE_PLAIN, text_number(bins.first_edge + bins.width * i, 4).text);
        table_cell(table, STYLE_PLAIN, text_number(bins.first_edge + bins.width * (i + 1), 4).text);
        end_with_bar(table, bins.counts[i], peak_of(bins.counts, bins.count));
    }
    print_newline();
    table_finish(table);
}

// Empty where a code has no value of its own, as in a table of the file's.
static Label element_label(const Scheme *scheme, int32_t code) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    if (scheme->kind != SCHEME_SCALED || codes->element == ELEMENT_TABLE)
        return (Label){""};
    const double value = element_value(codes->element, scheme_code_bits(scheme), (uint64_t)code);
    return text_number(value - scheme->code_bias, 4);
}

static void print_codes(const Scheme *scheme, const uint64_t *counts, int32_t count) {
    static const Column columns[] = {
        {"CODE", true, 0}, {"ELEMENT", true, 0}, {"COUNT", true, 0}, {"", false, 1}};
    Table *table = table_create(columns, COUNT_OF(columns));
    for (int32_t code = 0; code < count; code++) {
        table_cell(table, STYLE_PLAIN, label_hex((uint64_t)code, 1).text);
        table_cell(table, STYLE_PLAIN, element_label(scheme, code).text);
        end_with_bar(table, counts[code], peak_of(counts, count));
    }
    print_newline();
    table_finish(table);
}

// Several weights get a total, and a single one its charts.
static void finish_table(const Report *report) {
    const Selection *selection = &report->invocation->selection;
    if (selection->count - report->unreadable > 1) {
        table_cell(report->table, STYLE_STRONG, report->unreadable ? "total read" : "total");
        table_cell(report->table, STYLE_STRONG, "");
        moment_cells(report->table, STYLE_STRONG, &report->total);
        table_end_row(report->table);
    }
    table_finish(report->table);
    if (selection->count != 1 || report->total.finite == 0)
        return;
    print_histogram(&report->last_bins);
    const int32_t codes = code_count(selection->weights[0]);
    if (codes > 0 && codes <= CHART_ROWS)
        print_codes(selection->weights[0]->scheme, report->last_codes, codes);
}

Status command_stats(Invocation *invocation) {
    static const Column columns[] = {
        {"NAME", false, 0}, {"FORMAT", false, 1}, {"COUNT", true, 4},      {"MIN", true, 0},
        {"MAX", true, 0},   {"RMS", true, 0},     {"NON-FINITE", true, 0}, {"ZEROS", true, 3},
        {"MEAN", true, 5},  {"STD", true, 5},     {"HISTOGRAM", false, 2}};
    Emitter *json = invocation->json;
    Report report = {.invocation = invocation};
    if (json)
        emit_array(json, "weights");
    else
        report.table = table_create(columns, COUNT_OF(columns));
    stats_run(&invocation->runner, &invocation->selection, FACET_VALUES, add_weight, &report);
    if (json) {
        emit_close(json);
        emit_object(json, "total");
        emit_moments(json, &report.total);
    } else {
        finish_table(&report);
    }
    if (report.unreadable)
        error_set(&invocation->error, "%s could not be read",
                  label_tally(report.unreadable, "weight").text);
    return report.unreadable || inputs_may_be_hidden(invocation) ? STATUS_FOUND : STATUS_DONE;
}
