// AMD Quark's own forms: FP6, and integers, which it stores [in, out] when they have groups. Its
// FP4 and FP8 are ModelOpt's.
#include <fnmatch.h>

#include "model/layout/layouts.h"

enum { PATTERNS_TRIED = 1024 };

// The first stage of the module's `weight` settings.
static const cJSON *weight_settings(Draft *draft) {
    Settings *settings = draft->settings;
    const cJSON *layers = settings_get(settings, "layer_quant_config");
    const cJSON *entry = settings_member(settings, layers, draft->module);
    const cJSON *at = cJSON_IsObject(layers) ? layers->child : NULL;
    for (int32_t tried = 0; at && !entry && tried < PATTERNS_TRIED; at = at->next, tried++)
        if (strchr(at->string, '*') && fnmatch(at->string, draft->module, 0) == 0)
            entry = at;
    const cJSON *weight =
        json_member(entry ? entry : settings_get(settings, "global_quant_config"), "weight");
    return cJSON_IsArray(weight) ? weight->child : weight;
}

static void add_zero_points(Draft *draft, Block block) {
    const Tensor *zero = draft_find(draft, "weight_zero_point");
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

static void add_integers(Draft *draft, const cJSON *weight, const char *dtype) {
    const Tensor *codes = draft->codes;
    const Tensor *scale = draft_need(draft, "weight_scale");
    const char *packing =
        json_text(json_member(settings_get(draft->settings, "export"), "pack_method"), "reorder");
    const int32_t bits = is_words(codes) ? 4 : 8;
    const Plane plane = {.element = dtype[0] == 'u' ? ELEMENT_UINT : ELEMENT_INT,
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
        add_zero_points(draft, block);
}

static bool has_fp6_shape(const Draft *draft) {
    const Tensor *scale = draft_find(draft, "weight_scale");
    return is_bytes(draft->codes) && holds_exponents(scale) &&
           !draft_find(draft, "weight_scale_2") &&
           axis_from_end(draft->codes, 1) == 24 * axis_from_end(scale, 1);
}

bool layout_quark(Draft *draft) {
    if (!is_integer(draft->codes) || draft->codes->shape.rank < 2)
        return false;
    const cJSON *weight =
        same_text(draft->settings->method, "quark") ? weight_settings(draft) : NULL;
    const char *dtype = json_text(json_member(weight, "dtype"), "");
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
    if (draft->codes->shape.rank <= 3 &&
        ((is_words(draft->codes) && is_any(dtype, WORDS("int4", "uint4"))) ||
         (is_bytes(draft->codes) && is_any(dtype, WORDS("int8", "uint8"))))) {
        add_integers(draft, weight, dtype);
        return true;
    }
    return !*draft->settings->method && has_fp6_shape(draft) &&
           draft_decline(draft, "it has the shape of MXFP6, and no config says whether its "
                                "elements are E2M3 or E3M2");
}
