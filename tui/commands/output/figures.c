#include "tui/commands/output/figures.h"

#include <inttypes.h>

void emit_weight(Emitter *json, const Checkpoint *checkpoint, const Weight *weight) {
    emit_object(json, nullptr);
    emit_text(json, "name", weight->name);
    if (checkpoint->partial && weight->tensor_count > 0) {
        const Shard *owner = weight->tensors[0]->shard;
        emit_text(json, "shard", owner->name);
        emit_bool(json, "owned", owner->asked);
    }
}

static Index row_index(const Shape *shape, int64_t row) {
    Shape rows = *shape;
    rows.rank -= rows.rank > 0;
    return shape_index(&rows, row);
}

static void emit_index(Emitter *json, const char *key, bool known, Index index) {
    if (known)
        emit_shape(json, key, &index);
    else
        emit_null(json, key);
}

static void emit_sums(Emitter *json, const ErrorTally *tally) {
    emit_object(json, "sums");
    emit_number(json, "aa", tally->sums.aa);
    emit_number(json, "rr", tally->sums.rr);
    emit_number(json, "ar", tally->sums.ar);
    emit_number(json, "dd", tally->sums.dd);
    emit_integer(json, "rows", tally->rows);
    emit_number(json, "row_cosine", tally->row_cosine_sum);
    emit_number(json, "row_rel", tally->row_rel_sum);
    emit_close(json);
}

void emit_error(Emitter *json, const ErrorTally *tally, const Shape *shape) {
    const ErrorFigures figures = error_figures(tally);
    const Shape *axes = shape ? shape : &(Shape){};
    emit_integer(json, "count", tally->count);
    emit_number(json, "rel_rms", figures.rel_rms);
    emit_number(json, "cosine", figures.cosine);
    emit_number(json, "norm_ratio", figures.norm_ratio);
    emit_number(json, "sqnr_db", figures.sqnr_db);
    emit_number(json, "max_abs", figures.max_abs);
    emit_integer(json, "mismatches", tally->sums.mismatches);
    emit_index(json, "first_mismatch", shape && tally->sums.mismatches > 0,
               shape_index(axes, tally->sums.first_mismatch));
    emit_integer(json, "non_finite", tally->sums.non_finite);
    emit_number(json, "row_cosine_mean", figures.row_cosine_mean);
    emit_number(json, "row_cosine_min", figures.row_cosine_min);
    emit_number(json, "row_rel_mean", figures.row_rel_mean);
    emit_index(json, "worst_row", shape && tally->rows > 0, row_index(axes, tally->worst_row));
    emit_sums(json, tally);
}

static bool has_worst_expert(const Weight *weight, const WeightError *error) {
    return weight_is_stack(weight) && error->tally.count > 0;
}

void emit_weight_error(Emitter *json, const Weight *weight, const WeightError *error) {
    emit_error(json, &error->tally, &weight->shape);
    if (has_worst_expert(weight, error)) {
        emit_integer(json, "worst_expert", error->worst_matrix);
        emit_number(json, "worst_expert_rel_rms", error->worst_rel_rms);
    }
}

void emit_unmatched(Emitter *json, const Pairing *pairing, bool of_reference) {
    emit_array(json, "unmatched");
    for (int64_t i = 0; i < pairing->unmatched_count; i++) {
        const Unmatched *unmatched = &pairing->unmatched[i];
        if (unmatched->in_reference && !of_reference)
            continue;
        emit_object(json, nullptr);
        emit_text(json, "name", unmatched->weight->name);
        emit_text(json, "side", unmatched->in_reference ? "reference" : "path");
        emit_text(json, "reason", unmatched->reason);
        emit_close(json);
    }
    emit_close(json);
}

Label label_fixed(double value, int32_t decimals) {
    // Fixed places would hide an error that is tiny but not zero, and sprawl for a huge one.
    if (!(fabs(value) < 1e4) || (value != 0 && fabs(value) < pow(10, 1 - decimals)))
        return text_number(value, 3);
    Label label;
    snprintf(label.text, sizeof label.text, "%.*f", decimals, value);
    return label;
}

Label label_tally(int64_t count, const char *noun) {
    Label label;
    snprintf(label.text, sizeof label.text, "%.30s %s%s", text_integer(count).text, noun,
             count == 1 ? "" : "s");
    return label;
}

Label label_value(double value) {
    return isnan(value) ? (Label){"NaN"} : text_number(value, 9);
}

Label label_hex(uint64_t number, int32_t digits) {
    Label label;
    snprintf(label.text, sizeof label.text, "0x%0*" PRIx64, digits, number);
    return label;
}

Label label_percent(double share) {
    Label label = label_fixed(100 * share, 2);
    if (!isnan(share))
        stpcpy(strchr(label.text, 0), "%");
    return label;
}

// Cosine alone cannot see a wrong scale, so it is lost before the figures on either side of it.
void error_columns(Table *table, bool leading) {
    const Column columns[] = {
        {"REL RMS", true, leading ? 0 : 1},
        {"COSINE", true, leading ? 0 : 3},
        {"NORM RATIO", true, leading ? 0 : 2},
        {"NON-FINITE", true, 0},
        {"SQNR dB", true, 4},
        {"ROW COS", true, 4},
        {"MIN ROW COS", true, 4},
        {"ROW REL", true, 4},
        {"MAX ABS", true, 4},
        {"MISMATCHES", true, 4},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

void error_cells(Table *table, Style style, const ErrorTally *tally) {
    const ErrorFigures figures = error_figures(tally);
    const int64_t non_finite = tally->sums.non_finite;
    table_cell(table, style == STYLE_PLAIN ? STYLE_ACCENT : style,
               label_fixed(figures.rel_rms, 5).text);
    table_cell(table, style, label_fixed(figures.cosine, 6).text);
    table_cell(table, style, label_fixed(figures.norm_ratio, 5).text);
    table_cell(table, STYLE_BAD, non_finite ? text_integer(non_finite).text : "");
    table_cell(table, style, label_fixed(figures.sqnr_db, 2).text);
    table_cell(table, style, label_fixed(figures.row_cosine_mean, 5).text);
    table_cell(table, style, label_fixed(figures.row_cosine_min, 5).text);
    table_cell(table, style, label_fixed(figures.row_rel_mean, 5).text);
    table_cell(table, style, text_number(figures.max_abs, 3).text);
    table_cell(table, style, text_integer(tally->sums.mismatches).text);
}

void place_columns(Table *table) {
    static const Column columns[] = {{"WORST EXPERT", true, 4}, {"WORST ROW", true, 4}};
    table_add_columns(table, columns, COUNT_OF(columns));
}

void place_cells(Table *table, const Weight *weight, const WeightError *error) {
    const bool differs = error->tally.sums.mismatches > 0;
    const Index row = row_index(&weight->shape, error->tally.worst_row);
    table_cell(table, STYLE_PLAIN,
               differs && has_worst_expert(weight, error) ? text_integer(error->worst_matrix).text
                                                          : "");
    table_cell(table, STYLE_PLAIN,
               differs && row.rank && error->tally.rows ? text_index(&row).text : "");
}

void print_weight_title(const Weight *weight) {
    print_text(STYLE_STRONG, weight->name);
    print_part(STYLE_ACCENT, "  %s", weight->format);
    print_line(STYLE_PLAIN, "  %s", text_shape(&weight->shape).text);
}

void print_row_figures(const Weight *weight, const ErrorTally *tally) {
    if (tally->sums.mismatches == 0 || tally->rows < 2)
        return;
    const ErrorFigures figures = error_figures(tally);
    const Index row = row_index(&weight->shape, tally->worst_row);
    print_fact("Rows", "mean cosine %s, lowest %s in row %s; mean error %s",
               label_fixed(figures.row_cosine_mean, 5).text,
               label_fixed(figures.row_cosine_min, 5).text, text_index(&row).text,
               label_fixed(figures.row_rel_mean, 5).text);
}

static Label label_gap(int64_t count, const char *why) {
    Label label = {""};
    if (count > 0)
        snprintf(label.text, sizeof label.text, "; %.60s %s", label_tally(count, "weight").text,
                 why);
    return label;
}

void print_verdict(Verdict verdict, const char *basis, int64_t unmatched, int64_t unreadable) {
    const Style style = verdict == VERDICT_LOSSLESS ? STYLE_GOOD
                        : verdict == VERDICT_LOSSY  ? STYLE_WARNING
                                                    : STYLE_BAD;
    print_part(style, "%s: ", verdict_name(verdict));
    print_wrapped(STYLE_PLAIN, (int32_t)strlen(verdict_name(verdict)) + 2, "%s%s%s", basis,
                  label_gap(unmatched, "unmatched").text, label_gap(unreadable, "unreadable").text);
}
