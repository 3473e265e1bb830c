// Where the user is. Every view shows the same place in its own way.
#pragma once

#include "model/session/session.h"

typedef struct {
    const Weight *weight; // nullptr if there is none to show
    int64_t matrix, row, col;
    // Set when the place was reached as a byte of a file, which may belong to no value.
    const Shard *shard;
    int64_t offset;
} Place;

// Each keeps the position inside the weight.
Place place_at(const Weight *weight, int64_t matrix, int64_t row, int64_t col);
Place place_of_index(const Weight *weight, int64_t flat);
Place place_of_weight(const Session *session, const Weight *weight);

// Moves to a byte, and to the first value that it takes part in. False, and the value stays as it
// was, if there is none.
bool place_go_to_byte(Place *place, const Session *session, const Shard *shard, int64_t offset);

int64_t place_flat(const Place *place);
Index place_index(const Place *place);

// The byte that the place was reached by, or else that of its value's code. nullptr if it has none.
const Shard *place_byte(const Place *place, int64_t *offset);

// The weight of the checkpoint that a place is in, even when it shows one of its stored tensors.
const Weight *place_owner(const Place *place, const Session *session);

// How many of the checkpoint's tensors start at this byte or before it, earlier shards included.
int64_t tensors_up_to(const Checkpoint *checkpoint, const Shard *shard, int64_t offset);

// The tensor that holds a byte, or nullptr.
const Tensor *tensor_at_byte(const Checkpoint *checkpoint, const Shard *shard, int64_t offset);

const Shard *shard_named(const Checkpoint *checkpoint,
                         const char *name); // nullptr if there is none
