// AMD Quark's own forms: FP6, and integers, which it stores [in, out] when they have groups. Its
// FP4 and FP8 are ModelOpt's.
#include <fnmatch.h>

#include "model/layout/layouts.h"

constexpr int32_t PATTERNS_TRIED = 1024;

// The first stage of the module's `weight` settings; nullptr if the config is not Quark's.
static const cJSON *weight_settings(Draft *draft) {
    Settings *settings = draft->settings;
    if (!same_text(settings->method, "quark"))
        return nullptr;
    const cJSON *layers = settings_get(settings, "layer_quant_config");
    const cJSON *entry = settings_member(settings, layers, draft->module);
    const cJSON *at = cJSON_IsObject(layers) ? layers->child : nullptr;
    for (int32_t tried = 0; at && !entry && tried < PATTERNS_TRIED; at = at->next, tried++)
        if (strchr(at->string, '*') && fnmatch(at->string, draft->module, 0) == 0)
            entry = at;
    const cJSON *weight =
        json_member(entry ? entry : settings_get(settings, "global_quant_config"), "weight");
    return cJSON_IsArray(weight) ? weight->child : weight;
}

static void add_zero_points(Draft *draft, const Tensor *zero, Block block) {
    const Plane *codes = &draft->scheme.planes[PLANE_CODES];
    Plane plane = plane_of(zero, block);
    if (is_words(zero) && codes->bits == 4 &&
        shape_count(&draft->weight.parts[PLANE_SCALES]->shape) > shape_count(&zero->shape)) {
        plane.element = codes->element;
        plane.bits = 4;
        plane.order = codes->order;
        plane.transposed = !draft->scheme.transposed; // a channel's zero points are one line
    }
    draft_plane(draft, PLANE_ZEROS, zero, plane);
}

static const char *dtype_of(const cJSON *weight) {
    return json_text(json_member(weight, "dtype"), "");
}

static bool holds_integers(const Tensor *codes, const cJSON *weight) {
    return codes->shape.rank >= 2 && codes->shape.rank <= 3 &&
           ((is_words(codes) && is_any(dtype_of(weight), WORDS("int4", "uint4"))) ||
            (is_bytes(codes) && is_any(dtype_of(weight), WORDS("int8", "uint8"))));
}

static void add_integers(Draft *draft, const cJSON *weight, const char *scales_part,
                         const char *zeros_part) {
    const Tensor *codes = draft->codes;
    const Tensor *scale = draft_need(draft, scales_part);
    const char *packing =
        json_text(json_member(settings_get(draft->settings, "export"), "pack_method"), "reorder");
    const int32_t bits = is_words(codes) ? 4 : 8;
    const Plane plane = {.element = *dtype_of(weight) == 'u' ? ELEMENT_UINT : ELEMENT_INT,
                         .bits = bits,
                         .order = bits == 4 && same_text(packing, "reorder") ? ORDER_AWQ
                                                                             : ORDER_LOW_FIRST};
    const int64_t lines = axis_from_end(codes, 2);
    const int64_t length = axis_from_end(codes, 1) * codes->bits / bits;
    const bool grouped = same_text(json_text(json_member(weight, "qscheme"), ""), "per_group");
    draft->weight.format = integer_format(bits);
    draft_codes(draft,
                grouped ? matrix_shape(codes, length, lines) : matrix_shape(codes, lines, length),
                grouped, plane);
    const int64_t size = json_integer(json_member(weight, "group_size"), 0);
    const Block block =
        !grouped ? draft_implied_block(draft, scale) : (Block){size > 0 ? size : WHOLE_AXIS, 1};
    Plane scales = plane_of(scale, block);
    scales.transposed = grouped && !draft_fits(draft, scale, scales); // as before Quark 1.0
    draft_plane(draft, PLANE_SCALES, scale, scales);
    if (!draft->weight.problem)
        add_zero_points(draft, draft_find(draft, zeros_part), block);
}

bool layout_quark(Draft *draft) {
    if (!is_integer(draft->codes) || draft->codes->shape.rank < 2)
        return false;
    const cJSON *weight = weight_settings(draft);
    const char *dtype = dtype_of(weight);
    if (same_text(dtype, "mx") ||
        same_text(json_text(json_member(weight, "scale_format"), ""), "e5m3"))
        return draft_decline(draft, "Quark's `mx` dtype and E5M3 scales cannot be decoded");
    if (is_any(dtype, WORDS("fp6_e2m3", "fp6_e3m2"))) {
        draft->weight.format = "mxfp6";
        draft_packed_rows(draft, strstr(dtype, "e2m3") ? ELEMENT_E2M3 : ELEMENT_E3M2, 6,
                          ORDER_LOW_FIRST);
        draft_mx_scales(draft, draft_need(draft, "weight_scale"));
        return true;
    }
    if (holds_integers(draft->codes, weight)) {
        add_integers(draft, weight, "weight_scale", "weight_zero_point");
        return true;
    }
    return !*draft->settings->method && !draft_find(draft, "weight_scale_2") &&
           has_mxfp6_shape(draft->codes, draft_find(draft, "weight_scale")) &&
           draft_decline(draft, "it has the shape of MXFP6, and no config says whether its "
                                "elements are E2M3 or E3M2");
}

// `custom_mode` awq changes only the names: int4 stays two's complement.
bool layout_quark_awq(Draft *draft) {
    const cJSON *weight = weight_settings(draft);
    if (!holds_integers(draft->codes, weight))
        return false;
    add_integers(draft, weight, "scales", "qzeros");
    return true;
}
