// The quantisation settings as layouts ask for them, once for every weight. An object may have a
// member for each module, so a large one is indexed when it is first used.
#pragma once

#include "model/checkpoint.h"

// Starts with `checkpoint` and `method`, and the rest zeroed.
typedef struct {
    const Checkpoint *checkpoint;
    const char *method; // quant_method, "modelopt" for hf_quant_config.json, or ""
    bool scaled;        // some tensor, somewhere, is named as a weight's scale
    struct Memo *memos;
    int64_t memo_count, memo_capacity;
    NameTable memo_keys;
    Arena arena;
} Settings;

Settings settings_of(const Checkpoint *checkpoint);
void settings_free(Settings *settings);

// A member of any object that outlives the settings. As json_member, but in constant time.
const cJSON *settings_member(Settings *settings, const cJSON *object, const char *key);

// A member of the quantisation settings, in config.json or else in the file beside it.
const cJSON *settings_get(Settings *settings, const char *key);

typedef struct {
    int64_t out, in;
} LayerSize;

// What config.json implies for a module in one of the usual roles; 0 where it does not say.
LayerSize settings_layer_size(Settings *settings, const char *module);

// The document inside a JSON string, parsed once; nullptr if there is none.
const cJSON *settings_embedded(Settings *settings, const cJSON *string);
