#include "model/role.h"
#include "tests/support/builder.h"
#include "tests/support/testing.h"

TEST(a_name_gives_its_layer_expert_and_label) {
    static const struct {
        const char *name;
        int64_t layer, expert;
        const char *pattern, *label;
    } cases[] = {
        {"model.layers.12.self_attn.q_proj.weight", 12, -1,
         "model.layers.#.self_attn.q_proj.weight", "self_attn.q_proj"},
        {"layers.3.ffn.experts.255.w1.weight", 3, 255, "layers.#.ffn.experts.#.w1.weight",
         "ffn.experts.w1"},
        {"model.layers.0.mlp.experts.gate_up_proj", 0, -1,
         "model.layers.#.mlp.experts.gate_up_proj", "mlp.experts.gate_up_proj"},
        {"encoder.block.4.layer.1.mlp.experts.expert_7.wi.weight", 4, 7,
         "encoder.block.#.layer.1.mlp.experts.expert_#.wi.weight", "layer.1.mlp.experts.expert.wi"},
        {"blk.31.attn_q.bias", 31, -1, "blk.#.attn_q.bias", "attn_q.bias"},
        {"experts.2.w2.weight", -1, 2, "experts.#.w2.weight", "experts.w2"},
        {"projector.2.weight", 2, -1, "projector.#.weight", "projector"},
        {"lm_head.weight", -1, -1, "lm_head.weight", "lm_head"},
        {"a.12345678901234567890.b", -1, -1, "a.12345678901234567890.b",
         "a.12345678901234567890.b"},
        {"7", 7, -1, "#", ""},
        {"", -1, -1, "", ""},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        const Role role = role_of(cases[i].name);
        assert_string_equal(role.pattern, cases[i].pattern);
        assert_string_equal(role.label, cases[i].label);
        assert_int_equal(role.layer, cases[i].layer);
        assert_int_equal(role.expert, cases[i].expert);
    }
}

TEST(long_names_keep_distinct_patterns) {
    Role roles[3];
    for (int32_t i = 0; i < 3; i++) {
        char *name = memory_printf("layers.%d.x%0400d%c", i, 0, i == 2 ? 'b' : 'a');
        roles[i] = role_of(name);
        free(name);
    }
    assert_string_equal(roles[0].pattern, roles[1].pattern);
    assert_string_not_equal(roles[0].pattern, roles[2].pattern);
}

static const char *const linear_names[] = {"w",
                                           "model.layers.0.mlp.gate_proj.weight",
                                           "model.layers.0.block_sparse_moe.experts.1.w1.weight",
                                           "model.layers.0.mlp.shared_expert.gate_proj.weight",
                                           "layers.1.attn.wq_a.weight",
                                           "layers.1.engram.wkv.weight",
                                           "model.layers.61.eh_proj.weight",
                                           "block.0.attn.qkv.weight",
                                           "h.0.attn.c_attn.weight",
                                           "bert.encoder.layer.0.attention.output.dense.weight",
                                           "encoder.block.0.layer.0.SelfAttention.q.weight",
                                           "model.encoder.layers.0.fc1.weight",
                                           "transformer_blocks.0.attn.to_out.0.weight",
                                           "transformer_blocks.0.norm1.linear.weight",
                                           "single_transformer_blocks.3.proj_out.weight",
                                           "down_blocks.0.resnets.0.time_emb_proj.weight",
                                           "x_embedder.weight",
                                           "model.layers.0.conv.in_proj.weight",
                                           "blk.0.attn_output.weight",
                                           "blk.0.ffn_gate.weight"};

static const char *const other_names[] = {
    "model.embed_tokens.weight",
    "lm_head.weight",
    "model.layers.0.mlp.gate.weight",
    "model.layers.0.block_sparse_moe.gate.weight",
    "model.layers.0.mlp.shared_expert_gate.weight",
    "model.layers.0.mlp.router.weight",
    "layers.1.ffn.gate.weight",
    "layers.1.engram.embed.weight",
    "embed.weight",
    "head.weight",
    "model.layers.61.shared_head.head.weight",
    "unembedding.weight",
    "block.0.mlp.mlp1_bias",
    "model.layers.0.mlp.experts.down_proj_bias",
    "wte.weight",
    "wpe.weight",
    "bert.embeddings.word_embeddings.weight",
    "cls.predictions.decoder.weight",
    "shared.weight",
    "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
    "model.decoder.embed_positions.weight",
    "proj_out.weight",
    "classifier.weight",
    "transformer_blocks.0.scale_shift_table",
    "token_embd.weight",
    "output.weight",
    "blk.0.ffn_gate_inp.weight",
    "blk.0.ssm_conv1d.weight",
    "backbone.layers.0.mixer.A_log",
    "model.layers.0.self_attn.q_norm.weight"};

static void assert_linear(const Checkpoint *checkpoint, const char *name, bool expected) {
    if (weight_is_linear(checkpoint_weight(checkpoint, name)) != expected)
        fail_msg("%s is %slinear", name, expected ? "" : "not ");
}

TEST(linear_layers_are_told_by_name_and_shape) {
    const struct {
        const char *name, *dtype;
        Shape shape;
        bool linear;
    } shaped[] = {
        {"model.layers.0.mlp.experts.down_proj", "BF16", SHAPE(2, 4, 8), true},
        {"one_row", "F32", SHAPE(1, 32), true},
        {"vector", "F32", SHAPE(32), false},
        {"model.encoder.conv1.weight", "F32", SHAPE(8, 4, 3), false},
        {"vit.embeddings.patch_embeddings.projection.weight", "F32", SHAPE(8, 3, 4, 4), false},
        {"vit.embeddings.cls_token", "F32", SHAPE(1, 1, 64), false},
        {"h.0.attn.bias", "F32", SHAPE(1, 1, 8, 8), false},
        {"layers.0.ffn.gate.tid2eid", "I64", SHAPE(8, 6), false},
    };
    Builder file = {};
    for (int32_t i = 0; i < COUNT_OF(shaped); i++)
        builder_add(&file, shaped[i].name, shaped[i].dtype, shaped[i].shape, nullptr);
    for (int32_t i = 0; i < COUNT_OF(linear_names); i++)
        builder_add(&file, linear_names[i], "BF16", SHAPE(4, 8), nullptr);
    for (int32_t i = 0; i < COUNT_OF(other_names); i++)
        builder_add(&file, other_names[i], "BF16", SHAPE(4, 8), nullptr);
    Checkpoint *checkpoint = open_checkpoint(builder_write(&file, "kinds.safetensors"));
    for (int32_t i = 0; i < COUNT_OF(shaped); i++)
        assert_linear(checkpoint, shaped[i].name, shaped[i].linear);
    for (int32_t i = 0; i < COUNT_OF(linear_names); i++)
        assert_linear(checkpoint, linear_names[i], true);
    for (int32_t i = 0; i < COUNT_OF(other_names); i++)
        assert_linear(checkpoint, other_names[i], false);
    checkpoint_close(checkpoint);
}

TEST(fused_groups_hold_the_projections_of_one_input) {
    static const struct {
        const char *name;
        int32_t first, count; // of its group, in this list
    } cases[] = {
        {"l.0.self_attn.q_proj.weight", 0, 3},    {"l.0.self_attn.k_proj.weight", 0, 3},
        {"l.0.self_attn.v_proj.weight", 0, 3},    {"l.0.self_attn.o_proj.weight", 3, 1},
        {"l.0.experts.1.w1.weight", 4, 2},        {"l.0.experts.1.w3.weight", 4, 2},
        {"l.0.experts.2.w3.weight", 6, 1},        {"l.0.encoder_attn.q_proj.weight", 7, 1},
        {"l.0.encoder_attn.k_proj.weight", 8, 1}, {"l.0.self_attn.q_proj.bias", 9, 1},
    };
    Builder file = {};
    for (int32_t i = 0; i < COUNT_OF(cases); i++)
        builder_add(&file, cases[i].name, "BF16", SHAPE(4, 8), nullptr);
    Checkpoint *checkpoint = open_checkpoint(builder_write(&file, "groups.safetensors"));
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        const Weight *members[FUSED_GROUP_LIMIT];
        const Weight *weight = checkpoint_weight(checkpoint, cases[i].name);
        assert_int_equal(weight_fused_group(checkpoint, weight, members), cases[i].count);
        for (int32_t j = 0; j < cases[i].count; j++)
            assert_string_equal(members[j]->name, cases[cases[i].first + j].name);
    }
    checkpoint_close(checkpoint);
}

TEST(a_square_stack_does_not_take_its_turn_from_a_quantised_sibling) {
    Builder file = {};
    builder_list(
        &file,
        "a.experts.gate_up_proj BF16 2x32x64, a.experts.down_proj_blocks U8 2x32x1x16, "
        "a.experts.down_proj_scales U8 2x32x1, b.experts.down_proj BF16 2x32x32, "
        "b.experts.gate_up_proj_blocks U8 2x64x1x16, b.experts.gate_up_proj_scales U8 2x64x1");
    Checkpoint *checkpoint = open_checkpoint(builder_write(&file, "stacks.safetensors"));
    assert_int_equal(checkpoint->weight_count, 4);
    for (int64_t i = 0; i < checkpoint->weight_count; i++) {
        const Weight *weight = &checkpoint->weights[i];
        assert_int_equal(weight_is_input_major(checkpoint, weight, "gpt_oss"),
                         strcmp(weight->format, "bf16") == 0);
    }
    checkpoint_close(checkpoint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_gives_its_layer_expert_and_label),
        cmocka_unit_test(long_names_keep_distinct_patterns),
        cmocka_unit_test(linear_layers_are_told_by_name_and_shape),
        cmocka_unit_test(fused_groups_hold_the_projections_of_one_input),
        cmocka_unit_test(a_square_stack_does_not_take_its_turn_from_a_quantised_sibling),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
