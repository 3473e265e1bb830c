// Activation and KV scales take no part in a weight's values, but a runtime's results need them.
#include "model/analysis/pairing.h"

#include "model/support/span.h"

static const char *const suffixes[] = {"input_scale",      "input_scale_2", "input_global_scale",
                                       "input_zero_point", "output_scale",  "activation_scale",
                                       "scale_input",      "k_scale",       "v_scale",
                                       "k_bias",           "v_bias",        "q_scale",
                                       "prob_scale"};

static const char *suffix_of(const Tensor *tensor) {
    for (int32_t i = 0; i < COUNT_OF(suffixes); i++) {
        const Span stem = span_less(span_of(tensor->name), suffixes[i]);
        if (*span_end(stem) && (span_ends_with(stem, ".") || span_ends_with(stem, "_")))
            return suffixes[i];
    }
    return nullptr;
}

static const Tensor *companion_of(const Weight *weight, const char *suffix) {
    for (int32_t i = 1; i < weight->tensor_count; i++)
        if (suffix_of(weight->tensors[i]) == suffix)
            return weight->tensors[i];
    return nullptr;
}

// The values of a companion that serve one matrix: its share, or all if it cannot be divided.
typedef struct {
    const Tensor *tensor;
    int64_t first, count;
} Share;

static Share share_of(const Tensor *tensor, int64_t matrices, int64_t matrix) {
    const int64_t count = shape_count(&tensor->shape);
    if (count % matrices != 0)
        return (Share){tensor, 0, count};
    return (Share){tensor, matrix * (count / matrices), count / matrices};
}

constexpr int32_t BATCH = 512;

static bool read_values(Share share, int64_t first, int64_t count, double values[BATCH]) {
    const Tensor *tensor = share.tensor;
    const int64_t size = tensor->bits / 8;
    uint8_t bytes[BATCH * sizeof(uint64_t)];
    Error ignored;
    if (tensor->lost || tensor->bits % 8 != 0 || size < 1 || size > (int64_t)sizeof(uint64_t) ||
        !shard_read(tensor->shard, tensor->offset + (share.first + first) * size, count * size,
                    bytes, &ignored))
        return false;
    for (int64_t i = 0; i < count; i++) {
        uint64_t code = 0;
        memcpy(&code, bytes + i * size, (size_t)size);
        values[i] = element_wide_value(tensor->element, tensor->bits, code);
    }
    return true;
}

static bool shares_equal(Share a, Share b) {
    if (a.count != b.count)
        return false;
    for (int64_t first = 0; first < a.count; first += BATCH) {
        const int64_t count = min_i64(BATCH, a.count - first);
        double left[BATCH];
        double right[BATCH];
        if (!read_values(a, first, count, left) || !read_values(b, first, count, right))
            return false;
        for (int64_t i = 0; i < count; i++)
            if (left[i] != right[i])
                return false;
    }
    return true;
}

static bool differs_in_pair(const Pair *pair, int64_t expert, const Tensor *tensor) {
    const MatrixRange range = weight_matrices(pair->weight, expert);
    for (int64_t matrix = range.first; matrix < range.end; matrix++) {
        const View *view = &pair->views[matrix];
        for (const ViewPart *part = view->parts; part < view->parts + view->part_count; part++) {
            const Tensor *other = companion_of(part->weight, suffix_of(tensor));
            if (other &&
                !shares_equal(share_of(tensor, pair->weight->matrices, matrix),
                              share_of(other, max_i64(1, part->weight->matrices), part->matrix)))
                return true;
        }
    }
    return false;
}

static bool differs(const Pairing *pairing, const Tensor *tensor) {
    if (tensor->weight >= 0) {
        const Weight *owner = &pairing->subject->weights[tensor->weight];
        const Pair *pair = pairing_find(pairing, owner);
        return pair && tensor != owner->tensors[0] &&
               differs_in_pair(pair, pairing->expert, tensor);
    }
    // One that belongs to no weight, such as an attention block's, counts with the whole model.
    const Tensor *other = checkpoint_tensor(pairing->reference, tensor->name);
    return other && pairing->whole && !shares_equal(share_of(tensor, 1, 0), share_of(other, 1, 0));
}

int64_t pairing_differing_companions(Pairing *pairing, const char *const **names) {
    const Checkpoint *subject = pairing->subject;
    const char **found = ARENA_NEW(&pairing->arena, const char *, subject->tensor_count);
    int64_t count = 0;
    for (const Tensor *tensor = subject->tensors; tensor < subject->tensors + subject->tensor_count;
         tensor++)
        if (suffix_of(tensor) && differs(pairing, tensor))
            found[count++] = tensor->name;
    *names = found;
    return count;
}
