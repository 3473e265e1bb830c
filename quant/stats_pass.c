// The statistics pass: by counting codes where that is possible, and otherwise by decoding.
#include "quant/adder.h"
#include "quant/workspace.h"

// Below this many values, sweeping a table of counts costs more than it saves.
constexpr int32_t FEWEST_TO_COUNT = 8192;

// In whole units, which the compiler vectorises.
static void narrow(const float *restrict codes, int64_t count, uint8_t *restrict bytes) {
    for (int64_t first = 0; first < count; first += RUN_UNIT)
        for (int64_t i = 0; i < RUN_UNIT; i++)
            bytes[first + i] = (uint8_t)codes[first + i];
}

static void count_codes(Workspace *workspace, const Slab *slab, uint64_t *codes) {
    const Plane *plane = &slab->scheme.planes[PLANE_CODES];
    if (slab_codes_are_dense(slab) && 8 % plane->bits == 0) {
        count_packed_codes(workspace->kernels, slab->bytes,
                           slab->rect.rows * slab->rect.cols * plane->bits / 8, plane->bits, codes);
        return;
    }
    const Slab raw = slab_facet(slab, FACET_CODES);
    Tile *tile = &workspace->subject;
    for (TileWalk walk = tile_walk(&raw); tile_walk_next(&walk);) {
        tile_decode(tile, workspace->kernels, &walk.decoder, walk.rect, walk.shape.stride,
                    &workspace->scratch);
        uint8_t bytes[TILE_VALUES];
        for (int64_t row = 0; row < tile->rect.rows; row++)
            narrow(tile->values + row * tile->stride, tile->rect.cols,
                   bytes + row * tile->rect.cols);
        count_packed_codes(workspace->kernels, bytes, tile->rect.rows * tile->rect.cols, 8, codes);
    }
}

static void add_run(Workspace *workspace, const float *values, int64_t count, uint32_t *keys,
                    StatsTally *stats) {
    workspace->kernels->moments(values, count, &stats->moments);
    if (keys) {
        workspace->kernels->count_keys(values, count, keys);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        if (float_is_finite(values[i]))
            histogram_add(&stats->values, histogram_key(values[i]), 1);
}

static void add_decoded(Workspace *workspace, const Slab *slab, uint32_t *keys, StatsTally *stats) {
    Tile *tile = &workspace->subject;
    for (TileWalk walk = tile_walk(slab); tile_walk_next(&walk);) {
        tile_decode(tile, workspace->kernels, &walk.decoder, walk.rect, walk.shape.stride,
                    &workspace->scratch);
        const int64_t end = tile->rect.rows * tile->stride;
        const bool padded = tile->rect.cols < tile->stride;
        for (int64_t at = 0; at < end; at += padded ? tile->stride : RUN_VALUES)
            add_run(workspace, tile->values + at,
                    padded ? tile->rect.cols : min_i64(RUN_VALUES, end - at), keys, stats);
    }
    if (slab->scheme.facet == FACET_VALUES && scheme_code_bits(&slab->scheme) <= 8)
        count_codes(workspace, slab, stats->codes);
}

static void add_wide(const Slab *flat, StatsTally *stats) {
    Adder adder = {.stats = stats};
    for (int64_t col = 0; col < flat->rect.cols; col++)
        adder_add(&adder, slab_wide_value(flat, (Position){0, col}), 1);
    adder_finish(&adder);
}

void stats_slab(Workspace *workspace, const Slab *slab, StatsTally *stats) {
    const Slab flat = slab_flattened(slab);
    Counter *counter = &workspace->counter;
    if (scheme_is_wide(&slab->scheme))
        add_wide(&flat, stats);
    else if (slab->rect.rows * slab->rect.cols < FEWEST_TO_COUNT)
        add_decoded(workspace, &flat, nullptr, stats);
    else if (!counter_add_slab(counter, workspace->kernels, slab, stats))
        add_decoded(workspace, &flat, counter_keys(counter, workspace->kernels, stats), stats);
}
