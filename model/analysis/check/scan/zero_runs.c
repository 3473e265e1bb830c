#include "model/analysis/check/scan/chunk.h"

enum {
    WORD_BYTES = 8,
    PROBE_STEP = ZERO_RUN_BYTES / 2, // so that every run holds a whole probe
    ROW_SLACK = 32,                  // zero bytes that the rows around empty ones may add by chance
    FEW_ROWS = 8,
};

static bool is_zero_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word == 0;
}

static int64_t zeros_from(const uint8_t *bytes, int64_t limit) {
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

// Outside linear layers whole rows are zero by design: padding, unused tokens, pruned filters.
// A hole in a download does not keep to rows.
static bool is_unused_rows(const Source *source, int64_t start, int64_t length) {
    const Shape *shape = &source->record->weight->shape;
    const int64_t bytes = source->tensor->bytes;
    const Scheme *scheme = source->record->weight->scheme;
    const int64_t rows = shape->rank > 2 ? shape->dims[0] : scheme->rows;
    if (source->record->linear || bytes % rows != 0)
        return false;
    const int64_t row_bytes = bytes / rows;
    if (length == bytes)
        return rows <= FEW_ROWS;
    return round_up(start, row_bytes) - start <= ROW_SLACK &&
           (start + length) % row_bytes <= ROW_SLACK;
}

Spot judge_zero_run(const Source *source, int64_t offset, int64_t length) {
    const Weight *weight = source->record->weight;
    const int64_t start = offset - source->tensor->offset;
    if (length < ZERO_RUN_BYTES || is_unused_rows(source, start, length))
        return (Spot){0};
    if (source->role != PLANE_CODES && length == source->tensor->bytes)
        return (Spot){0}; // the zero points of a symmetric scheme
    if (weight_index_of_byte(weight, source->tensor, offset + ROW_SLACK) < 0 &&
        weight_index_of_byte(weight, source->tensor, offset + length / 2) < 0)
        return (Spot){0}; // padding
    const int64_t each = source->matrix_bytes ? source->matrix_bytes : source->tensor->bytes;
    // The run may have begun by chance in the last bytes of the matrix before.
    const int64_t first = (start + ROW_SLACK) / each;
    const int64_t skipped = max_i64(first * each - start, 0);
    return (Spot){source->tensor,
                  offset + skipped,
                  length - skipped,
                  0,
                  {first, ceil_div(start + length - ROW_SLACK, each)}};
}
