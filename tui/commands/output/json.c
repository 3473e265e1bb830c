#include "tui/commands/output/json.h"

#include <math.h>
#include <string.h>

#include "tui/commands/output/decimal.h"
#include "tui/text.h"

// Members come from one thread at a time, so the stream's own lock is skipped.
static void put(const Json *json, const char *text, int64_t length) {
    fwrite_unlocked(text, 1, (size_t)length, json->file);
}

static void put_text(const Json *json, const char *text) {
    fputs_unlocked(text, json->file);
}

static void put_line_break(const Json *json) {
    put(json, "\n                ", 1 + 2 * json->depth);
}

static void open_level(Json *json, const char brackets[2]) {
    putc_unlocked(brackets[0], json->file);
    json->levels[json->depth++] = (JsonLevel){.closer = brackets[1]};
}

static void begin_member(Json *json, const char *key, bool is_object) {
    if (json->depth == 0)
        open_level(json, "{}");
    JsonLevel *level = &json->levels[json->depth - 1];
    level->broken |= json->depth == 1 || (json->depth == 2 && is_object && !key);
    if (level->filled)
        put(json, ", ", level->broken ? 1 : 2);
    if (level->broken)
        put_line_break(json);
    level->filled = true;
    if (key) {
        putc_unlocked('"', json->file);
        put_text(json, key);
        put_text(json, "\": ");
    }
}

void json_object(Json *json, const char *key) {
    begin_member(json, key, true);
    open_level(json, "{}");
}

void json_array(Json *json, const char *key) {
    begin_member(json, key, false);
    open_level(json, "[]");
}

void json_close(Json *json) {
    const JsonLevel *level = &json->levels[--json->depth];
    if (level->broken)
        put_line_break(json);
    putc_unlocked(level->closer, json->file);
}

static void put_member(Json *json, const char *key, const char *text, int64_t length) {
    begin_member(json, key, false);
    put(json, text, length);
}

void json_null(Json *json, const char *key) {
    put_member(json, key, "null", 4);
}

void json_bool(Json *json, const char *key, bool value) {
    put_member(json, key, value ? "true" : "false", value ? 4 : 5);
}

void json_unsigned(Json *json, const char *key, uint64_t value) {
    char text[DECIMAL_SIZE];
    put_member(json, key, text, decimal_unsigned(value, text));
}

void json_integer(Json *json, const char *key, int64_t value) {
    char text[1 + DECIMAL_SIZE] = "-";
    const int32_t sign = value < 0;
    const uint64_t magnitude = sign ? -(uint64_t)value : (uint64_t)value;
    put_member(json, key, text, sign + decimal_unsigned(magnitude, text + sign));
}

void json_number(Json *json, const char *key, double value) {
    char text[DECIMAL_SIZE];
    if (isfinite(value))
        put_member(json, key, text, decimal_double(value, text));
    else
        json_null(json, key);
}

// Returns how many bytes it stood for. JSON is read in terminals too, so all controls are escaped.
static int32_t put_character(const Json *json, const char *text) {
    uint32_t character = 0;
    const int32_t length = text_decode(text, &character);
    if (!length)
        put_text(json, "\\ufffd");
    else if (character == '"' || character == '\\')
        fprintf(json->file, "\\%c", *text);
    else if (text_is_control(character) && character <= 0xffff)
        fprintf(json->file, "\\u%04x", character);
    else
        put(json, text, length);
    return length ? length : 1;
}

void json_text(Json *json, const char *key, const char *text) {
    if (!text) {
        json_null(json, key);
        return;
    }
    put_member(json, key, "\"", 1);
    while (*text) {
        const char *end = text;
        while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
            end++;
        put(json, text, end - text);
        text = *end ? end + put_character(json, end) : end;
    }
    putc_unlocked('"', json->file);
}

void json_shape(Json *json, const char *key, const Shape *shape) {
    json_array(json, key);
    for (int32_t axis = 0; axis < shape->rank; axis++)
        json_integer(json, NULL, shape->dims[axis]);
    json_close(json);
}

void json_text_if_any(Json *json, const char *key, const char *text) {
    if (text)
        json_text(json, key, text);
}

bool json_started(const Json *json) {
    return json->depth > 0;
}

void json_unwind(Json *json) {
    while (json->depth > 1)
        json_close(json);
}

void json_finish(Json *json) {
    if (!json_started(json))
        open_level(json, "{}");
    json_unwind(json);
    json_close(json);
    putc_unlocked('\n', json->file);
}
