// torchao: part p of M.weight is stored as M._weight_p, and the file's metadata has its class.
#include "model/layout/layouts.h"

// Attributes that are no plain JSON are wrapped as {_type, _data}.
static const cJSON *attribute(const cJSON *description, const char *key) {
    const cJSON *value = json_member(json_member(description, "_data"), key);
    return cJSON_IsObject(value) ? json_member(value, "_data") : value;
}

static Block declared_block(Draft *draft, const cJSON *description, const Tensor *scale) {
    const cJSON *size = attribute(description, "block_size");
    Shape extents;
    Block block = {1, json_integer(size, 0)};
    if (json_shape(size, &extents) && extents.rank >= 2 && extents.rank <= 3)
        block = (Block){extents.dims[extents.rank - 2], extents.dims[extents.rank - 1]};
    if (block.rows >= draft->scheme.rows && block.cols >= draft->scheme.cols)
        return WHOLE_MATRIX;
    return block.rows > 0 && block.cols > 0 ? block : draft_implied_block(draft, scale);
}

static void add_bytes(Draft *draft, const cJSON *description, const Tensor *scale) {
    const Tensor *zero = draft_find(draft, "zero_point");
    const char *target = json_text(attribute(description, "target_dtype"), "");
    draft_packed_rows(draft, draft->codes->element, 8, ORDER_LOW_FIRST);
    const Block block = declared_block(draft, description, scale);
    draft_plane(draft, PLANE_SCALES, scale, plane_of(scale, block));
    draft_plane(draft, PLANE_ZEROS, zero, plane_of(zero, block));
    if (starts_with(target, "int") && strlen(target) == strlen("int4"))
        draft->weight.format = integer_format(target[3] - '0');
}

static void add_int4(Draft *draft, const cJSON *description, const Tensor *scale) {
    draft_packed_rows(draft, ELEMENT_INT, 4, ORDER_LOW_FIRST);
    const int64_t group = declared_block(draft, description, nullptr).cols;
    draft_offset_groups(draft, scale, draft_need(draft, "zero_point"), group);
}

static void add_block_scales(Draft *draft, const cJSON *description, const Tensor *scale,
                             Element element) {
    const int64_t size =
        json_integer(attribute(description, "block_size"), element == ELEMENT_E8M0 ? 32 : 16);
    Plane plane = plane_of_bytes(scale, (Block){1, size}, element);
    if (cJSON_IsTrue(attribute(description, "is_swizzled_scales")))
        plane.order = ORDER_SWIZZLED;
    draft_plane(draft, PLANE_SCALES, scale, plane);
}

// FP6 codes take a byte each.
static void add_mx(Draft *draft, const cJSON *description, const Tensor *scale) {
    const char *type =
        json_text(attribute(description, "elem_dtype"),
                  json_text(json_member(json_member(description, "_data"), "elem_dtype"), ""));
    if (is_fp8(draft->codes))
        draft_packed_rows(draft, draft->codes->element, 8, ORDER_LOW_FIRST);
    else if (strstr(type, "e2m1"))
        draft_packed_rows(draft, ELEMENT_E2M1, 4, ORDER_LOW_FIRST);
    else if (contains_any(type, WORDS("e2m3", "e3m2")))
        draft_packed_rows(draft, strstr(type, "e2m3") ? ELEMENT_E2M3 : ELEMENT_E3M2, 8,
                          ORDER_LOW_FIRST);
    else
        draft_decline(draft, "its MX element type (%.40s) is not known", type);
    add_block_scales(draft, description, scale, ELEMENT_E8M0);
}

static const cJSON *description_of(Draft *draft) {
    const cJSON *text = nullptr;
    for (int64_t i = 0; i < draft->part_count && !text; i++)
        if (draft->parts[i].shard)
            text = settings_member(draft->settings, draft->parts[i].shard->metadata,
                                   draft->weight.name);
    return settings_embedded(draft->settings, text);
}

bool layout_torchao(Draft *draft) {
    const char *leaf = after_last(draft->module, '.');
    if (*leaf != '_')
        return false;
    draft->weight.name = arena_printf(&draft->settings->arena, "%.*s%s",
                                      (int)(leaf - draft->module), draft->module, leaf + 1);
    const cJSON *description = description_of(draft);
    const char *type = json_text(json_member(description, "_type"), "not recorded");
    const Tensor *scale = draft_find(draft, "scale");
    const bool bytes = draft->codes->bits == 8 && draft->codes->element != ELEMENT_OPAQUE;
    for (int64_t i = 0; i < draft->part_count; i++)
        draft_claim(draft, draft->parts[i].tensor);
    if (bytes && is_any(type, WORDS("Float8Tensor", "Int8Tensor", "IntxUnpackedToInt8Tensor"))) {
        add_bytes(draft, description, scale);
    } else if (same_text(type, "Int4Tensor")) {
        add_int4(draft, description, scale);
    } else if (same_text(type, "MXTensor")) {
        add_mx(draft, description, scale);
    } else if (same_text(type, "NVFP4Tensor")) {
        draft_packed_rows(draft, ELEMENT_E2M1, 4, ORDER_LOW_FIRST);
        add_block_scales(draft, description, scale, ELEMENT_E4M3);
        draft_global(draft, draft_find(draft, "per_tensor_scale"));
    } else {
        return draft_decline(draft, "its torchao class (%.60s) cannot be decoded", type);
    }
    draft_need(draft, "scale");
    const cJSON *listed = json_member(description, "_tensor_data_names");
    for (const cJSON *part = cJSON_IsArray(listed) ? listed->child : nullptr; part;
         part = part->next)
        if (is_any(json_text(part, ""), WORDS("per_tensor_scale", "zero_point")))
            draft_need(draft, part->valuestring);
    return true;
}
