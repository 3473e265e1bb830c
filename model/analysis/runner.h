// Where and how an analysis runs, and how far it has come.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// Starts zeroed. Any thread may read it, or set `cancelled`.
typedef struct {
    _Atomic int64_t done, total; // in values; an analysis adds to the total as it starts
    _Atomic int64_t bytes;       // read so far
    atomic_bool cancelled;
    atomic_bool used_gpu;
} Progress;

typedef struct {
    int32_t threads;
    struct Device *device; // nullptr for the CPU
    Progress *progress;
} Runner;

// The cores that this process may use.
int32_t default_thread_count(void);
