// Reads stored bytes once, in chunks and on every thread, and decodes none that look sound.
// Reports bad scales, bad group maps, non-finite elements and runs of zeros, and leaves in each
// weight's record what later rules need.
#pragma once

#include "model/analysis/check/checker.h"

typedef enum {
    SCAN_SCALES, // every tensor of a weight but its codes
    SCAN_CODES,
} ScanPart;

// How much scanning that part adds to the progress.
int64_t scan_size(const Checker *checker, ScanPart part);
void scan(Checker *checker, ScanPart part);
