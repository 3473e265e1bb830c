//  u64 H | H bytes of JSON: {name: {dtype, shape, data_offsets: [begin, end]}} | data
#include <inttypes.h>

#include "model/container/header.h"
#include "model/container/json.h"
#include "model/container/limits.h"
#include "model/container/names.h"

constexpr int32_t LENGTH_BYTES = 8;
constexpr int32_t USUAL_ENTRY_BYTES = 90;
constexpr int32_t ENTRIES_EXPECTED = 1 << 16;

typedef struct {
    const char *name;
    Element element;
    int32_t bits;
} Dtype;

static const Dtype dtypes[] = {
    {"BF16", ELEMENT_BF16, 16},
    {"F32", ELEMENT_F32, 32},
    {"U8", ELEMENT_UINT, 8},
    {"F8_E4M3", ELEMENT_E4M3, 8},
    {"F8_E8M0", ELEMENT_E8M0, 8},
    {"I8", ELEMENT_INT, 8},
    {"F16", ELEMENT_F16, 16},
    {"I32", ELEMENT_INT, 32},
    {"U32", ELEMENT_UINT, 32},
    {"I16", ELEMENT_INT, 16},
    {"U16", ELEMENT_UINT, 16},
    {"I64", ELEMENT_INT, 64},
    {"U64", ELEMENT_UINT, 64},
    {"F64", ELEMENT_F64, 64},
    {"C64", ELEMENT_F32, 64}, // a pair: real, imaginary
    {"BOOL", ELEMENT_UINT, 8},
    {"F8_E5M2", ELEMENT_E5M2, 8},
    {"F8_E4M3FNUZ", ELEMENT_E4M3FNUZ, 8},
    {"F8_E5M2FNUZ", ELEMENT_E5M2FNUZ, 8},
    {"F6_E2M3", ELEMENT_E2M3, 6},
    {"F6_E3M2", ELEMENT_E3M2, 6},
    {"F4", ELEMENT_E2M1, 4},
};

static Dtype dtype_named(Header *header, const char *name) {
    for (int32_t i = 0; i < COUNT_OF(dtypes); i++)
        if (same_text(dtypes[i].name, name))
            return dtypes[i];
    return (Dtype){arena_text(&header->names, name, strnlen(name, 32)), ELEMENT_OPAQUE, 8};
}

typedef struct {
    const char *dtype;
    Shape shape, offsets;
    bool has_shape, has_offsets;
} Entry;

// Builds no tree, which would cost more than all the rest of opening.
static Entry read_entry(JsonWalk *walk) {
    Entry entry = {};
    if (!json_next_is(walk, '{')) {
        cJSON_Delete(json_value(walk));
        return entry;
    }
    json_enter(walk);
    for (const char *key; (key = json_next_key(walk));) {
        if (same_text(key, "shape"))
            entry.has_shape = json_next_shape(walk, &entry.shape);
        else if (same_text(key, "dtype") && json_next_is(walk, '"'))
            entry.dtype = json_string(walk);
        else if (same_text(key, "data_offsets"))
            entry.has_offsets = json_next_shape(walk, &entry.offsets) && entry.offsets.rank == 2;
        else
            cJSON_Delete(json_value(walk));
    }
    return entry;
}

static bool add_entry(Header *header, const char *name, const Entry *entry, Error *error) {
    if (!entry->dtype)
        return error_set(error, "no dtype");
    if (!entry->has_shape)
        return error_set(error,
                         "a shape that is not a list of whole numbers, within the limit "
                         "of %d axes",
                         RANK_LIMIT);
    if (!entry->has_offsets)
        return error_set(error, "data_offsets that are not two whole numbers below 2^53");
    const Dtype dtype = dtype_named(header, entry->dtype);
    const int64_t *range = entry->offsets.dims;
    const Tensor tensor = {.name = name,
                           .dtype = dtype.name,
                           .element = dtype.element,
                           .bits = dtype.bits,
                           .shape = entry->shape,
                           .offset = header->shard->data_start + range[0],
                           .bytes = max_i64(range[1] - range[0], 0)};
    return header_add(header, tensor, error);
}

// The other entries stay usable, so only the first bad one is reported.
static void report_entry(Header *header, const char *name, int64_t offset, const Error *why) {
    if (header->incomplete)
        return;
    header->incomplete = true;
    Finding finding = header_damage(header, "bad-header", "bad header", offset);
    finding.tensor = strlen(name) <= NAME_LIMIT ? name : nullptr;
    findings_add(&header->findings, finding,
                 "%s: the entry for %.200s has %s. Loaders refuse the file, and that tensor cannot "
                 "be read. The header was edited, or its writer is faulty.",
                 header->shard->name, name, why->message);
}

static void read_entries(Header *header, JsonWalk *walk) {
    Shard *shard = header->shard;
    json_enter(walk);
    for (const char *name; (name = json_next_key(walk));) {
        if (same_text(name, "__metadata__")) {
            cJSON_Delete(shard->metadata);
            shard->metadata = json_value(walk);
            continue;
        }
        const Entry entry = read_entry(walk);
        Error why;
        if (!walk->failure && !add_entry(header, name, &entry, &why))
            report_entry(header, name, LENGTH_BYTES + (name - walk->text), &why);
    }
}

static bool holds_only_texts(const cJSON *metadata) {
    if (!cJSON_IsObject(metadata))
        return !metadata || cJSON_IsNull(metadata);
    const cJSON *value = metadata->child;
    while (cJSON_IsString(value))
        value = value->next;
    return !value;
}

static void report_lax(Header *header, int64_t offset, const char *what) {
    findings_add(&header->findings, header_damage(header, "bad-header", "bad header", offset),
                 "%s: its header %s. The weights are readable, but strict loaders refuse the "
                 "file. The header was edited, or its writer is faulty.",
                 header->shard->name, what);
}

static void parse(Header *header, char *text, int64_t length) {
    JsonWalk walk = json_walk(text, length);
    header->bytes_read = header->shard->data_start = LENGTH_BYTES + length;
    header->capacity = 1 + min_i64(length / USUAL_ENTRY_BYTES, ENTRIES_EXPECTED); // saves copying
    header->tensors = memory_granted(malloc((size_t)header->capacity * sizeof(Tensor)));
    read_entries(header, &walk);
    if (!json_finish(&walk)) {
        Error what;
        error_set(&what, "is %s", walk.failure);
        findings_free(&header->findings);
        header_refuse(header, LENGTH_BYTES + (walk.at - text), what.message);
    } else if (walk.lax) {
        report_lax(header, LENGTH_BYTES + (walk.lax - text),
                   "is invalid JSON, with a raw control character or bytes that are not UTF-8");
    } else if (!holds_only_texts(header->shard->metadata)) {
        report_lax(header, LENGTH_BYTES, "has a __metadata__ whose values are not all strings");
    }
}

void safetensors_read(Header *header) {
    const Shard *shard = header->shard;
    struct {
        uint64_t length;
        char first;
    } start = {0, '{'};
    Error error;
    char *text = nullptr;
    if (!shard_read(shard, 0, min_i64(shard->size, LENGTH_BYTES + 1), (uint8_t *)&start, &error)) {
        header_refuse(header, 0, error.message);
    } else if (start.length > HEADER_LIMIT) {
        error_set(&error, "claims %" PRIu64 " bytes, over the limit of %d%s", start.length,
                  HEADER_LIMIT, start.first == '{' ? "" : ", and is neither safetensors nor GGUF");
        header_refuse(header, 0, error.message);
    } else if (LENGTH_BYTES + (int64_t)start.length > shard->size) {
        if (start.first == '{')
            header_report_cut(header, LENGTH_BYTES + (int64_t)start.length);
        else
            header_refuse(header, 0, "is neither safetensors nor GGUF");
    } else if ((text = shard_text(shard, LENGTH_BYTES, (int64_t)start.length, &error))) {
        parse(header, text, (int64_t)start.length);
    } else {
        header_refuse(header, LENGTH_BYTES, error.message);
    }
    free(text);
}
