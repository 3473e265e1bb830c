// An EXL3 marker selects a codebook by its name and holds that codebook's multiplier.
#include <inttypes.h>

#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/container/names.h"

static void check_marker(Checker *checker, Record *record, const Tensor *marker) {
    const char *name = after_last(marker->name, '.');
    const uint32_t usual = same_text(name, "mcg") ? 0xcbac1fed : 0x83dcd12d;
    uint32_t stored;
    Error ignored; // the scan of the scales has reported it
    if (!is_any(name, WORDS("mcg", "mul1")) || marker->bytes != sizeof stored ||
        !shard_read(marker->shard, marker->offset, sizeof stored, (uint8_t *)&stored, &ignored) ||
        stored == usual)
        return;
    report(checker, record, KIND_CONFIG_MISMATCH, SEVERITY_WARNING, at_tensor(marker),
           "Its %s marker holds the multiplier 0x%08" PRIx32 ", but loaders always use 0x%08" PRIx32
           ". If it was encoded with its own, it decodes to noise: compare it with its source.",
           name, stored, usual);
}

void rule_trellis_marker(Checker *checker) {
    EACH_SELECTED (record, checker) {
        const Weight *weight = record->weight;
        const bool is_trellis = record->readable && weight->scheme->kind == SCHEME_TRELLIS;
        for (int32_t i = 1; is_trellis && i < weight->tensor_count; i++)
            check_marker(checker, record, weight->tensors[i]);
    }
}
