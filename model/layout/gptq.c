// GPTQ and AWQ, both stored [in, out], with .scales [G, N] and .qzeros packed along its rows.
//
//     GPTQ  .qweight [K b/32, N], packed down each column; .g_idx may give each input's group
//     AWQ   .qweight [K, N/8], packed along each row, with the nibbles of a word shuffled
#include "model/layout/layouts.h"

constexpr int32_t SAMPLED_ZEROS = 16;

static const char *declared_format(Draft *draft) {
    return json_text(settings_get(draft->settings, "checkpoint_format"),
                     json_text(settings_get(draft->settings, "format"), "gptq"));
}

// Settings for single modules are regular expressions, so under them the shapes decide.
static int64_t declared(Draft *draft, const char *key, const char *old_key) {
    Settings *settings = draft->settings;
    const cJSON *overrides = settings_get(settings, "dynamic");
    overrides = overrides ? overrides : settings_get(settings, "extra_config");
    if (overrides && overrides->child)
        return 0;
    return json_integer(settings_get(settings, key),
                        json_integer(settings_get(settings, old_key), 0));
}

static void add_groups(Draft *draft, const Tensor *scales, const Tensor *map) {
    const Tensor *zeros = draft_need(draft, "qzeros");
    const Plane *codes = &draft->scheme.planes[PLANE_CODES];
    const int64_t size = declared(draft, "group_size", "q_group_size");
    const int64_t implied = implied_extent(draft->scheme.rows, axis_from_end(scales, 2));
    Plane plane = plane_of(map, WHOLE_ROW);
    plane.transposed = true;
    draft_plane(draft, PLANE_GROUPS, map, plane);
    plane = plane_of(scales, (Block){size > 0 ? size : size < 0 ? WHOLE_AXIS : implied, 1});
    plane.grouped = map != nullptr;
    draft_plane(draft, PLANE_SCALES, scales, plane);
    plane.element = ELEMENT_UINT;
    plane.bits = codes->bits;
    plane.order = codes->order;
    plane.pitch = zeros ? axis_from_end(zeros, 1) * zeros->bits / 8 : 0;
    draft_plane(draft, PLANE_ZEROS, zeros, plane);
}

// With no config, the zero points of a symmetric model show its version: 2^(b-1) is v2.
static bool zeros_look_like_v2(Draft *draft, int32_t bits) {
    const Tensor *zeros = draft->weight.parts[PLANE_ZEROS];
    int64_t words[SAMPLED_ZEROS];
    if (draft->weight.problem || zeros->lost)
        return false;
    const int64_t count = min_i64(axis_from_end(zeros, 1), SAMPLED_ZEROS);
    bool all = draft_read(draft, zeros, count, words);
    for (int64_t bit = 0; all && bit < count * zeros->bits; bit++)
        all = ((uint64_t)words[bit / zeros->bits] >> bit % zeros->bits & 1) ==
              (bit % bits == bits - 1);
    return all;
}

static ZeroRule zero_rule(Draft *draft, int32_t bits) {
    if (is_any(declared_format(draft), WORDS("gptq_v2", "gptq_p")) ||
        (!draft->checkpoint->quantisation && zeros_look_like_v2(draft, bits)))
        return ZERO_SUBTRACT;
    const cJSON *writer = json_member(settings_get(draft->settings, "meta"), "quantizer");
    const char *name = json_text(cJSON_IsArray(writer) ? writer->child : writer, "");
    const bool word_wide = strstr(name, "gptqmodel") && 32 % bits == 0 && is_words(draft->codes);
    return word_wide ? ZERO_PLUS_ONE_CARRIED : ZERO_PLUS_ONE;
}

static int64_t gptq_bits(Draft *draft, int64_t outputs) {
    const Tensor *zeros = draft_find(draft, "qzeros");
    const Tensor *map = draft_find(draft, "g_idx");
    const int64_t stated = declared(draft, "bits", "w_bit");
    if (stated)
        return stated;
    if (map && axis_from_end(map, 1) > 0)
        return axis_from_end(draft->codes, 2) * draft->codes->bits / axis_from_end(map, 1);
    return zeros && outputs > 0 ? axis_from_end(zeros, 1) * zeros->bits / outputs : 4;
}

bool layout_gptq(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Tensor *scales = draft_find(draft, "scales");
    const int64_t outputs = axis_from_end(codes, 1);
    const bool named = same_text(draft->settings->method, "gptq") ||
                       settings_get(draft->settings, "desc_act") || draft_find(draft, "g_idx");
    if (!is_integer(codes) || codes->shape.rank < 2 || codes->shape.rank > 3 ||
        same_text(draft->settings->method, "awq") ||
        is_any(declared_format(draft), WORDS("marlin", "bitblas", "qqq")) ||
        !(named || (scales && axis_from_end(scales, 1) == outputs && draft_find(draft, "qzeros"))))
        return false;
    const int64_t bits = gptq_bits(draft, outputs);
    const int64_t column_bits = axis_from_end(codes, 2) * codes->bits;
    if (bits < 2 || bits > 8 || column_bits % bits != 0)
        return draft_mismatch(draft, codes, "which is not columns of %lld-bit codes",
                              (long long)bits);
    const bool planar =
        (bits >= 5 && bits <= 7) || (bits == 3 && same_text(declared_format(draft), "gptq_p"));
    draft->weight.format = integer_format((int32_t)bits);
    draft_codes(draft, matrix_shape(codes, outputs, column_bits / bits), true,
                (Plane){.element = ELEMENT_UINT,
                        .bits = (int32_t)bits,
                        .order = planar ? ORDER_PLANAR : ORDER_LOW_FIRST,
                        .down_word = (uint8_t)(codes->bits / 8)});
    const bool is_reordered = cJSON_IsTrue(settings_get(draft->settings, "desc_act")) && scales &&
                              axis_from_end(scales, 2) > 1;
    const Tensor *map = is_reordered ? draft_need(draft, "g_idx") : draft_find(draft, "g_idx");
    add_groups(draft, draft_need(draft, "scales"), map);
    draft->scheme.zero_rule = zero_rule(draft, (int32_t)bits);
    return true;
}

bool layout_awq(Draft *draft) {
    const Tensor *codes = draft->codes;
    const Tensor *scales = draft_find(draft, "scales");
    const int64_t outputs = 8 * axis_from_end(codes, 1);
    const bool named =
        same_text(draft->settings->method, "awq") || settings_get(draft->settings, "w_bit");
    const char *version = json_text(settings_get(draft->settings, "version"), "gemm");
    const int64_t bits = declared(draft, "bits", "w_bit");
    if (!is_words(codes) || codes->shape.rank < 2 || codes->shape.rank > 3 || (bits && bits != 4) ||
        (named ? strcasecmp(version, "gemm") != 0 : !scales || axis_from_end(scales, 1) != outputs))
        return false;
    draft->weight.format = "int4";
    draft_codes(draft, matrix_shape(codes, outputs, axis_from_end(codes, 2)), true,
                (Plane){.element = ELEMENT_UINT, .bits = 4, .order = ORDER_AWQ});
    add_groups(draft, draft_need(draft, "scales"), nullptr);
    return true;
}
