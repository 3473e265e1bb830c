#include "model/analysis/check/scan/fields.h"

constexpr int32_t STRIP_BYTES = 64;
constexpr int32_t SAMPLE_FIELDS = 48;

// The largest of (code XOR flip) AND mask. Strips of a fixed length let the compiler vectorise it.
#define DEFINE_TOP_CODE(name, Code)                                                                \
    static uint64_t name(const uint8_t *bytes, int64_t count, Code flip, Code mask) {              \
        enum { LANES = STRIP_BYTES / sizeof(Code) };                                               \
        Code tops[LANES] = {};                                                                     \
        Code top = 0;                                                                              \
        Code code;                                                                                 \
        for (; count >= LANES; count -= LANES, bytes += STRIP_BYTES) {                             \
            _Pragma("GCC unroll 4") for (size_t lane = 0; lane < LANES; lane++) {                  \
                memcpy(&code, bytes + lane * sizeof code, sizeof code);                            \
                code = (code ^ flip) & mask;                                                       \
                tops[lane] = code > tops[lane] ? code : tops[lane];                                \
            }                                                                                      \
        }                                                                                          \
        for (; count > 0; count--, bytes += sizeof code) {                                         \
            memcpy(&code, bytes, sizeof code);                                                     \
            code = (code ^ flip) & mask;                                                           \
            top = code > top ? code : top;                                                         \
        }                                                                                          \
        for (size_t lane = 0; lane < LANES; lane++)                                                \
            top = tops[lane] > top ? tops[lane] : top;                                             \
        return top;                                                                                \
    }

DEFINE_TOP_CODE(top_code_8, uint8_t)
DEFINE_TOP_CODE(top_code_16, uint16_t)
DEFINE_TOP_CODE(top_code_32, uint32_t)
DEFINE_TOP_CODE(top_code_64, uint64_t)

static uint64_t top_code(const Fields *fields, uint64_t flip, uint64_t mask) {
    switch (fields->width) {
    case 1: return top_code_8(fields->bytes, fields->count, (uint8_t)flip, (uint8_t)mask);
    case 2: return top_code_16(fields->bytes, fields->count, (uint16_t)flip, (uint16_t)mask);
    case 4: return top_code_32(fields->bytes, fields->count, (uint32_t)flip, (uint32_t)mask);
    default: return top_code_64(fields->bytes, fields->count, flip, mask);
    }
}

bool fields_are_floats(Element element, int32_t bits) {
    return element_fields(element).exponent > 0 && bits % 8 == 0 && element != ELEMENT_E2M3 &&
           element != ELEMENT_E3M2;
}

uint64_t fields_magnitude_mask(const Fields *fields) {
    return fields->element == ELEMENT_E8M0 ? 0xff : ((uint64_t)1 << (8 * fields->width - 1)) - 1;
}

static double code_value(const Fields *fields, uint64_t code) {
    return element_wide_value(fields->element, 8 * fields->width, code);
}

static uint64_t least_code(const Fields *fields) {
    const uint64_t mask = fields_magnitude_mask(fields);
    return top_code(fields, mask, mask) ^ mask;
}

// A float's code grows with the logarithm of its magnitude, so the mean code is near enough to
// the geometric mean. The places follow the golden ratio, so that they keep to no column.
static uint64_t typical_code(const Fields *fields) {
    const uint64_t mask = fields_magnitude_mask(fields);
    const int64_t samples = min_i64(fields->count, SAMPLE_FIELDS);
    uint32_t place = 0;
    double sum = 0;
    int64_t counted = 0;
    for (int64_t i = 0; i < samples; i++, place += 0x9e3779b9) {
        const int64_t index = samples < fields->count ? place * fields->count >> 32 : i;
        const int64_t code = (int64_t)(fields_code(fields, index) & mask);
        sum += (double)code;
        counted += code != 0;
    }
    return counted ? (uint64_t)(sum / (double)counted) : 0;
}

Magnitudes fields_magnitudes(const Fields *fields, bool inverse) {
    const bool lone_nan =
        fields->element == ELEMENT_E4M3FNUZ || fields->element == ELEMENT_E5M2FNUZ;
    double largest = code_value(fields, top_code(fields, 0, fields_magnitude_mask(fields)));
    if (lone_nan && memchr(fields->bytes, 0x80, (size_t)fields->count))
        largest = NAN;
    if (inverse && isfinite(largest))
        largest = 1 / code_value(fields, least_code(fields));
    const uint64_t typical = typical_code(fields);
    if (typical == 0 || !isfinite(largest))
        return (Magnitudes){.largest = largest};
    const double count = (double)fields->count;
    return (Magnitudes){largest, log2(code_value(fields, typical)) * (inverse ? -count : count),
                        count};
}

bool fields_any_zero(const Fields *fields) {
    return fields->count > 0 && least_code(fields) == 0;
}

bool fields_any_negative(const Fields *fields) {
    return top_code(fields, 0, ~fields_magnitude_mask(fields)) != 0;
}

void magnitudes_merge(Magnitudes *into, const Magnitudes *from) {
    into->largest = fmax(into->largest, from->largest);
    into->log_sum += from->log_sum;
    into->log_count += from->log_count;
}

double magnitudes_typical(const Magnitudes *magnitudes) {
    return magnitudes->log_count > 0 ? exp2(magnitudes->log_sum / magnitudes->log_count) : 0;
}
