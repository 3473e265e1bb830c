// The vector form of quant/trellis.h.
#pragma once

#include "quant/trellis.h"

// As trellis_decode, with the same bits.
void KERNEL(trellis_decode)(const Slab *slab, Rect stored, float *out, int64_t stride);
