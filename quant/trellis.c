// The reference decoder, and the trace of one value.
#include "quant/trellis.h"

static int32_t step_at(Position stored) {
    return trellis_step((int32_t)(stored.row % TRELLIS_TILE), (int32_t)(stored.col % TRELLIS_TILE));
}

static uint32_t state_at(const Slab *slab, Position stored) {
    return trellis_state(trellis_tile_bytes(slab, stored), slab->scheme.planes[PLANE_CODES].bits,
                         step_at(stored));
}

static float state_value(const Scheme *scheme, uint32_t state) {
    return codebook_value((Codebook)scheme->variant, scheme->codebook_in_e4m3, state);
}

static void hadamard(float *values, int64_t stride) {
    for (int32_t apart = 1; apart < TRELLIS_BLOCK; apart *= 2) {
        for (int32_t i = 0; i < TRELLIS_BLOCK; i++) {
            if (i & apart)
                continue;
            const float a = values[i * stride];
            const float b = values[(i + apart) * stride];
            values[i * stride] = a + b;
            values[(i + apart) * stride] = a - b;
        }
    }
}

// The codebook values of one row of a block, times H.
static void rotated_row(const Slab *slab, Position first, float *out, int64_t stride) {
    for (int32_t col = 0; col < TRELLIS_BLOCK; col += TRELLIS_TILE) {
        const uint8_t *tile = trellis_tile_bytes(slab, (Position){first.row, first.col + col});
        for (int32_t i = 0; i < TRELLIS_TILE; i++) {
            const uint32_t state = trellis_state(tile, slab->scheme.planes[PLANE_CODES].bits,
                                                 step_at((Position){first.row, i}));
            out[(col + i) * stride] = state_value(&slab->scheme, state);
        }
    }
    hadamard(out, stride);
}

static void decode_block(const Slab *slab, Position first, float *out, int64_t stride) {
    float row_factors[TRELLIS_BLOCK];
    for (int32_t row = 0; row < TRELLIS_BLOCK; row++) {
        const Position start = {first.row + row, first.col};
        row_factors[row] = trellis_row_factor(slab, start);
        rotated_row(slab, start, out + row, stride);
    }
    for (int32_t col = 0; col < TRELLIS_BLOCK; col++) {
        hadamard(out + col * stride, 1);
        const float col_factor = trellis_col_factor(slab, (Position){first.row, first.col + col});
        for (int32_t row = 0; row < TRELLIS_BLOCK; row++) {
            float *value = &out[col * stride + row];
            if (slab->scheme.facet == FACET_CODES)
                *value = (float)state_at(slab, (Position){first.row + row, first.col + col});
            else if (slab->scheme.facet == FACET_SCALES)
                *value = row_factors[row] * col_factor;
            else
                *value = trellis_scaled(*value, row_factors[row], col_factor);
        }
    }
}

void trellis_decode(const Slab *slab, Rect stored, float *out, int64_t stride) {
    for (int64_t row = 0; row < stored.rows; row += TRELLIS_BLOCK)
        for (int64_t col = 0; col < stored.cols; col += TRELLIS_BLOCK)
            decode_block(slab, (Position){stored.row + row, stored.col + col},
                         out + col * stride + row, stride);
}

static FieldTrace trace_state(const Slab *slab, Position stored) {
    const Plane *plane = &slab->scheme.planes[PLANE_CODES];
    const BitPlace tile = plane_locate(plane, slab_field_for(slab, PLANE_CODES, stored), 0);
    const int32_t last = trellis_window_end(plane->bits, step_at(stored)) - 1;
    const int32_t bit = 8 * trellis_half_byte(plane->bits, last / 16) + 15 - last % 16;
    const uint32_t state = state_at(slab, stored);
    return (FieldTrace){.element = ELEMENT_OPAQUE,
                        .bits = TRELLIS_STATE_BITS,
                        .code = state,
                        .value = state_value(&slab->scheme, state),
                        .home = PLANE_CODES,
                        .byte = tile.line * plane->pitch + tile.byte + bit / 8,
                        .shift = bit % 8};
}

void trellis_trace(const Slab *slab, Position stored, ValueTrace *trace) {
    *trace = (ValueTrace){
        .fields[PLANE_CODES] = trace_state(slab, stored),
        .scale = trellis_row_factor(slab, stored) * trellis_col_factor(slab, stored),
    };
    for (PlaneRole role = PLANE_ROW_FACTORS; role <= PLANE_COL_GAINS; role++)
        if (scheme_has(&slab->scheme, role))
            slab_trace_field(slab, role, stored, trace);
}

void trellis_tile(const Slab *slab, Position stored, TrellisTile *tile) {
    const int32_t ring_bits = slab->scheme.planes[PLANE_CODES].bits;
    const uint8_t *bytes = trellis_tile_bytes(slab, stored);
    tile->ring_bits = ring_bits;
    for (int32_t bit = 0; bit < ring_bits; bit++)
        tile->ring[bit] = trellis_half(bytes, ring_bits, bit / 16) >> (15 - bit % 16) & 1;
    tile->step = step_at(stored);
    const int32_t end = trellis_window_end(ring_bits, tile->step);
    tile->window = (end - TRELLIS_STATE_BITS + ring_bits) % ring_bits;
    tile->fresh_bits = end - trellis_window_end(ring_bits, tile->step - 1);
}
