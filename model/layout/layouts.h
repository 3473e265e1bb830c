// The layouts. Each returns false, having changed nothing, if the module is not its producer's.
#pragma once

#include "model/layout/draft.h"

bool layout_awq(Draft *draft);
bool layout_bitsandbytes_4bit(Draft *draft);
bool layout_bitsandbytes_int8(Draft *draft);
bool layout_block_fp8(Draft *draft);
bool layout_comfyui(Draft *draft);
bool layout_comfyui_legacy(Draft *draft);
bool layout_compressed_packed(Draft *draft);
bool layout_deepseek(Draft *draft);
bool layout_escha(Draft *draft);
bool layout_escha_int8(Draft *draft);
bool layout_exl3(Draft *draft);
bool layout_fbgemm_experts(Draft *draft);
bool layout_gguf(Draft *draft);
bool layout_gguf_fp8(Draft *draft);
bool layout_gguf_reshaped(Draft *draft);
bool layout_gpt_oss(Draft *draft);
bool layout_gptq(Draft *draft);
bool layout_mlx(Draft *draft);
bool layout_modelopt(Draft *draft);
bool layout_quark(Draft *draft);
bool layout_quark_awq(Draft *draft);
bool layout_scaled_bytes(Draft *draft);
bool layout_torchao(Draft *draft);
bool layout_unscaled(Draft *draft);

// Tries the layouts in turn, and last of all guesses. False if the module has no such weight.
bool draft_recognise(Draft *draft);

// For a module that no layout knows: a packed weight, or the companions of an absent one.
bool draft_unknown(Draft *draft);

// Whether a part enters its weight's values, and whether it is only for activations or the cache.
bool part_enters_weight(const char *part);
bool part_is_passive(const char *part);

// Shared between layouts.

// The block for a scale, out of those that a compressed-tensors config allows.
Block compressed_block(Draft *draft, const Tensor *scale);

// The integers' width where every group of such a config agrees on it; else `absent`.
int32_t compressed_bits(Draft *draft, int32_t absent);

// Scales, and a group map and unpacked zero points if there are any, for codes already added.
void compressed_scales(Draft *draft, const Tensor *scale);

bool modelopt_is_input_major(const Draft *draft);

// "int4" and the like, for 1 to 8 bits.
const char *integer_format(int32_t bits);

// What the weight is listed as, from its scheme.
const char *scheme_format(const Scheme *scheme);
