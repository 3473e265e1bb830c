#include "model/writer/declare.h"

#include "model/container/json.h"
#include "model/role.h"
#include "model/support/span.h"
#include "model/writer/naming.h"

bool stays_quantised(const Plan *plan, const Weight *weight) {
    return !plan_conversion(plan, weight) && form_of_weight(weight) != FORM_PLAIN;
}

bool refuse_mix(const Plan *plan, const Weight *kept, Error *error) {
    return error_set(error,
                     "%s would stay %s (%s layout), and a %s config cannot declare that "
                     "beside %s weights; convert it too, with --match",
                     kept->name, kept->format, kept->layout,
                     output_layout_name(plan->spelling->layout), plan->target->name);
}

cJSON *inherited_settings(const Plan *plan) {
    const cJSON *own = plan->source->quantisation;
    const bool inherits = plan->spelling->layout == plan->own_layout && cJSON_IsObject(own);
    return memory_granted(inherits ? cJSON_Duplicate(own, true) : cJSON_CreateObject());
}

void settings_put(cJSON *settings, const char *key, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(settings, key);
    if (value)
        cJSON_AddItemToObject(settings, key, value);
}

void settings_put_text(cJSON *settings, const char *key, const char *text) {
    settings_put(settings, key, memory_granted(cJSON_CreateString(text)));
}

cJSON *fp8_block_shape(void) {
    return memory_granted(cJSON_CreateIntArray((const int[]){128, 128}, 2));
}

cJSON *plain_modules(const Plan *plan) {
    const Checkpoint *source = plan->source;
    cJSON *modules = memory_granted(cJSON_CreateArray());
    Arena names = {};
    NameTable listed = {};
    // A tied head is not stored, but a loader builds one all the same.
    if (!checkpoint_weight(source, "lm_head.weight"))
        cJSON_AddItemToArray(modules, cJSON_CreateString("lm_head"));
    for (int64_t i = 0; i < source->weight_count; i++) {
        const Weight *weight = &source->weights[i];
        const bool is_module =
            weight->shape.rank == 2 && span_ends_with(span_of(weight->name), ".weight");
        if (plan_conversion(plan, weight) || form_of_weight(weight) != FORM_PLAIN ||
            !(is_module || weight_is_linear(weight)))
            continue;
        const char *module = declared_module(&names, weight);
        if (name_table_add(&listed, module, i) == i)
            cJSON_AddItemToArray(modules, memory_granted(cJSON_CreateString(module)));
    }
    name_table_free(&listed);
    arena_free(&names);
    return modules;
}

// These two declare one form for the whole model, and list the exceptions.
static bool declare_uniform(const Plan *plan, Declaration *declaration, Error *error) {
    const Checkpoint *source = plan->source;
    for (const Weight *weight = source->weights; weight < source->weights + source->weight_count;
         weight++)
        if (stays_quantised(plan, weight) && form_of_weight(weight) != plan->spelling->form)
            return refuse_mix(plan, weight, error);
    cJSON *config = declaration->config = inherited_settings(plan);
    const bool fp8 = plan->spelling->layout == LAYOUT_BLOCK_FP8;
    settings_put_text(config, "quant_method", fp8 ? "fp8" : "mxfp4");
    settings_put(config, "modules_to_not_convert", plain_modules(plan));
    if (fp8) {
        settings_put_text(config, "fmt", "e4m3");
        settings_put_text(config, "activation_scheme", "dynamic");
        settings_put(config, "weight_block_size", fp8_block_shape());
        settings_put(config, "scale_fmt", nullptr); // the new scales are not powers of two
        settings_put(config, "ignored_layers", nullptr);
    }
    return true;
}

static bool check_kept_layouts(const Plan *plan, Error *error) {
    const Checkpoint *source = plan->source;
    const OutputLayout written = plan->spelling->layout;
    for (const Weight *weight = source->weights; weight < source->weights + source->weight_count;
         weight++) {
        if (!stays_quantised(plan, weight))
            continue;
        const OutputLayout layout = output_layout_named(weight->layout);
        const bool alike = written == LAYOUT_DEEPSEEK && layout == LAYOUT_MODELOPT;
        if (layout != written && !alike)
            return refuse_mix(plan, weight, error);
    }
    const cJSON *transforms = json_member(source->quantisation, "transform_config");
    if (cJSON_GetArraySize(transforms) > 0 && written != plan->own_layout)
        return error_set(error, "the weights are rotated (transform_config), which only "
                                "compressed-tensors can declare");
    return true;
}

// A layer's stacks of experts are one module to a config, so all must end in the same form.
static bool check_whole_modules(const Plan *plan, Error *error) {
    Arena names = {};
    NameTable converted = {};
    for (int64_t i = 0; i < plan->selection.count; i++)
        name_table_add(&converted, declared_module(&names, plan->selection.weights[i]), i);
    bool whole = true;
    for (int64_t i = 0; whole && i < plan->source->weight_count; i++) {
        const Weight *kept = &plan->source->weights[i];
        if (plan_conversion(plan, kept) || !weight_is_linear(kept) ||
            form_of_weight(kept) == plan->spelling->form)
            continue;
        const int64_t fellow = name_table_find(&converted, declared_module(&names, kept));
        whole = fellow < 0 || error_set(error,
                                        "a config declares %s together with %s, so they must be "
                                        "converted together; widen --match",
                                        plan->selection.weights[fellow]->name, kept->name);
    }
    name_table_free(&converted);
    arena_free(&names);
    return whole;
}

bool declaration_make(const Plan *plan, Declaration *declaration, Error *error) {
    *declaration = (Declaration){};
    if (!check_kept_layouts(plan, error) || !check_whole_modules(plan, error))
        return false;
    switch (plan->spelling->layout) {
    case LAYOUT_MODELOPT: return declare_modelopt(plan, declaration, error);
    case LAYOUT_COMPRESSED_TENSORS: return declare_compressed_tensors(plan, declaration, error);
    case LAYOUT_DEEPSEEK: return declare_deepseek(plan, declaration, error);
    default: return declare_uniform(plan, declaration, error);
    }
}

void declaration_free(Declaration *declaration) {
    cJSON_Delete(declaration->config);
    cJSON_Delete(declaration->side_config);
}
