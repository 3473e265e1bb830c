// compressed-tensors declares groups of modules. One that a group names outright belongs to it,
// whichever other groups match its class or a pattern.
#include "model/container/json.h"
#include "model/role.h"
#include "model/writer/declare.h"

typedef struct {
    const char *format, *strategy, *scale_dtype;
} Packing;

static const Packing packings[FORM_OTHER] = {
    [FORM_NVFP4] = {"nvfp4-pack-quantized", "tensor_group", "torch.float8_e4m3fn"},
    [FORM_MXFP4] = {"mxfp4-pack-quantized", "group", "torch.uint8"},
    [FORM_FP8_TENSOR] = {"float-quantized", "tensor", nullptr},
    [FORM_FP8_CHANNEL] = {"float-quantized", "channel", nullptr},
    [FORM_FP8_BLOCK] = {"float-quantized", "block", nullptr},
};

static cJSON *weight_arguments(const Plan *plan) {
    const Packing *packing = &packings[plan->spelling->form];
    cJSON *weights = memory_granted(cJSON_CreateObject());
    settings_put(weights, "num_bits", cJSON_CreateNumber(plan->target->bits));
    settings_put_text(weights, "type", "float");
    settings_put(weights, "symmetric", cJSON_CreateTrue());
    settings_put(weights, "dynamic", cJSON_CreateFalse());
    settings_put_text(weights, "strategy", packing->strategy);
    if (packing->scale_dtype) {
        settings_put(weights, "group_size", cJSON_CreateNumber((double)plan->target->block_cols));
        settings_put_text(weights, "scale_dtype", packing->scale_dtype);
    }
    if (plan->spelling->form == FORM_FP8_BLOCK)
        settings_put(weights, "block_structure", fp8_block_shape());
    return weights;
}

// Enters every converted module in `named`, and in the list those that "Linear" will not do for.
static cJSON *targets_of(const Plan *plan, bool mixed, NameTable *named) {
    cJSON *targets = memory_granted(cJSON_CreateArray());
    if (!mixed)
        cJSON_AddItemToArray(targets, cJSON_CreateString("Linear"));
    for (int64_t i = 0; i < plan->selection.count; i++) {
        const Conversion *conversion = &plan->conversions[i];
        const bool by_name = mixed || name_kind(conversion->weight->name) == NAME_EMBEDDING;
        for (int64_t j = 0; by_name && j < conversion_modules(conversion); j++) {
            const char *module = conversion->modules[j].name;
            name_table_add(named, module, 0);
            cJSON_AddItemToArray(targets, memory_granted(cJSON_CreateString(module)));
        }
    }
    return targets;
}

// Each of the source's groups gives up the converted modules, and states its own format.
static void adapt_groups(cJSON *groups, const char *format, const NameTable *converted) {
    for (cJSON *group = groups->child; group; group = group->next) {
        if (cJSON_IsObject(group) && !cJSON_IsString(json_member(group, "format")))
            settings_put_text(group, "format", format);
        cJSON *targets = cJSON_GetObjectItemCaseSensitive(group, "targets");
        for (cJSON *target = targets ? targets->child : nullptr, *next; target; target = next) {
            next = target->next;
            if (name_table_find(converted, json_text(target, "")) >= 0)
                cJSON_Delete(cJSON_DetachItemViaPointer(targets, target));
        }
    }
}

// Loaders see each expert of a plain stack as modules of its own.
static cJSON *ignored_modules(const Plan *plan) {
    cJSON *modules = plain_modules(plan);
    for (cJSON *module = modules->child; module; module = module->next) {
        const char *last = strrchr(module->valuestring, '.');
        if (last && strcmp(last, ".experts") == 0) {
            char *pattern = memory_printf("re:%s(\\..*)?$", module->valuestring);
            memory_granted(cJSON_SetValuestring(module, pattern));
            free(pattern);
        }
    }
    return modules;
}

bool declare_compressed_tensors(const Plan *plan, Declaration *declaration, Error *error) {
    const Weight *kept = nullptr;
    for (int64_t i = 0; i < plan->source->weight_count && !kept; i++)
        if (stays_quantised(plan, &plan->source->weights[i]))
            kept = &plan->source->weights[i];
    cJSON *config = declaration->config = inherited_settings(plan);
    if (!kept)
        settings_put(config, "config_groups", cJSON_CreateObject());
    cJSON *groups = cJSON_GetObjectItemCaseSensitive(config, "config_groups");
    if (kept && !cJSON_IsObject(groups))
        return refuse_mix(plan, kept, error);

    const char *format = packings[plan->spelling->form].format;
    NameTable named = {};
    cJSON *group = memory_granted(cJSON_CreateObject());
    settings_put(group, "targets", targets_of(plan, kept, &named));
    settings_put(group, "weights", weight_arguments(plan));
    settings_put(group, "input_activations", cJSON_CreateNull());
    settings_put_text(group, "format", format);
    adapt_groups(groups, json_text(json_member(config, "format"), format), &named);
    name_table_free(&named);
    char *key = memory_printf(kept ? "converted_%d" : "group_%d", cJSON_GetArraySize(groups));
    settings_put(groups, key, group);
    free(key);

    settings_put_text(config, "quant_method", "compressed-tensors");
    settings_put_text(config, "format", kept ? "mixed-precision" : format);
    settings_put_text(config, "quantization_status", "compressed");
    settings_put(config, "ignore", ignored_modules(plan));
    settings_put(config, "global_compression_ratio", nullptr);
    return true;
}
