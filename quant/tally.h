// What passes produce. Every tally starts as all zeros, and merges in matrix order.
#pragma once

#include "quant/histogram.h"

typedef struct {
    int64_t non_finite;
    float amax;      // over finite values
    float top_scale; // of an MXFP4 source: the largest scale over a non-zero value
} RangeTally;

typedef struct {
    int64_t finite, non_finite, zeros;
    double min, max, mean; // over finite values; meaningless while there are none
    double spread;         // the sum of squared distances from the mean
} Moments;

typedef struct {
    Moments moments;
    uint64_t codes[256]; // by raw code, when codes have 8 bits or fewer
    Histogram values;
} StatsTally;

// Sums over values a, references r and differences d, leaving out pairs that are not finite.
typedef struct {
    double aa, rr, ar, dd;
    double max_abs;
    int64_t mismatches, non_finite;
    int64_t first_mismatch; // meaningless without mismatches
} ErrorSums;

// Rows count through the whole weight, matrix after matrix, once error_tally_move has been applied.
typedef struct {
    ErrorSums sums; // first_mismatch is row x width + column
    int64_t count;
    int64_t max_abs_row;
    int64_t rows; // those whose reference is not all zero
    double row_cosine_sum, row_rel_sum, row_cosine_min;
    int64_t worst_row;
} ErrorTally;

// NaN where undefined.
typedef struct {
    double rel_rms, cosine, norm_ratio, sqnr_db, max_abs;
    double row_cosine_mean, row_cosine_min, row_rel_mean;
} ErrorFigures;

double moments_std(const Moments *moments);
double moments_rms(const Moments *moments);

void stats_clear(StatsTally *stats);
void stats_merge(StatsTally *into, const StatsTally *from);

void error_tally_move(ErrorTally *tally, int64_t rows, int64_t width);
ErrorFigures error_figures(const ErrorTally *tally);

SHARED void error_sums_add_pair(ErrorSums *sums, double value, double reference, int64_t index) {
    if (value != reference && sums->mismatches++ == 0)
        sums->first_mismatch = index;
    if (value - value != 0 || reference - reference != 0) { // NOLINT(misc-redundant-expression)
        sums->non_finite++;
        return;
    }
    const double difference = value - reference;
    sums->aa += value * value;
    sums->rr += reference * reference;
    sums->ar += value * reference;
    sums->dd += difference * difference;
    if (fabs(difference) > sums->max_abs)
        sums->max_abs = fabs(difference);
}

// `offset` is added to the index of from's first mismatch.
SHARED void error_sums_merge(ErrorSums *into, const ErrorSums *from, int64_t offset) {
    const int64_t first = from->first_mismatch + offset;
    if (from->mismatches && (!into->mismatches || first < into->first_mismatch))
        into->first_mismatch = first;
    into->mismatches += from->mismatches;
    into->non_finite += from->non_finite;
    into->aa += from->aa;
    into->rr += from->rr;
    into->ar += from->ar;
    into->dd += from->dd;
    if (from->max_abs > into->max_abs)
        into->max_abs = from->max_abs;
}

// Values that became all zero have cosine 0, and values equal to their reference exactly 1.
SHARED double error_cosine(const ErrorSums *sums) {
    if (sums->aa == 0 || sums->dd == 0)
        return sums->aa == 0 ? 0 : 1;
    const double cosine = sums->ar / (sqrt(sums->aa) * sqrt(sums->rr));
    return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

// Adds the sums of one whole row, whose first mismatch is a column. Rows must come in order.
SHARED void error_tally_add_row(ErrorTally *tally, const ErrorSums *sums, int64_t row,
                                int64_t width) {
    if (sums->max_abs > tally->sums.max_abs)
        tally->max_abs_row = row;
    error_sums_merge(&tally->sums, sums, row * width);
    tally->count += width;
    if (sums->rr == 0)
        return;
    const double cosine = error_cosine(sums);
    if (tally->rows++ == 0 || cosine < tally->row_cosine_min) {
        tally->row_cosine_min = cosine;
        tally->worst_row = row;
    }
    tally->row_cosine_sum += cosine;
    tally->row_rel_sum += sqrt(sums->dd / sums->rr);
}

SHARED void range_merge(RangeTally *into, const RangeTally *from) {
    into->non_finite += from->non_finite;
    into->amax = fmaxf(into->amax, from->amax);
    into->top_scale = fmaxf(into->top_scale, from->top_scale);
}

// Means and spreads combine without the cancellation that sums of squares suffer (Chan et al.).
SHARED void moments_merge(Moments *into, const Moments *from) {
    into->non_finite += from->non_finite;
    if (from->finite == 0)
        return;
    const bool first = into->finite == 0;
    const double share = (double)from->finite / (double)(into->finite + from->finite);
    const double distance = from->mean - into->mean;
    into->spread += from->spread + (first ? 0 : distance * distance * (double)into->finite * share);
    into->mean = first ? from->mean : into->mean + distance * share;
    into->min = first || from->min < into->min ? from->min : into->min;
    into->max = first || from->max > into->max ? from->max : into->max;
    into->finite += from->finite;
    into->zeros += from->zeros;
}

SHARED void error_tally_merge(ErrorTally *into, const ErrorTally *from) {
    if (into->count == 0 || from->sums.max_abs > into->sums.max_abs)
        into->max_abs_row = from->max_abs_row;
    if (from->rows && (!into->rows || from->row_cosine_min < into->row_cosine_min)) {
        into->row_cosine_min = from->row_cosine_min;
        into->worst_row = from->worst_row;
    }
    error_sums_merge(&into->sums, &from->sums, 0);
    into->count += from->count;
    into->rows += from->rows;
    into->row_cosine_sum += from->row_cosine_sum;
    into->row_rel_sum += from->row_rel_sum;
}

// Adds `count` copies of a value.
SHARED void moments_add(Moments *moments, double value, int64_t count) {
    const Moments copies = {count, 0, value == 0 ? count : 0, value, value, value, 0};
    if (fabs(value) < INFINITY)
        moments_merge(moments, &copies);
    else
        moments->non_finite += count;
}
