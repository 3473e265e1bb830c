// The output is cut into patches. Each is summed over the whole depth by one thread, and their
// errors are merged in order, so nothing depends on the number of threads.
#include "model/analysis/matmul.h"

#include "model/analysis/matmul/activations.h"
#include "model/analysis/matmul/weights.h"
#include "model/analysis/parallel.h"
#include "model/reader.h"

constexpr int32_t PATCH_ROWS = 512;
constexpr int32_t PATCH_PANELS = CHUNK_ROWS / PANEL_OUTPUTS;

typedef enum { FORM_UNQUANTISED, FORM_DEQUANTISED, FORM_PACKED, FORM_COUNT } Form;

typedef struct {
    ErrorSums vs_dequantised, vs_unquantised, against;
} RowErrors;

typedef struct {
    Rect rect; // of the output
    RowErrors rows[PATCH_ROWS];
    bool failed;
    Error error;
} Patch;

typedef struct {
    Reader *reader;
    WeightChunk chunk;
    Panel panel;
    double sums[FORM_COUNT][PATCH_PANELS][PATCH_ROWS * PANEL_OUTPUTS];
} Worker;

typedef struct {
    const Runner *runner;
    const MatmulRequest *request;
    MatmulResult *result;
    Activations x;
    WeightSource w;
    Form dequantised, product; // each is the form before it, where that is the same thing
    Position next;
    Patch *patches;
    Worker **workers;
    RowErrors rows[PATCH_ROWS]; // of the patches so far in this row of them
    atomic_bool failed;
    Error *error;
} Matmul;

// Transposes a part of a row-major matrix, and pads it with zeros to `depth` lines.
static void fill_lines(const float *from, int64_t stride, Rect part, int64_t depth,
                       float (*lines)[PANEL_OUTPUTS]) {
    const bool whole = part.rows == PANEL_OUTPUTS && part.cols % CELL == 0;
    if (!whole)
        memset(lines, 0, (size_t)depth * sizeof *lines);
    (whole ? kernels_best() : &reference_kernels)
        ->transpose(from + part.row * stride + part.col, stride, part.rows, part.cols, lines[0],
                    PANEL_OUTPUTS);
}

// `x` starts at the chunk's first column.
static void multiply_chunk(Worker *worker, Form form, const float *elements, Rect chunk,
                           Operand x) {
    Panel *panel = &worker->panel;
    for (int64_t row = 0; row < chunk.rows; row += PANEL_OUTPUTS) {
        for (int64_t col = 0; col < chunk.cols; col += PANEL_DEPTH) {
            const Rect part = {row, col, min_i64(PANEL_OUTPUTS, chunk.rows - row),
                               min_i64(PANEL_DEPTH, chunk.cols - col)};
            const int64_t cells = ceil_div(part.cols, CELL);
            panel->depth = cells * CELL;
            fill_lines(elements, chunk.cols, part, panel->depth, panel->elements);
            if (x.scales)
                fill_lines(worker->chunk.scales, ceil_div(chunk.cols, CELL),
                           (Rect){row, col / CELL, part.rows, cells}, cells, panel->scales);
            kernels_best()->panel_product(panel, operand_from(x, (Position){0, col}),
                                          worker->sums[form][row / PANEL_OUTPUTS]);
        }
    }
}

static bool sum_patch(const Matmul *matmul, Worker *worker, Patch *patch) {
    const WeightChunk *held = &worker->chunk;
    const Operand inputs[] = {matmul->x.given, matmul->x.decoded, matmul->x.packed};
    const float *const weights[] = {held->stored, matmul->w.encodes ? held->decoded : held->stored,
                                    held->elements};
    for (Form form = 0; form <= matmul->product; form++)
        for (int32_t panel = 0; panel < PATCH_PANELS; panel++)
            memset(worker->sums[form][panel], 0,
                   (size_t)patch->rect.rows * PANEL_OUTPUTS * sizeof(double));
    Progress *progress = matmul->runner->progress;
    const int64_t depth = matmul->w.view.cols;
    for (int64_t col = 0; col < depth && !progress->cancelled; col += CHUNK_COLS) {
        const Rect chunk = {patch->rect.col, col, patch->rect.cols,
                            min_i64(CHUNK_COLS, depth - col)};
        if (!weight_source_read(&matmul->w, worker->reader, chunk, matmul->result->packed,
                                &worker->chunk, &patch->error))
            return false;
        for (Form form = 0; form <= matmul->product; form++) {
            Operand x = operand_from(inputs[form], (Position){patch->rect.row, col});
            x.rows = patch->rect.rows;
            multiply_chunk(worker, form, weights[form], chunk, x);
        }
        progress->done += chunk.rows * chunk.cols;
        progress->bytes += reader_take_bytes(worker->reader);
    }
    return true;
}

static float output_of(const Matmul *matmul, const Worker *worker, Form form, Position at) {
    const double sum =
        worker->sums[form][at.col / PANEL_OUTPUTS][at.row * PANEL_OUTPUTS + at.col % PANEL_OUTPUTS];
    return (float)(form == FORM_PACKED ? sum * matmul->x.global * matmul->w.global : sum);
}

static void judge_row(const Matmul *matmul, const Worker *worker, Patch *patch, int64_t row) {
    MatmulResult *result = matmul->result;
    const Array *against = matmul->request->against;
    RowErrors *errors = &patch->rows[row];
    *errors = (RowErrors){};
    for (Position at = {row, 0}; at.col < patch->rect.cols; at.col++) {
        const int64_t col = patch->rect.col + at.col;
        const int64_t flat = (patch->rect.row + row) * matmul->w.view.rows + col;
        const float product = output_of(matmul, worker, matmul->product, at);
        const float unquantised = output_of(matmul, worker, FORM_UNQUANTISED, at);
        error_sums_add_pair(&errors->vs_dequantised, product,
                            output_of(matmul, worker, matmul->dequantised, at), col);
        error_sums_add_pair(&errors->vs_unquantised, product, unquantised, col);
        if (against)
            error_sums_add_pair(&errors->against, against->values[flat], product, col);
        if (result->output.values)
            result->output.values[flat] = product;
        if (flat < MATMUL_HEAD) {
            result->head[flat] = product;
            result->unquantised_head[flat] = unquantised;
        }
    }
}

static bool next_patch(void *context, int32_t slot) {
    Matmul *matmul = context;
    const Position at = matmul->next;
    const int64_t width = matmul->w.view.rows;
    if (at.row >= matmul->x.given.rows || matmul->failed)
        return false;
    matmul->patches[slot].rect =
        (Rect){at.row, at.col, min_i64(PATCH_ROWS, matmul->x.given.rows - at.row),
               min_i64(CHUNK_ROWS, width - at.col)};
    matmul->next = at.col + CHUNK_ROWS < width ? (Position){at.row, at.col + CHUNK_ROWS}
                                               : (Position){at.row + PATCH_ROWS, 0};
    return true;
}

static void work_patch(void *context, int32_t slot, int32_t thread) {
    Matmul *matmul = context;
    if (!matmul->workers[thread]) {
        matmul->workers[thread] = NEW(Worker, 1);
        matmul->workers[thread]->reader = reader_create();
    }
    Patch *patch = &matmul->patches[slot];
    patch->failed = !sum_patch(matmul, matmul->workers[thread], patch);
    for (int64_t row = 0; !patch->failed && row < patch->rect.rows; row++)
        judge_row(matmul, matmul->workers[thread], patch, row);
}

static void commit_patch(void *context, int32_t slot) {
    Matmul *matmul = context;
    const Patch *patch = &matmul->patches[slot];
    if (patch->failed && !atomic_exchange(&matmul->failed, true))
        *matmul->error = patch->error;
    const int64_t width = matmul->w.view.rows;
    MatmulResult *result = matmul->result;
    for (int64_t i = 0; !matmul->failed && i < patch->rect.rows; i++) {
        RowErrors *sums = &matmul->rows[i];
        error_sums_merge(&sums->vs_dequantised, &patch->rows[i].vs_dequantised, 0);
        error_sums_merge(&sums->vs_unquantised, &patch->rows[i].vs_unquantised, 0);
        error_sums_merge(&sums->against, &patch->rows[i].against, 0);
        if (patch->rect.col + patch->rect.cols < width)
            continue;
        const int64_t row = patch->rect.row + i;
        error_tally_add_row(&result->vs_dequantised, &sums->vs_dequantised, row, width);
        error_tally_add_row(&result->vs_unquantised, &sums->vs_unquantised, row, width);
        if (matmul->request->against)
            error_tally_add_row(&result->against, &sums->against, row, width);
        *sums = (RowErrors){};
    }
}

static MatmulOutcome multiply(Matmul *matmul) {
    const MatmulRequest *request = matmul->request;
    const Runner *runner = matmul->runner;
    MatmulResult *result = matmul->result;
    const int64_t count = shape_count(&result->output.shape);
    result->head_count = (int32_t)min_i64(count, MATMUL_HEAD);
    result->output.values = request->keep_output ? NEW(float, count) : nullptr;
    result->packed = matmul->w.is_fp4 && matmul->x.packed.elements;
    matmul->dequantised =
        request->weights || request->activations ? FORM_DEQUANTISED : FORM_UNQUANTISED;
    matmul->product = result->packed ? FORM_PACKED : matmul->dequantised;
    matmul->patches = NEW(Patch, runner->threads * SLOTS_PER_THREAD);
    matmul->workers = NEW(Worker *, runner->threads);
    runner->progress->total +=
        ceil_div(matmul->x.given.rows, PATCH_ROWS) * matmul->w.view.rows * matmul->w.view.cols;
    const bool finished =
        parallel_run(runner, &(Tasks){next_patch, work_patch, commit_patch, matmul});
    for (int32_t i = 0; i < runner->threads; i++) {
        reader_destroy(matmul->workers[i] ? matmul->workers[i]->reader : nullptr);
        free(matmul->workers[i]);
    }
    free(matmul->workers);
    free(matmul->patches);
    return !finished ? MATMUL_CANCELLED : matmul->failed ? MATMUL_UNREADABLE : MATMUL_DONE;
}

MatmulOutcome matmul_run(const Runner *runner, const MatmulRequest *request, MatmulResult *result,
                         Error *error) {
    *result = (MatmulResult){};
    if (!matmul_shape(request, &result->output.shape, error))
        return MATMUL_REFUSED;
    Matmul *matmul = NEW(Matmul, 1);
    *matmul = (Matmul){.runner = runner, .request = request, .result = result, .error = error};
    MatmulOutcome outcome = activations_prepare(request, &matmul->x, result, error);
    if (outcome == MATMUL_DONE)
        outcome = weight_source_open(runner, request, &matmul->w, error);
    if (outcome == MATMUL_DONE)
        outcome = multiply(matmul);
    if (outcome == MATMUL_CANCELLED)
        error_set(error, "cancelled");
    if (outcome != MATMUL_DONE) {
        free(result->output.values);
        result->output.values = nullptr;
    }
    free(matmul->x.memory);
    free(matmul);
    return outcome;
}
