// The side pane for a row of several weights, or for the whole checkpoint.
#include "tui/views/common.h"
#include "tui/views/tree/pane.h"
#include "tui/widgets/chart.h"

constexpr int32_t LISTED_FORMATS = 6;

static ErrorFigures figures_of(const Totals *totals) {
    return error_figures(&(ErrorTally){
        .sums = {.aa = totals->aa, .rr = totals->rr, .dd = totals->dd, .ar = totals->ar},
        .count = totals->values});
}

static void add_formats(FormatMix *mix, const Tree *tree, int32_t node) {
    const Totals *totals = &tree->branches[node].totals;
    if (!totals->format) {
        const OutlineNode *nodes = tree->outline->nodes;
        for (int32_t child = nodes[node].child; child >= 0; child = nodes[child].sibling)
            add_formats(mix, tree, child);
        return;
    }
    int32_t at = 0;
    while (at < mix->count && strcmp(mix->shares[at].format, totals->format) != 0)
        at++;
    if (at == COUNT_OF(mix->shares))
        return;
    mix->count += at == mix->count;
    Totals share = mix->shares[at];
    share.format = totals->format;
    share.values = sum_saturating(share.values, totals->values);
    share.bytes = sum_saturating(share.bytes, totals->bytes);
    for (; at > 0 && mix->shares[at - 1].values < share.values; at--)
        mix->shares[at] = mix->shares[at - 1];
    mix->shares[at] = share;
}

static void draw_formats(Area *pane, Tree *tree, int32_t group) {
    FormatMix *mix = &tree->mix;
    if (mix->count == 0 || mix->node != group) {
        *mix = (FormatMix){.node = group};
        add_formats(mix, tree, group);
    }
    draw_heading(pane, "Formats");
    for (int32_t i = 0; i < mix->count && i < LISTED_FORMATS; i++) {
        const Totals *share = &mix->shares[i];
        const double part = (double)share->values / (double)tree->branches[group].totals.values;
        Pen pen = pen_next(pane);
        pen_left(&pen, 12, style_of_bits(totals_bits(share)), "%s", share->format);
        pen_right(&pen, 7, STYLE_PLAIN, "%s ", text_percent(part).text);
        pen_bar(&pen, pen_room(&pen) - 10, style_of_bits(totals_bits(share)), part);
        pen_right(&pen, 10, STYLE_MUTED, "%s", text_bytes(share->bytes).text);
    }
    if (mix->count > LISTED_FORMATS)
        draw_paragraph(pane, STYLE_MUTED, "and %d more", mix->count - LISTED_FORMATS);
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
    if (*architecture)
        draw_fact(pane, "architecture", STYLE_PLAIN, architecture);
    for (int32_t i = 0; i < COUNT_OF(settings); i++) {
        const int64_t value = checkpoint_setting(checkpoint, settings[i][1], 0);
        if (value > 0)
            draw_fact(pane, settings[i][0], STYLE_PLAIN, text_integer(value).text);
    }
    draw_fact(pane, "stored tensors", STYLE_PLAIN, text_integer(checkpoint->tensor_count).text);
}

static void draw_group_error(Area *pane, const Tree *tree, const Totals *totals) {
    draw_heading(pane, "Against %s", gauge_label(tree->session, tree->gauge).text);
    if (totals->measured) {
        const ErrorFigures figures = figures_of(totals);
        pane_error_figures(pane, &figures);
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

void pane_draw_group(Area pane, Tree *tree, int32_t node) {
    const Totals *totals = &tree->branches[node].totals;
    draw_paragraph(&pane, STYLE_STRONG, "%s", tree_path(tree, 0, node).text);
    Pen pen = pen_next(&pane);
    pen_group(&pen, tree, totals);
    if (node == 0)
        pane_findings(&pane, tree->session->findings.items, tree->session->findings.count);
    pane_gap(&pane);
    draw_formats(&pane, tree, node);
    pane_gap(&pane);
    if (tree->gauge != GAUGE_NONE && !tree->is_stored) {
        draw_group_error(&pane, tree, totals);
        pane_gap(&pane);
    }
    if (node == 0)
        draw_model(&pane, tree->session);
}

void strip_draw_group(Area strip, Tree *tree, int32_t node) {
    const Totals *totals = &tree->branches[node].totals;
    draw_heading(&strip, "%s", tree_path(tree, 0, node).text);
    Pen pen = pen_next(&strip);
    pen_group(&pen, tree, totals);
    const Findings *findings = &tree->session->findings;
    if (node == 0 && !totals->measured)
        pane_findings(&strip, findings->items, findings->count);
    if (!totals->measured)
        return;
    if (totals->measured < totals->count)
        pen_fact(&pen, "", STYLE_MUTED, "%s measured", text_integer(totals->measured).text);
    const ErrorFigures figures = figures_of(totals);
    pen = pen_next(&strip);
    pen_text(&pen, STYLE_COUNTERPART, "%s", gauge_name(tree->gauge));
    pen_error(&pen, &figures);
}
