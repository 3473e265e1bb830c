// Runs tasks on several threads and commits their results in order, so that nothing depends on
// the number of threads.
#pragma once

#include "model/analysis/runner.h"

constexpr int32_t SLOTS_PER_THREAD = 4;

// A task lives in one of threads x SLOTS_PER_THREAD slots, which the caller provides. `next` and
// `commit` each run one at a time, but beside each other.
typedef struct {
    bool (*next)(void *context, int32_t slot); // describes the next task; false when none is left
    void (*work)(void *context, int32_t slot, int32_t thread);
    void (*commit)(void *context, int32_t slot); // may be nullptr
    void *context;
} Tasks;

// False if it was cancelled.
bool parallel_run(const Runner *runner, const Tasks *tasks);

// For work that needs no slots or order: calls `work` once for each index below `count`.
bool parallel_for(const Runner *runner, int64_t count,
                  void (*work)(void *context, int64_t index, int32_t thread), void *context);
