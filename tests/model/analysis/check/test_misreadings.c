// With a reference: each misreading is named, in every layout that can have it.
#include "tests/support/testing.h"

#include "tests/support/examination.h"
#include "tests/support/models.h"

constexpr int32_t MATRIX_VALUES = SIDE * SIDE;
constexpr int32_t HEAD_ROWS = SIDE / 4;

static Random chance = {1618};

// These turn what is stored into what the reference would then hold.
static void take_rows(float *matrix, int64_t (*stored_row)(int64_t row)) {
    static float stored[MATRIX_VALUES];
    memcpy(stored, matrix, sizeof stored);
    for (int64_t row = 0; row < SIDE; row++)
        memcpy(matrix + row * SIDE, stored + stored_row(row) * SIDE, SIDE * sizeof(float));
}

static int64_t alternating(int64_t row, int64_t period) {
    return round_down(row, period) + row % (period / 2) * 2 + row % period / (period / 2);
}

static int64_t rope_row(int64_t row) {
    return alternating(row, HEAD_ROWS);
}

static int64_t gate_up_row(int64_t row) {
    return alternating(row, SIDE);
}

static int64_t other_half(int64_t row) {
    return (row + SIDE / 2) % SIDE;
}

static void interleave_rope(float *matrix) {
    take_rows(matrix, rope_row);
}

static void interleave_gate_up(float *matrix) {
    take_rows(matrix, gate_up_row);
}

static void swap_gate_up(float *matrix) {
    take_rows(matrix, other_half);
}

static void transpose(float *matrix) {
    for (int64_t i = 0; i < MATRIX_VALUES; i++) {
        const int64_t mirror = i % SIDE * SIDE + i / SIDE;
        const float value = matrix[i];
        matrix[i] = i < mirror ? matrix[mirror] : value;
        matrix[mirror] = i < mirror ? value : matrix[mirror];
    }
}

static void quadruple(float *matrix) {
    for (int64_t i = 0; i < MATRIX_VALUES; i++)
        matrix[i] *= 4;
}

static void subtract_one(float *vector) {
    for (int64_t i = 0; i < SIDE; i++)
        vector[i] -= 1;
}

static void smooth(float *matrix) {
    for (int64_t i = 0; i < MATRIX_VALUES; i++)
        matrix[i] *= exp2f((float)(i % SIDE * 7 % 5 - 2) / 2);
}

static void retrain(float *matrix) {
    for (int64_t i = 0; i < MATRIX_VALUES; i++)
        matrix[i] *= 1 + random_gaussian(&chance);
}

static void swap_nibbles(uint8_t *bytes, int64_t size) {
    for (int64_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(bytes[i] << 4 | bytes[i] >> 4);
}

static void swizzle(Piece *scales) {
    const int64_t cols = scales->shape.dims[scales->shape.rank - 1];
    uint8_t *tiled = NEW(uint8_t, scales->size);
    for (int64_t i = 0; i < scales->size; i++) {
        const int64_t row = i / cols;
        const int64_t col = i % cols;
        tiled[512 * (row / 128 * (cols / 4) + col / 4) + 16 * (row % 32) + 4 * (row % 128 / 32) +
              col % 4] = scales->bytes[i];
    }
    free(scales->bytes);
    scales->bytes = tiled;
}

static const Finding *assert_misread(const Specimen *specimen, const char *module,
                                     const char *reading) {
    const Finding *finding = sole_finding(examine(specimen), "misread", SEVERITY_ERROR);
    assert_string_equal(finding->weight, specimen_weight(specimen, module));
    assert_string_equal(finding->reading, reading);
    return finding;
}

static void assert_misread_until_told(Specimen *specimen, const char *module, const char *reading) {
    assert_misread(specimen, module, reading);
    specimen->glob = specimen_weight(specimen, module);
    specimen->reading = reading;
    assert_silent(examine(specimen));
}

TEST(nibbles_scales_and_global_scales_alone_and_together) {
    for (SpecimenKind kind = AS_BF16; kind < AS_COUNT; kind++) {
        const SpecimenLayout *layout = &specimen_layouts[kind];
        Specimen *specimen = specimen_make(kind);
        specimen_refer(specimen, nullptr, nullptr);
        assert_silent(examine(specimen));
        const char *reference = specimen->reference;
        const int32_t possible = layout->nibbles | (layout->nibbles && kind != AS_MLX) << 1 |
                                 (layout->global != nullptr) << 2;
        for (int32_t faults = possible; faults; faults = (faults - 1) & possible) {
            specimen = specimen_make(kind);
            specimen->reference = reference;
            const char *module = specimen_module(specimen, &chance);
            if (faults & 1)
                swap_nibbles(specimen_codes(specimen, module)->bytes,
                             specimen_codes(specimen, module)->size);
            if (faults & 2)
                swizzle(specimen_scales(specimen, module));
            if (faults & 4) {
                Piece *global = specimen_piece(specimen, module, layout->global);
                float scale;
                memcpy(&scale, global->bytes, sizeof scale);
                piece_set(global, 0, 1 / scale);
            }
            const char *direction =
                kind == AS_COMPRESSED_NVFP4 ? ",global=multiply" : ",global=divide";
            assert_misread_until_told(specimen, module,
                                      text("%s%s%s", faults & 1 ? ",nibbles=high-first" : "",
                                           faults & 2 ? ",scales=swizzled" : "",
                                           faults & 4 ? direction : "") +
                                          1);
        }
    }
}

TEST(orders_of_rows) {
    static const struct {
        const char *role, *reading;
        void (*change)(float *matrix);
    } orders[] = {
        {"mlp.down_proj", "transposed", transpose},
        {"self_attn.k_proj", "rope=interleaved", interleave_rope},
        {"mlp.gate_up_proj", "gate-up=interleaved", interleave_gate_up},
        {"mlp.gate_up_proj", "gate-up=swapped", swap_gate_up},
    };
    for (int32_t i = 0; i < AS_STACKED_MXFP4 * COUNT_OF(orders); i++) {
        Specimen *specimen = specimen_make((SpecimenKind)(i / COUNT_OF(orders)));
        const int32_t order = i % COUNT_OF(orders);
        const char *module =
            text("model.layers.%d.%s", (int)random_below(&chance, 2), orders[order].role);
        specimen_refer(specimen, specimen_weight(specimen, module), orders[order].change);
        const bool also_nibbles = specimen->layout->nibbles && random_below(&chance, 2);
        if (also_nibbles)
            swap_nibbles(specimen_codes(specimen, module)->bytes, MATRIX_VALUES / 2);
        assert_misread_until_told(
            specimen, module,
            text("%s%s", also_nibbles ? "nibbles=high-first," : "", orders[order].reading));
    }
}

TEST(a_shape_that_is_turned_in_one_layer) {
    Specimen *specimen = specimen_make(AS_BF16);
    const PartPlan narrow = {".weight", "BF16", SHAPE(1, SIDE), FILL_GAUSSIAN, 0.02};
    Piece *first = specimen_add(specimen, "model.layers.0.fc", &narrow);
    Piece *second = specimen_add(specimen, "model.layers.1.fc", &narrow);
    specimen_refer(specimen, nullptr, nullptr);
    second->shape = SHAPE(SIDE, 1);
    assert_misread(specimen, "model.layers.1.fc", "transposed");
    first->shape = second->shape;
    sole_finding(examine(specimen), "misread", SEVERITY_NOTE);
}

TEST(a_lost_codebook_marker) {
    Specimen *specimen = specimen_make(AS_TRELLIS);
    const char *module = specimen_module(specimen, &chance);
    specimen_refer(specimen, nullptr, nullptr);
    specimen_piece(specimen, module, ".mcg")->name = nullptr;
    assert_misread_until_told(specimen, module, "codebook=mcg");
}

TEST(asymmetric_zero_points_of_the_other_version) {
    Specimen *specimen = specimen_make(AS_GPTQ);
    const char *module = specimen_module(specimen, &chance);
    Piece *zeros = specimen_piece(specimen, module, ".qzeros");
    for (int64_t i = 0; i < zeros->size; i++)
        zeros->bytes[i] = (uint8_t)(0x66 + (random_bits(&chance) & 0x11));
    specimen_refer(specimen, nullptr, nullptr);
    for (int64_t i = 0; i < zeros->size; i++)
        zeros->bytes[i] += 0x11;
    assert_misread_until_told(specimen, module, "zeros=v2");
}

TEST(one_expert_of_a_stack) {
    Specimen *specimen = specimen_make(AS_STACKED_MXFP4);
    const char *module = specimen_module(specimen, &chance);
    const int64_t expert = random_below(&chance, STACKED_EXPERTS);
    specimen_refer(specimen, nullptr, nullptr);
    swap_nibbles(specimen_codes(specimen, module)->bytes + expert * MATRIX_VALUES / 2,
                 MATRIX_VALUES / 2);
    const Finding *finding = assert_misread(specimen, module, "nibbles=high-first");
    assert_true(finding->has_expert);
    assert_int_equal(finding->expert, expert);
    specimen->expert = (expert + 1) % STACKED_EXPERTS;
    assert_silent(examine(specimen));
}

TEST(gains_offsets_and_what_remains) {
    for (SpecimenKind kind = AS_BF16; kind < AS_COUNT; kind++) {
        Specimen *specimen = specimen_make(kind);
        const char *module = specimen_module(specimen, &chance);
        const char *weight = specimen_weight(specimen, module);
        specimen_refer(specimen, weight, quadruple);
        const Finding *gain = assert_misread(specimen, module, "gain");
        assert_near(gain->fitted, 0.25, 1e-4);
        assert_false(finding_has_reading(gain));
        specimen_refer(specimen, weight, smooth);
        assert_string_equal(sole_finding(examine(specimen), "misread", SEVERITY_NOTE)->weight,
                            weight);
        specimen_refer(specimen, weight, retrain);
        assert_string_equal(sole_finding(examine(specimen), "high-error", SEVERITY_WARNING)->weight,
                            weight);
    }
    Specimen *specimen = specimen_make(AS_BF16);
    specimen_refer(specimen, "model.norm.weight", subtract_one);
    assert_near(assert_misread(specimen, "model.norm", "offset")->fitted, 1, 1e-4);
}

TEST(weights_declared_rotated_are_not_compared) {
    Specimen *specimen = specimen_make(AS_COMPRESSED_MXFP4);
    specimen_refer(specimen, "model.layers.0.mlp.down_proj.weight", retrain);
    specimen->config =
        text(", 'quantization_config': {%s, 'transform_config': {'config_groups': {'R1': {}}}}",
             specimen->layout->settings);
    const Examination *seen = examine(specimen);
    assert_silent(seen);
    assert_non_null(strstr(seen->summary.untested, "rotated"));
}

TEST(a_cause_is_reported_without_its_error) {
    Specimen *specimen = specimen_make(AS_MODELOPT_NVFP4);
    const char *module = specimen_module(specimen, &chance);
    specimen_refer(specimen, nullptr, nullptr);
    memset(specimen_codes(specimen, module)->bytes + 100, 0, 20000);
    sole_finding(examine(specimen), "zero-run", SEVERITY_WARNING);
    specimen_drop(specimen, module);
    assert_string_equal(sole_finding(examine(specimen), "missing-layer", SEVERITY_WARNING)->weight,
                        specimen_weight(specimen, module));
    specimen_drop(specimen, "layers.0.");
    specimen_drop(specimen, "layers.1.mlp");
    sole_finding(examine(specimen), "missing-layer", SEVERITY_ERROR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nibbles_scales_and_global_scales_alone_and_together),
        cmocka_unit_test(orders_of_rows),
        cmocka_unit_test(a_shape_that_is_turned_in_one_layer),
        cmocka_unit_test(a_lost_codebook_marker),
        cmocka_unit_test(asymmetric_zero_points_of_the_other_version),
        cmocka_unit_test(one_expert_of_a_stack),
        cmocka_unit_test(gains_offsets_and_what_remains),
        cmocka_unit_test(weights_declared_rotated_are_not_compared),
        cmocka_unit_test(a_cause_is_reported_without_its_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
