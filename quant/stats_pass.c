// The statistics pass. Where few distinct values are possible it counts codes instead of decoding
// them, and decodes each distinct one once.
#include "quant/workspace.h"

// Below this many values, sweeping a table of counts costs more than it saves.
enum { FEWEST_TO_COUNT = 8192, FEWEST_PER_BLOCK = 2048 };

// Sums about the first value in double precision, which has bits to spare for that.
typedef struct {
    StatsTally *stats;
    Moments moments;
    double pivot, sum, squares;
} Adder;

static inline void adder_add(Adder *adder, double value, int64_t count) {
    Moments *moments = &adder->moments;
    if (!(fabs(value) < INFINITY)) {
        moments->non_finite += count;
        return;
    }
    if (moments->finite == 0)
        adder->pivot = moments->min = moments->max = value;
    const double distance = value - adder->pivot;
    adder->sum += distance * (double)count;
    adder->squares += distance * distance * (double)count;
    moments->finite += count;
    moments->zeros += value == 0 ? count : 0;
    moments->min = value < moments->min ? value : moments->min;
    moments->max = value > moments->max ? value : moments->max;
    const double largest = 0x1.fffffep127;
    const double held = value > largest ? largest : value < -largest ? -largest : value;
    histogram_add(&adder->stats->values, histogram_key((float)held), (uint64_t)count);
}

static void adder_finish(Adder *adder) {
    Moments *moments = &adder->moments;
    const double drift = moments->finite ? adder->sum / (double)moments->finite : 0;
    moments->mean = adder->pivot + drift;
    moments->spread = fmax(adder->squares - drift * adder->sum, 0);
    moments_merge(&adder->stats->moments, moments);
}

// Adds counts of bytes, and clears them, to counts of the codes that share each byte.
static void split_bytes(uint32_t *bytes, int32_t bits, uint64_t *codes) {
    const uint32_t mask = (1U << bits) - 1;
    for (int32_t shift = 0; shift < 8; shift += bits)
        for (uint32_t byte = 0; byte < 256; byte++)
            codes[byte >> shift & mask] += bytes[byte];
    memset(bytes, 0, 256 * sizeof *bytes);
}

static void add_under_scale(Adder *adder, const Scheme *scheme, const float *elements,
                            uint32_t *bytes, float scale) {
    const int32_t bits = scheme->planes[PLANE_CODES].bits;
    uint64_t codes[256] = {0};
    split_bytes(bytes, bits, codes);
    for (int32_t code = 0; code < 1 << bits; code++) {
        if (codes[code] == 0)
            continue;
        adder->stats->codes[code] += codes[code];
        adder_add(adder, scheme_combine(scheme, elements[code], 0, scale), (int64_t)codes[code]);
    }
}

static void list_elements(const Scheme *scheme, float elements[256]) {
    const Plane *codes = &scheme->planes[PLANE_CODES];
    for (uint32_t code = 0; code < 1U << codes->bits; code++)
        elements[code] = element_value(codes->element, codes->bits, code);
}

static void flush_pairs(Workspace *workspace, Adder *adder) {
    const Scheme *scheme = &workspace->counted_scheme;
    float elements[256];
    list_elements(scheme, elements);
    for (int32_t at = 0; (at = workspace->kernels->next_count(workspace->counts, at,
                                                              HISTOGRAM_KEYS)) < HISTOGRAM_KEYS;) {
        const uint32_t code = (uint32_t)at / 256;
        const float scale = element_value(scheme->planes[PLANE_SCALES].element, 8, code);
        add_under_scale(adder, scheme, elements, workspace->counts + code * 256,
                        SCALE_WITH_GLOBAL(scheme, scale, workspace->counted_global));
    }
}

static void flush_halves(Workspace *workspace, Adder *adder) {
    const Element element = workspace->counted_scheme.planes[PLANE_CODES].element;
    uint32_t *counts = workspace->counts;
    for (int32_t at = 0; at < HISTOGRAM_KEYS; counts[at++] = 0) {
        if (counts[at] == 0 &&
            (at = workspace->kernels->next_count(counts, at, HISTOGRAM_KEYS)) == HISTOGRAM_KEYS)
            break;
        const float as_key = float_from_bits((uint32_t)at << 16);
        if (workspace->counting == COUNTING_HALVES)
            adder_add(adder, element_value(element, 16, (uint64_t)at), counts[at]);
        else if (float_is_finite(as_key))
            histogram_add(&adder->stats->values, histogram_key(as_key), counts[at]);
    }
}

void stats_flush(Workspace *workspace, StatsTally *stats) {
    if (workspace->counting == COUNTING_NOTHING)
        return;
    Adder adder = {.stats = stats};
    if (workspace->counting == COUNTING_PAIRS)
        flush_pairs(workspace, &adder);
    else
        flush_halves(workspace, &adder);
    adder_finish(&adder);
    workspace->counting = COUNTING_NOTHING;
}

static uint32_t *start_counting(Workspace *workspace, Counting counting, const Slab *slab,
                                StatsTally *stats) {
    if (workspace->counting != counting) {
        stats_flush(workspace, stats);
        workspace->counting = counting;
        workspace->counted_scheme = slab->scheme;
        workspace->counted_global = slab_global(slab);
    }
    return workspace->counts;
}

static void count_halves(const uint8_t *bytes, int64_t count, uint32_t *counts) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        uint16_t code;
        memcpy(&code, bytes + 2 * i, sizeof code);
        counts[code]++;
    }
}

static inline void count_bytes(const uint8_t *restrict bytes, int64_t count,
                               uint32_t *restrict counts) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        counts[bytes[i]]++;
}

static inline void count_pairs_of(const Slab *slab, int64_t block_bytes, uint32_t *counts) {
    const int64_t blocks = slab->planes[PLANE_SCALES].window.bytes;
    const uint8_t *codes = slab->bytes;
    for (int64_t row = slab->rect.row; row < slab->rect.row + slab->rect.rows; row++) {
        const Position first = slab_field_for(slab, PLANE_SCALES, (Position){row, slab->rect.col});
        const uint8_t *scales = slab_byte(slab, PLANE_SCALES, (BitPlace){first.row, first.col, 0});
        for (int64_t block = 0; block < blocks; block++, codes += block_bytes)
            count_bytes(codes, block_bytes, counts + 256 * scales[block]);
    }
}

static void count_pairs(const Slab *slab, uint32_t *counts) {
    const Plane *planes = slab->scheme.planes;
    const int64_t block_bytes = planes[PLANE_SCALES].block_cols * planes[PLANE_CODES].bits / 8;
    if (block_bytes == 8)
        count_pairs_of(slab, 8, counts);
    else if (block_bytes == 16)
        count_pairs_of(slab, 16, counts);
    else
        count_pairs_of(slab, block_bytes, counts);
}

// The part of the slab under the same scale as its value at `at`.
static Rect shared_part(const Slab *slab, Position at) {
    const Rect whole = slab->rect;
    const Rect block =
        scheme_has(&slab->scheme, PLANE_SCALES) ? scheme_block_at(&slab->scheme, at) : whole;
    return (Rect){at.row, at.col, min_i64(block.row + block.rows, whole.row + whole.rows) - at.row,
                  min_i64(block.col + block.cols, whole.col + whole.cols) - at.col};
}

static void count_by_block(const Slab *slab, StatsTally *stats) {
    const Rect whole = slab->rect;
    uint32_t bytes[256] = {0};
    float elements[256];
    list_elements(&slab->scheme, elements);
    Adder adder = {.stats = stats};
    for (Position at = {whole.row, whole.col}; at.row < whole.row + whole.rows;) {
        const Rect part = shared_part(slab, at);
        for (int64_t row = part.row; row < part.row + part.rows; row++)
            count_bytes(slab_byte(slab, PLANE_CODES, (BitPlace){row, part.col, 0}), part.cols,
                        bytes);
        add_under_scale(&adder, &slab->scheme, elements, bytes, slab_scale(slab, at));
        at.col += part.cols;
        if (at.col == whole.col + whole.cols)
            at = (Position){at.row + part.rows, whole.col};
    }
    adder_finish(&adder);
}

// Whether a value is given by its code and its scale, with rows of codes in whole bytes.
static bool is_countable(const Slab *slab) {
    const Scheme *scheme = &slab->scheme;
    const Plane *codes = &scheme->planes[PLANE_CODES];
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    return slab_codes_are_dense(slab) && scheme->facet == FACET_VALUES && !scheme->transposed &&
           !scheme->rotation && !scheme_has(scheme, PLANE_ZEROS) && !scales->flat &&
           !scales->grouped && !scheme_has(scheme, PLANE_OUTER_SCALES) &&
           (codes->bits == 4 || codes->bits == 8) && codes->element != ELEMENT_TABLE &&
           !codes->down_word && !codes->flat && !codes->transposed &&
           codes->order <= ORDER_HIGH_FIRST;
}

static bool has_byte_scales(const Slab *slab) {
    const Plane *scales = &slab->scheme.planes[PLANE_SCALES];
    return scales->bits == 8 && scales->element != ELEMENT_TABLE && !scales->transposed &&
           !scales->down_word && scales->order == ORDER_LOW_FIRST && scales->block_cols % 2 == 0 &&
           slab->rect.col % scales->block_cols == 0 && slab->rect.cols % scales->block_cols == 0;
}

static bool has_large_blocks(const Slab *slab) {
    const Plane *scales = &slab->scheme.planes[PLANE_SCALES];
    return slab->scheme.planes[PLANE_CODES].bits == 8 &&
           (!plane_exists(scales) || min_i64(scales->block_rows, slab->rect.rows) *
                                             min_i64(scales->block_cols, slab->rect.cols) >=
                                         FEWEST_PER_BLOCK);
}

static void count_codes(Workspace *workspace, const Slab *slab, uint64_t *codes) {
    const Plane *plane = &slab->scheme.planes[PLANE_CODES];
    if (slab_codes_are_dense(slab) && 8 % plane->bits == 0) {
        uint32_t bytes[256] = {0};
        count_bytes(slab->bytes, slab->rect.rows * slab->rect.cols * plane->bits / 8, bytes);
        split_bytes(bytes, plane->bits, codes);
        return;
    }
    const Slab raw = slab_facet(slab, FACET_CODES);
    Tile *tile = &workspace->subject;
    for (TileWalk walk = tile_walk(&raw); tile_walk_next(&walk);) {
        tile_decode(tile, workspace->kernels, &walk.decoder, walk.rect, walk.shape.stride,
                    &workspace->scratch);
        for (int64_t row = 0; row < tile->rect.rows; row++)
            for (int64_t col = 0; col < tile->rect.cols; col++)
                codes[(uint8_t)tile->values[row * tile->stride + col]]++;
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
    const int64_t count = slab->rect.rows * slab->rect.cols;
    if (scheme_is_wide(&slab->scheme))
        add_wide(&flat, stats);
    else if (count < FEWEST_TO_COUNT)
        add_decoded(workspace, &flat, NULL, stats);
    else if (scheme_is_half(&slab->scheme))
        count_halves(slab->bytes, count, start_counting(workspace, COUNTING_HALVES, slab, stats));
    else if (is_countable(slab) && has_byte_scales(slab))
        count_pairs(slab, start_counting(workspace, COUNTING_PAIRS, slab, stats));
    else if (is_countable(slab) && has_large_blocks(slab))
        count_by_block(&flat, stats);
    else
        add_decoded(workspace, &flat, start_counting(workspace, COUNTING_KEYS, slab, stats), stats);
}
