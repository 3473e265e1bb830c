// Statistics of GGUF blocks. Where a group has no more codes than values, the key of each code is
// raised once, by the number of values that have it. A vector then takes a group in each lane.
#include "quant/counter.h"
#include "quant/super_block_octet.h"
#include "quant/vector/count.h"
#include "quant/vector/super_block.h"
#include "quant/vector/super_block_unpack.h"

constexpr int32_t FEW_CODES = 16;
constexpr int32_t MOST_WORDS = WIDE_GROUP / 4;

// The value of each code in each group of a run, and how often it occurs there.
typedef struct {
    alignas(64) float values[RUN_VALUES];
    uint32_t counts[RUN_VALUES];
    Words totals[FEW_CODES];
    float levels[FEW_CODES];
    int32_t codes;
} Census;

// Word j of each group goes to vector j.
RULE void load_groups(const uint8_t *codes, int32_t words, Reals *vectors) {
    for (int32_t j = 0; j < words; j++)
        vectors[j] = reals_from_bits(words_load(codes + j * VECTOR_BYTES));
#pragma GCC unroll 3
    for (int32_t round = 1; round < words; round *= 2) {
        Reals dealt[MOST_WORDS];
        for (int32_t pair = 0; pair < words / 2; pair++) {
            dealt[pair] = reals_evens(vectors[2 * pair], vectors[2 * pair + 1]);
            dealt[pair + words / 2] = reals_odds(vectors[2 * pair], vectors[2 * pair + 1]);
        }
        for (int32_t j = 0; j < words; j++)
            vectors[j] = dealt[j];
    }
}

// Takes LANES groups, from number `first` on.
RULE void count_groups(int32_t group, const Unpacked *restrict unpacked, int64_t first,
                       Census *restrict census) {
    Reals vectors[MOST_WORDS];
    load_groups(unpacked->codes + first * group, group / 4, vectors);
    for (int32_t pair = 0; pair < census->codes / 2; pair++) {
        ByteLanes sums = {};
        for (int32_t j = 0; j < group / 4; j++)
            sums += byte_lanes_lookup(pair_marks(pair), (ByteLanes)vectors[j]);
        for (int32_t odd = 0; odd < 2; odd++) {
            const int32_t code = 2 * pair + odd;
            const int64_t at = first * census->codes + code * LANES;
            const Words by_byte = (Words)(odd ? high_nibbles(sums) : low_nibbles(sums));
            const Words counts = words_byte_sums(by_byte);
            census->totals[code] += counts;
            memcpy(census->counts + at, &counts, sizeof counts);
            reals_store(census->values + at, scaled_levels(unpacked, reals_of(census->levels[code]),
                                                           reals_load(unpacked->steps + first),
                                                           reals_load(unpacked->minimums + first)));
        }
    }
}

// Of a whole run.
static void count_by_group(const Unpacked *unpacked, int32_t codes, uint64_t *code_counts,
                           uint32_t *keys) {
    Census census;
    census.codes = codes;
    for (int32_t code = 0; code < codes; code++) {
        census.totals[code] = words_of(0);
        census.levels[code] = level_of(unpacked->levels, code);
    }
    const int64_t groups = quotient(RUN_VALUES, unpacked->group);
    for (int64_t first = 0; first < groups; first += LANES)
        if (unpacked->group == NARROW_GROUP)
            count_groups(NARROW_GROUP, unpacked, first, &census);
        else
            count_groups(WIDE_GROUP, unpacked, first, &census);
#pragma GCC unroll 8
    for (int64_t i = 0; i < groups * codes; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): every group was counted
        keys[top_half(census.values + i)] += census.counts[i];
    for (int32_t code = 0; code < codes; code++)
        code_counts[code] += words_sum(census.totals[code]);
}

void KERNEL(add_super_blocks)(const Slab *slab, StatsTally *stats, uint32_t *keys) {
    const SuperBlockType *type = super_block_type(slab->scheme.variant);
    const float global = super_block_global(slab, type->id);
    const uint8_t *blocks = slab->bytes + slab->planes[PLANE_CODES].start;
    for (int64_t left = slab->rect.rows * slab->rect.cols; left > 0; left -= RUN_VALUES) {
        const int64_t count = min_i64(RUN_VALUES, left);
        Unpacked unpacked;
        alignas(64) float values[RUN_VALUES + RUN_SLACK];
        KERNEL(super_block_unpack)(type->id, blocks, count, global, &unpacked);
        KERNEL(unpacked_values)(&unpacked, 0, count, values);
        KERNEL(moments)(values, count, &stats->moments);
        if (1 << type->code_bits <= FEW_CODES && count == RUN_VALUES) {
            count_by_group(&unpacked, 1 << type->code_bits, stats->codes, keys);
        } else {
            KERNEL(count_keys)(values, count, keys);
            count_packed_codes(&reference_kernels, unpacked.codes, count, 8, stats->codes);
        }
        blocks += quotient(count, type->length) * type->bytes;
    }
}
