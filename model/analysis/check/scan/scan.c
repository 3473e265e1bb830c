#include "model/analysis/check/scan/scan.h"

#include "model/analysis/check/report.h"
#include "model/analysis/check/scan/chunk.h"
#include "model/analysis/parallel.h"

// A task is a batch, so that a huge tensor and many tiny ones keep the threads equally busy.
constexpr int32_t BATCH_CHUNKS = 128;
constexpr int32_t BATCH_BYTES = 1 << 20;

typedef struct {
    Chunk chunks[BATCH_CHUNKS];
    Sighting sightings[BATCH_CHUNKS];
    char *problems[BATCH_CHUNKS]; // why a chunk could not be read, or nullptr
    int32_t count;
} Batch;

// Where the next chunk starts. `at` and `end` count from the start of the tensor.
typedef struct {
    Record *record;
    int32_t next_tensor;
    ScanSource source;
    int64_t at, end;
} Cursor;

// What the chunks of a tensor have shown so far.
typedef struct {
    Spot invalid, zero_runs;
    int64_t open_zeros;    // at the end of the last chunk
    Magnitudes magnitudes; // of the current matrix
    double spread, level;  // of the worst
} Tallied;

typedef struct {
    Checker *checker;
    ScanPart part;
    Cursor cursor;
    Tallied tallied;
    Batch *batches;
    uint8_t **buffers; // by thread
} Scan;

// The bytes of a tensor that this part of the scan reads; none if they belong to the other.
static void aim(const Checker *checker, ScanPart part, const Tensor *tensor, Cursor *cursor) {
    const ScanSource source = source_of(checker, cursor->record, tensor);
    const MatrixRange matrices = checker_matrices(checker, cursor->record);
    const bool codes = source.role == PLANE_CODES && source.holds != HOLDS_WHOLE_SCALES;
    const int64_t end = source.matrix_bytes ? matrices.end * source.matrix_bytes : INT64_MAX;
    cursor->source = source;
    cursor->at = matrices.first * source.matrix_bytes;
    cursor->end = round_down(min_i64(end, tensor->bytes), source.width);
    if (codes != (part == SCAN_CODES) || tensor->lost)
        cursor->end = cursor->at;
}

// Moves on to the next tensor that has bytes to read. False at the end.
static bool advance(const Checker *checker, ScanPart part, Cursor *cursor) {
    while (cursor->record && cursor->at >= cursor->end) {
        Record *record = cursor->record;
        const Weight *weight = record->weight;
        const int32_t count = part == SCAN_CODES ? 1 : weight->tensor_count;
        if (cursor->next_tensor == count || range_is_empty(checker_matrices(checker, record))) {
            *cursor = (Cursor){.record = checker_next(checker, record)};
            continue;
        }
        aim(checker, part, weight->tensors[cursor->next_tensor++], cursor);
    }
    return cursor->record != nullptr;
}

static Chunk take_chunk(const Checker *checker, Cursor *cursor) {
    const ScanSource *source = &cursor->source;
    const int64_t each = source->matrix_bytes;
    const int64_t matrix = each ? cursor->at / each : 0;
    const int64_t matrix_end = each ? min_i64((matrix + 1) * each, cursor->end) : cursor->end;
    const int64_t start = cursor->at;
    cursor->at = min_i64(start + round_down(CHUNK_BYTES, source->width), matrix_end);
    return (Chunk){
        .source = *source,
        .matrices =
            each ? (MatrixRange){matrix, matrix + 1}
                 : weight_matrices(source->record->weight, checker->request->selection->expert),
        .offset = source->tensor->offset + start,
        .size = cursor->at - start,
        .starts_matrix = start == matrix * each,
        .ends_matrix = cursor->at == matrix_end,
        .ends_tensor = cursor->at == cursor->end,
    };
}

static bool next_batch(void *context, int32_t slot) {
    Scan *scan = context;
    Batch *batch = &scan->batches[slot];
    int64_t bytes = 0;
    batch->count = 0;
    while (batch->count < BATCH_CHUNKS && bytes < BATCH_BYTES &&
           advance(scan->checker, scan->part, &scan->cursor)) {
        batch->chunks[batch->count] = take_chunk(scan->checker, &scan->cursor);
        bytes += batch->chunks[batch->count++].size;
    }
    return batch->count > 0;
}

static void inspect_batch(void *context, int32_t slot, int32_t thread) {
    Scan *scan = context;
    Batch *batch = &scan->batches[slot];
    if (!scan->buffers[thread])
        scan->buffers[thread] = memory_aligned(2 * (size_t)CHUNK_BYTES);
    uint8_t *bytes = scan->buffers[thread];
    Scratch *scratch = checker_scratch(scan->checker, thread);
    Error error;
    for (int32_t i = 0; i < batch->count; i++) {
        const Chunk *chunk = &batch->chunks[i];
        batch->sightings[i] = (Sighting){};
        if (!shard_read(chunk->source.tensor->shard, chunk->offset, chunk->size, bytes, &error) ||
            !chunk_inspect(chunk, bytes, scratch, &batch->sightings[i], &error))
            batch->problems[i] = memory_printf("%s", error.message);
    }
}

static void add_zero_runs(Tallied *tallied, const ScanSource *source, Spot runs, int64_t length) {
    if (runs.count == 0)
        return;
    const int64_t each = source->matrix_bytes ? source->matrix_bytes : source->tensor->bytes;
    const int64_t start = runs.offset - source->tensor->offset;
    record_mark(source->record, (MatrixRange){start / each, ceil_div(start + length, each)},
                MATRIX_FLAWED);
    spot_merge(&tallied->zero_runs, &runs);
}

// Ends the run of zeros that is open, which may have crossed chunks and matrices.
static void close_zero_run(Tallied *tallied, const ScanSource *source, int64_t end) {
    const Spot run = judge_zero_run(source, end - tallied->open_zeros, tallied->open_zeros);
    add_zero_runs(tallied, source, run, run.count - ZERO_RUN_SLACK);
}

static void join_zero_runs(Tallied *tallied, const Chunk *chunk, const Sighting *sighting) {
    tallied->open_zeros += sighting->leading_zeros;
    if (sighting->leading_zeros < chunk->size) {
        close_zero_run(tallied, &chunk->source, chunk->offset + sighting->leading_zeros);
        add_zero_runs(tallied, &chunk->source, sighting->zero_runs, 1);
        tallied->open_zeros = sighting->trailing_zeros;
    }
    if (chunk->ends_tensor)
        close_zero_run(tallied, &chunk->source, chunk->offset + chunk->size);
}

static void finish_matrix(Tallied *tallied, const ScanSource *source) {
    const double largest = tallied->magnitudes.largest;
    const double typical = magnitudes_typical(&tallied->magnitudes);
    tallied->spread = fmax(tallied->spread, largest == 0 ? 1 : largest / typical);
    tallied->level = fmax(tallied->level, typical > 0 ? typical : largest);
    source->record->may_be_empty |= largest == 0 && source->role == PLANE_CODES;
    tallied->magnitudes = (Magnitudes){};
}

static void finish_tensor(Checker *checker, const ScanSource *source, const Tallied *tallied) {
    Record *record = source->record;
    if (source->multiplies) {
        record->spread *= fmax(tallied->spread, 1);
        record->level *= source->role == PLANE_ZEROS ? 1 : tallied->level;
    }
    if (tallied->invalid.count)
        report_invalid_fields(checker, source, &tallied->invalid);
    if (tallied->zero_runs.count && !(source->role == PLANE_SCALES && record->zero_scales.count))
        report_zero_runs(checker, record, &tallied->zero_runs);
}

// Codes count as their values, and all else as its bytes.
static int64_t progress_at(const ScanSource *source, int64_t byte) {
    if (source->role != PLANE_CODES)
        return byte;
    return (int64_t)((double)byte / (double)source->tensor->bytes *
                     (double)weight_values(source->record->weight));
}

static void commit_chunk(Scan *scan, const Chunk *chunk, const Sighting *sighting) {
    const ScanSource *source = &chunk->source;
    Tallied *tallied = &scan->tallied;
    if (sighting->invalid.count && source->role != PLANE_COUNT)
        record_mark(source->record, chunk->matrices, MATRIX_BROKEN);
    if (sighting->zero_scales.count)
        record_mark(source->record, chunk->matrices, MATRIX_FLAWED);
    spot_merge(&tallied->invalid, &sighting->invalid);
    spot_merge(&source->record->wrapped_zeros, &sighting->wrapped_zeros);
    spot_merge(&source->record->zero_scales, &sighting->zero_scales);
    source->record->may_be_empty |= sighting->monotonous;
    magnitudes_merge(&tallied->magnitudes, &sighting->magnitudes);
    if (source->seeks_zero_runs)
        join_zero_runs(tallied, chunk, sighting);
    if (chunk->ends_matrix && source->multiplies)
        finish_matrix(tallied, source);
    if (chunk->ends_tensor) {
        finish_tensor(scan->checker, source, tallied);
        *tallied = (Tallied){};
    }
}

static void commit_batch(void *context, int32_t slot) {
    Scan *scan = context;
    Batch *batch = &scan->batches[slot];
    int64_t bytes = 0;
    int64_t done = 0;
    for (int32_t i = 0; i < batch->count; i++) {
        const Chunk *chunk = &batch->chunks[i];
        const ScanSource *source = &chunk->source;
        const int64_t start = chunk->offset - source->tensor->offset;
        if (batch->problems[i])
            report_unreadable(scan->checker, source->record, source->tensor->shard,
                              batch->problems[i]);
        bytes += batch->problems[i] ? 0 : chunk->size;
        done += progress_at(source, start + chunk->size) - progress_at(source, start);
        free(batch->problems[i]);
        batch->problems[i] = nullptr;
        commit_chunk(scan, chunk, &batch->sightings[i]);
    }
    scan->checker->summary->bytes_scanned += bytes;
    scan->checker->runner->progress->bytes += bytes;
    scan->checker->runner->progress->done += done;
}

int64_t scan_size(const Checker *checker, ScanPart part) {
    int64_t size = 0;
    for (Cursor cursor = {.record = checker_next(checker, nullptr)};
         advance(checker, part, &cursor); cursor.at = cursor.end)
        size += progress_at(&cursor.source, cursor.end) - progress_at(&cursor.source, cursor.at);
    return size;
}

void scan(Checker *checker, ScanPart part) {
    const int32_t threads = checker->runner->threads;
    Scan scan = {checker,
                 part,
                 {.record = checker_next(checker, nullptr)},
                 .batches = NEW(Batch, threads * SLOTS_PER_THREAD),
                 .buffers = NEW(uint8_t *, threads)};
    parallel_run(checker->runner, &(Tasks){next_batch, inspect_batch, commit_batch, &scan});
    for (int32_t slot = 0; slot < threads * SLOTS_PER_THREAD; slot++)
        for (int32_t i = 0; i < scan.batches[slot].count; i++)
            free(scan.batches[slot].problems[i]);
    for (int32_t thread = 0; thread < threads; thread++)
        free(scan.buffers[thread]);
    free(scan.buffers);
    free(scan.batches);
}
