// One checkpoint of a comparison: its weights by common name, and the way it stores each.
#pragma once

#include "model/analysis/pairing/names.h"

typedef struct {
    const Checkpoint *checkpoint, *other;
    const char *architectures[2]; // its own, and the other's
    const char *const *renames;
    int32_t rename_count;
    bool indexed; // the first look-up by common name builds the index
    NameTable index;
    Arena keys;
} Side;

// A weight, and what its architecture and its producer dictate about it.
typedef struct {
    const Weight *weight;
    CommonName name;
    bool input_major;       // its outputs run along a row, as a bias's do
    bool gate_up_alternate; // fused rows take turns, instead of gate's coming first
    bool rope_interleaved;  // the two halves of each head of Q or K take turns
    bool plus_one;          // a norm stored with the 1 that the model adds
    bool rewritten;         // in a way that no view can undo
} Stored;

Side side_of(const Checkpoint *checkpoint, const Checkpoint *other);
void side_free(Side *side);

// The weight's name after the side's renames; free it.
char *side_renamed(const Side *side, const Weight *weight);

void side_describe(const Side *side, const Weight *weight, Stored *stored);

// nullptr if no weight has that common name, or if several have.
const Weight *side_find(Side *side, const char *path, int64_t expert);
bool side_is_ambiguous(Side *side, const char *path, int64_t expert);

// From the side's own settings, else from the other's.
int64_t side_setting(const Side *side, const char *key, int64_t absent);

// Whether the output head is the embedding, so that it need not be stored.
bool side_ties_head(const Side *side);
