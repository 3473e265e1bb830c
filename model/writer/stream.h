// Fills the tensors of a planned checkpoint on all threads, and measures what it writes.
#pragma once

#include "model/writer/plan.h"

// The output's files must have been created.
WriteOutcome stream_tensors(const Runner *runner, const Plan *plan, const TrialSink *sink,
                            TrialSummary *summary, Error *error);
