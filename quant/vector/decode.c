// Decodes SCHEME_SCALED a row at a time: scales and zero points first, then the codes under them.
#include "quant/vector/declarations.h"
#include "quant/vector/fields.h"

constexpr int32_t GROUP_LIMIT = RUN_VALUES;

// The scales or the zero points of the run that is being decoded.
typedef struct {
    float values[RUN_VALUES + 2 * CELL];
    BlockFactors blocks; // a shift of 0 means one for each value
    Position loaded;     // the first field, by which the next row sees that it can keep them
} Factors;

static Position run_start(const Slab *slab, PlaneRole role, Position stored) {
    const Plane *plane = &slab->scheme.planes[role];
    if (plane->block_rows == 1 && plane->block_cols == 1 && !plane->flat)
        return stored;
    return slab_field_for(slab, role, stored);
}

static bool is_grouped_by_column(const Scheme *scheme, PlaneRole role) {
    return scheme->planes[role].grouped && scheme->planes[PLANE_GROUPS].block_cols != WHOLE_AXIS;
}

// How far along its line of values a position lies.
static int64_t distance_along(const Scheme *scheme, PlaneRole role, Position stored) {
    return stored.col + (scheme->planes[role].flat ? stored.row * scheme->cols : 0);
}

static void apply_outer_scales(const Slab *slab, Position stored, int64_t lead, int64_t count,
                               float *scales) {
    const Scheme *scheme = &slab->scheme;
    const int64_t block = scheme->planes[PLANE_SCALES].block_cols;
    const int64_t outer_block = scheme->planes[PLANE_OUTER_SCALES].block_cols;
    for (int64_t i = 0; i < count;) {
        const Position at = {stored.row, i == 0 ? stored.col : stored.col - lead + i * block};
        const float outer = slab_plane_value(slab, PLANE_OUTER_SCALES, at);
        const int64_t left =
            outer_block - distance_along(scheme, PLANE_OUTER_SCALES, at) % outer_block;
        const int64_t end = min_i64(count, i + ceil_div(left, block));
        for (; i < end; i++)
            scales[i] = scales[i] * outer + scheme->scale_offset;
    }
}

// Loads fields and turns them into the numbers that the formula uses.
static void load_applied(const Decoder *decoder, PlaneRole role, Position field, int64_t count,
                         float *out) {
    const Scheme *scheme = &decoder->slab->scheme;
    KERNEL(load_fields)(decoder, role, field, count, nullptr, out);
    if (role == PLANE_ZEROS && scheme->zero_rule == ZERO_PLUS_ONE) {
        const Reals wrap = reals_of((float)(1 << scheme->planes[role].bits));
        for (int64_t i = 0; i < count; i += LANES) {
            const Reals zero = reals_load(out + i) + 1.0F;
            reals_store(out + i, reals_choose(mask_less(zero, wrap), zero, reals_of(0)));
        }
    }
}

static void apply_global(const Decoder *decoder, int64_t count, float *scales) {
    const Scheme *scheme = &decoder->slab->scheme;
    const Reals global = reals_of(decoder->global);
    if (scheme_has(scheme, PLANE_GLOBAL))
        for (int64_t i = 0; i < count; i += LANES)
            reals_store(scales + i, SCALE_WITH_GLOBAL(scheme, reals_load(scales + i), global));
}

// Repeats each block's factor for its values, in place, from the end backwards.
static void spread_blocks(float *values, int64_t block, int64_t lead, int64_t count) {
    for (int64_t index = (lead + count - 1) / block; index >= 0; index--) {
        const float factor = values[index];
        const int64_t end = min_i64(count, (index + 1) * block - lead);
        for (int64_t i = max_i64(0, index * block - lead); i < end; i++)
            values[i] = factor;
    }
}

static void load_by_blocks(const Decoder *decoder, PlaneRole role, Position stored, int64_t count,
                           Factors *factors) {
    const Slab *slab = decoder->slab;
    const int64_t block = slab->scheme.planes[role].block_cols;
    const int64_t lead = distance_along(&slab->scheme, role, stored) - factors->loaded.col * block;
    const int64_t fields = quotient(lead + count - 1, block) + 1;
    load_applied(decoder, role, factors->loaded, fields, factors->values);
    if (role == PLANE_SCALES && scheme_has(&slab->scheme, PLANE_OUTER_SCALES))
        apply_outer_scales(slab, stored, lead, fields, factors->values);
    if (role == PLANE_SCALES)
        apply_global(decoder, fields, factors->values);
    if (block % CELL == 0 && lead % CELL == 0 && (block & (block - 1)) == 0)
        factors->blocks = (BlockFactors){factors->values, __builtin_ctzll((uint64_t)block), lead};
    else if (block > 1)
        spread_blocks(factors->values, block, lead, count);
}

static void load_by_group_map(const Decoder *decoder, PlaneRole role, Position stored,
                              int64_t count, int64_t groups, float *out) {
    const Slab *slab = decoder->slab;
    float by_group[GROUP_LIMIT + CELL];
    load_applied(decoder, role, (Position){slab_field_for(slab, role, stored).row, 0}, groups,
                 by_group);
    if (role == PLANE_SCALES)
        apply_global(decoder, groups, by_group);
    const uint8_t *map = slab_byte(slab, PLANE_GROUPS, (BitPlace){0, 4 * stored.col, 0});
    for (int64_t i = 0; i < count; i++)
        out[i] = by_group[load_u32(map + 4 * i)];
}

static void load_one_by_one(const Slab *slab, PlaneRole role, Position stored, int64_t count,
                            float *out) {
    for (int64_t i = 0; i < count; i++, stored.col++)
        out[i] = role == PLANE_SCALES ? slab_scale(slab, stored) : slab_zero(slab, stored);
}

static void load_factors(const Decoder *decoder, PlaneRole role, Position stored, int64_t count,
                         Factors *factors) {
    const Scheme *scheme = &decoder->slab->scheme;
    const Plane *plane = &scheme->planes[role];
    if (!plane_exists(plane)) {
        factors->values[0] =
            role == PLANE_SCALES ? SCALE_WITH_GLOBAL(scheme, 1, decoder->global) : 0;
        factors->blocks = (BlockFactors){factors->values, 62, 0};
        return;
    }
    const Position field = slab_field_for(decoder->slab, role, stored);
    if (!plane->flat && field.row == factors->loaded.row && field.col == factors->loaded.col)
        return;
    factors->loaded = field;
    factors->blocks = (BlockFactors){factors->values, 0, 0};
    const bool by_column = is_grouped_by_column(scheme, role);
    const int64_t groups = by_column ? ceil_div(scheme->cols, plane->block_cols) : 0;
    if ((role == PLANE_ZEROS && scheme->zero_rule == ZERO_PLUS_ONE_CARRIED) ||
        (by_column && (groups > GROUP_LIMIT || scheme->planes[PLANE_GROUPS].bits != 32)))
        load_one_by_one(decoder->slab, role, stored, count, factors->values);
    else if (by_column)
        load_by_group_map(decoder, role, stored, count, groups, factors->values);
    else
        load_by_blocks(decoder, role, stored, count, factors);
}

RULE Reals factors_at(const BlockFactors *factors, int64_t index) {
    return factors->shift ? block_factor(factors, index) : reals_load(factors->values + index);
}

// scheme_combine, for vectors.
static void combine(const Scheme *scheme, BlockFactors zeros, BlockFactors scales, int64_t count,
                    float *restrict out) {
    const bool offset = scheme->zero_rule == ZERO_IS_OFFSET;
    const float gain = scheme->gain != 0 ? scheme->gain : 1;
    const float bias = scheme->code_bias;
    for (int64_t i = 0; i < count; i += LANES) {
        const Reals zero = factors_at(&zeros, i);
        const Reals element = reals_load(out + i) - bias;
        const Reals scale = factors_at(&scales, i);
        const Reals value = offset ? APPLY_SCALE(scheme, element, scale) + zero
                                   : APPLY_SCALE(scheme, element - zero, scale);
        reals_store(out + i, value * gain);
    }
}

RULE void rotate_step(float *restrict values, int64_t count, int64_t stride) {
    for (int64_t first = 0; first < count; first += 4 * stride) {
        for (int64_t i = first; i < first + stride; i++) {
            const float a = values[i], b = values[i + stride];
            const float c = values[i + 2 * stride], d = values[i + 3 * stride];
            values[i] = ROTATE_FOUR(a, b, c, d, d);
            values[i + stride] = ROTATE_FOUR(a, b, c, d, c);
            values[i + 2 * stride] = ROTATE_FOUR(a, b, c, d, b);
            values[i + 3 * stride] = ROTATE_FOUR(a, b, c, d, a);
        }
    }
}

static void rotate(float *values, int64_t count, int32_t length) {
#pragma GCC unroll 4
    for (int64_t stride = 1; stride <= 64; stride *= 4)
        if (stride < length)
            rotate_step(values, count, stride);
}

static void decode_row(const Decoder *decoder, Position stored, int64_t count, Factors *scales,
                       Factors *zeros, float *out) {
    const Scheme *scheme = &decoder->slab->scheme;
    const Position codes = run_start(decoder->slab, PLANE_CODES, stored);
    load_factors(decoder, PLANE_SCALES, stored, count, scales);
    if (scheme->facet == FACET_SCALES) {
        for (int64_t i = 0; i < count; i += LANES)
            reals_store(out + i, factors_at(&scales->blocks, i));
        return;
    }
    if (scales->blocks.shift && scheme_only_multiplies(scheme)) {
        KERNEL(load_fields)(decoder, PLANE_CODES, codes, count, &scales->blocks, out);
    } else {
        load_factors(decoder, PLANE_ZEROS, stored, count, zeros);
        KERNEL(load_fields)(decoder, PLANE_CODES, codes, count, nullptr, out);
        combine(scheme, zeros->blocks, scales->blocks, count, out);
    }
    if (scheme->rotation)
        rotate(out, count, scheme->rotation);
}

static bool is_unscaled(const Scheme *scheme) {
    if (scheme->facet != FACET_VALUES)
        return scheme->facet == FACET_CODES;
    return scheme_only_multiplies(scheme) && !scheme_has(scheme, PLANE_SCALES) &&
           !scheme_has(scheme, PLANE_GLOBAL) && !scheme->rotation;
}

void KERNEL(decode_scaled)(const Decoder *decoder, Rect stored, float *out, int64_t stride) {
    const Scheme *scheme = &decoder->slab->scheme;
    if (decoder->rows_run_on && stored.cols == scheme->cols && stored.cols == stride &&
        stored.rows * stride <= RUN_VALUES)
        stored = (Rect){stored.row, 0, 1, stored.rows * stride};
    const int64_t count = scheme->rotation ? round_up(stored.cols, scheme->rotation) : stored.cols;
    const bool unscaled = is_unscaled(scheme);
    Factors scales;
    Factors zeros;
    scales.loaded = zeros.loaded = (Position){-1, -1};
    scales.blocks = (BlockFactors){scales.values, 0, 0};
    zeros.blocks = (BlockFactors){zeros.values, 0, 0};
    for (int64_t row = 0; row < stored.rows; row++, out += stride) {
        const Position start = {stored.row + row, stored.col};
        if (unscaled) {
            const Position codes = run_start(decoder->slab, PLANE_CODES, start);
            KERNEL(load_fields)(decoder, PLANE_CODES, codes, count, nullptr, out);
        } else {
            decode_row(decoder, start, count, &scales, &zeros, out);
        }
    }
}

void KERNEL(cell_scales)(const Decoder *decoder, Position stored, int64_t count, float *out) {
    const bool spans_two = decoder->slab->scheme.planes[PLANE_SCALES].block_cols > CELL;
    const int64_t blocks = spans_two ? count / CELL / 2 : count / CELL;
    const Position first = slab_field_for(decoder->slab, PLANE_SCALES, stored);
    float by_block[CELL_RUN_VALUES / CELL / 2 + CELL];
    float *loaded = spans_two ? by_block : out;
    KERNEL(load_fields)(decoder, PLANE_SCALES, first, blocks, nullptr, loaded);
    apply_global(decoder, blocks, loaded);
    for (int64_t block = 0; spans_two && block < blocks; block++)
        out[2 * block] = out[2 * block + 1] = by_block[block];
}
