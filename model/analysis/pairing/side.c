#include "model/analysis/pairing/side.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/role.h"
#include "model/support/span.h"

constexpr int32_t KEY_TEXT = COMMON_NAME_TEXT + 32;

Side side_of(const Checkpoint *checkpoint, const Checkpoint *other) {
    return (Side){
        .checkpoint = checkpoint,
        .other = other,
        .architectures = {checkpoint_architecture(checkpoint), checkpoint_architecture(other)},
    };
}

void side_free(Side *side) {
    name_table_free(&side->index);
    arena_free(&side->keys);
}

char *side_renamed(const Side *side, const Weight *weight) {
    const size_t size = strlen(weight->name) + 1;
    char *name = memcpy(NEW(char, size), weight->name, size);
    for (int32_t i = 0; i < side->rename_count; i++) {
        const Span from = span_until(side->renames[i], '=');
        const char *found = memmem(name, strlen(name), from.text, from.length);
        if (!found || !*span_end(from))
            continue;
        char *renamed = memory_printf("%.*s%s%s", (int)(found - name), name, span_end(from) + 1,
                                      found + from.length);
        free(name);
        name = renamed;
    }
    return name;
}

static bool name_in_common(const Side *side, const Weight *weight, CommonName *common) {
    char *name = side_renamed(side, weight);
    const bool fits = common_name(side->checkpoint, side->architectures, name, common);
    free(name);
    return fits;
}

// A name that several weights share is also entered under a second key, which marks it.
static const char *key_of(char key[KEY_TEXT], const char *path, int64_t expert, bool shared) {
    snprintf(key, KEY_TEXT, "%c%" PRId64 " %s", shared ? '+' : '=', expert, path);
    return key;
}

static void build_index(Side *side) {
    side->indexed = true;
    for (int64_t i = 0; i < side->checkpoint->weight_count; i++) {
        CommonName name;
        if (!name_in_common(side, &side->checkpoint->weights[i], &name))
            continue;
        char key[KEY_TEXT];
        key_of(key, name.path, name.expert, false);
        if (name_table_add(&side->index, arena_text(&side->keys, key, strlen(key)), i) == i)
            continue;
        key_of(key, name.path, name.expert, true);
        name_table_add(&side->index, arena_text(&side->keys, key, strlen(key)), i);
    }
}

static int64_t look_up(Side *side, const char *path, int64_t expert, bool shared) {
    char key[KEY_TEXT];
    if (!side->indexed)
        build_index(side);
    return name_table_find(&side->index, key_of(key, path, expert, shared));
}

bool side_is_ambiguous(Side *side, const char *path, int64_t expert) {
    return look_up(side, path, expert, true) >= 0;
}

const Weight *side_find(Side *side, const char *path, int64_t expert) {
    const int64_t found = look_up(side, path, expert, false);
    return found < 0 || side_is_ambiguous(side, path, expert) ? nullptr
                                                              : &side->checkpoint->weights[found];
}

int64_t side_setting(const Side *side, const char *key, int64_t absent) {
    return checkpoint_setting(side->checkpoint, key, checkpoint_setting(side->other, key, absent));
}

static bool is_family(const char *architecture, const char *family) {
    return strncmp(architecture, family, strlen(family)) == 0;
}

// 1 or 0, or -1 if the configuration does not say.
static int32_t declared_tie(const Checkpoint *checkpoint) {
    const cJSON *sections[] = {checkpoint->config,
                               cJSON_GetObjectItemCaseSensitive(checkpoint->config, "text_config")};
    for (int32_t i = 0; i < COUNT_OF(sections); i++) {
        const cJSON *tie = cJSON_GetObjectItemCaseSensitive(sections[i], "tie_word_embeddings");
        if (cJSON_IsBool(tie))
            return cJSON_IsTrue(tie);
    }
    return -1;
}

bool side_ties_head(const Side *side) {
    if (declared_tie(side->checkpoint) >= 0)
        return declared_tie(side->checkpoint);
    if (declared_tie(side->other) >= 0)
        return declared_tie(side->other);
    // A GGUF ties by leaving the head out, and these models' configurations by default.
    return checkpoint_weight(side->checkpoint, "token_embd.weight") ||
           is_family(side->architectures[0], "gpt2") || is_family(side->architectures[0], "gemma");
}

static bool has_gguf_name(const Weight *weight) {
    return span_is(span_until(weight->name, '.'), "blk") ||
           strcmp(weight->name, "output_norm.weight") == 0;
}

static bool is_from_mlx(const Weight *weight) {
    const char *format = cJSON_GetStringValue(
        cJSON_GetObjectItemCaseSensitive(weight->tensors[0]->shard->metadata, "format"));
    return format && strcmp(format, "mlx") == 0;
}

static bool is_qwen_hybrid(const char *architecture) {
    return span_among(span_of(architecture),
                      WORDS("qwen3next", "qwen3_next", "qwen35", "qwen35moe")) ||
           is_family(architecture, "qwen3_5");
}

static bool stores_plus_one(const Side *side, const Weight *weight, Span path) {
    if (weight->shape.rank != 1 || !span_ends_with(path, "norm"))
        return false;
    const char *architecture = side->architectures[0];
    if (is_qwen_hybrid(architecture))
        return (has_gguf_name(weight) || is_from_mlx(weight)) &&
               span_among(span_until(path.text, '.'), WORDS("layers", "norm")) &&
               !span_ends_with(path, "linear_attn.norm");
    return has_gguf_name(weight) &&
           span_among(span_of(architecture), WORDS("gemma", "gemma2", "gemma3"));
}

static bool interleaves_rope(const Side *side, const Weight *weight, Span module) {
    if (!span_is(module, "q_proj") && !span_is(module, "k_proj"))
        return false;
    if (has_gguf_name(weight))
        return span_among(span_of(side->architectures[0]),
                          WORDS("llama", "deci", "minicpm", "olmo", "arctic", "xverse", "granite",
                                "granitemoe", "deepseek"));
    // Meta's and Mistral's own releases have the order that GGUF restores.
    return strstr(weight->name, ".attention.wq.") || strstr(weight->name, ".attention.wk.");
}

static bool alternates_gate_up(const Side *side, const Weight *weight) {
    if (has_gguf_name(weight))
        return false;
    return is_family(side->architectures[0], "gpt_oss") ||
           span_among(span_of(side->architectures[1]), WORDS("gpt_oss", "gpt-oss")) ||
           strstr(weight->name, ".mlp1_") || strstr(weight->name, "gate_up_proj_bias") ||
           span_ends_with(span_of(weight->tensors[0]->name), "gate_up_proj_blocks") ||
           weight_sibling(side->checkpoint, weight, "gate_up_proj", "gate_up_proj_bias");
}

void side_describe(const Side *side, const Weight *weight, Stored *stored) {
    stored->weight = weight;
    if (!name_in_common(side, weight, &stored->name))
        stored->name = (CommonName){.expert = -1};
    const Span path = span_of(stored->name.path);
    const Span module = span_last(span_less(path, ".bias"), '.');
    stored->input_major = weight->shape.rank == 1 ||
                          (weight->shape.rank == 2 && span_ends_with(path, ".bias")) ||
                          weight_is_input_major(side->checkpoint, weight,
                                                side->architectures[!*side->architectures[0]]);
    stored->gate_up_alternate = span_is(module, "gate_up_proj") && alternates_gate_up(side, weight);
    stored->rope_interleaved = interleaves_rope(side, weight, module);
    stored->plus_one = stores_plus_one(side, weight, path);
    stored->rewritten =
        has_gguf_name(weight) && span_contains(path, ".linear_attn.") && !span_is(module, "norm");
}
