// Which layout is tried for which part. The first that recognises a module wins.
#include "model/layout/layouts.h"

typedef struct {
    const char *name;
    const char *codes; // the part that holds the codes
    bool (*recognise)(Draft *draft);
} Layout;

static const Layout layouts[] = {
    {"gguf", "weight", layout_gguf},
    {"gguf", "weight", layout_gguf_fp8},
    {"plain", "weight", layout_gguf_reshaped},
    {"comfyui", "weight", layout_comfyui},
    {"comfyui", "weight", layout_comfyui_legacy},
    {"torchao", "qdata", layout_torchao},
    {"bitsandbytes", "weight", layout_bitsandbytes_4bit},
    {"bitsandbytes", "weight", layout_bitsandbytes_int8},
    {"gpt-oss", "blocks", layout_gpt_oss},
    {"quark", "qweight", layout_quark_awq},
    {"gptq", "qweight", layout_gptq},
    {"awq", "qweight", layout_awq},
    {"exl3", "trellis", layout_exl3},
    {"escha", "escha_code", layout_escha},
    {"escha", "weight_int8", layout_escha_int8},
    {"mlx", "weight", layout_mlx},
    {"compressed-tensors", "weight_packed", layout_compressed_packed},
    {"quark", "weight", layout_quark},
    {"fbgemm", "weight", layout_fbgemm_experts},
    {"deepseek", "weight", layout_deepseek},
    {"block-fp8", "weight", layout_block_fp8},
    {"modelopt", "weight", layout_modelopt},
    {"modelopt", "weight", layout_scaled_bytes},
    {"unknown", "weight", layout_unscaled},
};

bool part_enters_weight(const char *part) {
    return starts_with(part, "weight") || starts_with(part, "escha_") ||
           is_any(part,
                  WORDS("scale", "scales", "scale_inv", "scale_weight", "qscale_weight", "blocks",
                        "biases", "qweight", "qzeros", "g_idx", "SCB", "comfy_quant", "trellis",
                        "suh", "svh", "su", "sv", "mcg", "mul1", "qdata", "zero_point",
                        "per_tensor_scale", "global_scale", "qbiases"));
}

bool part_is_passive(const char *part) {
    return is_any(part,
                  WORDS("input_scale", "input_scale_2", "input_global_scale", "input_zero_point",
                        "input_scale_ub", "output_scale", "output_zero_point", "activation_scale",
                        "scale_input", "qscale_act", "k_scale", "v_scale", "q_scale", "kv_scale",
                        "pre_quant_scale", "act_pre_scale", "act_quant_scale",
                        "act_quant_zero_point", "act_per_tensor_scale"));
}

bool draft_recognise(Draft *draft) {
    const Tensor *weight = draft_find(draft, "weight");
    for (int32_t i = 0; i < COUNT_OF(layouts); i++) {
        const Layout *layout = &layouts[i];
        draft->codes =
            same_text(layout->codes, "weight") ? weight : draft_find(draft, layout->codes);
        if (!draft->codes)
            continue;
        draft->weight.layout = layout->name;
        draft->weight.name = draft->codes == weight ? weight->name : nullptr;
        draft->claimed[0] = draft->codes;
        draft->weight.tensor_count = 1;
        if (layout->recognise(draft))
            return true;
    }
    draft->weight = (Weight){.layout = "unknown"};
    return draft_unknown(draft);
}
