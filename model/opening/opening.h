// The steps from paths to a checkpoint, in the order in which checkpoint_open takes them.
#pragma once

#include "model/checkpoint.h"
#include "model/container/header.h"
#include "model/container/side_file.h"

typedef struct {
    const char *path;
    bool asked;
    bool incomplete; // its header may hide some tensors
} Member;

// A tensor that the index promises in vain.
typedef struct {
    const char *name;
    const Shard *shard; // nullptr if it lies outside the folder
} LostTensor;

typedef struct {
    Checkpoint *checkpoint;
    Member *members; // the files that belong; each becomes a shard
    int64_t member_count, member_capacity;
    ShardIndex index;       // empty if there is none
    const char *index_name; // nullptr if there is none
    int64_t *shard_of_file; // for each of the index's files
    LostTensor *lost;
    int64_t lost_count, lost_capacity;
    const Shard *unreadable; // the first whose tensors are not all known
    Arena scratch;
} Opening;

// In Tensor.weight: another copy of the tensor is the one in use.
constexpr int32_t TENSOR_SHADOWED = -2;

// Sets the members, the index, and the checkpoint's name, folder and `partial`.
bool choose_members(Opening *opening, const char *const *paths, int32_t path_count, Error *error);

// Opens the shards, and gives the checkpoint their tensors and findings.
bool read_headers(Opening *opening, int32_t threads, Error *error);

// Names the tensors, chooses among copies, and holds them against the index.
void index_tensors(Opening *opening);

// Fills the table of tensor names afresh.
void name_unshadowed(Checkpoint *checkpoint);

// Groups the tensors into weights.
void recognise_weights(Opening *opening);

// Sorts the weights, names them, and tells each tensor the place of its own.
void order_weights(Checkpoint *checkpoint);

// Leaves showing only what concerns the shards that were asked for.
void narrow_to_asked(Checkpoint *checkpoint);
