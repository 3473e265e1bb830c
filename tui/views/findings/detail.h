// One finding in full, and what a check covered.
#pragma once

#include "model/job.h"
#include "model/session/session.h"
#include "tui/widgets/canvas.h"

// Its message, where it is, and the bytes around it.
void detail_draw(Area area, const Session *session, const Finding *finding);

// Takes lines from the bottom, if that leaves the rows needed. `job` is the check's, or nullptr.
void detail_draw_coverage(Area *area, const Job *job, int32_t rows_needed);

const Shard *blamed_shard(const Session *session,
                          const Finding *finding); // nullptr if it names none
