// Findings, as every command shows them.
#pragma once

#include "model/finding.h"
#include "tui/commands/output/json.h"

// An item of a `findings` array.
void emit_finding(Emitter *json, const Finding *finding);

// Those alike are folded into one entry, and a blank line precedes each.
void print_findings(const Findings *findings);
