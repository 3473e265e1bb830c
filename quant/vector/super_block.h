// The vector form of quant/super_block.h.
#pragma once

#include "quant/real.h"
#include "quant/super_block.h"
#include "quant/tally.h"

// As super_block_decode, with the same bits.
void KERNEL(super_block_decode)(const Slab *slab, Rect stored, float *out, int64_t stride);

// See Kernels.
void KERNEL(add_super_blocks)(const Slab *slab, StatsTally *stats, uint32_t *keys);
