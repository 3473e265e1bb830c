// The inner loop of x W^T, as a block-scaled kernel does it: the products of each cell of 16
// elements are summed, and that sum is then multiplied by the two cells' scales.
#pragma once

#include <stddef.h>

#include "quant/scale_rule.h"

constexpr int32_t PANEL_OUTPUTS = 32;
constexpr int32_t PANEL_DEPTH = 256;

// Rows of W, transposed, so that neighbours belong to neighbouring outputs.
typedef struct {
    float elements[PANEL_DEPTH][PANEL_OUTPUTS];
    float scales[PANEL_DEPTH / CELL][PANEL_OUTPUTS];
    int64_t depth; // a multiple of CELL
} Panel;

// Rows of an operand. Without scales its elements are the values themselves.
typedef struct {
    const float *elements;
    const float *scales; // one for each cell, or nullptr
    int64_t rows;
    int64_t stride; // of the elements; a multiple of CELL
} Operand;

// What lies below and to the right of a position, whose column is a multiple of CELL.
static inline Operand operand_from(Operand whole, Position at) {
    const int64_t skipped = at.row * whole.stride + at.col;
    return (Operand){whole.elements + skipped,
                     whole.scales ? whole.scales + skipped / CELL : nullptr, whole.rows - at.row,
                     whole.stride};
}

// The plain reference. Adds PANEL_OUTPUTS sums for each row of x. The panel's scales count only if
// x has scales.
void panel_product(const Panel *panel, Operand x, double *sums);
