#include "model/support/partition.h"

// The length is divided first, so that the product cannot overflow.
int64_t partition_edge(Partition partition, int64_t cell) {
    return partition.first + partition.length / partition.cells * cell +
           partition.length % partition.cells * cell / partition.cells;
}

int64_t partition_cell(Partition partition, int64_t at) {
    int64_t cell = 0;
    for (int64_t end = partition.cells; end - cell > 1;) {
        const int64_t middle = (cell + end) / 2;
        if (partition_edge(partition, middle) <= at)
            cell = middle;
        else
            end = middle;
    }
    return cell;
}
