#include "model/analysis/check/scan/chunk.h"

#include <float.h>

#include "model/analysis/check/group_map.h"

constexpr int32_t REPEAT_BYTES = 12; // holds a whole number of fields of any width that packs

Spot chunk_spot(const Chunk *chunk, const Fields *fields, int64_t index) {
    return (Spot){chunk->source.tensor, fields->offset + index * fields->stride, 1,
                  fields_value(fields, index)};
}

static bool is_inverse(const ScanSource *source) {
    const Scheme *scheme = source->record->weight->scheme;
    return (source->role == PLANE_SCALES && scheme->scale_divides) ||
           (source->role == PLANE_GLOBAL && scheme->global_divides);
}

// The values that a source may hold.
typedef struct {
    double least, most;
    bool zero;
} Bounds;

static Bounds bounds_of(const ScanSource *source) {
    switch (source->holds) {
    case HOLDS_MASK: return (Bounds){-INFINITY, INFINITY, true};
    case HOLDS_WHOLE_SCALES: return (Bounds){FLT_MIN, DBL_MAX, false};
    case HOLDS_GROUPS: return (Bounds){0, (double)group_count(source->record->weight) - 1, true};
    default: return (Bounds){-DBL_MAX, DBL_MAX, !is_inverse(source)};
    }
}

Spot find_invalid(const Chunk *chunk, const Fields *fields) {
    const ScanSource *source = &chunk->source;
    const Bounds bounds = bounds_of(source);
    Spot found = {};
    for (int64_t i = 0; i < fields->count; i++) {
        const double value = fields_value(fields, i);
        if (value >= bounds.least && value <= bounds.most && (value != 0 || bounds.zero))
            continue;
        const Spot spot = chunk_spot(chunk, fields, i);
        const bool is_padding =
            found.count == 0 && source->role < PLANE_COUNT &&
            weight_index_of_byte(source->record->weight, source->tensor, spot.offset) < 0;
        if (!is_padding)
            spot_merge(&found, &spot);
    }
    return found;
}

bool is_fp4_zeros(const uint8_t *bytes, int64_t size) {
    int64_t count = 0;
    while (count < size && (bytes[count] & 0x77) == 0)
        count++;
    return count == size;
}

// Whether codes look like those of a matrix of zeros.
static bool is_monotonous(const Chunk *chunk, const uint8_t *bytes) {
    const ScanSource *source = &chunk->source;
    const int64_t period = source->holds == HOLDS_SUPER_BLOCKS ? source->width : REPEAT_BYTES;
    if (source->element == ELEMENT_E2M1 && is_fp4_zeros(bytes, chunk->size))
        return true;
    return chunk->size > period && !memcmp(bytes, bytes + period, (size_t)(chunk->size - period));
}

// Only for fields that do not straddle bytes.
static Spot find_wrapped_zeros(const Chunk *chunk, const uint8_t *bytes) {
    const Scheme *scheme = chunk->source.record->weight->scheme;
    const int32_t bits = scheme->planes[PLANE_ZEROS].bits;
    Spot found = {.tensor = chunk->source.tensor};
    if (scheme->zero_rule == ZERO_SUBTRACT || scheme->zero_rule == ZERO_IS_OFFSET || 8 % bits != 0)
        return found;
    const uint32_t lowest_bits = 0xff / ((1U << bits) - 1);
    for (int64_t i = 0; i < chunk->size; i++) {
        uint32_t all_set = bytes[i];
        for (int32_t shift = 1; shift < bits; shift *= 2)
            all_set &= all_set >> shift;
        if ((all_set & lowest_bits) != 0 && found.count++ == 0)
            found.offset = chunk->offset + i;
    }
    return found;
}

bool chunk_inspect(const Chunk *chunk, uint8_t *bytes, Scratch *scratch, Sighting *sighting,
                   Error *error) {
    const ScanSource *source = &chunk->source;
    const Fields fields = {bytes,           chunk->size / source->width,
                           source->element, source->width,
                           chunk->offset,   source->width};
    if (source->seeks_zero_runs)
        find_zero_runs(chunk, bytes, sighting);
    sighting->monotonous =
        source->role == PLANE_CODES && chunk->starts_matrix && is_monotonous(chunk, bytes);
    if (source->role == PLANE_ZEROS)
        sighting->wrapped_zeros = find_wrapped_zeros(chunk, bytes);
    if (source->holds == HOLDS_SUPER_BLOCKS)
        inspect_super_blocks(chunk, bytes, sighting);
    if (source->holds == HOLDS_BYTES || source->holds == HOLDS_SUPER_BLOCKS)
        return true;
    if (source->multiplies || source->holds == HOLDS_NUMBERS)
        sighting->magnitudes = fields_magnitudes(&fields, is_inverse(source));
    if (source->holds == HOLDS_GROUPS || source->holds == HOLDS_WHOLE_SCALES ||
        !isfinite(sighting->magnitudes.largest))
        sighting->invalid = find_invalid(chunk, &fields);
    return source->holds != HOLDS_BLOCK_SCALES ||
           find_zero_scales(chunk, &fields, scratch, &sighting->zero_scales, error);
}
