// How a rule says what it found.
#pragma once

#include "model/analysis/check/checker.h"

// Sends a finding, unless the weight has one of that kind already. `record` is nullptr for one
// about the checkpoint or a file. The finding needs only its place and its figures.
[[gnu::format(printf, 6, 7)]] void report(Checker *checker, Record *record, FindingKind kind,
                                          Severity severity, Finding finding, const char *format,
                                          ...);

// Passes on the findings met while opening, but for those about weights that are not selected.
void report_opening(Checker *checker);

// Once for each file, which if nullptr is that of the codes. A weight then counts as unchecked.
void report_unreadable(Checker *checker, Record *record, const Shard *shard, const char *problem);

bool record_has(const Record *record, FindingKind kind);

// Places: a tensor, a plane of one matrix, one value, and a bad field.
Finding at_tensor(const Tensor *tensor);
Finding at_plane(const Weight *weight, PlaneRole role, int64_t matrix);
Finding at_value(const Weight *weight, int64_t flat);
Finding at_spot(const Weight *weight, const Spot *spot);

// The start of a row, counted through all of a weight's matrices, with the byte of its first code.
Finding at_row(const Checker *checker, const Weight *weight, int64_t row);

// Words that fit into a message.
typedef struct {
    char text[96];
} Clause;

[[gnu::format(printf, 1, 2)]] Clause clause_of(const char *format, ...);

// "NaN", "infinite", "zero", or a few digits.
Clause clause_value(double value);

// "" for one, else ", the first of 12".
Clause clause_first_of(int64_t count);

// "" unless several matrices of a stack share a finding, else " 12 experts are affected."
Clause clause_experts(int64_t count);
