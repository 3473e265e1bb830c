#include "model/container/json.h"

#include <inttypes.h>

#include "model/container/limits.h"
#include "model/container/names.h"
#include "quant/basics.h"

static bool fail(JsonWalk *walk, const char *reason) {
    if (!walk->failure)
        walk->failure = reason;
    return false;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static void skip_blanks(JsonWalk *walk) {
    while (is_blank(*walk->at))
        walk->at++;
}

static inline bool take(JsonWalk *walk, char wanted) {
    skip_blanks(walk);
    if (walk->failure || *walk->at != wanted)
        return false;
    walk->at++;
    return true;
}

// The length of the UTF-8 sequence of two or more bytes that starts here, or 0 if there is none.
static int32_t sequence_length(const uint8_t *bytes) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int32_t length = __builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (int32_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    return point >= least[length] && point <= 0x10ffff && point >> 11 != 0x1b ? length : 0;
}

// Past the characters that stand for themselves in a string, eight at a time while it can.
static char *skip_ordinary(char *at, const char *end) {
    const uint64_t ones = UINT64_MAX / 0xff;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        // A borrow can mark a byte wrongly, but only after one that is marked rightly.
        const uint64_t special = (word | (word - ' ' * ones) | ((word ^ '"' * ones) - ones) |
                                  ((word ^ '\\' * ones) - ones)) &
                                 0x80 * ones;
        if (special)
            return at + __builtin_ctzll(special) / 8;
    }
    while ((int8_t)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

// From inside a string to its closing quote, or to a NUL.
static char *string_end(JsonWalk *walk, char *at, bool *escaped) {
    for (;;) {
        at = skip_ordinary(at, walk->end);
        if (*at == '"' || *at == '\0')
            return at;
        if (*at == '\\') {
            *escaped = true;
            if (starts_with(at, "\\u0000"))
                at[2] = '2', at[3] = '4';
            at += at[1] ? 2 : 1;
            continue;
        }
        const int32_t length = sequence_length((const uint8_t *)at);
        if (length == 0 && !walk->lax)
            walk->lax = at;
        at += length ? length : 1;
    }
}

// Python writes NaN, Infinity and -Infinity. NaN is too short to become null, so it becomes {}.
static void hide_python_constant(char *at) {
    const char *word = starts_with(at, "-Infinity")  ? "null     "
                       : starts_with(at, "Infinity") ? "null    "
                       : starts_with(at, "NaN")      ? "{} "
                                                     : "";
    while (*word)
        *at++ = *word++;
}

// Finds where the next value ends, before cJSON spends stack or memory on it.
static char *value_end(JsonWalk *walk) {
    int64_t depth = 0;
    int64_t values = 0;
    bool escaped = false;
    char *at = walk->at;
    for (; *at; at++) {
        if (walk->python)
            hide_python_constant(at);
        if (*at == '"' && !*(at = string_end(walk, at + 1, &escaped)))
            break;
        const bool opens = *at == '{' || *at == '[';
        const bool closes = *at == '}' || *at == ']';
        if (depth == 0 && (closes || *at == ','))
            break;
        depth += opens - closes;
        values += opens || *at == ',';
        if (depth > NESTING_LIMIT || values > JSON_VALUE_LIMIT) {
            fail(walk, depth > NESTING_LIMIT ? "nested past the limit of 64 levels"
                                             : "over the limit of 2,000,000 values");
            break;
        }
    }
    return at;
}

static cJSON *parse_up_to(JsonWalk *walk, const char *end) {
    const char *stop = walk->at;
    cJSON *value = cJSON_ParseWithLengthOpts(walk->at, (size_t)(end - walk->at), &stop, false);
    walk->at += stop - walk->at;
    if (!value)
        fail(walk, "not valid JSON");
    return value;
}

JsonWalk json_walk(char *text, int64_t length) {
    return (JsonWalk){.text = text, .at = text, .end = text + length};
}

bool json_enter(JsonWalk *walk) {
    walk->first = true;
    return take(walk, '{') || fail(walk, "not a JSON object");
}

const char *json_string(JsonWalk *walk) {
    if (!take(walk, '"'))
        return fail(walk, "not valid JSON, or a string is missing"), nullptr;
    bool escaped = false;
    char *start = walk->at;
    char *end = string_end(walk, start, &escaped);
    if (!*end)
        return fail(walk, "not valid JSON"), nullptr;
    if (escaped) {
        walk->at--;
        cJSON *value = parse_up_to(walk, end + 1);
        if (!value)
            return nullptr;
        memcpy(start, value->valuestring, strlen(value->valuestring) + 1); // it only shrinks
        cJSON_Delete(value);
    }
    *end = '\0';
    walk->at = end + 1;
    return start;
}

const char *json_next_key(JsonWalk *walk) {
    const bool first = walk->first;
    walk->first = false;
    if (take(walk, '}'))
        return nullptr;
    const char *key = first || take(walk, ',') ? json_string(walk) : nullptr;
    return key && take(walk, ':') ? key : (fail(walk, "not valid JSON"), nullptr);
}

cJSON *json_value(JsonWalk *walk) {
    const char *end = walk->failure ? nullptr : value_end(walk);
    return walk->failure ? nullptr : parse_up_to(walk, end);
}

bool json_next_is(JsonWalk *walk, char first) {
    skip_blanks(walk);
    return !walk->failure && *walk->at == first;
}

// A list as writers spell it, such as [2304,160]. Returns its end, or nullptr for any other
// spelling.
static char *plain_shape(char *at, Shape *shape) {
    constexpr int32_t EXACT_DIGITS = 15;
    for (shape->rank = 0; *at == (shape->rank ? ',' : '[') && shape->rank < RANK_LIMIT;) {
        at += 1 + (at[1] == ' ');
        const char *first = at;
        int64_t extent = 0;
        for (; *at >= '0' && *at <= '9' && at - first < EXACT_DIGITS; at++)
            extent = 10 * extent + (*at - '0');
        if (at == first)
            return nullptr;
        shape->dims[shape->rank++] = extent;
    }
    return shape->rank && *at == ']' ? at + 1 : nullptr;
}

bool json_next_shape(JsonWalk *walk, Shape *shape) {
    *shape = (Shape){};
    char *end = json_next_is(walk, '[') ? plain_shape(walk->at, shape) : nullptr;
    if (end) {
        walk->at = end;
        return true;
    }
    cJSON *value = json_value(walk);
    const bool whole = json_shape(value, shape);
    cJSON_Delete(value);
    return whole;
}

bool json_finish(JsonWalk *walk) {
    skip_blanks(walk);
    return (walk->at == walk->end || fail(walk, "not valid JSON")) && !walk->failure;
}

void json_explain(const JsonWalk *walk, Error *error) {
    int64_t line = 1;
    const char *start = walk->text;
    for (const char *end; (end = memchr(start, '\n', (size_t)(walk->at - start))); line++)
        start = end + 1;
    error_set(error, "%s (at line %" PRId64 ", column %td)", walk->failure, line,
              walk->at - start + 1);
}

cJSON *json_parse(const char *text, int64_t length, Error *error) {
    char *copy = memcpy(NEW(char, length + 1), text, (size_t)length);
    JsonWalk walk = json_walk(copy, length);
    walk.python = true;
    cJSON *value = json_value(&walk);
    if (!json_finish(&walk)) {
        json_explain(&walk, error);
        cJSON_Delete(value);
        value = nullptr;
    }
    free(copy);
    return value;
}

const cJSON *json_member(const cJSON *object, const char *key) {
    const cJSON *found = nullptr;
    for (const cJSON *at = cJSON_IsObject(object) ? object->child : nullptr; at; at = at->next)
        if (same_text(at->string, key))
            found = at;
    return cJSON_IsNull(found) ? nullptr : found;
}

const char *json_text(const cJSON *value, const char *absent) {
    return cJSON_IsString(value) ? value->valuestring : absent;
}

int64_t json_integer(const cJSON *value, int64_t absent) {
    if (!cJSON_IsNumber(value) || !(fabs(value->valuedouble) < 0x1p53))
        return absent;
    const int64_t integer = (int64_t)value->valuedouble;
    return (double)integer == value->valuedouble ? integer : absent;
}

bool json_shape(const cJSON *value, Shape *shape) {
    *shape = (Shape){};
    if (!cJSON_IsArray(value))
        return false;
    for (const cJSON *at = value->child; at; at = at->next) {
        const int64_t extent = json_integer(at, -1);
        if (extent < 0 || shape->rank == RANK_LIMIT)
            return false;
        shape->dims[shape->rank++] = extent;
    }
    return true;
}
