// Decodes a trellis to float32. A block rotates one 128 x 128 block in its memory, in the order
// that quant/trellis.h lays down, a thread doing up to four stages at a time in its registers.
#pragma once

#include "gpu/kernels/expand.cuh"
#include "gpu/kernels/reduce.cuh"
#include "quant/trellis.h"

constexpr int32_t TILES_ACROSS = TRELLIS_BLOCK / TRELLIS_TILE;
constexpr int32_t LINE_THREADS = BLOCK_THREADS / TRELLIS_BLOCK; // that share a row or a column
static_assert(+TRELLIS_BLOCK == +TILE, "the host plans in these blocks");

// AMD's cards have not a byte more, so rows are permuted, not padded, to spread over the banks.
struct TrellisMemory {
    float values[TRELLIS_BLOCK * TRELLIS_BLOCK];
};

DEVICE float &block_value(TrellisMemory &memory, int32_t row, int32_t col) {
    return memory.values[row * TRELLIS_BLOCK + (col ^ (row & 31))];
}

template <int32_t Count> DEVICE void butterflies(float (&values)[Count]) {
    UNROLLED for (int32_t distance = 1; distance < Count; distance *= 2) {
        UNROLLED for (int32_t i = 0; i < Count; i++) {
            if (i & distance)
                continue;
            const float a = values[i];
            const float b = values[i + distance];
            values[i] = a + b;
            values[i + distance] = a - b;
        }
    }
}

// Includes the butterflies within a tile's row.
template <Codebook Book>
DEVICE void decode_tiles(TrellisMemory &memory, const Slab &slab, Position block) {
    const int32_t ring_bits = slab.scheme.planes[PLANE_CODES].bits;
    const int32_t row = thread_index() % TRELLIS_BLOCK;
    const uint8_t *tiles = trellis_tile_bytes(&slab, {block.row + row, block.col});
    ROLLED for (int32_t tile = thread_index() / TRELLIS_BLOCK; tile < TILES_ACROSS;
                tile += LINE_THREADS) {
        const auto *ring = static_cast<const uint8_t *>(
            __builtin_assume_aligned(tiles + tile * ring_bits / 8, 16));
        float values[TRELLIS_TILE];
        UNROLLED for (int32_t col = 0; col < TRELLIS_TILE; col++) {
            const int32_t step = trellis_step(row % TRELLIS_TILE, col);
            values[col] = codebook_value(Book, slab.scheme.codebook_in_e4m3,
                                         trellis_state(ring, ring_bits, step));
        }
        butterflies(values);
        UNROLLED for (int32_t col = 0; col < TRELLIS_TILE; col++)
            block_value(memory, row, tile * TRELLIS_TILE + col) = values[col];
    }
}

// Butterflies among `Count` values that lie `Stride` apart, along the rows or down the columns.
template <int32_t Count, int32_t Stride, bool Down>
DEVICE void rotate_lines(TrellisMemory &memory) {
    const int32_t line = thread_index() % TRELLIS_BLOCK;
    for (int32_t group = thread_index() / TRELLIS_BLOCK; group < TRELLIS_BLOCK / Count;
         group += LINE_THREADS) {
        const int32_t first = Stride == 1 ? group * Count : group;
        const auto place = [&](int32_t i) -> float & {
            return Down ? block_value(memory, first + i * Stride, line)
                        : block_value(memory, line, first + i * Stride);
        };
        float values[Count];
        UNROLLED for (int32_t i = 0; i < Count; i++) values[i] = place(i);
        butterflies(values);
        UNROLLED for (int32_t i = 0; i < Count; i++) place(i) = values[i];
    }
}

DEVICE float line_factor(const Slab &slab, Position block, bool of_row, int32_t index) {
    return of_row ? trellis_row_factor(&slab, {block.row + index, block.col})
                  : trellis_col_factor(&slab, {block.row, block.col + index});
}

// A thread keeps to one column of the output. Each reads one row's factor for its neighbours too.
DEVICE void put_block(TrellisMemory &memory, const Expanding &job, Position corner,
                      Position block) {
    const bool transposed = job.slab.scheme.transposed;
    const int32_t across = thread_index() % TRELLIS_BLOCK;
    const float own = line_factor(job.slab, block, transposed, across);
    ROLLED for (int32_t first = thread_index() / TRELLIS_BLOCK * WAVE_LEAST; first < TRELLIS_BLOCK;
                first += LINE_THREADS * WAVE_LEAST) {
        const int32_t member = thread_index() % WAVE_LEAST;
        const float held = line_factor(job.slab, block, !transposed, first + member);
        for (int32_t i = 0; i < WAVE_LEAST; i++) {
            const float other = value_of_thread(held, thread_index() - member + i);
            const int32_t row = transposed ? across : first + i;
            const int32_t col = transposed ? first + i : across;
            put_expanded(job, static_cast<int32_t>(corner.row) + row,
                         static_cast<int32_t>(corner.col) + col,
                         trellis_scaled(block_value(memory, row, col), transposed ? own : other,
                                        transposed ? other : own));
        }
    }
}

KERNEL(3) trellis_kernel(JOB(Expanding) job) {
    TrellisMemory &memory = block_memory<TrellisMemory>();
    const Position corner = piece_corner(job, TRELLIS_BLOCK, TRELLIS_BLOCK);
    const Position block = {job.stored.row + corner.row, job.stored.col + corner.col};
    switch (job.slab.scheme.variant) {
    case CODEBOOK_MCG: decode_tiles<CODEBOOK_MCG>(memory, job.slab, block); break;
    case CODEBOOK_MUL1: decode_tiles<CODEBOOK_MUL1>(memory, job.slab, block); break;
    default: decode_tiles<CODEBOOK_3INST>(memory, job.slab, block); break;
    }
    block_barrier();
    rotate_lines<TILES_ACROSS, TRELLIS_TILE, false>(memory);
    block_barrier();
    rotate_lines<TRELLIS_TILE, 1, true>(memory);
    block_barrier();
    rotate_lines<TILES_ACROSS, TRELLIS_TILE, true>(memory);
    block_barrier();
    put_block(memory, job, corner, block);
}
