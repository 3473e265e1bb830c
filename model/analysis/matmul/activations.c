#include "model/analysis/matmul/activations.h"

#include <inttypes.h>

#include "model/reader.h"
#include "model/support/span.h"
#include "quant/random.h"

constexpr int32_t GAUSSIAN_SEED = 1;

bool matmul_input(const char *source, int64_t depth, Array *input, Error *error) {
    static const char one_hot[] = "one-hot:";
    const bool ones = strcmp(source, "ones") == 0;
    const bool gaussian = strcmp(source, "gaussian") == 0;
    const bool picks = strncmp(source, one_hot, strlen(one_hot)) == 0;
    if (!ones && !gaussian && !picks)
        return npy_read(source, input, error) ||
               (!strpbrk(source, "./") &&
                error_set(error, "%s. The other inputs are ones, one-hot:K and gaussian",
                          error->message));
    const int64_t hot = picks ? span_number(span_of(source + strlen(one_hot))) : -1;
    if (picks && (hot < 0 || hot >= depth))
        return error_set(error, "%s names no column; they are 0 to %" PRId64, source, depth - 1);
    if (depth > ARRAY_VALUE_LIMIT)
        return error_set(error, "an input may have at most %d values", ARRAY_VALUE_LIMIT);
    *input = (Array){{2, {1, depth}}, NEW(float, depth)};
    Random random = {GAUSSIAN_SEED};
    for (int64_t k = 0; k < depth; k++)
        input->values[k] = gaussian ? random_gaussian(&random) : ones || k == hot ? 1.0F : 0.0F;
    return true;
}

void fp4_elements(const uint8_t *codes, int64_t count, float *elements) {
    for (int64_t i = 0; i < count; i++)
        elements[i] = element_value(ELEMENT_E2M1, 4, codes[i]);
}

// compressed-tensors' scale is the one that divides.
static const char divisor_suffix[] = "input_global_scale";

static const Tensor *stored_scale_of(const Weight *weight) {
    static const char *const suffixes[] = {divisor_suffix, "input_scale_2", "input_scale",
                                           "activation_scale", "scale_input"};
    const Tensor *found = nullptr;
    for (int32_t i = 0; i < COUNT_OF(suffixes) && !found; i++)
        found = weight_companion(weight, suffixes[i]);
    return found;
}

static bool read_stored_scale(const MatmulRequest *request, const Tensor *tensor, float *scale,
                              Error *error) {
    const int64_t count = shape_count(&tensor->shape);
    const int64_t size = tensor->bits / 8;
    uint64_t code = 0;
    if (tensor->lost || size < 1 || size > (int64_t)sizeof code ||
        (count != 1 && count != request->weight->matrices))
        return error_set(error, "%s is not one readable number for each matrix", tensor->name);
    const int64_t offset = tensor->offset + (count == 1 ? 0 : request->expert * size);
    if (!shard_read(tensor->shard, offset, size, (uint8_t *)&code, error))
        return false;
    const float stored = element_value(tensor->element, tensor->bits, code);
    *scale = span_ends_with(span_of(tensor->name), divisor_suffix) ? 1 / stored : stored;
    return (isnormal(*scale) && *scale > 0) ||
           error_set(error, "%s is %g, which is no scale; try --input-scale dynamic", tensor->name,
                     stored);
}

// The scale of NVFP4 activations is 6 times too small for FP8 ones, which would clip.
static InputScale scale_source(const MatmulRequest *request, const Tensor *stored) {
    if (request->input_scale != INPUT_SCALE_USUAL)
        return request->input_scale;
    const bool suits = request->activations->element == ELEMENT_E2M1 ||
                       strcmp(request->weight->format, "fp8") == 0;
    return stored && suits ? INPUT_SCALE_STORED : INPUT_SCALE_DYNAMIC;
}

static MatmulOutcome choose_global(const MatmulRequest *request, Encoder *encoder,
                                   MatmulResult *result, Error *error) {
    const Tensor *stored = stored_scale_of(request->weight);
    result->scale_source = scale_source(request, stored);
    if (result->scale_source == INPUT_SCALE_GIVEN)
        encoder->global = request->given_scale;
    if (result->scale_source != INPUT_SCALE_STORED)
        return MATMUL_DONE;
    if (stored)
        return read_stored_scale(request, stored, &encoder->global, error) ? MATMUL_DONE
                                                                           : MATMUL_UNREADABLE;
    error_set(error, "%s has no stored input scale; try --input-scale dynamic",
              request->weight->name);
    return MATMUL_REFUSED;
}

// Runs the trial's own pass over floats in memory. `to` starts at the first row, as `x` does.
static void encode_rows(const Encoder *encoder, Operand x, Encoded to) {
    const Scheme scheme = scheme_plain(ELEMENT_F32, 32, x.rows, x.stride);
    const Pass pass = {
        .kind = PASS_TRIAL, .width = x.stride, .encoder_count = 1, .encoders = {*encoder}};
    const Output output = {{0, 0, x.rows, x.stride}, to};
    Reader *reader = reader_create();
    Tally *tally = reader_tally(reader);
    tally_clear(tally, &pass);
    Slab slab;
    slab_plan(&slab, &scheme, output.rect);
    slab.origin = (Position){0, 0};
    slab.bytes = (const uint8_t *)x.elements;
    pass_add_slab(reader_workspace(reader), &pass, &slab, nullptr, &output, tally);
    pass_end_band(reader_workspace(reader), tally);
    reader_destroy(reader);
}

static MatmulOutcome quantise(const MatmulRequest *request, Activations *x, float *room,
                              MatmulResult *result, Error *error) {
    const Target *target = request->activations;
    const int64_t count = x->given.rows * x->given.stride;
    RangeTally range = {};
    kernels_best()->range(x->given.elements, count, &range);
    Encoder encoder = target_encoder(target, request->ties, &(Scheme){}, &range);
    if (target_needs_range(target)) {
        const MatmulOutcome outcome = choose_global(request, &encoder, result, error);
        if (outcome != MATMUL_DONE)
            return outcome;
    }
    x->global = encoder.global;
    if (target_needs_range(target) || target->rule == RULE_NV)
        result->input_scale = encoder.global;
    const bool fp4 = target->element == ELEMENT_E2M1;
    const Encoded to = {room, fp4 ? NEW(uint8_t, count) : nullptr,
                        fp4 ? room + 2 * count : nullptr};
    encode_rows(&encoder, x->given, to);
    x->decoded.elements = to.values;
    if (fp4) {
        fp4_elements(to.codes, count, room + count);
        x->packed = (Operand){room + count, to.scales, x->given.rows, x->given.stride};
    }
    free(to.codes);
    return MATMUL_DONE;
}

MatmulOutcome activations_prepare(const MatmulRequest *request, Activations *activations,
                                  MatmulResult *result, Error *error) {
    const int64_t depth = request->weight->cols;
    const int64_t rows = shape_count(&request->input->shape) / depth;
    const int64_t stride = round_up(depth, RUN_UNIT);
    // Room for every form, of which only what is used is ever touched.
    float *memory = NEW(float, 3 * rows * stride + rows * stride / CELL + RUN_SLACK);
    for (int64_t row = 0; row < rows; row++)
        memcpy(memory + row * stride, request->input->values + row * depth,
               (size_t)depth * sizeof *memory);
    const Operand given = {.elements = memory, .rows = rows, .stride = stride};
    *activations = (Activations){.given = given, .decoded = given, .global = 1, .memory = memory};
    result->input_scale = NAN;
    return request->activations
               ? quantise(request, activations, memory + rows * stride, result, error)
               : MATMUL_DONE;
}
