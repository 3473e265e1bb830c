// Checks a specimen, and asks what was found.
#pragma once

#include "model/analysis/check/check.h"
#include "tests/support/specimen.h"

// Valid until the next check.
typedef struct {
    Checkpoint *checkpoint;
    Findings findings;
    CheckSummary summary;
    const char *label;
} Examination;

// These check with the specimen's options: the specimen as it now is, or else what was written.
const Examination *examine(const Specimen *specimen);
const Examination *examine_path(const Specimen *specimen, const char *path);

// Each fails the test, listing the findings, unless that is all there is to errors and warnings.
void assert_silent(const Examination *examination);
const Finding *sole_finding(const Examination *examination, const char *kind, Severity severity);

// Fails the test unless the finding names this byte of the piece.
void assert_at_byte(const Examination *examination, const Finding *finding, const Piece *piece,
                    int64_t byte);
