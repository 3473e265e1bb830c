// Encodes a rectangle by running the trial's own pass over the blocks that cover it.
#include "model/analysis/band.h"
#include "model/analysis/transcode.h"

bool view_encode(Reader *reader, const View *view, const Encoder *encoder, Rect rect,
                 const Encoded *encoded, ErrorTally *tally, Error *error) {
    if (!view_readable(view, error))
        return false;
    if (rect.rows == 0 || rect.cols == 0)
        return true;
    const Measurement measurement = {
        .subject = *view,
        .pass = {.kind = PASS_TRIAL,
                 .width = view->cols,
                 .encoder_count = 1,
                 .encoders = {*encoder}},
    };
    Band band = {.measurement = &measurement, .division = band_division(&measurement)};
    const int64_t unit = band.division.tall ? TALL_ROWS : 1;
    band.rect.row = round_down(rect.row, unit);
    band.rect.col = round_down(rect.col, TALL_COLS);
    band.rect.rows = min_i64(round_up(rect.row + rect.rows, unit), view->rows) - band.rect.row;
    band.rect.cols = min_i64(round_up(rect.col + rect.cols, TALL_COLS), view->cols) - band.rect.col;
    Tally *own = reader_tally(reader);
    tally_clear(own, &measurement.pass);
    if (!band_on_cpu(reader, &band, &(Output){rect, *encoded}, own, error))
        return false;
    if (tally && rect.cols == view->cols)
        error_tally_merge(tally, &own->trials[0]);
    return true;
}

void compare_floats(Reader *reader, const float *values, const float *references, Rect rows,
                    ErrorTally *tally) {
    const Kernels *kernels = reader_workspace(reader)->kernels;
    for (int64_t row = 0; row < rows.rows; row++, values += rows.cols, references += rows.cols) {
        ErrorSums sums = {};
        for (int64_t col = 0; col < rows.cols; col += RUN_VALUES) {
            const ErrorSums run = kernels_compare(kernels, values + col, references + col,
                                                  min_i64(RUN_VALUES, rows.cols - col));
            error_sums_merge(&sums, &run, col);
        }
        error_tally_add_row(tally, &sums, rows.row + row, rows.cols);
    }
}
