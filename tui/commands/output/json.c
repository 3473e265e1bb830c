#include "tui/commands/output/json.h"

#include <math.h>
#include <string.h>

#include "tui/commands/output/decimal.h"
#include "tui/text.h"

constexpr int32_t SHORT_TEXT = 8; // is written faster byte by byte than by a call

// Members come from one thread at a time, so the stream's own lock is skipped.
static void put(const Emitter *json, const char *text, int64_t length) {
    FILE *file = json->file;
    if (length > SHORT_TEXT)
        fwrite_unlocked(text, 1, (size_t)length, file);
    else
        for (int64_t i = 0; i < length; i++)
            putc_unlocked(text[i], file);
}

static void put_text(const Emitter *json, const char *text) {
    for (FILE *file = json->file; *text; text++)
        putc_unlocked(*text, file);
}

static void put_line_break(const Emitter *json) {
    put(json, "\n                ", 1 + 2 * json->depth);
}

static void open_level(Emitter *json, const char brackets[2]) {
    putc_unlocked(brackets[0], json->file);
    json->levels[json->depth++] = (EmitterLevel){.closer = brackets[1]};
}

static void begin_member(Emitter *json, const char *key, bool is_object) {
    if (json->depth == 0)
        open_level(json, "{}");
    EmitterLevel *level = &json->levels[json->depth - 1];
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

void emit_object(Emitter *json, const char *key) {
    begin_member(json, key, true);
    open_level(json, "{}");
}

void emit_array(Emitter *json, const char *key) {
    begin_member(json, key, false);
    open_level(json, "[]");
}

void emit_close(Emitter *json) {
    const EmitterLevel *level = &json->levels[--json->depth];
    if (level->broken)
        put_line_break(json);
    putc_unlocked(level->closer, json->file);
}

static void put_member(Emitter *json, const char *key, const char *text, int64_t length) {
    begin_member(json, key, false);
    put(json, text, length);
}

void emit_null(Emitter *json, const char *key) {
    put_member(json, key, "null", 4);
}

void emit_bool(Emitter *json, const char *key, bool value) {
    put_member(json, key, value ? "true" : "false", value ? 4 : 5);
}

void emit_unsigned(Emitter *json, const char *key, uint64_t value) {
    char text[DECIMAL_SIZE];
    put_member(json, key, text, decimal_unsigned(value, text));
}

void emit_integer(Emitter *json, const char *key, int64_t value) {
    char text[1 + DECIMAL_SIZE] = "-";
    const int32_t sign = value < 0;
    const uint64_t magnitude = sign ? -(uint64_t)value : (uint64_t)value;
    put_member(json, key, text, sign + decimal_unsigned(magnitude, text + sign));
}

void emit_number(Emitter *json, const char *key, double value) {
    char text[DECIMAL_SIZE];
    if (isfinite(value))
        put_member(json, key, text, decimal_double(value, text));
    else
        emit_null(json, key);
}

// Returns how many bytes it stood for. JSON is read in terminals too, so all controls are escaped.
static int32_t put_character(const Emitter *json, const char *text) {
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

void emit_text(Emitter *json, const char *key, const char *text) {
    if (!text) {
        emit_null(json, key);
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

void emit_shape(Emitter *json, const char *key, const Shape *shape) {
    emit_array(json, key);
    for (int32_t axis = 0; axis < shape->rank; axis++)
        emit_integer(json, nullptr, shape->dims[axis]);
    emit_close(json);
}

void emit_text_if_any(Emitter *json, const char *key, const char *text) {
    if (text)
        emit_text(json, key, text);
}

void emit_finding(Emitter *json, const Finding *finding) {
    emit_object(json, nullptr);
    emit_text(json, "kind", finding->kind);
    emit_text(json, "severity", severity_name(finding->severity));
    emit_text_if_any(json, "weight", finding->weight);
    if (finding->has_expert)
        emit_integer(json, "expert", finding->expert);
    emit_text_if_any(json, "tensor", finding->tensor);
    emit_text_if_any(json, "file", finding->file);
    if (finding->has_offset)
        emit_integer(json, "offset", finding->offset);
    if (finding->has_index)
        emit_shape(json, "index", &finding->index);
    if (finding->count)
        emit_integer(json, "count", finding->count);
    emit_text_if_any(json, "reading", finding->reading);
    if (finding->has_fitted)
        emit_number(json, "fitted", finding->fitted);
    emit_text(json, "message", finding->message);
    emit_close(json);
}

bool emit_started(const Emitter *json) {
    return json->depth > 0;
}

void emit_unwind(Emitter *json) {
    while (json->depth > 1)
        emit_close(json);
}

void emit_finish(Emitter *json) {
    if (!emit_started(json))
        open_level(json, "{}");
    emit_unwind(json);
    emit_close(json);
    putc_unlocked('\n', json->file);
}
