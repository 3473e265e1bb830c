// Statistics and histograms of weights.
#pragma once

#include "model/analysis/runner.h"
#include "model/weight.h"
#include "quant/tally.h"

// Called for each selected weight in order, one at a time, on any thread. Exactly one of `stats`
// and `problem` is nullptr. Neither outlives the call.
typedef void (*StatsSink)(void *context, const Weight *weight, const StatsTally *stats,
                          const char *problem);

// With FACET_SCALES each scale counts once for every value under it. False if it was cancelled.
bool stats_run(const Runner *runner, const Selection *selection, Facet facet, StatsSink sink,
               void *context);
