#include "quant/histogram.h"

constexpr int32_t SIGN_KEY = 0x8000;
constexpr int32_t WORD_COUNT = HISTOGRAM_KEYS / 64;

static float key_value(uint32_t key) {
    return float_from_bits(key << 16);
}

// The first key in use from `key` upward, or HISTOGRAM_KEYS.
static uint32_t next_key(const Histogram *histogram, uint32_t key) {
    for (; key < HISTOGRAM_KEYS; key = (key | 63) + 1) {
        const uint64_t rest = histogram->used[key / 64] >> (key % 64);
        if (rest)
            return key + (uint32_t)__builtin_ctzll(rest);
    }
    return HISTOGRAM_KEYS;
}

#define FOR_EACH_KEY(key, histogram)                                                               \
    for (uint32_t key = next_key(histogram, 0); (key) < HISTOGRAM_KEYS;                            \
         (key) = next_key(histogram, (key) + 1))

void histogram_clear(Histogram *histogram) {
    FOR_EACH_KEY (key, histogram)
        histogram->counts[key] = 0;
    memset(histogram->used, 0, sizeof histogram->used);
}

void histogram_merge(Histogram *into, const Histogram *from) {
    FOR_EACH_KEY (key, from)
        histogram_add(into, key, from->counts[key]);
}

int32_t histogram_entry_count(const Histogram *histogram) {
    int32_t count = 0;
    for (int32_t word = 0; word < WORD_COUNT; word++)
        count += histogram->used[word] ? __builtin_popcountll(histogram->used[word]) : 0;
    return count;
}

int32_t histogram_entries(const Histogram *histogram, HistogramEntry *entries) {
    int32_t negatives = 0;
    for (uint32_t key = next_key(histogram, SIGN_KEY); key < HISTOGRAM_KEYS;
         key = next_key(histogram, key + 1))
        negatives++;
    int32_t count = negatives;
    FOR_EACH_KEY (key, histogram)
        entries[key < SIGN_KEY ? count++ : --negatives] =
            (HistogramEntry){key_value(key), histogram->counts[key]};
    return count;
}

static int32_t bin_of(float value, double width) {
    const int32_t from_zero = (int32_t)(fabsf(value) / width);
    return signbit(value) ? -1 - from_zero : from_zero;
}

Bins histogram_bins(const Histogram *histogram) {
    if (next_key(histogram, 0) == HISTOGRAM_KEYS)
        return (Bins){};
    float low = INFINITY;
    float high = -INFINITY;
    FOR_EACH_KEY (key, histogram) {
        const float value = key_value(key);
        low = value <= low ? value : low;
        high = value > high ? value : high;
    }
    const double reach = fmaxf(fabsf(low), fabsf(high));
    // No bin may be narrower than the widest key.
    Bins bins = {.width = reach == 0 ? 1 : ldexp(1, (int)max_i64(ilogb(reach), -126) - 7)};
    while (bin_of(high, bins.width) - bin_of(low, bins.width) >= BIN_LIMIT)
        bins.width *= 2;
    const int32_t first = bin_of(low, bins.width);
    bins.first_edge = first * bins.width;
    bins.count = bin_of(high, bins.width) - first + 1;
    FOR_EACH_KEY (key, histogram)
        bins.counts[bin_of(key_value(key), bins.width) - first] += histogram->counts[key];
    return bins;
}

double histogram_magnitude_quantile(const Histogram *histogram, double share, bool skip_zeros) {
    uint64_t total = 0;
    FOR_EACH_KEY (key, histogram)
        total += key == 0 && skip_zeros ? 0 : histogram->counts[key];
    uint64_t seen = 0;
    for (uint32_t word = 0; word < WORD_COUNT / 2; word++) {
        uint64_t used = histogram->used[word] | histogram->used[word + WORD_COUNT / 2];
        for (; used; used &= used - 1) {
            const uint32_t key = word * 64 + (uint32_t)__builtin_ctzll(used);
            seen += key == 0 && skip_zeros ? 0 : histogram->counts[key];
            seen += histogram->counts[key | SIGN_KEY];
            if (seen > 0 && (double)seen >= share * (double)total)
                return key_value(key);
        }
    }
    return NAN;
}
