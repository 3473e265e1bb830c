// A checkpoint: its files, stored tensors and weights. Opening reads headers only. Once open it
// does not change, but for checkpoint_read_as, so any number of threads may use it.
#pragma once

#include "model/finding.h"
#include "model/support/name_table.h"
#include "model/weight.h"

constexpr int32_t SCHEME_SLOTS = 1024;

typedef struct {
    const char *name;   // for a title
    const char *folder; // where its side files are
    bool partial;       // opened by some shards of an indexed model, so only their weights show
    bool incomplete;    // some tensors are absent or hidden by damage that `findings` reports
    Shard *shards;
    int64_t shard_count;
    Tensor *tensors; // by shard, then by offset
    int64_t tensor_count;
    Weight *weights; // in natural order of name
    int64_t weight_count;
    Findings findings;         // those met while opening
    cJSON *config;             // config.json, or nullptr
    const cJSON *quantisation; // the quantisation settings, wherever they were found, or nullptr
    cJSON *side_config;        // hf_quant_config.json or its like, or nullptr
    const cJSON *side_quantisation; // the settings in that, which may say more, or nullptr
    int64_t hidden_shards;          // in a partial checkpoint, the others follow those that show
    Weight **stored_weights;        // by tensor, made when first asked for
    NameTable tensor_names, weight_names;
    const Scheme *schemes[SCHEME_SLOTS]; // a cache: a collision only costs another copy
    Arena arena;
} Checkpoint;

// Each path is a file, an index, a folder or a cached org/model. Damage gives findings; nullptr
// and an error mean that there was nothing to open.
Checkpoint *checkpoint_open(const char *const *paths, int32_t path_count, int32_t threads,
                            Error *error);
void checkpoint_close(Checkpoint *checkpoint);

// By exact name; nullptr if absent.
const Tensor *checkpoint_tensor(const Checkpoint *checkpoint, const char *name);
const Weight *checkpoint_weight(const Checkpoint *checkpoint, const char *name);

// The same, but in a partial checkpoint it also finds the weights of the other shards.
const Weight *checkpoint_weight_anywhere(const Checkpoint *checkpoint, const char *name);

// A copy that lasts as long as the checkpoint, and that equal schemes usually share.
const Scheme *checkpoint_share_scheme(Checkpoint *checkpoint, const Scheme *scheme);

// A stored tensor as plain numbers (an opaque one as bytes). The checkpoint owns the result; call
// it from one thread at a time.
const Weight *checkpoint_stored_weight(Checkpoint *checkpoint, const Tensor *tensor);

// A name as a user gives it: a weight's, that of its codes, or a companion's.
const Weight *checkpoint_resolve(Checkpoint *checkpoint, const char *name, Error *error);

// The weights that match any of the globs, or all if there are none. Free `weights` afterwards.
Selection checkpoint_select(const Checkpoint *checkpoint, const char *const *globs,
                            int32_t glob_count, int64_t expert);

// A number from config.json, its text_config, or the matching GGUF key; `absent` if none has it.
int64_t checkpoint_setting(const Checkpoint *checkpoint, const char *key, int64_t absent);

// config.json's model_type, or a GGUF's architecture; "" if unknown.
const char *checkpoint_architecture(const Checkpoint *checkpoint);
