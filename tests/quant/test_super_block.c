#include <stdio.h>
#include <stdlib.h>

#include "quant/super_block.h"
#include "quant/workspace.h"
#include "tests/support/codecs.h"
#include "tests/support/testing.h"

// Random bytes are valid blocks, and bring subnormal, infinite and NaN scales with them.
static uint8_t *random_blocks(Slab *slab, const SuperBlockType *type, int64_t rows, int64_t cols) {
    const Scheme scheme = super_block_scheme(type, rows, cols);
    return random_slab(slab, &scheme, type->id);
}

static void for_each_type(void (*check)(const SuperBlockType *type)) {
    for (int32_t id = 0; id < GGML_ID_LIMIT; id++)
        if (super_block_type(id))
            check(super_block_type(id));
}

static uint32_t checksum(const SuperBlockType *type) {
    Slab slab;
    uint8_t *bytes = random_blocks(&slab, type, 256, 2048);
    float *values = decoded_by(&reference_kernels, &slab, slab.rect);
    uint32_t crc = 0;
    for (int64_t i = 0; i < slab.rect.rows * slab.rect.cols; i++)
        crc = crc32_add(crc, canonical_bits(values[i] + 0.0F), 4);
    free(values);
    free(bytes);
    return crc;
}

TEST(values_are_those_of_ggml_and_the_gguf_package) {
    FILE *file = fopen(FIXTURES "/super_blocks/checksums.txt", "r");
    assert_non_null(file);
    int32_t types = 0;
    for (char line[200]; fgets(line, sizeof line, file);) {
        if (line[0] == '#')
            continue;
        const SuperBlockType *type = super_block_type(strtol(strtok(line, " "), nullptr, 10));
        const uint32_t expected = (uint32_t)strtoul(strtok(nullptr, " "), nullptr, 16);
        assert_non_null(type);
        assert_string_equal(type->name, strtok(nullptr, " "));
        if (checksum(type) != expected)
            fail_msg("%s decodes to other values", type->name);
        types++;
    }
    fclose(file);
    assert_int_equal(types, 25);
}

// Neither producer decodes these two, so they are held to their definitions.
TEST(q8_1_and_q2_0_follow_their_definitions) {
    const GgmlType ids[] = {GGML_Q8_1, GGML_Q2_0};
    for (int32_t n = 0; n < COUNT_OF(ids); n++) {
        const SuperBlockType *type = super_block_type(ids[n]);
        Slab slab;
        uint8_t *bytes = random_blocks(&slab, type, 1, 1024);
        float *values = decoded_by(&reference_kernels, &slab, slab.rect);
        for (int32_t col = 0; col < 1024; col++) {
            const uint8_t *block = bytes + col / type->length * type->bytes;
            const int32_t i = col % type->length;
            const int32_t level = ids[n] == GGML_Q8_1 ? (int8_t)block[4 + i]
                                                      : (block[2 + i / 4] >> i % 4 * 2 & 3) - 1;
            assert_int_equal(canonical_bits(values[col]),
                             canonical_bits((float)level * f16_value(block[0] + 256U * block[1])));
        }
        free(values);
        free(bytes);
    }
}

TEST(only_block_types_are_listed) {
    const int64_t others[] = {-1, 0, 1, 4, 5, 24, 30, 31, 36, 38, 43, 1000, INT64_MAX};
    for (int32_t i = 0; i < COUNT_OF(others); i++)
        assert_null(super_block_type(others[i]));
}

static void check_kernels(const SuperBlockType *type) {
    Slab slab;
    uint8_t *bytes = random_blocks(&slab, type, 48, 1024);
    const Rect rects[] = {
        slab.rect, {1, 32, 3, 1}, {5, 96, 2, 700}, {47, 992, 1, 32}, {7, 128, 9, 128}};
    for (int32_t i = 0; i < COUNT_OF(rects); i++)
        assert_kernels_agree(&slab, rects[i]);
    free(bytes);
}

TEST(vector_kernels_agree_with_the_reference) {
    for_each_type(check_kernels);
}

static void check_window(const SuperBlockType *type) {
    Slab whole;
    uint8_t *bytes = random_blocks(&whole, type, 3, 1024);
    const Rect rect = {2, 640, 1, 256};
    Slab part;
    slab_plan(&part, &whole.scheme, rect);
    const PlaneWindow window = part.planes[PLANE_CODES].window;
    part.bytes = slab_byte(&whole, PLANE_CODES, (BitPlace){window.line, window.byte, 0});
    float *expected = decoded_by(kernels_best(), &whole, rect);
    float *actual = decoded_by(kernels_best(), &part, rect);
    assert_memory_equal(actual, expected, 256 * sizeof(float));
    free(actual);
    free(expected);
    free(bytes);
}

TEST(a_slab_may_start_inside_a_block) {
    for_each_type(check_window);
}

static StatsTally *stats_by(const Kernels *kernels, const Slab *slab) {
    Workspace *workspace = memset(aligned_alloc(64, sizeof *workspace), 0, sizeof *workspace);
    StatsTally *stats = calloc(1, sizeof *stats);
    workspace->kernels = kernels;
    stats_slab(workspace, slab, stats);
    counter_flush(&workspace->counter, kernels, stats);
    free(workspace);
    return stats;
}

static void assert_counted_as_decoded(const Slab *slab) {
    StatsTally *expected = stats_by(&reference_kernels, slab);
    for (int32_t index = 0; kernels_at(index) != &reference_kernels; index++) {
        StatsTally *actual = stats_by(kernels_at(index), slab);
        const Moments a = actual->moments, e = expected->moments;
        assert_memory_equal(actual->codes, expected->codes, sizeof actual->codes);
        assert_memory_equal(&actual->values, &expected->values, sizeof actual->values);
        assert_true(a.finite == e.finite && a.non_finite == e.non_finite && a.zeros == e.zeros);
        assert_true(a.min == e.min && a.max == e.max);
        assert_true(fabs(a.spread - e.spread) <= 1e-5 * e.spread);
        free(actual);
    }
    free(expected);
}

// The whole ends in part of a run, and the window starts inside a block of the longer types.
static void check_counting(const SuperBlockType *type) {
    Slab whole;
    uint8_t *bytes = random_blocks(&whole, type, 1, 41 * 256);
    assert_counted_as_decoded(&whole);
    Slab part;
    slab_plan(&part, &whole.scheme, (Rect){0, 384, 1, 36 * 256});
    part.bytes = bytes + part.planes[PLANE_CODES].window.byte;
    assert_counted_as_decoded(&part);
    free(bytes);
}

TEST(counting_gives_the_statistics_of_decoding) {
    for_each_type(check_counting);
}

TEST(nvfp4_takes_a_global_scale) {
    Scheme scheme = super_block_scheme(super_block_type(GGML_NVFP4), 64, 128);
    scheme_add_plane(&scheme, PLANE_GLOBAL,
                     (Plane){WHOLE_AXIS, WHOLE_AXIS, .element = ELEMENT_F32, .bits = 32});
    Slab slab;
    uint8_t *bytes = random_slab(&slab, &scheme, 1);
    const float global = 0.1F;
    memcpy(bytes + slab.planes[PLANE_GLOBAL].start, &global, sizeof global);
    bytes[1] = 0x62;  // the scale of values 16 to 31 is 40
    bytes[13] = 0x5a; // value 17 is -1 and value 25 is 3
    float *values = decoded_by(&reference_kernels, &slab, slab.rect);
    assert_true(values[17] == -1 * (40 * global) && values[25] == 3 * (40 * global));
    assert_kernels_agree(&slab, slab.rect);
    assert_counted_as_decoded(&slab);
    free(values);
    free(bytes);
}

// Flipping the bit that a field points to flips the lowest bit of that field.
static void check_place(const Slab *slab, uint8_t *bytes, Position at, PlaneRole role) {
    ValueTrace before;
    ValueTrace after;
    slab_trace(slab, at, &before);
    const FieldTrace *field = &before.fields[role];
    if (field->element == ELEMENT_NONE)
        return;
    bytes[field->byte] ^= (uint8_t)(1 << field->shift);
    slab_trace(slab, at, &after);
    bytes[field->byte] ^= (uint8_t)(1 << field->shift);
    assert_int_equal(after.fields[role].code, field->code ^ 1);
}

static float traced_product(const ValueTrace *trace) {
    const FieldTrace *outer = &trace->fields[PLANE_OUTER_SCALES];
    const double scale = trace->fields[PLANE_SCALES].value * (outer->element ? outer->value : 1);
    return (float)(trace->fields[PLANE_CODES].value * scale) + trace->zero;
}

static void check_traces(const SuperBlockType *type) {
    Slab slab;
    uint8_t *bytes = random_blocks(&slab, type, 2, 512);
    float *facets[3];
    for (int32_t facet = FACET_CODES; facet >= FACET_VALUES; facet--) {
        slab.scheme.facet = (Facet)facet;
        facets[facet] = decoded_by(&reference_kernels, &slab, slab.rect);
    }
    // The code of a grid or of TQ1_0 is computed from the bits that it points to.
    const bool stored = type->id != GGML_TQ1_0 && !strstr(type->formula, "grid");
    for (int32_t i = 0; i < 1024; i++) {
        const Position at = {i / 512, i % 512};
        ValueTrace trace;
        slab_trace(&slab, at, &trace);
        assert_int_equal(canonical_bits((float)trace.value),
                         canonical_bits(facets[FACET_VALUES][i]));
        assert_int_equal(canonical_bits(trace.scale),
                         canonical_bits(facets[FACET_SCALES][round_down(i, type->run)]));
        assert_int_equal(trace.fields[PLANE_CODES].code, (uint64_t)facets[FACET_CODES][i]);
        assert_int_equal(trace.fields[PLANE_CODES].code >> type->code_bits, 0);
        assert_int_equal(trace.fields[PLANE_CODES].byte / type->bytes, i / type->length);
        assert_true(!isfinite(trace.scale + trace.zero) || traced_product(&trace) == trace.value);
        for (PlaneRole role = stored ? PLANE_CODES : PLANE_SCALES; role <= PLANE_ZEROS; role++)
            check_place(&slab, bytes, at, role);
    }
    for (int32_t facet = 0; facet < COUNT_OF(facets); facet++)
        free(facets[facet]);
    free(bytes);
}

TEST(a_trace_explains_its_value_and_points_to_its_bits) {
    for_each_type(check_traces);
}

TEST(the_arithmetic_of_a_value_is_spelled_out) {
    Slab slab;
    uint8_t *bytes = random_blocks(&slab, super_block_type(GGML_Q4_K), 1, 256);
    const uint8_t head[] = {0x00, 0x38, 0x00, 0x34, 0, 20, 0, 0, 0, 6}; // d 0.5, dmin 0.25
    memcpy(bytes, head, sizeof head);
    bytes[16 + 3] = 0xb0;
    ValueTrace trace;
    slab_trace(&slab, (Position){0, 35}, &trace);
    char text[200];
    trace_arithmetic(&slab.scheme, &trace, text, sizeof text);
    assert_string_equal(text, "code b → 11 × scale 14 → 20 × d 0.5 + minimum −1.5 = 108.5");
    free(bytes);
}

TEST(the_floats_of_a_block_are_found) {
    const struct {
        GgmlType id;
        BlockFloats floats;
    } cases[] = {
        {GGML_Q4_0, {ELEMENT_F16, 0, 1}},   {GGML_Q5_1, {ELEMENT_F16, 0, 2}},
        {GGML_Q2_K, {ELEMENT_F16, 80, 2}},  {GGML_Q6_K, {ELEMENT_F16, 208, 1}},
        {GGML_Q8_K, {ELEMENT_F32, 0, 1}},   {GGML_MXFP4, {ELEMENT_E8M0, 0, 1}},
        {GGML_NVFP4, {ELEMENT_E4M3, 0, 4}},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        const BlockFloats floats = super_block_floats(super_block_type(cases[i].id));
        assert_memory_equal(&floats, &cases[i].floats, sizeof floats);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_those_of_ggml_and_the_gguf_package),
        cmocka_unit_test(q8_1_and_q2_0_follow_their_definitions),
        cmocka_unit_test(only_block_types_are_listed),
        cmocka_unit_test(vector_kernels_agree_with_the_reference),
        cmocka_unit_test(a_slab_may_start_inside_a_block),
        cmocka_unit_test(counting_gives_the_statistics_of_decoding),
        cmocka_unit_test(nvfp4_takes_a_global_scale),
        cmocka_unit_test(a_trace_explains_its_value_and_points_to_its_bits),
        cmocka_unit_test(the_arithmetic_of_a_value_is_spelled_out),
        cmocka_unit_test(the_floats_of_a_block_are_found),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
