// ComfyUI: ModelOpt's names, but a marker tensor or the file's metadata gives each layer's format.
// Its NVFP4 has the high nibble first, and its block scales are swizzled.
#include "model/layout/layouts.h"

constexpr int32_t USUAL_ROTATION = 256;

// The metadata's keys may lack a prefix that the tensors have.
static const cJSON *metadata_entry(Draft *draft) {
    Settings *settings = draft->settings;
    const cJSON *text =
        settings_member(settings, draft->codes->shard->metadata, "_quantization_metadata");
    const cJSON *layers = settings_member(settings, settings_embedded(settings, text), "layers");
    for (const char *path = draft->module; layers && path; path = strchr(path, '.')) {
        path += *path == '.';
        const cJSON *entry = settings_member(settings, layers, path);
        if (entry)
            return entry;
    }
    return nullptr;
}

static const cJSON *parameter(const cJSON *entry, const char *key) {
    const cJSON *value = json_member(entry, key);
    return value ? value : json_member(json_member(entry, "params"), key);
}

static void add_rotation(Draft *draft, const cJSON *entry) {
    const int64_t run = json_integer(parameter(entry, "convrot_groupsize"), USUAL_ROTATION);
    if (run != 4 && run != 16 && run != 64 && run != 256)
        draft_decline(draft, "it is rotated in runs of %lld, not of 4, 16, 64 or 256",
                      (long long)run);
    else if (draft->scheme.cols % run != 0)
        draft_mismatch(draft, draft->codes, "whose rows are no whole runs of %lld to rotate",
                       (long long)run);
    else
        draft->scheme.rotation = (int32_t)run;
}

// ModelOpt writes this metadata too. It keeps its own nibble order, and may leave scales linear.
static void add_blocks(Draft *draft, const Tensor *scale, bool fp4) {
    const bool modelopt =
        !draft_find(draft, "comfy_quant") &&
        settings_member(draft->settings, draft->codes->shard->metadata, "quantization_config");
    draft_packed_rows(draft, fp4 ? ELEMENT_E2M1 : ELEMENT_E4M3, fp4 ? 4 : 8,
                      fp4 && !modelopt ? ORDER_HIGH_FIRST : ORDER_LOW_FIRST);
    Plane plane =
        plane_of_bytes(scale, (Block){1, fp4 ? 16 : 32}, fp4 ? ELEMENT_E4M3 : ELEMENT_E8M0);
    plane.order = ORDER_SWIZZLED;
    if (modelopt && !draft_fits(draft, scale, plane))
        plane.order = ORDER_LOW_FIRST;
    draft_plane(draft, PLANE_SCALES, scale, plane);
    if (fp4)
        draft_global(draft, draft_need(draft, "weight_scale_2"));
}

static void add_format(Draft *draft, const cJSON *entry, const char *unstated) {
    const char *format = json_text(entry, json_text(json_member(entry, "format"), unstated));
    const Tensor *scale = draft_find(draft, "weight_scale");
    const Tensor *codes = draft->codes;
    const bool rotated_int4 = same_text(format, "convrot_w4a4");
    if (is_any(format, WORDS("nvfp4", "mxfp8"))) {
        draft->weight.format = format[0] == 'n' ? "nvfp4" : "mxfp8";
        add_blocks(draft, scale, format[0] == 'n');
    } else if (is_any(format, WORDS("float8_e4m3fn", "float8_e5m2"))) {
        const Element stated = strstr(format, "e5m2") ? ELEMENT_E5M2 : ELEMENT_E4M3;
        draft_packed_rows(draft, is_fp8(codes) ? codes->element : stated, 8, ORDER_LOW_FIRST);
        draft_implied_plane(draft, PLANE_SCALES, scale);
    } else if (rotated_int4 || same_text(format, "int8_tensorwise")) {
        draft_packed_rows(draft, ELEMENT_INT, rotated_int4 ? 4 : 8, ORDER_LOW_FIRST);
        draft_implied_plane(draft, PLANE_SCALES, scale);
        if (rotated_int4 || cJSON_IsTrue(parameter(entry, "convrot")))
            add_rotation(draft, entry);
    } else if (same_text(format, "awq_w4a16")) {
        draft->scheme.code_bias = 8;
        draft_packed_rows(draft, ELEMENT_UINT, 4, ORDER_LOW_FIRST);
        draft_offset_groups(draft, scale, draft_need(draft, "weight_zeros"),
                            implied_extent(draft->scheme.cols, axis_from_end(scale, 2)));
    } else {
        draft_decline(draft, "its ComfyUI format (%.60s) cannot be decoded", format);
    }
    draft_need(draft, "weight_scale");
}

bool layout_comfyui(Draft *draft) {
    if (is_wide_float(draft->codes))
        return false;
    const Tensor *marker = draft_find(draft, "comfy_quant");
    const bool described = marker && marker->bytes > 0;
    const cJSON *entry = described ? nullptr : metadata_entry(draft);
    // Even an empty marker tells ComfyUI's NVFP4 from ModelOpt's.
    const bool marked_fp4 = marker && draft_find(draft, "weight_scale_2");
    if (!described && !entry && !marked_fp4)
        return false;
    cJSON *own = described ? draft_read_json(draft, marker) : nullptr;
    add_format(draft, described ? own : entry, marked_fp4 ? "nvfp4" : "");
    cJSON_Delete(own);
    return true;
}

bool layout_comfyui_legacy(Draft *draft) {
    const Tensor *scale = draft_find(draft, "scale_weight");
    if (!scale || !is_fp8(draft->codes))
        return false;
    draft_packed_rows(draft, draft->codes->element, 8, ORDER_LOW_FIRST);
    draft_implied_plane(draft, PLANE_SCALES, scale);
    return true;
}
