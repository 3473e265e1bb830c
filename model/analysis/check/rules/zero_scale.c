#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"

// Scales that are read in the wrong order can put a zero anywhere, so a misreading comes first.
void rule_zero_scale(Checker *checker) {
    EACH_SELECTED (record, checker) {
        const Spot *spot = &record->zero_scales;
        if (spot->count == 0 || record_has(record, KIND_MISREAD))
            continue;

        report(checker, record, KIND_BAD_SCALE, SEVERITY_WARNING, at_spot(record->weight, spot),
               spot->value < 0
                   ? "A block scale is negative%s. Software negates its block and tensor cores "
                     "do not, so they disagree. No quantiser writes one: the bytes are damaged."
                   : "A block scale is zero over codes that are not%s, so that block reads as "
                     "zeros. The scale underflowed when it was rounded, or its bytes were wiped.",
               clause_first_of(spot->count).text);
    }
}
