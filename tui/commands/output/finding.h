// Findings, as people read them.
#pragma once

#include "model/finding.h"
#include "tui/commands/output/console.h"

Style severity_style(Severity severity);

// Those alike are folded into one entry, and a blank line precedes each.
void print_findings(const Findings *findings);
