// A tensor with a name as common as "scale" opens as a weight of its own when its codes are gone.
// What gives it away is that the same role is quantised elsewhere.
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/support/span.h"

// How the name of a scale may end, and how that of its weight then does.
static const char *const endings[][2] = {
    {".scale", ".weight"}, {".scales", ".weight"}, {".SCB", ".weight"},
    {".scales", ""},       {"_scales", ""},        {"_scale_inv", ""},
};

static void check_name(Checker *checker, const bool *quantised, const Tensor *scale,
                       const char *name) {
    const int64_t family = name_table_find(&checker->families, role_of(name).pattern);
    if (family < 0 || !quantised[family] || checkpoint_weight(checker->checkpoint, name))
        return;
    checker->layers_missing = true;
    report(checker, nullptr, KIND_MISSING_COMPANION, SEVERITY_ERROR,
           (Finding){.weight = name, .file = scale->shard->name},
           "Its scales are stored, but not its codes. A loader fails, or leaves the layer random. "
           "They were lost in a conversion or a merge.");
}

void rule_missing_codes(Checker *checker) {
    if (!checker_sees_all(checker))
        return;
    bool *quantised = NEW(bool, checker->family_count);
    EACH_RECORD (at, checker)
        quantised[at->family] |= weight_is_quantised(at->weight);
    EACH_SELECTED (record, checker) {
        const Weight *weight = record->weight;
        for (int32_t i = 0; weight->tensor_count == 1 && i < COUNT_OF(endings); i++) {
            const Span stem = span_less(span_of(weight->name), endings[i][0]);
            if (!*span_end(stem))
                continue;
            char *name = memory_printf("%.*s%s", (int)stem.length, stem.text, endings[i][1]);
            check_name(checker, quantised, weight->tensors[0], name);
            free(name);
        }
    }
    free(quantised);
}
