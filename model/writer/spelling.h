// The layouts that can be written, and how each stores each form of weight.
#pragma once

#include "model/weight.h"
#include "quant/target.h"

typedef enum {
    LAYOUT_MODELOPT,
    LAYOUT_COMPRESSED_TENSORS,
    LAYOUT_DEEPSEEK,
    LAYOUT_GPT_OSS,
    LAYOUT_BLOCK_FP8,
    LAYOUT_OTHER,
} OutputLayout;

typedef enum {
    FORM_PLAIN,
    FORM_MXFP4,
    FORM_NVFP4,
    FORM_MXFP8,
    FORM_FP8_TENSOR,
    FORM_FP8_CHANNEL,
    FORM_FP8_BLOCK, // of 128 x 128
    FORM_OTHER,
} Form;

typedef enum {
    SCALES_GRID,      // [block rows, block columns]
    SCALES_BY_ROW,    // [rows]; a matrix's one scale is repeated
    SCALES_UNIT_AXES, // [block rows, 1, block columns, 1]
} ScalesShape;

// Each name follows the module's, and is nullptr if the form has no such tensor.
typedef struct {
    OutputLayout layout;
    Form form;
    const char *codes, *codes_dtype;
    const char *scales, *scales_dtype;
    const char *global;
    bool global_divides;
    ScalesShape scales_shape;
} Spelling;

const char *output_layout_name(OutputLayout layout);
OutputLayout output_layout_named(const char *name);

Form form_of_target(const Target *target);
Form form_of_weight(const Weight *weight);

// nullptr if the layout cannot hold the form.
const Spelling *spelling_of(OutputLayout layout, Form form);
