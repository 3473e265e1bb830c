// How weights were paired with the reference, in words.
#pragma once

#include "model/analysis/pairing.h"

// A line for each convention that was applied.
void print_conventions(const Pairing *pairing);

// The weights that have no partner, those of the reference only if asked.
void print_unmatched(const Pairing *pairing, bool of_reference);
