// Findings, as every command shows them.
#pragma once

#include "model/finding.h"
#include "tui/commands/output/json.h"

// An item of a `findings` array.
void json_finding(Json *json, const Finding *finding);
