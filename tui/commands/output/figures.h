// What the measuring commands all say about a weight and its error, as JSON and as table cells.
#pragma once

#include "model/analysis/compare.h"
#include "tui/commands/output/json.h"
#include "tui/commands/output/table.h"
#include "tui/text.h"

// Opens a weight's item in a list. In a run on some shards it says which of them owns the weight.
void emit_weight(Emitter *json, const Checkpoint *checkpoint, const Weight *weight);

// The error figures, and the sums that they come from. Indices are into `shape`; null without one.
void emit_error(Emitter *json, const ErrorTally *tally, const Shape *shape);
void emit_weight_error(Emitter *json, const Weight *weight, const WeightError *error);

// Lists the weights that have no partner, those of the reference only if asked.
void emit_unmatched(Emitter *json, const Pairing *pairing, bool of_reference);

// The columns that error_cells fills, and those that place_cells does.
#define ERROR_COLUMNS                                                                              \
    {"REL RMS", true, false}, {"COSINE", true, false}, {"NORM RATIO", true, false},                \
        {"NON-FINITE", true, false}, {"SQNR dB", true, true}, {"ROW COS", true, true},             \
        {"MIN ROW COS", true, true}, {"ROW REL", true, true}, {"MAX ABS", true, true}, {           \
        "MISMATCHES", true, true                                                                   \
    }
#define PLACE_COLUMNS                                                                              \
    {"WORST EXPERT", true, true}, {                                                                \
        "WORST ROW", true, true                                                                    \
    }

void error_cells(Table *table, Style style, const ErrorTally *tally);
void place_cells(Table *table, const Weight *weight, const WeightError *error);

Label label_fixed(double value, int32_t decimals);  // "-" for NaN
Label label_tally(int64_t count, const char *noun); // "1 weight", "1,200 weights"
Label label_percent(double share);                  // 11.2%
Label label_value(double value);                  // enough digits for a float32, and "NaN" for one
Label label_hex(uint64_t number, int32_t digits); // 0x0a

// Starts the verdict's line.
void print_verdict(Verdict verdict);
