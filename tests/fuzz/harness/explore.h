// Does to a checkpoint what the commands and the browser would, and aborts if the answers disagree.
#pragma once

#include "model/checkpoint.h"

// Probes each weight, and with `passes` also runs whole passes, which take ten times as long.
// Returns how many weights could be decoded.
int64_t explore(Checkpoint *checkpoint, bool passes);

void require(bool holds, const char *what);
