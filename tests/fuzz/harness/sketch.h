// A folder written as text, so that a mutation changes a name, a shape or a setting, and not every
// offset after it. A file that is not named *.safetensors is copied as it stands.
//
//     == config.json
//     {"quantization_config": {"quant_method": "gptq"}}
//     == model.safetensors
//     {"format": "pt"}                      the metadata
//     m.weight U8 4 16                      a name, a dtype and a shape; the bytes are arbitrary
//     m.weight_shape I64 2 = 4 32           these integers, repeated to fill it
//     m.comfy_quant U8 = {"format": "x"}    this text, with its length as the shape
#pragma once

// Writes the files into the scratch folder. It cuts up the text.
void sketch_write(char *text);
