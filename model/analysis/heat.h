// A window of one matrix, summed into a grid of cells: how large its values are, and how wrong.
#pragma once

#include "model/analysis/sweep.h"
#include "model/support/partition.h"

// A value that is not finite leaves its cell's sums so too.
typedef struct {
    double rr; // squares of the reference, or without one of the values themselves
    double dd; // squares of the differences from the counterpart
    int64_t count;
} HeatCell;

void heat_cell_merge(HeatCell *into, const HeatCell *from);

typedef struct {
    Subject subject;
    Facet facet;
    int64_t matrix;
    Partition rows, cols; // with no empty cells
    // Takes parts of the sums of neighbouring cells in one row, on several threads at once.
    void (*add)(void *context, Position first, const HeatCell *cells, int64_t count);
    void *context;
} Heat;

// False if it was cancelled, or with an error.
bool heat_run(const Runner *runner, const Heat *heat, Error *error);
