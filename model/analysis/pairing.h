// Lines up the weights of a checkpoint with those of its reference, by name and by convention.
#pragma once

#include "model/checkpoint.h"
#include "model/view.h"

typedef struct {
    const Weight *weight;
    const char *reference;  // the partner's name, or a pattern for several
    const char *convention; // what was applied beyond equal names, in words; nullptr if nothing
    const View *views;      // for each matrix of the weight, the reference at its size less padding
} Pair;

typedef struct {
    const Weight *weight;
    bool in_reference;
    const char *reason;
} Unmatched;

typedef struct {
    const Checkpoint *subject, *reference;
    bool whole;  // every weight of the subject was selected
    Pair *pairs; // in the order of the selection
    int64_t pair_count;
    Unmatched *unmatched;
    int64_t unmatched_count;
    int64_t expert;   // the selection's
    NameTable paired; // from a weight's name to its pair
    Arena arena;
} Pairing;

typedef struct {
    const Checkpoint *subject, *reference;
    const Selection *selection; // of the subject
    const char *const *globs;   // that made it; they select the reference's unmatched weights too
    int32_t glob_count;
    const char *const *renames; // "FROM=TO", each replacing the first FROM in a subject's name
    int32_t rename_count;
} PairingRequest;

Pairing *pairing_create(const PairingRequest *request);
void pairing_destroy(Pairing *pairing);
const Pair *pairing_find(const Pairing *pairing, const Weight *weight); // nullptr if it has none

// The names of activation and KV scales that both sides of a pair have and that differ, or that
// cannot be read. The pairing owns them.
int64_t pairing_differing_companions(Pairing *pairing, const char *const **names);
