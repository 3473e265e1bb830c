#include "gpu/proof/sample.h"

#include "quant/random.h"
#include "quant/rounding.h"
#include "quant/super_block.h"

// Beyond this a plane repeats itself, so that a large one is quick to make.
constexpr int32_t FRESH_BYTES = 1 << 20;

typedef struct {
    Random random;
    Flavour flavour;
    bool is_codes;
    int64_t groups;
} Filler;

static float awkward_value(Filler *filler, int64_t line) {
    const float gaussian = random_gaussian(&filler->random);
    switch (line % 11) {
    case 1: return 0;
    case 3: return (float)(random_below(&filler->random, 49) - 24) * 0x1p-8F; // FP4's midpoints
    case 4: return 1000 + gaussian;
    case 6: return gaussian * 0x1p-130F;
    case 7: return random_below(&filler->random, 4) ? -0.0F : gaussian;
    case 8: return ldexpf(gaussian, (int)random_below(&filler->random, 50) - 45);
    case 9: return gaussian * (filler->flavour == FLAVOUR_DAMAGED ? 0x1p124F : 0x1p-70F);
    default: return gaussian * 0.02F;
    }
}

static float next_value(Filler *filler, int64_t line) {
    if (!filler->is_codes)
        return (float)(0.01 + 0.02 * random_uniform(&filler->random));
    if (filler->flavour == FLAVOUR_DAMAGED && random_below(&filler->random, 300) == 0)
        return (const float[]){NAN, INFINITY, -INFINITY}[random_below(&filler->random, 3)];
    return filler->flavour == FLAVOUR_ORDINARY ? random_gaussian(&filler->random) * 0.02F
                                               : awkward_value(filler, line);
}

static uint32_t f16_code(float value) {
    if (!float_is_finite(value))
        return isnan(value) ? 0x7e00 : 0x7c00;
    const float rounded = round_to_grid(value, grid_make(65504, 0x1p-14F, 10), TIES_EVEN);
    return float_bits(value) >> 31 << 15 | float_bits(fabsf(rounded) * 0x1p-112F) >> 13;
}

static uint64_t next_code(Filler *filler, Element element, int64_t line) {
    const uint64_t bits = random_bits(&filler->random);
    const bool any = filler->flavour == FLAVOUR_DAMAGED && bits >> 58 == 0;
    switch (element) {
    case ELEMENT_F32: return float_bits(next_value(filler, line));
    case ELEMENT_BF16: return float_bits(next_value(filler, line)) >> 16;
    case ELEMENT_F16: return f16_code(next_value(filler, line));
    case ELEMENT_E8M0: return any ? bits : 100 + bits % (filler->flavour ? 24 : 4);
    case ELEMENT_E5M2: return any ? bits : bits & 0xbf;
    case ELEMENT_E4M3:
        return any ? bits : (filler->is_codes ? bits & 0x80 : 0) | (0x30 + (bits >> 8) % 0x4f);
    default: return filler->groups ? bits % (uint64_t)filler->groups : bits;
    }
}

static void put_code(uint8_t *bytes, uint64_t code, int64_t size) {
    memcpy(bytes, &code, (size_t)size);
}

// Random bytes make a sound GGUF block but for its floats.
static void settle_blocks(Filler *filler, const SuperBlockType *type, uint8_t *bytes,
                          int64_t size) {
    const BlockFloats floats = super_block_floats(type);
    const int64_t width = floats.element == ELEMENT_F32 ? 4 : floats.element == ELEMENT_F16 ? 2 : 1;
    filler->is_codes = false;
    for (int64_t block = 0; block < size; block += type->bytes)
        for (int32_t i = 0; i < floats.count; i++)
            put_code(bytes + block + floats.offset + i * width,
                     next_code(filler, floats.element, 0), width);
}

static void fill_plane(const Slab *slab, PlaneRole role, Flavour flavour, uint8_t *bytes) {
    const Scheme *scheme = &slab->scheme;
    const Plane *plane = &scheme->planes[role];
    const PlaneWindow window = slab->planes[role].window;
    // Seeded by the window, so that slabs agree on what they share, such as a global scale.
    Filler filler = {{(uint64_t)((window.line * 4099 + window.byte) * 16 + role)},
                     flavour,
                     role == PLANE_CODES,
                     role == PLANE_GROUPS ? slab->planes[PLANE_SCALES].window.lines : 0};
    const int64_t width = plane->bits == 16 || plane->bits == 32 ? plane->bits / 8 : 1;
    const int64_t size = window.lines * window.bytes;
    const int64_t fresh = min_i64(size, round_up(FRESH_BYTES, window.bytes));
    for (int64_t at = 0; at < fresh; at += width)
        put_code(bytes + at, next_code(&filler, plane->element, at / window.bytes), width);
    if (scheme->kind == SCHEME_SUPER_BLOCK && role == PLANE_CODES)
        settle_blocks(&filler, super_block_type(scheme->variant), bytes, fresh);
    for (int64_t at = fresh; at < size; at += fresh)
        memcpy(bytes + at, bytes, (size_t)min_i64(fresh, size - at));
}

void sample_fill(const Slab *slab, Flavour flavour, uint8_t *bytes) {
    memset(bytes, 0xff, (size_t)slab->size); // slack that a kernel must ignore
    for (PlaneRole role = 0; role < PLANE_COUNT; role++)
        if (scheme_has(&slab->scheme, role))
            fill_plane(slab, role, flavour, bytes + slab->planes[role].start);
}
