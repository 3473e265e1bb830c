// What the tests of the trellis and of GGUF's blocks share.
#pragma once

#include "quant/kernels.h"

// A slab of a whole matrix whose bytes are the low bytes of a seeded Random. Free the result.
uint8_t *random_slab(Slab *slab, const Scheme *scheme, uint64_t seed);

// Decodes with the table's decoder for the slab's kind, into rows without gaps. Free it.
float *decoded_by(const Kernels *kernels, const Slab *slab, Rect stored);

// Every vector kernel gives the reference's bits for each facet, and writes nowhere else.
void assert_kernels_agree(const Slab *slab, Rect stored);

// With every NaN alike.
uint32_t canonical_bits(float value);

// As zlib's: start from 0.
uint32_t crc32_add(uint32_t crc, uint32_t word, int32_t bytes);
