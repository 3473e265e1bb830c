// Findings that say the same thing about different weights or files, as one line.
#pragma once

#include "model/finding.h"

typedef struct {
    // What they are about: "model.layers.{0..23}.mlp.down_proj.weight", or "lm_head.weight and 5
    // more". Empty for the checkpoint as a whole.
    const char *subject;
    const int64_t *members; // indices of the findings, in order; the first speaks for all
    int64_t count;
} FindingGroup;

// Errors first, then warnings, then notes, each in the order in which they were found.
typedef struct {
    FindingGroup *items;
    int64_t count;
    Arena arena;
} FindingGroups;

// Takes time in proportion to the number of findings.
FindingGroups findings_fold(const Findings *findings);
void finding_groups_free(FindingGroups *groups);

// The weight, else the tensor, else the file; "" if it names none.
const char *finding_subject(const Finding *finding);
