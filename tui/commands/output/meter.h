// A line of progress on standard error, if that is a terminal and the work outlasts a moment.
#pragma once

#include "model/analysis/runner.h"

typedef struct Meter Meter;

Meter *meter_start(const char *label, const Runner *runner); // nullptr if there is no terminal
void meter_stop(Meter *meter);                               // takes nullptr too
