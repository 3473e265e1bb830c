// GGUF's block types in one common form, which is all that the vector kernels work on.
#pragma once

#include "quant/kernels.h"
#include "quant/super_block.h"
#include "quant/super_block_fields.h"

constexpr int32_t VECTOR_BYTES = 4 * LANES;
constexpr int32_t NARROW_GROUP = 16;
constexpr int32_t WIDE_GROUP = 32;
constexpr int32_t LONGEST_BLOCK = 256;
constexpr int32_t UNPACKED_LIMIT = RUN_VALUES + LONGEST_BLOCK; // as a run may start inside a block

//     value = level(code) x step + minimum
typedef struct {
    alignas(64) uint8_t codes[UNPACKED_LIMIT];
    alignas(64) float steps[UNPACKED_LIMIT / NARROW_GROUP], minimums[UNPACKED_LIMIT / NARROW_GROUP];
    Levels levels;
    int32_t group; // the values that have one step and minimum
    bool has_minimums;
} Unpacked;

// Unpacks as many whole blocks as hold `count` values. `global` is super_block_global's.
void KERNEL(super_block_unpack)(GgmlType type, const uint8_t *blocks, int64_t count, float global,
                                Unpacked *unpacked);

// The values from `first` up to `end`, which are multiples of WIDE_GROUP.
void KERNEL(unpacked_values)(const Unpacked *unpacked, int64_t first, int64_t end, float *out);

// Where there is a minimum, level x step is exact, so they may fuse.
RULE Reals scaled_levels(const Unpacked *unpacked, Reals levels, Reals steps, Reals minimums) {
    return unpacked->has_minimums ? reals_fma(levels, steps, minimums) : levels * steps;
}
