#include "quant/counter.h"

// A smaller block costs more to turn into statistics than to decode.
constexpr int32_t FEWEST_PER_BLOCK = 1024;

typedef struct {
    Counter *counter;
    const Kernels *kernels;
    const Slab *slab;
    StatsTally *stats;
} Count;

static uint32_t *start_counting(Count count, Counting counting, float global) {
    Counter *counter = count.counter;
    if (counter->counting != counting) {
        counter_flush(counter, count.kernels, count.stats);
        counter->counting = counting;
        counter->global = global;
        if (count.slab)
            counter->scheme = count.slab->scheme;
    }
    return counter->counts;
}

uint32_t *counter_keys(Counter *counter, const Kernels *kernels, StatsTally *stats) {
    return start_counting((Count){counter, kernels, nullptr, stats}, COUNTING_KEYS, 1);
}

static void count_halves(const uint8_t *bytes, int64_t count, uint32_t *counts) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        uint16_t code;
        memcpy(&code, bytes + 2 * i, sizeof code);
        counts[code]++;
    }
}

// Into `ways` tables of 256 counts, which take turns.
static inline void count_bytes(const uint8_t *restrict bytes, int64_t count, int32_t ways,
                               uint32_t *restrict counts) {
    int64_t i = 0;
    for (; i + 8 <= count; i += 8)
#pragma GCC unroll 8
        for (int32_t turn = 0; turn < 8; turn++)
            (counts + turn % ways * 256)[bytes[i + turn]]++;
    for (; i < count; i++)
        counts[bytes[i]]++;
}

// Sums the tables into the first, and adds that to `codes`.
static void gather_ways(uint32_t *restrict counts, uint64_t *restrict codes) {
    for (int32_t code = 0; code < 256; code++) {
#pragma GCC unroll 4
        for (int32_t way = 1; way < WAYS; way++)
            counts[code] += counts[way * 256 + code];
        codes[code] += counts[code];
    }
}

void count_packed_codes(const Kernels *kernels, const uint8_t *bytes, int64_t size, int32_t bits,
                        uint64_t *codes) {
    uint64_t nibbles[16] = {};
    if (bits == 8) {
        uint32_t counts[WAYS * 256] = {};
        count_bytes(bytes, size, WAYS, counts);
        gather_ways(counts, codes);
        return;
    }
    kernels->count_nibbles(bytes, size, nibbles);
    for (int32_t shift = 0; shift < 4; shift += bits)
        for (int32_t nibble = 0; nibble < 16; nibble++)
            codes[nibble >> shift & ((1 << bits) - 1)] += nibbles[nibble];
}

// Blocks along a row, and the byte that scales each.
typedef struct {
    const uint8_t *codes, *scales;
    int64_t count;
} BlockRun;

static void count_scaled_bytes(Count count, BlockRun run) {
    const int64_t block = count.slab->scheme.planes[PLANE_SCALES].block_cols;
    for (int64_t i = 0; i < run.count; i++)
        count_bytes(run.codes + i * block, block, 1, count.counter->counts + 256 * run.scales[i]);
}

// Nibbles are counted by vector only in long runs, so blocks are first sorted by their scale. This
// takes up to WAYS blocks, and finds all their places before it stores anything.
[[gnu::always_inline]] static inline void sort_blocks(Count count, const uint8_t *codes,
                                                      const uint8_t *scales, int32_t blocks,
                                                      uint32_t block_bytes) {
    Counter *counter = count.counter;
    size_t buckets[WAYS];
    uint32_t places[WAYS];
#pragma GCC unroll 4
    for (int32_t way = 0; way < blocks; way++) {
        buckets[way] = (size_t)scales[way] * WAYS + (size_t)way;
        places[way] = counter->filled[buckets[way]];
    }
#pragma GCC unroll 4
    for (int32_t way = 0; way < blocks; way++) {
        uint8_t *bucket = counter->buckets[buckets[way]];
        if (__builtin_expect(places[way] == BUCKET_BYTES, 0)) {
            count.kernels->count_nibbles(bucket, BUCKET_BYTES, counter->nibbles[scales[way]]);
            places[way] = 0;
        }
        counter->filled[buckets[way]] = places[way] + block_bytes;
        memcpy(bucket + places[way], codes + (size_t)way * block_bytes, block_bytes);
    }
}

[[gnu::always_inline]] static inline void sort_run(Count count, BlockRun run,
                                                   uint32_t block_bytes) {
    int64_t block = 0;
    for (; block + WAYS <= run.count; block += WAYS)
        sort_blocks(count, run.codes + block * block_bytes, run.scales + block, WAYS, block_bytes);
    for (; block < run.count; block++)
        sort_blocks(count, run.codes + block * block_bytes, run.scales + block, 1, block_bytes);
}

static void sort_nibbles(Count count, BlockRun run) {
    if (count.slab->scheme.planes[PLANE_SCALES].block_cols == 16)
        sort_run(count, run, 8);
    else
        sort_run(count, run, 16);
}

static void count_block_runs(Count count, Counting counting,
                             void (*add)(Count count, BlockRun run)) {
    const Slab *slab = count.slab;
    const int64_t block = slab->scheme.planes[PLANE_SCALES].block_cols;
    const int64_t block_bytes = block * scheme_code_bits(&slab->scheme) / 8;
    const int64_t rows = slab_rows_run_on(slab) ? 1 : slab->rect.rows;
    const int64_t blocks = slab->rect.rows / rows * slab->rect.cols / block;
    start_counting(count, counting, slab_global(slab));
    uint8_t spare[RUN_VALUES + CELL];
    BlockRun run = {.codes = slab->bytes};
    for (int64_t row = slab->rect.row; row < slab->rect.row + rows; row++) {
        const Position first = slab_field_for(slab, PLANE_SCALES, (Position){row, slab->rect.col});
        for (int64_t done = 0; done < blocks; done += run.count) {
            run.count = min_i64(RUN_VALUES, blocks - done);
            run.scales = slab_field_bytes(
                slab, PLANE_SCALES, (Position){first.row, first.col + done}, run.count, spare);
            add(count, run);
            run.codes += run.count * block_bytes;
        }
    }
}

static bool has_one_scale(const Scheme *scheme) {
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    return !plane_exists(scales) ||
           (scales->block_rows >= scheme->rows && scales->block_cols >= scheme->cols);
}

// The part of the slab under the same scale as its value at `at`, which is that part's first.
static Rect shared_part(const Slab *slab, Position at) {
    const Rect whole = slab->rect;
    if (has_one_scale(&slab->scheme))
        return whole;
    const Rect block = scheme_block_at(&slab->scheme, at);
    return (Rect){at.row, at.col, min_i64(block.row + block.rows, whole.row + whole.rows) - at.row,
                  min_i64(block.col + block.cols, whole.col + whole.cols) - at.col};
}

// Counts of 8-bit codes under one scale.
typedef struct {
    float elements[256];
    uint32_t counts[WAYS * 256];
    float scale;
} CodeCounts;

static void add_counts(Count count, CodeCounts *held) {
    gather_ways(held->counts, count.stats->codes);
    count.kernels->add_counted(held->elements, held->scale, held->counts, &count.stats->moments,
                               counter_keys(count.counter, count.kernels, count.stats));
    memset(held->counts, 0, sizeof held->counts);
}

static void count_by_block(Count count) {
    const Slab *slab = count.slab;
    const Rect whole = slab->rect;
    CodeCounts held = {.scale = slab_scale(slab, (Position){whole.row, whole.col})};
    for (uint32_t code = 0; code < 256; code++)
        held.elements[code] = slab_code_value(slab, PLANE_CODES, code);
    for (Position at = {whole.row, whole.col}; at.row < whole.row + whole.rows;) {
        const Rect part = shared_part(slab, at);
        const float scale = slab_scale(slab, at);
        if (float_bits(scale) != float_bits(held.scale))
            add_counts(count, &held);
        held.scale = scale;
        for (int64_t row = part.row; row < part.row + part.rows; row++)
            count_bytes(slab_byte(slab, PLANE_CODES, (BitPlace){row, part.col, 0}), part.cols, WAYS,
                        held.counts);
        at.col += part.cols;
        if (at.col == whole.col + whole.cols)
            at = (Position){at.row + part.rows, whole.col};
    }
    add_counts(count, &held);
}

static bool has_byte_scales(const Slab *slab) {
    const Plane *scales = &slab->scheme.planes[PLANE_SCALES];
    return scales->bits == 8 && scales->element != ELEMENT_TABLE && !scales->transposed &&
           !scales->down_word &&
           (scales->order == ORDER_LOW_FIRST || scales->order == ORDER_SWIZZLED) &&
           scales->block_cols % CELL == 0 && slab->rect.col % scales->block_cols == 0 &&
           slab->rect.cols % scales->block_cols == 0;
}

static bool add_nibbles(Count count) {
    const int64_t block = count.slab->scheme.planes[PLANE_SCALES].block_cols;
    if (!has_byte_scales(count.slab) || block > 32)
        return false;
    count_block_runs(count, COUNTING_NIBBLES, sort_nibbles);
    return true;
}

static bool add_bytes(Count count) {
    const Slab *slab = count.slab;
    const Rect rect = slab->rect;
    const Position first = {rect.row, rect.col};
    const Plane *scales = &slab->scheme.planes[PLANE_SCALES];
    const bool one_scale = has_one_scale(&slab->scheme);
    if (one_scale && count.kernels->counts_byte_pairs && rect.rows * rect.cols % 2 == 0)
        count_halves(slab->bytes, rect.rows * rect.cols / 2,
                     start_counting(count, COUNTING_BYTE_PAIRS, slab_scale(slab, first)));
    else if (has_byte_scales(slab))
        count_block_runs(count, COUNTING_BYTES, count_scaled_bytes);
    else if (one_scale ||
             min_i64(scales->block_rows, rect.rows) * min_i64(scales->block_cols, rect.cols) >=
                 FEWEST_PER_BLOCK)
        count_by_block(count);
    else
        return false;
    return true;
}

static bool has_whole_super_blocks(const Slab *slab) {
    const int64_t length = slab->scheme.planes[PLANE_CODES].block_cols;
    const Rect stored = slab_stored_rect(slab);
    return slab->scheme.kind == SCHEME_SUPER_BLOCK && slab->scheme.facet == FACET_VALUES &&
           stored.col % length == 0 && stored.cols % length == 0;
}

bool counter_add_slab(Counter *counter, const Kernels *kernels, const Slab *slab,
                      StatsTally *stats) {
    const Count count = {counter, kernels, slab, stats};
    if (scheme_is_half(&slab->scheme)) {
        count_halves(slab->bytes, slab->rect.rows * slab->rect.cols,
                     start_counting(count, COUNTING_HALVES, 1));
        return true;
    }
    if (kernels->add_super_blocks && has_whole_super_blocks(slab)) {
        kernels->add_super_blocks(slab, stats, counter_keys(counter, kernels, stats));
        return true;
    }
    return slab_is_countable(slab) &&
           (scheme_code_bits(&slab->scheme) == 4 ? add_nibbles(count) : add_bytes(count));
}
