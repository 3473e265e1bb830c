#include "model/role.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/support/span.h"

// The digits of a name that count its layer and its expert; empty where it has none.
typedef struct {
    Span layer, expert;
} Counters;

static Counters counters_of(const char *name) {
    Counters counters = {};
    Span previous = {name, 0};
    for (Span part = span_until(name, '.');; part = span_until(span_end(part) + 1, '.')) {
        if (!counters.expert.length && span_ends_with(previous, "experts")) {
            const Span digits = span_last(part, '_'); // "experts.7" or "experts.expert_7"
            const bool bare = digits.text == part.text;
            if (span_number(digits) >= 0 && (bare || span_is(span_parent(part, '_'), "expert")))
                counters.expert = digits;
        } else if (!counters.layer.length && !counters.expert.length && span_number(part) >= 0) {
            counters.layer = part;
        }
        if (!*span_end(part))
            return counters;
        previous = part;
    }
}

// Text of bounded length. One that overflows ends in a hash, so that different ones stay so.
typedef struct {
    char *text;
    size_t length;
    uint64_t hash;
} Bounded;

static void append(Bounded *out, const char *from, const char *to) {
    constexpr int32_t HASH_TEXT = 18;
    constexpr int32_t ROOM = ROLE_TEXT - HASH_TEXT;
    const size_t wanted = to > from ? (size_t)(to - from) : 0;
    const size_t length = wanted < ROOM - out->length ? wanted : ROOM - out->length;
    memcpy(out->text + out->length, from, length);
    out->length += length;
    out->text[out->length] = '\0';
    if (length < wanted)
        out->hash = 31 * out->hash + hash_bytes(from + length, wanted - length);
    if (out->hash)
        snprintf(out->text + out->length, HASH_TEXT, "~%016" PRIx64, out->hash);
}

static void write_pattern(Bounded out, Span name, Counters counters) {
    static const char mark[] = "#";
    const Span numbers[] = {counters.layer, counters.expert};
    const char *at = name.text;
    for (int32_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!numbers[i].length)
            continue;
        append(&out, at, numbers[i].text);
        append(&out, mark, mark + 1);
        at = span_end(numbers[i]);
    }
    append(&out, at, span_end(name));
}

static void write_label(Bounded out, Span name, Counters counters) {
    Span label = span_less(name, ".weight");
    if (counters.layer.length && span_end(counters.layer) == span_end(label))
        label = span_last(span_parent(label, '.'), '.'); // "linears.3" has only its list's name
    else if (counters.layer.length)
        label = (Span){span_end(counters.layer) + 1,
                       (size_t)(span_end(label) - span_end(counters.layer) - 1)};
    const char *at = label.text;
    if (counters.expert.length) {
        append(&out, at, counters.expert.text - 1);
        at = span_end(counters.expert);
    }
    append(&out, at, span_end(label));
}

Role role_of(const char *name) {
    const Counters counters = counters_of(name);
    Role role;
    role.layer = span_number(counters.layer);
    role.expert = span_number(counters.expert);
    write_pattern((Bounded){.text = role.pattern}, span_of(name), counters);
    write_label((Bounded){.text = role.label}, span_of(name), counters);
    return role;
}

// The path of the module that holds a weight, without its place in a list.
static Span module_path(const char *name) {
    const Span path = span_less(span_of(name), ".weight");
    return span_number(span_last(path, '.')) >= 0 ? span_parent(path, '.') : path;
}

// Whether one of the words between a module's underscores is among these.
static bool has_word(Span module, const char *const *words) {
    for (; module.length; module = span_parent(module, '_'))
        if (span_among(span_last(module, '_'), words))
            return true;
    return false;
}

static bool is_embedding(Span module) {
    if (span_among(module, WORDS("wte", "wpe", "shared", "embedder", "token_types", "ape")))
        return true;
    return has_word(module, WORDS("embed", "embeds", "embedding", "embeddings", "embd", "emb",
                                  "codebook", "pos")) &&
           !has_word(module, WORDS("proj", "projection", "mapping", "time")) &&
           !span_is(module, "embed_out");
}

static bool is_head(Span path, Span module) {
    if (span_among(module, WORDS("lm_head", "lm_heads", "head", "unembedding", "unembed",
                                 "embed_out", "classifier", "score", "qa_outputs")))
        return true;
    if (span_is(module, "decoder"))
        return span_among(span_last(span_parent(path, '.'), '.'), WORDS("predictions", "lm_head"));
    // Inside a layer these name ordinary projections.
    return span_among(module, WORDS("output", "proj_out", "output_layer", "output_projection")) &&
           !counters_of(path.text).layer.length;
}

static bool is_router(Span path, Span module) {
    const Span parent = span_last(span_parent(path, '.'), '.');
    if (span_is(module, "gate"))
        return span_number(parent) < 0 ? !span_contains(parent, "shared_expert")
                                       : !counters_of(path.text).expert.length;
    return has_word(module, WORDS("router", "inp")) || span_is(module, "shared_expert_gate") ||
           span_is(parent, "router") || span_is(parent, "gate");
}

// Norms, convolutions, masks, biases and other tables that are never multiplied by.
static bool is_table(Span module) {
    return span_contains(module, "norm") || span_contains(module, "Norm") ||
           span_contains(module, "conv") || span_among(module, WORDS("A_log", "ssm_a")) ||
           has_word(module, WORDS("bias", "biases", "mask", "masks", "ln", "table", "ids", "freqs",
                                  "filters", "cached")) ||
           span_among(span_last(module, '_'), WORDS("token", "tokens"));
}

NameKind name_kind(const char *name) {
    const Span path = module_path(name);
    const Span module = span_last(path, '.');
    if (is_head(path, module))
        return NAME_HEAD;
    if (is_embedding(module) && !span_contains(module, "norm"))
        return NAME_EMBEDDING;
    if (is_table(module))
        return NAME_TABLE;
    return is_router(path, module) ? NAME_ROUTER : NAME_PROJECTION;
}

// Indices and flags, where a quantised weight would have scales.
static bool holds_integers(const Scheme *scheme) {
    if (!scheme || scheme->kind != SCHEME_SCALED || scheme_has(scheme, PLANE_SCALES) ||
        scheme_has(scheme, PLANE_GLOBAL))
        return false;
    const Element element = scheme->planes[PLANE_CODES].element;
    return element == ELEMENT_INT || element == ELEMENT_UINT;
}

// Past two axes a weight is a stack of matrices, or else a convolution's kernels.
static bool has_matrix_shape(const Weight *weight) {
    constexpr int32_t WIDEST_KERNEL = 31;
    const Shape *shape = &weight->shape;
    if (shape->rank <= 2)
        return shape->rank == 2;
    if (strstr(weight->name, "exp"))
        return true;
    return shape->rank == 3 && shape->dims[1] > 1 && shape->dims[2] > WIDEST_KERNEL;
}

bool weight_is_linear(const Weight *weight) {
    return has_matrix_shape(weight) && !holds_integers(weight->scheme) &&
           name_kind(weight->name) == NAME_PROJECTION;
}

// `path` is a weight's name less ".weight"; its last `length` characters are replaced.
static const Weight *with_ending(const Checkpoint *checkpoint, Span path, size_t length,
                                 const char *ending) {
    char *name =
        memory_printf("%.*s%s%s", (int)(path.length - length), path.text, ending, span_end(path));
    const Weight *found = checkpoint_weight_anywhere(checkpoint, name);
    free(name);
    return found;
}

const Weight *weight_sibling(const Checkpoint *checkpoint, const Weight *weight, const char *from,
                             const char *to) {
    const Span path = span_less(span_of(weight->name), ".weight");
    return span_ends_with(path, from) ? with_ending(checkpoint, path, strlen(from), to) : nullptr;
}

static const char *const fused_groups[][FUSED_GROUP_LIMIT + 1] = {
    {"q_proj", "k_proj", "v_proj"},
    {"gate_proj", "up_proj"},
    {"w1", "w3"},
    {"wq", "wk", "wv"},
    {"to_q", "to_k", "to_v"},
    {"add_q_proj", "add_k_proj", "add_v_proj"},
    {"query", "key", "value"},
    {"q", "k", "v"},
    {"attn_q", "attn_k", "attn_v"},
    {"ffn_gate", "ffn_up"},
    {"ffn_gate_exps", "ffn_up_exps"},
    {"ffn_gate_shexp", "ffn_up_shexp"},
};

// Its queries and its keys come from different inputs, so they cannot be one product.
static bool is_cross_attention(Span path) {
    return span_contains(path, "cross") || span_contains(path, "encoder_attn") ||
           span_contains(path, "EncDecAttention") || span_contains(path, "attn2.");
}

int32_t weight_fused_group(const Checkpoint *checkpoint, const Weight *weight,
                           const Weight *members[FUSED_GROUP_LIMIT]) {
    const Span path = span_less(span_of(weight->name), ".weight");
    const Span module = span_last(path, '.');
    int32_t group = 0;
    while (group < COUNT_OF(fused_groups) && !span_among(module, fused_groups[group]))
        group++;
    members[0] = weight;
    if (group == COUNT_OF(fused_groups) || is_cross_attention(path))
        return 1;
    int32_t count = 0;
    for (const char *const *word = fused_groups[group]; *word; word++) {
        const Weight *member =
            span_is(module, *word) ? weight : with_ending(checkpoint, path, module.length, *word);
        if (member && member->matrices == weight->matrices &&
            member->shape.rank == weight->shape.rank)
            members[count++] = member;
    }
    return count;
}

static bool stack_is_input_major(const Checkpoint *checkpoint, const Weight *weight, bool is_down,
                                 bool by_default) {
    const Weight *up = weight;
    const Weight *down = weight;
    if (is_down)
        up = weight_sibling(checkpoint, weight, "down_proj", "gate_up_proj");
    else
        down = weight_sibling(checkpoint, weight, "gate_up_proj", "down_proj");
    // A quantiser may have turned one stack and left the other, so a square one cannot tell by it.
    if (up && down && weight_is_plain(up) != weight_is_plain(down) && weight->rows == weight->cols)
        return by_default;
    if (up && down && up->rows == down->cols && up->cols == 2 * down->rows)
        return true;
    if (up && down && up->cols == down->rows && up->rows == 2 * down->cols)
        return false;
    const int64_t hidden = checkpoint_setting(checkpoint, "hidden_size", -1);
    if ((weight->rows == hidden) != (weight->cols == hidden))
        return (weight->cols == hidden) == is_down;
    return by_default;
}

// The projections that widen have fewer inputs than outputs, and the others lie as they do.
static bool conv1d_is_input_major(const Checkpoint *checkpoint, const Weight *weight,
                                  bool by_default) {
    const Weight *widening = weight;
    if (strstr(weight->name, "c_proj")) {
        widening = weight_sibling(checkpoint, weight, "c_proj", "c_attn");
        widening = widening ? widening : weight_sibling(checkpoint, weight, "c_proj", "c_fc");
    }
    return widening && widening->rows != widening->cols ? widening->rows < widening->cols
                                                        : by_default;
}

bool weight_is_input_major(const Checkpoint *checkpoint, const Weight *weight,
                           const char *architecture) {
    const Span path = span_less(span_of(weight->name), ".weight");
    const Span module = span_last(path, '.');
    const bool plain = weight_is_plain(weight);
    if (weight->shape.rank == 2 && span_among(module, WORDS("c_attn", "c_proj", "c_fc")))
        return conv1d_is_input_major(checkpoint, weight,
                                     plain && strcmp(architecture, "gpt2") == 0);
    if (!weight_is_stack(weight) || !span_among(module, WORDS("gate_up_proj", "down_proj")))
        return false;
    const bool released_so =
        span_among(span_of(architecture),
                   WORDS("gpt_oss", "gpt-oss", "llama4", "llama4_text", "qwen3_vl_moe"));
    return stack_is_input_major(checkpoint, weight, span_is(module, "down_proj"),
                                plain && released_so && !*span_end(path));
}
