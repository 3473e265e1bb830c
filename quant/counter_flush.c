// Turns a counter's counts into statistics, and clears them.
#include "quant/adder.h"
#include "quant/counter.h"

static float scale_of(const Counter *counter, int32_t code) {
    const Element element = counter->scheme.planes[PLANE_SCALES].element;
    return SCALE_WITH_GLOBAL(&counter->scheme, element_value(element, 8, (uint64_t)code),
                             counter->global);
}

static void add_code(const Counter *counter, Adder *adder, int32_t code, float scale,
                     uint64_t count) {
    const Plane *codes = &counter->scheme.planes[PLANE_CODES];
    adder->stats->codes[code] += count;
    adder_add(adder, element_value(codes->element, codes->bits, (uint64_t)code) * scale, count);
}

static void flush_nibbles(Counter *counter, const Kernels *kernels, Adder *adder) {
    for (int32_t scale = 0; scale < 256; scale++) {
        uint64_t *counts = counter->nibbles[scale];
        uint32_t *filled = counter->filled + scale * WAYS;
        bool is_used = false;
        for (int32_t way = 0; way < WAYS; filled[way++] = 0) {
            is_used |= filled[way] > 0;
            if (filled[way] > 0)
                kernels->count_nibbles(counter->buckets[scale * WAYS + way], filled[way], counts);
        }
        for (int32_t code = 0; is_used && code < 16; counts[code++] = 0)
            if (counts[code])
                add_code(counter, adder, code, scale_of(counter, scale), counts[code]);
    }
}

static void flush_byte_pairs(Counter *counter, Adder *adder) {
    uint32_t firsts[256] = {};
    uint32_t seconds[256] = {};
    for (int32_t second = 0; second < 256; second++) {
        uint32_t sum = 0;
        for (int32_t first = 0; first < 256; first++) {
            sum += counter->counts[256 * second + first];
            firsts[first] += counter->counts[256 * second + first];
        }
        seconds[second] = sum;
    }
    memset(counter->counts, 0, sizeof counter->counts);
    for (int32_t code = 0; code < 256; code++)
        add_code(counter, adder, code, counter->global, (uint64_t)firsts[code] + seconds[code]);
}

static void flush_entry(const Counter *counter, Adder *adder, int32_t at) {
    const uint32_t count = counter->counts[at];
    const float as_key = float_from_bits((uint32_t)at << 16);
    if (counter->counting == COUNTING_HALVES)
        adder_add(adder,
                  element_value(counter->scheme.planes[PLANE_CODES].element, 16, (uint64_t)at),
                  count);
    else if (counter->counting == COUNTING_BYTES)
        add_code(counter, adder, at % 256, scale_of(counter, at / 256), count);
    else if (float_is_finite(as_key))
        histogram_add(&adder->stats->values, histogram_key(as_key), count);
}

static void flush_entries(Counter *counter, const Kernels *kernels, Adder *adder) {
    uint32_t *counts = counter->counts;
    for (int32_t at = 0; at < HISTOGRAM_KEYS; counts[at++] = 0) {
        if (counts[at] == 0 &&
            (at = kernels->next_count(counts, at, HISTOGRAM_KEYS)) == HISTOGRAM_KEYS)
            break;
        flush_entry(counter, adder, at);
    }
}

void counter_flush(Counter *counter, const Kernels *kernels, StatsTally *stats) {
    Adder adder = {.stats = stats};
    switch (counter->counting) {
    case COUNTING_NOTHING: return;
    case COUNTING_NIBBLES: flush_nibbles(counter, kernels, &adder); break;
    case COUNTING_BYTE_PAIRS: flush_byte_pairs(counter, &adder); break;
    default: flush_entries(counter, kernels, &adder); break;
    }
    adder_finish(&adder);
    counter->counting = COUNTING_NOTHING;
}
