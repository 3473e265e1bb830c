// Times a card's kernels on made-up weights.
#pragma once

#include "gpu/device.h"

// Each a second.
typedef struct {
    double streamed_values, streamed_bytes; // from pinned host memory, a slab at a time
    double resident_values, resident_bytes; // of a weight on the card, larger than its cache
} Rate;

int32_t rate_count(void);
const char *rate_name(int32_t index);

// The device must have started, and must be a card. False, with the reason, if it fails.
bool rate_measure(Device *device, int32_t index, Rate *rate, char *problem, size_t size);
