// Each producer's way of declaring and excluding modules.
#include <ctype.h>
#include <strings.h>

#include "model/analysis/check/config/claims.h"
#include "model/container/json.h"
#include "model/container/names.h"

static const cJSON *first_item(const cJSON *list) {
    return list ? list->child : nullptr;
}

// Loops over a list or an object, and over nothing for any other value.
#define EACH_ITEM(item, list)                                                                      \
    for (const cJSON *(item) = first_item(list); (item); (item) = (item)->next)

static const char *text_in(const cJSON *object, const char *key) {
    return json_text(json_member(object, key), "");
}

static int64_t number_in(const cJSON *object, const char *key) {
    return max_i64(json_integer(json_member(object, key), 0), 0);
}

// Equal recipes become one, so that siblings can be compared by their recipe's address.
static int32_t add_recipe(Claims *claims, Recipe recipe) {
    constexpr int32_t SEARCHED = 64;
    for (int32_t i = 0; i < min_i64(claims->recipe_count, SEARCHED); i++) {
        const Recipe *known = &claims->recipes[i];
        if (known->bits == recipe.bits && known->block_rows == recipe.block_rows &&
            known->block_cols == recipe.block_cols && known->zero_points == recipe.zero_points &&
            known->static_activations == recipe.static_activations)
            return i;
    }
    RESERVE(claims->recipes, claims->recipe_count, claims->recipe_capacity);
    claims->recipes[claims->recipe_count] = recipe;
    return (int32_t)claims->recipe_count++;
}

static Recipe grouped(int64_t bits, int64_t group_size) {
    return (Recipe){.bits = bits, .block_rows = group_size > 0, .block_cols = group_size};
}

static Recipe in_blocks(Recipe recipe, const cJSON *size) {
    Shape block;
    if (json_shape(size, &block) && block.rank == 2) {
        recipe.block_rows = block.dims[0];
        recipe.block_cols = block.dims[1];
    }
    return recipe;
}

static void add_entry(Patterns *patterns, const char *text, int32_t value) {
    if (strncmp(text, "re:", 3) == 0)
        patterns_add_regex(patterns, text + 3, value);
    else if (strchr(text, '\\') || strpbrk(text, "(^$"))
        patterns_add_regex(patterns, text, value);
    else
        patterns_add(patterns, text, value);
}

// Returns whether the settings have any of these lists.
static bool exclude(Claims *claims, const cJSON *settings, const char *const *keys) {
    bool found = false;
    for (; *keys; keys++) {
        const cJSON *list = json_member(settings, *keys);
        found |= cJSON_IsArray(list);
        EACH_ITEM (item, list)
            add_entry(&claims->excluded, json_text(item, ""), 0);
    }
    return found;
}

// The lists that the loaders of transformers and vLLM share.
static void exclude_as_transformers(Claims *claims, const cJSON *settings) {
    claims->excluded.reach = REACH_ANYWHERE;
    exclude(claims, settings,
            WORDS("modules_to_not_convert", "ignored_layers", "llm_int8_skip_modules"));
    claims->has_list = claims->excluded.count > 0;
}

static Recipe modelopt_recipe(const cJSON *settings) {
    const char *algorithm = text_in(settings, "quant_algo");
    const bool narrow = strcasestr(algorithm, "fp4") || strcasestr(algorithm, "int4") ||
                        strncasecmp(algorithm, "w4", 2) == 0;
    Recipe recipe = narrow ? grouped(4, number_in(settings, "group_size"))
                           : (Recipe){.bits = strchr(algorithm, '8') ? 8 : 0};
    if (strncasecmp(algorithm, "mxfp", 4) == 0)
        recipe = grouped(recipe.bits, 32);
    recipe.static_activations = !strcasecmp(algorithm, "nvfp4") || !strcasecmp(algorithm, "fp8") ||
                                !strcasecmp(algorithm, "nvfp4_awq");
    return recipe;
}

static void read_modelopt(Claims *claims, const cJSON *settings) {
    claims->excluded.reach = claims->targets.reach = REACH_CHILDREN;
    claims->has_list = exclude(claims, settings, WORDS("exclude_modules", "ignore"));
    claims->all_towers = true;
    const cJSON *layers = json_member(settings, "quantized_layers");
    EACH_ITEM (layer, cJSON_IsObject(layers) ? layers : nullptr)
        patterns_add(&claims->targets, layer->string, add_recipe(claims, modelopt_recipe(layer)));
    const char *algorithm = text_in(settings, "quant_algo");
    claims->has_targets = claims->targets.count > 0;
    if (*algorithm && strcasecmp(algorithm, "mixed_precision") != 0)
        claims->usual = add_recipe(claims, modelopt_recipe(settings));
}

static Recipe compressed_tensors_recipe(const cJSON *group) {
    const cJSON *weights = json_member(group, "weights");
    const cJSON *inputs = json_member(group, "input_activations");
    const char *strategy = text_in(weights, "strategy");
    Recipe recipe = grouped(number_in(weights, "num_bits"), number_in(weights, "group_size"));
    if (same_text(strategy, "channel"))
        recipe = grouped(recipe.bits, WHOLE_AXIS);
    if (same_text(strategy, "block"))
        recipe = in_blocks(recipe, json_member(weights, "block_structure"));
    recipe.zero_points = cJSON_IsFalse(json_member(weights, "symmetric"));
    recipe.static_activations = cJSON_IsFalse(json_member(inputs, "dynamic")) ||
                                same_text(text_in(inputs, "dynamic"), "local");
    return recipe;
}

static void read_compressed_tensors(Claims *claims, const cJSON *settings) {
    claims->has_list = exclude(claims, settings, WORDS("ignore"));
    claims->all_towers = true;
    // Before it is compressed a model keeps plain weights beside their scales.
    claims->by_presence = same_text(text_in(settings, "format"), "dense") ||
                          contains_any(text_in(settings, "quantization_status"),
                                       WORDS("initialized", "calibration", "decompressed"));
    const cJSON *transforms = json_member(settings, "transform_config");
    claims->rotated = cJSON_GetArraySize(json_member(transforms, "config_groups")) > 0;
    bool other_classes = false;
    EACH_ITEM (group, json_member(settings, "config_groups")) {
        if (!cJSON_IsObject(json_member(group, "weights")))
            continue;
        const int32_t recipe = add_recipe(claims, compressed_tensors_recipe(group));
        EACH_ITEM (target, json_member(group, "targets")) {
            const char *text = json_text(target, "");
            const bool is_class = isupper((unsigned char)*text) && !strchr(text, '.');
            if (same_text(text, "Linear") && claims->usual < 0)
                claims->usual = recipe;
            other_classes |= is_class && !same_text(text, "Linear");
            if (!is_class)
                add_entry(&claims->targets, text, recipe);
        }
    }
    // Which modules are of another class cannot be told from their names.
    claims->has_targets = claims->targets.count > 0 && !other_classes;
    claims->mixed_widths = other_classes;
}

// Two-stage schemes are lists, whose first stage holds the codes.
static const cJSON *first_stage(const cJSON *scheme) {
    return cJSON_IsArray(scheme) ? scheme->child : scheme;
}

static int32_t quark_recipe(Claims *claims, const cJSON *settings) {
    const cJSON *weight = first_stage(json_member(settings, "weight"));
    const cJSON *inputs = json_member(settings, "input_tensors");
    const char *width = strpbrk(text_in(weight, "dtype"), "2468");
    if (!width)
        return -1;
    const bool per_group = same_text(text_in(weight, "qscheme"), "per_group");
    Recipe recipe = grouped(*width - '0', per_group ? number_in(weight, "group_size") : 0);
    recipe.static_activations = cJSON_IsFalse(json_member(inputs, "is_dynamic"));
    return add_recipe(claims, recipe);
}

static void read_quark(Claims *claims, const cJSON *settings) {
    claims->has_list = exclude(claims, settings, WORDS("exclude"));
    claims->all_towers = true;
    claims->by_presence =
        same_text(text_in(json_member(settings, "export"), "weight_format"), "fake_quantized");
    claims->usual = quark_recipe(claims, json_member(settings, "global_quant_config"));
    const cJSON *layers = json_member(settings, "layer_quant_config");
    EACH_ITEM (layer, cJSON_IsObject(layers) ? layers : nullptr)
        patterns_add(&claims->targets, layer->string, quark_recipe(claims, layer));
}

static void read_fp8(Claims *claims, const cJSON *settings) {
    exclude_as_transformers(claims, settings);
    Recipe recipe = in_blocks((Recipe){.bits = 8}, json_member(settings, "weight_block_size"));
    recipe.static_activations = same_text(text_in(settings, "activation_scheme"), "static");
    claims->usual = add_recipe(claims, recipe);
    claims->mixed_widths = true;
}

static void read_mxfp4(Claims *claims, const cJSON *settings) {
    exclude_as_transformers(claims, settings);
    claims->usual = add_recipe(claims, grouped(4, 32));
    claims->experts_only = true;
}

// The bits and group size of an object, or else those of `fallback`.
static Recipe integer_recipe(const cJSON *settings, Recipe fallback) {
    const int64_t bits = max_i64(number_in(settings, "bits"), number_in(settings, "w_bit"));
    const cJSON *group = json_member(settings, "group_size");
    group = group ? group : json_member(settings, "q_group_size");
    return grouped(bits ? bits : fallback.bits,
                   max_i64(json_integer(group, fallback.block_cols), 0));
}

static void read_awq(Claims *claims, const cJSON *settings) {
    exclude_as_transformers(claims, settings);
    claims->usual = add_recipe(claims, integer_recipe(settings, (Recipe){}));
    claims->layers_only = true;
}

static void read_gptq(Claims *claims, const cJSON *settings) {
    read_awq(claims, settings);
    const Recipe usual = claims->recipes[claims->usual];
    const cJSON *rules = json_member(settings, "dynamic");
    EACH_ITEM (rule, cJSON_IsObject(rules) ? rules : nullptr) {
        const char *regex = rule->string;
        if (strncmp(regex, "-:", 2) == 0)
            patterns_add_regex(&claims->excluded, regex + 2, 0);
        else
            patterns_add_regex(&claims->targets, regex + (strncmp(regex, "+:", 2) ? 0 : 2),
                               add_recipe(claims, integer_recipe(rule, usual)));
    }
}

static void read_bitsandbytes(Claims *claims, const cJSON *settings) {
    exclude_as_transformers(claims, settings);
    claims->usual = add_recipe(claims, (Recipe){});
    claims->layers_only = true;
}

static void read_mlx(Claims *claims, const cJSON *settings) {
    const Recipe usual = integer_recipe(settings, (Recipe){});
    claims->usual = add_recipe(claims, usual);
    claims->by_presence = true;
    EACH_ITEM (module, settings) {
        if (cJSON_IsFalse(module))
            patterns_add(&claims->excluded, module->string, 0);
        else if (cJSON_IsObject(module))
            patterns_add(&claims->targets, module->string,
                         add_recipe(claims, integer_recipe(module, (Recipe){})));
    }
}

// Older side files and MLX name no method.
static const char *method_of(const cJSON *settings) {
    const char *method = text_in(settings, "quant_method");
    if (strncasecmp(method, "modelopt", 8) == 0 ||
        (!*method && json_member(settings, "quant_algo")))
        return "modelopt";
    if (*method)
        return method;
    if (json_member(settings, "w_bit") || json_member(settings, "zero_point"))
        return "awq";
    if (json_member(settings, "desc_act") || json_member(settings, "sym"))
        return "gptq";
    return json_member(settings, "group_size") ? "mlx" : "an unnamed method";
}

void claims_read(Claims *claims, const Checkpoint *checkpoint) {
    static const struct {
        const char *method;
        void (*read)(Claims *claims, const cJSON *settings);
    } producers[] = {
        {"modelopt", read_modelopt}, {"compressed-tensors", read_compressed_tensors},
        {"quark", read_quark},       {"fp8", read_fp8},
        {"mxfp4", read_mxfp4},       {"awq", read_awq},
        {"gptq", read_gptq},         {"bitsandbytes", read_bitsandbytes},
        {"mlx", read_mlx},
    };
    const cJSON *settings = checkpoint->quantisation;
    *claims = (Claims){.usual = -1};
    if (!cJSON_IsObject(settings))
        return;
    claims->method = method_of(settings);
    // ModelOpt's side file is what loaders read, and config.json may hold only a summary of it.
    if (same_text(claims->method, "modelopt") &&
        json_member(checkpoint->side_quantisation, "quant_algo"))
        settings = checkpoint->side_quantisation;
    void (*read)(Claims *, const cJSON *) = exclude_as_transformers;
    for (int32_t i = 0; i < COUNT_OF(producers); i++)
        if (strcasecmp(claims->method, producers[i].method) == 0)
            read = producers[i].read;
    read(claims, settings);
    if (json_member(json_member(checkpoint->config, "text_config"), "quantization_config"))
        claims->all_towers = false;
}
