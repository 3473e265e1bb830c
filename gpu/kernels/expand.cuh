// Decodes any scaled scheme or GGUF type to float32. A block decodes a strip of the stored matrix
// into its memory, a cell to a thread, and from there writes it as the weight is oriented.
#pragma once

#include "gpu/kernels/cells.cuh"
#include "quant/super_block_octet.h"

static_assert(STRIP_ROWS * STRIP_COLS == BLOCK_THREADS * CELL, "a cell for each thread");

struct StripMemory {
    float values[STRIP_ROWS][STRIP_COLS + 1]; // the spare column spreads a column over the banks
};

// Where a block's piece starts, counted from the start of the job's rectangle.
DEVICE Position piece_corner(const Expanding &job, int32_t rows, int32_t cols) {
    const int32_t across = (static_cast<int32_t>(job.stored.cols) + cols - 1) / cols;
    return {block_index() / across * rows, block_index() % across * cols};
}

// Writes zeros in a row's padding, and nothing beyond it.
DEVICE void put_expanded(const Expanding &job, int32_t stored_row, int32_t stored_col,
                         float value) {
    const bool transposed = job.slab.scheme.transposed;
    const int32_t row = transposed ? stored_col : stored_row;
    const int32_t col = transposed ? stored_row : stored_col;
    const int32_t rows = static_cast<int32_t>(transposed ? job.stored.cols : job.stored.rows);
    const int32_t cols = static_cast<int32_t>(transposed ? job.stored.rows : job.stored.cols);
    if (row < rows && col < job.pitch)
        job.values[row * job.pitch + col] = col < cols ? value : 0;
}

DEVICE bool serves_whole_cells(const Scheme &scheme, PlaneRole role) {
    const Plane &plane = scheme.planes[role];
    if (!plane_exists(&plane))
        return true;
    if (plane.grouped && scheme.planes[PLANE_GROUPS].block_cols != WHOLE_AXIS)
        return false;
    return plane.block_cols % CELL == 0 && (!plane.flat || scheme.cols % CELL == 0);
}

// slab_scaled_value before its rotation. A scale and zero point that serve the cell are read once.
DEVICE void decode_scaled(const Slab &slab, Position at, int32_t count, float *out) {
    const Scheme &scheme = slab.scheme;
    const bool shared = serves_whole_cells(scheme, PLANE_SCALES) &&
                        serves_whole_cells(scheme, PLANE_OUTER_SCALES) &&
                        serves_whole_cells(scheme, PLANE_ZEROS);
    Position field = slab_field_for(&slab, PLANE_CODES, at);
    float scale = 1;
    float zero = 0;
    ROLLED for (int32_t i = 0; i < count; i++, at.col++, field.col++) {
        if (scheme.facet != FACET_CODES && (i == 0 || !shared)) {
            scale = slab_scale(&slab, at);
            zero = slab_zero(&slab, at);
        }
        const uint64_t code = slab_field(&slab, PLANE_CODES, field);
        if (scheme.facet == FACET_VALUES)
            out[i] =
                scheme_combine(&scheme, slab_code_value(&slab, PLANE_CODES, code), zero, scale);
        else
            out[i] = scheme.facet == FACET_CODES ? static_cast<float>(code) : scale;
    }
}

DEVICE void decode_super_block(const Slab &slab, Position at, float *out) {
    const float global = super_block_global(&slab, static_cast<GgmlType>(slab.scheme.variant));
    ROLLED for (int32_t first = 0; first < CELL; first += OCTET) {
        const Octet octet = slab_octet(&slab, {at.row, at.col + first}, global);
        UNROLLED for (int32_t k = 0; k < OCTET; k++) {
            out[first + k] = octet_facet(&octet, k, slab.scheme.facet);
        }
    }
}

DEVICE void rotate_strip(StripMemory &strip, int32_t length) {
    float *row = strip.values[thread_index() % STRIP_ROWS];
    for (int32_t stride = 1; stride < length; stride *= 4) {
        for (int32_t quad = thread_index() / STRIP_ROWS; quad < STRIP_COLS / 4;
             quad += BLOCK_THREADS / STRIP_ROWS) {
            float *at = &row[quad / stride * 4 * stride + quad % stride];
            const float four[4] = {at[0], at[stride], at[2 * stride], at[3 * stride]};
            UNROLLED for (int32_t i = 0; i < 4; i++) {
                at[i * stride] = ROTATE_FOUR(four[0], four[1], four[2], four[3], four[3 - i]);
            }
        }
        block_barrier();
    }
}

DEVICE void decode_strip(StripMemory &strip, const Expanding &job, Position corner) {
    const Scheme &scheme = job.slab.scheme;
    const int32_t row = thread_index() % STRIP_ROWS;
    const int32_t col = thread_index() / STRIP_ROWS * CELL;
    float *out = &strip.values[row][col];
    FOR_CELL(i) out[i] = 0;
    const int64_t cols =
        scheme.rotation ? round_up(job.stored.cols, scheme.rotation) : job.stored.cols;
    const int64_t count = min_i64(cols - corner.col - col, CELL);
    if (corner.row + row >= job.stored.rows || count <= 0)
        return;
    const Position at = {job.stored.row + corner.row + row, job.stored.col + corner.col + col};
    if (scheme.kind == SCHEME_SUPER_BLOCK)
        decode_super_block(job.slab, at, out);
    else
        decode_scaled(job.slab, at, static_cast<int32_t>(count), out);
}

KERNEL(3) expand_kernel(JOB(Expanding) job) {
    StripMemory &strip = block_memory<StripMemory>();
    const Scheme &scheme = job.slab.scheme;
    const Position corner = piece_corner(job, STRIP_ROWS, STRIP_COLS);
    decode_strip(strip, job, corner);
    block_barrier();
    if (scheme.facet == FACET_VALUES)
        rotate_strip(strip, scheme.rotation);
    for (int32_t i = thread_index(); i < STRIP_ROWS * STRIP_COLS; i += BLOCK_THREADS) {
        const int32_t row = scheme.transposed ? i % STRIP_ROWS : i / STRIP_COLS;
        const int32_t col = scheme.transposed ? i / STRIP_ROWS : i % STRIP_COLS;
        put_expanded(job, static_cast<int32_t>(corner.row) + row,
                     static_cast<int32_t>(corner.col) + col, strip.values[row][col]);
    }
}
