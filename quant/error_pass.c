// The comparison and the trial: a tile is decoded once, and every encoder and figure uses it.
#include "quant/workspace.h"

typedef struct {
    Workspace *workspace;
    const Pass *pass;
    const Output *output;
    Decoder subject, reference;
    Slab facet; // of the subject: its scales, or a trellis with a rounded codebook
    TileShape shape;
    Position offset; // of the current tile, in the slab
} ErrorWork;

// Rows of floats in a tile, and the slab behind them if float32 cannot hold its values.
typedef struct {
    const float *values;
    const Slab *wide;
} Side;

static Side side_of(const Tile *tile, const Decoder *decoder, bool is_wide) {
    return (Side){tile->values, is_wide ? decoder->slab : nullptr};
}

static Position wide_position(const Slab *slab, Position offset) {
    const Position at = {slab->rect.row + offset.row, slab->rect.col + offset.col};
    return slab->scheme.transposed ? (Position){at.col, at.row} : at;
}

// Integers beyond 2^53 can differ although their doubles do not.
static bool differ_beyond_double(Side a, Side r, Position offset, double value) {
    return a.wide && r.wide && fabs(value) >= 0x1p53 &&
           a.wide->scheme.planes[PLANE_CODES].element != ELEMENT_F64 &&
           r.wide->scheme.planes[PLANE_CODES].element != ELEMENT_F64 &&
           slab_field(a.wide, PLANE_CODES, wide_position(a.wide, offset)) !=
               slab_field(r.wide, PLANE_CODES, wide_position(r.wide, offset));
}

static ErrorSums compare_wide(Side a, Side r, Position offset, int64_t count) {
    ErrorSums sums = {};
    for (int64_t i = 0; i < count; i++, offset.col++) {
        const double value =
            a.wide ? slab_wide_value(a.wide, wide_position(a.wide, offset)) : a.values[i];
        const double reference =
            r.wide ? slab_wide_value(r.wide, wide_position(r.wide, offset)) : r.values[i];
        error_sums_add_pair(&sums, value, reference, i);
        if (value == reference && differ_beyond_double(a, r, offset, value) && !sums.mismatches++)
            sums.first_mismatch = i;
    }
    return sums;
}

// Both sides point at the start of the row.
static void compare_row(const ErrorWork *work, Side a, Side r, int64_t row, ErrorSums *sums) {
    const int64_t cols = work->workspace->subject.rect.cols;
    const Position offset = {work->offset.row + row, work->offset.col};
    const ErrorSums run = a.wide || r.wide ? compare_wide(a, r, offset, cols)
                                           : kernels_compare(work->workspace->kernels, a.values,
                                                             r.values, round_up(cols, RUN_UNIT));
    error_sums_merge(sums, &run, work->subject.slab->origin.col + work->offset.col);
}

static Side row_of(Side side, int64_t row, int64_t stride) {
    return (Side){side.values ? side.values + row * stride : nullptr, side.wide};
}

static float largest_of(const float *values, int64_t rows, int64_t cols, int64_t stride) {
    float largest = 0;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            largest = values[row * stride + col] > largest ? values[row * stride + col] : largest;
    return largest;
}

static void fill(float *values, int64_t rows, int64_t cols, int64_t stride, float value) {
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            values[row * stride + col] = value;
}

static void decode_facet(ErrorWork *work, Facet facet, bool codebook_in_e4m3) {
    Workspace *workspace = work->workspace;
    work->facet = slab_facet(work->subject.slab, facet);
    work->facet.scheme.codebook_in_e4m3 = codebook_in_e4m3;
    const Decoder decoder = decoder_for(&work->facet);
    tile_decode(&workspace->result, workspace->kernels, &decoder, workspace->subject.rect,
                work->shape.stride, &workspace->scratch);
}

// What each cell's scale is chosen from.
static const float *cell_basis(ErrorWork *work, const Encoder *encoder) {
    Workspace *workspace = work->workspace;
    const int64_t rows = workspace->subject.rect.rows;
    const int64_t cells = work->shape.stride / CELL;
    float *basis = workspace->cell_basis;
    if (encoder->rule == RULE_NV_FROM_MXFP4) {
        decode_facet(work, FACET_SCALES, false);
        for (int64_t cell = 0; cell < rows * cells; cell++)
            basis[cell] = reals_finite_abs(workspace->result.values[cell * CELL]);
    } else if (encoder->block_cols == WHOLE_AXIS) {
        for (int64_t row = 0; row < rows; row++)
            fill(basis + row * cells, 1, cells, 0, workspace->row_amax[row]);
    } else if (encoder->block_rows > 1) {
        const int64_t block = encoder->block_cols / CELL;
        for (int64_t cell = 0; cell < cells; cell += block)
            fill(basis + cell, rows, block, cells,
                 largest_of(workspace->cell_amax + cell, rows, block, cells));
    } else {
        return workspace->cell_amax;
    }
    return basis;
}

// Copies what the output wants of one row.
static void copy_out(const ErrorWork *work, const Encoder *encoder, int64_t row,
                     const float *results, int64_t index) {
    const Rect wanted = work->output->rect;
    const Encoded *to = &work->output->to;
    const Position origin = work->subject.slab->origin;
    const int64_t out_row = origin.row + work->offset.row + row - wanted.row;
    const int64_t shift = origin.col + work->offset.col - wanted.col; // from the tile's column
    const int64_t first = max_i64(0, -shift);
    const int64_t end = min_i64(work->workspace->subject.rect.cols, wanted.cols - shift);
    if (out_row < 0 || out_row >= wanted.rows || first >= end)
        return;
    const int64_t out = out_row * wanted.cols + shift + first;
    if (to->values)
        memcpy(to->values + out, results + first, (size_t)(end - first) * sizeof *results);
    if (to->codes)
        memcpy(to->codes + out, work->workspace->codes + first, (size_t)(end - first));
    const int32_t run_shift = __builtin_ctzll((uint64_t)encoder_run(encoder));
    for (int64_t col = first; to->scales && col < end; col += CELL)
        to->scales[out_row * ceil_div(wanted.cols, CELL) + (shift + col) / CELL] =
            work->workspace->scales[(index + col) >> run_shift];
}

// `index` is where the row starts among the rows that share the workspace's scales.
static void try_row(const ErrorWork *work, int32_t number, Side subject, Side reference,
                    int64_t row, int64_t index) {
    Workspace *workspace = work->workspace;
    const Encoder *encoder = &work->pass->encoders[number];
    RowSums *sums = &workspace->rows[row];
    const int64_t stride = work->shape.stride;
    const bool has_output = work->output && number == 0;
    Side result = {workspace->scratch.values, nullptr};
    ErrorSums run = {};
    if (!encoder->rounds_codebook || has_output)
        run = workspace->kernels->quantise(
            encoder, subject.values, stride,
            workspace->scales + quotient(index, encoder_run(encoder)), workspace->scratch.values,
            has_output && work->output->to.codes && encoder->bits <= 8 ? workspace->codes
                                                                       : nullptr);
    if (encoder->rounds_codebook)
        result.values = workspace->result.values + row * stride;
    if (encoder->rounds_codebook || subject.wide) {
        compare_row(work, result, subject, row, &sums->trials[number]);
    } else {
        run.first_mismatch = first_mismatch(&run, result.values, subject.values);
        error_sums_merge(&sums->trials[number], &run,
                         work->subject.slab->origin.col + work->offset.col);
    }
    if (reference.values)
        compare_row(work, result, reference, row, &sums->after[number]);
    if (has_output)
        copy_out(work, encoder, row, result.values, index);
}

static void try_encoder(ErrorWork *work, int32_t number, Side subject, Side reference) {
    Workspace *workspace = work->workspace;
    const Encoder *encoder = &work->pass->encoders[number];
    const int64_t stride = work->shape.stride;
    const int64_t rows = workspace->subject.rect.rows;
    const int64_t run_rows = quotient(RUN_VALUES, stride);
    const float *basis = cell_basis(work, encoder);
    if (encoder->rounds_codebook)
        decode_facet(work, FACET_VALUES, true);
    for (int64_t first = 0; first < rows; first += run_rows) {
        const int64_t end = min_i64(rows, first + run_rows);
        workspace->kernels->choose_scales(encoder, subject.values + first * stride,
                                          (end - first) * stride, basis + first * stride / CELL,
                                          workspace->scales);
        for (int64_t row = first; row < end; row++)
            try_row(work, number, row_of(subject, row, stride), row_of(reference, row, stride), row,
                    (row - first) * stride);
    }
}

static void decode_side(const ErrorWork *work, const Decoder *decoder, Tile *tile) {
    tile_decode(tile, work->workspace->kernels, decoder,
                tile_rect(decoder->slab->rect, work->shape, work->offset), work->shape.stride,
                &work->workspace->scratch);
}

static bool needs_cell_amax(const Pass *pass) {
    for (int32_t i = 0; i < pass->encoder_count; i++)
        if (pass->encoders[i].rule != RULE_NONE && pass->encoders[i].block_cols != WHOLE_AXIS &&
            pass->encoders[i].rule != RULE_NV_FROM_MXFP4)
            return true;
    return false;
}

static void add_tile(ErrorWork *work, Side subject, Side reference) {
    Workspace *workspace = work->workspace;
    const int64_t stride = work->shape.stride;
    decode_side(work, &work->subject, &workspace->subject);
    const int64_t rows = workspace->subject.rect.rows;
    if (reference.values) {
        decode_side(work, &work->reference, &workspace->reference);
        for (int64_t row = 0; row < rows; row++)
            compare_row(work, row_of(subject, row, stride), row_of(reference, row, stride), row,
                        &workspace->rows[row].error);
    }
    if (needs_cell_amax(work->pass))
        workspace->kernels->cell_amax(subject.values, rows * stride, workspace->cell_amax);
    for (int32_t index = 0; index < work->pass->encoder_count; index++)
        try_encoder(work, index, subject, reference);
}

static void open_rows(const ErrorWork *work, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        RowSums *sums = &work->workspace->rows[row];
        sums->error = (ErrorSums){};
        for (int32_t i = 0; i < work->pass->encoder_count; i++)
            sums->trials[i] = sums->after[i] = (ErrorSums){};
    }
}

static void close_rows(const ErrorWork *work, int64_t rows, Tally *tally) {
    const Pass *pass = work->pass;
    const Rect *wanted = work->output ? &work->output->rect : nullptr;
    for (int64_t row = 0; row < rows; row++) {
        const RowSums *sums = &work->workspace->rows[row];
        const int64_t number = work->subject.slab->origin.row + work->offset.row + row;
        if (wanted && (number < wanted->row || number >= wanted->row + wanted->rows))
            continue;
        if (pass->has_reference)
            error_tally_add_row(&tally->error, &sums->error, number, pass->width);
        for (int32_t i = 0; i < pass->encoder_count; i++) {
            error_tally_add_row(&tally->trials[i], &sums->trials[i], number, pass->width);
            if (pass->has_reference)
                error_tally_add_row(&tally->after[i], &sums->after[i], number, pass->width);
        }
    }
}

// Raises row_amax over the current strip of tiles.
static void preview_strip(ErrorWork *work) {
    Workspace *workspace = work->workspace;
    const Tile *tile = &workspace->subject;
    const Slab *slab = work->subject.slab;
    if (slab->origin.col == 0)
        memset(workspace->row_amax, 0, sizeof workspace->row_amax);
    for (work->offset.col = 0; work->offset.col < slab->rect.cols;
         work->offset.col += work->shape.cols) {
        decode_side(work, &work->subject, &workspace->subject);
        for (int64_t row = 0; row < tile->rect.rows; row++) {
            RangeTally range = {.amax = workspace->row_amax[row]};
            workspace->kernels->range(tile->values + row * tile->stride, tile->stride, &range);
            workspace->row_amax[row] = range.amax;
        }
    }
}

// Adds the strip without decoding it, if every row equals its reference in codes and scales.
static bool add_equal_strip(const ErrorWork *work, int64_t rows) {
    Workspace *workspace = work->workspace;
    const Rect a = work->subject.slab->rect;
    const Rect r = work->reference.slab->rect;
    double squares[TALL_ROWS];
    for (int64_t i = 0; i < rows; i++) {
        const int64_t row = work->offset.row + i;
        squares[i] = 0;
        for (int64_t col = 0; col < a.cols; col += CELL_RUN_VALUES) {
            const double run = workspace->kernels->equal_cells(
                &work->subject, (Position){a.row + row, a.col + col}, &work->reference,
                (Position){r.row + row, r.col + col}, min_i64(CELL_RUN_VALUES, a.cols - col));
            if (run < 0)
                return false;
            squares[i] += run;
        }
    }
    for (int64_t i = 0; i < rows; i++)
        error_sums_merge(&workspace->rows[i].error,
                         &(ErrorSums){.aa = squares[i], .rr = squares[i], .ar = squares[i]}, 0);
    return true;
}

static TileShape shape_for(const Pass *pass, const Slab *subject, const Slab *reference) {
    int64_t unit = scheme_tile_unit(&subject->scheme);
    if (reference)
        unit = max_i64(unit, scheme_tile_unit(&reference->scheme));
    for (int32_t i = 0; i < pass->encoder_count; i++)
        unit = max_i64(unit, encoder_run(&pass->encoders[i]));
    // The rows of a narrow slab stay open until the last, so they must all be in one strip.
    const bool tall =
        (subject->rect.cols < pass->width && subject->rect.rows > 1) ||
        pass_is_tall(pass, &subject->scheme, reference ? &reference->scheme : nullptr);
    return tile_shape(subject->rect.cols, tall, unit);
}

void pass_preview_slab(Workspace *workspace, const Pass *pass, const Slab *subject) {
    ErrorWork work = {.workspace = workspace, .pass = pass, .subject = decoder_for(subject)};
    work.shape =
        tile_shape(subject->rect.cols, subject->rect.rows > 1 || scheme_is_tall(&subject->scheme),
                   scheme_tile_unit(&subject->scheme));
    preview_strip(&work);
}

void error_slab(Workspace *workspace, const Pass *pass, const Slab *subject, const Slab *reference,
                const Output *output, Tally *tally) {
    ErrorWork work = {.workspace = workspace,
                      .pass = pass,
                      .output = output,
                      .subject = decoder_for(subject),
                      .shape = shape_for(pass, subject, reference)};
    const Side a = side_of(&workspace->subject, &work.subject, scheme_is_wide(&subject->scheme));
    Side r = {};
    if (reference) {
        work.reference = decoder_for(reference);
        r = side_of(&workspace->reference, &work.reference, scheme_is_wide(&reference->scheme));
    }
    const bool may_be_equal = pass->kind == PASS_COMPARE && reference &&
                              slab_has_e2m1_cells(subject) && slab_has_e2m1_cells(reference);
    const Rect rect = subject->rect;
    for (; work.offset.row < rect.rows; work.offset.row += work.shape.rows) {
        const int64_t rows = min_i64(work.shape.rows, rect.rows - work.offset.row);
        if (rect.cols == pass->width && pass_needs_preview(pass))
            preview_strip(&work);
        if (subject->origin.col == 0)
            open_rows(&work, rows);
        work.offset.col = may_be_equal && add_equal_strip(&work, rows) ? rect.cols : 0;
        for (; work.offset.col < rect.cols; work.offset.col += work.shape.cols)
            add_tile(&work, a, r);
        if (subject->origin.col + rect.cols == pass->width)
            close_rows(&work, rows, tally);
    }
}
