#include "quant/vector/super_block.h"

#include "quant/super_block_octet.h"

// Every type has one scale for a pair of octets, and a rectangle's edges are on those of groups.
enum { PAIR = 2 * OCTET, GROUP = 2 * PAIR, RUN_LIMIT = 8 * LANES };

typedef uint8_t Bytes __attribute__((vector_size(PAIR)));
typedef uint64_t TwoOctets __attribute__((vector_size(PAIR)));
typedef Octet OctetDecoder(const uint8_t *block, int32_t i);

RULE Bytes bytes_lookup(const int8_t *table, Bytes indices) {
    Bytes entries;
    memcpy(&entries, table, sizeof entries);
#if LANES > 4
    return (Bytes)_mm_shuffle_epi8((__m128i)entries, (__m128i)indices);
#elif defined(__aarch64__)
    return vqtbl1q_u8(entries, indices);
#else
    for (int32_t i = 0; i < PAIR; i++)
        indices[i] = entries[indices[i]];
    return indices;
#endif
}

// A stripe's bits for the values from k on, moved up by `above`.
RULE Words load_stripe(const uint8_t *block, Stripe stripe, int32_t k, int32_t above) {
    const Words bytes = words_from_u8(block + stripe.at / 8 + k);
    const int32_t shift = stripe.at % 8;
    if (shift + stripe.bits == 8 && above == 0)
        return bytes >> shift;
    return (shift > above ? bytes >> (shift - above) : bytes << (above - shift)) &
           ((1U << stripe.bits) - 1) << above;
}

RULE Bytes pair_codes(OctetDecoder *decoder, const uint8_t *block, int32_t i) {
    return (Bytes)(TwoOctets){decoder(block, i).codes.bytes, decoder(block, i + OCTET).codes.bytes};
}

// The levels of the pair at i, from its value k on.
RULE Words load_levels(OctetDecoder *decoder, const uint8_t *block, int32_t i, int32_t k) {
    const Octet octet = decoder(block, i);
    const Stripe low = octet.codes.low;
    if (low.bits == 8)
        return words_from_i8(block + low.at / 8 + k);
    if (low.bits && !octet.levels.table) {
        Words codes = load_stripe(block, low, k, 0);
        if (octet.codes.high.bits)
            codes |= load_stripe(block, octet.codes.high, k, low.bits);
        return codes - (uint32_t)octet.levels.bias;
    }
    const Bytes codes = pair_codes(decoder, block, i);
    const Bytes levels = octet.levels.table ? bytes_lookup(octet.levels.table, codes)
                                            : codes - (uint8_t)octet.levels.bias;
    return words_from_i8((const uint8_t *)&levels + k);
}

// Decodes `count` values from i on. All is loaded before anything is stored, which lets the
// compiler share the loads. Where there is a minimum, level x step is exact, so they may fuse.
RULE void decode_run(OctetDecoder *decoder, const uint8_t *block, int32_t i, int32_t count,
                     float global, float *out) {
    Reals values[RUN_LIMIT / LANES];
#pragma GCC unroll 32
    for (int32_t k = 0; k < count; k += LANES) {
        const int32_t pair = i + (k & -PAIR);
        const Octet octet = with_global(decoder(block, pair), global);
        const Reals levels = reals_from_ints(load_levels(decoder, block, pair, k % PAIR));
        values[k / LANES] = octet.minimum.element ? reals_fma(levels, reals_of(octet.step),
                                                              reals_of(octet.minimum.value))
                                                  : levels * octet.step;
    }
#pragma GCC unroll 32
    for (int32_t k = 0; k < count; k += LANES)
        reals_store(out + k, values[k / LANES]);
}

// Unrolled, so that the compiler works out where each field lies.
RULE void decode_block(OctetDecoder *decoder, int32_t length, const uint8_t *block, float global,
                       float *out) {
    const int32_t run = length < RUN_LIMIT ? length : RUN_LIMIT;
#pragma GCC unroll 8
    for (int32_t i = 0; i < length; i += run)
        decode_run(decoder, block, i, run, global, out + i);
}

RULE void decode_pair(OctetDecoder *decoder, const uint8_t *block, int32_t i, Facet facet,
                      float global, float *out) {
    if (facet == FACET_VALUES) {
        decode_run(decoder, block, i, PAIR, global, out);
        return;
    }
    const Octet octet = with_global(decoder(block, i), global);
    const Bytes codes = pair_codes(decoder, block, i);
    for (int32_t k = 0; k < PAIR; k += LANES)
        reals_store(out + k, facet == FACET_SCALES
                                 ? reals_of(octet_scale(&octet))
                                 : reals_from_ints(words_from_u8((const uint8_t *)&codes + k)));
}

RULE void decode_as(OctetDecoder *decoder, int32_t length, int32_t bytes, float global,
                    const Slab *slab, Rect stored, float *out, int64_t stride) {
    const Facet facet = slab->scheme.facet;
    const int64_t cols = round_up(stored.cols, GROUP);
    const uint8_t *line = super_block_bytes(slab, (Position){stored.row, stored.col});
    const int64_t pitch = slab->planes[PLANE_CODES].window.bytes;
    for (int64_t row = 0; row < stored.rows; row++, line += pitch, out += stride) {
        const uint8_t *block = line;
        for (int64_t start = -(stored.col % length); start < cols;
             start += length, block += bytes) {
            for (; facet == FACET_VALUES && start >= 0 && start + length <= cols;
                 start += length, block += bytes)
                decode_block(decoder, length, block, global, out + start);
            for (int64_t col = max_i64(start, 0); col < min_i64(start + length, cols); col += PAIR)
                decode_pair(decoder, block, (int32_t)(col - start) & (length - PAIR), facet, global,
                            out + col);
        }
    }
}

#define DECODER(id, name, length, bytes, ...)                                                      \
    __attribute__((flatten)) static void decode_##name(const Slab *slab, Rect stored, float *out,  \
                                                       int64_t stride) {                           \
        decode_as(name##_octet, length, bytes, super_block_global(slab, id), slab, stored, out,    \
                  stride);                                                                         \
    }
SUPER_BLOCK_TYPES(DECODER)

void KERNEL(super_block_decode)(const Slab *slab, Rect stored, float *out, int64_t stride) {
#define ENTRY(id, name, ...) [id] = decode_##name,
    static void (*const decoders[GGML_ID_LIMIT])(const Slab *, Rect, float *,
                                                 int64_t) = {SUPER_BLOCK_TYPES(ENTRY)};
    decoders[slab->scheme.variant](slab, stored, out, stride);
}
