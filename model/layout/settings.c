#include "model/layout/settings.h"

#include <stdckdint.h>
#include <stdio.h>

#include "model/container/json.h"
#include "model/container/names.h"

constexpr int32_t UNINDEXED_MEMBERS = 24;
constexpr int32_t KEY_BYTES = 24;

// What has been worked out about one JSON value.
typedef struct Memo {
    NameTable names;
    const cJSON **members;
    cJSON *embedded;
    bool ready;
} Memo;

static Memo *memo_for(Settings *settings, const cJSON *value) {
    char key[KEY_BYTES];
    snprintf(key, sizeof key, "%p", (const void *)value);
    int64_t index = name_table_find(&settings->memo_keys, key);
    if (index < 0) {
        RESERVE(settings->memos, settings->memo_count, settings->memo_capacity);
        index = settings->memo_count++;
        settings->memos[index] = (Memo){};
        name_table_add(&settings->memo_keys, arena_text(&settings->arena, key, strlen(key)), index);
    }
    return &settings->memos[index];
}

static void index_members(Memo *memo, const cJSON *object, Arena *arena) {
    memo->members = ARENA_NEW(arena, const cJSON *, cJSON_GetArraySize(object));
    for (const cJSON *at = object->child; at; at = at->next)
        memo->members[name_table_add(&memo->names, at->string, memo->names.count)] = at;
    memo->ready = true;
}

const cJSON *settings_member(Settings *settings, const cJSON *object, const char *key) {
    const cJSON *beyond = cJSON_IsObject(object) ? object->child : nullptr;
    for (int32_t i = 0; beyond && i < UNINDEXED_MEMBERS; i++)
        beyond = beyond->next;
    if (!beyond)
        return json_member(object, key);
    Memo *memo = memo_for(settings, object);
    if (!memo->ready)
        index_members(memo, object, &settings->arena);
    const int64_t index = name_table_find(&memo->names, key);
    return index < 0 || cJSON_IsNull(memo->members[index]) ? nullptr : memo->members[index];
}

const cJSON *settings_get(Settings *settings, const char *key) {
    const cJSON *value = settings_member(settings, settings->checkpoint->quantisation, key);
    return value ? value : settings_member(settings, settings->checkpoint->side_quantisation, key);
}

// From config.json or its text_config; 0 if it is absent.
static int64_t model_size(Settings *settings, const char *key) {
    const cJSON *config = settings->checkpoint->config;
    const cJSON *text = settings_member(settings, config, "text_config");
    return json_integer(settings_member(settings, config, key),
                        json_integer(settings_member(settings, text, key), 0));
}

static int64_t inner_size(Settings *settings, const char *module) {
    const bool expert = contains_any(module, WORDS(".experts.", "switch_mlp"));
    const int64_t own = expert ? model_size(settings, "moe_intermediate_size") : 0;
    return own || strstr(module, "shared") ? own : model_size(settings, "intermediate_size");
}

static int64_t attention_size(Settings *settings) {
    const int64_t head = model_size(settings, "head_dim");
    int64_t size = 0;
    if (!head)
        return model_size(settings, "hidden_size");
    return ckd_mul(&size, head, model_size(settings, "num_attention_heads")) ? 0 : size;
}

LayerSize settings_layer_size(Settings *settings, const char *module) {
    const char *role = after_last(module, '.');
    const int64_t hidden = model_size(settings, "hidden_size");
    if (is_any(role, WORDS("down_proj", "w2")))
        return (LayerSize){hidden, inner_size(settings, module)};
    if (is_any(role, WORDS("gate_proj", "up_proj", "w1", "w3")))
        return (LayerSize){inner_size(settings, module), hidden};
    if (is_any(role, WORDS("lm_head", "embed_tokens")))
        return (LayerSize){model_size(settings, "vocab_size"), hidden};
    if (same_text(role, "o_proj"))
        return (LayerSize){hidden, attention_size(settings)};
    return (LayerSize){0, is_any(role, WORDS("q_proj", "k_proj", "v_proj")) ? hidden : 0};
}

const cJSON *settings_embedded(Settings *settings, const cJSON *string) {
    const char *text = json_text(string, nullptr);
    if (!text)
        return nullptr;
    Memo *memo = memo_for(settings, string);
    Error ignored;
    if (!memo->ready)
        memo->embedded = json_parse(text, (int64_t)strlen(text), &ignored);
    memo->ready = true;
    return memo->embedded;
}

Settings settings_of(const Checkpoint *checkpoint) {
    Settings settings = {.checkpoint = checkpoint};
    settings.method = json_text(settings_get(&settings, "quant_method"),
                                settings_get(&settings, "quant_algo") ? "modelopt" : "");
    return settings;
}

void settings_free(Settings *settings) {
    for (int64_t i = 0; i < settings->memo_count; i++) {
        name_table_free(&settings->memos[i].names);
        cJSON_Delete(settings->memos[i].embedded);
    }
    free(settings->memos);
    name_table_free(&settings->memo_keys);
    arena_free(&settings->arena);
}
