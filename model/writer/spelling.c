#include "model/writer/spelling.h"

static const char *const layout_names[] = {
    [LAYOUT_MODELOPT] = "modelopt",   [LAYOUT_COMPRESSED_TENSORS] = "compressed-tensors",
    [LAYOUT_DEEPSEEK] = "deepseek",   [LAYOUT_GPT_OSS] = "gpt-oss",
    [LAYOUT_BLOCK_FP8] = "block-fp8", [LAYOUT_OTHER] = "other",
};

// ModelOpt's per-tensor FP8 needs calibrated activations, so one scale is written for every row.
static const Spelling spellings[] = {
    {LAYOUT_MODELOPT, FORM_NVFP4, ".weight", "U8", ".weight_scale", "F8_E4M3",
     .global = ".weight_scale_2"},
    {LAYOUT_MODELOPT, FORM_MXFP4, ".weight", "U8", ".weight_scale", .scales_dtype = "U8"},
    {LAYOUT_MODELOPT, FORM_FP8_TENSOR, ".weight", "F8_E4M3", ".weight_scale", "F32",
     .scales_shape = SCALES_BY_ROW},
    {LAYOUT_MODELOPT, FORM_FP8_CHANNEL, ".weight", "F8_E4M3", ".weight_scale", "F32",
     .scales_shape = SCALES_BY_ROW},
    {LAYOUT_MODELOPT, FORM_FP8_BLOCK, ".weight", "F8_E4M3", ".weight_scale", "F32",
     .scales_shape = SCALES_UNIT_AXES},

    {LAYOUT_COMPRESSED_TENSORS, FORM_NVFP4, ".weight_packed", "U8", ".weight_scale", "F8_E4M3",
     ".weight_global_scale", .global_divides = true},
    {LAYOUT_COMPRESSED_TENSORS, FORM_MXFP4, ".weight_packed", "U8", ".weight_scale",
     .scales_dtype = "U8"},
    {LAYOUT_COMPRESSED_TENSORS, FORM_FP8_TENSOR, ".weight", "F8_E4M3", .global = ".weight_scale"},
    {LAYOUT_COMPRESSED_TENSORS, FORM_FP8_CHANNEL, ".weight", "F8_E4M3", ".weight_scale",
     .scales_dtype = "F32"},
    {LAYOUT_COMPRESSED_TENSORS, FORM_FP8_BLOCK, ".weight", "F8_E4M3", ".weight_scale",
     .scales_dtype = "F32"},

    {LAYOUT_DEEPSEEK, FORM_NVFP4, ".weight", "U8", ".weight_scale", "F8_E4M3",
     .global = ".weight_scale_2"},
    {LAYOUT_DEEPSEEK, FORM_MXFP4, ".weight", "I8", ".scale", .scales_dtype = "F8_E8M0"},
    {LAYOUT_DEEPSEEK, FORM_FP8_BLOCK, ".weight", "F8_E4M3", ".scale", .scales_dtype = "F32"},

    {LAYOUT_GPT_OSS, FORM_MXFP4, "_blocks", "U8", "_scales", .scales_dtype = "U8"},

    {LAYOUT_BLOCK_FP8, FORM_FP8_BLOCK, ".weight", "F8_E4M3", ".weight_scale_inv",
     .scales_dtype = "F32"},
};

const char *output_layout_name(OutputLayout layout) {
    return layout_names[layout];
}

OutputLayout output_layout_named(const char *name) {
    OutputLayout layout = 0;
    while (layout < LAYOUT_OTHER && strcmp(layout_names[layout], name) != 0)
        layout++;
    return layout;
}

Form form_of_target(const Target *target) {
    if (strcmp(target->format, "mxfp4") == 0)
        return FORM_MXFP4;
    if (strcmp(target->format, "nvfp4") == 0)
        return FORM_NVFP4;
    if (strcmp(target->format, "fp8") != 0)
        return FORM_OTHER;
    if (target->rule == RULE_NONE)
        return FORM_FP8_TENSOR;
    return target->block_rows == 1 ? FORM_FP8_CHANNEL : FORM_FP8_BLOCK;
}

static Form form_of_fp8(const Scheme *scheme) {
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    const bool whole_rows = scales->block_cols >= scheme->cols;
    if (scales->block_rows == 128 && scales->block_cols == 128)
        return FORM_FP8_BLOCK;
    if (!plane_exists(scales) || (whole_rows && scales->block_rows >= scheme->rows))
        return FORM_FP8_TENSOR;
    return whole_rows && scales->block_rows == 1 ? FORM_FP8_CHANNEL : FORM_OTHER;
}

Form form_of_weight(const Weight *weight) {
    if (!weight->scheme)
        return FORM_OTHER;
    if (scheme_is_plain(weight->scheme))
        return FORM_PLAIN;
    if (strcmp(weight->format, "fp8") == 0)
        return form_of_fp8(weight->scheme);
    if (strcmp(weight->format, "mxfp4") == 0)
        return FORM_MXFP4;
    if (strcmp(weight->format, "nvfp4") == 0)
        return FORM_NVFP4;
    return strcmp(weight->format, "mxfp8") == 0 ? FORM_MXFP8 : FORM_OTHER;
}

const Spelling *spelling_of(OutputLayout layout, Form form) {
    for (int32_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i].layout == layout && spellings[i].form == form)
            return &spellings[i];
    return nullptr;
}
