#include "quant/vector/fields.h"

#include "quant/vector/sums.h"

// How fields get from bytes into the low bits of words. The bits above them are left as they come.
typedef enum {
    FROM_EIGHTS,     // up to 4 bits: eight fields lie in one word
    FROM_FOURS,      // 5 to 7 bits: four do
    FROM_BYTES,      // also fields packed down in bytes
    FROM_HALVES,     // 16 bits
    FROM_WORDS,      // 32 bits
    FROM_WORDS_DOWN, // packed down in words, where a field may straddle two lines
} Packing;

typedef enum {
    AS_TABLE,
    AS_MIRRORED_TABLE,
    AS_MINIFLOAT,
    AS_FINITE_E4M3,
    AS_E8M0,
    AS_HALF,
    AS_FLOAT,
    AS_INTEGER
} Meaning;

typedef struct {
    const uint8_t *bytes;
    const uint8_t *next_line; // FROM_WORDS_DOWN
    const uint32_t *shifts;   // FROM_EIGHTS and FROM_FOURS, for each of 16 fields
    const float *table;
    int32_t bits, shift;
    Element element;
} FieldRun;

RULE Words load_fours(const FieldRun *run, int64_t index) {
    Words words;
    for (int32_t lane = 0; lane < LANES; lane++) {
        const int64_t bit = (index + (lane & ~3)) * run->bits;
        words[lane] = load_u32(run->bytes + (bit >> 3)) >> (bit & 7);
    }
    return words;
}

// `lane` is index % CELL, which unrolling makes a constant.
RULE Words load_words(const FieldRun *run, Packing packing, int64_t index, int32_t lane) {
    const uint8_t *eight = run->bytes + (uint64_t)index / 8 * (uint32_t)run->bits;
    switch (packing) {
    case FROM_EIGHTS:
        return words_of_eights(load_u32(eight), load_u32(eight + run->bits)) >>
               words_load((const uint8_t *)(run->shifts + lane % 8));
    case FROM_FOURS: return load_fours(run, index) >> words_load((const uint8_t *)run->shifts);
    case FROM_BYTES: return words_from_u8(run->bytes + index) >> run->shift;
    case FROM_HALVES: return words_from_u16(run->bytes + 2 * index);
    case FROM_WORDS: return words_load(run->bytes + 4 * index);
    default:
        return words_load(run->bytes + 4 * index) >> run->shift |
               words_load(run->next_line + 4 * index) << 1 << (31 - run->shift);
    }
}

typedef struct {
    uint32_t mantissa_bits, bias, nan_mask, nan_code;
} Minifloat;

RULE Minifloat minifloat_of(Element element) {
    switch (element) {
    case ELEMENT_E2M3: return (Minifloat){3, 1, 0, 1};
    case ELEMENT_E3M2: return (Minifloat){2, 3, 0, 1};
    case ELEMENT_E4M3FNUZ: return (Minifloat){3, 8, 0xff, 0x80};
    case ELEMENT_E5M2FNUZ: return (Minifloat){2, 16, 0xff, 0x80};
    default: return (Minifloat){3, 7, 0x7f, 0x7f};
    }
}

// Reads every code as a normal number, then corrects the subnormals, for which that is too much.
// No float32 subnormal arises, as some processors are a hundred times slower on those.
RULE Reals minifloat_values(Words codes, Minifloat format, int32_t bits) {
    const Words magnitude = (codes & ((1U << (bits - 1)) - 1)) << (23 - format.mantissa_bits);
    const Reals normal = reals_from_bits(magnitude + ((127 - format.bias) << 23));
    const Reals least_normal = reals_from_bits(words_of((128 - format.bias) << 23));
    const Reals value = reals_min(normal, reals_fma(normal, reals_of(2), -least_normal));
    const Mask is_nan = mask_equal(reals_from_bits(codes & format.nan_mask),
                                   reals_from_bits(words_of(format.nan_code)));
    return reals_choose(is_nan, reals_of(NAN),
                        reals_with_sign_of(value, reals_from_bits(codes << (32 - bits))));
}

RULE Reals e8m0_values(Words codes) {
    const Reals power = reals_max(reals_from_bits(codes << 23), reals_of(0x1p-127F));
    return reals_choose(mask_less(power, reals_of(INFINITY)), power, reals_of(NAN));
}

RULE Reals integer_values(Words codes, Element element, int32_t bits) {
    const Words sign = words_of(element == ELEMENT_INT ? 1U << (bits - 1) : 0);
    return reals_from_ints(((codes & (UINT32_MAX >> (32 - bits))) ^ sign) - sign);
}

RULE Reals load_values(const FieldRun *run, Packing packing, Meaning meaning, Table16 table,
                       int64_t index, int32_t lane) {
    if (meaning == AS_HALF && packing == FROM_HALVES)
        return reals_load_f16(run->bytes + 2 * index);
    if (meaning == AS_FINITE_E4M3) // a float16 with the same fields is 256 times too small
        return reals_from_halves(halves_from_i8(run->bytes + index) << 7 & 0xbfff) * 256.0F;
    const Words codes = load_words(run, packing, index, lane);
    switch (meaning) {
    case AS_TABLE: return table16_lookup(table, codes);
    case AS_MIRRORED_TABLE: return table16_lookup_mirrored(table, codes);
    case AS_MINIFLOAT: return minifloat_values(codes, minifloat_of(run->element), run->bits);
    case AS_E8M0: return e8m0_values(codes);
    case AS_HALF: return reals_from_f16(codes << 8);
    case AS_FLOAT: return reals_from_bits(packing == FROM_HALVES ? codes << 16 : codes);
    default: return integer_values(codes, run->element, run->bits);
    }
}

RULE void load_run(FieldRun run, Packing packing, Meaning meaning, int64_t count,
                   const BlockFactors *factors, float *restrict out) {
    const Table16 table = table16_load(run.table);
    if (!factors) {
#pragma GCC unroll 2
        for (int64_t cell = 0; cell < count; cell += CELL)
            for (int32_t lane = 0; lane < CELL; lane += LANES)
                reals_store(out + cell + lane,
                            load_values(&run, packing, meaning, table, cell + lane, lane));
        return;
    }
    const BlockFactors blocks = *factors;
#pragma GCC unroll 2
    for (int64_t cell = 0; cell < count; cell += CELL) {
        const Reals factor = block_factor(&blocks, cell);
        for (int32_t lane = 0; lane < CELL; lane += LANES)
            reals_store(out + cell + lane,
                        load_values(&run, packing, meaning, table, cell + lane, lane) * factor);
    }
}

// The commonest widths and elements get loops in which they are constants.
RULE FieldRun known(FieldRun run, int32_t bits, Element element) {
    run.bits = bits;
    run.element = element;
    run.shift = 0;
    return run;
}

// Fields of up to 4 bits. Only with 16 lanes is any table as fast as these two special kinds.
RULE void load_small(FieldRun run, Packing packing, int64_t count, const BlockFactors *factors,
                     float *out) {
    if (LANES < 16 && run.element == ELEMENT_E2M1) {
        load_run(run, packing, AS_MIRRORED_TABLE, count, factors, out);
    } else if (LANES < 16 && run.element == ELEMENT_UINT) {
        load_run(run, packing, AS_INTEGER, count, factors, out);
    } else {
        load_run(run, packing, AS_TABLE, count, factors, out);
    }
}

RULE bool has_e4m3_nan(const uint8_t *bytes, int64_t count) {
    Words carries = words_of(0);
    for (int64_t i = 0; i < count; i += 4 * LANES)
        carries |= (words_load(bytes + i) & 0x7f7f7f7f) + 0x01010101;
    return any_bit(carries & 0x80808080);
}

RULE bool load_bytes(FieldRun run, int64_t count, const BlockFactors *factors, float *out) {
    const FieldRun whole = known(run, 8, run.element);
    if (run.bits <= 4)
        load_small(run, FROM_BYTES, count, factors, out);
    else if (run.element == ELEMENT_E4M3 && !has_e4m3_nan(run.bytes, count))
        load_run(whole, FROM_BYTES, AS_FINITE_E4M3, count, factors, out);
    else if (run.element == ELEMENT_E4M3 || run.element == ELEMENT_E4M3FNUZ ||
             run.element == ELEMENT_E5M2FNUZ)
        load_run(whole, FROM_BYTES, AS_MINIFLOAT, count, factors, out);
    else if (run.element == ELEMENT_E5M2)
        load_run(whole, FROM_BYTES, AS_HALF, count, factors, out);
    else if (run.element == ELEMENT_E8M0)
        load_run(whole, FROM_BYTES, AS_E8M0, count, factors, out);
    else if (run.element == ELEMENT_INT || run.element == ELEMENT_UINT)
        load_run(whole, FROM_BYTES, AS_INTEGER, count, factors, out);
    else
        return false;
    return true;
}

static bool load_wide(FieldRun run, int64_t count, const BlockFactors *factors, float *out) {
    if (run.element == ELEMENT_BF16)
        load_run(run, FROM_HALVES, AS_FLOAT, count, factors, out);
    else if (run.element == ELEMENT_F16)
        load_run(run, FROM_HALVES, AS_HALF, count, factors, out);
    else if (run.element == ELEMENT_F32)
        load_run(run, FROM_WORDS, AS_FLOAT, count, factors, out);
    else if (run.bits == 16)
        load_run(run, FROM_HALVES, AS_INTEGER, count, factors, out);
    else
        return false;
    return true;
}

static bool load_narrow(FieldRun run, FieldOrder order, int64_t count, const BlockFactors *factors,
                        float *out) {
    const Words lanes_in_group = words_of(run.bits <= 4 ? 7 : 3);
    static const uint32_t slots[][16] = {
        [ORDER_LOW_FIRST] = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7},
        [ORDER_HIGH_FIRST] = {1, 0, 3, 2, 5, 4, 7, 6, 1, 0, 3, 2, 5, 4, 7, 6},
        [ORDER_AWQ] = {0, 4, 1, 5, 2, 6, 3, 7, 0, 4, 1, 5, 2, 6, 3, 7},
    };
    uint32_t shifts[16];
    for (int32_t lane = 0; lane < 16; lane += LANES) {
        const Words slot = words_load((const uint8_t *)&slots[order][lane]) & lanes_in_group;
        const Words shift = slot * (uint32_t)run.bits;
        memcpy(shifts + lane, &shift, sizeof shift);
    }
    run.shifts = shifts;
    if (run.bits == 4)
        load_small(known(run, 4, run.element), FROM_EIGHTS, count, factors, out);
    else if (run.bits < 4)
        load_small(run, FROM_EIGHTS, count, factors, out);
    else if (run.element == ELEMENT_INT || run.element == ELEMENT_UINT)
        load_run(run, FROM_FOURS, AS_INTEGER, count, factors, out);
    else if (run.element == ELEMENT_E2M3 || run.element == ELEMENT_E3M2)
        load_run(run, FROM_FOURS, AS_MINIFLOAT, count, factors, out);
    else
        return false;
    return true;
}

static bool load_down_words(FieldRun run, int64_t line_bytes, int64_t count,
                            const BlockFactors *factors, float *out) {
    run.next_line = run.shift + run.bits > 32 ? run.bytes + line_bytes : run.bytes;
    if (run.bits <= 4)
        load_small(run, FROM_WORDS_DOWN, count, factors, out);
    else if (run.bits <= 8 && (run.element == ELEMENT_INT || run.element == ELEMENT_UINT))
        load_run(run, FROM_WORDS_DOWN, AS_INTEGER, count, factors, out);
    else
        return false;
    return true;
}

static Element element_to_load(const Scheme *scheme, PlaneRole role) {
    const bool raw = role == PLANE_CODES && scheme->facet == FACET_CODES;
    return raw ? ELEMENT_UINT : scheme->planes[role].element;
}

// The short rows of a tall tile lie too far apart for the processor to see them coming.
RULE void prefetch_below(const uint8_t *bytes, int64_t size, int64_t line_bytes) {
    constexpr int32_t LINES_AHEAD = 4;
    for (int64_t at = 0; at < size && size <= 512; at += 64)
        __builtin_prefetch(bytes + LINES_AHEAD * line_bytes + at);
}

// False for the rare arrangements that have no vector loop.
static bool load_vectors(const Decoder *decoder, PlaneRole role, Position first, int64_t count,
                         const BlockFactors *factors, float *out) {
    const Slab *slab = decoder->slab;
    const Plane *plane = &slab->scheme.planes[role];
    const bool is_swizzled = plane->order == ORDER_SWIZZLED && count <= RUN_VALUES;
    if (plane->transposed || (plane->order > ORDER_AWQ && !is_swizzled))
        return false;
    FieldRun run = {.table = decoder->small_values[role],
                    .bits = plane->bits,
                    .element = element_to_load(&slab->scheme, role)};
    alignas(64) uint8_t spare[RUN_VALUES + SLAB_SLACK];
    if (is_swizzled) {
        run.bytes = slab_field_bytes(slab, role, first, count, spare);
    } else if (plane->down_word) {
        const BitPlace place = plane_locate(plane, first, 0);
        const int32_t byte_in_word = (int32_t)(place.byte - first.col * plane->down_word);
        run.bytes = slab_byte(slab, role, place) - byte_in_word;
        run.shift = 8 * byte_in_word + place.shift;
        prefetch_below(run.bytes, count * plane->down_word, slab->planes[role].window.bytes);
        if (plane->down_word == 4)
            return load_down_words(run, slab->planes[role].window.bytes, count, factors, out);
        if (plane->down_word != 1 || 8 % run.bits != 0)
            return false;
    } else {
        run.bytes = slab_byte(slab, role, (BitPlace){first.row, first.col * run.bits / 8, 0});
        prefetch_below(run.bytes, count * run.bits / 8, slab->planes[role].window.bytes);
        if (run.bits < 8)
            return first.col % 8 == 0 && load_narrow(run, plane->order, count, factors, out);
    }
    return run.bits <= 8 ? load_bytes(run, count, factors, out)
                         : load_wide(run, count, factors, out);
}

void KERNEL(load_fields)(const Decoder *decoder, PlaneRole role, Position first, int64_t count,
                         const BlockFactors *factors, float *out) {
    if (load_vectors(decoder, role, first, count, factors, out))
        return;
    const Slab *slab = decoder->slab;
    const bool raw = element_to_load(&slab->scheme, role) == ELEMENT_UINT;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t code = slab_field(slab, role, (Position){first.row, first.col + i});
        const float value = raw ? (float)code : slab_code_value(slab, role, code);
        out[i] = factors ? value * reals_first(block_factor(factors, i)) : value;
    }
}
