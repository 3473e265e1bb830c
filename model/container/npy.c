//   \x93NUMPY | major | minor | length (2 bytes; 4 from version 2) | a Python dict | data
//   {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
#include "model/container/npy.h"

#include "model/container/shard.h"
#include "model/support/memory.h"

constexpr int32_t HEADER_LIMIT = 1 << 16;
constexpr int32_t BATCH_BYTES = 1 << 16;
constexpr int32_t DIMENSION_DIGITS = 12;

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\n");
}

// What follows the key and its colon, or "".
static const char *value_of(const char *dict, const char *key) {
    const char *found = strstr(dict, key);
    if (!found)
        return "";
    found += strlen(key);
    found = after_spaces(found + (*found == '\'' || *found == '"'));
    return *found == ':' ? after_spaces(found + 1) : "";
}

static Element element_of(char kind, int32_t bytes) {
    if (kind == 'f')
        return bytes == 2   ? ELEMENT_F16
               : bytes == 4 ? ELEMENT_F32
               : bytes == 8 ? ELEMENT_F64
                            : ELEMENT_NONE;
    if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)
        return ELEMENT_NONE;
    return kind == 'i' ? ELEMENT_INT : kind == 'u' || kind == 'b' ? ELEMENT_UINT : ELEMENT_NONE;
}

static bool parse_type(const char *text, NpyHeader *header, Error *error) {
    if (strnlen(text, 5) == 5 && strchr("'\"", text[0]) && strchr("<>|=", text[1]) &&
        text[4] == text[0]) {
        header->big_endian = text[1] == '>';
        header->item_bytes = text[3] - '0';
        header->element = element_of(text[2], header->item_bytes);
    }
    return header->element != ELEMENT_NONE ||
           error_set(error,
                     "its dtype %.*s is not one of NumPy's own real types; save it as float32",
                     (int)min_i64((int64_t)strcspn(text, ",}"), 24), text);
}

static bool parse_shape(const char *text, Shape *shape, Error *error) {
    if (*text++ != '(')
        return error_set(error, "its header has no shape");
    int64_t count = 1;
    for (text = after_spaces(text); *text != ')'; text = after_spaces(text + (*text == ','))) {
        const size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > DIMENSION_DIGITS)
            return error_set(error, "the shape in its header is damaged");
        if (shape->rank == RANK_LIMIT)
            return error_set(error, "it has more than %d axes", RANK_LIMIT);
        const int64_t extent = shape->dims[shape->rank++] = strtoll(text, nullptr, 10);
        if (extent > ARRAY_VALUE_LIMIT || (count *= max_i64(extent, 1)) > ARRAY_VALUE_LIMIT)
            return error_set(error, "it has more than the limit of %d values; save fewer rows",
                             ARRAY_VALUE_LIMIT);
        text = after_spaces(text + digits + (text[digits] == 'L')); // as Python 2 wrote
    }
    return true;
}

static bool parse_dict(const char *dict, NpyHeader *header, Error *error) {
    const char *order = value_of(dict, "fortran_order");
    header->fortran_order = strncmp(order, "True", 4) == 0;
    if (!header->fortran_order && strncmp(order, "False", 5) != 0)
        return error_set(error, "its header has no fortran_order");
    return parse_type(value_of(dict, "descr"), header, error) &&
           parse_shape(value_of(dict, "shape"), &header->shape, error);
}

bool npy_parse_header(const uint8_t *bytes, size_t size, NpyHeader *header, Error *error) {
    *header = (NpyHeader){};
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return error_set(error, "it is an archive, as numpy.savez and torch.save write; save one "
                                "array with numpy.save");
    if (size < 12 || memcmp(bytes, "\x93NUMPY", 6) != 0)
        return error_set(error, "it is not a .npy file; save the array with numpy.save");
    if (bytes[6] < 1 || bytes[6] > 3)
        return error_set(error, "its format version, %d, is not 1, 2 or 3", bytes[6]);
    const size_t start = bytes[6] == 1 ? 10 : 12;
    uint32_t length = 0;
    memcpy(&length, bytes + 8, start - 8);
    if (length > size - start)
        return error_set(error, "its header is cut off, or longer than %d bytes", HEADER_LIMIT);
    header->data_start = (int64_t)(start + length);
    char *dict = memory_printf("%.*s", (int)length, (const char *)bytes + start);
    const bool parsed = parse_dict(dict, header, error);
    free(dict);
    return parsed;
}

static float item_value(const NpyHeader *header, const uint8_t *item) {
    const int32_t bits = 8 * header->item_bytes;
    uint64_t code = 0;
    memcpy(&code, item, (size_t)header->item_bytes);
    return element_value(header->element, bits,
                         header->big_endian ? __builtin_bswap64(code) >> (64 - bits) : code);
}

// In Fortran order the first axis runs fastest.
static int64_t place_in_c_order(const Shape *shape, int64_t position) {
    int64_t flat = 0;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        flat = flat * shape->dims[axis] + position % shape->dims[axis];
        position /= shape->dims[axis];
    }
    return flat;
}

static bool read_values(const Shard *file, const NpyHeader *header, float *values, Error *error) {
    const int64_t count = shape_count(&header->shape);
    const int64_t size = max_i64(header->item_bytes, 1);
    uint8_t items[BATCH_BYTES];
    for (int64_t first = 0; first < count; first += BATCH_BYTES / size) {
        const int64_t batch = min_i64(BATCH_BYTES / size, count - first);
        if (!shard_read(file, header->data_start + first * size, batch * size, items, error))
            return false;
        for (int64_t i = first; i < first + batch; i++)
            values[header->fortran_order ? place_in_c_order(&header->shape, i) : i] =
                item_value(header, items + (i - first) * size);
    }
    return true;
}

static bool read_array(const Shard *file, Array *array, Error *error) {
    uint8_t start[HEADER_LIMIT];
    const int64_t size = min_i64(file->size, HEADER_LIMIT);
    NpyHeader header;
    if (!shard_read(file, 0, size, start, error) ||
        !npy_parse_header(start, (size_t)size, &header, error))
        return false;
    const int64_t count = shape_count(&header.shape);
    if (file->size - header.data_start < count * header.item_bytes)
        return error_set(error, "it ends before its last value; save it again");
    *array = (Array){header.shape, NEW(float, count)};
    if (read_values(file, &header, array->values, error))
        return true;
    free(array->values);
    *array = (Array){};
    return false;
}

bool npy_read(const char *path, Array *array, Error *error) {
    Shard file = {};
    const bool read = shard_open(&file, path, error) && read_array(&file, array, error);
    shard_close(&file);
    return read || error_set(error, "cannot read %s: %s", path, error->message);
}
