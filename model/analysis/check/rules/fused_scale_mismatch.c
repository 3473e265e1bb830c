// Runtimes join q, k and v, or gate and up, into one matrix under one NVFP4 global scale.
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"
#include "model/analysis/check/scan/fields.h"

static const double rounding = 1e-5; // of two ways to compute one scale

static bool has_global(const Weight *weight) {
    return weight->scheme && !weight->problem && weight->scheme->kind == SCHEME_SCALED &&
           scheme_has(weight->scheme, PLANE_GLOBAL) && strcmp(weight->format, "nvfp4") == 0;
}

static Spot global_of(const Weight *weight, int64_t matrix) {
    const Plane *plane = &weight->scheme->planes[PLANE_GLOBAL];
    const Tensor *tensor = weight->parts[PLANE_GLOBAL];
    Spot spot = {tensor, tensor->offset + matrix * plane->matrix_bytes, .value = NAN};
    uint8_t bytes[sizeof(double)];
    const Fields field = {bytes, 1, plane->element, plane->bits / 8, 0, 0};
    Error ignored; // the scan of the scales has reported it
    if (shard_read(tensor->shard, spot.offset, field.width, bytes, &ignored))
        spot.value = fields_value(&field, 0);
    spot.value = weight->scheme->global_divides ? 1 / spot.value : spot.value;
    return spot;
}

static double ratio_of(double a, double b) {
    return fmax(a / b, b / a);
}

// Returns whether it reported a mismatch in this matrix.
static bool check_group(Checker *checker, Record *leader, const Weight **members, int32_t count,
                        int64_t matrix) {
    Spot globals[FUSED_GROUP_LIMIT] = {};
    for (int32_t i = 0; i < count; i++) {
        const Record *record = checker_record(checker, members[i]);
        globals[i] = global_of(members[i], matrix);
        if ((record && record_state(record, matrix) == MATRIX_BROKEN) || !(globals[i].value > 0) ||
            !isfinite(globals[i].value))
            return false;
    }
    // The member that is farthest from its nearest fellow is the one to blame.
    int32_t odd = 0;
    int32_t other = 0;
    double odd_distance = 0;
    for (int32_t i = 0; i < count; i++) {
        const double next = ratio_of(globals[i].value, globals[(i + 1) % count].value);
        const double last = ratio_of(globals[i].value, globals[(i + count - 1) % count].value);
        if (fmin(next, last) >= odd_distance) {
            odd = i;
            other = (next > last ? i + 1 : i + count - 1) % count;
            odd_distance = fmin(next, last);
        }
    }
    const double ratio = ratio_of(globals[odd].value, globals[other].value);
    if (ratio <= 1 + rounding)
        return false;
    Record *blamed = checker_record(checker, members[odd]);
    if (!blamed || !blamed->selected) {
        blamed = leader;
        other = odd;
    }
    const Spot place = global_of(blamed->weight, matrix);
    Finding finding = at_spot(blamed->weight, &place);
    finding.has_index = false;
    finding.has_fitted = true;
    finding.fitted = ratio;
    report(
        checker, blamed, KIND_FUSED_SCALE_MISMATCH, SEVERITY_WARNING, finding,
        "Its global scale differs from that of %.200s by a ratio of %.4g. A runtime that fuses "
        "them keeps one scale for all, and so scales the others wrongly. Quantise them together.",
        members[other]->name, ratio);
    return true;
}

void rule_fused_scale_mismatch(Checker *checker) {
    bool *seen = NEW(bool, checker->record_count);
    EACH_SELECTED (record, checker) {
        if (seen[record - checker->records] || !has_global(record->weight))
            continue;
        const Weight *members[FUSED_GROUP_LIMIT];
        const int32_t fused = weight_fused_group(checker->checkpoint, record->weight, members);
        int32_t count = 0;
        for (int32_t i = 0; i < fused; i++) {
            const Record *member = checker_record(checker, members[i]);
            if (member)
                seen[member - checker->records] = true;
            if (has_global(members[i]) && members[i]->cols == record->weight->cols)
                members[count++] = members[i];
        }
        const MatrixRange matrices = checker_matrices(checker, record);
        for (int64_t matrix = matrices.first; count > 1 && matrix < matrices.end; matrix++)
            if (check_group(checker, record, members, count, matrix))
                break;
    }
    free(seen);
}
