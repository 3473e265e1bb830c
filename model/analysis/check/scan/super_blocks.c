// GGUF keeps its scales inside its blocks, so they are gathered before they are surveyed.
#include "model/analysis/check/scan/chunk.h"
#include "quant/super_block.h"
#include "quant/super_block_grid.h"

constexpr int32_t VARIED_BYTES = 6;
constexpr int32_t HEALTHY_CODE = 16; // of a factor that is far from underflow

static bool is_varied(const uint8_t *block, int32_t size) {
    bool seen[256] = {false};
    int32_t distinct = 0;
    for (int32_t i = 0; i < size && distinct < VARIED_BYTES; i++) {
        distinct += !seen[block[i]];
        seen[block[i]] = true;
    }
    return distinct == VARIED_BYTES;
}

static uint64_t magnitude_at(const Fields *factors, int64_t index) {
    return fields_code(factors, index) & fields_magnitude_mask(factors);
}

static bool is_healthy(const Fields *factors, int64_t index) {
    return index >= 0 && index < factors->count && magnitude_at(factors, index) >= HEALTHY_CODE;
}

static bool is_blank(const Fields *factors, const uint8_t *blocks, int64_t index) {
    return index >= 0 && index < factors->count && magnitude_at(factors, index) == 0 &&
           !is_varied(blocks + index * factors->stride, (int32_t)factors->stride);
}

// ggml writes a block of zeros as a few repeated bytes, whose codes need not mean zero, and in a
// row that was never trained its factors underflow. So a zero counts only in a block of varied
// bytes, beside a healthy block of the same row. One beside a blank is the edge of a zero run.
static Spot find_zero_factors(const Chunk *chunk, const Fields *factors, const uint8_t *blocks) {
    const ScanSource *source = &chunk->source;
    const int64_t row_blocks =
        source->record->weight->scheme->planes[PLANE_CODES].pitch / source->width;
    const int64_t first_block = (chunk->offset - source->tensor->offset) / source->width;
    Spot found = {};
    for (int64_t i = 0; i < factors->count; i++) {
        if (magnitude_at(factors, i) != 0)
            continue;
        const int64_t place = (first_block + i) % row_blocks;
        const bool row_is_healthy = row_blocks == 1 || (place > 0 && is_healthy(factors, i - 1)) ||
                                    (place + 1 < row_blocks && is_healthy(factors, i + 1));
        if (row_is_healthy && !is_blank(factors, blocks, i - 1) && !is_blank(factors, blocks, i) &&
            !is_blank(factors, blocks, i + 1)) {
            const Spot spot = chunk_spot(chunk, factors, i);
            spot_merge(&found, &spot);
        }
    }
    return found;
}

// NVFP4 has a scale for each 8 bytes of codes, which follow the four scales.
static Spot find_zero_nvfp4_scales(const Chunk *chunk, const Fields *scales, const uint8_t *codes) {
    Spot found = {};
    for (int64_t i = 0; i < scales->count; i++) {
        if (magnitude_at(scales, i) == 0 && !is_fp4_zeros(codes + i * scales->stride, 8)) {
            const Spot spot = chunk_spot(chunk, scales, i);
            spot_merge(&found, &spot);
        }
    }
    return found;
}

// Copies `size` bytes of each block, to follow each other. Fixed sizes copy in one move.
static void gather(const uint8_t *restrict from, int64_t stride, int64_t blocks, int32_t size,
                   uint8_t *restrict into) {
    for (int64_t i = 0; size == 1 && i < blocks; i++)
        into[i] = from[i * stride];
    for (int64_t i = 0; size == 2 && i < blocks; i++)
        memcpy(into + 2 * i, from + i * stride, 2);
    for (int64_t i = 0; size == 4 && i < blocks; i++)
        memcpy(into + 4 * i, from + i * stride, 4);
}

// Some of each block's floats, from the one numbered `first`, gathered after the blocks.
static Fields floats_of(const Chunk *chunk, uint8_t *blocks, int32_t first, int32_t count) {
    const SuperBlockType *type = super_block_type(chunk->source.record->weight->scheme->variant);
    const BlockFloats floats = super_block_floats(type);
    const ElementFields parts = element_fields(floats.element);
    const int32_t width = (parts.sign + parts.exponent + parts.mantissa) / 8;
    const int32_t place = floats.offset + first * width;
    const int64_t block_count = chunk->size / type->bytes;
    uint8_t *gathered = blocks + chunk->size;
    gather(blocks + place, type->bytes, block_count, count * width, gathered);
    for (int64_t i = 0; type->id == GGML_IQ1_M && i < block_count; i++)
        memcpy(gathered + 2 * i, &(uint32_t){iq1_m_factor(blocks + i * type->bytes)}, 2);
    return (Fields){gathered, block_count * count,   floats.element,
                    width,    chunk->offset + place, type->bytes};
}

void inspect_super_blocks(const Chunk *chunk, uint8_t *blocks, Sighting *sighting) {
    const SuperBlockType *type = super_block_type(chunk->source.record->weight->scheme->variant);
    const int32_t count = super_block_floats(type).count;
    const Fields all = floats_of(chunk, blocks, 0, count);
    sighting->magnitudes = fields_magnitudes(&all, false);
    const bool finite = isfinite(sighting->magnitudes.largest);
    if (finite && !fields_any_zero(&all))
        return;
    for (int32_t which = 0; which < count; which++) {
        const Fields fields = floats_of(chunk, blocks, which, 1);
        const Spot invalid = finite ? (Spot){} : find_invalid(chunk, &fields);
        Spot zeros = {};
        if (type->id == GGML_NVFP4)
            zeros = find_zero_nvfp4_scales(chunk, &fields, blocks + count + 8 * which);
        else if (which == 0) // a minimum may well be zero
            zeros = find_zero_factors(chunk, &fields, blocks);
        spot_merge(&sighting->invalid, &invalid);
        spot_merge(&sighting->zero_scales, &zeros);
    }
}
