// A tensor with a name as common as "scale" opens as a weight of its own when its codes are gone.
// What gives it away is that the same role is quantised elsewhere.
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/names.h"
#include "model/support/span.h"

void rule_missing_codes(Checker *checker) {
    if (!checker_sees_all(checker))
        return;
    bool *quantised = NEW(bool, checker->family_count);
    for (const Record *at = checker->records; at < checker->records + checker->record_count; at++)
        quantised[at->family] |= weight_is_quantised(at->weight);
    EACH_SELECTED (record, checker) {
        const Weight *weight = record->weight;
        if (weight->tensor_count != 1 ||
            !is_any(after_last(weight->name, '.'), WORDS("scale", "scales", "SCB")))
            continue;
        const Span module = span_parent(span_of(weight->name), '.');
        char *name = memory_printf("%.*s.weight", (int)module.length, module.text);
        const int64_t family = name_table_find(&checker->families, role_of(name).pattern);
        if (family >= 0 && quantised[family] && !checkpoint_weight(checker->checkpoint, name)) {
            checker->layers_missing = true;
            report(checker, NULL, KIND_MISSING_COMPANION, SEVERITY_ERROR,
                   (Finding){.weight = name, .file = weight->tensors[0]->shard->name},
                   "Its scales are stored, but not its codes. A loader fails, or leaves the layer "
                   "random. They were lost in a conversion or a merge.");
        }
        free(name);
    }
    free(quantised);
}
