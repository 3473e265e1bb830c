// What is stored, against what the quantisation settings declare.
#include <inttypes.h>

#include "model/analysis/check/names.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/names.h"

// A linear layer in 16 bits or more, as if no quantiser had touched it.
static bool is_dense(const Record *record) {
    const Weight *weight = record->weight;
    return record->linear && record->readable && weight_is_plain(weight) &&
           weight->scheme->planes[PLANE_CODES].bits >= 16 && weight_values(weight) > 0;
}

// Whether the settings call for a weight to be quantised, going by its name alone.
static bool is_called_for(const Claims *claims, const Record *record) {
    const Declared *declared = &record->declared;
    const Weight *weight = record->weight;
    if (!declared->recipe || declared->excused || claims->by_presence)
        return false;
    if (claims->experts_only)
        return strstr(weight->name, "experts") != nullptr;
    return declared->named || !claims->layers_only || record->layer >= 0;
}

// A role that is plain in every layer was left so on purpose. That is a fault only where the
// config has a list that should have named it, and it is a module that the list could name.
static bool must_be_listed(const Checker *checker, const Record *record) {
    const Claims *claims = &checker->claims;
    const Weight *weight = record->weight;
    if (!name_is_module_weight(weight->name) || weight->shape.rank != 2)
        return claims->experts_only;
    return (claims->has_list || record->declared.named) && !checker->checkpoint->incomplete &&
           (claims->all_towers || !name_is_auxiliary(weight->name));
}

static void report_dense(Checker *checker, Record *record) {
    report(checker, record, KIND_CONFIG_MISMATCH, SEVERITY_ERROR,
           at_tensor(record->weight->tensors[0]),
           "It is stored as plain %s, but the %s config declares it quantised. A loader fails on "
           "its shape or its missing scales. Add it to the config's exclusions, or quantise it.",
           record->weight->format, checker->claims.method);
}

static void check_quantised(Checker *checker, Record *record) {
    const Weight *weight = record->weight;
    const Declared *declared = &record->declared;
    const Finding place = at_tensor(weight->tensors[0]);
    const Plane *codes = &weight->scheme->planes[PLANE_CODES];
    const bool in_bytes = codes->element == ELEMENT_INT && codes->bits == 8; // of any width
    if (declared->exclusion)
        report(checker, record, KIND_CONFIG_MISMATCH, SEVERITY_ERROR, place,
               "It is stored as %s, but the config excludes it with \"%.200s\". A loader fails, or "
               "takes its codes for plain numbers. Narrow or remove that entry.",
               weight->format, declared->exclusion);
    else if (declared->untargeted)
        report(checker, record, KIND_CONFIG_MISMATCH, SEVERITY_ERROR, place,
               "It is stored as %s, but none of the config's targets names it. A loader fails, or "
               "takes its codes for plain numbers. Add it to them.",
               weight->format);
    else if (declared->recipe && declared->recipe->bits && declared->recipe->bits != codes->bits &&
             !in_bytes && !checker->claims.mixed_widths && weight->scheme->kind == SCHEME_SCALED)
        report(
            checker, record, KIND_CONFIG_MISMATCH, SEVERITY_ERROR, place,
            "It is stored as %s, but the config declares %" PRId64 " bits for it. A loader "
            "fails on its shape. Give it a group of its own in the config, or quantise it again.",
            weight->format, declared->recipe->bits);
}

// Producers that quantise every linear module name the head among their exclusions, however
// wrapped. A tied head is loaded from the embedding.
static bool is_unlisted_head(const Checker *checker, const Record *record) {
    const Claims *claims = &checker->claims;
    const Weight *weight = record->weight;
    if (record->name_kind != NAME_HEAD || !strstr(weight->name, "lm_head.weight") ||
        !record->readable || !scheme_is_half(weight->scheme) || !claims->all_towers ||
        !is_called_for(claims, record) || claims->excluded.count == 0 ||
        checkpoint_setting(checker->checkpoint, "tie_word_embeddings", 0) == 1)
        return false;
    for (int64_t i = 0; i < claims->excluded.count; i++)
        if (contains_any(claims->excluded.items[i].text, WORDS("head", "output_layer")))
            return false;
    return true;
}

static bool should_be_quantised(const Checker *checker, const Record *record, bool siblings_are) {
    if (!is_dense(record))
        return is_unlisted_head(checker, record);
    return is_called_for(&checker->claims, record) &&
           (siblings_are || must_be_listed(checker, record));
}

// With nothing quantised at all, one stale config is the cause of every mismatch.
static void check_unquantised_model(Checker *checker) {
    Record *first = nullptr;
    int64_t count = 0;
    EACH_SELECTED (record, checker)
        if (is_dense(record) && is_called_for(&checker->claims, record) && count++ == 0)
            first = record;
    if (!first)
        return;
    Finding finding = at_tensor(first->weight->tensors[0]);
    finding.count = count;
    report(checker, first, KIND_CONFIG_MISMATCH, SEVERITY_ERROR, finding,
           "The config declares %s quantisation, but this and every other weight is stored plain. "
           "A loader fails on shapes or missing scales. The model was dequantised or merged: "
           "remove the quantisation settings.",
           checker->claims.method);
}

static void check_declared(Checker *checker) {
    bool *quantised = NEW(bool, checker->family_count);
    bool any = false;
    EACH_RECORD (at, checker) {
        const bool narrow = !weight_is_plain(at->weight) ||
                            (at->linear && at->weight->scheme->planes[PLANE_CODES].bits <= 8);
        quantised[at->family] |= narrow;
        any |= narrow;
    }
    if (!any && checker_sees_all(checker))
        check_unquantised_model(checker);
    EACH_SELECTED (record, checker) {
        if (record->readable && weight_is_quantised(record->weight))
            check_quantised(checker, record);
        else if (any && should_be_quantised(checker, record, quantised[record->family]))
            report_dense(checker, record);
    }
    free(quantised);
}

// These layouts say in the file itself how to read them.
static bool describes_itself(const Weight *weight) {
    return contains_any(weight->layout, WORDS("gguf", "comfy", "torchao"));
}

static void check_undeclared(Checker *checker) {
    int64_t count = 0;
    EACH_SELECTED (record, checker)
        count += weight_is_quantised(record->weight) && !describes_itself(record->weight);
    if (count)
        report(checker, nullptr, KIND_CONFIG_MISMATCH, SEVERITY_NOTE, (Finding){.count = count},
               "No config declares the quantised weights (%" PRId64 " of them), so they were read "
               "by their names and shapes. Most loaders need a quantization_config in config.json.",
               count);
}

static void check_fused_formats(Checker *checker, Record *record) {
    const Weight *weight = record->weight;
    const Weight *members[FUSED_GROUP_LIMIT];
    const int32_t count = weight_fused_group(checker->checkpoint, weight, members);
    for (int32_t i = 0; i < count && members[0] == weight; i++) {
        const Record *other = checker_record(checker, members[i]);
        if (!other || !other->readable || record_has(other, KIND_CONFIG_MISMATCH) ||
            record_has(other, KIND_MISSING_COMPANION) ||
            same_text(members[i]->format, weight->format))
            continue;
        report(checker, record, KIND_CONFIG_MISMATCH, SEVERITY_NOTE, at_tensor(weight->tensors[0]),
               "It is %s, but %.200s is %s. Runtimes that fuse these projections into one matrix, "
               "as vLLM and SGLang do, need one format for all.",
               weight->format, members[i]->name, members[i]->format);
    }
}

static bool mixes_formats(const Checker *checker) {
    const char *format = nullptr;
    EACH_RECORD (at, checker) {
        if (!at->linear || !at->readable)
            continue;
        if (at->weight->scheme->kind != SCHEME_SCALED || describes_itself(at->weight))
            return false; // their runtimes fuse nothing
        if (format && !same_text(format, at->weight->format))
            return true;
        format = at->weight->format;
    }
    return false;
}

void rule_config_mismatch(Checker *checker) {
    if (!checker->claims.method)
        check_undeclared(checker);
    else if (claims_are_sure(&checker->claims))
        check_declared(checker);
    if (!mixes_formats(checker))
        return;
    EACH_SELECTED (record, checker)
        if (record->linear && record->readable && !record_has(record, KIND_MISSING_COMPANION))
            check_fused_formats(checker, record);
}
