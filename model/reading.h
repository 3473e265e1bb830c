// A reading overrides how a weight's bytes are understood: `nibbles=high-first,transposed`.
#pragma once

#include "model/checkpoint.h"

// Whether the text is a comma list of known readings.
bool reading_valid(const char *reading, Error *error);

// A copy of a weight under another reading. It points into itself, so it must not be moved.
typedef struct {
    Weight weight;
    Scheme scheme;
} Reread;

// False, with the reason, if some part of the reading cannot apply to this weight.
bool weight_reread(const Checkpoint *checkpoint, const Weight *weight, const char *reading,
                   Reread *reread, Error *error);

// The same in place, while no pass is running on the checkpoint.
bool checkpoint_read_as(Checkpoint *checkpoint, const Weight *weight, const char *reading,
                        Error *error);
