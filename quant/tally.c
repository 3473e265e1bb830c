#include "quant/tally.h"

double moments_std(const Moments *moments) {
    // The squares of F64 values can vanish.
    const bool is_lost = moments->spread == 0 && moments->min < moments->max;
    return moments->finite && !is_lost ? sqrt(moments->spread / (double)moments->finite) : NAN;
}

double moments_rms(const Moments *moments) {
    return hypot(moments->mean, moments_std(moments));
}

void stats_clear(StatsTally *stats) {
    stats->moments = (Moments){};
    memset(stats->codes, 0, sizeof stats->codes);
    histogram_clear(&stats->values);
}

void stats_merge(StatsTally *into, const StatsTally *from) {
    moments_merge(&into->moments, &from->moments);
    for (int32_t code = 0; code < COUNT_OF(into->codes); code++)
        into->codes[code] += from->codes[code];
    histogram_merge(&into->values, &from->values);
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
