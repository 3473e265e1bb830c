// The passes that ignore rows: range and statistics. The blocks take turns at runs of cells.
#pragma once

#include "gpu/kernels/cells.cuh"
#include "gpu/kernels/reduce.cuh"

template <typename Visit> DEVICE void for_each_cell(const Measuring &job, Visit visit) {
    const int32_t stride = job.parts * BLOCK_THREADS;
    const int32_t first = block_index() * BLOCK_THREADS + thread_index();
    const int32_t row_step = stride / job.cells;
    const int32_t cell_step = stride % job.cells;
    int32_t cell = first % job.cells;
    for (int32_t row = first / job.cells; row < job.rows;) {
        visit(row, cell);
        cell += cell_step;
        row += row_step + (cell >= job.cells);
        cell -= cell >= job.cells ? job.cells : 0;
    }
}

struct RangeMemory {
    CodeTable table;
    RangeTally groups[BLOCK_GROUPS];
};

KERNEL(4) range_kernel(JOB(Measuring) job) {
    RangeMemory &memory = block_memory<RangeMemory>();
    table_fill(memory.table, job.subject);
    block_barrier();
    RangeTally range = {};
    for_each_cell(job, [&](int32_t row, int32_t index) {
        const Fetched fetched = fetch(job.subject, row, index);
        const Cell cell = decode(job.subject, memory.table, fetched);
        const float amax = cell_amax(cell);
        merge(range.amax, amax);
        int32_t non_finite = 0;
        FOR_CELL(i) non_finite += !float_is_finite(cell.values[i]);
        range.non_finite += non_finite;
        if (job.finds_top_scale && amax > 0)
            merge(range.top_scale, subject_scale(job, fetched, row, index));
    });
    range = block_merged(range, memory.groups);
    if (thread_index() == 0)
        job.tallies->ranges[block_index()] = range;
}

// The whole histogram is too large for a block's memory. So a block counts there the 32 binades
// around its first values, which hold nearly all of a real weight, and the rest in the card's.
constexpr int32_t BINADE_KEYS = 128;
constexpr int32_t WINDOW_KEYS = 32 * BINADE_KEYS; // of each sign
constexpr int32_t WINDOW_HEADROOM = 6 * BINADE_KEYS;
constexpr int32_t INFINITY_KEY = 0x7f80;

struct StatsMemory {
    CodeTable table;
    uint32_t window[2 * WINDOW_KEYS];
    uint32_t codes[256];
    uint32_t sample_amax; // the bits of a float
    Moments groups[BLOCK_GROUPS];
};

// Distances are taken from the thread's first finite value, so a large mean costs no precision.
struct MomentSums {
    double pivot, sum, squares;
    float min, max;
    int32_t count, non_finite, zeros;
};

DEVICE uint32_t window_start(uint32_t amax_bits) {
    const int64_t top = (amax_bits ? amax_bits : float_bits(1)) >> 16;
    const int64_t end = min_i64(top + WINDOW_HEADROOM, INFINITY_KEY);
    return static_cast<uint32_t>(max_i64(end - WINDOW_KEYS, BINADE_KEYS));
}

DEVICE void sums_add(MomentSums &sums, float value) {
    const double distance = value - sums.pivot;
    sums.sum += distance;
    sums.squares = __builtin_fma(distance, distance, sums.squares);
    sums.min = reals_min(value, sums.min);
    sums.max = reals_max(value, sums.max);
}

DEVICE Moments moments_of(const MomentSums &sums) {
    Moments moments = {};
    moments.non_finite = sums.non_finite;
    moments.finite = sums.count - sums.non_finite;
    if (moments.finite == 0)
        return moments;
    const double shift = sums.sum / static_cast<double>(moments.finite);
    const double spread = sums.squares - sums.sum * shift;
    moments.zeros = sums.zeros;
    moments.min = sums.min;
    moments.max = sums.max;
    moments.mean = sums.pivot + shift;
    moments.spread = spread > 0 ? spread : 0;
    return moments;
}

struct Counter {
    uint32_t *window, *keys;
    uint32_t start;
};

DEVICE uint32_t window_place(const Counter &counter, float value) {
    return (float_bits(value) << 1 >> 17) - counter.start;
}

DEVICE void count_in_window(const Counter &counter, float value) {
    atomicAdd(
        &counter.window[window_place(counter, value) + (float_bits(value) >> 31) * WINDOW_KEYS],
        1U);
}

DEVICE void count_any_cell(MomentSums &sums, const Counter &counter, const Cell &cell,
                           int32_t count) {
    FOR_CELL(i) {
        const float value = cell.values[i];
        if (i >= count)
            continue;
        if (!float_is_finite(value)) {
            sums.non_finite++;
            continue;
        }
        if (sums.count + i == sums.non_finite)
            sums.pivot = value;
        sums_add(sums, value);
        if (value == 0)
            sums.zeros++;
        else if (window_place(counter, value) < WINDOW_KEYS)
            count_in_window(counter, value);
        else
            atomicAdd(&counter.keys[histogram_key(value)], 1U);
    }
}

// The same without a branch, for a whole cell of zeros and values in the window.
DEVICE void count_common_cell(MomentSums &sums, const Counter &counter, const Cell &cell) {
    if (sums.count == sums.non_finite)
        sums.pivot = cell.values[0];
    FOR_CELL(i) {
        sums_add(sums, cell.values[i]);
        sums.zeros += cell.values[i] == 0;
        if (cell.values[i] != 0)
            count_in_window(counter, cell.values[i]);
    }
}

DEVICE void count_values(MomentSums &sums, const Counter &counter, const Cell &cell,
                         int32_t count) {
    const float least = float_from_bits(counter.start << 16);
    const float beyond = float_from_bits((counter.start + WINDOW_KEYS) << 16);
    bool common = count == CELL;
    FOR_CELL(i) {
        const float magnitude = fabsf(cell.values[i]);
        common &= (magnitude < beyond) & ((magnitude >= least) | (magnitude == 0));
    }
    if (common)
        count_common_cell(sums, counter, cell);
    else
        count_any_cell(sums, counter, cell, count);
    sums.count += count;
}

template <int32_t Bits> DEVICE void count_stored_codes(uint32_t *counts, const Fetched &fetched) {
    FOR_CELL(i) atomicAdd(&counts[fetched_code<Bits>(fetched, i)], 1U);
}

DEVICE void count_expanded_codes(uint32_t *counts, const Cell &codes, int32_t count) {
    FOR_CELL(i) {
        if (i < count)
            atomicAdd(&counts[reals_truncated(codes.values[i]) & 255], 1U);
    }
}

DEVICE void stats_prepare(StatsMemory &memory, const Measuring &job) {
    table_fill(memory.table, job.subject);
    for (int32_t i = thread_index(); i < 2 * WINDOW_KEYS; i += BLOCK_THREADS)
        memory.window[i] = 0;
    memory.codes[thread_index()] = 0;
    if (thread_index() == 0)
        memory.sample_amax = 0;
    block_barrier();
    const int32_t sample =
        (block_index() * BLOCK_THREADS + thread_index()) % (job.rows * job.cells);
    const Cell cell = read_subject(job, memory.table, sample / job.cells, sample % job.cells);
    atomicMax(&memory.sample_amax, float_bits(cell_amax(cell)));
    block_barrier();
}

DEVICE void stats_flush(const StatsMemory &memory, const Counter &counter, BandTally &band) {
    for (uint32_t i = thread_index(); i < 2 * WINDOW_KEYS; i += BLOCK_THREADS)
        if (memory.window[i])
            atomicAdd(&band.keys[i / WINDOW_KEYS << 15 | (counter.start + i % WINDOW_KEYS)],
                      memory.window[i]);
    if (memory.codes[thread_index()])
        atomicAdd(&band.codes[thread_index()], memory.codes[thread_index()]);
}

KERNEL(4) stats_kernel(JOB(Measuring) job) {
    StatsMemory &memory = block_memory<StatsMemory>();
    BandTally &band = job.tallies->band;
    stats_prepare(memory, job);
    const Counter counter = {memory.window, band.keys, window_start(memory.sample_amax)};
    MomentSums sums = {0, 0, 0, INFINITY, -INFINITY, 0, 0, 0};
    for_each_cell(job, [&](int32_t row, int32_t cell) {
        const Fetched fetched = fetch(job.subject, row, cell);
        const int32_t count = cell + 1 < job.cells ? CELL : job.cols - cell * CELL;
        if (job.companion)
            count_expanded_codes(memory.codes, read_companion(job, row, cell), count);
        else if (job.subject.form == FORM_BYTES)
            count_stored_codes<8>(memory.codes, fetched);
        else if (job.subject.form == FORM_NIBBLES)
            count_stored_codes<4>(memory.codes, fetched);
        count_values(sums, counter, decode(job.subject, memory.table, fetched), count);
    });
    // Its barrier also ends the counting.
    const Moments moments = block_merged(moments_of(sums), memory.groups);
    stats_flush(memory, counter, band);
    if (thread_index() == 0) {
        job.tallies->moments[block_index()] = moments;
        atomicAdd(&band.keys[0], static_cast<uint32_t>(moments.zeros));
    }
}
