// The whole model is opened even for one shard, since a weight's tensors and the projections fused
// with it may lie anywhere. What should show is then moved to the front of each array.
#include "model/opening/opening.h"

// For each item its new place, with those that show first. Returns how many show.
static int64_t partition(const bool *shows, int64_t count, int64_t *places) {
    int64_t shown = 0;
    for (int64_t i = 0; i < count; i++)
        shown += shows[i];
    for (int64_t i = 0, front = 0, back = shown; i < count; i++)
        places[i] = shows[i] ? front++ : back++;
    return shown;
}

typedef struct {
    bool *shows;
    int64_t *places;
    int64_t shown;
} Order;

static Order order_for(Arena *arena, int64_t count) {
    return (Order){ARENA_NEW(arena, bool, count), ARENA_NEW(arena, int64_t, count), 0};
}

static void mark(const Checkpoint *checkpoint, Order *shards, Order *tensors, Order *weights) {
    for (int64_t i = 0; i < checkpoint->shard_count; i++)
        shards->shows[i] = checkpoint->shards[i].asked;
    for (int64_t i = 0; i < checkpoint->tensor_count; i++) {
        const Tensor *tensor = &checkpoint->tensors[i];
        if (tensor->shard->asked && tensor->weight >= 0)
            weights->shows[tensor->weight] = true;
    }
    for (int64_t i = 0; i < checkpoint->tensor_count; i++) {
        const Tensor *tensor = &checkpoint->tensors[i];
        tensors->shows[i] =
            tensor->shard->asked || (tensor->weight >= 0 && weights->shows[tensor->weight]);
        shards->shows[tensor->shard - checkpoint->shards] |= tensors->shows[i];
    }
    for (int64_t i = 0; i < checkpoint->weight_count; i++)
        if (weights->shows[i] && checkpoint->weights[i].awaits)
            shards->shows[checkpoint->weights[i].awaits - checkpoint->shards] = true;
}

static void move_all(Checkpoint *old, const Order *shard_order, const Order *tensor_order,
                     const Order *weight_order) {
    Shard *shards = NEW(Shard, old->shard_count);
    Tensor *tensors = NEW(Tensor, old->tensor_count);
    Weight *weights = NEW(Weight, old->weight_count);
    for (int64_t i = 0; i < old->shard_count; i++)
        shards[shard_order->places[i]] = old->shards[i];
    for (int64_t i = 0; i < old->tensor_count; i++) {
        Tensor tensor = old->tensors[i];
        tensor.shard = &shards[shard_order->places[tensor.shard - old->shards]];
        if (tensor.weight >= 0)
            tensor.weight = (int32_t)weight_order->places[tensor.weight];
        tensors[tensor_order->places[i]] = tensor;
    }
    name_table_free(&old->weight_names);
    for (int64_t i = 0; i < old->weight_count; i++) {
        Weight weight = old->weights[i];
        for (int32_t t = 0; t < weight.tensor_count; t++)
            weight.tensors[t] = &tensors[tensor_order->places[weight.tensors[t] - old->tensors]];
        for (int32_t p = 0; p < PLANE_COUNT; p++)
            if (weight.parts[p])
                weight.parts[p] = &tensors[tensor_order->places[weight.parts[p] - old->tensors]];
        if (weight.awaits)
            weight.awaits = &shards[shard_order->places[weight.awaits - old->shards]];
        weights[weight_order->places[i]] = weight;
        name_table_add(&old->weight_names, weight.name, weight_order->places[i]);
    }
    free(old->shards);
    free(old->tensors);
    free(old->weights);
    old->shards = shards;
    old->tensors = tensors;
    old->weights = weights;
    name_unshadowed(old);
}

// A finding stays if it is about a weight or a shard that shows, or about a side file.
static void narrow_findings(Checkpoint *checkpoint) {
    NameTable shards = {};
    for (int64_t i = 0; i < checkpoint->shard_count + checkpoint->hidden_shards; i++)
        name_table_add(&shards, checkpoint->shards[i].name, i);
    Findings *findings = &checkpoint->findings;
    int64_t kept = 0;
    for (int64_t i = 0; i < findings->count; i++) {
        const Finding *finding = &findings->items[i];
        if (finding->weight ? checkpoint_weight(checkpoint, finding->weight) != nullptr
                            : name_table_find(&shards, finding->file) < checkpoint->shard_count)
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
    name_table_free(&shards);
}

void narrow_to_asked(Checkpoint *checkpoint) {
    Arena arena = {};
    Order shards = order_for(&arena, checkpoint->shard_count);
    Order tensors = order_for(&arena, checkpoint->tensor_count);
    Order weights = order_for(&arena, checkpoint->weight_count);
    mark(checkpoint, &shards, &tensors, &weights);
    shards.shown = partition(shards.shows, checkpoint->shard_count, shards.places);
    tensors.shown = partition(tensors.shows, checkpoint->tensor_count, tensors.places);
    weights.shown = partition(weights.shows, checkpoint->weight_count, weights.places);
    move_all(checkpoint, &shards, &tensors, &weights);
    checkpoint->hidden_shards = checkpoint->shard_count - shards.shown;
    checkpoint->shard_count = shards.shown;
    checkpoint->tensor_count = tensors.shown;
    checkpoint->weight_count = weights.shown;
    narrow_findings(checkpoint);
    checkpoint->incomplete &= findings_count(&checkpoint->findings, SEVERITY_ERROR) > 0;
    arena_free(&arena);
}
