#include "tui/commands/trial_report.h"

#include "tui/commands/output/figures.h"
#include "tui/commands/output/pairs.h"

// Relative RMS against the reference; all NaN without one.
typedef struct {
    double before, after, added;
} Requantised;

static Requantised requantised(const TrialResult *result, int32_t target) {
    if (!result->has_reference)
        return (Requantised){NAN, NAN, NAN};
    const double before = error_figures(&result->before).rel_rms;
    const double after = error_figures(&result->targets[target].after).rel_rms;
    return (Requantised){before, after, before > 0 ? after / before - 1 : NAN};
}

// By the exact route, which keeps all others. A NaN differs from itself without having changed.
static int64_t values_rounded_again(const TargetResult *target) {
    return target->error.tally.sums.mismatches - target->error.tally.sums.non_finite;
}

static void emit_reference(Emitter *json, const TrialResult *result, int32_t target) {
    const Requantised figures = requantised(result, target);
    emit_number(json, "before", figures.before);
    emit_number(json, "after", figures.after);
    emit_number(json, "added", figures.added);
    if (!result->has_reference)
        return;
    emit_object(json, "reference_sums");
    emit_number(json, "before_rr", result->before.sums.rr);
    emit_number(json, "before_dd", result->before.sums.dd);
    emit_number(json, "after_rr", result->targets[target].after.sums.rr);
    emit_number(json, "after_dd", result->targets[target].after.sums.dd);
    emit_close(json);
}

// `weight` is nullptr for the total.
static void emit_results(const TrialReport *report, const Weight *weight,
                         const TrialResult *result) {
    Emitter *json = report->invocation->json;
    emit_array(json, "results");
    for (int32_t i = 0; i < report->trial->target_count; i++) {
        const TargetResult *target = &result->targets[i];
        emit_object(json, nullptr);
        emit_text(json, "to", report->names[i]);
        emit_number(json, "bits_per_weight", target->bits_per_weight);
        if (weight)
            emit_weight_error(json, weight, &target->error);
        else
            emit_error(json, &target->error.tally, nullptr);
        if (weight && target->exact_route) {
            emit_bool(json, "exact_route", true);
            emit_bool(json, "rounded_again", values_rounded_again(target) > 0);
        }
        if (report->trial->pairing)
            emit_reference(json, result, i);
        emit_close(json);
    }
    emit_close(json);
}

static Table *figure_table(const Trial *trial) {
    const Column columns[] = {
        {"NAME", false, 0},  {"TO", false, 0},   {"BITS", true, trial->target_count > 1 ? 0 : 4},
        {"BEFORE", true, 0}, {"AFTER", true, 0}, {"ADDED", true, 0}};
    Table *table = table_create(columns, COUNT_OF(columns));
    error_columns(table, !trial->pairing);
    place_columns(table);
    return table;
}

static void add_figures(Table *table, const TrialReport *report, const char *name,
                        const Weight *weight, const TrialResult *result, int32_t target) {
    const Style style = weight || !*name ? STYLE_PLAIN : STYLE_STRONG;
    const Requantised figures = requantised(result, target);
    const bool compared = result->has_reference;
    table_cell(table, style, name);
    table_cell(table, style, report->trial->target_count > 1 ? report->names[target] : "");
    table_cell(table, style, text_number(result->targets[target].bits_per_weight, 3).text);
    table_cell(table, style, compared ? label_fixed(figures.before, 5).text : "");
    table_cell(table, style, compared ? label_fixed(figures.after, 5).text : "");
    table_cell(table, style, compared ? label_percent(figures.added).text : "");
    error_cells(table, style, &result->targets[target].error.tally);
    if (weight)
        place_cells(table, weight, &result->targets[target].error);
    table_end_row(table);
}

// Many weights and many targets make a grid of relative RMS, above a table of the totals.
static bool is_grid(const TrialReport *report) {
    return report->trial->target_count > 1 && report->trial->selection->count > 1;
}

static void begin(TrialReport *report) {
    Emitter *json = report->invocation->json;
    if (json && !emit_started(json))
        emit_array(json, "weights");
    if (json || report->table)
        return;
    if (!is_grid(report)) {
        report->table = figure_table(report->trial);
        return;
    }
    report->table = table_create(&(Column){"REL RMS OF", false, 0}, 1);
    for (int32_t i = 0; i < report->trial->target_count; i++)
        table_add_columns(report->table, &(Column){report->names[i], true, i > 1}, 1);
}

static void add_rows(const TrialReport *report, const Weight *weight, const TrialResult *result) {
    const int32_t count = report->trial->target_count;
    if (!is_grid(report)) {
        for (int32_t i = 0; i < count; i++)
            add_figures(report->table, report, count == 1 ? weight->name : "", weight, result, i);
        return;
    }
    table_cell(report->table, STYLE_PLAIN, weight->name);
    for (int32_t i = 0; i < count; i++) {
        const double rel_rms = error_figures(&result->targets[i].error.tally).rel_rms;
        table_cell(report->table, STYLE_PLAIN, label_fixed(rel_rms, 5).text);
    }
    table_end_row(report->table);
}

static void count_exact_route(TrialReport *report, const TrialResult *result) {
    for (int32_t i = 0; i < report->trial->target_count; i++) {
        if (!result->targets[i].exact_route)
            continue;
        report->exact_weights++;
        report->rounded_weights += values_rounded_again(&result->targets[i]) > 0;
        report->rounded_values += values_rounded_again(&result->targets[i]);
    }
}

static void add_weight(void *context, const Weight *weight, const TrialResult *result,
                       const char *problem) {
    TrialReport *report = context;
    Emitter *json = report->invocation->json;
    begin(report);
    if (!problem)
        count_exact_route(report, result);
    if (json) {
        const Pairing *pairing = report->trial->pairing;
        const Pair *pair = pairing ? pairing_find(pairing, weight) : nullptr;
        emit_weight(json, report->invocation->checkpoint, weight);
        emit_text(json, "format", weight->format);
        emit_text_if_any(json, "reference", pair ? pair->reference : nullptr);
        emit_text_if_any(json, "convention", pair ? pair->convention : nullptr);
        emit_text_if_any(json, "problem", problem);
        if (!problem)
            emit_results(report, weight, result);
        emit_close(json);
    } else if (problem) {
        table_cell(report->table, STYLE_PLAIN, weight->name);
        table_remark(report->table, STYLE_BAD, problem);
    } else {
        add_rows(report, weight, result);
    }
}

TrialSink trial_report_sink(TrialReport *report) {
    return (TrialSink){.weight = add_weight, .context = report};
}

static void print_totals(TrialReport *report, const TrialSummary *summary) {
    const bool grid = is_grid(report);
    if (grid && summary->measured > 0) {
        const int32_t dropped = table_finish(report->table);
        if (dropped)
            print_line(STYLE_FAINT, "No room for %s, which a pipe or --json shows",
                       label_tally(dropped, "more target").text);
        print_newline();
        report->table = figure_table(report->trial);
    }
    for (int32_t i = 0; summary->measured > (grid ? 0 : 1) && i < report->trial->target_count; i++)
        add_figures(report->table, report, grid ? "" : "total", nullptr, &summary->total, i);
    table_finish(report->table);
    print_newline();
}

static void print_exact_route(const TrialReport *report) {
    if (report->exact_weights)
        print_fact("Exact route", "from MXFP4 to NVFP4, for %s",
                   label_tally(report->exact_weights, "weight").text);
    if (report->rounded_weights)
        print_fact("",
                   "In %s, blocks whose scales lie more than 17 powers of two below the "
                   "largest were rounded again, which changed %s.",
                   label_tally(report->rounded_weights, "weight").text,
                   label_tally(report->rounded_values, "value").text);
}

static void print_conclusion(const TrialReport *report, const TrialSummary *summary) {
    const Trial *trial = report->trial;
    if (trial->pairing) {
        print_unmatched(trial->pairing, false);
        print_conventions(trial->pairing);
    }
    print_exact_route(report);
    const ErrorTally *total = &summary->total.targets[0].error.tally;
    const bool one_target = trial->target_count == 1;
    const Weight *only = trial->selection->count == 1 && summary->measured == 1
                             ? trial->selection->weights[0]
                             : nullptr;
    if (one_target && only)
        print_row_figures(only, total);
    char *basis = memory_printf("measured %s of %s%s%s", label_tally(total->count, "value").text,
                                only && !one_target ? only->name
                                                    : label_tally(summary->measured, "weight").text,
                                one_target ? " as " : "", one_target ? report->names[0] : "");
    print_verdict(summary->verdict, basis, 0, summary->unreadable);
    free(basis);
}

void trial_report_finish(TrialReport *report, const TrialSummary *summary) {
    Emitter *json = report->invocation->json;
    if (!summary) {
        if (report->table)
            table_finish(report->table);
        return;
    }
    begin(report);
    if (!json) {
        print_totals(report, summary);
        print_conclusion(report, summary);
        return;
    }
    emit_close(json);
    emit_object(json, "total");
    emit_results(report, nullptr, &summary->total);
    emit_close(json);
    if (report->trial->pairing)
        emit_unmatched(json, report->trial->pairing, false);
    emit_text(json, "verdict", verdict_name(summary->verdict));
}
