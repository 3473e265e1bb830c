// Runs a device's kernels against the plain C reference.
#pragma once

#include "gpu/device.h"
#include "gpu/proof/sample.h"

typedef struct {
    int32_t passes;    // that were compared
    char problem[320]; // the first disagreement or failure
} Verification;

// Every pass and target on one sample format, in awkward shapes and values. A nullptr device is the
// CPU's vector kernels. The device must have started.
bool verify_format(Device *device, int32_t format, Verification *verification);

// The same on one matrix, which goes to the device in slabs of this many rows.
typedef struct {
    int64_t rows, cols, slab_rows;
    Flavour flavour;
} SampleShape;

bool verify_shape(Device *device, int32_t format, SampleShape shape, Verification *verification);

// One small matrix in each of a few formats, which between them reach every kernel.
bool verify_briefly(Device *device, Verification *verification);
