#include "model/demo/faults.h"

#include "model/writer/output.h"

static void nan_scale(uint8_t *bytes, const Tensor *tensor) {
    bytes[18 * tensor->shape.dims[1] + 4] = 0x7f;
}

// As an interrupted download leaves them: whole pages of the file.
static void zeroed_pages(uint8_t *bytes, const Tensor *tensor) {
    constexpr int32_t PAGE = 4096;
    memset(bytes + round_up(tensor->offset + 2 * PAGE, PAGE) - tensor->offset, 0, 2 * PAGE);
}

static void swapped_nibbles(uint8_t *bytes, const Tensor *tensor) {
    for (int64_t i = 0; i < tensor->bytes; i++)
        bytes[i] = (uint8_t)(bytes[i] << 4 | bytes[i] >> 4);
}

// What compressed-tensors would store, under ModelOpt's name.
static void inverted_scale(uint8_t *bytes, const Tensor *) {
    float scale;
    memcpy(&scale, bytes, sizeof scale);
    scale = 1 / scale;
    memcpy(bytes, &scale, sizeof scale);
}

typedef struct {
    const char *tensor;
    void (*spoil)(uint8_t *bytes, const Tensor *tensor);
} Fault;

static const Fault faults[] = {
    {"model.layers.1.mlp.experts.5.down_proj.weight_scale", nan_scale},
    {"model.layers.3.mlp.experts.6.gate_proj.weight", swapped_nibbles},
    {"model.layers.3.mlp.experts.6.up_proj.weight", swapped_nibbles},
    {"model.layers.3.mlp.experts.6.down_proj.weight", swapped_nibbles},
    {"model.layers.4.self_attn.q_proj.weight", zeroed_pages},
    {"model.layers.6.self_attn.o_proj.weight_scale_2", inverted_scale},
};

static bool plant(const Tensor *tensor, const Fault *fault, Error *error) {
    uint8_t *bytes = NEW(uint8_t, tensor->bytes);
    bool planted = shard_read(tensor->shard, tensor->offset, tensor->bytes, bytes, error);
    if (planted) {
        fault->spoil(bytes, tensor);
        const OutputFile file = {.path = tensor->shard->path};
        planted = output_write(&(OutputTensor){.file = &file, .offset = tensor->offset},
                               (Lines){.lines = 1, .bytes = tensor->bytes}, bytes, error);
    }
    free(bytes);
    return planted;
}

bool faults_plant(const Checkpoint *checkpoint, Error *error) {
    for (const Fault *fault = faults; fault < faults + COUNT_OF(faults); fault++) {
        const Tensor *tensor = checkpoint_tensor(checkpoint, fault->tensor);
        if (!tensor)
            return error_set(error, "the demo lacks %s", fault->tensor);
        if (!plant(tensor, fault, error))
            return false;
    }
    return true;
}
