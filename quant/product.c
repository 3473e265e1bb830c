#include "quant/product.h"

static double cell_product(const Panel *panel, Operand x, int64_t row, int64_t cell,
                           int32_t output) {
    double sum = 0;
    for (int64_t k = cell * CELL; k < (cell + 1) * CELL; k++)
        sum += (double)x.elements[row * x.stride + k] * panel->elements[k][output];
    if (!x.scales)
        return sum;
    return sum * x.scales[row * x.stride / CELL + cell] * panel->scales[cell][output];
}

void panel_product(const Panel *panel, Operand x, double *sums) {
    for (int64_t row = 0; row < x.rows; row++)
        for (int64_t cell = 0; cell < panel->depth / CELL; cell++)
            for (int32_t output = 0; output < PANEL_OUTPUTS; output++)
                sums[row * PANEL_OUTPUTS + output] += cell_product(panel, x, row, cell, output);
}
