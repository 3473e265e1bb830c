// Writes a decoded weight as a .npy file, in bounded memory.
#pragma once

#include "model/analysis/runner.h"
#include "model/analysis/slice.h"
#include "model/weight.h"

typedef enum { DUMP_DONE, DUMP_UNREADABLE, DUMP_UNWRITABLE, DUMP_CANCELLED } DumpOutcome;

// After any outcome but DUMP_DONE the error says why, and nothing is left on disk.
DumpOutcome dump_weight(const Runner *runner, const Weight *weight, const Slice *slice,
                        const char *path, Error *error);
