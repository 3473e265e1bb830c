// Trial encoding. Each encoder has blocks of its own, and those of the same rows run side by side,
// so that one read from the card's memory serves them all.
#pragma once

#include "gpu/kernels/compare.cuh"
#include "quant/block_encoder.h"

constexpr int32_t TILE_CELLS = TILE / CELL;
static_assert(+TEAM_LEAST >= +TILE_CELLS, "a team holds a whole block of an encoder");

DEVICE int32_t tiles_across(const Measuring &job) {
    return (job.cells + TILE_CELLS - 1) / TILE_CELLS;
}

struct TileAmaxMemory {
    CodeTable table;
    float groups[BLOCK_GROUPS];
};

KERNEL(4) tile_amax_kernel(JOB(Measuring) job) {
    TileAmaxMemory &memory = block_memory<TileAmaxMemory>();
    table_fill(memory.table, job.subject);
    block_barrier();
    const int32_t top = block_index() / tiles_across(job) * TILE;
    const int32_t cell =
        block_index() % tiles_across(job) * TILE_CELLS + thread_index() % TILE_CELLS;
    float amax = 0;
    for (int32_t row = top + thread_index() / TILE_CELLS;
         row < top + TILE && row < job.rows && cell < job.cells; row += BLOCK_THREADS / TILE_CELLS)
        merge(amax, cell_amax(read_subject(job, memory.table, row, cell)));
    amax = block_merged(amax, memory.groups);
    if (thread_index() == 0)
        job.tile_amax[block_index()] = amax;
}

DEVICE float row_amax(const Measuring &job, const CodeTable &table, int32_t row) {
    float amax = 0;
    for (int32_t cell = team_member(job); cell < job.cells && row < job.rows; cell += job.team)
        merge(amax, cell_amax(read_subject(job, table, row, cell)));
    return group_merged(amax, job.team);
}

// A block of 32 is two threads' cells.
template <Ties Tie>
DEVICE float searched_error(const Encoder &encoder, const Cell &cell, float scale, float unit) {
    const float own = cell_error(cell.values, scale * encoder.global, unit, Tie);
    return encoder.block_cols == CELL ? own : own + value_of_thread(own, thread_index() ^ 1);
}

template <Ties Tie> DEVICE float cell_scale(const Encoder &encoder, const Cell &cell, float basis) {
    const float scale = block_scale(&encoder, basis);
    if (!rule_searches(encoder.rule))
        return scale;
    const float rival = rival_scale(&encoder, basis, scale);
    const float unit = error_unit(scale * encoder.global);
    const float error = searched_error<Tie>(encoder, cell, scale, unit);
    return searched_error<Tie>(encoder, cell, rival, unit) < error ? rival : scale;
}

// A card's arithmetic drops the sign of a NaN.
DEVICE float signed_like(float value, float model) {
    return reals_with_sign_of(reals_abs(value), model);
}

// Dividing by way of a rounded reciprocal and one correction still rounds correctly (Markstein),
// in a third of the instructions. Where it overflows it gives NaN, which saturates as infinity
// does, and where it underflows the quotient is too small to matter.
DEVICE Cell cell_divided(Cell cell, float divisor, bool saturates) {
    if (!saturates || !(divisor > 0x1p-60F && divisor < 0x1p60F)) {
        FOR_CELL(i) cell.values[i] = signed_like(cell.values[i] / divisor, cell.values[i]);
        return cell;
    }
    const float reciprocal = 1 / divisor;
    FOR_CELL(i) {
        const float value = cell.values[i];
        const float guess = value * reciprocal;
        const float remainder = __builtin_fmaf(-divisor, guess, value);
        cell.values[i] = signed_like(__builtin_fmaf(remainder, reciprocal, guess), value);
    }
    return cell;
}

// Any element with a grid stands for them all.
template <Element Kind, Ties Tie> DEVICE Cell cell_rounded(Cell cell, Grid grid, float divisor) {
    FOR_CELL(i) cell.values[i] = round_to_element(cell.values[i], Kind, grid, Tie) * divisor;
    return cell;
}

template <Ties Tie>
DEVICE Cell cell_encoded(const Encoder &encoder, const Cell &cell, float basis) {
    const float divisor = cell_scale<Tie>(encoder, cell, basis) * encoder.global;
    const Grid grid = grid_of(encoder.element, encoder.bits);
    const Cell quotients = cell_divided(cell, divisor, encoder.element != ELEMENT_TABLE);
    if (encoder.element == ELEMENT_BF16)
        return cell_rounded<ELEMENT_BF16, Tie>(quotients, grid, divisor);
    if (encoder.element == ELEMENT_TABLE)
        return cell_rounded<ELEMENT_TABLE, Tie>(quotients, grid, divisor);
    return cell_rounded<ELEMENT_E4M3, Tie>(quotients, grid, divisor);
}

// All of a team go through this together, since they exchange maxima and errors. A member past
// the edge of the matrix holds zeros.
template <bool HasReference>
DEVICE void try_row(const Measuring &job, const Encoder &encoder, int32_t row, ErrorSums *sums) {
    const RowsMemory &memory = block_memory<RowsMemory>();
    const bool by_row = encoder.block_cols == WHOLE_AXIS;
    const bool by_exact_route = encoder.rule == RULE_NV_FROM_MXFP4;
    const bool by_cells =
        encoder.rule != RULE_NONE && !by_row && !by_exact_route && encoder.block_rows == 1;
    float basis = by_row ? row_amax(job, memory.subject, row) : 0;
    for (int32_t first = 0; first < job.cells; first += job.team) {
        const int32_t cell = first + team_member(job);
        const bool inside = row < job.rows && cell < job.cells;
        Cell values = {};
        if (inside) {
            const Fetched fetched = fetch(job.subject, row, cell);
            values = decode(job.subject, memory.subject, fetched);
            if (by_exact_route)
                basis = reals_finite_abs(subject_scale(job, fetched, row, cell));
            else if (encoder.block_rows > 1)
                basis = job.tile_amax[row / TILE * tiles_across(job) + cell / TILE_CELLS];
        }
        if (by_cells)
            basis =
                group_merged(cell_amax(values), static_cast<int32_t>(encoder.block_cols) / CELL);
        Cell encoded = {};
        if (!encoder.rounds_codebook)
            encoded = encoder.ties == TIES_EVEN ? cell_encoded<TIES_EVEN>(encoder, values, basis)
                                                : cell_encoded<TIES_ZERO>(encoder, values, basis);
        else if (inside)
            encoded = read_companion(job, row, cell);
        if (!inside)
            continue;
        add_cell(sums[0], encoded, values, cell);
        if constexpr (HasReference)
            add_cell(sums[1], encoded,
                     decode(job.reference, memory.reference, fetch(job.reference, row, cell)),
                     cell);
    }
}

template <bool HasReference> KERNEL(2) trial_kernel(JOB(Measuring) job) {
    const int32_t slot = block_index() % job.encoder_count;
    const Encoder encoder = job.encoders[slot];
    measure_rows<1 + HasReference>(
        job, block_index() / job.encoder_count, slot, job.encoder_count,
        [&](int32_t row, ErrorSums *sums) { try_row<HasReference>(job, encoder, row, sums); });
}
