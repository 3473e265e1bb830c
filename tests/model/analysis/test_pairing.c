// Each test stores one model in two ways, by index formulas of its own. Every value is distinct,
// so only the right arrangement compares as lossless.
#include "tests/support/models.h"
#include "tests/support/testing.h"

enum { GATE, UP, DOWN, Q, K, V, OTHER };

static float value(int64_t role, int64_t expert, int64_t output, int64_t input) {
    return (float)(((role * 8 + expert) * 256 + output) * 256 + input + 1);
}

static float *add_floats(Builder *file, const char *name, Shape shape) {
    return (void *)builder_add(file, name, "F32", shape, nullptr);
}

// The coordinates of a flat index, from the last axis back.
static int64_t coordinate(Shape shape, int64_t flat, int32_t axis) {
    return axis < shape.rank ? shape_index(&shape, flat).dims[shape.rank - 1 - axis] : 0;
}

// `formula` may use e, r and c: the matrix, row and column.
#define ADD(file, name, shape, formula)                                                            \
    do {                                                                                           \
        const Shape dims = shape;                                                                  \
        float *values = add_floats(file, name, dims);                                              \
        for (int64_t at = 0; at < shape_count(&dims); at++) {                                      \
            [[maybe_unused]] const int64_t c = coordinate(dims, at, 0),                            \
                                           r = coordinate(dims, at, 1),                            \
                                           e = coordinate(dims, at, 2);                            \
            values[at] = formula;                                                                  \
        }                                                                                          \
    } while (0)

static Builder a, b;
static Checkpoint *left, *right;

static void open_both(const char *left_config, const char *right_config) {
    static int32_t serial;
    left = open_model(&a, text("%d", serial++), left_config);
    right = open_model(&b, text("%d", serial++), right_config);
}

static void close_both(void) {
    checkpoint_close(left);
    checkpoint_close(right);
}

static void assert_same_one_way(const Checkpoint *subject, const Checkpoint *reference,
                                const char *convention) {
    const Comparison comparison = compare_models(subject, reference, nullptr, nullptr);
    const Pairing *pairing = comparison.pairing;
    for (int64_t i = 0; i < pairing->unmatched_count; i++)
        fail_msg("%s: %s", pairing->unmatched[i].weight->name, pairing->unmatched[i].reason);
    assert_int_equal(comparison.summary.verdict, VERDICT_LOSSLESS);
    bool said = false;
    for (int64_t i = 0; i < pairing->pair_count; i++)
        said |= pairing->pairs[i].convention && strstr(pairing->pairs[i].convention, convention);
    assert_true(said);
    pairing_destroy(comparison.pairing);
}

static void assert_same(const char *left_config, const char *right_config, const char *convention) {
    open_both(left_config, right_config);
    assert_same_one_way(left, right, convention);
    assert_same_one_way(right, left, convention);
    close_both();
}

// `reason` is part of the first unmatched weight's, or nullptr if there must be none.
static void assert_outcome(const Checkpoint *subject, const Checkpoint *reference, const char *glob,
                           Verdict verdict, const char *reason) {
    const Comparison comparison = compare_models(subject, reference, glob, nullptr);
    assert_int_equal(comparison.summary.verdict, verdict);
    assert_int_equal(comparison.pairing->unmatched_count > 0, reason != nullptr);
    if (reason && !strstr(comparison.pairing->unmatched[0].reason, reason))
        fail_msg("%s", comparison.pairing->unmatched[0].reason);
    pairing_destroy(comparison.pairing);
}

static void add_experts(Builder *file, const char *pattern, const char *const names[3],
                        int64_t experts, int64_t hidden, int64_t width) {
    for (int64_t expert = 0; expert < experts; expert++)
        for (int32_t role = GATE; role <= DOWN; role++)
            ADD(file, text("%s.%d.%s.weight", pattern, (int)expert, names[role]),
                role == DOWN ? SHAPE(hidden, width) : SHAPE(width, hidden),
                value(role, expert, r, c));
}

static const char *const projections[] = {"gate_proj", "up_proj", "down_proj"};
#define EXPERTS "model.layers.0.mlp.experts"

static void add_stacks(Builder *file, int64_t experts) {
    ADD(file, EXPERTS ".gate_up_proj", SHAPE(experts, 80, 48), value(r / 40, e, r % 40, c));
    ADD(file, EXPERTS ".down_proj", SHAPE(experts, 48, 40), value(DOWN, e, r, c));
}

TEST(wrappers_and_the_weight_suffix_are_ignored) {
    ADD(&a, "model.language_model.layers.0.x.weight", SHAPE(4, 6), value(Q, 0, r, c));
    ADD(&b, "language_model.model.layers.0.x.weight", SHAPE(4, 6), value(Q, 0, r, c));
    ADD(&a, "_orig_mod.y.base_layer.weight", SHAPE(4, 6), value(K, 0, r, c));
    ADD(&b, "vit.y", SHAPE(4, 6), value(K, 0, r, c));
    assert_same(nullptr, "{\"model_type\": \"vit\"}", "prefix");
}

TEST(a_rename_applies_to_the_subject) {
    ADD(&a, "student.x.weight", SHAPE(4, 6), value(Q, 0, r, c));
    ADD(&b, "teacher.x.weight", SHAPE(4, 6), value(Q, 0, r, c));
    open_both(nullptr, nullptr);
    assert_outcome(left, right, nullptr, VERDICT_NOTHING_COMPARED, "not in the reference");
    const Comparison comparison = compare_models(left, right, nullptr, "student=teacher");
    assert_int_equal(comparison.summary.verdict, VERDICT_LOSSLESS);
    assert_string_equal(comparison.pairing->pairs[0].reference, "teacher.x.weight");
    assert_string_equal(comparison.pairing->pairs[0].convention, "renamed");
    pairing_destroy(comparison.pairing);
    close_both();
}

TEST(stacks_pair_with_separate_experts) {
    add_stacks(&a, 3);
    add_experts(&b, "layers.0.block_sparse_moe.experts", (const char *[]){"w1", "w3", "w2"}, 3, 48,
                40);
    assert_same(nullptr, nullptr, "stacked against separate");
}

TEST(input_major_stacks_divide_as_their_architecture_does) {
    ADD(&a, EXPERTS ".gate_up_proj", SHAPE(2, 40, 80), value(c / 40, e, c % 40, r));
    ADD(&a, EXPERTS ".down_proj", SHAPE(2, 40, 40), value(DOWN, e, c, r));
    add_experts(&b, EXPERTS, projections, 2, 40, 40);
    assert_same("{\"model_type\": \"llama4\"}", nullptr, "transposed");

    ADD(&a, EXPERTS ".gate_up_proj", SHAPE(2, 40, 80), value(c % 2, e, c / 2, r));
    ADD(&a, EXPERTS ".down_proj", SHAPE(2, 40, 40), value(DOWN, e, c, r));
    ADD(&a, EXPERTS ".gate_up_proj_bias", SHAPE(2, 80), value(c % 2, r, c / 2, 99));
    for (int32_t role = GATE; role <= DOWN; role++) {
        const char *name = text("blk.0.ffn_%s_exps", (const char *[]){"gate", "up", "down"}[role]);
        ADD(&b, text("%s.weight", name), SHAPE(2, 40, 40), value(role, e, r, c));
        if (role != DOWN)
            ADD(&b, text("%s.bias", name), SHAPE(2, 40), value(role, r, c, 99));
    }
    assert_same("{\"model_type\": \"gpt_oss\"}", nullptr, "interleaved");
}

TEST(a_square_stack_alone_lies_as_its_architecture_says) {
    ADD(&a, EXPERTS ".down_proj", SHAPE(2, 40, 40), value(DOWN, e, c, r));
    ADD(&b, "block.0.mlp.mlp2_weight", SHAPE(2, 40, 40), value(DOWN, e, r, c));
    assert_same("{\"model_type\": \"gpt_oss\"}", nullptr, "transposed");
}

TEST(a_better_fitting_arrangement_is_not_chosen) {
    ADD(&a, "x.weight", SHAPE(8, 8), value(Q, 0, c, r));
    ADD(&b, "x.weight", SHAPE(8, 8), value(Q, 0, r, c));
    open_both(nullptr, nullptr);
    assert_outcome(left, right, nullptr, VERDICT_LOSSY, nullptr);
    close_both();
}

static float qkv(int64_t output, int64_t input) {
    return output < 16 ? value(Q, 0, output, input)
                       : value(K + (output - 16) / 8, 0, (output - 16) % 8, input);
}

static void add_attention(Builder *file, const char *parent) {
    for (int32_t role = Q; role <= V; role++) {
        const int64_t rows = role == Q ? 16 : 8;
        const char *module = text("%s.%c_proj", parent, "qkv"[role - Q]);
        ADD(file, text("%s.weight", module), SHAPE(rows, 12), value(role, 0, r, c));
        ADD(file, text("%s.bias", module), SHAPE(rows), value(role, 0, c, 99));
    }
}

TEST(fused_attention_pairs_with_its_projections) {
    ADD(&a, "block.0.attn.qkv.weight", SHAPE(32, 12), qkv(r, c));
    ADD(&a, "block.0.attn.qkv.bias", SHAPE(32), qkv(c, 99));
    ADD(&a, "block.0.attn.norm.scale", SHAPE(12), value(OTHER, 0, 0, c));
    add_attention(&b, "model.layers.0.self_attn");
    ADD(&b, "model.layers.0.input_layernorm.weight", SHAPE(12), value(OTHER, 0, 0, c));
    assert_same(nullptr, nullptr, "fused against split");
}

TEST(conv1d_layers_are_transposed_square_ones_too) {
    ADD(&a, "h.0.attn.c_attn.weight", SHAPE(12, 32), qkv(c, r));
    ADD(&a, "h.0.attn.c_proj.weight", SHAPE(12, 12), value(OTHER, 0, c, r));
    ADD(&b, "blk.0.attn_qkv.weight", SHAPE(32, 12), qkv(r, c));
    ADD(&b, "blk.0.attn_output.weight", SHAPE(12, 12), value(OTHER, 0, r, c));
    assert_same(nullptr, nullptr, "transposed");
}

// The row of transformers that a GGUF's row holds, for heads of 8.
static int64_t unpermuted(int64_t row) {
    return row / 8 * 8 + row % 2 * 4 + row % 8 / 2;
}

static void add_gguf_attention(Builder *file, bool permuted) {
    for (int32_t role = Q; role <= V; role++) {
        const int64_t rows = role == Q ? 16 : 8;
        const bool moved = permuted && role != V;
        const char *module = text("blk.0.attn_%c", "qkv"[role - Q]);
        ADD(file, text("%s.weight", module), SHAPE(rows, 12),
            value(role, 0, moved ? unpermuted(r) : r, c));
        ADD(file, text("%s.bias", module), SHAPE(rows),
            value(role, 0, moved ? unpermuted(c) : c, 99));
    }
}

TEST(gguf_reorders_q_and_k_only_for_some_architectures) {
    const char *heads = "{\"num_attention_heads\": 2, \"num_key_value_heads\": 1}";
    add_gguf_attention(&a, true);
    add_attention(&b, "model.layers.0.self_attn");
    assert_same("{\"model_type\": \"llama\"}", heads, "rows reordered");

    add_gguf_attention(&a, false);
    add_attention(&b, "model.layers.0.self_attn");
    assert_same("{\"model_type\": \"qwen2\"}", heads, "translated");

    add_gguf_attention(&a, true);
    add_attention(&b, "model.layers.0.self_attn");
    open_both("{\"model_type\": \"llama\"}", nullptr);
    assert_outcome(left, right, nullptr, VERDICT_INCOMPLETE, "number of heads");
    close_both();
}

TEST(gemma_norms_are_stored_plus_one) {
    static const char *const names[][2] = {{"attn_norm", "input_layernorm"},
                                           {"post_attention_norm", "post_attention_layernorm"},
                                           {"ffn_norm", "pre_feedforward_layernorm"}};
    for (int32_t i = 0; i < COUNT_OF(names); i++) {
        ADD(&a, text("blk.0.%s.weight", names[i][0]), SHAPE(8), value(OTHER, i, 0, c) + 1);
        ADD(&b, text("model.layers.0.%s.weight", names[i][1]), SHAPE(8), value(OTHER, i, 0, c));
    }
    assert_same("{\"model_type\": \"gemma2\"}", nullptr, "plus one");
}

TEST(values_that_a_converter_recomputes_are_left_unmatched) {
    ADD(&a, "blk.0.attn_qkv.weight", SHAPE(8, 4), value(Q, 0, r, c));
    ADD(&a, "blk.0.ssm_out.weight", SHAPE(4, 4), value(Q, 0, r, c));
    ADD(&b, "model.layers.0.linear_attn.in_proj_qkv.weight", SHAPE(8, 4), value(Q, 0, r, c));
    open_both("{\"model_type\": \"qwen35\"}", nullptr);
    assert_outcome(left, right, nullptr, VERDICT_NOTHING_COMPARED, "regroups");
    close_both();
}

TEST(a_tied_head_is_compared_with_the_embedding) {
    for (int32_t variant = 0; variant < 3; variant++) {
        ADD(&a, "model.embed_tokens.weight", SHAPE(8, 4), value(OTHER, 0, r, c));
        ADD(&b, "model.embed_tokens.weight", SHAPE(8, 4), value(OTHER, 0, r, c));
        ADD(&b, "lm_head.weight", SHAPE(8, 4), value(OTHER, variant == 1, r, c));
        open_both(text("{\"tie_word_embeddings\": %s}", variant < 2 ? "true" : "false"), nullptr);
        const Verdict verdict =
            (Verdict[]){VERDICT_LOSSLESS, VERDICT_LOSSY, VERDICT_INCOMPLETE}[variant];
        assert_outcome(left, right, nullptr, verdict,
                       variant < 2 ? nullptr : "only in the reference");
        assert_outcome(right, left, nullptr, verdict,
                       variant < 2 ? nullptr : "not in the reference");
        close_both();
    }
}

TEST(only_rows_past_the_vocabulary_are_padding) {
    ADD(&a, "lm_head.weight", SHAPE(64, 4), r < 50 ? value(OTHER, 0, r, c) : 0);
    ADD(&b, "lm_head.weight", SHAPE(50, 4), value(OTHER, 0, r, c));
    assert_same("{\"vocab_size\": 50}", nullptr, "padding");

    ADD(&a, "lm_head.weight", SHAPE(64, 4), value(OTHER, 0, r, c));
    ADD(&b, "lm_head.weight", SHAPE(50, 4), value(OTHER, 0, r, c));
    open_both("{\"vocab_size\": 64}", nullptr);
    assert_outcome(right, left, nullptr, VERDICT_NOTHING_COMPARED, "shape");
    close_both();
}

TEST(a_missing_expert_is_missed_from_either_side) {
    add_stacks(&a, 3);
    add_experts(&b, EXPERTS, projections, 2, 48, 40);
    open_both(nullptr, nullptr);
    assert_outcome(left, right, nullptr, VERDICT_NOTHING_COMPARED, "lacks its expert 2");
    assert_outcome(right, left, nullptr, VERDICT_INCOMPLETE, "only some");
    assert_outcome(right, left, "*.experts.1.*", VERDICT_LOSSLESS, nullptr);
    close_both();
}

TEST(globs_select_on_both_sides) {
    add_stacks(&a, 2);
    add_experts(&b, EXPERTS, projections, 2, 48, 40);
    open_both(nullptr, nullptr);
    assert_outcome(right, left, "*up_proj*", VERDICT_LOSSLESS, nullptr);
    close_both();

    ADD(&a, "model.layers.0.x.weight", SHAPE(4), value(Q, 0, 0, c));
    ADD(&b, "layers.0.x.weight", SHAPE(4), value(Q, 0, 0, c));
    ADD(&b, "layers.0.y.weight", SHAPE(4), value(K, 0, 0, c));
    open_both(nullptr, nullptr);
    assert_outcome(left, right, "*.x.*", VERDICT_LOSSLESS, nullptr);
    assert_outcome(left, right, "model.layers.0.*", VERDICT_INCOMPLETE, "only in the reference");
    close_both();
}

TEST(of_one_shard_only_its_own_weights_count) {
    ADD(&a, "x", SHAPE(4), value(Q, 0, 0, c));
    const char *shard = builder_write(&a, "shards/a.safetensors");
    ADD(&a, "y", SHAPE(4), value(K, 0, 0, c));
    builder_write(&a, "shards/b.safetensors");
    write_text("shards/model.safetensors.index.json",
               "{\"weight_map\": {\"x\": \"a.safetensors\", \"y\": \"b.safetensors\"}}");
    left = open_checkpoint(shard);
    right = open_checkpoint(scratch_path("shards"));
    assert_outcome(left, right, nullptr, VERDICT_LOSSLESS, nullptr);
    assert_outcome(right, left, nullptr, VERDICT_LOSSLESS, nullptr);
    close_both();
}

TEST(an_ambiguous_partner_is_not_guessed) {
    ADD(&a, "x.weight", SHAPE(4), value(Q, 0, 0, c));
    ADD(&b, "model.x.weight", SHAPE(4), value(Q, 0, 0, c));
    ADD(&b, "transformer.x.weight", SHAPE(4), value(K, 0, 0, c));
    open_both(nullptr, nullptr);
    assert_outcome(left, right, nullptr, VERDICT_NOTHING_COMPARED, "--rename");
    close_both();
}

TEST(activation_scales_are_compared_by_value) {
    for (int32_t side = 0; side < 2; side++) {
        Builder *file = side ? &b : &a;
        for (int32_t i = 0; i < 2; i++) {
            const char *module = text("%sm%d", side ? "model." : "", i);
            builder_add(file, text("%s.weight", module), "F8_E4M3", SHAPE(2, 4), nullptr);
            builder_floats(file, text("%s.weight_scale", module), "F32", SCALAR,
                           (float[]){side ? 1 : 2});
            builder_floats(file, text("%s.input_scale", module), side ? "BF16" : "F32",
                           side ? SHAPE(1) : SCALAR, (float[]){side && i ? 0.25F : 0.5F});
        }
    }
    open_both(nullptr, nullptr);
    const Comparison comparison = compare_models(left, right, nullptr, nullptr);
    const char *const *names = nullptr;
    assert_int_equal(pairing_differing_companions(comparison.pairing, &names), 1);
    assert_string_equal(names[0], "m1.input_scale");
    pairing_destroy(comparison.pairing);
    close_both();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrappers_and_the_weight_suffix_are_ignored),
        cmocka_unit_test(a_rename_applies_to_the_subject),
        cmocka_unit_test(stacks_pair_with_separate_experts),
        cmocka_unit_test(input_major_stacks_divide_as_their_architecture_does),
        cmocka_unit_test(a_square_stack_alone_lies_as_its_architecture_says),
        cmocka_unit_test(a_better_fitting_arrangement_is_not_chosen),
        cmocka_unit_test(fused_attention_pairs_with_its_projections),
        cmocka_unit_test(conv1d_layers_are_transposed_square_ones_too),
        cmocka_unit_test(gguf_reorders_q_and_k_only_for_some_architectures),
        cmocka_unit_test(gemma_norms_are_stored_plus_one),
        cmocka_unit_test(values_that_a_converter_recomputes_are_left_unmatched),
        cmocka_unit_test(a_tied_head_is_compared_with_the_embedding),
        cmocka_unit_test(only_rows_past_the_vocabulary_are_padding),
        cmocka_unit_test(a_missing_expert_is_missed_from_either_side),
        cmocka_unit_test(globs_select_on_both_sides),
        cmocka_unit_test(of_one_shard_only_its_own_weights_count),
        cmocka_unit_test(an_ambiguous_partner_is_not_guessed),
        cmocka_unit_test(activation_scales_are_compared_by_value),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
