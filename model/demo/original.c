#include "model/demo/original.h"

#include "model/analysis/parallel.h"
#include "model/demo/values.h"
#include "model/support/name_table.h"
#include "model/writer/output.h"
#include "quant/random.h"

constexpr int32_t LAYERS = 8;
constexpr int32_t EXPERTS = 8;
constexpr int32_t SHARDS = 4;
constexpr int32_t HIDDEN = 256;
constexpr int32_t HEAD = 64;
constexpr int32_t KV = 128;
constexpr int32_t EXPERT_WIDTH = 128;
constexpr int32_t DENSE_WIDTH = 768;
constexpr int32_t TOKENS = 1024;

// The first layer is dense, as in many mixtures of experts.
static const char config_format[] = "{\n"
                                    "  \"architectures\": [\"Qwen3MoeForCausalLM\"],\n"
                                    "  \"model_type\": \"qwen3_moe\",\n"
                                    "  \"dtype\": \"bfloat16\",\n"
                                    "  \"num_hidden_layers\": %d,\n"
                                    "  \"num_experts\": %d,\n"
                                    "  \"num_experts_per_tok\": 2,\n"
                                    "  \"mlp_only_layers\": [0],\n"
                                    "  \"hidden_size\": %d,\n"
                                    "  \"head_dim\": %d,\n"
                                    "  \"num_attention_heads\": %d,\n"
                                    "  \"num_key_value_heads\": %d,\n"
                                    "  \"moe_intermediate_size\": %d,\n"
                                    "  \"intermediate_size\": %d,\n"
                                    "  \"vocab_size\": %d,\n"
                                    "  \"tie_word_embeddings\": false\n"
                                    "}\n";

typedef struct {
    const char *name;
    int64_t rows, cols; // a vector has no rows
    Texture texture;
} Part;

#define NORM {.mean = 1, .sigma = 0.06F, .tails = 0.5F, .outlier_cols = 6}

static const Part embedding = {
    "model.embed_tokens",
    TOKENS,
    HIDDEN,
    {.sigma = 0.03F, .row_spread = 0.3F, .outlier_cols = 2, .low_rank = 0.4F}};

static const Part ending[] = {
    {"model.norm", 0, HIDDEN, NORM},
    {"lm_head",
     TOKENS,
     HIDDEN,
     {.sigma = 0.025F, .tails = 0.1F, .row_spread = 0.2F, .low_rank = 0.6F}},
};

static const Part attention[] = {
    {"input_layernorm", 0, HIDDEN, NORM},
    {"post_attention_layernorm", 0, HIDDEN, NORM},
    {"self_attn.q_norm", 0, HEAD, NORM},
    {"self_attn.k_norm", 0, HEAD, NORM},
    {"self_attn.q_proj",
     HIDDEN,
     HIDDEN,
     {.sigma = 0.028F,
      .tails = 0.4F,
      .row_spread = 0.15F,
      .col_spread = 0.2F,
      .outlier_cols = 7,
      .low_rank = 0.4F,
      .head_rows = HEAD}},
    {"self_attn.k_proj",
     KV,
     HIDDEN,
     {.sigma = 0.032F,
      .tails = 0.7F,
      .row_spread = 0.2F,
      .col_spread = 0.3F,
      .outlier_cols = 12,
      .low_rank = 0.5F,
      .head_rows = HEAD}},
    {"self_attn.v_proj",
     KV,
     HIDDEN,
     {.sigma = 0.016F, .tails = 0.1F, .row_spread = 0.15F, .outlier_cols = -0.5F}},
    {"self_attn.o_proj",
     HIDDEN,
     HIDDEN,
     {.sigma = 0.017F,
      .tails = 0.25F,
      .row_spread = 0.15F,
      .outlier_rows = 4,
      .diagonal = 9,
      .head_cols = HEAD}},
};

static const Part router = {
    "mlp.gate", EXPERTS, HIDDEN, {.sigma = 0.05F, .tails = 0.3F, .outlier_cols = 3}};

// A size of -1 is the width of the network, which differs between dense layers and experts.
static const Part network[] = {
    {"gate_proj",
     -1,
     HIDDEN,
     {.sigma = 0.023F,
      .tails = 0.2F,
      .row_spread = 0.3F,
      .col_spread = 0.12F,
      .outlier_cols = 4,
      .low_rank = 0.4F}},
    {"up_proj",
     -1,
     HIDDEN,
     {.sigma = 0.02F, .tails = 0.05F, .row_spread = 0.2F, .outlier_cols = 1.5F}},
    {"down_proj",
     HIDDEN,
     -1,
     {.sigma = 0.019F,
      .tails = 0.45F,
      .row_spread = 0.15F,
      .col_spread = 0.4F,
      .outlier_rows = 5,
      .low_rank = 0.2F}},
};

// The first and last layers of trained models are the most uneven.
static const float roughness[LAYERS] = {1.5F, 0.9F, 0.45F, 0.25F, 0.35F, 0.7F, 1.2F, 1.9F};

typedef struct {
    const OutputTensor *tensor;
    Texture texture;
} Drawing;

typedef struct {
    OutputShards output;
    Drawing *drawings;
    int64_t count, capacity;
    atomic_bool failed;
    Error *error;
} Model;

static void add(Model *model, int32_t shard, const char *parent, Part part, float rough) {
    OutputShards *output = &model->output;
    const OutputTensor *tensor = output_add(
        output,
        (OutputTensor){arena_printf(&output->arena, "%s%s.weight", parent, part.name), "BF16", 16,
                       part.rows ? (Shape){2, {part.rows, part.cols}} : (Shape){1, {part.cols}},
                       .file = &output->files[shard]});
    part.texture.tails *= rough;
    part.texture.col_spread *= rough;
    part.texture.outlier_rows *= rough;
    part.texture.outlier_cols *= rough;
    RESERVE(model->drawings, model->count, model->capacity);
    model->drawings[model->count++] = (Drawing){tensor, part.texture};
}

static void add_network(Model *model, int32_t shard, const char *parent, int64_t width,
                        float rough) {
    for (int32_t i = 0; i < COUNT_OF(network); i++) {
        Part part = network[i];
        *(part.rows < 0 ? &part.rows : &part.cols) = width;
        add(model, shard, parent, part, rough);
    }
}

static void add_layer(Model *model, int32_t layer) {
    Arena *arena = &model->output.arena;
    const int32_t shard = layer * SHARDS / LAYERS;
    const char *parent = arena_printf(arena, "model.layers.%d.", layer);
    const float rough = roughness[layer];
    for (int32_t i = 0; i < COUNT_OF(attention); i++)
        add(model, shard, parent, attention[i], rough);
    if (layer == 0) {
        add_network(model, shard, arena_printf(arena, "%smlp.", parent), DENSE_WIDTH, rough);
        return;
    }
    add(model, shard, parent, router, rough);
    Random random = {(uint64_t)layer};
    for (int32_t expert = 0; expert < EXPERTS; expert++)
        add_network(model, shard, arena_printf(arena, "%smlp.experts.%d.", parent, expert),
                    EXPERT_WIDTH, rough * expf(0.4F * random_gaussian(&random)));
}

static void draw(void *context, int64_t index, int32_t) {
    Model *model = context;
    const OutputTensor *tensor = model->drawings[index].tensor;
    const int64_t count = shape_count(&tensor->shape);
    const int64_t cols = tensor->shape.dims[tensor->shape.rank - 1];
    uint16_t *values = NEW(uint16_t, count);
    texture_fill(&model->drawings[index].texture, hash_bytes(tensor->name, strlen(tensor->name)),
                 count / cols, cols, values);
    Error error;
    if (!output_write(tensor, (Lines){.lines = 1, .bytes = tensor->bytes}, (const uint8_t *)values,
                      &error) &&
        !atomic_exchange(&model->failed, true))
        *model->error = error;
    free(values);
}

bool original_write(const Runner *runner, const char *folder, Error *error) {
    OutputFile files[SHARDS] = {};
    Model model = {.output = {.files = files, .file_count = SHARDS}, .error = error};
    Arena *arena = &model.output.arena;
    for (int32_t i = 0; i < SHARDS; i++)
        files[i].name = arena_printf(arena, "model-%05d-of-%05d.safetensors", i + 1, SHARDS);
    add(&model, 0, "", embedding, 1);
    for (int32_t layer = 0; layer < LAYERS; layer++)
        add_layer(&model, layer);
    for (int32_t i = 0; i < COUNT_OF(ending); i++)
        add(&model, SHARDS - 1, "", ending[i], 1);
    const char *config = arena_printf(arena, config_format, LAYERS, EXPERTS, HIDDEN, HEAD,
                                      HIDDEN / HEAD, KV / HEAD, EXPERT_WIDTH, DENSE_WIDTH, TOKENS);
    const bool written = output_place(&model.output, error) &&
                         output_create(&model.output, folder, error) &&
                         parallel_for(runner, model.count, draw, &model) && !model.failed &&
                         output_finish(&model.output, folder, error) &&
                         file_write(folder, "config.json", config, strlen(config), false, error);
    free(model.drawings);
    output_free(&model.output);
    return written;
}
