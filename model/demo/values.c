#include "model/demo/values.h"

#include "model/support/memory.h"
#include "quant/random.h"

// The outlier channels of the residual stream, and how much each stands out.
static float outlier_share(int64_t channel) {
    switch (channel) {
    case 37: return 0.6F;
    case 90: return 0.25F;
    case 171: return 1;
    case 214: return 0.4F;
    default: return 0;
    }
}

typedef struct {
    float gain, pattern;
} Channel;

static Channel *channels_of(Random *random, int64_t count, float spread, float outliers) {
    Channel *channels = NEW(Channel, count);
    float drift = 0; // neighbours are a little alike, which gives a heatmap its bands
    for (int64_t i = 0; i < count; i++) {
        drift = 0.95F * drift + 0.3F * random_gaussian(random);
        const float own = random_gaussian(random);
        channels[i].gain = expf(0.7F * spread * (own + drift)) * (1 + outliers * outlier_share(i));
        channels[i].pattern = random_gaussian(random);
    }
    return channels;
}

static void add_heads(Random *random, Channel *channels, int64_t count, int32_t size, float sweep) {
    float gain = 1;
    for (int64_t i = 0; size > 0 && i < count; i++) {
        if (i % size == 0)
            gain = expf(0.35F * random_gaussian(random));
        // Rotary positions turn the two halves of a head alike, from fast to slow.
        const float place = (float)(2 * i % size) / (float)size;
        channels[i].gain *= gain * (1 + sweep * (place - 0.5F));
    }
}

// A sum of four uniform numbers is bell-shaped enough, and far cheaper than a true Gaussian.
// Its cube supplies the tails.
static float noise(Random *random, float tails) {
    const uint64_t bits = random_bits(random);
    const uint64_t sum =
        (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    const float bell = (float)((int32_t)sum - 2 * 0xffff) / 37837;
    return bell * (1 + (0.02F + 0.3F * tails) * bell * bell) / (1 + 0.9F * tails);
}

void texture_fill(const Texture *texture, uint64_t seed, int64_t rows, int64_t cols,
                  uint16_t *values) {
    Random random = {seed};
    Channel *outputs = channels_of(&random, rows, texture->row_spread, texture->outlier_rows);
    Channel *inputs = channels_of(&random, cols, texture->col_spread, texture->outlier_cols);
    add_heads(&random, outputs, rows, texture->head_rows, 1.1F);
    add_heads(&random, inputs, cols, texture->head_cols, 0);
    for (int64_t row = 0; row < rows; row++) {
        const float gain = texture->sigma * outputs[row].gain;
        const float pattern = texture->low_rank * outputs[row].pattern;
        for (int64_t col = 0; col < cols; col++) {
            const float shape = noise(&random, texture->tails) + pattern * inputs[col].pattern +
                                (row == col ? texture->diagonal : 0);
            const float value = texture->mean + gain * inputs[col].gain * shape;
            *values++ = (uint16_t)(float_bits(value) >> 16);
        }
    }
    free(outputs);
    free(inputs);
}
