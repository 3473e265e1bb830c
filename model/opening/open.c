#include <inttypes.h>

#include "model/container/limits.h"
#include "model/container/names.h"
#include "model/opening/opening.h"

// `tensors` are the shard's own.
static void report_shortfall(Checkpoint *checkpoint, const Tensor *tensors, int64_t count,
                             bool *counted) {
    const Shard *shard = tensors->shard;
    Finding finding = {.kind = "truncated",
                       .severity = SEVERITY_ERROR,
                       .file = shard->name,
                       .has_offset = true,
                       .offset = shard->size};
    const char *first = "none";
    for (const Tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        if (!tensor->lost || tensor->weight < 0 || counted[tensor->weight])
            continue;
        counted[tensor->weight] = true;
        if (finding.count++ == 0)
            first = checkpoint->weights[tensor->weight].name;
    }
    for (const Tensor *tensor = tensors; tensor < tensors + count; tensor++)
        if (tensor->weight >= 0)
            counted[tensor->weight] = false;
    findings_add(&checkpoint->findings, finding,
                 "%s ends %" PRId64 " bytes short of the %" PRId64 " that its header describes. "
                 "%" PRId64 " %s lost, starting with %s. A download or copy stopped early, or "
                 "the disk was full; fetch the file again.",
                 shard->name, shard->shortfall, shard->size + shard->shortfall, finding.count,
                 finding.count == 1 ? "weight is" : "weights are", first);
}

static void report_shortfalls(Checkpoint *checkpoint) {
    bool *counted = NEW(bool, checkpoint->weight_count);
    const Tensor *tensors = checkpoint->tensors;
    for (int64_t first = 0, end = 0; first < checkpoint->tensor_count; first = end) {
        while (end < checkpoint->tensor_count && tensors[end].shard == tensors[first].shard)
            end++;
        if (tensors[first].shard->shortfall > 0)
            report_shortfall(checkpoint, &tensors[first], end - first, counted);
    }
    free(counted);
}

// The numbering finds a split GGUF's other files, unless they were renamed.
static void check_split(Checkpoint *checkpoint) {
    const Shard *first = checkpoint->shards;
    const bool gguf = checkpoint->shard_count > 0 && first->gguf;
    const int64_t files = gguf ? json_integer(json_member(first->metadata, "split.count"), 0) : 0;
    if (files <= checkpoint->shard_count)
        return;
    checkpoint->incomplete = true;
    findings_add(
        &checkpoint->findings,
        (Finding){.kind = "missing-shard", .severity = SEVERITY_ERROR, .file = first->name},
        "%s is one of %" PRId64 " splits, but only %" PRId64 " could be found. The model cannot "
        "load without the rest. They must lie together, named NAME-00001-of-%05" PRId64
        ".gguf and so on.",
        first->name, files, checkpoint->shard_count, files);
}

// A model that is one file, as diffusion models are, may carry its settings in its header.
static cJSON *embedded_settings(const Shard *shard) {
    const char *text = json_text(json_member(shard->metadata, "quantization_config"), "");
    Error ignored;
    cJSON *settings = json_parse(text, (int64_t)strlen(text), &ignored);
    if (cJSON_IsObject(settings))
        return settings;
    cJSON_Delete(settings);
    return nullptr;
}

// Sets `quantisation`. What it finds outside config.json is kept in `side_config`.
static void load_settings(Opening *opening) {
    static const char *const side_files[] = {"hf_quant_config.json", "quantize_config.json",
                                             "quant_config.json"};
    Checkpoint *checkpoint = opening->checkpoint;
    if (checkpoint->shard_count &&
        (checkpoint->shards->gguf || ends_with(checkpoint->shards->name, ".gguf")))
        return; // a GGUF carries its own settings; a config.json beside it is its source's
    checkpoint->config = config_load(checkpoint->folder, "config.json", &checkpoint->findings);
    const cJSON *config = checkpoint->config;
    const cJSON *found[] = {
        json_member(config, "quantization_config"),
        json_member(json_member(config, "text_config"), "quantization_config"),
        json_member(config, "compression_config"),
        json_member(config, "quantization"),
    };
    for (int32_t i = 0; i < COUNT_OF(found) && !checkpoint->quantisation; i++)
        checkpoint->quantisation = cJSON_IsObject(found[i]) ? found[i] : nullptr;
    for (int32_t i = 0; i < COUNT_OF(side_files) && !checkpoint->side_config; i++)
        checkpoint->side_config =
            config_load(checkpoint->folder, side_files[i], &checkpoint->findings);
    if (!checkpoint->quantisation && !checkpoint->side_config && checkpoint->shard_count)
        checkpoint->side_config = embedded_settings(checkpoint->shards);
    const cJSON *inner = json_member(checkpoint->side_config, "quantization");
    checkpoint->side_quantisation = cJSON_IsObject(inner) ? inner : checkpoint->side_config;
    if (!checkpoint->quantisation)
        checkpoint->quantisation = checkpoint->side_quantisation;
}

static bool matrices_fit(const Checkpoint *checkpoint, Error *error) {
    int64_t count = 0;
    for (int64_t i = 0; i < checkpoint->weight_count; i++)
        count += checkpoint->weights[i].matrices;
    return count <= MATRIX_LIMIT ||
           error_set(error, "%s has %" PRId64 " matrices, over the limit of 4,000,000",
                     checkpoint->name, count);
}

Checkpoint *checkpoint_open(const char *const *paths, int32_t path_count, int32_t threads,
                            Error *error) {
    Checkpoint *checkpoint = NEW(Checkpoint, 1);
    Opening opening = {.checkpoint = checkpoint};
    const bool read = choose_members(&opening, paths, path_count, error) &&
                      read_headers(&opening, threads, error);
    if (read) {
        index_tensors(&opening);
        check_split(checkpoint);
        load_settings(&opening);
        recognise_weights(&opening);
        order_weights(checkpoint);
        report_shortfalls(checkpoint);
        if (checkpoint->partial)
            narrow_to_asked(checkpoint);
    }
    if (!read || !matrices_fit(checkpoint, error)) {
        checkpoint_close(checkpoint);
        checkpoint = nullptr;
    }
    free(opening.members);
    index_free(&opening.index);
    free(opening.lost);
    arena_free(&opening.scratch);
    return checkpoint;
}

void checkpoint_close(Checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    for (int64_t i = 0; i < checkpoint->shard_count + checkpoint->hidden_shards; i++)
        shard_close(&checkpoint->shards[i]);
    free(checkpoint->shards);
    free(checkpoint->tensors);
    free(checkpoint->weights);
    findings_free(&checkpoint->findings);
    cJSON_Delete(checkpoint->config);
    cJSON_Delete(checkpoint->side_config);
    name_table_free(&checkpoint->tensor_names);
    name_table_free(&checkpoint->weight_names);
    arena_free(&checkpoint->arena);
    free(checkpoint);
}
