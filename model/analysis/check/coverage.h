// Says what a check did and did not test, so that a clean result claims no more than it shows.
#pragma once

#include "model/analysis/check/checker.h"

// Fills in the summary's `unchecked`, `tested` and `untested`.
void describe_coverage(const Checker *checker, bool finished);
