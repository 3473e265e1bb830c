#include "quant/vector/declarations.h"

// Dealing out even and odd lanes, once for each bit of a lane's number, transposes a square.
RULE void transpose_square(const float *from, int64_t from_stride, float *to, int64_t to_stride) {
    Reals rows[LANES];
    for (int32_t row = 0; row < LANES; row++)
        rows[row] = reals_load(from + row * from_stride);
#pragma GCC unroll 4
    for (int32_t round = 0; round < __builtin_ctz(LANES); round++) {
        Reals dealt[LANES];
        for (int32_t pair = 0; pair < LANES / 2; pair++) {
            dealt[pair] = reals_deal(rows[2 * pair], rows[2 * pair + 1], round, false);
            dealt[pair + LANES / 2] = reals_deal(rows[2 * pair], rows[2 * pair + 1], round, true);
        }
        for (int32_t row = 0; row < LANES; row++)
            rows[row] = dealt[row];
    }
    for (int32_t row = 0; row < LANES; row++)
        reals_store(to + row * to_stride, rows[row]);
}

void KERNEL(transpose)(const float *from, int64_t from_stride, int64_t rows, int64_t cols,
                       float *to, int64_t to_stride) {
    for (int64_t col = 0; col < cols; col += LANES)
        for (int64_t row = 0; row < rows; row += LANES)
            transpose_square(from + row * from_stride + col, from_stride,
                             to + col * to_stride + row, to_stride);
}
