// Lanes are outputs, so nothing is summed across them. A cell of FP4 products is exact in float32.
#include "quant/vector/product.h"

// Eight sums, which stay in registers.
constexpr int32_t TILE_ROWS = 4;
constexpr int32_t TILE_VECTORS = 2;

typedef struct {
    Reals sums[TILE_ROWS][TILE_VECTORS];
} ProductTile;

RULE ProductTile cell_sums(const Panel *panel, Operand x, int32_t rows, int64_t cell,
                           int32_t output) {
    ProductTile tile = {};
    for (int64_t k = cell * CELL; k < (cell + 1) * CELL; k++) {
        for (int32_t row = 0; row < rows; row++) {
            const Reals input = reals_of(x.elements[row * x.stride + k]);
            for (int32_t v = 0; v < TILE_VECTORS; v++)
                tile.sums[row][v] = reals_fma(
                    input, reals_load(&panel->elements[k][output + v * LANES]), tile.sums[row][v]);
        }
    }
    return tile;
}

RULE void add_tile(const Panel *panel, Operand x, int32_t rows, int32_t output, double *sums) {
    ProductTile total = {};
    for (int64_t cell = 0; cell < panel->depth / CELL; cell++) {
        const ProductTile tile = cell_sums(panel, x, rows, cell, output);
        for (int32_t row = 0; row < rows; row++) {
            for (int32_t v = 0; v < TILE_VECTORS; v++) {
                Reals sum = tile.sums[row][v];
                if (x.scales)
                    sum = sum * x.scales[row * x.stride / CELL + cell] *
                          reals_load(&panel->scales[cell][output + v * LANES]);
                total.sums[row][v] += sum;
            }
        }
    }
    float lanes[TILE_ROWS][TILE_VECTORS * LANES];
    memcpy(lanes, &total, sizeof lanes);
    for (int32_t row = 0; row < rows; row++)
        for (int32_t lane = 0; lane < TILE_VECTORS * LANES; lane++)
            sums[row * PANEL_OUTPUTS + output + lane] += lanes[row][lane];
}

void KERNEL(panel_product)(const Panel *panel, Operand x, double *sums) {
    while (x.rows > 0) {
        const int32_t rows = x.rows >= TILE_ROWS ? TILE_ROWS : 1;
        for (int32_t output = 0; output < PANEL_OUTPUTS; output += TILE_VECTORS * LANES) {
            if (rows == TILE_ROWS)
                add_tile(panel, x, TILE_ROWS, output, sums);
            else
                add_tile(panel, x, 1, output, sums);
        }
        x = operand_from(x, (Position){rows, 0});
        sums += rows * PANEL_OUTPUTS;
    }
}
