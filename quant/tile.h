// A tile is the decoded part of a slab that passes work on, small enough to stay in cache.
#pragma once

#include "quant/kernels.h"

// Rows of one run are enough, unless a scheme or an encoder works on blocks of many rows.
constexpr int32_t TALL_ROWS = 128;
constexpr int32_t TALL_COLS = 256;
constexpr int32_t TILE_VALUES = TALL_ROWS * TALL_COLS;

typedef struct {
    alignas(
        64) float values[TILE_VALUES + RUN_SLACK + CELL]; // an odd size keeps tiles from aliasing
    Rect rect;
    int64_t stride; // rows are padded to this with zeros
} Tile;

typedef struct {
    int64_t rows, cols, stride;
} TileShape;

// Whether a scheme decodes only in tiles of TALL_ROWS rows.
static inline bool scheme_is_tall(const Scheme *scheme) {
    return scheme->transposed || scheme->kind == SCHEME_TRELLIS;
}

// For a slab of this width. The stride is a multiple of `unit`, itself one of RUN_UNIT.
TileShape tile_shape(int64_t width, bool tall, int64_t unit);

// The unit that a scheme's decoder needs.
int64_t scheme_tile_unit(const Scheme *scheme);

// The part of a slab's rectangle in the tile that starts `offset` into it.
static inline Rect tile_rect(Rect slab, TileShape shape, Position offset) {
    return (Rect){slab.row + offset.row, slab.col + offset.col,
                  min_i64(shape.rows, slab.rows - offset.row),
                  min_i64(shape.cols, slab.cols - offset.col)};
}

// `scratch` may be overwritten.
void tile_decode(Tile *tile, const Kernels *kernels, const Decoder *decoder, Rect rect,
                 int64_t stride, Tile *scratch);

// Steps through the tiles of one slab:
//
//     for (TileWalk walk = tile_walk(slab); tile_walk_next(&walk);)
//         tile_decode(tile, kernels, &walk.decoder, walk.rect, walk.shape.stride, scratch);
typedef struct {
    Decoder decoder;
    TileShape shape;
    Position next;
    Rect rect;
} TileWalk;

TileWalk tile_walk(const Slab *slab);
bool tile_walk_next(TileWalk *walk);
