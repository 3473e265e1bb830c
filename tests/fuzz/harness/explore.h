// Does to a checkpoint what the commands and the browser would, and aborts if the answers disagree.
#pragma once

#include "model/checkpoint.h"

// Returns how many of its weights could be decoded.
int64_t explore(Checkpoint *checkpoint);

void require(bool holds, const char *what);
