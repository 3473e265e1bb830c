#include "model/analysis/band.h"

constexpr int32_t SLAB_BYTES = 512 << 10; // few system calls, yet still in cache for the pass
// A slab that must be tall may take this much before it is cut.
constexpr int32_t WIDEST_SLAB_BYTES = 12 << 20;
constexpr int32_t BAND_BYTES = 4 << 20;
// Stored lines that lie far apart are each a read of their own, so they should be long.
constexpr int32_t TRANSPOSED_ROWS = 1024;
constexpr int32_t SAMPLE_COLS = 4096;

// Measured on a planned slab, so that it holds for any scheme.
static double bytes_per_value(const View *view, Scheme *scheme) {
    Slab slab;
    const Rect sample = {0, 0, min_i64(view->rows, TALL_ROWS), min_i64(view->cols, SAMPLE_COLS)};
    view_plan(view, sample, &slab);
    *scheme = slab.scheme;
    double bytes = (double)slab.size / (double)(sample.rows * sample.cols);
    // Parts may differ, and a slab that spans two is gathered as float32.
    if (view->part_count > 1) {
        bytes = fmax(bytes, sizeof(float));
        for (int32_t i = 0; i < view->part_count; i++) {
            const Scheme part = part_scheme(&view->parts[i], view->facet);
            scheme->transposed |= scheme_is_tall(&part);
        }
    }
    return bytes;
}

static bool reads_transposed(const View *view) {
    for (int32_t i = 0; i < view->part_count; i++)
        if (view->parts[i].weight->scheme->transposed != view->parts[i].transposed)
            return true;
    return view->transposed;
}

static int64_t rows_in(int64_t bytes, double row_bytes, int64_t unit) {
    return round_down((int64_t)((double)bytes / row_bytes), unit);
}

Division band_division(const Measurement *measurement) {
    const Pass *pass = &measurement->pass;
    const int64_t width = measurement->subject.cols;
    Scheme subject;
    Scheme reference;
    double bytes = bytes_per_value(&measurement->subject, &subject);
    bool transposed = reads_transposed(&measurement->subject);
    if (pass->has_reference) {
        bytes += bytes_per_value(&measurement->reference, &reference);
        transposed |= reads_transposed(&measurement->reference);
    }
    Division division = {.slab_cols = width};
    division.tall =
        transposed || pass_is_tall(pass, &subject, pass->has_reference ? &reference : nullptr);
    // Rows that are packed down into the same words should be read together.
    const int64_t unit = division.tall ? TALL_ROWS : subject.planes[PLANE_CODES].down_word ? 32 : 1;
    const double row_bytes = bytes * (double)width;
    const int64_t widest = division.tall ? WIDEST_SLAB_BYTES : SLAB_BYTES;
    if (transposed)
        division.slab_rows = min_i64(rows_in(widest, row_bytes, unit), TRANSPOSED_ROWS);
    else
        division.slab_rows = rows_in(SLAB_BYTES, row_bytes, unit);
    division.slab_rows = max_i64(division.slab_rows, unit);
    if ((double)min_i64(unit, measurement->subject.rows) * row_bytes > (double)widest)
        division.slab_cols = max_i64(rows_in(widest, bytes * (double)unit, TALL_COLS), TALL_COLS);
    division.band_rows =
        max_i64(rows_in(BAND_BYTES, row_bytes, division.slab_rows), division.slab_rows);
    division.row_bytes = row_bytes;
    return division;
}

static bool is_cancelled(const Band *band) {
    return band->progress && band->progress->cancelled;
}

static bool preview_rows(Reader *reader, const Band *band, Rect rows, Error *error) {
    const Measurement *measurement = band->measurement;
    const int64_t width = measurement->subject.cols;
    const int64_t step = band->division.slab_cols;
    for (int64_t col = 0; col < width && !is_cancelled(band); col += step) {
        Slab slab;
        const Rect rect = {rows.row, col, rows.rows, min_i64(step, width - col)};
        if (!view_read(reader, &measurement->subject, rect, BUFFER_SUBJECT, &slab, error))
            return false;
        pass_preview_slab(reader_workspace(reader), &measurement->pass, &slab);
    }
    return true;
}

static bool add_slab(Reader *reader, const Band *band, Rect rect, const Output *output,
                     Tally *tally, Error *error) {
    const Measurement *measurement = band->measurement;
    const bool paired = measurement->pass.has_reference;
    Slab subject;
    Slab reference;
    if (!view_read(reader, &measurement->subject, rect, BUFFER_SUBJECT, &subject, error) ||
        (paired &&
         !view_read(reader, &measurement->reference, rect, BUFFER_REFERENCE, &reference, error)))
        return false;
    pass_add_slab(reader_workspace(reader), &measurement->pass, &subject,
                  paired ? &reference : nullptr, output, tally);
    // A workspace's counts have 32 bits, which one very long row could fill.
    if (rect.cols < band->rect.cols)
        pass_end_band(reader_workspace(reader), tally);
    return true;
}

bool band_on_cpu(Reader *reader, const Band *band, const Output *output, Tally *tally,
                 Error *error) {
    const Rect whole = band->rect;
    const Pass *pass = &band->measurement->pass;
    const int64_t slab_cols = band->division.slab_cols;
    const bool narrow = min_i64(slab_cols, whole.cols) < pass->width;
    const int64_t slab_rows =
        !narrow ? band->division.slab_rows : min_i64(band->division.slab_rows, TALL_ROWS);
    bool sound = true;
    for (int64_t row = 0; sound && row < whole.rows && !is_cancelled(band); row += slab_rows) {
        Rect rect = {whole.row + row, whole.col, min_i64(slab_rows, whole.rows - row), 0};
        if (narrow && pass_needs_preview(pass))
            sound = preview_rows(reader, band, rect, error);
        for (; sound && rect.col < whole.col + whole.cols && !is_cancelled(band);
             rect.col += slab_cols) {
            rect.cols = min_i64(slab_cols, whole.col + whole.cols - rect.col);
            sound = add_slab(reader, band, rect, output, tally, error);
        }
    }
    pass_end_band(reader_workspace(reader), tally);
    return sound;
}
