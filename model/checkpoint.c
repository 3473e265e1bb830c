// Questions to an open checkpoint. model/opening/ makes one.
#include "model/checkpoint.h"

#include <fnmatch.h>
#include <stdio.h>

#include "model/container/json.h"
#include "model/container/names.h"

constexpr int32_t KEY_LIMIT = 256;

const Tensor *checkpoint_tensor(const Checkpoint *checkpoint, const char *name) {
    const int64_t index = name_table_find(&checkpoint->tensor_names, name);
    return index >= 0 && index < checkpoint->tensor_count ? &checkpoint->tensors[index] : nullptr;
}

const Weight *checkpoint_weight_anywhere(const Checkpoint *checkpoint, const char *name) {
    const int64_t index = name_table_find(&checkpoint->weight_names, name);
    return index >= 0 ? &checkpoint->weights[index] : nullptr;
}

const Weight *checkpoint_weight(const Checkpoint *checkpoint, const char *name) {
    const Weight *weight = checkpoint_weight_anywhere(checkpoint, name);
    return weight && weight < checkpoint->weights + checkpoint->weight_count ? weight : nullptr;
}

const Weight *checkpoint_stored_weight(Checkpoint *checkpoint, const Tensor *tensor) {
    Arena *arena = &checkpoint->arena;
    if (!checkpoint->stored_weights)
        checkpoint->stored_weights = ARENA_NEW(arena, Weight *, checkpoint->tensor_count);
    Weight **kept = &checkpoint->stored_weights[tensor - checkpoint->tensors];
    if (!*kept) {
        Weight *weight = *kept = ARENA_NEW(arena, Weight, 1);
        *weight = weight_of_tensor(tensor, ARENA_NEW(arena, Scheme, 1), arena);
        weight->tensors = weight->parts;
        weight->tensor_count = 1;
    }
    return *kept;
}

const Weight *checkpoint_resolve(Checkpoint *checkpoint, const char *name, Error *error) {
    const Weight *weight = checkpoint_weight(checkpoint, name);
    if (weight)
        return weight;
    const Tensor *tensor = checkpoint_tensor(checkpoint, name);
    if (tensor) {
        weight = tensor->weight >= 0 ? &checkpoint->weights[tensor->weight] : nullptr;
        const bool codes = weight && weight->tensors[0] == tensor && weight_values(weight) > 0;
        return codes ? weight : checkpoint_stored_weight(checkpoint, tensor);
    }
    char *as_module = memory_printf("%s.weight", name);
    weight = checkpoint_weight(checkpoint, as_module);
    free(as_module);
    if (weight)
        return weight;
    error_set(error, "%s has no weight or tensor named %s", checkpoint->name, name);
    for (int64_t i = 0; i < checkpoint->weight_count && *name; i++)
        if (strstr(checkpoint->weights[i].name, name))
            return error_set(error, "%s; did you mean %s?", error->message,
                             checkpoint->weights[i].name),
                   nullptr;
    error_set(error, "%s; `quantscope ls` lists them%s", error->message,
              checkpoint->incomplete ? ", and the damage that may hide it" : "");
    return nullptr;
}

Selection checkpoint_select(const Checkpoint *checkpoint, const char *const *globs,
                            int32_t glob_count, int64_t expert) {
    Selection selection = {NEW(const Weight *, checkpoint->weight_count), 0, expert};
    for (int64_t i = 0; i < checkpoint->weight_count; i++) {
        const char *name = checkpoint->weights[i].name;
        bool matches = glob_count == 0;
        for (int32_t g = 0; g < glob_count && !matches; g++)
            matches = same_text(globs[g], name) || fnmatch(globs[g], name, 0) == 0;
        if (matches)
            selection.weights[selection.count++] = &checkpoint->weights[i];
    }
    return selection;
}

static const cJSON *gguf_metadata(const Checkpoint *checkpoint) {
    return checkpoint->shard_count && !checkpoint->config ? checkpoint->shards[0].metadata
                                                          : nullptr;
}

static const char *gguf_key(const char *key) {
    static const char *const pairs[][2] = {
        {"num_hidden_layers", "block_count"},
        {"hidden_size", "embedding_length"},
        {"intermediate_size", "feed_forward_length"},
        {"moe_intermediate_size", "expert_feed_forward_length"},
        {"num_attention_heads", "attention.head_count"},
        {"num_key_value_heads", "attention.head_count_kv"},
        {"head_dim", "attention.key_length"},
        {"num_experts", "expert_count"},
        {"num_local_experts", "expert_count"},
        {"n_routed_experts", "expert_count"},
        {"num_nextn_predict_layers", "nextn_predict_layers"},
    };
    for (int32_t i = 0; i < COUNT_OF(pairs); i++)
        if (same_text(pairs[i][0], key))
            return pairs[i][1];
    return key;
}

int64_t checkpoint_setting(const Checkpoint *checkpoint, const char *key, int64_t absent) {
    const cJSON *value = json_member(checkpoint->config, key);
    if (!value)
        value = json_member(json_member(checkpoint->config, "text_config"), key);
    if (!value) {
        char full[KEY_LIMIT];
        snprintf(full, sizeof full, "%s.%s", checkpoint_architecture(checkpoint), gguf_key(key));
        value = json_member(gguf_metadata(checkpoint), full);
    }
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : json_integer(value, absent);
}

const char *checkpoint_architecture(const Checkpoint *checkpoint) {
    return json_text(json_member(checkpoint->config, "model_type"),
                     json_text(json_member(gguf_metadata(checkpoint), "general.architecture"), ""));
}

const Scheme *checkpoint_share_scheme(Checkpoint *checkpoint, const Scheme *scheme) {
    const int64_t key[] = {scheme->rows,
                           scheme->cols,
                           scheme->planes[PLANE_CODES].element,
                           scheme->planes[PLANE_CODES].pitch,
                           scheme->planes[PLANE_SCALES].matrix_bytes,
                           scheme->variant};
    const uint64_t hash = hash_bytes((const char *)key, sizeof key);
    const Scheme **slot = nullptr;
    for (uint64_t probe = 0; probe < 4; probe++) {
        slot = &checkpoint->schemes[(hash + probe) % SCHEME_SLOTS];
        if (!*slot)
            break;
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a scheme has no padding
        if (memcmp(*slot, scheme, sizeof *scheme) == 0)
            return *slot;
    }
    return *slot = memcpy(ARENA_NEW(&checkpoint->arena, Scheme, 1), scheme, sizeof *scheme);
}
