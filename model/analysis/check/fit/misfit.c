#include "model/analysis/check/fit/misfit.h"

#include "model/reading.h"

constexpr int32_t OPTION_LIMIT = 3;
constexpr int32_t TRIAL_ROWS = 32;
constexpr int32_t TRIAL_COLS = 256;
constexpr int32_t GAIN_ROWS = 16; // the fewest from which a column's gain is fitted
constexpr int32_t LEAST_VALUES = 4;

// In the order in which a reading lists them.
static const char *const axes[][OPTION_LIMIT] = {
    {"nibbles=low-first", "nibbles=high-first"},
    {"scales=linear", "scales=swizzled"},
    {"global=multiply", "global=divide"},
    {"transposed"},
    {"gate-up=halves", "gate-up=swapped", "gate-up=interleaved"},
    {"rope=halves", "rope=interleaved"},
    {"codebook=3inst", "codebook=mcg", "codebook=mul1"},
    {"zeros=v1", "zeros=v2"},
};

// The options of each axis that would change a weight.
typedef struct {
    const char *options[COUNT_OF(axes)][OPTION_LIMIT];
    int32_t counts[COUNT_OF(axes)];
    int32_t combinations; // of which number 0 changes nothing
} Choices;

typedef struct {
    const Checkpoint *checkpoint;
    Misfit *misfit;
    Scratch *scratch; // `others` holds the reference's sample
    Rect rect;
} Sample;

View view_against(const Weight *weight, int64_t matrix, const View *reference) {
    View view = view_of(weight, matrix);
    view.rows = min_i64(view.rows, reference->rows);
    view.cols = min_i64(view.cols, reference->cols);
    return view;
}

static bool changes(const Checkpoint *checkpoint, const Weight *weight, const char *reading) {
    Reread reread;
    Error ignored;
    if (!weight_reread(checkpoint, weight, reading, &reread, &ignored))
        return false;
    const Weight *other = &reread.weight;
    return other->rows == weight->rows && other->cols == weight->cols &&
           (other->row_order.shuffle != weight->row_order.shuffle ||
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal schemes have equal bytes
            memcmp(other->scheme, weight->scheme, sizeof(Scheme)) != 0);
}

static Choices choices_for(const Checkpoint *checkpoint, const Weight *weight) {
    Choices choices = {.combinations = 1};
    for (int32_t axis = 0; axis < COUNT_OF(axes); axis++) {
        for (int32_t i = 0; i < OPTION_LIMIT && axes[axis][i]; i++)
            if (changes(checkpoint, weight, axes[axis][i]))
                choices.options[axis][choices.counts[axis]++] = axes[axis][i];
        choices.combinations *= choices.counts[axis] + 1;
    }
    return choices;
}

// A combination comes after all those that are part of it.
static void write_reading(const Choices *choices, int32_t combination, char text[READING_TEXT]) {
    char *end = text;
    for (int32_t axis = 0; axis < COUNT_OF(axes); axis++) {
        const int32_t option = combination % (choices->counts[axis] + 1);
        combination /= choices->counts[axis] + 1;
        if (option > 0)
            end = stpcpy(stpcpy(end, end > text ? "," : ""), choices->options[axis][option - 1]);
    }
}

// Decodes a weight over the sample, into the scratch's `values`.
static bool sample_sums(const Sample *sample, const Weight *weight, ErrorSums *sums) {
    Scratch *scratch = sample->scratch;
    const View view = view_of(weight, sample->misfit->matrix);
    Error ignored; // what cannot be read explains nothing
    if (!view_decode(scratch->reader, &view, sample->rect, scratch->values, &ignored))
        return false;
    *sums = (ErrorSums){};
    for (int64_t i = 0; i < sample->rect.rows * sample->rect.cols; i++)
        error_sums_add_pair(sums, scratch->values[i], scratch->others[i], i);
    return true;
}

// Takes rows around the largest error, where there is certainly something to explain.
static bool take_sample(Sample *sample, int64_t rows, int64_t cols, ErrorSums *sums) {
    const Misfit *misfit = sample->misfit;
    const View view = view_against(misfit->record->weight, misfit->matrix, misfit->reference);
    rows = min_i64(rows, view.rows);
    const int64_t first = min_i64(round_down(misfit->tally.max_abs_row, rows), view.rows - rows);
    sample->rect = (Rect){first, 0, rows, min_i64(cols, view.cols)};
    Error ignored;
    return view_decode(sample->scratch->reader, misfit->reference, sample->rect,
                       sample->scratch->others, &ignored) &&
           sample_sums(sample, misfit->record->weight, sums);
}

static bool fits(const Misfit *misfit, double error) {
    return error <= error_limit(misfit->typical);
}

bool reading_is_better(const Misfit *misfit, Fit other, Fit current) {
    if (fits(misfit, other.error))
        return is_far_better(other.error, current.error);
    // It may put the values in their places, and still leave a gain or a producer's changes.
    return other.residual < 0.75 && is_far_better(other.residual, current.residual);
}

// A reading that fits outright beats one that leaves a gain.
static double score(const Misfit *misfit, Fit fit) {
    return fits(misfit, fit.error) ? fit.error : 1 + fit.residual;
}

static bool try_readings(Sample *sample) {
    Misfit *misfit = sample->misfit;
    const Weight *weight = misfit->record->weight;
    const Choices choices = choices_for(sample->checkpoint, weight);
    ErrorSums current;
    if (choices.combinations == 1 || !take_sample(sample, TRIAL_ROWS, TRIAL_COLS, &current))
        return false;
    double best = INFINITY;
    for (int32_t combination = 1; combination < choices.combinations; combination++) {
        char reading[READING_TEXT];
        Reread reread;
        ErrorSums sums;
        Error ignored;
        write_reading(&choices, combination, reading);
        if (!weight_reread(sample->checkpoint, weight, reading, &reread, &ignored) ||
            !sample_sums(sample, &reread.weight, &sums) || sums.non_finite > current.non_finite)
            continue;
        const Fit fit = fit_of(&sums);
        if (score(misfit, fit) < 0.98 * best && reading_is_better(misfit, fit, fit_of(&current))) {
            best = score(misfit, fit);
            memcpy(misfit->reading, reading, sizeof reading);
        }
    }
    return isfinite(best);
}

// The mean difference, and the relative RMS that it leaves.
static double sampled_offset(const Sample *sample, const ErrorSums *sums, double *residual) {
    const int64_t count = sample->rect.rows * sample->rect.cols;
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += (double)sample->scratch->values[i] - sample->scratch->others[i];
    const double offset = total / (double)count;
    *residual = sqrt(fmax(sums->dd - offset * total, 0) / fmax(sums->aa, sums->rr));
    return offset;
}

static void propose(Misfit *misfit, Cause cause, double fitted, double residual) {
    misfit->cause = cause;
    misfit->fitted = fitted;
    misfit->residual = residual;
}

static void try_factors(Sample *sample) {
    Misfit *misfit = sample->misfit;
    const Weight *weight = misfit->record->weight;
    const int64_t cols = min_i64(weight->cols, SAMPLE_VALUES / min_i64(GAIN_ROWS, weight->rows));
    ErrorSums sums;
    if (misfit->tally.count < LEAST_VALUES ||
        !take_sample(sample, SAMPLE_VALUES / cols, cols, &sums))
        return;
    const Fit whole = fit_of(&misfit->tally.sums);
    const Fit part = fit_of(&sums);
    const bool is_vector = sample->rect.rows < LEAST_VALUES || sample->rect.cols < LEAST_VALUES;
    const double channels = residual_after_channel_gains(
        sample->scratch->values, sample->scratch->others, is_vector ? 1 : sample->rect.rows,
        sample->rect.cols * (is_vector ? sample->rect.rows : 1));
    double offset_residual;
    const double offset = sampled_offset(sample, &sums, &offset_residual);
    // The share of the squared error that a gain accounts for.
    const double share = pow((whole.gain - 1) / whole.error, 2);
    const bool by_channel = fits(misfit, channels) && is_far_better(channels, part.residual) &&
                            !is_far_better(part.residual, misfit->typical);
    const bool by_gain = is_vector ? fits(misfit, whole.residual)
                                   : !by_channel && (fits(misfit, whole.residual) ||
                                                     (whole.residual < 0.25 && share > 0.9));
    const bool by_offset = fits(misfit, offset_residual) &&
                           is_far_better(offset_residual, sqrt(sums.dd / fmax(sums.aa, sums.rr)));
    // With few rows, gains for the columns can absorb much of an ordinary rounding error.
    const bool by_chance = !is_vector && sample->rect.rows < GAIN_ROWS && fits(misfit, whole.error);
    const bool channels_explain =
        fits(misfit, channels) && is_far_better(channels, part.error) && !by_chance;
    if (by_offset && (!by_gain || offset_residual < part.residual))
        propose(misfit, CAUSE_OFFSET, offset, offset_residual);
    else if (by_gain && (share > 0.5 || channels_explain))
        propose(misfit, CAUSE_GAIN, whole.gain, whole.residual);
    else if (channels_explain)
        propose(misfit, CAUSE_CHANNEL_GAINS, 0, channels);
}

void misfit_diagnose(const Checkpoint *checkpoint, Misfit *misfit, Scratch *scratch) {
    Sample sample = {checkpoint, misfit, scratch, {0}};
    if (try_readings(&sample))
        misfit->cause = CAUSE_READING;
    else
        try_factors(&sample);
}
