#include "tests/support/specimen.h"

#define COMPRESSED(format, group)                                                                  \
    "'quant_method': 'compressed-tensors', 'format': '" format "', 'config_groups': {'g': "        \
    "{'targets': ['Linear'], 'weights': {'num_bits': 4, 'type': 'float', 'group_size': " group     \
    "}}}"

// clang-format off
const SpecimenLayout specimen_layouts[AS_COUNT] = {
    [AS_BF16] = {"BF16", .parts = {{".weight", "BF16", {2, {256, 256}}, FILL_GAUSSIAN, 0.02}}},
    [AS_MODELOPT_NVFP4] = {
        "ModelOpt NVFP4", "'quant_method': 'modelopt', 'quant_algo': 'NVFP4', 'group_size': 16",
        "ignore",
        {{".weight", "U8", {2, {256, 128}}, FILL_BYTES, 0},
         {".weight_scale", "F8_E4M3", {2, {256, 16}}, FILL_SCALES, 448},
         {".weight_scale_2", "F32", {0}, FILL_CONSTANT, 0x1p-14},
         {".input_scale", "F32", {0}, FILL_CONSTANT, 0.01}},
        ".weight_scale_2", 1, 16, .nibbles = true},
    [AS_COMPRESSED_NVFP4] = {
        "compressed-tensors NVFP4", COMPRESSED("nvfp4-pack-quantized", "16"), "ignore",
        {{".weight_packed", "U8", {2, {256, 128}}, FILL_BYTES, 0},
         {".weight_scale", "F8_E4M3", {2, {256, 16}}, FILL_SCALES, 448},
         {".weight_global_scale", "F32", {1, {1}}, FILL_CONSTANT, 0x1p14}},
        ".weight_global_scale", 1, 16, .nibbles = true},
    [AS_COMPRESSED_MXFP4] = {
        "compressed-tensors MXFP4", COMPRESSED("mxfp4-pack-quantized", "32"), "ignore",
        {{".weight_packed", "U8", {2, {256, 128}}, FILL_BYTES, 0},
         {".weight_scale", "U8", {2, {256, 8}}, FILL_SCALES, 0.03}},
        nullptr, 1, 32, .nibbles = true},
    [AS_TENSOR_FP8] = {
        "ModelOpt FP8", "'quant_method': 'modelopt', 'quant_algo': 'FP8'", "ignore",
        {{".weight", "F8_E4M3", {2, {256, 256}}, FILL_GAUSSIAN, 80},
         {".weight_scale", "F32", {0}, FILL_SCALES, 0x1p-12},
         {".input_scale", "F32", {0}, FILL_CONSTANT, 0.01}},
        .global = ".weight_scale"},
    [AS_BLOCK_FP8] = {
        "block FP8", "'quant_method': 'fp8', 'weight_block_size': [32, 32]",
        "modules_to_not_convert",
        {{".weight", "F8_E4M3", {2, {256, 256}}, FILL_GAUSSIAN, 80},
         {".weight_scale_inv", "F32", {2, {8, 8}}, FILL_SCALES, 0x1p-12}},
        .block_rows = 32, .block_cols = 32},
    [AS_GPTQ] = {
        "GPTQ", "'quant_method': 'gptq', 'bits': 4, 'group_size': 64, 'desc_act': true", nullptr,
        {{".qweight", "I32", {2, {32, 256}}, FILL_BYTES, 0},
         {".scales", "F16", {2, {4, 256}}, FILL_SCALES, 0.01},
         {".qzeros", "I32", {2, {4, 32}}, FILL_PATTERN, 0x77},
         {".g_idx", "I32", {1, {256}}, FILL_GROUPS, 0}},
        nullptr, 1, 64, .group_major = true},
    [AS_AWQ] = {
        "AWQ", "'quant_method': 'awq', 'bits': 4, 'group_size': 64, 'version': 'gemm'",
        "modules_to_not_convert",
        {{".qweight", "I32", {2, {256, 32}}, FILL_BYTES, 0},
         {".scales", "F16", {2, {4, 256}}, FILL_SCALES, 0.01},
         {".qzeros", "I32", {2, {4, 32}}, FILL_PATTERN, 0x88}},
        nullptr, 1, 64, .group_major = true},
    [AS_MLX] = {
        "MLX", "'bits': 4, 'group_size': 64", nullptr,
        {{".weight", "U32", {2, {256, 32}}, FILL_BYTES, 0},
         {".scales", "BF16", {2, {256, 4}}, FILL_CONSTANT, 0x1p-7},
         {".biases", "BF16", {2, {256, 4}}, FILL_CONSTANT, -0x1p-4}},
        nullptr, 1, 64, .nibbles = true},
    [AS_TRELLIS] = {
        "EXL3", "'quant_method': 'exl3'",
        .parts = {{".trellis", "I16", {3, {16, 16, 64}}, FILL_BYTES, 0},
                  {".suh", "F16", {1, {256}}, FILL_SCALES, 0.03},
                  {".svh", "F16", {1, {256}}, FILL_CONSTANT, 1},
                  {".mcg", "I32", {0}, FILL_CONSTANT, (int32_t)0xcbac1fed}}},
    [AS_STACKED_MXFP4] = {
        "stacked MXFP4", "'quant_method': 'mxfp4'", nullptr,
        {{"_blocks", "U8", {4, {STACKED_EXPERTS, 256, 8, 16}}, FILL_BYTES, 0},
         {"_scales", "U8", {3, {STACKED_EXPERTS, 256, 8}}, FILL_SCALES, 0.03}},
        nullptr, 1, 32, .nibbles = true, .stacked = true},
};
// clang-format on
