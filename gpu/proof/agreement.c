#include "gpu/proof/agreement.h"

#include <stdio.h>

// Kernels sum short runs in float32.
#define TOLERANCE 1e-5

typedef struct {
    char part[32];
    char *problem;
    size_t size;
} Witness;

static bool within(const Witness *witness, const char *figure, double actual, double expected,
                   double margin) {
    if (actual == expected || fabs(actual - expected) <= margin)
        return true;
    snprintf(witness->problem, witness->size, "%s.%s is %.17g, not %.17g", witness->part, figure,
             actual, expected);
    return false;
}

#define WITHIN(field, margin)                                                                      \
    within(witness, #field, (double)actual->field, (double)expected->field, margin)
#define EQUAL(field) WITHIN(field, 0)
#define CLOSE(field) WITHIN(field, fabs(expected->field) * TOLERANCE)

// Where all rows are nearly perfect, rounding decides which is worst.
static bool errors_agree(const Witness *witness, const ErrorTally *actual,
                         const ErrorTally *expected) {
    const ErrorSums *sums = &expected->sums;
    const bool has_worst_row = expected->rows && expected->row_cosine_min < 0.9;
    return EQUAL(count) && EQUAL(rows) && EQUAL(sums.mismatches) && EQUAL(sums.non_finite) &&
           (!sums->mismatches || EQUAL(sums.first_mismatch)) && CLOSE(sums.aa) && CLOSE(sums.rr) &&
           CLOSE(sums.dd) && WITHIN(sums.ar, TOLERANCE * sqrt(sums->aa) * sqrt(sums->rr)) &&
           CLOSE(sums.max_abs) && (sums->max_abs == 0 || EQUAL(max_abs_row)) &&
           WITHIN(row_cosine_sum, TOLERANCE * (double)expected->rows) && CLOSE(row_rel_sum) &&
           (!expected->rows || WITHIN(row_cosine_min, TOLERANCE)) &&
           (!has_worst_row || EQUAL(worst_row));
}

static bool ranges_agree(const Witness *witness, const RangeTally *actual,
                         const RangeTally *expected) {
    return EQUAL(non_finite) && EQUAL(amax) && EQUAL(top_scale);
}

static bool moments_agree(const Witness *witness, const Moments *actual, const Moments *expected) {
    return EQUAL(finite) && EQUAL(non_finite) && EQUAL(zeros) &&
           (!expected->finite || (EQUAL(min) && EQUAL(max) && CLOSE(spread) &&
                                  WITHIN(mean, TOLERANCE * moments_rms(expected))));
}

static bool counts_agree(Witness *witness, const char *name, const uint64_t *actual,
                         const uint64_t *expected, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        if (actual[i] == expected[i])
            continue;
        snprintf(witness->part, sizeof witness->part, "%s[0x%x]", name, i);
        return within(witness, "count", (double)actual[i], (double)expected[i], 0);
    }
    return true;
}

static const Witness *about(Witness *witness, const char *part, int32_t index) {
    snprintf(witness->part, sizeof witness->part, index < 0 ? "%s" : "%s[%d]", part, index);
    return witness;
}

bool tallies_agree(const Pass *pass, const Tally *actual, const Tally *expected, char *problem,
                   size_t size) {
    Witness witness = {.size = size};
    witness.problem = problem;
    const StatsTally *stats = &actual->stats;
    if (pass->kind == PASS_RANGE)
        return ranges_agree(about(&witness, "range", -1), &actual->range, &expected->range);
    if (pass->kind == PASS_STATS)
        return moments_agree(about(&witness, "moments", -1), &stats->moments,
                             &expected->stats.moments) &&
               counts_agree(&witness, "codes", stats->codes, expected->stats.codes,
                            COUNT_OF(stats->codes)) &&
               counts_agree(&witness, "histogram", stats->values.counts,
                            expected->stats.values.counts, HISTOGRAM_KEYS);
    for (int32_t i = 0; i < pass->encoder_count; i++)
        if (!errors_agree(about(&witness, "trials", i), &actual->trials[i], &expected->trials[i]) ||
            !errors_agree(about(&witness, "after", i), &actual->after[i], &expected->after[i]))
            return false;
    return errors_agree(about(&witness, "error", -1), &actual->error, &expected->error);
}
