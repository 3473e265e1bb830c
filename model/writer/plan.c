#include "model/writer/plan.h"

#include <inttypes.h>

#include "model/container/json.h"
#include "model/role.h"
#include "model/support/span.h"
#include "model/writer/naming.h"

constexpr int32_t WIDEST_MATRIX = 1 << 17;

static bool check_request(const WriteRequest *request, Error *error) {
    const Checkpoint *source = request->source;
    if (request->trial.target_count != 1 || form_of_target(request->trial.targets[0]) == FORM_OTHER)
        return error_set(error, "a checkpoint is written with one target, whose format is mxfp4, "
                                "nvfp4 or fp8; others can only be measured");
    if (request->layout && output_layout_named(request->layout) > LAYOUT_COMPRESSED_TENSORS)
        return error_set(error, "unknown layout '%s': choose modelopt or compressed-tensors",
                         request->layout);
    if (source->partial)
        return error_set(error,
                         "%s is only part of a model; give its folder to write a whole "
                         "checkpoint",
                         source->name);
    for (int64_t i = 0; i < source->shard_count; i++)
        if (span_ends_with(span_of(source->shards[i].name), ".gguf"))
            return error_set(error,
                             "%s: a GGUF lacks the names and the config that loaders of "
                             "safetensors need; convert the model that it was made from",
                             source->shards[i].name);
    return true;
}

// DeepSeek's NVFP4 experts are spelled as ModelOpt's, so any other layout that is present wins.
static OutputLayout own_layout(const Checkpoint *source) {
    OutputLayout found = LAYOUT_OTHER;
    for (int64_t i = 0; i < source->weight_count; i++) {
        const OutputLayout layout = output_layout_named(source->weights[i].layout);
        if (layout != LAYOUT_OTHER && (found == LAYOUT_OTHER || found == LAYOUT_MODELOPT))
            found = layout;
    }
    return found;
}

// A glob for a whole layer also matches its norms and biases, which no layout quantises.
static bool is_convertible(const Weight *weight) {
    const bool matrix = weight->shape.rank == 2 || weight_is_stack(weight);
    return (matrix && weight_values(weight) > 0 &&
            (name_kind(weight->name) != NAME_TABLE || form_of_weight(weight) != FORM_PLAIN));
}

static bool check_fused_group(const Plan *plan, const Weight *weight, Error *error) {
    const Weight *members[FUSED_GROUP_LIMIT];
    const int32_t count = weight_fused_group(plan->source, weight, members);
    const char *absent[FUSED_GROUP_LIMIT] = {"", ""};
    int32_t absent_count = 0;
    for (int32_t i = 0; i < count; i++)
        if (!plan_conversion(plan, members[i]))
            absent[absent_count++] = members[i]->name;
    return absent_count == 0 ||
           error_set(error,
                     "runtimes fuse %s with %s%s%s, so they must be converted together; "
                     "widen --match",
                     weight->name, absent[0], absent_count > 1 ? " and " : "", absent[1]);
}

static bool check_conversion(const Plan *plan, const Conversion *conversion, Error *error) {
    const Weight *weight = conversion->weight;
    const Target *target = plan->target;
    if (!check_fused_group(plan, weight, error))
        return false;
    if (plan->selection.expert >= 0 && weight->matrices > 1)
        return error_set(error, "%s: a stack of experts is converted whole; leave out --expert",
                         weight->name);
    if (target->bits == 4 && conversion->cols % target->block_cols != 0)
        return error_set(error,
                         "%s has %" PRId64 " inputs, but %s stores whole blocks of %" PRId64
                         "; leave it out with --match",
                         weight->name, conversion->cols, target->format, target->block_cols);
    if (conversion->cols > WIDEST_MATRIX)
        return error_set(error, "%s has %" PRId64 " inputs; the limit for writing is %d",
                         weight->name, conversion->cols, WIDEST_MATRIX);
    if (weight_companion(weight, "pre_quant_scale") || weight_companion(weight, "act_pre_scale"))
        return error_set(error,
                         "%s has a factor on its inputs, which a weight-only config cannot "
                         "declare; convert the unquantised model",
                         weight->name);
    return true;
}

static void choose_weights(Plan *plan) {
    const Selection *asked = plan->request->trial.selection;
    Arena *arena = &plan->output.arena;
    Selection *chosen = &plan->selection;
    *chosen = (Selection){ARENA_NEW(arena, const Weight *, asked->count), 0, asked->expert};
    plan->conversions = ARENA_NEW(arena, Conversion, asked->count);
    plan->by_weight = ARENA_NEW(arena, const Conversion *, plan->source->weight_count);
    for (int64_t i = 0; i < asked->count; i++) {
        const Weight *weight = asked->weights[i];
        if (checkpoint_weight(plan->source, weight->name) != weight || !is_convertible(weight))
            continue;
        const bool turned =
            weight_is_input_major(plan->source, weight, checkpoint_architecture(plan->source));
        Conversion *conversion = &plan->conversions[chosen->count];
        *conversion = (Conversion){.weight = weight,
                                   .turned = turned,
                                   .rows = turned ? weight->cols : weight->rows,
                                   .cols = turned ? weight->rows : weight->cols,
                                   .pieces = 1};
        plan->by_weight[weight - plan->source->weights] = conversion;
        chosen->weights[chosen->count++] = weight;
    }
}

// Of a converted weight's tensors only the KV cache's survive: nothing else fits the new codes.
static bool is_copied(const Plan *plan, const Tensor *tensor) {
    if (checkpoint_tensor(plan->source, tensor->name) != tensor)
        return false;
    return tensor->weight < 0 || !plan->by_weight[tensor->weight] ||
           span_among(span_last(span_of(tensor->name), '.'),
                      WORDS("k_scale", "v_scale", "k_bias", "v_bias"));
}

static void plan_files(Plan *plan) {
    const Checkpoint *source = plan->source;
    OutputShards *output = &plan->output;
    output->files = ARENA_NEW(&output->arena, OutputFile, source->shard_count);
    output->file_count = source->shard_count;
    for (int64_t i = 0; i < source->shard_count; i++) {
        const Shard *shard = &source->shards[i];
        const bool describes_codes = json_member(shard->metadata, "_quantization_metadata") ||
                                     json_member(shard->metadata, "quantization_config") ||
                                     json_member(shard->metadata, "tensor_names");
        const bool named = span_ends_with(span_of(shard->name), ".safetensors");
        output->files[i].name =
            named ? shard->name : arena_printf(&output->arena, "%s.safetensors", shard->name);
        output->files[i].metadata = describes_codes ? nullptr : shard->metadata;
    }
    for (const Tensor *tensor = source->tensors; tensor < source->tensors + source->tensor_count;
         tensor++)
        if (is_copied(plan, tensor))
            output_add(output,
                       (OutputTensor){tensor->name, tensor->dtype, tensor->bits, tensor->shape,
                                      &output->files[tensor->shard - source->shards],
                                      .source = tensor});
}

bool plan_make(Plan *plan, const WriteRequest *request, Error *error) {
    *plan = (Plan){.request = request, .source = request->source};
    if (!check_request(request, error))
        return false;
    plan->target = request->trial.targets[0];
    plan->own_layout = own_layout(plan->source);
    const Form form = form_of_target(plan->target);
    plan->spelling = spelling_of(
        request->layout ? output_layout_named(request->layout) : plan->own_layout, form);
    if (!plan->spelling)
        plan->spelling = spelling_of(LAYOUT_MODELOPT, form);
    choose_weights(plan);
    if (plan->selection.count == 0)
        return error_set(error, "none of the selected weights is a matrix that can be quantised");
    plan_files(plan);
    for (int64_t i = 0; i < plan->selection.count; i++)
        if (!check_conversion(plan, &plan->conversions[i], error) ||
            !name_conversion(plan, &plan->conversions[i], error))
            return false;
    return output_place(&plan->output, error);
}

void plan_free(Plan *plan) {
    output_free(&plan->output);
}
