//  "GGUF" | u32 version | u64 tensors | u64 keys | keys | tensors | padding | data
//  key:    string, u32 type, value              string: u64 length, bytes
//  tensor: string, u32 rank, u64 extents (innermost first), u32 type, u64 offset in the data
#include <ctype.h>
#include <inttypes.h>

#include "model/container/cursor.h"
#include "model/container/header.h"
#include "model/container/json.h"
#include "model/container/limits.h"
#include "quant/super_block.h"

constexpr int32_t VALUE_BOOL = 7;
constexpr int32_t VALUE_STRING = 8;
constexpr int32_t VALUE_ARRAY = 9;
constexpr int32_t USUAL_ALIGNMENT = 32;

typedef struct {
    const char *name;
    Element element;
    int32_t bits;
} PlainType;

static const PlainType value_types[] = {
    [0] = {"", ELEMENT_UINT, 8},  [1] = {"", ELEMENT_INT, 8},   [2] = {"", ELEMENT_UINT, 16},
    [3] = {"", ELEMENT_INT, 16},  [4] = {"", ELEMENT_UINT, 32}, [5] = {"", ELEMENT_INT, 32},
    [6] = {"", ELEMENT_F32, 32},  [7] = {"", ELEMENT_UINT, 8},  [10] = {"", ELEMENT_UINT, 64},
    [11] = {"", ELEMENT_INT, 64}, [12] = {"", ELEMENT_F64, 64},
};

static const PlainType tensor_types[] = {
    [0] = {"F32", ELEMENT_F32, 32},      [1] = {"F16", ELEMENT_F16, 16},
    [24] = {"I8", ELEMENT_INT, 8},       [25] = {"I16", ELEMENT_INT, 16},
    [26] = {"I32", ELEMENT_INT, 32},     [27] = {"I64", ELEMENT_INT, 64},
    [28] = {"F64", ELEMENT_F64, 64},     [30] = {"BF16", ELEMENT_BF16, 16},
    [43] = {"F8_E4M3", ELEMENT_E4M3, 8},
};

typedef struct {
    Header *header;
    Cursor cursor;
    int64_t values; // kept in the metadata so far
} Parser;

static int32_t value_bytes(uint64_t type) {
    return type < (uint64_t)COUNT_OF(value_types) ? value_types[type].bits / 8 : 0;
}

static char *read_string(Cursor *cursor, int64_t limit) {
    const uint64_t length = cursor_integer(cursor, 8);
    if (length > (uint64_t)limit)
        cursor_fail(cursor, "has a name or a text that is too long to be one");
    char *text = NEW(char, cursor_has(cursor, length) ? length + 1 : 1);
    cursor_read(cursor, (uint8_t *)text, length);
    for (uint64_t i = 0; i < length && !cursor_failed(cursor); i++)
        text[i] = (char)(text[i] ? text[i] : '?');
    return text;
}

static cJSON *read_number(Cursor *cursor, uint64_t type) {
    const PlainType *plain = &value_types[type];
    const uint64_t code = cursor_integer(cursor, plain->bits / 8);
    const double value = element_wide_value(plain->element, plain->bits, code);
    if (type == VALUE_BOOL)
        return cJSON_CreateBool(code != 0);
    if (fabs(value) < 0x1p53 || (plain->element != ELEMENT_INT && plain->element != ELEMENT_UINT))
        return cJSON_CreateNumber(value);
    char *exact = memory_printf(plain->element == ELEMENT_INT ? "%" PRId64 : "%" PRIu64, code);
    cJSON *text = cJSON_CreateString(exact); // a JSON number would round it
    free(exact);
    return text;
}

static cJSON *read_value(Parser *parser, uint64_t type);

// A vocabulary has hundreds of thousands of entries, so only the start of an array is kept.
static cJSON *read_array(Parser *parser) {
    Cursor *cursor = &parser->cursor;
    const uint64_t type = cursor_integer(cursor, 4);
    const uint64_t count = cursor_integer(cursor, 8);
    cJSON *array = cJSON_CreateArray();
    if (type == VALUE_ARRAY || count > HEADER_LIMIT)
        cursor_fail(cursor, "has an array that is nested or too long to be one");
    uint64_t kept = 0;
    for (; kept < count && kept < GGUF_ARRAY_KEPT && !cursor_failed(cursor); kept++)
        cJSON_AddItemToArray(array, read_value(parser, type));
    if (kept == count || cursor_failed(cursor))
        return array;
    cursor_skip(cursor, (count - kept) * (uint64_t)value_bytes(type));
    for (uint64_t i = kept; i < count && type == VALUE_STRING && !cursor_failed(cursor); i++)
        cursor_skip(cursor, cursor_integer(cursor, 8));
    char *rest = memory_printf("(%" PRIu64 " in all)", count);
    cJSON_AddItemToArray(array, cJSON_CreateString(rest));
    free(rest);
    return array;
}

static cJSON *read_value(Parser *parser, uint64_t type) {
    Cursor *cursor = &parser->cursor;
    if (++parser->values > JSON_VALUE_LIMIT)
        cursor_fail(cursor, "is over the limit of 2,000,000 values");
    if (type == VALUE_ARRAY)
        return read_array(parser);
    if (value_bytes(type))
        return read_number(cursor, type);
    if (type != VALUE_STRING)
        cursor_fail(cursor, "has a value of an unknown type");
    char *text = read_string(cursor, HEADER_LIMIT);
    cJSON *value = cJSON_CreateString(text);
    free(text);
    return value;
}

// A type that we do not know gets its size later, from the next tensor's offset.
static bool set_type(Header *header, Tensor *tensor, uint32_t id) {
    const SuperBlockType *block = super_block_type(id);
    const PlainType *plain = id < (uint32_t)COUNT_OF(tensor_types) ? &tensor_types[id] : nullptr;
    const uint64_t values = (uint64_t)shape_count(&tensor->shape);
    if (plain && plain->name) {
        tensor->dtype = plain->name;
        tensor->element = plain->element;
        tensor->bits = plain->bits;
        tensor->bytes = (int64_t)(values * (uint64_t)plain->bits / 8);
        return true;
    }
    char *name = block ? arena_text(&header->names, block->name, strlen(block->name))
                       : arena_printf(&header->names, "type_%" PRIu32, id);
    for (char *at = name; *at; at++)
        *at = (char)toupper(*at);
    tensor->dtype = name;
    tensor->element = ELEMENT_OPAQUE;
    tensor->bits = 8;
    tensor->block_type = (int16_t)(block ? id : 0);
    tensor->bytes =
        block ? (int64_t)(values / (uint64_t)block->length * (uint64_t)block->bytes) : -1;
    return !block ||
           (tensor->shape.rank && tensor->shape.dims[tensor->shape.rank - 1] % block->length == 0);
}

static void read_tensor(Header *header, Cursor *cursor) {
    char *name = read_string(cursor, NAME_LIMIT);
    Tensor tensor = {.name = name};
    const uint64_t rank = cursor_integer(cursor, 4);
    if (rank > RANK_LIMIT)
        cursor_fail(cursor, "has a tensor over the limit of 8 axes");
    tensor.shape.rank = cursor_failed(cursor) ? 0 : (int32_t)rank;
    uint64_t largest = 0;
    for (int32_t axis = tensor.shape.rank - 1; axis >= 0; axis--)
        largest |= (uint64_t)(tensor.shape.dims[axis] = (int64_t)cursor_integer(cursor, 8));
    const uint32_t type = (uint32_t)cursor_integer(cursor, 4);
    largest |= (uint64_t)(tensor.offset = (int64_t)cursor_integer(cursor, 8));
    Error why;
    if (largest >> 53)
        cursor_fail(cursor, "has an extent or an offset that is too large to be one");
    else if (!set_type(header, &tensor, type))
        cursor_fail(cursor, "has a tensor whose rows are no whole number of blocks");
    else if (!cursor_failed(cursor) && !header_add(header, tensor, &why))
        cursor_fail(cursor, "has a shape over the limit of 2^42 values");
    free(name);
}

static void read_contents(Parser *parser) {
    Cursor *cursor = &parser->cursor;
    cursor_skip(cursor, strlen("GGUF"));
    const uint64_t version = cursor_integer(cursor, 4);
    if (version != 2 && version != 3)
        cursor_fail(cursor, version && version % 0x10000 == 0
                                ? "is big-endian GGUF, which is not read"
                                : "is not of GGUF version 2 or 3");
    const uint64_t tensors = cursor_integer(cursor, 8);
    const uint64_t keys = cursor_integer(cursor, 8);
    if (tensors > TENSOR_LIMIT || keys > JSON_VALUE_LIMIT)
        cursor_fail(cursor, "is over the limit of 4,000,000 tensors or 2,000,000 keys");
    cJSON *metadata = parser->header->shard->metadata = cJSON_CreateObject();
    for (uint64_t i = 0; i < keys && !cursor_failed(cursor); i++) {
        char *key = read_string(cursor, UINT16_MAX);
        cJSON_AddItemToObject(metadata, key, read_value(parser, cursor_integer(cursor, 4)));
        free(key);
    }
    for (uint64_t i = 0; i < tensors && !cursor_failed(cursor); i++)
        read_tensor(parser->header, cursor);
    const cJSON *stated = json_member(metadata, "general.alignment");
    const int64_t alignment = stated ? json_integer(stated, 0) : USUAL_ALIGNMENT;
    if (alignment < 1 || alignment > UINT32_MAX || (alignment & (alignment - 1)) != 0)
        cursor_fail(cursor, "has an alignment that is no power of two");
    else
        parser->header->alignment = alignment;
}

void gguf_read(Header *header) {
    Shard *shard = header->shard;
    Parser parser = {header, cursor_open(shard, HEADER_LIMIT), 0};
    const Cursor *cursor = &parser.cursor;
    shard->gguf = true;
    read_contents(&parser);
    if (cursor->needed)
        header_report_cut(header, cursor->needed);
    else if (cursor_failed(cursor))
        header_refuse(header, cursor->offset, cursor->failure.message);
    else
        shard->data_start = round_up(cursor->offset, header->alignment);
    header->bytes_read = cursor->offset;
    cursor_close(&parser.cursor);
    for (int64_t i = 0; i < header->count; i++)
        header->tensors[i].offset += shard->data_start;
}
