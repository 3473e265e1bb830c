// What a checkpoint's quantisation settings say of each module, whichever producer wrote them.
#pragma once

#include "model/analysis/check/config/patterns.h"
#include "model/checkpoint.h"

// How some modules are declared to be stored. A number is 0 where nothing is said.
typedef struct {
    int64_t bits;
    int64_t block_rows, block_cols;
    bool static_activations; // each has a stored input scale
    bool zero_points;
} Recipe;

typedef struct {
    const char *method; // nullptr if nothing is declared
    Recipe *recipes;
    int64_t recipe_count, recipe_capacity;
    int32_t usual;    // the recipe of a linear layer that no target names; -1 for none
    Patterns targets; // their values are recipes
    Patterns excluded;
    bool has_targets;  // so that, without a usual recipe, what they leave out is declared plain
    bool has_list;     // of exclusions, which must then name every role that is left plain
    bool by_presence;  // the loader looks at what is stored, so any layer may be left plain
    bool layers_only;  // the recipes apply only inside numbered layers
    bool experts_only; // and there only to experts
    bool all_towers;   // the recipes apply to vision and audio towers too
    bool rotated;      // the weights were rotated before they were quantised
    bool mixed_widths; // the recipe describes only the weights of its width
} Claims;

// What is declared of one weight.
typedef struct {
    const Recipe *recipe;  // nullptr if none applies
    const char *exclusion; // the entry that surely excludes it, or nullptr
    bool excused;          // an exclusion may mean it
    bool named;            // a target surely means it
    bool untargeted;       // surely no target does
} Declared;

// Both borrow from the checkpoint's settings.
void claims_read(Claims *claims, const Checkpoint *checkpoint);
Declared claims_about(Claims *claims, const Weight *weight);

// False if a list was not understood, in which case nothing can be concluded from it.
bool claims_are_sure(const Claims *claims);
void claims_free(Claims *claims);
