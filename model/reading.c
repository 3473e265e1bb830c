#include "model/reading.h"

#include "model/analysis/pairing/side.h"
#include "model/container/names.h"
#include "quant/trellis.h"

typedef struct {
    const Checkpoint *checkpoint;
    Weight *weight;
    Scheme *scheme;
    Error *error;
} Rereading;

// `choice` is the place of the value among the option's.
typedef struct {
    const char *key;
    const char *values[3];
    bool (*apply)(Rereading *reading, int32_t choice);
} Option;

static bool set_nibbles(Rereading *reading, int32_t high_first) {
    Plane *codes = &reading->scheme->planes[PLANE_CODES];
    if (codes->bits != 4 || (codes->order != ORDER_LOW_FIRST && codes->order != ORDER_HIGH_FIRST))
        return error_set(reading->error, "its codes are not pairs of nibbles");
    codes->order = high_first ? ORDER_HIGH_FIRST : ORDER_LOW_FIRST;
    return true;
}

// A swizzled line is 128 linear ones, so the same bytes serve either way.
static bool set_scales(Rereading *reading, int32_t swizzled) {
    Plane *scales = &reading->scheme->planes[PLANE_SCALES];
    if (scales->bits != 8 || scales->flat || scales->grouped || scales->transposed)
        return error_set(reading->error, "it has no grid of one-byte scales");
    if (swizzled == (scales->order == ORDER_SWIZZLED))
        return true;
    const int64_t bytes = scales->matrix_bytes;
    Plane changed = *scales;
    changed.order = swizzled ? ORDER_SWIZZLED : ORDER_LOW_FIRST;
    changed.pitch = swizzled ? 0 : scales->pitch / 128;
    scheme_add_plane(reading->scheme, PLANE_SCALES, changed);
    if (scales->matrix_bytes > bytes)
        return error_set(reading->error, "its scales do not fill tiles of 128 x 4");
    scales->matrix_bytes = bytes;
    return true;
}

// Per-tensor FP8 has a global scale too, though it is its only one. And producers disagree on
// whether a weight_scale_inv divides.
static bool set_global(Rereading *reading, int32_t divide) {
    Scheme *scheme = reading->scheme;
    const Plane *scales = &scheme->planes[PLANE_SCALES];
    if (scheme_has(scheme, PLANE_GLOBAL))
        scheme->global_divides = divide;
    else if ((scales->block_rows == WHOLE_AXIS && scales->block_cols == WHOLE_AXIS) ||
             (same_text(reading->weight->layout, "block-fp8") && scales->bits > 8))
        scheme->scale_divides = divide;
    else
        return error_set(reading->error, "it has no global scale");
    return true;
}

static bool set_transposed(Rereading *reading, int32_t) {
    Weight *weight = reading->weight;
    Shape shape = weight->shape;
    const bool stack = weight_is_stack(weight);
    if (shape.rank != 2 + stack)
        return error_set(reading->error, "it is not a matrix");
    if (weight->row_order.shuffle != ROWS_AS_STORED)
        return error_set(reading->error, "its rows are already read in another order");
    shape.dims[shape.rank - 2] = weight->shape.dims[shape.rank - 1];
    shape.dims[shape.rank - 1] = weight->shape.dims[shape.rank - 2];
    weight_set_shape(weight, shape, stack);
    reading->scheme->transposed ^= true;
    return true;
}

static Stored expected_of(const Rereading *reading) {
    Stored expected;
    Side side = side_of(reading->checkpoint, reading->checkpoint);
    side_describe(&side, reading->weight, &expected);
    side_free(&side);
    return expected;
}

// The reading names the order in the file; the rows are put in the order that loaders expect.
static bool reorder(Rereading *reading, const Stored *expected, RowOrder order) {
    if (expected->input_major)
        return error_set(reading->error, "its outputs are not its rows");
    if (order.period < 2 || order.period % 2 != 0 || reading->weight->rows % order.period != 0)
        return error_set(reading->error, "its rows do not divide into such halves");
    reading->weight->row_order = order;
    return true;
}

static RowShuffle shuffle_between(bool stored_interleaved, bool expected_interleaved) {
    if (stored_interleaved == expected_interleaved)
        return ROWS_AS_STORED;
    return stored_interleaved ? ROWS_SEPARATED : ROWS_INTERLEAVED;
}

static bool set_gate_up(Rereading *reading, int32_t choice) {
    enum { HALVES, SWAPPED, INTERLEAVED };
    const Stored expected = expected_of(reading);
    if (!contains_any(expected.name.path, WORDS("gate_up", "w13", "input_linear", "linear_fc1")))
        return error_set(reading->error, "it is no fused gate and up projection");
    const bool alternate = expected.gate_up_alternate;
    const int64_t rows = reading->weight->rows;
    return reorder(reading, &expected,
                   choice == SWAPPED
                       ? (RowOrder){ROWS_SWAPPED, alternate ? 2 : rows}
                       : (RowOrder){shuffle_between(choice == INTERLEAVED, alternate), rows});
}

static bool set_rope(Rereading *reading, int32_t interleaved) {
    const Stored expected = expected_of(reading);
    const char *module = after_last(expected.name.path, '.');
    if (!is_any(module, WORDS("q_proj", "k_proj")))
        return error_set(reading->error, "it is no Q or K projection");
    int64_t heads = checkpoint_setting(reading->checkpoint, "num_attention_heads", 0);
    if (same_text(module, "k_proj"))
        heads = checkpoint_setting(reading->checkpoint, "num_key_value_heads", heads);
    if (heads <= 0)
        return error_set(reading->error, "no configuration gives its number of heads");
    return reorder(reading, &expected,
                   (RowOrder){shuffle_between(interleaved, expected.rope_interleaved),
                              reading->weight->rows / heads});
}

static bool set_codebook(Rereading *reading, int32_t codebook) {
    if (reading->scheme->kind != SCHEME_TRELLIS)
        return error_set(reading->error, "it is no trellis");
    reading->scheme->variant = codebook;
    return true;
}

static bool set_zeros(Rereading *reading, int32_t second_version) {
    Scheme *scheme = reading->scheme;
    if (!is_any(reading->weight->layout, WORDS("gptq", "awq")))
        return error_set(reading->error, "it has no GPTQ zero points");
    if (second_version || scheme->zero_rule == ZERO_SUBTRACT)
        scheme->zero_rule = second_version ? ZERO_SUBTRACT : ZERO_PLUS_ONE;
    return true;
}

static_assert(CODEBOOK_3INST == 0 && CODEBOOK_MCG == 1 && CODEBOOK_MUL1 == 2, "as listed below");

// In the order in which they apply, however they are written.
static const Option options[] = {
    {"nibbles", {"low-first", "high-first"}, set_nibbles},
    {"scales", {"linear", "swizzled"}, set_scales},
    {"global", {"multiply", "divide"}, set_global},
    {"transposed", {nullptr}, set_transposed},
    {"gate-up", {"halves", "swapped", "interleaved"}, set_gate_up},
    {"rope", {"halves", "interleaved"}, set_rope},
    {"codebook", {"3inst", "mcg", "mul1"}, set_codebook},
    {"zeros", {"v1", "v2"}, set_zeros},
};

constexpr int32_t OPTION_COUNT = COUNT_OF(options);
constexpr int32_t NOT_CHOSEN = -1;

static int32_t choice_in(const Option *option, Span item) {
    const Span value = span_last(item, '=');
    if (!option->values[0])
        return span_is(item, option->key) ? 0 : NOT_CHOSEN;
    for (int32_t i = 0; i < COUNT_OF(option->values) && option->values[i]; i++)
        if (span_is(span_parent(item, '='), option->key) && span_is(value, option->values[i]))
            return i;
    return NOT_CHOSEN;
}

static bool refuse_item(Span item, Error *error) {
    error_set(error, "\"%.*s\" is not a reading; the readings are",
              (int)min_i64((int64_t)item.length, 80), item.text);
    for (const Option *option = options; option < options + OPTION_COUNT; option++) {
        error_set(error, "%s%s %s", error->message, option > options ? "," : "", option->key);
        for (int32_t i = 0; i < COUNT_OF(option->values) && option->values[i]; i++)
            error_set(error, "%s%c%s", error->message, i ? '|' : '=', option->values[i]);
    }
    return false;
}

static bool parse(const char *reading, int32_t choices[OPTION_COUNT], Error *error) {
    for (int32_t i = 0; i < OPTION_COUNT; i++)
        choices[i] = NOT_CHOSEN;
    for (Span item = span_until(reading, ',');; item = span_until(span_end(item) + 1, ',')) {
        int32_t i = 0;
        while (i < OPTION_COUNT && choice_in(&options[i], item) == NOT_CHOSEN)
            i++;
        if (i == OPTION_COUNT)
            return refuse_item(item, error);
        if (choices[i] != NOT_CHOSEN && choices[i] != choice_in(&options[i], item))
            return error_set(error, "the reading gives %s two values", options[i].key);
        choices[i] = choice_in(&options[i], item);
        if (!*span_end(item))
            return true;
    }
}

bool reading_valid(const char *reading, Error *error) {
    int32_t choices[OPTION_COUNT];
    return parse(reading, choices, error);
}

static bool planes_fit(const Weight *weight, Error *error) {
    for (PlaneRole role = PLANE_CODES; role < PLANE_COUNT; role++)
        if (scheme_has(weight->scheme, role) &&
            !scheme_plane_fits(weight->scheme, role, weight->matrices, weight->parts[role]->bytes))
            return error_set(error, "%s is too small for it", weight->parts[role]->name);
    return true;
}

bool weight_reread(const Checkpoint *checkpoint, const Weight *weight, const char *reading,
                   Reread *reread, Error *error) {
    int32_t choices[OPTION_COUNT];
    if (!parse(reading, choices, error))
        return false;
    bool applies = !weight->problem || error_set(error, "%s", weight->problem);
    if (applies) {
        *reread = (Reread){*weight, *weight->scheme};
        reread->weight.scheme = &reread->scheme;
    }
    Rereading state = {checkpoint, &reread->weight, &reread->scheme, error};
    for (int32_t i = 0; i < OPTION_COUNT && applies; i++)
        applies = choices[i] == NOT_CHOSEN || options[i].apply(&state, choices[i]);
    return (applies && planes_fit(&reread->weight, error)) ||
           error_set(error, "%s cannot be read as %s: %s", weight->name, reading, error->message);
}

bool checkpoint_read_as(Checkpoint *checkpoint, const Weight *weight, const char *reading,
                        Error *error) {
    Reread reread;
    if (!weight_reread(checkpoint, weight, reading, &reread, error))
        return false;
    Weight *own = weight == checkpoint_weight(checkpoint, weight->name)
                      ? &checkpoint->weights[weight - checkpoint->weights]
                      : checkpoint->stored_weights[weight->tensors[0] - checkpoint->tensors];
    *own = reread.weight;
    own->scheme = checkpoint_share_scheme(checkpoint, &reread.scheme);
    return true;
}
