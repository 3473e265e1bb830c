#include "model/writer/naming.h"

#include <inttypes.h>

#include "model/support/span.h"

Position scale_block(const Plan *plan) {
    if (plan->spelling->form == FORM_FP8_TENSOR)
        return (Position){1, WHOLE_AXIS};
    return (Position){plan->target->block_rows, plan->target->block_cols};
}

static Span module_of(const Weight *weight) {
    return span_less(span_of(weight->name), ".weight");
}

static bool is_named_stack(const Weight *weight) {
    return weight_is_stack(weight) &&
           span_is(span_last(span_parent(module_of(weight), '.'), '.'), "experts");
}

const char *declared_module(Arena *arena, const Weight *weight) {
    const Span module = module_of(weight);
    return arena_text(arena, module.text,
                      is_named_stack(weight) ? span_parent(module, '.').length : module.length);
}

// The shape of a module's grid of fields, after the axis of experts if it holds a stack.
static Shape grid_shape(const Conversion *conversion, int64_t rows, int64_t cols) {
    Shape shape = {};
    if (weight_is_stack(conversion->weight) && !conversion->per_expert)
        shape.dims[shape.rank++] = conversion->weight->matrices;
    shape.dims[shape.rank++] = conversion->input_major ? cols : rows;
    shape.dims[shape.rank++] = conversion->input_major ? rows : cols;
    return shape;
}

static Shape codes_shape(const Plan *plan, const Conversion *conversion) {
    const int64_t bytes = conversion->cols * plan->target->bits / 8;
    Shape shape = grid_shape(conversion, conversion->rows / conversion->pieces, bytes);
    if (plan->spelling->layout == LAYOUT_GPT_OSS) {
        shape.dims[shape.rank - 1] /= 16;
        shape.dims[shape.rank++] = 16;
    }
    return shape;
}

static Shape scales_shape(const Plan *plan, const Conversion *conversion) {
    const Position block = scale_block(plan);
    const Shape grid =
        grid_shape(conversion, ceil_div(conversion->rows / conversion->pieces, block.row),
                   ceil_div(conversion->cols, block.col));
    if (grid.rank > 2 || plan->spelling->scales_shape == SCALES_GRID)
        return grid;
    return plan->spelling->scales_shape == SCALES_BY_ROW
               ? (Shape){1, {grid.dims[0]}}
               : (Shape){4, {grid.dims[0], 1, grid.dims[1], 1}};
}

static Shape global_shape(const Plan *plan, const Conversion *conversion) {
    if (weight_is_stack(conversion->weight) && !conversion->per_expert)
        return (Shape){1, {conversion->weight->matrices}};
    return plan->spelling->layout == LAYOUT_COMPRESSED_TENSORS ? (Shape){1, {1}} : (Shape){};
}

static const OutputTensor *add_tensor(Plan *plan, const Conversion *conversion, const char *module,
                                      const char *suffix, const char *dtype, Shape shape) {
    if (!suffix)
        return nullptr;
    Arena *arena = &plan->output.arena;
    const Tensor *first = conversion->weight->tensors[0];
    // A stack is a parameter, not a module, so its companions join its name with an underscore.
    // gpt-oss's first release did the opposite.
    const char *joint = conversion->input_major                           ? "_"
                        : span_ends_with(span_of(first->name), ".blocks") ? "."
                                                                          : suffix;
    const bool bare = conversion->input_major && strcmp(suffix, ".weight") == 0;
    const char *name = bare ? module : arena_printf(arena, "%s%c%s", module, *joint, suffix + 1);
    return output_add(
        &plan->output,
        (OutputTensor){name, dtype, strcmp(dtype, "F32") == 0 ? 32 : 8, shape,
                       .file = &plan->output.files[first->shard - plan->source->shards]});
}

static Module add_module(Plan *plan, const Conversion *conversion, const char *name) {
    const Spelling *spelling = plan->spelling;
    const bool engram = spelling->layout == LAYOUT_DEEPSEEK && strstr(name, "engram");
    Module module = {.name = name};
    module.codes = add_tensor(plan, conversion, name, spelling->codes,
                              engram && plan->target->bits == 4 ? "U8" : spelling->codes_dtype,
                              codes_shape(plan, conversion));
    module.scales = add_tensor(plan, conversion, name, spelling->scales, spelling->scales_dtype,
                               scales_shape(plan, conversion));
    module.global =
        add_tensor(plan, conversion, name, spelling->global, "F32", global_shape(plan, conversion));
    return module;
}

static void divide_stack(const Plan *plan, Conversion *conversion) {
    const Weight *weight = conversion->weight;
    const OutputLayout layout = plan->spelling->layout;
    const Span architecture = span_of(checkpoint_architecture(plan->source));
    const bool gpt_oss = plan->own_layout == LAYOUT_GPT_OSS || span_is(architecture, "gpt_oss");
    if (layout == LAYOUT_GPT_OSS || !weight_is_stack(weight))
        return;
    const bool bare = !*span_end(module_of(weight));
    conversion->input_major = layout == LAYOUT_MODELOPT && bare && is_named_stack(weight) &&
                              (gpt_oss || span_among(architecture, WORDS("llama4", "llama4_text")));
    conversion->per_expert = !conversion->input_major && is_named_stack(weight);
    if (conversion->per_expert && span_is(span_last(module_of(weight), '.'), "gate_up_proj")) {
        conversion->pieces = 2;
        conversion->alternating = gpt_oss;
    }
}

static bool check_division(const Plan *plan, const Conversion *conversion, Error *error) {
    const Weight *weight = conversion->weight;
    const OutputLayout layout = plan->spelling->layout;
    const int64_t block_rows = scale_block(plan).row;
    if (conversion->pieces > 1 &&
        (conversion->rows % (2 * block_rows) != 0 || (conversion->alternating && block_rows > 1)))
        return error_set(error, "%s cannot be divided into gate and up between blocks of %s",
                         weight->name, plan->target->name);
    if (layout == LAYOUT_GPT_OSS && !weight_is_stack(weight))
        return error_set(error,
                         "gpt-oss's layout quantises only experts, not %s; select them with "
                         "--match, or choose a --layout",
                         weight->name);
    if (weight_is_stack(weight))
        return true;
    const bool is_module = *span_end(module_of(weight));
    if (!is_module && *checkpoint_architecture(plan->source))
        return error_set(error,
                         "%s is a bare parameter, which no config can declare quantised; "
                         "leave it out with --match",
                         weight->name);
    if (conversion->turned && layout == LAYOUT_COMPRESSED_TENSORS)
        return error_set(error, "%s is a Conv1D, and compressed-tensors loads only Linear layers",
                         weight->name);
    return true;
}

bool name_conversion(Plan *plan, Conversion *conversion, Error *error) {
    static const char *const halves[] = {"gate_proj", "up_proj"};
    Arena *arena = &plan->output.arena;
    divide_stack(plan, conversion);
    if (!check_division(plan, conversion, error))
        return false;
    const Span module = module_of(conversion->weight);
    const Span parent = span_parent(module, '.');
    conversion->modules = ARENA_NEW(arena, Module, conversion_modules(conversion));
    for (int64_t i = 0; i < conversion_modules(conversion); i++) {
        const Span own = conversion->pieces > 1 ? span_of(halves[i % 2]) : span_last(module, '.');
        const char *name =
            conversion->per_expert
                ? arena_printf(arena, "%.*s.%" PRId64 ".%.*s", (int)parent.length, parent.text,
                               i / conversion->pieces, (int)own.length, own.text)
                : arena_text(arena, module.text, module.length);
        conversion->modules[i] = add_module(plan, conversion, name);
    }
    return true;
}
