#include "quant/vector/super_block_unpack.h"

#include "quant/super_block_octet.h"

typedef Octet OctetDecoder(const uint8_t *block, int32_t i);
typedef uint64_t TwoOctets [[gnu::vector_size(2 * OCTET)]];

RULE TwoOctets load_stripe(const uint8_t *block, Stripe stripe) {
    TwoOctets bytes;
    memcpy(&bytes, block + stripe.at / 8, sizeof bytes);
    return bytes >> stripe.at % 8 & EACH_BYTE * ((1U << stripe.bits) - 1);
}

RULE void unpack_codes(OctetDecoder *decoder, const uint8_t *block, int32_t i, uint8_t *out) {
    const OctetCodes codes = decoder(block, i).codes;
    if (codes.low.bits) {
        TwoOctets pair = load_stripe(block, codes.low);
        if (codes.high.bits)
            pair |= load_stripe(block, codes.high) << codes.low.bits;
        memcpy(out, &pair, sizeof pair);
    } else {
        const uint64_t second = decoder(block, i + OCTET).codes.bytes;
        memcpy(out, &codes.bytes, OCTET);
        memcpy(out + OCTET, &second, OCTET);
    }
}

// Unrolled, so that the compiler works out where each field lies.
RULE void unpack_as(OctetDecoder *decoder, SuperBlockType type, const uint8_t *restrict block,
                    int64_t count, float global, Unpacked *restrict unpacked) {
    const int32_t group = type.run < WIDE_GROUP ? NARROW_GROUP : WIDE_GROUP;
    unpacked->group = group;
    unpacked->levels = decoder(block, 0).levels;
    unpacked->has_minimums = decoder(block, 0).minimum.element != ELEMENT_NONE;
    for (int64_t at = 0, groups = 0; at < count; at += type.length, block += type.bytes) {
#pragma GCC unroll 16
        for (int32_t i = 0; i < type.length; i += 2 * OCTET)
            unpack_codes(decoder, block, i, unpacked->codes + at + i);
#pragma GCC unroll 16
        for (int32_t i = 0; i < type.length; i += group, groups++) {
            const Octet octet = with_global(decoder(block, i), global);
            unpacked->steps[groups] = octet.step;
            if (octet.minimum.element)
                unpacked->minimums[groups] = octet.minimum.value;
        }
    }
}

#define UNPACKER(id, name, ...)                                                                    \
    [[gnu::flatten, gnu::noinline]] static void unpack_##name(const uint8_t *restrict blocks,      \
                                                              int64_t count, float global,         \
                                                              Unpacked *restrict unpacked) {       \
        unpack_as(name##_octet, (SuperBlockType){id, #name, __VA_ARGS__}, blocks, count,           \
                  id == GGML_NVFP4 ? global : 1, unpacked);                                        \
    }
SUPER_BLOCK_TYPES(UNPACKER)

void KERNEL(super_block_unpack)(GgmlType type, const uint8_t *blocks, int64_t count, float global,
                                Unpacked *unpacked) {
#define ENTRY(id, name, ...) [id] = unpack_##name,
    static void (*const unpackers[GGML_ID_LIMIT])(const uint8_t *, int64_t, float,
                                                  Unpacked *) = {SUPER_BLOCK_TYPES(ENTRY)};
    unpackers[type](blocks, count, global, unpacked);
}

// The levels of the first `count` codes, which are the codes themselves or else put in `buffer`.
static const uint8_t *levels_of(const Unpacked *unpacked, int64_t count, uint8_t *buffer) {
    const Levels levels = unpacked->levels;
    if (!levels.table && !levels.bias)
        return unpacked->codes;
    const ByteLanes table =
        levels.table ? byte_lanes_table((const uint8_t *)levels.table) : (ByteLanes){};
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        const ByteLanes codes = (ByteLanes)words_load(unpacked->codes + i);
        const ByteLanes found = levels.table ? byte_lanes_lookup(table, low_nibbles(codes))
                                             : codes - (uint8_t)levels.bias;
        memcpy(buffer + i, &found, sizeof found);
    }
    return buffer;
}

RULE void store_values_as(int32_t group, const Unpacked *restrict unpacked,
                          const uint8_t *restrict levels, int64_t first, int64_t end,
                          float *restrict out) {
    for (int64_t at = first / group; at < end / group; at++, out += group) {
#pragma GCC unroll 8
        for (int32_t i = 0; i < group; i += LANES)
            reals_store(
                out + i,
                scaled_levels(unpacked, reals_from_ints(words_from_i8(levels + at * group + i)),
                              reals_of(unpacked->steps[at]), reals_of(unpacked->minimums[at])));
    }
}

void KERNEL(unpacked_values)(const Unpacked *unpacked, int64_t first, int64_t end, float *out) {
    alignas(64) uint8_t buffer[UNPACKED_LIMIT];
    const uint8_t *levels = levels_of(unpacked, end, buffer);
    if (unpacked->group == NARROW_GROUP)
        store_values_as(NARROW_GROUP, unpacked, levels, first, end, out);
    else
        store_values_as(WIDE_GROUP, unpacked, levels, first, end, out);
}
