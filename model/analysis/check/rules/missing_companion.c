// Scales and zero points that the config calls for, or that the same role has elsewhere. Those
// that the format itself needs are missed while opening.
#include <inttypes.h>
#include <stdio.h>

#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/names.h"
#include "model/support/span.h"

constexpr int32_t PART_LIMIT = 16;

// Siblings that are stored and declared alike, and the companions that any of them has.
typedef struct {
    const Record *first;
    const char *parts[PART_LIMIT];
    int32_t part_count;
} Kin;

typedef struct {
    Kin *items;
    int64_t count, capacity;
    int64_t *latest; // by family, one more than the index of the kin last met
    NameTable by_key;
    Arena keys;
    const Record **scaled; // by family, a sibling whose codes are 8-bit floats under a scale
} Kins;

// What follows the module's path in a companion's name: ".input_scale".
static const char *part_of(const Weight *weight, const Tensor *tensor) {
    const Span module = span_less(span_of(weight->name), ".weight");
    return strncmp(tensor->name, module.text, module.length) == 0 ? tensor->name + module.length
                                                                  : after_last(tensor->name, '.');
}

static bool has_part(const Weight *weight, const char *part) {
    bool found = false;
    for (int32_t i = 1; i < weight->tensor_count && !found; i++)
        found = same_text(part_of(weight, weight->tensors[i]), part);
    return found;
}

static bool has_input_scale(const Weight *weight) {
    bool found = false;
    for (int32_t i = weight->tensor_count - 1; i > 0 && !found; i--)
        found = name_is_input_scale(weight->tensors[i]->name);
    return found;
}

static bool are_kin(const Record *a, const Record *b) {
    return a->declared.recipe == b->declared.recipe &&
           same_text(a->weight->format, b->weight->format) &&
           same_text(a->weight->layout, b->weight->layout);
}

static Kin *kin_of(Kins *kins, const Record *record) {
    int64_t *latest = &kins->latest[record->family];
    if (*latest && are_kin(kins->items[*latest - 1].first, record))
        return &kins->items[*latest - 1];
    char key[128];
    snprintf(key, sizeof key, "%" PRId64 " %p %s %s", record->family,
             (const void *)record->declared.recipe, record->weight->format, record->weight->layout);
    int64_t index = name_table_find(&kins->by_key, key);
    if (index < 0) {
        RESERVE(kins->items, kins->count, kins->capacity);
        kins->items[kins->count] = (Kin){.first = record};
        index = name_table_add(&kins->by_key, arena_printf(&kins->keys, "%s", key), kins->count++);
    }
    *latest = index + 1;
    return &kins->items[index];
}

static void learn_parts(Kin *kin, const Weight *weight) {
    for (int32_t i = 1; i < weight->tensor_count && kin->part_count < PART_LIMIT; i++) {
        const char *part = part_of(weight, weight->tensors[i]);
        int32_t known = 0;
        while (known < kin->part_count && !same_text(kin->parts[known], part))
            known++;
        if (known == kin->part_count && contains_any(part, WORDS("scale", "zero"))) {
            kin->parts[kin->part_count++] = part;
        }
    }
}

static void report_missing(Checker *checker, Record *record, const char *part, const char *why) {
    const Span module = span_less(span_of(record->weight->name), ".weight");
    const bool at_run_time = name_is_runtime_scale(part);
    char *name = memory_printf("%.*s%s%s", (int)module.length, module.text,
                               strchr("._", *part) ? "" : ".", part);
    report(checker, record, KIND_MISSING_COMPANION, SEVERITY_ERROR,
           (Finding){.tensor = name, .file = record->weight->tensors[0]->shard->name},
           "It has no %s, %s. A loader fails, or runs the layer with %s. %s",
           part + strspn(part, "._"), why, at_run_time ? "an uninitialised scale" : "wrong values",
           at_run_time ? "Calibration probably never reached it, as with a rare expert."
                       : "It was lost in a conversion or a merge.");
    free(name);
    if (!at_run_time)
        record_mark(record, weight_matrices(record->weight, -1), MATRIX_BROKEN);
}

static bool holds_bytes(const Weight *weight) {
    const Plane *codes = &weight->scheme->planes[PLANE_CODES];
    return codes->bits == 8 && weight->shape.rank >= 2;
}

static void check_against_siblings(Checker *checker, Kins *kins, Record *record) {
    const Weight *weight = record->weight;
    const Record *scaled = kins->scaled[record->family];
    if (scaled && weight_is_plain(weight) && holds_bytes(weight))
        report_missing(checker, record, part_of(scaled->weight, scaled->weight->tensors[1]),
                       "which the same role has elsewhere");
    const Kin *kin = kin_of(kins, record);
    for (int32_t i = 0; i < kin->part_count; i++)
        if (!has_part(weight, kin->parts[i]))
            report_missing(checker, record, kin->parts[i], "which the same role has elsewhere");
}

static bool needs_input_scale(const Record *record) {
    const Recipe *recipe = record->declared.recipe;
    return recipe && recipe->static_activations && record->readable &&
           record->name_kind != NAME_EMBEDDING && weight_is_quantised(record->weight) &&
           (recipe->bits == 0 || recipe->bits == scheme_code_bits(record->weight->scheme));
}

// When no layer at all has an input scale, it is the config that is wrong.
static void check_input_scales(Checker *checker) {
    bool any_stored = false;
    int64_t needed = 0;
    EACH_RECORD (at, checker) {
        needed += needs_input_scale(at);
        any_stored = any_stored || has_input_scale(at->weight);
    }
    EACH_SELECTED (record, checker) {
        if (!needs_input_scale(record) || has_input_scale(record->weight))
            continue;
        if (any_stored) {
            report_missing(checker, record, ".input_scale", "which the config calls for");
            continue;
        }
        report(checker, nullptr, KIND_CONFIG_MISMATCH, SEVERITY_ERROR, (Finding){.count = needed},
               "The config declares static activation scales for %" PRId64 " layers, but none is "
               "stored. A runtime fails, or quantises activations with uninitialised scales. The "
               "model was never calibrated: calibrate it, or declare it weight-only.",
               needed);
        return;
    }
}

void rule_missing_companion(Checker *checker) {
    if (checker->checkpoint->incomplete)
        return;
    Kins kins = {.latest = NEW(int64_t, checker->family_count),
                 .scaled = NEW(const Record *, checker->family_count)};
    EACH_RECORD (at, checker) {
        if (!at->readable || at->weight->tensor_count < 2)
            continue;
        learn_parts(kin_of(&kins, at), at->weight);
        if (weight_is_quantised(at->weight) && holds_bytes(at->weight))
            kins.scaled[at->family] = at;
    }
    EACH_SELECTED (record, checker) {
        const Recipe *recipe = record->declared.recipe;
        if (!record->readable)
            continue;
        if (kins.latest[record->family])
            check_against_siblings(checker, &kins, record);
        if (recipe && recipe->zero_points && weight_is_quantised(record->weight) &&
            !scheme_has(record->weight->scheme, PLANE_ZEROS))
            report_missing(checker, record, ".weight_zero_point", "which the config calls for");
    }
    check_input_scales(checker);
    name_table_free(&kins.by_key);
    arena_free(&kins.keys);
    free(kins.items);
    free(kins.latest);
    free(kins.scaled);
}
