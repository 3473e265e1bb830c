// GPTQ's first version stores each zero point less one, and only the config says which is meant.
// A symmetric model gives itself away: all its zero points should be the middle code.
#include "model/analysis/check/report.h"
#include "model/analysis/check/rules/rules.h"

constexpr int32_t SAMPLED_ROWS = 32;
constexpr int32_t LEAST_ROWS = 8;

// The zero point that the first and the last group of some rows all have, or NaN.
static float common_zero(Checker *checker, Record *record) {
    const Weight *weight = record->weight;
    const int64_t rows = min_i64(weight->rows, SAMPLED_ROWS);
    const int64_t matrix = checker_matrices(checker, record).first;
    ValueTrace traces[SAMPLED_ROWS];
    Error ignored; // the scans report what cannot be read
    float common = NAN;
    for (int64_t last = 0; last < 2; last++) {
        const Rect rect = {last * (weight->rows - rows), last * (weight->cols - 1), rows, 1};
        if (!weight_trace(checker_scratch(checker, 0)->reader, weight, matrix, rect, traces,
                          &ignored))
            return NAN;
        common = last ? common : traces[0].zero;
        for (int64_t row = 0; row < rows; row++)
            if (traces[row].zero != common)
                return NAN;
    }
    return common;
}

static void check_versions(Checker *checker) {
    EACH_SELECTED (record, checker) {
        const Weight *weight = record->weight;
        if (strcmp(weight->layout, "gptq") != 0 || weight->rows < LEAST_ROWS ||
            range_is_empty(checker_matrices(checker, record)) ||
            !scheme_has(weight->scheme, PLANE_ZEROS))
            continue;
        const bool read_as_v1 = weight->scheme->zero_rule != ZERO_SUBTRACT;
        const float middle = (float)(1 << (scheme_code_bits(weight->scheme) - 1));
        const float zero = common_zero(checker, record);
        if (zero != middle + (read_as_v1 ? 1.0F : -1.0F))
            continue;
        Finding finding = at_tensor(weight->parts[PLANE_ZEROS]);
        finding.reading = read_as_v1 ? "zeros=v2" : "zeros=v1";
        record_mark(record, weight_matrices(weight, -1), MATRIX_BROKEN);
        report(checker, record, KIND_ZERO_POINT_CONVENTION, SEVERITY_ERROR, finding,
               "Its zero points read as %.0f, where a symmetric model has %.0f. Every value is off "
               "by one step, and the model prints garbage. They are stored as GPTQ %s: set "
               "checkpoint_format to \"%s\".",
               zero, middle, read_as_v1 ? "v2" : "v1", read_as_v1 ? "gptq_v2" : "gptq");
    }
}

void rule_zero_point_convention(Checker *checker) {
    check_versions(checker);
    EACH_SELECTED (record, checker)
        if (record->wrapped_zeros.count)
            report(checker, record, KIND_ZERO_POINT_CONVENTION, SEVERITY_NOTE,
                   at_spot(record->weight, &record->wrapped_zeros),
                   "A zero point is stored as all ones%s. GPTQ v1 loaders disagree on what that "
                   "means, so some of them shift its group. Version 2 has no such case.",
                   clause_first_of(record->wrapped_zeros.count).text);
}
