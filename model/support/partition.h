// A stretch of rows, columns or bytes, shared among so many cells as evenly as it can be.
#pragma once

#include <stdint.h>

typedef struct {
    int64_t first, length;
    int64_t cells; // at least 1; with more than `length`, some are empty
} Partition;

// Where a cell starts. One past the last cell gives the end of the stretch.
int64_t partition_edge(Partition partition, int64_t cell);

// The cell that holds a point of the stretch.
int64_t partition_cell(Partition partition, int64_t at);
