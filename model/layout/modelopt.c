// NVIDIA ModelOpt's packed weights: .weight with .weight_scale, and for NVFP4 .weight_scale_2,
// which multiplies. Its FP8 and INT8 are in scaled_bytes.c.
#include <stdio.h>

#include "model/layout/layouts.h"

constexpr int32_t NVFP4_GROUP = 16;
constexpr int32_t WIDE_GROUP = 32;

// The entry of the module, or of its nearest parent, in a mixed-precision config.
static const cJSON *layer_entry(Draft *draft) {
    const cJSON *layers = settings_get(draft->settings, "quantized_layers");
    char path[NAME_LIMIT + 1];
    for (Span at = span_of(draft->module); layers && at.length; at = span_parent(at, '.')) {
        snprintf(path, sizeof path, "%.*s", (int)at.length, at.text);
        const cJSON *entry = settings_member(draft->settings, layers, path);
        if (entry)
            return entry;
    }
    return nullptr;
}

// 0 if nothing declares it.
static int64_t declared_group(Draft *draft) {
    Settings *settings = draft->settings;
    const cJSON *size = json_member(layer_entry(draft), "group_size");
    const cJSON *groups = settings_get(settings, "config_groups");
    size = size ? size : settings_get(settings, "group_size");
    size = size ? size : settings_get(settings, "expert_block_size");
    if (!size && cJSON_IsObject(groups) && groups->child && !groups->child->next)
        size = json_member(json_member(groups->child, "weights"), "group_size");
    return max_i64(json_integer(size, 0), 0);
}

// Llama 4 and gpt-oss keep their experts stacked, as [E, K, N].
bool modelopt_is_input_major(const Draft *draft) {
    return draft->codes->shape.rank == 3 && same_text(draft->codes->name, draft->module) &&
           !same_text(draft->settings->method, "quark") &&
           !same_text(draft->settings->method, "compressed-tensors");
}

static void add_fp4_codes(Draft *draft, bool input_major) {
    const int64_t *dims = draft->codes->shape.dims;
    if (input_major)
        draft_codes(draft, (Shape){3, {dims[0], dims[2], 2 * dims[1]}}, true,
                    (Plane){.element = ELEMENT_E2M1, .bits = 4, .down_word = 1});
    else
        draft_packed_rows(draft, ELEMENT_E2M1, 4, ORDER_LOW_FIRST);
}

// Nothing flags a diffusion export's swizzled scales, but their padding can give them away.
static void add_group_scales(Draft *draft, const Tensor *scale, int64_t group, Element element) {
    const bool down = draft->scheme.transposed;
    Plane plane = plane_of_bytes(scale, down ? (Block){group, 1} : (Block){1, group}, element);
    Plane swizzled = plane;
    swizzled.order = ORDER_SWIZZLED;
    if (!down && plane.bits == 8 && !draft_fits(draft, scale, plane) &&
        axis_from_end(scale, 2) % 128 == 0 && draft_fits(draft, scale, swizzled))
        plane = swizzled;
    draft_plane(draft, PLANE_SCALES, scale, plane);
}

// Groups of 32 are W4A8_NVFP4_FP8's. Under any other config they are scales gone missing.
static int64_t undeclared_group(Draft *draft, int64_t groups) {
    const char *algorithm = json_text(settings_get(draft->settings, "quant_algo"), "");
    const bool possible = !draft->checkpoint->quantisation || strcasestr(algorithm, "W4A8");
    return possible && groups * WIDE_GROUP == draft->weight.cols ? WIDE_GROUP : NVFP4_GROUP;
}

static void add_nvfp4(Draft *draft, const Tensor *scale, bool input_major) {
    draft->weight.format = "nvfp4";
    add_fp4_codes(draft, input_major);
    int64_t group = declared_group(draft);
    if (group == 0)
        group = undeclared_group(draft, axis_from_end(scale, input_major ? 2 : 1));
    add_group_scales(draft, draft_need(draft, "weight_scale"), group, ELEMENT_E4M3);
    draft_global(draft, draft_need(draft, "weight_scale_2"));
}

static bool has_two_rows_a_byte(const Tensor *codes, const Tensor *scale) {
    return is_bytes(codes) && codes->shape.rank <= 3 && scale && is_wide_float(scale) &&
           scale->shape.rank == codes->shape.rank &&
           axis_from_end(scale, 2) == 2 * axis_from_end(codes, 2);
}

// U8 [N/2, K], the even row in the low nibble. Its weight_scale_2 is for the FP8 kernel only.
static void add_int4(Draft *draft, const Tensor *scale) {
    const Tensor *codes = draft->codes;
    const int64_t inputs = axis_from_end(codes, 1);
    draft_codes(draft, matrix_shape(codes, 2 * axis_from_end(codes, 2), inputs), false,
                (Plane){.element = ELEMENT_INT, .bits = 4, .down_word = 1});
    const int64_t declared = declared_group(draft);
    const int64_t group = declared ? declared : inputs / max_i64(axis_from_end(scale, 1), 1);
    draft_plane(draft, PLANE_SCALES, scale, plane_of(scale, (Block){1, group}));
    draft_take(draft, "weight_scale_2");
}

bool layout_modelopt(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Tensor *scale = draft_find(draft, "weight_scale");
    const bool global = draft_find(draft, "weight_scale_2") != nullptr;
    if (!holds_fp4(codes) || codes->shape.rank < 2 || (!scale && !global))
        return false;
    if (same_text(draft->settings->method, "quark") || draft_find(draft, "input_scale_2"))
        draft->weight.layout = "quark";
    const bool input_major = modelopt_is_input_major(draft) && codes->bits == 8 &&
                             (!scale || axis_from_end(scale, 1) == axis_from_end(codes, 1));
    if (has_two_rows_a_byte(codes, scale)) {
        add_int4(draft, scale);
    } else if (!scale || scale->element == ELEMENT_E4M3 ||
               (global && scale->shape.rank >= 2 && scale->element != ELEMENT_E8M0)) {
        add_nvfp4(draft, scale, input_major);
    } else if (holds_exponents(scale)) {
        draft->weight.format = "mxfp4";
        add_fp4_codes(draft, input_major);
        add_group_scales(draft, scale, 32, ELEMENT_E8M0);
    } else {
        return false;
    }
    return true;
}
