// Statistics by counting: where few distinct values are possible, each is decoded only once.
#pragma once

#include "quant/kernels.h"

typedef enum {
    COUNTING_NOTHING,
    COUNTING_KEYS,       // top halves of values, whose moments are already in the tally
    COUNTING_HALVES,     // 16-bit codes
    COUNTING_BYTE_PAIRS, // two 8-bit codes, under the one scale of the matrix
    COUNTING_BYTES,      // a scale byte and an 8-bit code
    COUNTING_NIBBLES,    // 4-bit codes, sorted into a bucket for each scale byte
} Counting;

// Holds a whole number of blocks, and of the vector kernel's steps.
constexpr int32_t BUCKET_BYTES = 7 * 256;

// Neighbours go to different tables or buckets, so that none waits for the store of the last.
constexpr int32_t WAYS = 4;

// Counts that have not yet reached a tally. Starts zeroed, and takes one matrix between flushes.
typedef struct {
    alignas(64) uint32_t counts[HISTOGRAM_KEYS];
    uint8_t buckets[256 * WAYS][BUCKET_BYTES];
    uint64_t nibbles[256][16];
    uint32_t filled[256 * WAYS]; // 0 only for a bucket that has not been used
    Counting counting;
    Scheme scheme;
    float global; // for COUNTING_BYTE_PAIRS, the scale with it
} Counter;

// False, having done nothing, for a slab that must be decoded.
bool counter_add_slab(Counter *counter, const Kernels *kernels, const Slab *slab,
                      StatsTally *stats);

// Where Kernels.count_keys may count.
uint32_t *counter_keys(Counter *counter, const Kernels *kernels, StatsTally *stats);

void counter_flush(Counter *counter, const Kernels *kernels, StatsTally *stats);

// Adds dense codes of 1, 2, 4 or 8 bits to their counts.
void count_packed_codes(const Kernels *kernels, const uint8_t *bytes, int64_t size, int32_t bits,
                        uint64_t *codes);
