#include "tests/support/tiny_model.h"

#include <unistd.h>

#include "tests/support/builder.h"
#include "tests/support/testing.h"

constexpr int32_t ROWS = 4;
constexpr int32_t COLS = 32;

static Arena names;

static const char *layer_name(int32_t layer, const char *rest) {
    return arena_printf(&names, "model.layers.%d.%s", layer, rest);
}

static void add_packed(Builder *file, int32_t layer) {
    uint8_t *codes = builder_add(file, layer_name(layer, "mlp.down_proj.weight"), "U8",
                                 SHAPE(ROWS, 16), nullptr);
    for (int32_t i = 0; i < ROWS * 16; i++)
        codes[i] = (uint8_t)(0x10 + 0x22 * (i % 8));
    builder_add(file, layer_name(layer, "mlp.down_proj.weight_scale"), "F8_E4M3", SHAPE(ROWS, 2),
                (const uint8_t[]){0x40, 0x40, 0x40, 0x40, 0x40, 0x48, 0x40, 0x40});
    builder_floats(file, layer_name(layer, "mlp.down_proj.weight_scale_2"), "F32", SCALAR,
                   (const float[]){0.5F});
}

static void add_plain(Builder *file, int32_t layer) {
    static const float magnitudes[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
    float values[ROWS * COLS];
    for (int32_t i = 0; i < ROWS * COLS; i++)
        values[i] = magnitudes[i % 8] * (i & 8 ? -1.0F : 1.0F) * (i / 16 == 5 ? 2.0F : 1.0F);
    if (layer == 1)
        values[COLS + 5] = 4;
    builder_floats(file, layer_name(layer, "mlp.down_proj.weight"), "BF16", SHAPE(ROWS, COLS),
                   values);
}

static const char *written(const char *folder, void (*add_down_proj)(Builder *, int32_t)) {
    static const int32_t layers[] = {10, 0, 1, 2};
    if (access(scratch_path(folder), F_OK) == 0)
        return scratch_path(folder);
    Builder file = {};
    for (int32_t i = 0; i < COUNT_OF(layers); i++) {
        add_down_proj(&file, layers[i]);
        builder_gaussian(&file, layer_name(layers[i], "self_attn.q_proj.weight"),
                         layers[i] == 2 ? "F32" : "BF16", SHAPE(32, 32), 0.02F, 1);
    }
    builder_gaussian(&file, "model.embed_tokens.weight", "BF16", SHAPE(64, 32), 1, 2);
    builder_gaussian(&file, "model.norm.weight", "BF16", SHAPE(32), 1, 3);
    builder_write(&file, arena_printf(&names, "%s/model.safetensors", folder));
    return scratch_path(folder);
}

const char *tiny_model(void) {
    return written("tiny", add_packed);
}

const char *tiny_reference(void) {
    return written("tiny-reference", add_plain);
}
