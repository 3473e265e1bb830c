#include "gpu/plan.h"

#include "gpu/source.h"

constexpr int32_t BATCH_CELLS = 1 << 26; // so that kernels count in 32 bits
// Enough to repay clearing and flushing a block's histogram.
constexpr int32_t STATS_PART_CELLS = 4096;
constexpr int32_t STATS_PART_LIMIT = 2048;
constexpr int32_t RANGE_PART_CELLS = 1024;
constexpr int32_t CELLS_PER_MEMBER = 8; // enough to repay summing a row across its team

typedef struct {
    const Backend *backend;
    Stream *stream;
    Scratch *scratch;
    int64_t skipped, rows; // of the slab
    int64_t scratch_used;
    Measuring job;
} Batch;

static bool spans_rows(const Encoder *encoder) {
    return encoder->block_rows > 1;
}

static bool has_known_block(const Encoder *encoder) {
    const int64_t cols = encoder->block_cols;
    if (spans_rows(encoder))
        return encoder->block_rows == TILE && cols == TILE;
    return cols == WHOLE_AXIS || (cols >= CELL && TILE % cols == 0);
}

static bool rounds_codebook(const Encoder *encoder) {
    return encoder->rounds_codebook;
}

static bool takes_exact_route(const Encoder *encoder) {
    return encoder->rule == RULE_NV_FROM_MXFP4;
}

static int32_t count_encoders(const Pass *pass, bool (*matches)(const Encoder *)) {
    int32_t count = 0;
    for (int32_t i = 0; i < pass->encoder_count; i++)
        count += matches(&pass->encoders[i]);
    return count;
}

static bool counts_codes(const Pass *pass, const Scheme *subject) {
    return pass->kind == PASS_STATS && subject->facet == FACET_VALUES &&
           scheme_code_bits(subject) <= 8;
}

static bool finds_top_scale(const Pass *pass, const Scheme *subject) {
    return pass->kind == PASS_RANGE && scheme_is_mxfp4(subject);
}

// False if the pass needs no companion to the subject.
static bool companion_scheme(const Pass *pass, const Scheme *subject, Scheme *companion) {
    *companion = *subject;
    if (counts_codes(pass, subject))
        companion->facet = FACET_CODES;
    else if (finds_top_scale(pass, subject) || count_encoders(pass, takes_exact_route))
        companion->facet = FACET_SCALES;
    else if (count_encoders(pass, rounds_codebook))
        companion->codebook_in_e4m3 = true;
    else
        return false;
    return companion->codebook_in_e4m3 || !source_is_direct(subject, pass->width);
}

// The rows that decode only together.
static int64_t row_unit(const Scheme *scheme) {
    if (!scheme || (scheme->kind != SCHEME_TRELLIS && !scheme->transposed))
        return 1;
    return max_i64(TILE, scheme->rotation);
}

// 0 if not even the fewest rows fit.
static int64_t batch_rows(const Pass *pass, const Scheme *subject, const Scheme *reference) {
    Scheme companion;
    const int64_t expansions = !source_is_direct(subject, pass->width) +
                               (reference && !source_is_direct(reference, pass->width)) +
                               companion_scheme(pass, subject, &companion);
    const int64_t pitch = round_up(pass->width, CELL);
    int64_t rows = expansions ? SCRATCH_VALUES / expansions / pitch : BATCH_CELLS / (pitch / CELL);
    if (count_encoders(pass, spans_rows))
        rows = min_i64(rows / TILE, TILE_LIMIT / ceil_div(pass->width, TILE)) * TILE;
    return round_down(rows, max_i64(row_unit(subject), row_unit(reference)));
}

static bool is_decodable(const Slab *slab) {
    const Scheme *scheme = &slab->scheme;
    return !scheme_is_wide(scheme) && slab->rect.row % row_unit(scheme) == 0 &&
           (scheme->kind != SCHEME_TRELLIS || scheme->facet == FACET_VALUES);
}

bool plan_is_possible(const Pass *pass, const Slab *subject, const Slab *reference) {
    return is_decodable(subject) && (!reference || is_decodable(reference)) &&
           count_encoders(pass, has_known_block) == pass->encoder_count &&
           batch_rows(pass, &subject->scheme, reference ? &reference->scheme : nullptr) > 0;
}

static const float *expand(Batch *batch, CardSlab held, const Scheme *scheme) {
    Rect rect = held.slab->rect;
    rect.row += batch->skipped;
    rect.rows = batch->rows;
    Expanding job = {
        .slab = *held.slab,
        .stored = scheme->transposed ? rect_transposed(rect) : rect,
        .values = &batch->scratch->values[batch->scratch_used],
        .pitch = batch->job.cells * CELL,
    };
    job.slab.scheme = *scheme;
    job.slab.bytes = held.on_card;
    batch->scratch_used += batch->rows * job.pitch;
    const bool trellis = scheme->kind == SCHEME_TRELLIS;
    const int64_t blocks = ceil_div(job.stored.rows, trellis ? TILE : STRIP_ROWS) *
                           ceil_div(job.stored.cols, trellis ? TILE : STRIP_COLS);
    const Kernel kernel = trellis ? KERNEL_EXPAND_TRELLIS : KERNEL_EXPAND;
    batch->backend->launch(batch->stream, &(Launch){kernel, (int32_t)blocks, &job, nullptr});
    return job.values;
}

static Source source_of(Batch *batch, CardSlab held) {
    const Scheme *scheme = &held.slab->scheme;
    if (source_is_direct(scheme, batch->job.cols))
        return source_direct(held.slab, held.on_card, batch->skipped);
    return source_expanded(expand(batch, held, scheme), batch->job.cells * CELL);
}

static void launch(const Batch *batch, Kernel kernel, int64_t blocks) {
    batch->backend->launch(batch->stream, &(Launch){kernel, (int32_t)blocks, nullptr, &batch->job});
}

static void measure_cells(Batch *batch, Kernel kernel, int64_t part_cells, int64_t part_limit) {
    Measuring *job = &batch->job;
    job->parts = (int32_t)min_i64(ceil_div(batch->rows * job->cells, part_cells), part_limit);
    launch(batch, kernel, job->parts);
    launch(batch, KERNEL_FOLD, 1);
}

// Each part of the rows gets `copies` blocks.
static void divide_rows(Measuring *job, int32_t copies) {
    job->team = TEAM_LEAST;
    while (job->team < TEAM_MOST && job->team * CELLS_PER_MEMBER < job->cells)
        job->team *= 2;
    const int64_t teams = BLOCK_THREADS / job->team;
    job->team_rows = (int32_t)ceil_div(job->rows, teams * (BLOCK_LIMIT / copies));
    job->parts = (int32_t)ceil_div(job->rows, teams * job->team_rows);
}

static void measure_rows(Batch *batch, const Pass *pass) {
    Measuring *job = &batch->job;
    if (pass->has_reference) {
        divide_rows(job, 1);
        job->first_slot = SLOT_ERROR;
        launch(batch, KERNEL_COMPARE, job->parts);
        launch(batch, KERNEL_FOLD, 1);
    }
    if (pass->encoder_count == 0)
        return;
    if (count_encoders(pass, spans_rows))
        launch(batch, KERNEL_TILE_AMAX, ceil_div(job->rows, TILE) * ceil_div(job->cols, TILE));
    divide_rows(job, pass->encoder_count);
    job->first_slot = SLOT_TRIALS;
    launch(batch, KERNEL_TRIAL, job->parts * pass->encoder_count);
    launch(batch, KERNEL_FOLD, (pass->has_reference ? 2 : 1) * pass->encoder_count);
}

static void measure_batch(Batch *batch, const Pass *pass, CardSlab subject, CardSlab reference) {
    Measuring *job = &batch->job;
    job->first_row = subject.slab->origin.row + batch->skipped;
    job->rows = (int32_t)batch->rows;
    batch->scratch_used = 0;
    job->subject = source_of(batch, subject);
    if (reference.slab)
        job->reference = source_of(batch, reference);
    Scheme companion;
    if (companion_scheme(pass, &subject.slab->scheme, &companion))
        job->companion = expand(batch, subject, &companion);
    if (pass->kind == PASS_RANGE)
        measure_cells(batch, KERNEL_RANGE, RANGE_PART_CELLS, BLOCK_LIMIT);
    else if (pass->kind == PASS_STATS)
        measure_cells(batch, KERNEL_STATS, STATS_PART_CELLS, STATS_PART_LIMIT);
    else
        measure_rows(batch, pass);
}

void plan_launch(const Backend *backend, Stream *stream, Scratch *scratch, const Pass *pass,
                 CardSlab subject, CardSlab reference) {
    const Scheme *scheme = &subject.slab->scheme;
    Batch batch = {.backend = backend, .stream = stream, .scratch = scratch};
    batch.job = (Measuring){
        .tile_amax = scratch->tile_amax,
        .tallies = &scratch->tallies,
        .cols = (int32_t)pass->width,
        .cells = (int32_t)ceil_div(pass->width, CELL),
        .kind = pass->kind,
        .counts_codes = counts_codes(pass, scheme),
        .finds_top_scale = finds_top_scale(pass, scheme),
        .encoder_count = pass->encoder_count,
    };
    memcpy(batch.job.encoders, pass->encoders, sizeof pass->encoders);
    const int64_t step =
        batch_rows(pass, scheme, reference.slab ? &reference.slab->scheme : nullptr);
    for (; batch.skipped < subject.slab->rect.rows; batch.skipped += step) {
        batch.rows = min_i64(step, subject.slab->rect.rows - batch.skipped);
        measure_batch(&batch, pass, subject, reference);
    }
}
