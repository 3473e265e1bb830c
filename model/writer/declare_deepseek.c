// DeepSeek's config has one format for all routed experts, one for Engram tables, and one block
// size for the dense layers.
#include "model/role.h"
#include "model/writer/declare.h"

typedef enum { CLASS_EXPERT, CLASS_ENGRAM, CLASS_DENSE, CLASS_COUNT } Class;

static Class class_of(const Weight *weight) {
    if (strstr(weight->name, "engram") && name_kind(weight->name) == NAME_EMBEDDING)
        return CLASS_ENGRAM;
    const Form form = form_of_weight(weight);
    return strstr(weight->name, ".experts.") || form == FORM_MXFP4 || form == FORM_NVFP4
               ? CLASS_EXPERT
               : CLASS_DENSE;
}

static bool check_classes(const Plan *plan, bool converted[CLASS_COUNT], Error *error) {
    const Form form = plan->spelling->form;
    for (int64_t i = 0; i < plan->selection.count; i++) {
        const Weight *weight = plan->selection.weights[i];
        const Class class = class_of(weight);
        converted[class] = true;
        if (class != CLASS_EXPERT && form != (class == CLASS_ENGRAM ? FORM_MXFP4 : FORM_FP8_BLOCK))
            return error_set(error,
                             "DeepSeek's config cannot declare %s as %s: it has FP4 for "
                             "routed experts (--match '*.experts.*'), mxfp4 for Engram "
                             "tables and fp8:block for the rest",
                             weight->name, plan->target->name);
    }
    const Checkpoint *source = plan->source;
    for (const Weight *weight = source->weights; weight < source->weights + source->weight_count;
         weight++) {
        const Class class = class_of(weight);
        const bool shares = converted[class] || (class == CLASS_DENSE && form == FORM_FP8_BLOCK);
        const bool counts = class == CLASS_DENSE
                                ? stays_quantised(plan, weight)
                                : !plan_conversion(plan, weight) && weight->shape.rank > 1;
        if (shares && counts && form_of_weight(weight) != form)
            return refuse_mix(plan, weight, error);
    }
    return true;
}

static void declare_experts(cJSON *config, Form form) {
    const bool nvfp4 = form == FORM_NVFP4;
    settings_put_text(config, "expert_dtype", nvfp4 ? "nvfp4" : form == FORM_MXFP4 ? "fp4" : "fp8");
    settings_put(config, "expert_block_size", nvfp4 ? cJSON_CreateNumber(16) : nullptr);
    settings_put(config, "expert_scale_fmt", nvfp4 ? cJSON_CreateString("e4m3") : nullptr);
    settings_put(config, "expert_global_scale", nvfp4 ? cJSON_CreateTrue() : nullptr);
}

bool declare_deepseek(const Plan *plan, Declaration *declaration, Error *error) {
    bool converted[CLASS_COUNT] = {false};
    if (!check_classes(plan, converted, error))
        return false;
    cJSON *config = declaration->config = inherited_settings(plan);
    settings_put_text(config, "quant_method", "fp8");
    if (converted[CLASS_EXPERT])
        declare_experts(config, plan->spelling->form);
    if (converted[CLASS_ENGRAM]) {
        settings_put_text(config, "engram_dtype", "fp4");
        settings_put(config, "engram_block_size", cJSON_CreateNumber(32));
        settings_put_text(config, "engram_scale_fmt", "ue8m0");
    }
    if (plan->spelling->form == FORM_FP8_BLOCK) {
        settings_put(config, "weight_block_size", fp8_block_shape());
        settings_put(config, "scale_fmt", nullptr); // the new scales are not powers of two
    }
    return true;
}
