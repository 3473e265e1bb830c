// From modules to weights: what a layout recognises, and every other tensor as plain numbers.
#include "model/layout/layouts.h"
#include "model/opening/modules.h"

typedef struct {
    Opening *opening;
    Checkpoint *checkpoint;
    Settings settings;
} Recognition;

static void add_weight(Recognition *all, Weight weight, const Tensor *const *tensors) {
    Checkpoint *checkpoint = all->checkpoint;
    weight.scheme = weight.scheme ? checkpoint_share_scheme(checkpoint, weight.scheme) : nullptr;
    weight.tensors = ARENA_NEW(&checkpoint->arena, const Tensor *, weight.tensor_count);
    for (int32_t i = 0; i < weight.tensor_count; i++) {
        weight.tensors[i] = tensors[i];
        checkpoint->tensors[tensors[i] - checkpoint->tensors].weight =
            (int32_t)checkpoint->weight_count;
    }
    checkpoint->weights[checkpoint->weight_count++] = weight;
}

// Gives the draft the problem that damage causes, which has a finding already. False if none does.
static bool blame_damage(Draft *draft) {
    Weight *weight = &draft->weight;
    Arena *arena = &draft->checkpoint->arena;
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++) {
        if (at->tensor ? !at->tensor->lost : weight->awaits != nullptr)
            continue;
        if (!part_enters_weight(at->part) && (!at->tensor || at->tensor != draft->codes))
            continue;
        weight->awaits = at->tensor ? nullptr : at->shard;
        weight->problem = at->tensor
                              ? tensor_loss(at->tensor, arena)
                              : arena_printf(arena, "its %s should be in %s, but is lost", at->part,
                                             at->shard ? at->shard->name : "another folder");
        return true;
    }
    if (weight->awaits)
        weight->problem = arena_printf(arena, "%s, and may have been in %s", weight->problem,
                                       weight->awaits->name);
    return weight->awaits != nullptr;
}

// Named as it would be unquantised, unless a stored tensor has that name.
static const char *name_for(Draft *draft) {
    Arena *arena = &draft->checkpoint->arena;
    if (draft->codes && draft->weight.name == draft->codes->name)
        return draft->codes->name;
    const char *name = draft->weight.name ? arena_printf(arena, "%s", draft->weight.name)
                                          : arena_printf(arena, "%s%sweight", draft->module,
                                                         *draft->module ? "." : "");
    return checkpoint_tensor(draft->checkpoint, name) ? draft->claimed[0]->name : name;
}

static void claim_passive(Draft *draft) {
    const bool cached = draft_find(draft, "k_scale") || draft_find(draft, "v_scale");
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
        if (at->tensor != draft->codes &&
            (part_is_passive(at->part) || (cached && is_any(at->part, WORDS("k_bias", "v_bias")))))
            draft_claim(draft, at->tensor);
}

// Markers, and whatever a layout did not reach before it failed, are no weights of their own.
static void claim_unused(Draft *draft) {
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
        if (same_text(at->part, "comfy_quant") ||
            (draft->weight.problem && draft->codes && !draft->codes->shard->gguf &&
             part_enters_weight(at->part)))
            draft_claim(draft, at->tensor);
}

static void finish(Recognition *all, Draft *draft) {
    Weight *weight = &draft->weight;
    claim_passive(draft);
    claim_unused(draft);
    weight->name = name_for(draft);
    if (draft->cropped.rank && !weight->problem)
        weight_set_shape(weight, draft->cropped, weight_is_stack(weight));
    weight->scheme = weight->problem ? nullptr : &draft->scheme;
    if (!weight->format)
        weight->format = weight->scheme ? scheme_format(weight->scheme) : "unknown";
    if (weight->matrices == 0)
        weight_set_shape(weight, draft->codes ? draft->codes->shape : (Shape){1, {0}}, false);
    if (!weight->scheme)
        memset((void *)weight->parts, 0, sizeof weight->parts);
    if (!blame_damage(draft) && weight->problem) {
        Finding finding = draft->finding;
        finding.weight = weight->name;
        finding.file = finding.file ? finding.file : draft->claimed[0]->shard->name;
        findings_add(&all->checkpoint->findings, finding, "%s: %s. %s", weight->name,
                     weight->problem, finding.message);
    }
    add_weight(all, *weight, draft->claimed);
}

// A float `weight` keeps its companions. Scales beside it belong to a model that is not yet packed.
static void add_plain(Recognition *all, Draft *draft, const Tensor *tensor) {
    draft->codes = draft->claimed[0] = tensor;
    draft->weight = weight_of_tensor(tensor, &draft->scheme, &all->checkpoint->arena);
    draft->weight.tensor_count = 1;
    if (draft->part_count > 1) {
        claim_passive(draft);
        for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
            if (is_any(at->part, WORDS("weight_scale", "weight_scale_2", "weight_scale_inv",
                                       "weight_global_scale", "weight_zero_point", "weight_g_idx",
                                       "scale_weight", "comfy_quant")))
                draft_claim(draft, at->tensor);
    }
    add_weight(all, draft->weight, draft->claimed);
}

static void recognise_module(Recognition *all, const Module *module) {
    const Opening *opening = all->opening;
    Draft draft = {.checkpoint = all->checkpoint,
                   .settings = &all->settings,
                   .unlisted = opening->index_name ? nullptr : opening->unreadable,
                   .module = module->path,
                   .parts = module->parts,
                   .part_count = module->count};
    const Tensor *weight = draft_find(&draft, "weight");
    const bool lone_float =
        module->count == 1 && weight && is_wide_float(weight) && !weight->shard->gguf;
    if (!lone_float && draft_recognise(&draft))
        finish(all, &draft);
    else if (weight)
        add_plain(all, &draft, weight);
}

// A KV scale is stored on the attention module, or on its `attn`; it joins a projection.
static bool join_projection(Checkpoint *checkpoint, const NameTable *weights, const char *module,
                            const ModulePart *part) {
    static const char *const hosts[] = {"q_proj",   "k_proj",    "v_proj",
                                        "qkv_proj", "kv_b_proj", "o_proj"};
    const int32_t own = part->part[0] == 'q' ? 0 : part->part[0] == 'v' ? 2 : 1;
    const int length =
        (int)(strlen(module) - (ends_with(module, "attn.attn") ? strlen(".attn") : 0));
    for (int32_t i = own; i < COUNT_OF(hosts); i = i == own ? 3 : i + 1) {
        char *name = memory_printf("%.*s.%s.weight", length, module, hosts[i]);
        const int64_t place = name_table_find(weights, name);
        free(name);
        Weight *host = place < 0 ? nullptr : &checkpoint->weights[place];
        if (!host)
            continue;
        const Tensor **tensors =
            ARENA_NEW(&checkpoint->arena, const Tensor *, host->tensor_count + 1);
        memcpy((void *)tensors, (const void *)host->tensors,
               (size_t)host->tensor_count * sizeof *tensors);
        tensors[host->tensor_count++] = part->tensor;
        host->tensors = tensors;
        return true;
    }
    return false;
}

static void add_lone(Recognition *all, Tensor *tensor) {
    const ModulePart part = {"weight", tensor, tensor->shard};
    Draft draft = {.checkpoint = all->checkpoint,
                   .settings = &all->settings,
                   .module = tensor->name,
                   .parts = &part,
                   .part_count = 1};
    if (tensor->element == ELEMENT_OPAQUE && draft_recognise(&draft))
        finish(all, &draft);
    else
        add_plain(all, &draft, tensor);
}

static void add_leftovers(Recognition *all, const Modules *modules) {
    Checkpoint *checkpoint = all->checkpoint;
    const int64_t recognised = checkpoint->weight_count;
    NameTable weights = {}; // filled only if there is a KV scale
    for (const Module *module = modules->items; module < modules->items + modules->count;
         module++) {
        for (const ModulePart *at = module->parts; at < module->parts + module->count; at++) {
            if (!at->tensor || at->tensor->weight >= 0 || same_text(at->part, "scaled_fp8"))
                continue;
            const bool cache = is_any(at->part, WORDS("k_scale", "v_scale", "q_scale", "kv_scale",
                                                      "prob_scale", "prob_output_scale"));
            for (int64_t i = weights.count ? recognised : 0; cache && i < recognised; i++)
                name_table_add(&weights, checkpoint->weights[i].name, i);
            if (!cache || !join_projection(checkpoint, &weights, module->path, at))
                add_lone(all, at->tensor);
        }
    }
    name_table_free(&weights);
}

static bool has_scales(const Modules *modules) {
    for (const Module *module = modules->items; module < modules->items + modules->count; module++)
        for (const ModulePart *at = module->parts; at < module->parts + module->count; at++)
            if (module->count > 1 &&
                (starts_with(at->part, "weight_scale") ||
                 is_any(at->part, WORDS("scale", "scales", "weight.absmax", "SCB"))))
                return true;
    return false;
}

void recognise_weights(Opening *opening) {
    Checkpoint *checkpoint = opening->checkpoint;
    Recognition all = {
        .opening = opening, .checkpoint = checkpoint, .settings = settings_of(checkpoint)};
    Modules modules = modules_of(opening);
    all.settings.scaled = has_scales(&modules);
    checkpoint->weights = NEW(Weight, checkpoint->tensor_count); // pages beyond use stay untouched
    for (int64_t i = 0; i < modules.count; i++)
        recognise_module(&all, &modules.items[i]);
    add_leftovers(&all, &modules);
    modules_free(&modules);
    settings_free(&all.settings);
}
