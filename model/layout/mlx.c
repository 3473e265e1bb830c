// MLX: .weight is U32 words of codes along each row, with .scales, and .biases when it is affine.
#include "model/layout/layouts.h"

#define NVFP4_RANGE (6.0F * 448) // a global scale is stored as the matrix's largest magnitude

typedef struct {
    const char *name;
    Element element, scale;
    int64_t bits, group;
} Mode;

static const Mode float_modes[] = {
    {"mxfp4", ELEMENT_E2M1, ELEMENT_E8M0, 4, 32},
    {"nvfp4", ELEMENT_E2M1, ELEMENT_E4M3, 4, 16},
    {"mxfp8", ELEMENT_E4M3, ELEMENT_E8M0, 8, 32},
};

// A module's own entry replaces the model's settings, its mode included.
static const cJSON *entry_for(Draft *draft) {
    Settings *settings = draft->settings;
    const cJSON *all = settings_member(settings, draft->checkpoint->config, "quantization");
    all = cJSON_IsObject(all) ? all : draft->checkpoint->quantisation;
    const cJSON *own = settings_member(settings, all, draft->module);
    return cJSON_IsObject(own) ? own : all;
}

// Shapes show only bits x group, so without a config the rows' length must settle a tie.
static bool guess_affine(Draft *draft, int64_t block_bits, Mode *mode) {
    const int64_t inputs = settings_layer_size(draft->settings, draft->module).in;
    int32_t candidates = 0;
    for (int64_t group = 32; group <= 128; group *= 2) {
        const int64_t bits = block_bits / group;
        if (bits * group != block_bits || bits < 2 || bits == 7 || bits > 8)
            continue;
        mode->bits = bits;
        mode->group = group;
        candidates++;
        if (32 * axis_from_end(draft->codes, 1) / bits == inputs)
            return true;
    }
    return candidates == 1;
}

static int64_t bits_per_scale(const Draft *draft, const Tensor *scales) {
    return 32 * axis_from_end(draft->codes, 1) / max_i64(axis_from_end(scales, 1), 1);
}

static bool find_mode(Draft *draft, const Tensor *scales, Mode *mode) {
    const cJSON *entry = entry_for(draft);
    const char *name = json_text(settings_member(draft->settings, entry, "mode"), "");
    const int64_t block_bits = bits_per_scale(draft, scales);
    const bool one_byte = scales && scales->bits == 8;
    for (int32_t i = 0; i < COUNT_OF(float_modes); i++) {
        *mode = float_modes[i];
        const bool stated = *name && !same_text(name, "affine");
        if (stated ? same_text(name, mode->name) && (one_byte || !scales)
                   : one_byte && block_bits == mode->bits * mode->group)
            return true;
    }
    *mode = (Mode){"affine", ELEMENT_UINT, ELEMENT_UINT,
                   json_integer(settings_member(draft->settings, entry, "bits"), 0),
                   json_integer(settings_member(draft->settings, entry, "group_size"), 0)};
    const bool stated = mode->bits >= 1 && mode->bits <= 8 && mode->group > 0;
    return !one_byte && (stated || guess_affine(draft, block_bits, mode));
}

bool layout_mlx(Draft *draft) {
    const Tensor *scales = draft_find(draft, "scales");
    const char *offsets = draft_find(draft, "qbiases") ? "qbiases" : "biases"; // in transformers
    const Tensor *biases = draft_find(draft, offsets);
    Mode mode;
    if (!is_words(draft->codes) || draft->codes->element != ELEMENT_UINT || (!scales && !biases))
        return false;
    draft_need(draft, "scales");
    if (!find_mode(draft, scales, &mode))
        return draft_decline(draft,
                             "it is MLX with %lld bits of codes for each scale, and no config "
                             "says how they divide into bits and group size",
                             (long long)bits_per_scale(draft, scales));
    const Block block = {1, mode.group};
    draft->weight.format =
        mode.element == ELEMENT_UINT ? integer_format((int32_t)mode.bits) : mode.name;
    draft_packed_rows(draft, mode.element, (int32_t)mode.bits, ORDER_LOW_FIRST);
    draft_plane(draft, PLANE_SCALES, scales, plane_of_bytes(scales, block, mode.scale));
    if (mode.element == ELEMENT_UINT) {
        draft->scheme.zero_rule = ZERO_IS_OFFSET;
        draft_plane(draft, PLANE_ZEROS, draft_need(draft, offsets), plane_of(biases, block));
    }
    const Tensor *amax = draft_find(draft, "global_scale");
    draft_global(draft, amax);
    draft->scheme.gain = amax ? 1 / NVFP4_RANGE : 0;
    return true;
}
