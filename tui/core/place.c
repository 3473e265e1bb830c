#include "tui/core/place.h"

static int64_t within(int64_t at, int64_t count) {
    return max_i64(0, min_i64(at, count - 1));
}

Place place_at(const Weight *weight, int64_t matrix, int64_t row, int64_t col) {
    if (!weight)
        return (Place){};
    return (Place){.weight = weight,
                   .matrix = within(matrix, weight->matrices),
                   .row = within(row, weight->rows),
                   .col = within(col, weight->cols)};
}

Place place_of_index(const Weight *weight, int64_t flat) {
    const int64_t row = flat / max_i64(1, weight->cols);
    const int64_t rows = max_i64(1, weight->rows);
    return place_at(weight, row / rows, row % rows, flat % max_i64(1, weight->cols));
}

Place place_of_weight(const Session *session, const Weight *weight) {
    return place_at(weight, session->source.expert, 0, 0);
}

bool place_go_to_byte(Place *place, const Session *session, const Shard *shard, int64_t offset) {
    const Tensor *tensor = tensor_at_byte(session->checkpoint, shard, offset);
    const Weight *weight =
        tensor && tensor->weight >= 0 ? &session->checkpoint->weights[tensor->weight] : nullptr;
    const int64_t flat =
        weight && weight->scheme ? weight_index_of_byte(weight, tensor, offset) : -1;
    if (flat >= 0)
        *place = place_of_index(weight, flat);
    else if (weight)
        *place = place_of_weight(session, weight);
    place->shard = shard;
    place->offset = offset;
    return flat >= 0;
}

int64_t place_flat(const Place *place) {
    return (place->matrix * place->weight->rows + place->row) * place->weight->cols + place->col;
}

Index place_index(const Place *place) {
    return shape_index(&place->weight->shape, place_flat(place));
}

const Shard *place_byte(const Place *place, int64_t *offset) {
    const Weight *weight = place->weight;
    *offset = place->offset;
    if (place->shard || !weight || weight->tensor_count == 0)
        return place->shard;
    ValueTrace trace;
    Error error;
    Reader *reader = reader_create();
    const bool traced = weight->scheme && !weight->problem && weight_values(weight) > 0 &&
                        weight_trace(reader, weight, place->matrix,
                                     (Rect){place->row, place->col, 1, 1}, &trace, &error);
    reader_destroy(reader);
    *offset = traced ? trace.fields[PLANE_CODES].byte : weight->tensors[0]->offset;
    return (traced ? weight->parts[PLANE_CODES] : weight->tensors[0])->shard;
}

const Weight *place_owner(const Place *place, const Session *session) {
    const Weight *weight = place->weight;
    if (!weight || weight_number(session->checkpoint, weight) >= 0)
        return weight;
    const int32_t owner = weight->tensor_count ? weight->tensors[0]->weight : -1;
    return owner < 0 ? nullptr : &session->checkpoint->weights[owner];
}

int64_t tensors_up_to(const Checkpoint *checkpoint, const Shard *shard, int64_t offset) {
    int64_t end = 0;
    for (int64_t limit = checkpoint->tensor_count; end < limit;) {
        const Tensor *middle = &checkpoint->tensors[(end + limit) / 2];
        if (middle->shard < shard || (middle->shard == shard && middle->offset <= offset))
            end = middle - checkpoint->tensors + 1;
        else
            limit = middle - checkpoint->tensors;
    }
    return end;
}

const Tensor *tensor_at_byte(const Checkpoint *checkpoint, const Shard *shard, int64_t offset) {
    int64_t end = tensors_up_to(checkpoint, shard, offset);
    while (end > 0 && checkpoint->tensors[end - 1].bytes == 0)
        end--;
    const Tensor *tensor = end > 0 ? &checkpoint->tensors[end - 1] : nullptr;
    return tensor && tensor->shard == shard && offset - tensor->offset < tensor->bytes ? tensor
                                                                                       : nullptr;
}

const Shard *shard_named(const Checkpoint *checkpoint, const char *name) {
    for (int64_t i = 0; i < checkpoint->shard_count; i++)
        if (strcmp(checkpoint->shards[i].name, name) == 0)
            return &checkpoint->shards[i];
    return nullptr;
}
