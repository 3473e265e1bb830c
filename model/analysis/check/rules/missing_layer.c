// Layers and experts that the config counts, but that are absent.
#include <inttypes.h>

#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/json.h"
#include "model/container/names.h"
#include "model/support/span.h"

// Weights are in natural order, so those of one list of layers, or of experts, follow each other.
typedef struct {
    const Record *first, *end;
    Span path; // what precedes the number
    int64_t values;
} Run;

// The numbers that a run lacks.
typedef struct {
    int64_t first, count;
    int64_t expected; // the next
} Gaps;

static void gaps_meet(Gaps *gaps, int64_t number, int64_t limit) {
    const int64_t skipped = min_i64(number, limit) - gaps->expected;
    if (skipped > 0 && gaps->count == 0)
        gaps->first = gaps->expected;
    gaps->count += max_i64(skipped, 0);
    gaps->expected = max_i64(gaps->expected, number + 1);
}

static int64_t setting_among(const Checkpoint *checkpoint, const char *const *keys) {
    int64_t value = 0;
    for (; *keys && value <= 0; keys++)
        value = checkpoint_setting(checkpoint, *keys, 0);
    return value;
}

static Span path_before_layer(const char *name) {
    Span part = span_until(name, '.');
    while (span_number(part) < 0 && *span_end(part))
        part = span_until(span_end(part) + 1, '.');
    return (Span){name, (size_t)(part.text - name)};
}

static Span path_before_expert(const char *name) {
    const char *experts = strstr(name, "experts.");
    return (Span){name, experts ? (size_t)(experts - name) + strlen("experts.") : 0};
}

// The run that starts at a record. `by_expert` chooses which number it counts.
static Run run_from(const Checker *checker, const Record *first, bool by_expert) {
    const char *name = first->weight->name;
    Run run = {first, first, by_expert ? path_before_expert(name) : path_before_layer(name), 0};
    for (; run.end < checker->records + checker->record_count; run.end++) {
        if ((by_expert ? run.end->expert : run.end->layer) < 0 ||
            strncmp(run.end->weight->name, name, run.path.length) != 0)
            break;
        run.values += weight_values(run.end->weight) + 1;
    }
    return run;
}

static void check_layers(Checker *checker, const Run *run, int64_t declared) {
    checker->layers_counted = true;
    Gaps gaps = {};
    for (const Record *record = run->first; record < run->end; record++)
        gaps_meet(&gaps, record->layer, declared);
    gaps_meet(&gaps, declared, declared);
    if (gaps.count)
        report(checker, nullptr, KIND_MISSING_LAYER, SEVERITY_ERROR, (Finding){.count = gaps.count},
               "The config counts %" PRId64 " layers, but %.*s%" PRId64 " has no tensors%s. A "
               "loader fails, or fills the gap with random weights. A shard was left out, or the "
               "config is another model's.",
               declared, (int)run->path.length, run->path.text, gaps.first,
               clause_first_of(gaps.count).text);
}

static void check_prediction_layers(Checker *checker, const Run *main, int64_t layers) {
    const int64_t declared = setting_among(
        checker->checkpoint, WORDS("num_nextn_predict_layers", "mtp_num_hidden_layers",
                                   "num_mtp_layers", "num_mtp_modules"));
    bool found = declared <= 0 || (main->end - 1)->layer >= layers;
    for (int64_t i = 0; i < checker->record_count && !found; i++)
        found = contains_any(checker->records[i].weight->name, WORDS("mtp", "nextn"));
    if (!found)
        report(checker, nullptr, KIND_MISSING_LAYER, SEVERITY_WARNING, (Finding){.count = declared},
               "The config counts %" PRId64 " multi-token prediction layer%s, but none is stored. "
               "The model runs, but speculative decoding fails or gains nothing. The conversion "
               "dropped what its loader did not know.",
               declared, declared == 1 ? "" : "s");
}

// How many layers the config gives a list that is named as an encoder's or a decoder's, or 0.
static int64_t own_count(const Checkpoint *checkpoint, Span path) {
    if (span_contains(path, "decoder."))
        return setting_among(checkpoint, WORDS("decoder_layers", "num_decoder_layers"));
    return span_contains(path, "encoder.") ? checkpoint_setting(checkpoint, "encoder_layers", 0)
                                           : 0;
}

static bool is_list_of_layers(const Run *run) {
    return span_among(span_last(span_less(run->path, "."), '.'),
                      WORDS("layers", "layer", "h", "blk", "block", "blocks")) &&
           !span_contains(run->path, "mtp") && !name_is_auxiliary(run->first->weight->name);
}

// The config's plain count is of the largest list that has no count of its own.
static void check_lists_of_layers(Checker *checker) {
    const Checkpoint *checkpoint = checker->checkpoint;
    Run main = {};
    bool has_own_count = false;
    for (const Record *at = checker->records; at < checker->records + checker->record_count;) {
        const Run run = run_from(checker, at, false);
        at = run.end > at ? run.end : at + 1;
        if (run.end == run.first || !is_list_of_layers(&run))
            continue;
        const int64_t count = own_count(checkpoint, run.path);
        if (count > 0)
            check_layers(checker, &run, count);
        else if (run.values > main.values)
            main = run;
        has_own_count |= count > 0;
    }
    const int64_t layers =
        setting_among(checkpoint, WORDS("num_hidden_layers", "n_layer", "n_layers", "num_layers"));
    if (!main.first || layers <= 0 || (has_own_count && !span_contains(main.path, "coder.")) ||
        json_member(checkpoint->config, "block_configs")) // whose layers may be empty
        return;
    check_layers(checker, &main, layers);
    check_prediction_layers(checker, &main, layers);
}

static void report_experts(Checker *checker, Record *record, Span path, int64_t declared,
                           Gaps gaps) {
    report(checker, record, KIND_MISSING_LAYER, SEVERITY_ERROR,
           (Finding){.has_expert = true, .expert = gaps.first, .count = gaps.count},
           "The config counts %" PRId64 " experts, but expert %" PRId64 " of %.*s is absent or "
           "incomplete%s. A loader fails, or routes tokens to random weights. Experts were lost "
           "or pruned, and the config was not changed.",
           declared, gaps.first, (int)path.length, path.text, clause_first_of(gaps.count).text);
}

// The matrices of the expert that starts at a record, which is moved past it.
static int64_t take_expert(const Record **at, const Record *end) {
    int64_t matrices = 0;
    for (const int64_t expert = (*at)->expert; *at < end && (*at)->expert == expert; ++*at)
        matrices += (*at)->name_kind == NAME_PROJECTION;
    return matrices;
}

static void check_experts(Checker *checker, const Run *run, int64_t declared) {
    int64_t complete = 0;
    for (const Record *at = run->first; at < run->end;)
        complete = max_i64(complete, take_expert(&at, run->end));
    Gaps gaps = {};
    for (const Record *at = run->first; at < run->end;) {
        const int64_t expert = at->expert;
        if (take_expert(&at, run->end) == complete)
            gaps_meet(&gaps, expert, declared);
    }
    gaps_meet(&gaps, declared, declared);
    if (gaps.count)
        report_experts(checker, nullptr, span_less(run->path, "."), declared, gaps);
}

static int64_t declared_experts(const Checkpoint *checkpoint) {
    return setting_among(checkpoint, WORDS("n_routed_experts", "num_local_experts", "num_experts",
                                           "moe_num_experts"));
}

static bool holds_experts(const Record *record) {
    const Weight *weight = record->weight;
    return record->expert >= 0 || weight->problem || (record->linear && weight->shape.rank > 2);
}

// A layer with a router must have experts, if other layers keep theirs in a way that we know.
static void check_routers(Checker *checker) {
    const Record *end = checker->records + checker->record_count;
    const int64_t declared = declared_experts(checker->checkpoint);
    const Record *any = checker->records;
    while (any < end && !holds_experts(any))
        any++;
    for (const Record *at = checker->records; any < end && declared > 0 && at < end;) {
        const Record *router = nullptr;
        bool has_experts = false;
        for (const int64_t layer = at->layer; at < end && at->layer == layer; at++) {
            has_experts |= holds_experts(at);
            if (at->name_kind == NAME_ROUTER && layer >= 0 && at->weight->shape.rank == 2 &&
                at->weight->rows == declared)
                router = at;
        }
        if (router && !has_experts)
            report_experts(checker, nullptr,
                           span_parent(span_less(span_of(router->weight->name), ".weight"), '.'),
                           declared, (Gaps){.count = declared});
    }
}

static void check_lists_of_experts(Checker *checker) {
    const int64_t declared = declared_experts(checker->checkpoint);
    for (Record *at = checker->records;
         declared > 0 && at < checker->records + checker->record_count;) {
        const Run run = run_from(checker, at, true);
        const Weight *weight = at->weight;
        const bool stack = at->linear && !weight->problem && weight_is_stack(weight) &&
                           weight->matrices < declared;
        if ((stack || run.end > at) && !name_is_auxiliary(weight->name) &&
            !contains_any(weight->name, WORDS("shared_exp", "shexp", "chunk_exp", "chexp"))) {
            if (run.end > at)
                check_experts(checker, &run, declared);
            else if (contains_any(weight->name, WORDS("experts", "_exps", "switch_mlp")))
                report_experts(checker, at, span_of(weight->name), declared,
                               (Gaps){weight->matrices, declared - weight->matrices, 0});
        }
        at += max_i64(run.end - at, 1);
    }
}

void rule_missing_layer(Checker *checker) {
    if (!checker_sees_all(checker) || !checker->whole)
        return;
    const int64_t errors = checker->summary->errors;
    check_lists_of_layers(checker);
    check_lists_of_experts(checker);
    check_routers(checker);
    checker->layers_missing = checker->summary->errors > errors;
}
