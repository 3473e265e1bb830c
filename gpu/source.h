// Describes a slab to the measuring kernels.
#pragma once

#include "gpu/job.h"

// Whether kernels can read whole rows of this scheme as they are stored.
bool source_is_direct(const Scheme *scheme, int64_t width);

// A slab from its row `skipped` on. Its bytes must be on the host, and a copy at `on_card`.
Source source_direct(const Slab *slab, const uint8_t *on_card, int64_t skipped);

Source source_expanded(const float *values, int64_t pitch);
