// The demo's model in BF16, from which its other forms are made.
#pragma once

#include "model/analysis/runner.h"
#include "model/support/error.h"

// Fills an empty folder.
bool original_write(const Runner *runner, const char *folder, Error *error);
