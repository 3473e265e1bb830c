#include "model/opening/modules.h"

typedef struct {
    Span path;
    const char *part;
} Split;

typedef struct {
    Opening *opening;
    Modules modules;
    NameTable paths, lost;
    int64_t last; // the module of the previous name, which is often the next one's too
} Grouping;

// The part that the first matching suffix names, which is that suffix less its underscore.
static const char *ending_part(Span leaf, const char *const *suffixes) {
    for (; *suffixes; suffixes++)
        if (span_ends_with(leaf, *suffixes))
            return span_end(leaf) - strlen(*suffixes) + 1;
    return nullptr;
}

// Whether the name, with another ending in place of `part`, is stored or promised.
static bool has_sibling(const Grouping *grouping, const char *name, const char *part,
                        const char *ending) {
    char *sibling = memory_printf("%.*s%s", (int)(part - name - 1), name, ending);
    const bool known = checkpoint_tensor(grouping->opening->checkpoint, sibling) ||
                       name_table_find(&grouping->lost, sibling) >= 0;
    free(sibling);
    return known;
}

// A parameter that is no module's `weight` has its companions joined on: `gate_up_proj_scales`.
// Endings that any part might have count only beside a tensor that shows them to be joined.
static const char *joined_part(const Grouping *grouping, const char *name, Span leaf) {
    if (starts_with(leaf.text, "weight") || !strchr(leaf.text, '_'))
        return nullptr;
    const char *part = ending_part(
        leaf, WORDS("_weight_scale_2", "_weight_scale_inv", "_weight_scale", "_blocks"));
    if (part)
        return part;
    part = ending_part(leaf, WORDS("_weight", "_weight_global_scale", "_weight_zero_point",
                                   "_input_global_scale", "_input_scale", "_input_scale_2",
                                   "_activation_scale", "_scale_inv", "_scales", "_scale"));
    const char *const *owners = WORDS("", "_blocks", "_weight_scale", "_weight_scale_inv");
    for (; part && *owners; owners++)
        if (has_sibling(grouping, name, part, *owners))
            return part;
    return nullptr;
}

// torchao stores part p of `M.weight` as `M._weight_p`.
static const char *torchao_part(Span leaf) {
    return ending_part(leaf, WORDS("_qdata", "_act_per_tensor_scale", "_per_tensor_scale",
                                   "_act_pre_scale", "_act_quant_scale", "_act_quant_zero_point",
                                   "_scale_and_zero", "_zero_point", "_scale"));
}

static Split split_name(const Grouping *grouping, const char *name) {
    const Span leaf = span_last(span_of(name), '.');
    const char *nested =
        starts_with(leaf.text, "weight") ? nullptr : strstr(name, ".weight."); // bitsandbytes
    const char *joined = nested              ? nested + 1
                         : *leaf.text == '_' ? torchao_part(leaf)
                                             : joined_part(grouping, name, leaf);
    const char *part = joined ? joined : leaf.text;
    return (Split){{name, part == name ? 0 : (size_t)min_i64(part - name - 1, NAME_LIMIT)}, part};
}

static int64_t module_at(Grouping *grouping, Span path) {
    Modules *modules = &grouping->modules;
    if (modules->count && span_is(path, modules->items[grouping->last].path))
        return grouping->last;
    const char *kept = arena_text(&grouping->opening->scratch, path.text, path.length);
    grouping->last = name_table_add(&grouping->paths, kept, modules->count);
    if (grouping->last == modules->count)
        modules->items[modules->count++] = (Module){.path = kept};
    return grouping->last;
}

// A tensor that is named as a module is that module's weight: `gate_up_proj` beside its scales.
static void adopt_bare_weights(const Grouping *grouping, ModulePart *parts, int64_t *homes,
                               int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const Tensor *tensor = parts[i].tensor;
        if (!tensor || homes[i] < 0 || is_wide_float(tensor) ||
            starts_with(parts[i].part, "weight") || same_text(parts[i].part, "scale"))
            continue;
        const int64_t home = name_table_find(&grouping->paths, tensor->name);
        if (home >= 0) {
            homes[i] = home;
            parts[i].part = "weight";
        }
    }
}

static void distribute(Modules *modules, const ModulePart *parts, const int64_t *homes,
                       int64_t count) {
    modules->parts = NEW(ModulePart, count);
    for (int64_t i = 0; i < count; i++)
        if (homes[i] >= 0)
            modules->items[homes[i]].count++;
    for (int64_t i = 0, first = 0; i < modules->count; i++) {
        modules->items[i].parts = modules->parts + first;
        first += modules->items[i].count;
        modules->items[i].count = 0;
    }
    for (int64_t i = 0; i < count; i++)
        if (homes[i] >= 0)
            modules->items[homes[i]].parts[modules->items[homes[i]].count++] = parts[i];
}

Modules modules_of(Opening *opening) {
    Checkpoint *checkpoint = opening->checkpoint;
    Grouping grouping = {.opening = opening};
    const int64_t count = checkpoint->tensor_count + opening->lost_count;
    ModulePart *parts = NEW(ModulePart, count);
    int64_t *homes = NEW(int64_t, count);
    grouping.modules.items = NEW(Module, count);
    name_table_reserve(&grouping.paths, count / 2);
    for (int64_t i = 0; i < opening->lost_count; i++)
        name_table_add(&grouping.lost, opening->lost[i].name, i);
    for (int64_t i = 0; i < count; i++) {
        Tensor *tensor = i < checkpoint->tensor_count ? &checkpoint->tensors[i] : nullptr;
        const LostTensor *lost = tensor ? nullptr : &opening->lost[i - checkpoint->tensor_count];
        const char *name = tensor ? tensor->name : lost->name;
        const Split split = split_name(&grouping, name);
        parts[i] = (ModulePart){split.part, tensor, tensor ? tensor->shard : lost->shard};
        homes[i] =
            tensor && tensor->weight == TENSOR_SHADOWED ? -1 : module_at(&grouping, split.path);
    }
    adopt_bare_weights(&grouping, parts, homes, count);
    distribute(&grouping.modules, parts, homes, count);
    name_table_free(&grouping.paths);
    name_table_free(&grouping.lost);
    free(parts);
    free(homes);
    return grouping.modules;
}

void modules_free(Modules *modules) {
    free(modules->items);
    free(modules->parts);
}
