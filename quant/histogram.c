#include "quant/histogram.h"

constexpr int32_t SIGN_KEY = 0x8000;
constexpr int32_t GROUP_COUNT = HISTOGRAM_KEYS / GROUP_KEYS;

static float key_value(uint32_t key) {
    return float_from_bits(key << 16);
}

// The first key of the first group in use from `key` upward, or HISTOGRAM_KEYS.
static uint32_t next_group(const Histogram *histogram, uint32_t key) {
    const uint32_t group = key / GROUP_KEYS;
    const bool *found = memchr(histogram->used + group, true, GROUP_COUNT - group);
    return found ? (uint32_t)(found - histogram->used) * GROUP_KEYS : HISTOGRAM_KEYS;
}

#define EACH_GROUP(first, histogram)                                                               \
    for (uint32_t first = next_group(histogram, 0); (first) < HISTOGRAM_KEYS;                      \
         (first) = next_group(histogram, (first) + GROUP_KEYS))

void histogram_clear(Histogram *histogram) {
    EACH_GROUP (first, histogram)
        memset(histogram->counts + first, 0, GROUP_KEYS * sizeof *histogram->counts);
    memset(histogram->used, 0, sizeof histogram->used);
}

void histogram_merge(Histogram *restrict into, const Histogram *restrict from) {
    EACH_GROUP (first, from) {
        into->used[first / GROUP_KEYS] = true;
        for (size_t i = 0; i < GROUP_KEYS; i++)
            into->counts[first + i] += from->counts[first + i];
    }
}

// A bit for each key of a group that has counts.
static uint32_t keys_in(const Histogram *histogram, uint32_t first) {
    uint32_t keys = 0;
    for (uint32_t i = GROUP_KEYS; i-- > 0;)
        keys = 2 * keys + (histogram->counts[first + i] > 0);
    return keys;
}

static int32_t count_keys_from(const Histogram *histogram, uint32_t least) {
    int32_t count = 0;
    EACH_GROUP (first, histogram)
        count += first >= least ? __builtin_popcount(keys_in(histogram, first)) : 0;
    return count;
}

int32_t histogram_entry_count(const Histogram *histogram) {
    return count_keys_from(histogram, 0);
}

int32_t histogram_entries(const Histogram *histogram, HistogramEntry *entries) {
    int32_t negatives = count_keys_from(histogram, SIGN_KEY);
    int32_t count = negatives;
    EACH_GROUP (first, histogram)
        for (uint32_t key = first; key < first + GROUP_KEYS; key++)
            if (histogram->counts[key] > 0)
                entries[key < SIGN_KEY ? count++ : --negatives] =
                    (HistogramEntry){key_value(key), histogram->counts[key]};
    return count;
}

static uint64_t group_total(const Histogram *histogram, uint32_t first) {
    uint64_t total = 0;
    for (size_t i = 0; i < GROUP_KEYS; i++)
        total += histogram->counts[first + i];
    return total;
}

typedef struct {
    float low, high; // the wrong way round if there are no values
} Extremes;

static Extremes extremes_of(const Histogram *histogram) {
    Extremes all = {INFINITY, -INFINITY};
    EACH_GROUP (first, histogram) {
        const uint32_t keys = keys_in(histogram, first);
        if (keys == 0)
            continue;
        const float near = key_value(first + (uint32_t)__builtin_ctz(keys));
        const float far = key_value(first + GROUP_KEYS - 1 - (uint32_t)__builtin_clz(keys));
        const Extremes group = first < SIGN_KEY ? (Extremes){near, far} : (Extremes){far, near};
        all.low = group.low <= all.low ? group.low : all.low;
        all.high = group.high > all.high ? group.high : all.high;
    }
    return all;
}

static int32_t bin_of(float value, double width) {
    const int32_t from_zero = (int32_t)(fabsf(value) / width);
    return signbit(value) ? -1 - from_zero : from_zero;
}

// Most groups lie near zero, and wholly in one bin.
static void bin_group(const Histogram *histogram, uint32_t first, int32_t first_bin, Bins *bins) {
    const uint64_t total = group_total(histogram, first);
    if (total == 0)
        return;
    const int32_t bin = bin_of(key_value(first), bins->width);
    if (bin == bin_of(key_value(first + GROUP_KEYS - 1), bins->width)) {
        bins->counts[bin - first_bin] += total;
        return;
    }
    for (uint32_t key = first; key < first + GROUP_KEYS; key++)
        if (histogram->counts[key] > 0)
            bins->counts[bin_of(key_value(key), bins->width) - first_bin] += histogram->counts[key];
}

Bins histogram_bins(const Histogram *histogram) {
    const Extremes ends = extremes_of(histogram);
    if (ends.low > ends.high)
        return (Bins){};
    const double reach = fmaxf(fabsf(ends.low), fabsf(ends.high));
    // No bin may be narrower than the widest key.
    Bins bins = {.width = reach == 0 ? 1 : ldexp(1, (int)max_i64(ilogb(reach), -126) - 7)};
    while (bin_of(ends.high, bins.width) - bin_of(ends.low, bins.width) >= BIN_LIMIT)
        bins.width *= 2;
    const int32_t first_bin = bin_of(ends.low, bins.width);
    bins.first_edge = first_bin * bins.width;
    bins.count = bin_of(ends.high, bins.width) - first_bin + 1;
    EACH_GROUP (first, histogram)
        bin_group(histogram, first, first_bin, &bins);
    return bins;
}

double histogram_magnitude_quantile(const Histogram *histogram, double share, bool skip_zeros) {
    const uint64_t skipped = skip_zeros ? histogram->counts[0] : 0;
    uint64_t total = 0;
    EACH_GROUP (first, histogram)
        total += group_total(histogram, first);
    const double wanted = share * (double)(total - skipped);
    uint64_t seen = 0;
    for (uint32_t first = 0; first < SIGN_KEY; first += GROUP_KEYS) {
        if (!histogram->used[first / GROUP_KEYS] &&
            !histogram->used[(first | SIGN_KEY) / GROUP_KEYS])
            continue;
        for (uint32_t key = first; key < first + GROUP_KEYS; key++) {
            seen += histogram->counts[key] + histogram->counts[key | SIGN_KEY];
            if (seen > skipped && (double)(seen - skipped) >= wanted)
                return key_value(key);
        }
    }
    return NAN;
}
