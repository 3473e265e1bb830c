// Errors, row by row. A team of threads takes a run of rows, and its members take turns at cells.
#pragma once

#include "gpu/kernels/cells.cuh"
#include "gpu/kernels/reduce.cuh"

// Sums a cell in float32, which is exact enough unless a square overflows or vanishes, or a value
// is not finite. Returns false in those cases, having added nothing.
DEVICE bool add_ordinary_cell(ErrorSums &sums, const Cell &values, const Cell &references,
                              int32_t col) {
    float aa = 0, rr = 0, ar = 0, dd = 0, max_abs = 0;
    uint32_t differing = 0;
    FOR_CELL(i) {
        const float value = values.values[i];
        const float reference = references.values[i];
        const float difference = value - reference;
        aa = __builtin_fmaf(value, value, aa);
        rr = __builtin_fmaf(reference, reference, rr);
        ar = __builtin_fmaf(value, reference, ar);
        dd = __builtin_fmaf(difference, difference, dd);
        max_abs = reals_max(fabsf(difference), max_abs);
        differing |= difference != 0 ? 1U << i : 0;
    }
    const float tiny = 0x1p-100F;
    if (!(aa + rr < 0x1p120F && aa > tiny && rr > tiny && (dd > tiny || !differing)))
        return false;
    const ErrorSums cell = {
        aa, rr, ar, dd, max_abs, __popc(differing), 0, __popc(~differing & (differing - 1))};
    error_sums_merge(&sums, &cell, col);
    return true;
}

DEVICE void add_cell(ErrorSums &sums, const Cell &values, const Cell &references, int32_t cell) {
    if (add_ordinary_cell(sums, values, references, cell * CELL))
        return;
    FOR_CELL(i) error_sums_add_pair(&sums, values.values[i], references.values[i], cell * CELL + i);
}

// A team's tallies wait in the block's memory, which spares its threads' registers.
struct RowsMemory {
    CodeTable subject, reference;
    ErrorTally tallies[2][BLOCK_THREADS / TEAM_LEAST];
};

DEVICE int32_t team_member(const Measuring &job) {
    return thread_index() & (job.team - 1);
}

// Calls `measure(row, sums)` in every thread of the block together, so a row may be past the last.
// Comparison i of this part goes to slot `slot + i x slot_step`.
template <int32_t Comparisons, typename Measure>
DEVICE void measure_rows(const Measuring &job, int32_t part, int32_t slot, int32_t slot_step,
                         Measure measure) {
    RowsMemory &memory = block_memory<RowsMemory>();
    const int32_t teams = BLOCK_THREADS / job.team;
    const int32_t team = thread_index() / job.team;
    const bool leads = team_member(job) == 0;
    table_fill(memory.subject, job.subject);
    table_fill(memory.reference, job.reference);
    if (leads)
        memory.tallies[0][team] = memory.tallies[1][team] = ErrorTally{};
    block_barrier();
    const int32_t first = (part * teams + team) * job.team_rows;
    for (int32_t row = first; row < first + job.team_rows; row++) {
        ErrorSums sums[Comparisons] = {};
        measure(row, sums);
        UNROLLED for (int32_t i = 0; i < Comparisons; i++) {
            const ErrorSums whole = group_merged(sums[i], job.team);
            if (leads && row < job.rows)
                error_tally_add_row(&memory.tallies[i][team], &whole, job.first_row + row,
                                    job.cols);
        }
    }
    block_barrier();
    const int32_t comparison = thread_index();
    if (comparison >= Comparisons)
        return;
    ErrorTally total = {};
    ROLLED for (int32_t i = 0; i < teams; i++) merge(total, memory.tallies[comparison][i]);
    job.tallies->errors[(slot + comparison * slot_step) * job.parts + part] = total;
}

KERNEL(3) compare_kernel(JOB(Measuring) job) {
    const RowsMemory &memory = block_memory<RowsMemory>();
    measure_rows<1>(job, block_index(), 0, 0, [&](int32_t row, ErrorSums *sums) {
        for (int32_t cell = team_member(job); cell < job.cells && row < job.rows;
             cell += job.team) {
            const Fetched subject = fetch(job.subject, row, cell);
            const Fetched reference = fetch(job.reference, row, cell);
            add_cell(*sums, decode(job.subject, memory.subject, subject),
                     decode(job.reference, memory.reference, reference), cell);
        }
    });
}
