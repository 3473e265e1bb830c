#include "tests/support/codecs.h"

#include <stdlib.h>

#include "tests/support/testing.h"

constexpr int32_t GUARD = 16;

uint8_t *random_slab(Slab *slab, const Scheme *scheme, uint64_t seed) {
    const Rect whole = {0, 0, scheme->rows, scheme->cols};
    slab_plan(slab, scheme, scheme->transposed ? rect_transposed(whole) : whole);
    uint8_t *bytes = aligned_alloc(SLAB_ALIGNMENT, (size_t)slab->size);
    Random random = {seed};
    for (int64_t i = 0; i < slab->size; i++)
        bytes[i] = (uint8_t)random_bits(&random);
    slab->bytes = bytes;
    return bytes;
}

// The rectangle as its decoder lays it out.
static Rect decoded_shape(const Slab *slab, Rect stored) {
    return slab->scheme.kind == SCHEME_TRELLIS ? rect_transposed(stored) : stored;
}

static float *decode_with_stride(const Kernels *kernels, const Slab *slab, Rect stored,
                                 int64_t stride) {
    const size_t size = (size_t)(decoded_shape(slab, stored).rows * stride) * sizeof(float);
    float *out = memset(aligned_alloc(SLAB_ALIGNMENT, size), 0x55, size);
    (slab->scheme.kind == SCHEME_TRELLIS ? kernels->decode_trellis
                                         : kernels->decode_super_block)(slab, stored, out, stride);
    return out;
}

float *decoded_by(const Kernels *kernels, const Slab *slab, Rect stored) {
    return decode_with_stride(kernels, slab, stored, decoded_shape(slab, stored).cols);
}

void assert_kernels_agree(const Slab *slab, Rect stored) {
    const Rect shape = decoded_shape(slab, stored);
    const int64_t stride = round_up(shape.cols, RUN_UNIT) + GUARD;
    Slab faceted = *slab;
    for (Facet facet = FACET_VALUES; facet <= FACET_CODES; facet++) {
        faceted.scheme.facet = facet;
        float *expected = decode_with_stride(&reference_kernels, &faceted, stored, stride);
        for (int32_t index = 0; kernels_at(index) != &reference_kernels; index++) {
            float *actual = decode_with_stride(kernels_at(index), &faceted, stored, stride);
            for (int64_t i = 0; i < shape.rows * stride; i++)
                if (canonical_bits(actual[i]) != canonical_bits(expected[i]))
                    fail_msg("%s, variant %d, facet %d, value %lld: %a, expected %a",
                             kernels_at(index)->name, slab->scheme.variant, facet, (long long)i,
                             actual[i], expected[i]);
            free(actual);
        }
        free(expected);
    }
}

uint32_t canonical_bits(float value) {
    return isnan(value) ? 0x7fc00000 : float_bits(value);
}

uint32_t crc32_add(uint32_t crc, uint32_t word, int32_t bytes) {
    crc = ~crc ^ word;
    for (int32_t bit = 0; bit < 8 * bytes; bit++)
        crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    return ~crc;
}
