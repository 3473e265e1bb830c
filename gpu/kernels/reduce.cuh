// Merges what threads have found, always in the same order.
#pragma once

#include "gpu/job.h"
#include "gpu/kernels/platform.cuh"

constexpr int32_t BLOCK_GROUPS = BLOCK_THREADS / WAVE_LEAST;
static_assert(+TEAM_MOST <= +WAVE_LEAST, "a team lies within one wave");

DEVICE void merge(float &amax, float other) {
    amax = reals_max(amax, other);
}

DEVICE void merge(RangeTally &into, const RangeTally &from) {
    range_merge(&into, &from);
}

DEVICE void merge(Moments &into, const Moments &from) {
    moments_merge(&into, &from);
}

DEVICE void merge(ErrorSums &into, const ErrorSums &from) {
    error_sums_merge(&into, &from, 0);
}

DEVICE void merge(ErrorTally &into, const ErrorTally &from) {
    error_tally_merge(&into, &from);
}

// Over an aligned group of threads, whose size is a power of two. The group's first thread merges
// in thread order; an amax is the same in all.
template <typename Value> DEVICE Value group_merged(Value value, int32_t size) {
    ROLLED for (int32_t distance = 1; distance < size; distance *= 2)
        merge(value, value_of_thread(value, thread_index() ^ distance));
    return value;
}

// Only the block's first thread gets the result.
template <typename Value> DEVICE Value block_merged(Value value, Value (&groups)[BLOCK_GROUPS]) {
    value = group_merged(value, WAVE_LEAST);
    if (thread_index() % WAVE_LEAST == 0)
        groups[thread_index() / WAVE_LEAST] = value;
    block_barrier();
    if (thread_index() == 0)
        ROLLED for (int32_t group = 1; group < BLOCK_GROUPS; group++) merge(value, groups[group]);
    return value;
}

union FoldMemory {
    RangeTally ranges[BLOCK_GROUPS];
    Moments moments[BLOCK_GROUPS];
    ErrorTally errors[BLOCK_GROUPS];
};

template <typename Value>
DEVICE void fold(Value &total, const Value *parts, int32_t count, Value (&groups)[BLOCK_GROUPS]) {
    const int32_t each = (count + BLOCK_THREADS - 1) / BLOCK_THREADS;
    const int32_t first = thread_index() * each;
    Value mine = {};
    for (int32_t part = first; part < first + each && part < count; part++)
        merge(mine, parts[part]);
    mine = block_merged(mine, groups);
    if (thread_index() == 0)
        merge(total, mine);
}

// Adds the last kernel's partial tallies to the band. Each block takes one slot.
KERNEL(1) fold_kernel(JOB(Measuring) job) {
    FoldMemory &memory = block_memory<FoldMemory>();
    Tallies &tallies = *job.tallies;
    if (job.kind == PASS_RANGE)
        fold(tallies.band.range, tallies.ranges, job.parts, memory.ranges);
    else if (job.kind == PASS_STATS)
        fold(tallies.band.moments, tallies.moments, job.parts, memory.moments);
    else
        fold(tallies.band.errors[job.first_slot + block_index()],
             &tallies.errors[block_index() * job.parts], job.parts, memory.errors);
}
