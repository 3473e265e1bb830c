#include "tests/support/specimen.h"

#include "model/container/names.h"
#include "model/view.h"
#include "tests/support/models.h"
#include "tests/support/opened.h"
#include "tests/support/testing.h"

static const char *const projections[] = {"self_attn.q_proj", "self_attn.k_proj",
                                          "mlp.gate_up_proj", "mlp.down_proj"};
static const char *const stacks[] = {"mlp.experts.up_proj", "mlp.experts.down_proj"};

static Element element_of(const char *dtype, Fill fill) {
    static const struct {
        const char *dtype;
        Element element;
    } floats[] = {{"F32", ELEMENT_F32},
                  {"BF16", ELEMENT_BF16},
                  {"F16", ELEMENT_F16},
                  {"F8_E4M3", ELEMENT_E4M3}};
    for (int32_t i = 0; i < COUNT_OF(floats); i++)
        if (same_text(dtype, floats[i].dtype))
            return floats[i].element;
    return fill == FILL_SCALES ? ELEMENT_E8M0 : ELEMENT_NONE;
}

// Magnitudes grow with their codes, and the last code is a NaN.
static uint64_t code_of(const Piece *piece, double value) {
    const int32_t bits = (int32_t)(8 * piece->width);
    const uint64_t sign = (uint64_t)1 << (piece->element == ELEMENT_E8M0 ? bits : bits - 1);
    if (isnan(value))
        return sign - 1;
    if (piece->element == ELEMENT_F32 || piece->element == ELEMENT_BF16)
        return float_bits((float)value) >> (32 - bits);
    uint64_t code = 0;
    for (uint64_t bit = sign / 2; bit; bit /= 2)
        code |= element_value(piece->element, bits, code | bit) <= fabs(value) ? bit : 0;
    return value < 0 ? code | sign : code;
}

void piece_set(Piece *piece, int64_t index, double value) {
    const uint64_t code = piece->element ? code_of(piece, value) : (uint64_t)(int64_t)value;
    memcpy(piece->bytes + index * piece->width, &code, (size_t)piece->width);
}

int64_t scattered_group(int64_t col) {
    return col * 37 % SIDE / 64;
}

static void fill(Piece *piece, const PartPlan *plan, Random *random) {
    for (int64_t i = 0; plan->fill == FILL_BYTES && i < piece->size; i++)
        piece->bytes[i] = (uint8_t)random_bits(random);
    if (plan->fill == FILL_PATTERN)
        memset(piece->bytes, (int)plan->value, (size_t)piece->size);
    for (int64_t i = 0; i < piece->size / piece->width; i++) {
        switch (plan->fill) {
        case FILL_GAUSSIAN: piece_set(piece, i, plan->value * random_gaussian(random)); break;
        case FILL_SCALES:
            piece_set(piece, i, plan->value * exp2(-2 * random_uniform(random)));
            break;
        case FILL_CONSTANT: piece_set(piece, i, plan->value); break;
        case FILL_GROUPS: piece_set(piece, i, (double)scattered_group(i)); break;
        default: return;
        }
    }
}

Piece *specimen_add(Specimen *specimen, const char *module, const PartPlan *plan) {
    assert_true(specimen->count < PIECE_LIMIT);
    Piece *piece = &specimen->pieces[specimen->count++];
    *piece = (Piece){text("%s%s", module, plan->suffix), plan->dtype, plan->shape,
                     .element = element_of(plan->dtype, plan->fill)};
    piece->width = strtoll(strpbrk(plan->dtype, "12368"), nullptr, 10) / 8;
    piece->size = shape_count(&plan->shape) * piece->width;
    piece->bytes = NEW(uint8_t, piece->size);
    fill(piece, plan, &(Random){(uint64_t)specimen->count});
    return piece;
}

static int32_t module_count(const Specimen *specimen) {
    return 2 * (specimen->layout->stacked ? COUNT_OF(stacks) : COUNT_OF(projections));
}

static const char *module_at(const Specimen *specimen, int64_t index) {
    const int64_t each = module_count(specimen) / 2;
    return text("model.layers.%d.%s", (int)(index / each),
                (specimen->layout->stacked ? stacks : projections)[index % each]);
}

static void build(Specimen *specimen, SpecimenKind kind) {
    *specimen = (Specimen){&specimen_layouts[kind], .config = "", .expert = -1};
    const PartPlan *plain = specimen_layouts[AS_BF16].parts;
    specimen_add(specimen, "model.embed_tokens", plain);
    for (int32_t module = 0; module < module_count(specimen); module++)
        for (int32_t i = 0; i < COUNT_OF(specimen->layout->parts); i++)
            if (specimen->layout->parts[i].suffix)
                specimen_add(specimen, module_at(specimen, module), &specimen->layout->parts[i]);
    specimen_add(specimen, "model.norm",
                 &(PartPlan){".weight", "BF16", SHAPE(SIDE), FILL_SCALES, 1});
    specimen_add(specimen, "lm_head", plain);
}

Specimen *specimen_make(SpecimenKind kind) {
    static Specimen originals[AS_COUNT];
    static Specimen current;
    if (!originals[kind].layout)
        build(&originals[kind], kind);
    for (int32_t i = 0; i < current.count; i++)
        free(current.pieces[i].bytes);
    current = originals[kind];
    for (Piece *piece = current.pieces; piece < current.pieces + current.count; piece++)
        piece->bytes = memcpy(NEW(uint8_t, piece->size), piece->bytes, (size_t)piece->size);
    return &current;
}

const char *specimen_module(const Specimen *specimen, Random *random) {
    return module_at(specimen, random_below(random, module_count(specimen)));
}

const char *specimen_weight(const Specimen *specimen, const char *module) {
    return specimen->layout->stacked ? module : text("%s.weight", module);
}

Piece *specimen_piece(Specimen *specimen, const char *module, const char *suffix) {
    const char *name = text("%s%s", module, suffix);
    int32_t i = 0;
    while (i < specimen->count &&
           !(specimen->pieces[i].name && same_text(specimen->pieces[i].name, name)))
        i++;
    assert_true(i < specimen->count);
    return &specimen->pieces[i];
}

Piece *specimen_codes(Specimen *specimen, const char *module) {
    return specimen_piece(specimen, module, specimen->layout->parts[0].suffix);
}

Piece *specimen_scales(Specimen *specimen, const char *module) {
    return specimen_piece(specimen, module, specimen->layout->parts[1].suffix);
}

void specimen_drop(Specimen *specimen, const char *text) {
    for (Piece *piece = specimen->pieces; piece < specimen->pieces + specimen->count; piece++)
        if (piece->name && strstr(piece->name, text))
            piece->name = nullptr;
}

static const char *config_of(const Specimen *specimen) {
    const SpecimenLayout *layout = specimen->layout;
    const char *list = layout->exclusion_key
                           ? text(", '%s': ['lm_head', '%s']", layout->exclusion_key,
                                  specimen->excluded ? specimen->excluded : "vision_tower")
                           : "";
    return json_quoted(text(
        "{'model_type': 'llama', 'num_hidden_layers': 2, 'num_attention_heads': 4, "
        "'vocab_size': %d%s%s}",
        SIDE,
        layout->settings ? text(", 'quantization_config': {%s%s}", layout->settings, list) : "",
        specimen->config));
}

const char *specimen_write(const Specimen *specimen) {
    cJSON *index = cJSON_CreateObject();
    cJSON *map = cJSON_AddObjectToObject(index, "weight_map");
    for (int32_t shard = 0, i = 0; shard < SPECIMEN_SHARDS; shard++) {
        const char *file = text("part%d.safetensors", shard);
        Builder builder = {};
        builder_metadata(&builder, "format", "pt");
        for (; i < specimen->count * (shard + 1) / SPECIMEN_SHARDS; i++) {
            const Piece *piece = &specimen->pieces[i];
            if (!piece->name)
                continue;
            builder_add(&builder, piece->name, piece->dtype, piece->shape, piece->bytes);
            cJSON_AddStringToObject(map, piece->name, file);
        }
        builder_write(&builder, text("specimen/%s", file));
    }
    char *printed = cJSON_PrintUnformatted(index);
    write_text("specimen/model.safetensors.index.json", printed);
    write_text("specimen/config.json", config_of(specimen));
    free(printed);
    cJSON_Delete(index);
    return scratch_path("specimen");
}

void specimen_refer(Specimen *specimen, const char *weight, void (*change)(float *matrix)) {
    Checkpoint *checkpoint = open_checkpoint(specimen_write(specimen));
    Reader *reader = reader_create();
    Builder builder = {};
    for (const Weight *at = checkpoint->weights;
         at < checkpoint->weights + checkpoint->weight_count; at++) {
        float *values = NEW(float, weight_values(at));
        for (int64_t matrix = 0; matrix < at->matrices; matrix++) {
            const View view = view_of(at, matrix);
            float *into = values + matrix * at->rows * at->cols;
            Error error;
            assert_true(view_decode(reader, &view, (Rect){0, 0, at->rows, at->cols}, into, &error));
            if (change && same_text(at->name, weight))
                change(into);
        }
        builder_add(&builder, at->name, "F32", at->shape, values);
        free(values);
    }
    specimen->reference = builder_write(&builder, "reference/model.safetensors");
    reader_destroy(reader);
    checkpoint_close(checkpoint);
}
