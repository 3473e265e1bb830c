// The words for what the scans find.
#include <inttypes.h>

#include "model/analysis/check/group_map.h"
#include "model/analysis/check/report.h"
#include "model/analysis/check/scan/chunk.h"
#include "model/container/names.h"

static void report_whole_scale(Checker *checker, const ScanSource *source, const Spot *spot) {
    const bool subnormal = spot->value > 0 && isfinite(spot->value);
    const bool of_weight = source->role != PLANE_COUNT && source->role != PLANE_CODES;
    report(checker, source->record, KIND_BAD_SCALE, SEVERITY_ERROR,
           at_spot(source->record->weight, spot), "%.100s is %s%s%s. %s",
           after_last(spot->tensor->name, '.'), clause_value(spot->value).text,
           subnormal ? ", which is subnormal" : "", clause_first_of(spot->count).text,
           of_weight ? "It scales the whole matrix, so every value is wrong. The quantiser met a "
                       "matrix of zeros or of NaN, or these bytes are damaged."
                     : "What the runtime divides by it becomes zero, infinite or NaN. Calibration "
                       "never reached this layer or overflowed in it: calibrate again.");
}

void report_invalid_fields(Checker *checker, const ScanSource *source, const Spot *spot) {
    Record *record = source->record;
    const Finding place = at_spot(record->weight, spot);
    const Clause value = clause_value(spot->value);
    const Clause others = clause_first_of(spot->count);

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
