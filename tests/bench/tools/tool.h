// What the benchmark's small programs share.
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "model/support/memory.h"
#include "quant/basics.h"

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline int open_or_exit(const char *path, int64_t *size) {
    const int file = open(path, O_RDONLY);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        err(2, "%s", path);
    *size = status.st_size;
    return file;
}

static inline void read_or_exit(int file, void *into, int64_t size, int64_t offset) {
    if (pread(file, into, (size_t)size, offset) != size)
        errx(2, "could not read %lld bytes at %lld", (long long)size, (long long)offset);
}
