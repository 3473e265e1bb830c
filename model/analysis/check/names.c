#include "model/analysis/check/names.h"

#include "model/support/span.h"

// Whether the name is one of these, or ends in one after a dot or an underscore.
static bool ends_in_word(Span name, const char *const *words) {
    for (; *words; words++) {
        const size_t before = span_less(name, *words).length;
        if (before < name.length && (before == 0 || strchr("._", name.text[before - 1])))
            return true;
    }
    return false;
}

bool name_is_auxiliary(const char *name) {
    static const char *const marks[] = {"vision", "visual",        "audio",     "speech", "image",
                                        "vpm.",   "projector",     "resampler", "merger", "talker",
                                        "mlp1.",  "backbone.conv", "connector", nullptr};
    for (const char *const *mark = marks; *mark; mark++)
        if (strstr(name, *mark))
            return true;
    return false;
}

bool name_is_mask(const char *name) {
    static const char *const bounds[] = {"min", "max", "min_val", "max_val", nullptr};
    static const char *const masks[] = {"attn.bias", "attention.bias", "crossattention.bias",
                                        nullptr};
    const Span whole = span_of(name);
    return span_contains(span_last(whole, '.'), "mask") || ends_in_word(whole, masks) ||
           ends_in_word(whole, bounds);
}

bool name_is_token_embedding(const char *name) {
    static const char *const modules[] = {"embed_tokens", "word_embeddings", "tok_embeddings",
                                          "token_embd",   "embed_in",        "embed",
                                          "embedding",    "embeddings",      "wte",
                                          "shared",       "token_embedding", nullptr};
    return span_among(span_last(span_less(span_of(name), ".weight"), '.'), modules);
}

bool name_is_input_scale(const char *name) {
    static const char *const words[] = {"input_scale",      "input_scale_2", "input_global_scale",
                                        "activation_scale", "scale_input",   nullptr};
    return ends_in_word(span_of(name), words);
}

bool name_is_runtime_scale(const char *name) {
    static const char *const words[] = {
        "k_scale",      "v_scale",         "kv_scale",      "q_scale",        "prob_scale",
        "output_scale", "pre_quant_scale", "act_pre_scale", "weight_scale_2", nullptr};
    return name_is_input_scale(name) || ends_in_word(span_of(name), words);
}

bool name_is_module_weight(const char *name) {
    return span_ends_with(span_of(name), "weight");
}
