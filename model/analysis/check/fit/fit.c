#include "model/analysis/check/fit/fit.h"

constexpr int32_t ROUNDS = 3;

Fit fit_of(const ErrorSums *sums) {
    if (sums->dd == 0)
        return (Fit){0, 1, 0};
    if (sums->rr == 0 || sums->ar == 0)
        return (Fit){sqrt(sums->dd / sums->rr), 0, INFINITY};
    const double cosine = error_cosine(sums);
    return (Fit){sqrt(sums->dd / sums->rr), sums->ar / sums->rr,
                 sqrt(1 - cosine * cosine) / fabs(cosine)};
}

// Each bit halves the error. The factors are those of Gaussian values, a little rounded up.
double typical_error(const Weight *weight) {
    const Scheme *scheme = weight->scheme;
    const Plane *codes = &scheme->planes[PLANE_CODES];
    const double bits = (double)codes->bits / (double)(codes->block_rows * codes->block_cols);
    if (scheme->kind != SCHEME_SCALED)
        return fmin((scheme->kind == SCHEME_TRELLIS ? 1.5 : 2.2) * exp2(-bits), 0.6);
    const ElementFields fields = element_fields(codes->element);
    if (fields.exponent > 0) // a conversion may pass through BF16
        return fmax(0.22 * exp2(-fields.mantissa), 0.004);
    return scheme_is_plain(scheme) ? 0 : fmin(1.8 * exp2(-bits), 0.6);
}

double error_limit(double typical) {
    return fmin(2.5 * typical, 0.9);
}

// A matrix as lines that run along one axis, each with a gain.
typedef struct {
    double *gains;
    int64_t count, step;
} Axis;

// Fits the gains of one axis with those of the other held. Returns how many are not positive.
static int64_t fit_axis(const float *values, const float *references, Axis fitted, Axis held) {
    int64_t refused = 0;
    for (int64_t line = 0; line < fitted.count; line++) {
        double product = 0;
        double square = 0;
        for (int64_t i = 0, at = line * fitted.step; i < held.count; i++, at += held.step) {
            const double expected = held.gains[i] * references[at];
            product += expected * values[at];
            square += expected * expected;
        }
        fitted.gains[line] = square > 0 ? product / square : 1;
        refused += !(fitted.gains[line] > 0);
    }
    return refused;
}

double residual_after_channel_gains(const float *values, const float *references, int64_t rows,
                                    int64_t cols) {
    const Axis down = {NEW(double, rows), rows, cols};
    const Axis across = {NEW(double, cols), cols, 1};
    for (int64_t row = 0; row < rows; row++)
        down.gains[row] = 1;
    bool positive = true;
    for (int32_t round = 0; round < ROUNDS; round++) {
        // A column that a quantiser rounds away altogether has no gain, and a few are usual.
        positive = fit_axis(values, references, across, down) <= cols / 16;
        positive &= fit_axis(values, references, down, across) == 0;
    }
    ErrorSums sums = {};
    for (int64_t row = 0, at = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++, at++)
            error_sums_add_pair(&sums, values[at],
                                down.gains[row] * across.gains[col] * references[at], at);
    free(down.gains);
    free(across.gains);
    // The gains absorb some of the error merely by their number.
    const double free_share =
        rows > 1 ? (double)((rows - 1) * (cols - 1)) / (double)(rows * cols) : 1;
    return positive ? fit_of(&sums).error / sqrt(free_share) : INFINITY;
}
