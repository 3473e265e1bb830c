// Counts of float32 values by their top 16 bits: mergeable, and needing no range in advance.
// A key stands for the values from its own magnitude up to, but not including, the next key's.
#pragma once

#include "quant/basics.h"

constexpr int32_t HISTOGRAM_KEYS = 1 << 16;
constexpr int32_t GROUP_KEYS = 32;
constexpr int32_t BIN_LIMIT = 64;

// Half a megabyte, but clearing and merging cost only as much as the keys in use.
typedef struct {
    uint64_t counts[HISTOGRAM_KEYS];
    bool used[HISTOGRAM_KEYS / GROUP_KEYS]; // false only if a group's counts are all 0
} Histogram;

typedef struct {
    float value; // the key's own, which is the end of its range nearest to zero
    uint64_t count;
} HistogramEntry;

// Bins of one width, a power of two, whose edges are edges of keys too, so the counts are exact.
// A value on an edge counts in the bin farther from zero, and zero in the bin above it.
typedef struct {
    double first_edge, width;
    int32_t count;
    uint64_t counts[BIN_LIMIT];
} Bins;

static inline void histogram_add(Histogram *histogram, uint32_t key, uint64_t count) {
    histogram->counts[key] += count;
    histogram->used[key / GROUP_KEYS] = true;
}

// The key of a finite value; both zeros share one.
SHARED uint32_t histogram_key(float value) {
    const uint32_t key = float_bits(value) >> 16;
    return key == 0x8000 ? 0 : key;
}

void histogram_clear(Histogram *histogram);
void histogram_merge(Histogram *into, const Histogram *from);
int32_t histogram_entry_count(const Histogram *histogram);

// Writes the entries in ascending order of value and returns how many.
int32_t histogram_entries(const Histogram *histogram, HistogramEntry *entries);

Bins histogram_bins(const Histogram *histogram);

// The magnitude, to within 1/128, that this share of the values does not exceed; NaN if none.
double histogram_magnitude_quantile(const Histogram *histogram, double share, bool skip_zeros);
