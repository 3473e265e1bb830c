// A draft's parts and its problem. planes.c has its geometry.
#include "model/layout/draft.h"

#include <stdarg.h>
#include <stdio.h>

constexpr int32_t EMBEDDED_JSON_LIMIT = 1 << 16;

static const ModulePart *part_named(const Draft *draft, const char *part) {
    for (const ModulePart *at = draft->parts; at < draft->parts + draft->part_count; at++)
        if (same_text(at->part, part))
            return at;
    return nullptr;
}

bool draft_mentions(const Draft *draft, const char *part) {
    return part_named(draft, part) != nullptr;
}

const Tensor *draft_find(const Draft *draft, const char *part) {
    const ModulePart *found = part_named(draft, part);
    return found ? found->tensor : nullptr;
}

void draft_claim(Draft *draft, const Tensor *tensor) {
    for (int32_t i = 0; i < draft->weight.tensor_count; i++)
        if (draft->claimed[i] == tensor)
            return;
    if (tensor && draft->weight.tensor_count < CLAIM_LIMIT)
        draft->claimed[draft->weight.tensor_count++] = tensor;
}

const Tensor *draft_take(Draft *draft, const char *part) {
    const Tensor *tensor = draft_find(draft, part);
    draft_claim(draft, tensor);
    return tensor;
}

// `advice` completes the finding's message.
static void set_problem(Draft *draft, Finding finding, const char *problem, const char *advice) {
    if (draft->weight.problem)
        return;
    draft->weight.problem = arena_printf(&draft->checkpoint->arena, "%s", problem);
    draft->finding = finding;
    draft->finding.message = advice;
}

const Tensor *draft_need(Draft *draft, const char *part) {
    const Tensor *tensor = draft_take(draft, part);
    if (tensor || draft->weight.problem)
        return tensor;
    Error problem;
    error_set(&problem, "its %s tensor is missing", part);
    set_problem(draft, (Finding){.kind = "missing-companion", .severity = SEVERITY_ERROR},
                problem.message,
                "The weight cannot be decoded: a loader fails, or runs with uninitialised values. "
                "A conversion or merge probably dropped the tensor; export the model again.");
    draft->weight.awaits = draft->unlisted;
    return nullptr;
}

bool draft_decline(Draft *draft, const char *format, ...) {
    Error problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.message, sizeof problem.message, format, arguments);
    va_end(arguments);
    set_problem(draft, (Finding){.kind = "unsupported", .severity = SEVERITY_WARNING},
                problem.message,
                "It is neither measured nor checked, but its stored tensors can be browsed.");
    return true;
}

bool draft_mismatch(Draft *draft, const Tensor *tensor, const char *format, ...) {
    Error why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.message, sizeof why.message, format, arguments);
    va_end(arguments);
    Error shape = {""};
    for (int32_t axis = 0; axis < tensor->shape.rank; axis++)
        error_set(&shape, "%s%s%lld", shape.message, axis ? ", " : "",
                  (long long)tensor->shape.dims[axis]);
    error_set(&why, "%.100s is %s [%s], %s", after_last(tensor->name, '.'), tensor->dtype,
              shape.message, why.message);
    set_problem(draft,
                (Finding){.kind = "shape-mismatch",
                          .severity = SEVERITY_ERROR,
                          .tensor = tensor->name,
                          .file = tensor->shard->name},
                why.message,
                "The weight cannot be decoded: a loader fails, or scales the wrong values. The "
                "config is another export's, or the tensors were split or merged unevenly.");
    return true;
}

static char *contents(Draft *draft, const Tensor *tensor, int64_t size) {
    Error error;
    char *bytes = tensor->lost ? nullptr : shard_text(tensor->shard, tensor->offset, size, &error);
    if (!bytes)
        draft_decline(draft, "%s", tensor->lost ? "a tensor is lost" : error.message);
    return bytes;
}

bool draft_read(Draft *draft, const Tensor *tensor, int64_t count, int64_t *integers) {
    if (!tensor)
        return false;
    if (!is_integer(tensor) || shape_count(&tensor->shape) < count)
        return !draft_mismatch(draft, tensor, "where %lld integers belong", (long long)count);
    const int32_t width = tensor->bits / 8;
    char *bytes = contents(draft, tensor, count * width);
    for (int64_t i = 0; bytes && i < count; i++) {
        uint64_t code = 0;
        memcpy(&code, bytes + i * width, (size_t)width);
        integers[i] =
            tensor->element == ELEMENT_INT ? sign_extended(code, tensor->bits) : (int64_t)code;
    }
    const bool read = bytes != nullptr;
    free(bytes);
    return read;
}

cJSON *draft_read_json(Draft *draft, const Tensor *tensor) {
    const int64_t size = min_i64(tensor->bytes, EMBEDDED_JSON_LIMIT);
    char *text = contents(draft, tensor, size);
    Error error;
    cJSON *value = text ? json_parse(text, (int64_t)strlen(text), &error) : nullptr;
    if (text && !value)
        draft_decline(draft, "the description in %.100s is %s", after_last(tensor->name, '.'),
                      error.message);
    free(text);
    return value;
}
