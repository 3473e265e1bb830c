// The configuration that tells a loader how a written checkpoint is quantised.
#pragma once

#include "model/writer/plan.h"

typedef struct {
    cJSON *config;      // config.json's quantization_config
    cJSON *side_config; // hf_quant_config.json, or nullptr
} Declaration;

// False, with the reason, if the layout cannot declare the result. Free it either way.
bool declaration_make(const Plan *plan, Declaration *declaration, Error *error);
void declaration_free(Declaration *declaration);

// One for each layout, and what they share.
bool declare_modelopt(const Plan *plan, Declaration *declaration, Error *error);
bool declare_compressed_tensors(const Plan *plan, Declaration *declaration, Error *error);
bool declare_deepseek(const Plan *plan, Declaration *declaration, Error *error);

// Whether a weight is quantised in the source and is copied as it is.
bool stays_quantised(const Plan *plan, const Weight *weight);

bool refuse_mix(const Plan *plan, const Weight *kept, Error *error);

// The source's settings if its layout is the one being written, else an empty object.
cJSON *inherited_settings(const Plan *plan);

// The modules that are left as plain numbers and that a loader might take for linear layers.
cJSON *plain_modules(const Plan *plan);

// Replaces the member, or with a nullptr value removes it.
void settings_put(cJSON *settings, const char *key, cJSON *value);
void settings_put_text(cJSON *settings, const char *key, const char *text);
cJSON *fp8_block_shape(void);
