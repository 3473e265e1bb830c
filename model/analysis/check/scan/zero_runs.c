#include "model/analysis/check/scan/chunk.h"

constexpr int32_t WORD_BYTES = 8;
constexpr int32_t PROBE_STEP = ZERO_RUN_BYTES / 2; // so that every run holds a whole probe
constexpr int32_t FEW_ROWS = 8;
constexpr int32_t PADDING_ROWS = 32;

static bool is_zero_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word == 0;
}

int64_t zeros_from(const uint8_t *bytes, int64_t limit) {
    int64_t count = 0;
    while (count + WORD_BYTES <= limit && is_zero_word(bytes + count))
        count += WORD_BYTES;
    while (count < limit && bytes[count] == 0)
        count++;
    return count;
}

static int64_t zeros_before(const uint8_t *end, int64_t limit) {
    int64_t count = 0;
    while (count + WORD_BYTES <= limit && is_zero_word(end - count - WORD_BYTES))
        count += WORD_BYTES;
    while (count < limit && end[-count - 1] == 0)
        count++;
    return count;
}

void find_zero_runs(const Chunk *chunk, const uint8_t *bytes, Sighting *sighting) {
    const int64_t size = chunk->size;
    sighting->leading_zeros = zeros_from(bytes, size);
    sighting->trailing_zeros = zeros_before(bytes + size, size - sighting->leading_zeros);
    const int64_t end = size - sighting->trailing_zeros;
    for (int64_t at = sighting->leading_zeros; at + WORD_BYTES <= end; at += PROBE_STEP) {
        if (!is_zero_word(bytes + at))
            continue;
        const int64_t start = at - zeros_before(bytes + at, at);
        at += zeros_from(bytes + at, end - at);
        const Spot run = judge_zero_run(&chunk->source, chunk->offset + start, at - start);
        spot_merge(&sighting->zero_runs, &run);
    }
}

// A token that was never trained has zeros in the embedding too, which a stored head may copy.
static bool is_unused_token(const Weight *embedding, int64_t row) {
    const Tensor *codes = embedding->parts[PLANE_CODES];
    uint8_t bytes[ZERO_RUN_SLACK];
    const int64_t size = min_i64(sizeof bytes, codes->bytes / embedding->rows);
    Error ignored; // its own scan reports it
    return !shard_read(codes->shard, codes->offset + codes->bytes / embedding->rows * row, size,
                       bytes, &ignored) ||
           zeros_from(bytes, size) == size;
}

// Whole rows can be zero by design: padding, unused tokens, pruned filters. A hole in a download
// seldom keeps to rows.
static bool is_unused_rows(const ScanSource *source, int64_t start, int64_t length) {
    const Weight *weight = source->record->weight;
    const int64_t bytes = source->tensor->bytes;
    const int64_t rows = weight->shape.rank > 2 ? weight->shape.dims[0] : weight->scheme->rows;
    const int64_t row_bytes = bytes / rows;
    if (bytes % rows != 0 || round_up(start, row_bytes) - start > ZERO_RUN_SLACK ||
        (start + length) % row_bytes > ZERO_RUN_SLACK)
        return false;
    const bool at_end = start + length == bytes;
    if (source->record->linear) // the layouts that swizzle also pad, and keep no true shape
        return weight->scheme->planes[PLANE_SCALES].order == ORDER_SWIZZLED && at_end &&
               !weight_is_stack(weight) && length / row_bytes < min_i64(rows, PADDING_ROWS);
    if (length == bytes)
        return rows <= FEW_ROWS;
    return !source->embedding || at_end ||
           is_unused_token(source->embedding, (start + length / 2) / row_bytes);
}

Spot judge_zero_run(const ScanSource *source, int64_t offset, int64_t length) {
    const Weight *weight = source->record->weight;
    const int64_t start = offset - source->tensor->offset;
    if (length < ZERO_RUN_BYTES || is_unused_rows(source, start, length))
        return (Spot){};
    if (source->role == PLANE_ZEROS && length == source->tensor->bytes)
        return (Spot){}; // the zero points of a symmetric scheme
    if (weight_index_of_byte(weight, source->tensor, offset + ZERO_RUN_SLACK) < 0 &&
        weight_index_of_byte(weight, source->tensor, offset + length / 2) < 0)
        return (Spot){}; // padding
    const int64_t each = source->matrix_bytes ? source->matrix_bytes : source->tensor->bytes;
    // The run may have begun by chance in the last bytes of the matrix before.
    const int64_t first = (start + ZERO_RUN_SLACK) / each;
    const int64_t skipped = max_i64(first * each - start, 0);
    return (Spot){source->tensor, offset + skipped, length - skipped, 0};
}
