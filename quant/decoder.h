// A slab, with what can be worked out once before its tiles are decoded.
#pragma once

#include "quant/slab.h"

typedef struct {
    const Slab *slab;
    float global;
    bool rows_run_on;                        // see slab_rows_run_on
    float small_values[PLANE_ZEROS + 1][16]; // of each code, in planes of 4 bits or fewer
} Decoder;

Decoder decoder_for(const Slab *slab);
