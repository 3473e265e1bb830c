#include "quant/tally.h"

void range_merge(RangeTally *into, const RangeTally *from) {
    into->non_finite += from->non_finite;
    into->amax = fmaxf(into->amax, from->amax);
    into->top_scale = fmaxf(into->top_scale, from->top_scale);
}

// Means and spreads combine without the cancellation that sums of squares suffer (Chan et al.).
void moments_merge(Moments *into, const Moments *from) {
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

double moments_std(const Moments *moments) {
    return moments->finite ? sqrt(moments->spread / (double)moments->finite) : NAN;
}

double moments_rms(const Moments *moments) {
    return hypot(moments->mean, moments_std(moments));
}

void stats_clear(StatsTally *stats) {
    stats->moments = (Moments){0};
    memset(stats->codes, 0, sizeof stats->codes);
    histogram_clear(&stats->values);
}

void stats_merge(StatsTally *into, const StatsTally *from) {
    moments_merge(&into->moments, &from->moments);
    for (int32_t code = 0; code < COUNT_OF(into->codes); code++)
        into->codes[code] += from->codes[code];
    histogram_merge(&into->values, &from->values);
}

void error_tally_merge(ErrorTally *into, const ErrorTally *from) {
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

void error_tally_move(ErrorTally *tally, int64_t rows, int64_t width) {
    tally->sums.first_mismatch += rows * width;
    tally->max_abs_row += rows;
    tally->worst_row += rows;
}

ErrorFigures error_figures(const ErrorTally *tally) {
    const ErrorSums *sums = &tally->sums;
    ErrorFigures figures = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (tally->count > sums->non_finite)
        figures.max_abs = sums->max_abs;
    if (sums->rr > 0) {
        figures.rel_rms = sqrt(sums->dd / sums->rr);
        figures.cosine = error_cosine(sums);
        figures.norm_ratio = sqrt(sums->aa / sums->rr);
        figures.sqnr_db = sums->dd > 0 ? 10 * log10(sums->rr / sums->dd) : NAN;
    }
    if (tally->rows > 0) {
        figures.row_cosine_mean = tally->row_cosine_sum / (double)tally->rows;
        figures.row_cosine_min = tally->row_cosine_min;
        figures.row_rel_mean = tally->row_rel_sum / (double)tally->rows;
    }
    return figures;
}
