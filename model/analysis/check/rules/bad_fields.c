// The words for what the scans find: bad scales, bad group maps, non-finite elements, runs of
// zeros.
#include <inttypes.h>

#include "model/analysis/check/group_map.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/analysis/check/scan/chunk.h"
#include "model/container/names.h"

static void report_whole_scale(Checker *checker, const Source *source, const Spot *spot) {
    const bool subnormal = spot->value > 0 && isfinite(spot->value);
    const bool of_weight = source->role != PLANE_COUNT && source->role != PLANE_CODES;
    report(checker, source->record, KIND_BAD_SCALE, SEVERITY_ERROR,
           at_spot(source->record->weight, spot), "%.100s is %s%s%s. %s",
           after_last(spot->tensor->name, '.'), phrase_value(spot->value).text,
           subnormal ? ", which is subnormal" : "", phrase_first_of(spot->count).text,
           of_weight ? "It scales the whole matrix, so every value is wrong. The quantiser met a "
                       "matrix of zeros or of NaN, or these bytes are damaged."
                     : "What the runtime divides by it becomes zero, infinite or NaN. Calibration "
                       "never reached this layer or overflowed in it: calibrate again.");
}

void report_invalid_fields(Checker *checker, const Source *source, const Spot *spot) {
    Record *record = source->record;
    const Finding place = at_spot(record->weight, spot);
    const Phrase value = phrase_value(spot->value);
    const Phrase others = phrase_first_of(spot->count);

    if (source->holds == HOLDS_WHOLE_SCALES) {
        report_whole_scale(checker, source, spot);
    } else if (source->holds == HOLDS_GROUPS) {
        record->failed = true;
        report(checker, record, KIND_SHAPE_MISMATCH, SEVERITY_ERROR, place,
               "Its group map names group %.0f%s, but there are only %" PRId64 " groups. A kernel "
               "reads scales out of bounds. The map belongs to another group size, or is damaged.",
               spot->value, others.text, group_count(record->weight));
    } else if (source->holds != HOLDS_SUPER_BLOCKS &&
               (source->role == PLANE_CODES || source->role == PLANE_COUNT)) {
        report(checker, record, KIND_NON_FINITE, SEVERITY_ERROR, place,
               "A value is %s%s. It spreads to every output that it touches, and the model prints "
               "garbage. Training diverged, a cast overflowed, or the bytes are damaged.",
               value.text, others.text);
    } else {
        report(checker, record, KIND_BAD_SCALE, SEVERITY_ERROR, place,
               "A %s is %s%s. Every value under it is lost, and the layer's output turns to NaN. "
               "The quantiser divided by zero or overflowed, or the bytes are damaged.",
               source->role == PLANE_ZEROS ? "zero point" : "scale", value.text, others.text);
    }
}

void report_zero_runs(Checker *checker, Record *record, const Spot *spot) {

    report(checker, record, KIND_ZERO_RUN, SEVERITY_WARNING, at_spot(record->weight, spot),
           "%" PRId64 " bytes are zero, in runs of %d or more, so that part of the matrix is lost. "
           "A download or a write left a hole: fetch the file again, unless it was pruned.",
           spot->count, ZERO_RUN_BYTES);
}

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
               phrase_first_of(spot->count).text);
    }
}
