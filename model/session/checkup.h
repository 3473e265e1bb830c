// The full check as a job. Its findings replace the session's as they are made.
#pragma once

#include "model/analysis/check/check.h"
#include "model/job.h"
#include "model/session/session.h"

// Starts it afresh, unless it is under way. Once it has ended, its result is a CheckSummary.
void checkup_start(Jobs *jobs, Session *session);

// nullptr if it was never started, or was cancelled while nobody was looking.
const Job *checkup_find(Jobs *jobs, Session *session);
