// Finds one notable value in a weight.
#pragma once

#include "model/analysis/sweep.h"

typedef enum {
    SOUGHT_NON_FINITE,  // the first after `after`, going round to the start
    SOUGHT_LARGEST,     // the first of the largest finite magnitude
    SOUGHT_WORST_BLOCK, // the worst value of the block that is farthest from its counterpart
} Sought;

typedef struct {
    Sought sought;
    Subject subject;
    MatrixRange matrices;
    Rect rect; // of each matrix
    int64_t after;
} Search;

typedef struct {
    int64_t index; // flat; -1 if there is no such value
    double size;   // its magnitude, or its block's RMS error
} Found;

// False if it was cancelled, or with an error.
bool search_run(const Runner *runner, const Search *search, Found *found, Error *error);
