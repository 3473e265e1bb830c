// ModelOpt names one algorithm for the model, or under MIXED_PRECISION one for each module.
#include "model/container/json.h"
#include "model/writer/declare.h"
#include "model/writer/naming.h"

typedef struct {
    const char *name;
    int32_t group_size;
} Algorithm;

// nullptr for a form that ModelOpt has no name for.
static const Algorithm *algorithm_of(Form form, bool has_input_scale) {
    static const Algorithm calibrated_nvfp4 = {"NVFP4", 16};
    static const Algorithm algorithms[FORM_OTHER + 1] = {
        [FORM_NVFP4] = {"W4A16_NVFP4", 16},
        [FORM_MXFP4] = {"MXFP4", 32},
        [FORM_MXFP8] = {"MXFP8", 32},
        [FORM_FP8_TENSOR] = {"FP8", 0},
        [FORM_FP8_CHANNEL] = {"FP8_PER_CHANNEL_PER_TOKEN", 0},
        [FORM_FP8_BLOCK] = {"FP8_PB_WO", 0},
    };
    if (form == FORM_NVFP4 && has_input_scale)
        return &calibrated_nvfp4;
    return algorithms[form].name ? &algorithms[form] : nullptr;
}

static void put_algorithm(cJSON *settings, const Algorithm *algorithm) {
    settings_put_text(settings, "quant_algo", algorithm->name);
    if (algorithm->group_size)
        settings_put(settings, "group_size", cJSON_CreateNumber(algorithm->group_size));
}

typedef struct {
    cJSON *by_module;
    NameTable listed;
    Arena names;
    bool mixed;
} Layers;

static void add_layer(Layers *layers, const Weight *weight, const Algorithm *algorithm) {
    const char *module = declared_module(&layers->names, weight);
    const int64_t next = layers->listed.count;
    if (name_table_add(&layers->listed, module, next) == next)
        put_algorithm(memory_granted(cJSON_AddObjectToObject(layers->by_module, module)),
                      algorithm);
}

static bool list_layers(const Plan *plan, const Algorithm *converted, Layers *layers,
                        Error *error) {
    const Checkpoint *source = plan->source;
    for (const Weight *weight = source->weights; weight < source->weights + source->weight_count;
         weight++) {
        if (plan_conversion(plan, weight))
            add_layer(layers, weight, converted);
        if (!stays_quantised(plan, weight))
            continue;
        const Algorithm *kept =
            algorithm_of(form_of_weight(weight), weight_companion(weight, "input_scale"));
        if (!kept || weight_companion(weight, "pre_quant_scale"))
            return refuse_mix(plan, weight, error);
        add_layer(layers, weight, kept);
        layers->mixed |= kept != converted;
    }
    return true;
}

static cJSON *producer(void) {
    cJSON *object = memory_granted(cJSON_CreateObject());
    settings_put_text(object, "name", "modelopt"); // loaders choose the layout by this
    settings_put_text(object, "written_by", "quantscope " QUANTSCOPE_VERSION);
    return object;
}

bool declare_modelopt(const Plan *plan, Declaration *declaration, Error *error) {
    const Form form = plan->spelling->form;
    const Algorithm *converted =
        algorithm_of(form == FORM_FP8_TENSOR ? FORM_FP8_CHANNEL : form, false);
    Layers layers = {.by_module = memory_granted(cJSON_CreateObject())};
    const bool listed = list_layers(plan, converted, &layers, error);
    name_table_free(&layers.listed);
    arena_free(&layers.names);
    cJSON *config = declaration->config = memory_granted(cJSON_CreateObject());
    put_algorithm(config, layers.mixed ? &(Algorithm){"MIXED_PRECISION", 0} : converted);
    if (layers.mixed)
        settings_put(config, "quantized_layers", layers.by_module);
    else
        cJSON_Delete(layers.by_module);

    cJSON *inherited = inherited_settings(plan);
    const cJSON *scheme = json_member(inherited, "kv_cache_scheme");
    const char *cache =
        json_text(json_member(inherited, "kv_cache_quant_algo"),
                  json_integer(json_member(scheme, "num_bits"), 0) == 8 ? "FP8" : nullptr);
    settings_put(config, "kv_cache_quant_algo",
                 cache ? cJSON_CreateString(cache) : cJSON_CreateNull());

    // The older file and config.json say the same under different keys.
    cJSON *older = memory_granted(cJSON_Duplicate(config, true));
    settings_put(older, "exclude_modules", plain_modules(plan));
    declaration->side_config = memory_granted(cJSON_CreateObject());
    settings_put(declaration->side_config, "producer", producer());
    settings_put(declaration->side_config, "quantization", older);
    settings_put(config, "kv_cache_scheme", cJSON_Duplicate(scheme, true));
    settings_put(config, "ignore", plain_modules(plan));
    settings_put(config, "producer", producer());
    settings_put_text(config, "quant_method", "modelopt");
    cJSON_Delete(inherited);
    return listed;
}
