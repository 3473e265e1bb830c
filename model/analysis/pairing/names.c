#include "model/analysis/pairing/names.h"

#include <stdio.h>

#include "model/support/span.h"

typedef struct {
    const char *from, *to; // whole segments
    bool leading;          // only as the first segments after the wrappers
    const char *beside;    // only where a weight of this name has the same parent
    const char *in;        // only in this architecture
} Alias;

// The first that applies is taken.
static const Alias aliases[] = {
    // Lists of layers, and what stands outside them.
    {"blk", "layers", .leading = true},
    {"block", "layers", .leading = true},
    {"h", "layers", .leading = true},
    {"token_embd", "embed_tokens", .leading = true},
    {"tok_embeddings", "embed_tokens", .leading = true},
    {"embedding", "embed_tokens", .leading = true},
    {"embed", "embed_tokens", .leading = true},
    {"wte", "embed_tokens", .leading = true},
    {"position_embd", "wpe", .leading = true},
    {"output", "lm_head", .leading = true},
    {"head", "lm_head", .leading = true},
    {"unembedding", "lm_head", .leading = true},
    {"output_norm", "norm", .leading = true},
    {"ln_f", "norm", .leading = true},
    {"norm.scale", "norm", .leading = true},

    // gpt-oss as first released.
    {"attn.norm.scale", .to = "input_layernorm"},
    {"mlp.norm.scale", .to = "post_attention_layernorm"},
    {"attn.qkv", .to = "self_attn.qkv_proj"},
    {"attn.out", .to = "self_attn.o_proj"},
    {"mlp1_weight", .to = "experts.gate_up_proj"},
    {"mlp2_weight", .to = "experts.down_proj"},
    {"mlp1_bias", .to = "experts.gate_up_proj.bias"},
    {"mlp2_bias", .to = "experts.down_proj.bias"},
    {"gate_up_proj_bias", .to = "gate_up_proj.bias"},
    {"down_proj_bias", .to = "down_proj.bias"},

    // GPT-2.
    {"attn.c_attn", .to = "self_attn.qkv_proj"},
    {"attn.c_proj", .to = "self_attn.o_proj"},
    {"mlp.c_fc", .to = "mlp.up_proj"},
    {"mlp.c_proj", .to = "mlp.down_proj"},
    {"ln_1", .to = "input_layernorm"},
    {"ln_2", .to = "post_attention_layernorm"},

    // DeepSeek's, Meta's and Mistral's own code.
    {"attn.q_norm", "self_attn.q_a_layernorm", .beside = "attn.wq_a"},
    {"attn", .to = "self_attn"},
    {"attention", .to = "self_attn"},
    {"ffn", .to = "mlp"},
    {"feed_forward", .to = "mlp"},
    {"block_sparse_moe", .to = "mlp"},
    {"attention_norm", .to = "input_layernorm"},
    {"wq", .to = "q_proj"},
    {"wk", .to = "k_proj"},
    {"wv", .to = "v_proj"},
    {"wo", .to = "o_proj"},
    {"wq_a", .to = "q_a_proj"},
    {"wq_b", .to = "q_b_proj"},
    {"wkv_a", .to = "kv_a_proj_with_mqa"},
    {"wkv_b", .to = "kv_b_proj"},
    {"kv_norm", .to = "kv_a_layernorm"},
    {"w1", .to = "gate_proj"},
    {"w2", .to = "down_proj"},
    {"w3", .to = "up_proj"},
    {"w13", .to = "gate_up_proj"},

    // Variants within transformers and MLX.
    {"router", .to = "gate"},
    {"e_score_correction_bias", .to = "bias"},
    {"shared_expert", .to = "shared_experts"},
    {"switch_mlp", .to = "experts"},
    {"LayerNorm.gamma", .to = "LayerNorm"},
    {"LayerNorm.beta", .to = "LayerNorm.bias"},
    {"post_self_attn_layernorm", .to = "post_attention_layernorm"},
    {"post_attention_layernorm", "pre_feedforward_layernorm", .beside = "post_self_attn_layernorm"},
    {"post_mlp_layernorm", .to = "post_feedforward_layernorm"},

    // GGUF.
    {"attn_norm", .to = "input_layernorm"},
    {"attn_q", .to = "self_attn.q_proj"},
    {"attn_k", .to = "self_attn.k_proj"},
    {"attn_v", .to = "self_attn.v_proj"},
    {"attn_qkv", "linear_attn.in_proj_qkv", .beside = "ssm_out"},
    {"attn_qkv", .to = "self_attn.qkv_proj"},
    {"attn_output", .to = "self_attn.o_proj"},
    {"attn_q_norm", .to = "self_attn.q_norm"},
    {"attn_k_norm", .to = "self_attn.k_norm"},
    {"attn_sinks", .to = "self_attn.sinks"},
    {"attn_q_a", .to = "self_attn.q_a_proj"},
    {"attn_q_b", .to = "self_attn.q_b_proj"},
    {"attn_q_a_norm", .to = "self_attn.q_a_layernorm"},
    {"attn_kv_a_mqa", .to = "self_attn.kv_a_proj_with_mqa"},
    {"attn_kv_a_norm", .to = "self_attn.kv_a_layernorm"},
    {"attn_kv_b", .to = "self_attn.kv_b_proj"},
    {"attn_gate", "linear_attn.in_proj_z", .beside = "ssm_out"},
    {"ssm_out", "linear_attn.out_proj", .beside = "attn_qkv"},
    {"ssm_norm", "linear_attn.norm", .beside = "attn_qkv"},
    {"ssm_conv1d", "linear_attn.conv1d", .beside = "attn_qkv"},
    {"ssm_alpha", "linear_attn.in_proj_a", .beside = "attn_qkv"},
    {"ssm_beta", "linear_attn.in_proj_b", .beside = "attn_qkv"},
    {"ssm_dt.bias", "linear_attn.dt_bias", .beside = "attn_qkv"},
    {"ssm_a", "linear_attn.A_log", .beside = "attn_qkv"},
    {"post_attention_norm", .to = "post_attention_layernorm"},
    {"ffn_norm", "pre_feedforward_layernorm", .beside = "post_attention_norm"},
    {"ffn_norm", .to = "post_attention_layernorm"},
    {"post_ffw_norm", .to = "post_feedforward_layernorm"},
    {"ffn_gate", .to = "mlp.gate_proj"},
    {"ffn_up", "mlp.gate_up_proj", .in = "phi3"},
    {"ffn_up", "mlp.gate_up_proj", .in = "glm4"},
    {"ffn_up", .to = "mlp.up_proj"},
    {"ffn_down", .to = "mlp.down_proj"},
    {"ffn_gate_inp", .to = "mlp.gate"},
    {"exp_probs_b", .to = "mlp.gate"},
    {"ffn_gate_exps", .to = "mlp.experts.gate_proj"},
    {"ffn_up_exps", .to = "mlp.experts.up_proj"},
    {"ffn_down_exps", .to = "mlp.experts.down_proj"},
    {"ffn_gate_up_exps", .to = "mlp.experts.gate_up_proj"},
    {"ffn_gate_shexp", .to = "mlp.shared_experts.gate_proj"},
    {"ffn_up_shexp", .to = "mlp.shared_experts.up_proj"},
    {"ffn_down_shexp", .to = "mlp.shared_experts.down_proj"},
    {"ffn_gate_inp_shexp", .to = "mlp.shared_expert_gate"},
};

// Put around a whole model by a task's head, a multimodal shell or a trainer.
static const char *const wrappers[] = {"model",   "language_model",  "transformer", "base_model",
                                       "module",  "diffusion_model", "unet",        "llm",
                                       "thinker", "backbone",        "bert",        "roberta",
                                       nullptr};

// Put around any module by PyTorch and PEFT.
static const char *const shells[] = {"_orig_mod", "_fsdp_wrapped_module",
                                     "_checkpoint_wrapped_module", "base_layer", nullptr};

static bool starts_with_segments(const char *text, const char *segments) {
    if (*text != *segments)
        return false;
    const size_t length = strlen(segments);
    return strncmp(text, segments, length) == 0 && (text[length] == '.' || text[length] == '\0');
}

static bool has_sibling(const Checkpoint *checkpoint, Span parent, const char *sibling) {
    char name[COMMON_NAME_TEXT + 64];
    snprintf(name, sizeof name, "%.*s%s.weight", (int)parent.length, parent.text, sibling);
    return checkpoint_weight(checkpoint, name) != nullptr;
}

// `before` is the part of the name that precedes the segments to look up.
static const Alias *alias_after(const Checkpoint *checkpoint, Span before, bool leading) {
    for (const Alias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++) {
        if ((leading || !alias->leading) && starts_with_segments(span_end(before), alias->from) &&
            (!alias->beside || has_sibling(checkpoint, before, alias->beside)) &&
            (!alias->in || strcmp(alias->in, checkpoint_architecture(checkpoint)) == 0))
            return alias;
    }
    return nullptr;
}

static bool append(CommonName *common, size_t *length, Span segments) {
    if (*length + segments.length + 2 > sizeof common->path)
        return false;
    if (*length)
        common->path[(*length)++] = '.';
    memcpy(common->path + *length, segments.text, segments.length);
    *length += segments.length;
    common->path[*length] = '\0';
    return true;
}

static bool is_wrapper(Span segment, const char *const architectures[2]) {
    return span_among(segment, wrappers) || span_is(segment, architectures[0]) ||
           span_is(segment, architectures[1]);
}

bool common_name(const Checkpoint *checkpoint, const char *const architectures[2], const char *name,
                 CommonName *common) {
    const char *end = span_end(span_less(span_of(name), ".weight"));
    size_t length = 0;
    common->path[0] = '\0';
    common->expert = -1;
    common->translated = false;
    for (const char *at = name; at <= end;) {
        Span segment = span_until(at, '.');
        const Span before = {name, (size_t)(at - name)};
        const bool is_number = span_number(segment) >= 0;
        at = span_end(segment) + 1;
        if (span_among(segment, shells) ||
            (at <= end && !length && is_wrapper(segment, architectures)))
            continue;
        if (is_number && common->expert < 0 &&
            span_is(span_last((Span){common->path, length}, '.'), "experts")) {
            common->expert = span_number(segment);
            continue;
        }
        const Alias *alias = is_number ? nullptr : alias_after(checkpoint, before, !length);
        if (alias) {
            at = segment.text + strlen(alias->from) + 1;
            segment = span_of(alias->to);
            common->translated = true;
        }
        if (!append(common, &length, segment))
            return false;
    }
    return true;
}
