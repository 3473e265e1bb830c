// Plants each fault of values and scales at seeded random places, in every layout that can have it.
#include "tests/support/testing.h"

#include "tests/support/examination.h"
#include "tests/support/models.h"
#include "tests/support/program.h"

constexpr int32_t ROUNDS = 3;
constexpr int32_t MATRIX_VALUES = SIDE * SIDE;

static Random chance = {2718};

// Calls a plot on a fresh specimen of each layout, a few times, with a random projection.
static void in_every_layout(void (*plot)(Specimen *specimen, const char *module)) {
    for (int32_t round = 0; round < ROUNDS * AS_COUNT; round++) {
        Specimen *specimen = specimen_make((SpecimenKind)(round / ROUNDS));
        plot(specimen, specimen_module(specimen, &chance));
    }
}

static int64_t random_field(const Piece *piece) {
    return random_below(&chance, piece->size / piece->width);
}

static void assert_at_value(const Examination *seen, const Finding *finding, const char *weight,
                            int64_t flat) {
    const Weight *named = checkpoint_weight(seen->checkpoint, weight);
    assert_string_equal(finding->weight, weight);
    assert_true(finding->has_index);
    assert_int_equal(shape_flatten(&named->shape, &finding->index), flat);
    assert_int_equal(finding->has_expert, named->matrices > 1);
    assert_int_equal(finding->expert, flat / MATRIX_VALUES);
}

// The first value under a block scale.
static int64_t first_scaled_by(const SpecimenLayout *layout, int64_t scale) {
    const int64_t across = SIDE / layout->block_cols;
    if (!layout->group_major)
        return scale / across * layout->block_rows * SIDE + scale % across * layout->block_cols;
    int64_t col = layout == &specimen_layouts[AS_GPTQ] ? 0 : scale / SIDE * layout->block_cols;
    while (layout == &specimen_layouts[AS_GPTQ] && scattered_group(col) != scale / SIDE)
        col++;
    return scale % SIDE * SIDE + col;
}

static void plant_block_scale(Specimen *specimen, const char *module, double value,
                              Severity severity) {
    if (!specimen->layout->block_cols)
        return;
    Piece *scales = specimen_scales(specimen, module);
    const int64_t index = random_field(scales);
    piece_set(scales, index, value);
    specimen->quick = random_below(&chance, 2);
    const Examination *seen = examine(specimen);
    const Finding *finding = sole_finding(seen, "bad-scale", severity);
    assert_at_byte(seen, finding, scales, index * scales->width);
    assert_at_value(seen, finding, specimen_weight(specimen, module),
                    first_scaled_by(specimen->layout, index));
    assert_int_equal(finding->count, 1);
}

static void nan_scale(Specimen *specimen, const char *module) {
    plant_block_scale(specimen, module, NAN, SEVERITY_ERROR);
}

static void zero_scale(Specimen *specimen, const char *module) {
    plant_block_scale(specimen, module, 0, SEVERITY_WARNING);
}

static void wiped_scales(Specimen *specimen, const char *module) {
    if (!specimen->layout->block_cols)
        return;
    Piece *scales = specimen_scales(specimen, module);
    const int64_t first = random_field(scales);
    memset(scales->bytes + first * scales->width, 0,
           (size_t)(scales->size - first * scales->width));
    const Examination *seen = examine(specimen);
    const Finding *finding = sole_finding(seen, "bad-scale", SEVERITY_WARNING);
    assert_at_byte(seen, finding, scales, first * scales->width);
    assert_int_equal(finding->count, scales->size / scales->width - first);
}

TEST(block_scales_that_are_nan_or_zero) {
    in_every_layout(nan_scale);
    in_every_layout(zero_scale);
    in_every_layout(wiped_scales);
}

TEST(factors_of_a_trellis) {
    Specimen *specimen = specimen_make(AS_TRELLIS);
    Piece *factors = specimen_piece(specimen, specimen_module(specimen, &chance), ".svh");
    const int64_t index = random_field(factors);
    piece_set(factors, index, 0);
    assert_silent(examine(specimen)); // a pruned output
    piece_set(factors, index, INFINITY);
    const Examination *seen = examine(specimen);
    assert_at_byte(seen, sole_finding(seen, "bad-scale", SEVERITY_ERROR), factors, 2 * index);
}

TEST(global_and_input_scales_must_be_positive_and_normal) {
    static const SpecimenKind kinds[] = {AS_MODELOPT_NVFP4, AS_COMPRESSED_NVFP4, AS_TENSOR_FP8};
    static const double values[] = {0, -1e-4, 1e-41, NAN, INFINITY};
    for (int32_t i = 0; i < 2 * COUNT_OF(kinds) * COUNT_OF(values); i++) {
        const SpecimenKind kind = kinds[i % COUNT_OF(kinds)];
        Specimen *specimen = specimen_make(kind);
        const bool of_input = i % 2 && kind != AS_COMPRESSED_NVFP4;
        Piece *scale = specimen_piece(specimen, specimen_module(specimen, &chance),
                                      of_input ? ".input_scale" : specimen->layout->global);
        piece_set(scale, 0, values[i % COUNT_OF(values)]);
        specimen->quick = random_below(&chance, 2);
        const Examination *seen = examine(specimen);
        assert_at_byte(seen, sole_finding(seen, "bad-scale", SEVERITY_ERROR), scale, 0);
    }
}

static void non_finite(Specimen *specimen, const char *module) {
    module = specimen_codes(specimen, module)->element ? module : "lm_head";
    Piece *codes = specimen_piece(specimen, module, ".weight");
    const int64_t index = random_below(&chance, MATRIX_VALUES - 1);
    piece_set(codes, index, codes->width > 1 && index % 2 ? -INFINITY : NAN);
    piece_set(codes, MATRIX_VALUES - 1, NAN);
    const Examination *seen = examine(specimen);
    const Finding *finding = sole_finding(seen, "non-finite", SEVERITY_ERROR);
    assert_at_byte(seen, finding, codes, index * codes->width);
    assert_at_value(seen, finding, codes->name, index);
    assert_int_equal(finding->count, 2);
}

TEST(elements_that_are_not_finite) {
    in_every_layout(non_finite);
}

static void plant_hole(Piece *piece, int64_t start, int64_t length) {
    memset(piece->bytes + start, 0, (size_t)length);
    piece->bytes[start - 1] = piece->bytes[start + length] = 0x31;
}

static void hole(Specimen *specimen, const char *module) {
    Piece *codes = specimen_codes(specimen, module);
    const int64_t start = 2 + 2 * random_below(&chance, 8000);
    plant_hole(codes, start, 4094);
    assert_silent(examine(specimen));
    plant_hole(codes, start, 4096);
    const Examination *seen = examine(specimen);
    const Finding *finding = sole_finding(seen, "zero-run", SEVERITY_WARNING);
    assert_at_byte(seen, finding, codes, start);
    assert_int_equal(finding->count, 4096);
}

TEST(runs_of_zero_bytes) {
    in_every_layout(hole);
}

TEST(a_run_may_cross_the_pieces_in_which_a_tensor_is_read) {
    Specimen *specimen = specimen_make(AS_BF16);
    Piece *wide =
        specimen_add(specimen, "model.layers.1.mlp.fc",
                     &(PartPlan){".weight", "BF16", SHAPE(64, 4096), FILL_GAUSSIAN, 0.02});
    plant_hole(wide, (256 << 10) - 2000, 4096);
    const Examination *seen = examine(specimen);
    assert_at_byte(seen, sole_finding(seen, "zero-run", SEVERITY_WARNING), wide,
                   (256 << 10) - 2000);
}

TEST(zero_rows_of_the_head_are_a_hole_unless_the_embedding_has_them) {
    Specimen *specimen = specimen_make(AS_BF16);
    memset(specimen_piece(specimen, "lm_head", ".weight")->bytes + 8192, 0, 8192);
    assert_string_equal(sole_finding(examine(specimen), "zero-run", SEVERITY_WARNING)->weight,
                        "lm_head.weight");
    memset(specimen_piece(specimen, "model.embed_tokens", ".weight")->bytes + 8192, 0, 8192);
    assert_silent(examine(specimen));
}

TEST(a_quick_check_sees_a_hole_that_takes_in_the_scales) {
    Specimen *specimen = specimen_make(AS_STACKED_MXFP4);
    const char *module = specimen_module(specimen, &chance);
    Piece *wiped[] = {specimen_codes(specimen, module), specimen_scales(specimen, module)};
    for (int32_t i = 0; i < COUNT_OF(wiped); i++)
        memset(wiped[i]->bytes, 0, (size_t)wiped[i]->size);
    for (int32_t quick = 0; quick < 2; quick++) {
        specimen->quick = quick;
        const Examination *seen = examine(specimen);
        assert_at_byte(seen, sole_finding(seen, "zero-run", SEVERITY_WARNING), wiped[quick], 0);
    }
}

// A plain value, or a scale that has the range for it.
static void outlier(Specimen *specimen, const char *module) {
    const SpecimenLayout *layout = specimen->layout;
    Piece *piece = layout->block_cols ? specimen_scales(specimen, module) : nullptr;
    if (layout == &specimen_layouts[AS_BF16])
        piece = specimen_codes(specimen, module);
    if (!piece || piece->element == ELEMENT_E4M3 || layout->block_rows > 1)
        return;
    const int64_t index = random_field(piece);
    piece_set(piece, index, 500);
    const Examination *seen = examine(specimen);
    assert_at_byte(seen, sole_finding(seen, "outlier", SEVERITY_WARNING), piece,
                   index * piece->width);
}

TEST(outliers) {
    in_every_layout(outlier);
}

static void inverted_scales(Specimen *specimen, const char *module) {
    const SpecimenLayout *layout = specimen->layout;
    Piece *piece = layout->global            ? specimen_piece(specimen, module, layout->global)
                   : layout->parts[1].suffix ? specimen_scales(specimen, module)
                                             : specimen_codes(specimen, module);
    for (int64_t i = 0; i < piece->size / piece->width; i++) {
        uint64_t code = 0;
        memcpy(&code, piece->bytes + i * piece->width, (size_t)piece->width);
        piece_set(piece, i, 1 / element_value(piece->element, (int32_t)(8 * piece->width), code));
    }
    specimen->quick = layout->settings && random_below(&chance, 2);
    assert_string_equal(
        sole_finding(examine(specimen), "implausible-magnitude", SEVERITY_ERROR)->weight,
        specimen_weight(specimen, module));
}

TEST(implausible_magnitudes) {
    in_every_layout(inverted_scales);
}

TEST(fused_projections_share_an_nvfp4_global_scale) {
    for (SpecimenKind kind = AS_MODELOPT_NVFP4; kind <= AS_COMPRESSED_NVFP4; kind++) {
        Specimen *specimen = specimen_make(kind);
        const char *module =
            text("model.layers.%d.self_attn.k_proj", (int)random_below(&chance, 2));
        const double ratio = 1.01 + random_uniform(&chance);
        Piece *global = specimen_piece(specimen, module, specimen->layout->global);
        piece_set(global, 0, ratio * specimen->layout->parts[2].value);
        const Examination *seen = examine(specimen);
        const Finding *finding = sole_finding(seen, "fused-scale-mismatch", SEVERITY_WARNING);
        assert_at_byte(seen, finding, global, 0);
        assert_near(finding->fitted, ratio, 1e-6);
    }
}

TEST(gptq_zero_points_and_groups) {
    Specimen *specimen = specimen_make(AS_GPTQ);
    Piece *zeros = specimen_piece(specimen, specimen_module(specimen, &chance), ".qzeros");
    memset(zeros->bytes, 0x88, (size_t)zeros->size);
    const Examination *seen = examine(specimen);
    const Finding *finding = sole_finding(seen, "zero-point-convention", SEVERITY_ERROR);
    assert_at_byte(seen, finding, zeros, 0);
    assert_string_equal(finding->reading, "zeros=v2");
    for (int32_t group = -1; group <= 4; group += 5) {
        specimen = specimen_make(AS_GPTQ);
        Piece *map = specimen_piece(specimen, specimen_module(specimen, &chance), ".g_idx");
        const int64_t col = random_field(map);
        piece_set(map, col, group);
        seen = examine(specimen);
        assert_at_byte(seen, sole_finding(seen, "shape-mismatch", SEVERITY_ERROR), map, 4 * col);
    }
}

TEST(a_zero_point_that_loaders_read_differently_is_noted) {
    Specimen *specimen = specimen_make(AS_GPTQ);
    Piece *zeros = specimen_piece(specimen, specimen_module(specimen, &chance), ".qzeros");
    const int64_t byte = 1 + random_below(&chance, zeros->size - 1);
    zeros->bytes[0] = 0x3c; // four ones, but in two fields
    zeros->bytes[byte] = 0xf7;
    const Examination *seen = examine(specimen);
    assert_at_byte(seen, sole_finding(seen, "zero-point-convention", SEVERITY_NOTE), zeros, byte);
}

TEST(a_trellis_marker_with_another_multiplier) {
    Specimen *specimen = specimen_make(AS_TRELLIS);
    Piece *marker = specimen_piece(specimen, specimen_module(specimen, &chance), ".mcg");
    piece_set(marker, 0, 12345);
    const Examination *seen = examine(specimen);
    assert_at_byte(seen, sole_finding(seen, "config-mismatch", SEVERITY_WARNING), marker, 0);
}

TEST(each_expert_is_judged_on_its_own) {
    Specimen *specimen = specimen_make(AS_STACKED_MXFP4);
    const char *module = specimen_module(specimen, &chance);
    Piece *scales = specimen_scales(specimen, module);
    const int64_t each = scales->size / STACKED_EXPERTS;
    piece_set(scales, 5, NAN);
    piece_set(scales, 3 * each, NAN);
    piece_set(scales, each + 9, 4096);
    Piece *codes = specimen_codes(specimen, module);
    for (int64_t i = 0; i < MATRIX_VALUES / 2; i++)
        codes->bytes[MATRIX_VALUES + i] &= 0x88; // zeros of both signs
    const Findings *findings = &examine(specimen)->findings;
    assert_int_equal(findings->count, 3);
    assert_int_equal(findings->items[0].count, 2);
    static const char *const kinds[STACKED_EXPERTS] = {"bad-scale", "outlier", "zero-run",
                                                       "bad-scale"};
    for (specimen->expert = 0; specimen->expert < STACKED_EXPERTS; specimen->expert++) {
        const Finding *finding =
            sole_finding(examine(specimen), kinds[specimen->expert],
                         specimen->expert % 3 ? SEVERITY_WARNING : SEVERITY_ERROR);
        assert_int_equal(finding->expert, specimen->expert);
    }
}

// A GGUF of one matrix, whose blocks have random codes and, at their start, a half of 2^-12.
static Piece gguf_of(uint32_t type, int64_t block_bytes, int64_t blocks) {
    const struct [[gnu::packed]] {
        char magic [[gnu::nonstring]][4];
        uint32_t version;
        uint64_t tensors, keys, name_length;
        char name [[gnu::nonstring]][21];
        uint32_t rank;
        uint64_t cols, rows;
        uint32_t type;
        uint64_t offset;
        uint8_t padding[11];
    } header = {"GGUF", 3, 1, 0, 21, "blk.0.ffn_down.weight", 2, 2 * SIDE, SIDE / 2, .type = type};
    Piece file = {.size = (int64_t)sizeof header + blocks * block_bytes};
    file.bytes = memcpy(NEW(uint8_t, file.size), &header, sizeof header);
    for (int64_t i = 0; i < blocks * block_bytes; i++)
        file.bytes[sizeof header + (size_t)i] =
            (uint8_t)(i % block_bytes < 4 ? 0x0c * (uint64_t)(i % 2) : random_bits(&chance));
    return file;
}

TEST(scales_inside_gguf_blocks) {
    static const struct {
        uint32_t id;
        int64_t length, bytes;
    } types[] = {{2, 32, 18}, {3, 32, 20}, {8, 32, 34}, {12, 256, 144}, {23, 256, 136}};
    static const struct {
        uint16_t half;
        const char *kind;
        Severity severity;
    } faults[] = {{0x7e00, "bad-scale", SEVERITY_ERROR},
                  {0, "bad-scale", SEVERITY_WARNING},
                  {0x6000, "outlier", SEVERITY_WARNING}};
    const Specimen options = {&(SpecimenLayout){.label = "GGUF"}, .expert = -1};
    for (int32_t i = 0; i < COUNT_OF(types) * COUNT_OF(faults); i++) {
        const int32_t type = i % COUNT_OF(types);
        const int32_t fault = i / COUNT_OF(types);
        const int64_t blocks = MATRIX_VALUES / types[type].length;
        const Piece file = gguf_of(types[type].id, types[type].bytes, blocks);
        assert_silent(examine_path(&options, write_bytes("w.gguf", file.bytes, file.size)));
        const int64_t offset = file.size - (1 + random_below(&chance, blocks)) * types[type].bytes;
        memcpy(file.bytes + offset, &faults[fault].half, 2);
        const Examination *seen =
            examine_path(&options, write_bytes("w.gguf", file.bytes, file.size));
        assert_int_equal(sole_finding(seen, faults[fault].kind, faults[fault].severity)->offset,
                         offset);
        free(file.bytes);
    }
}

static const char *kinds_found(const Examination *seen) {
    const char *kinds = "";
    for (int64_t i = 0; i < seen->findings.count; i++)
        kinds = text("%s%s ", kinds, seen->findings.items[i].kind);
    return kinds;
}

TEST(the_demo_shows_what_was_planted_in_it) {
    const char *demo = scratch_path("demo");
    assert_status(quantscope("demo", demo), 0);
    Specimen options = {&(SpecimenLayout){.label = "the demo"}, .expert = -1};
    const char *damaged = text("%s/moe-nvfp4-damaged", demo);
    assert_string_equal(kinds_found(examine_path(&options, damaged)),
                        "bad-scale implausible-magnitude zero-run ");
    options.reference = text("%s/moe-bf16", demo);
    assert_string_equal(kinds_found(examine_path(&options, damaged)),
                        "bad-scale zero-run misread misread misread misread ");
    assert_silent(examine_path(&options, text("%s/moe-nvfp4", demo)));
    assert_silent(examine_path(&options, text("%s/moe-mxfp4", demo)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(block_scales_that_are_nan_or_zero),
        cmocka_unit_test(factors_of_a_trellis),
        cmocka_unit_test(global_and_input_scales_must_be_positive_and_normal),
        cmocka_unit_test(elements_that_are_not_finite),
        cmocka_unit_test(runs_of_zero_bytes),
        cmocka_unit_test(a_run_may_cross_the_pieces_in_which_a_tensor_is_read),
        cmocka_unit_test(zero_rows_of_the_head_are_a_hole_unless_the_embedding_has_them),
        cmocka_unit_test(a_quick_check_sees_a_hole_that_takes_in_the_scales),
        cmocka_unit_test(outliers),
        cmocka_unit_test(implausible_magnitudes),
        cmocka_unit_test(fused_projections_share_an_nvfp4_global_scale),
        cmocka_unit_test(gptq_zero_points_and_groups),
        cmocka_unit_test(a_zero_point_that_loaders_read_differently_is_noted),
        cmocka_unit_test(a_trellis_marker_with_another_multiplier),
        cmocka_unit_test(each_expert_is_judged_on_its_own),
        cmocka_unit_test(scales_inside_gguf_blocks),
        cmocka_unit_test(the_demo_shows_what_was_planted_in_it),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
