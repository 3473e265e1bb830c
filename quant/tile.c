#include "quant/tile.h"

TileShape tile_shape(int64_t width, bool tall, int64_t unit) {
    const int64_t cols = min_i64(width, tall ? TALL_COLS : RUN_VALUES);
    const int64_t stride = round_up(cols, unit);
    return (TileShape){tall ? TALL_ROWS : RUN_VALUES / stride, cols, stride};
}

int64_t scheme_tile_unit(const Scheme *scheme) {
    return scheme->kind == SCHEME_TRELLIS ? 128 : max_i64(RUN_UNIT, scheme->rotation);
}

static void decode_stored(const Kernels *kernels, const Decoder *decoder, Rect stored, float *out,
                          int64_t stride) {
    switch (decoder->slab->scheme.kind) {
    case SCHEME_SCALED: kernels->decode_scaled(decoder, stored, out, stride); break;
    case SCHEME_SUPER_BLOCK: kernels->decode_super_block(decoder->slab, stored, out, stride); break;
    case SCHEME_TRELLIS:
        stored.rows = round_up(stored.rows, 128);
        stored.cols = round_up(stored.cols, 128);
        kernels->decode_trellis(decoder->slab, stored, out, stride);
        break;
    }
}

void tile_decode(Tile *tile, const Kernels *kernels, const Decoder *decoder, Rect rect,
                 int64_t stride, Tile *scratch) {
    tile->rect = rect;
    tile->stride = stride;
    const Scheme *scheme = &decoder->slab->scheme;
    const Rect stored = scheme->transposed ? rect_transposed(rect) : rect;
    // A trellis is transposed once already by its decoder.
    if (scheme->transposed != (scheme->kind == SCHEME_TRELLIS)) {
        decode_stored(kernels, decoder, stored, scratch->values, TALL_ROWS);
        kernels->transpose(scratch->values, TALL_ROWS, rect.cols, rect.rows, tile->values, stride);
    } else {
        decode_stored(kernels, decoder, stored, tile->values, stride);
    }
    for (int64_t row = 0; row < rect.rows && rect.cols < stride; row++)
        memset(tile->values + row * stride + rect.cols, 0,
               (size_t)(stride - rect.cols) * sizeof(float));
}

TileWalk tile_walk(const Slab *slab) {
    const Scheme *scheme = &slab->scheme;
    return (TileWalk){
        .decoder = decoder_for(slab),
        .shape = tile_shape(slab->rect.cols, scheme_is_tall(scheme), scheme_tile_unit(scheme)),
    };
}

bool tile_walk_next(TileWalk *walk) {
    const Rect slab = walk->decoder.slab->rect;
    if (walk->next.row >= slab.rows)
        return false;
    walk->rect = tile_rect(slab, walk->shape, walk->next);
    walk->next.col += walk->shape.cols;
    if (walk->next.col >= slab.cols)
        walk->next = (Position){walk->next.row + walk->shape.rows, 0};
    return true;
}
