// How `auto` chooses between the CPU and a card.
#pragma once

#include "gpu/lane.h"

// The seconds that a card is expected to save if the whole workload is like this pass. Negative
// when the CPU is faster.
double policy_seconds_saved(const Pass *pass, const Scheme *subject, const Scheme *reference,
                            Workload workload);

// What a card must save to be worth starting.
#define POLICY_START_SECONDS 1.0
