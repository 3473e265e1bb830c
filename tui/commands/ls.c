#include <fnmatch.h>
#include <inttypes.h>

#include "tui/commands/command.h"
#include "tui/commands/output/figures.h"

typedef struct {
    const char *format;
    int64_t values;
} Share;

typedef struct {
    int64_t parameters, bytes;
    Share *shares; // the largest first
    int64_t share_count;
} Totals;

static int larger_share_first(const void *a, const void *b) {
    const Share *left = a;
    const Share *right = b;
    if (left->values != right->values)
        return left->values < right->values ? 1 : -1;
    return strcmp(left->format, right->format);
}

// A damaged header may claim more than any number holds.
static int64_t saturating_sum(int64_t a, int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static Totals totals_of(const Selection *selection) {
    Totals totals = {};
    NameTable formats = {};
    int64_t capacity = 0;
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *weight = selection->weights[i];
        RESERVE(totals.shares, totals.share_count, capacity);
        const int64_t slot = name_table_add(&formats, weight->format, totals.share_count);
        if (slot == totals.share_count)
            totals.shares[totals.share_count++] = (Share){weight->format, 0};
        Share *share = &totals.shares[slot];
        share->values = saturating_sum(share->values, weight_values(weight));
        totals.parameters = saturating_sum(totals.parameters, weight_values(weight));
        totals.bytes = saturating_sum(totals.bytes, weight_bytes(weight));
    }
    name_table_free(&formats);
    if (totals.shares)
        qsort(totals.shares, (size_t)totals.share_count, sizeof(Share), larger_share_first);
    return totals;
}

// NaN where the number of values is unknown or zero.
static double bits_per_weight(const Weight *weight) {
    const int64_t values = weight_values(weight);
    return weight->scheme && values ? 8 * (double)weight_bytes(weight) / (double)values : NAN;
}

// In the order of the files: those of the selected weights, and any whose own name matches.
static const Tensor **stored_tensors(const Invocation *invocation, int64_t *count) {
    const Checkpoint *checkpoint = invocation->checkpoint;
    const Texts globs = invocation->arguments->options[OPTION_MATCH];
    bool *selected = NEW(bool, checkpoint->weight_count);
    for (int64_t i = 0; i < invocation->selection.count; i++)
        selected[invocation->selection.weights[i] - checkpoint->weights] = true;
    const Tensor **tensors = NEW(const Tensor *, checkpoint->tensor_count);
    for (int64_t i = 0; i < checkpoint->tensor_count; i++) {
        const Tensor *tensor = &checkpoint->tensors[i];
        bool named = globs.count == 0;
        for (int32_t glob = 0; glob < globs.count && !named; glob++)
            named = fnmatch(globs.items[glob], tensor->name, 0) == 0;
        if ((named && tensor->shard->asked) || (tensor->weight >= 0 && selected[tensor->weight]))
            tensors[(*count)++] = tensor;
    }
    free(selected);
    return tensors;
}

static void emit_tensors(Emitter *json, const Tensor *const *tensors, int64_t count) {
    emit_array(json, "tensors");
    for (int64_t i = 0; i < count; i++) {
        emit_object(json, nullptr);
        emit_text(json, "name", tensors[i]->name);
        emit_text(json, "dtype", tensors[i]->dtype);
        emit_shape(json, "shape", &tensors[i]->shape);
        emit_text(json, "file", tensors[i]->shard->name);
        emit_integer(json, "offset", tensors[i]->offset);
        emit_integer(json, "bytes", tensors[i]->bytes);
        emit_close(json);
    }
    emit_close(json);
}

static void emit_listing(const Invocation *invocation, const Totals *totals) {
    Emitter *json = invocation->json;
    emit_integer(json, "parameters", totals->parameters);
    emit_integer(json, "bytes", totals->bytes);
    emit_array(json, "weights");
    for (int64_t i = 0; i < invocation->selection.count; i++) {
        const Weight *weight = invocation->selection.weights[i];
        emit_weight(json, invocation->checkpoint, weight);
        emit_text(json, "format", weight->format);
        emit_text(json, "layout", weight->layout);
        emit_shape(json, "shape", &weight->shape);
        emit_number(json, "bits_per_weight", bits_per_weight(weight));
        emit_text_if_any(json, "problem", weight->problem);
        emit_tensors(json, weight->tensors, weight->tensor_count);
        emit_close(json);
    }
    emit_close(json);
    emit_array(json, "findings");
    for (int64_t i = 0; i < invocation->checkpoint->findings.count; i++)
        emit_finding(json, &invocation->checkpoint->findings.items[i]);
    emit_close(json);
}

// A large model has few different weights, and printing their numbers would be most of the work.
typedef struct {
    const Weight *weight;
    Label shape, bits, size;
} Figures;

constexpr int32_t FIGURES_KEPT = 61;

static const Figures *figures_of(const Weight *weight, Figures kept[FIGURES_KEPT]) {
    const int64_t bytes = weight_bytes(weight);
    Figures *slot = &kept[((uint64_t)bytes + (uint64_t)weight->rows) % FIGURES_KEPT];
    if (!slot->weight || slot->weight->scheme != weight->scheme ||
        weight_bytes(slot->weight) != bytes || !shape_equal(&slot->weight->shape, &weight->shape))
        *slot = (Figures){weight, text_shape(&weight->shape),
                          text_number(bits_per_weight(weight), 3), text_bytes(bytes)};
    return slot;
}

static void print_weights(const Selection *selection) {
    static const Column columns[] = {{"NAME", false, 0}, {"FORMAT", false, 0},
                                     {"SHAPE", true, 0}, {"BITS", true, 1},
                                     {"SIZE", true, 1},  {"LAYOUT", false, 1}};
    Table *table = table_create(columns, COUNT_OF(columns));
    Figures kept[FIGURES_KEPT] = {};
    for (int64_t i = 0; i < selection->count; i++) {
        const Weight *weight = selection->weights[i];
        const bool plain = strcmp(weight->layout, "plain") == 0;
        table_cell(table, STYLE_PLAIN, weight->name);
        table_cell(table, plain ? STYLE_PLAIN : STYLE_ACCENT, weight->format);
        const Figures *figures = figures_of(weight, kept);
        table_cell(table, STYLE_PLAIN, figures->shape.text);
        table_cell(table, STYLE_PLAIN, figures->bits.text);
        table_cell(table, STYLE_PLAIN, figures->size.text);
        table_cell(table, STYLE_FAINT, plain ? "" : weight->layout);
        if (weight->problem)
            table_remark(table, STYLE_BAD, weight->problem);
        else
            table_end_row(table);
    }
    table_finish(table);
}

static void print_tensors(const Tensor *const *tensors, int64_t count) {
    static const Column columns[] = {{"NAME", false, 0}, {"DTYPE", false, 0}, {"SHAPE", true, 0},
                                     {"SIZE", true, 1},  {"FILE", false, 1},  {"OFFSET", true, 1}};
    Table *table = table_create(columns, COUNT_OF(columns));
    for (int64_t i = 0; i < count; i++) {
        const Tensor *tensor = tensors[i];
        table_cell(table, STYLE_PLAIN, tensor->name);
        table_cell(table, STYLE_ACCENT, tensor->dtype);
        table_cell(table, STYLE_PLAIN, text_shape(&tensor->shape).text);
        table_cell(table, STYLE_PLAIN, text_bytes(tensor->bytes).text);
        table_cell(table, STYLE_FAINT, tensor->shard->name);
        table_cell(table, STYLE_FAINT, label_hex((uint64_t)tensor->offset, 1).text);
        if (tensor->lost)
            table_remark(table, STYLE_BAD, "lost");
        else
            table_end_row(table);
    }
    table_finish(table);
}

static void print_totals(const Invocation *invocation, const Totals *totals) {
    constexpr int32_t SHARES_SHOWN = 5;
    print_newline();
    print_text(STYLE_STRONG, invocation->checkpoint->name);
    print_part(STYLE_PLAIN, "  %s  %s parameters  %s",
               label_tally(invocation->selection.count, "weight").text,
               text_count(totals->parameters).text, text_bytes(totals->bytes).text);
    for (int64_t i = 0; i < min_i64(totals->share_count, SHARES_SHOWN); i++) {
        const double percent = 100 * (double)totals->shares[i].values / (double)totals->parameters;
        if (!(percent > 0))
            break;
        print_part(STYLE_ACCENT, "  %s", totals->shares[i].format);
        print_part(STYLE_PLAIN, percent < 1 ? " <1%%" : " %.0f%%", percent);
    }
    print_newline();
}

static void list(const Invocation *invocation, const Tensor *const *stored, int64_t stored_count) {
    const Totals totals = totals_of(&invocation->selection);
    if (invocation->json) {
        emit_listing(invocation, &totals);
        if (stored)
            emit_tensors(invocation->json, stored, stored_count);
    } else {
        if (stored)
            print_tensors(stored, stored_count);
        else
            print_weights(&invocation->selection);
        if (invocation->selection.count > 0)
            print_totals(invocation, &totals);
        print_findings(&invocation->checkpoint->findings);
    }
    free(totals.shares);
}

Status command_ls(Invocation *invocation) {
    const Arguments *arguments = invocation->arguments;
    const bool damaged = findings_count(&invocation->checkpoint->findings, SEVERITY_ERROR) > 0;
    int64_t count = 0;
    const Tensor **stored =
        option_given(arguments, OPTION_STORED) ? stored_tensors(invocation, &count) : nullptr;
    Status status = damaged ? STATUS_FOUND : STATUS_DONE;
    if (stored && count == 0 && !damaged && option_given(arguments, OPTION_MATCH))
        status = command_fail(invocation, "no weight or tensor in %s matches '%s'",
                              invocation->checkpoint->name, option_text(arguments, OPTION_MATCH));
    else
        list(invocation, stored, count);
    free(stored);
    return status;
}
