#include "model/analysis/compare.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"
#include "tui/commands/output/figures.h"
#include "tui/commands/output/pairs.h"

constexpr int32_t COMPANIONS_SHOWN = 5;

typedef struct {
    Invocation *invocation;
    Table *table;
    bool exact;
    double limit; // of --max-rel-rms; NaN without it
    int64_t differing, above_limit;
    const Weight *first, *worst; // among those that differ
    int64_t first_mismatch;
    WeightError worst_error;
    CompareSummary summary;
    const char *const *companions;
    int64_t companion_count;
} Report;

static void note_difference(Report *report, const Weight *weight, const WeightError *error) {
    if (report->differing++ == 0) {
        report->first = weight;
        report->first_mismatch = error->tally.sums.first_mismatch;
    }
    if (!report->worst || error->worst_rel_rms > report->worst_error.worst_rel_rms) {
        report->worst = weight;
        report->worst_error = *error;
    }
    report->above_limit += error->worst_rel_rms > report->limit;
}

static void add_row(Report *report, const Weight *weight, const WeightError *error,
                    const char *problem) {
    Table *table = report->table;
    const bool equal = !problem && error->tally.sums.mismatches == 0;
    if (equal && report->exact)
        return; // a proof lists only what fails it
    const bool above = !problem && error->worst_rel_rms > report->limit;
    table_cell(table, STYLE_BAD, above ? "✗" : "");
    table_cell(table, STYLE_PLAIN, weight->name);
    if (problem || equal) {
        table_remark(table, problem ? STYLE_BAD : STYLE_FAINT, problem ? problem : "equal");
        return;
    }
    error_cells(table, above ? STYLE_BAD : STYLE_PLAIN, &error->tally);
    place_cells(table, weight, error);
    table_end_row(table);
}

static void add_weight(void *context, const Pair *pair, const WeightError *error,
                       const char *problem) {
    Report *report = context;
    Emitter *json = report->invocation->json;
    if (!problem && error->tally.sums.mismatches > 0)
        note_difference(report, pair->weight, error);
    if (!json) {
        add_row(report, pair->weight, error, problem);
        return;
    }
    emit_weight(json, report->invocation->checkpoint, pair->weight);
    emit_text(json, "reference", pair->reference);
    emit_text_if_any(json, "convention", pair->convention);
    emit_text_if_any(json, "problem", problem);
    if (!problem)
        emit_weight_error(json, pair->weight, error);
    emit_close(json);
}

static void finish_json(Emitter *json, const Report *report, Verdict verdict) {
    emit_close(json);
    emit_object(json, "total");
    emit_error(json, &report->summary.total, nullptr);
    emit_close(json);
    emit_unmatched(json, report->invocation->pairing, true);
    emit_array(json, "companions");
    for (int64_t i = 0; i < report->companion_count; i++) {
        emit_object(json, nullptr);
        emit_text(json, "name", report->companions[i]);
        emit_close(json);
    }
    emit_close(json);
    emit_text(json, "verdict", verdict_name(verdict));
}

static void print_differences(const Report *report) {
    for (int64_t i = 0; i < min_i64(report->companion_count, COMPANIONS_SHOWN); i++)
        print_fact(i ? "" : "Scale differs", "%s", report->companions[i]);
    if (report->companion_count > COMPANIONS_SHOWN)
        print_fact("", "and %s more, which --json lists",
                   text_integer(report->companion_count - COMPANIONS_SHOWN).text);
    if (!report->first)
        return;
    const Index first = shape_index(&report->first->shape, report->first_mismatch);
    print_fact("First mismatch", "%s at %s", report->first->name, text_index(&first).text);
    const WeightError *worst = &report->worst_error;
    const bool stack = weight_is_stack(report->worst);
    if (stack || report->differing > 1)
        print_fact("Worst rel RMS", "%s in %s%s%s", text_number(worst->worst_rel_rms, 4).text,
                   report->worst->name, stack ? ", expert " : "",
                   stack ? text_integer(worst->worst_matrix).text : "");
    if (report->differing == 1)
        print_row_figures(report->worst, &worst->tally);
    if (report->above_limit)
        print_line(STYLE_BAD, "✗ %s above the limit of %g",
                   label_tally(report->above_limit, "weight").text, report->limit);
}

static void finish_table(const Report *report, Verdict verdict) {
    const CompareSummary *summary = &report->summary;
    const Pairing *pairing = report->invocation->pairing;
    if (report->differing > 0 && summary->compared > 1) {
        table_cell(report->table, STYLE_STRONG, "");
        table_cell(report->table, STYLE_STRONG, "total");
        error_cells(report->table, STYLE_STRONG, &summary->total);
        table_end_row(report->table);
    }
    table_finish(report->table);
    if (report->differing + summary->unreadable + (report->exact ? 0 : summary->compared) > 0)
        print_newline();
    print_unmatched(pairing, true);
    print_conventions(pairing);
    print_differences(report);
    char *basis =
        memory_printf("%s of %s in %s differ%s", text_integer(summary->total.sums.mismatches).text,
                      label_tally(summary->total.count, "value").text,
                      label_tally(summary->compared, "weight").text,
                      report->companion_count ? "; activation or KV scales differ" : "");
    print_verdict(verdict, basis, pairing->unmatched_count, summary->unreadable);
    free(basis);
}

// Damage to the reference matters unless every weight of a narrowed run found its partner.
static bool weights_are_hidden(const Invocation *invocation) {
    const bool narrowed =
        invocation->checkpoint->partial || option_given(invocation->arguments, OPTION_MATCH);
    return inputs_may_be_hidden(invocation) ||
           (invocation->reference->incomplete &&
            (!narrowed || invocation->pairing->unmatched_count > 0));
}

static bool fails(const Report *report, Verdict verdict) {
    const CompareSummary *summary = &report->summary;
    if (verdict == VERDICT_NOTHING_COMPARED || summary->unreadable > 0)
        return true;
    if (report->exact && verdict != VERDICT_LOSSLESS)
        return true;
    return !isnan(report->limit) &&
           (summary->worst_rel_rms > report->limit || verdict == VERDICT_INCOMPLETE ||
            summary->total.sums.non_finite > 0);
}

static Table *start_table(void) {
    static const Column columns[] = {{"", false, 0}, {"NAME", false, 0}};
    Table *table = table_create(columns, COUNT_OF(columns));
    error_columns(table, true);
    place_columns(table);
    return table;
}

Status command_compare(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    Report report = {
        .invocation = invocation, .exact = option_given(arguments, OPTION_EXACT), .limit = NAN};
    if (!option_magnitude(arguments, OPTION_MAX_REL_RMS, &report.limit, &invocation->error))
        return STATUS_FAILED;
    if (invocation->json)
        emit_array(invocation->json, "weights");
    else
        report.table = start_table();
    compare_run(&invocation->runner, invocation->pairing,
                &(CompareSink){.weight = add_weight, .context = &report}, &report.summary);
    report.companion_count = pairing_differing_companions(invocation->pairing, &report.companions);

    const bool hidden = weights_are_hidden(invocation);
    Verdict verdict = report.summary.verdict;
    if (verdict != VERDICT_NOTHING_COMPARED && hidden)
        verdict = VERDICT_INCOMPLETE;
    else if (verdict == VERDICT_LOSSLESS && report.companion_count > 0)
        verdict = VERDICT_LOSSY;
    if (invocation->json)
        finish_json(invocation->json, &report, verdict);
    else
        finish_table(&report, verdict);
    return hidden || fails(&report, verdict) ? STATUS_FOUND : STATUS_DONE;
}
