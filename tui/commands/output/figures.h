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

// Each adds the columns that the next fills. Unless `leading`, all the figures are spare.
void error_columns(Table *table, bool leading);
void error_cells(Table *table, Style style, const ErrorTally *tally);
void place_columns(Table *table);
void place_cells(Table *table, const Weight *weight, const WeightError *error);

// A line with the weight's name, format and shape.
void print_weight_title(const Weight *weight);

// A line with the figures by row, if any value differs.
void print_row_figures(const Weight *weight, const ErrorTally *tally);

Label label_fixed(double value, int32_t decimals);  // "-" for NaN
Label label_tally(int64_t count, const char *noun); // "1 weight", "1,200 weights"
Label label_percent(double share);                  // 11.2%
Label label_value(double value);                  // enough digits for a float32, and "NaN" for one
Label label_hex(uint64_t number, int32_t digits); // 0x0a

// The last line of a table: the verdict and what it rests on, with what it could not cover.
void print_verdict(Verdict verdict, const char *basis, int64_t unmatched, int64_t unreadable);
