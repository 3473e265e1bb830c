// The range pass: amax, values that are not finite, and the top scale of an MXFP4 source.
#include "quant/workspace.h"

static void add_top_scale(Workspace *workspace, const Decoder *scales, RangeTally *range) {
    const Kernels *kernels = workspace->kernels;
    const Tile *values = &workspace->subject;
    const int64_t count = values->rect.rows * values->stride;
    tile_decode(&workspace->result, kernels, scales, values->rect, values->stride,
                &workspace->scratch);
    kernels->cell_amax(values->values, count, workspace->cell_amax);
    for (int64_t cell = 0; cell < count / CELL; cell++) {
        const float scale = workspace->result.values[cell * CELL];
        if (scale > range->top_scale && workspace->cell_amax[cell] > 0)
            range->top_scale = scale;
    }
}

// Whether any block of an MXFP4 slab has a scale above the top so far. Most slabs have none.
static bool may_raise_top_scale(const Slab *slab, float top_scale) {
    if (!scheme_has(&slab->scheme, PLANE_SCALES))
        return true;
    const SlabPlane *held = &slab->planes[PLANE_SCALES];
    const uint8_t *scales = slab->bytes + held->start;
    uint8_t top = 0;
    for (int64_t i = 0; i < held->window.lines * held->window.bytes; i++)
        top = scales[i] > top ? scales[i] : top;
    return !(e8m0_value(top) <= top_scale);
}

static void range_of_tiles(Workspace *workspace, const Slab *slab, RangeTally *range) {
    const Slab scale_facet = slab_facet(slab, FACET_SCALES);
    const Decoder scales = decoder_for(&scale_facet);
    bool seeking_top =
        scheme_is_mxfp4(&slab->scheme) && may_raise_top_scale(slab, range->top_scale);
    Tile *tile = &workspace->subject;
    for (TileWalk walk = tile_walk(slab); tile_walk_next(&walk);) {
        tile_decode(tile, workspace->kernels, &walk.decoder, walk.rect, walk.shape.stride,
                    &workspace->scratch);
        workspace->kernels->range(tile->values, tile->rect.rows * tile->stride, range);
        if (!seeking_top)
            continue;
        const float before = range->top_scale;
        add_top_scale(workspace, &scales, range);
        if (range->top_scale != before)
            seeking_top = may_raise_top_scale(slab, range->top_scale);
    }
}

void range_slab(Workspace *workspace, const Slab *slab, RangeTally *range) {
    if (scheme_is_half(&slab->scheme)) {
        workspace->kernels->range_of_halves(slab->bytes, slab->rect.rows * slab->rect.cols,
                                            slab->scheme.planes[PLANE_CODES].element, range);
        return;
    }
    const Slab flat = slab_flattened(slab);
    range_of_tiles(workspace, &flat, range);
}
